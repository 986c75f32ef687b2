"""Times netsuit beside its peers, and prints rows of a Markdown table."""

import secrets
import tempfile
from pathlib import Path
from typing import Any

import click

from benchmarks import (
    changes,
    dashboard,
    interfaces,
    load,
    locations,
    networks,
    numerics,
    placement,
    plans,
    reading,
    release,
)
from benchmarks.bench import Bench

PARTS = {
    "whole-process": numerics.whole_process,
    "commit": release.beside_a_commit,
    "sweep": release.sweep,
    "kernels": numerics.kernels,
    "reading": reading.reading,
    "changes": changes.changes,
    "plans": plans.plans,
    "placement-peers": placement.beside_peers,
    "placement": placement.beside_the_core,
    "unbuilt": locations.unbuilt,
    "browser": dashboard.browser,
    "interfaces": interfaces.interfaces,
    "each-analysis": numerics.each_analysis,
    "each-page": dashboard.each_page,
    "networks": networks.networks,
    "stalled-clients": load.stalled_clients,
    "taking-turns": load.taking_turns,
    "first-run": numerics.first_run,
    "largest": release.largest,
    "drawing": dashboard.drawing,
}
FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--seed", type=int, default=lambda: secrets.randbelow(1000), help="Default: fresh.")
@click.option("--repeats", default=3, help="The best of this many runs counts.")
@click.option("--matrix", "matrices", type=FILE, multiple=True, help="Also time this real file.")
@click.option("--toolchain", type=FILE, default=Path(__file__).with_name("toolchain.py"))
@click.option("--commit", default="82685f6", help="To compare with. Default: release 0.2.0.")
def main(parts: tuple[str, ...], seed: int, **settings: Any) -> None:
    print(f"Seed {seed}\n\n| Work | netsuit | Beside | As fast |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for part in parts or PARTS:
            PARTS[part](Bench(Path(folder), seed, **settings))


main()
