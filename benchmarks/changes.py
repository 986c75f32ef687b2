"""The events of a series beside reading its rows, and beside a series a tenth as long."""

from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import netsuit
from benchmarks.bench import Bench, row

HOSTS, SNAPSHOTS, PARTNERS = 500, 30, 32
START = datetime(2026, 1, 1, 2, tzinfo=UTC)


def write_series(bench: Bench, hosts: int, snapshots: int, partners: str = "all") -> Path:
    """Nightly, with 2% noise and 1% spikes. Every fifth night has a slow host and a slow route.

    `partners` are all, or a few that are fixed or rotating.
    """
    rng, path = (
        np.random.default_rng(bench.seed),
        bench.folder / f"{hosts}x{snapshots}{partners}.csv",
    )
    first, second = np.triu_indices(hosts, 1)
    usual = np.loadtxt(bench.matrix(hosts), delimiter=",")[first, second]
    names = pl.Series([f"h{host}" for host in range(hosts)])
    with path.open("wb") as file:
        for night in range(snapshots):
            rtt = usual * rng.lognormal(0, 0.02, len(usual))
            rtt += rng.exponential(50, len(usual)) * (rng.random(len(usual)) < 0.01)
            if night % 5 == 4:
                role = rng.permutation(hosts)
                rtt += 30 * ((role[first] == 0) | (role[second] == 0))
                rtt += 60 * ((role[first] // 10) * (role[second] // 10) == 2)
            time = f"{START + timedelta(days=night):%FT%TZ}"
            rows = {"time": time, "source": names[first], "target": names[second], "rtt_ms": rtt}
            if not night or partners == "rotating":
                probed = rng.random(len(usual)) < (1 if partners == "all" else 2 * PARTNERS / hosts)
            pl.DataFrame(rows).filter(probed).write_csv(
                file, include_header=not night, float_precision=2
            )
    return path


def changes(bench: Bench) -> None:
    short = write_series(bench, HOSTS, SNAPSHOTS)
    ours, reading = bench.best(
        partial(netsuit.changes, short), partial(netsuit.read, short, snapshots="none")
    )
    what = f"Reading {SNAPSHOTS} snapshots of {HOSTS} hosts, and finding their events"
    row(what, ours, "reading alone", reading)
    fixed, rotating = (write_series(bench, HOSTS, SNAPSHOTS, how) for how in ("fixed", "rotating"))
    ours, usual = bench.best(partial(netsuit.changes, rotating), partial(netsuit.changes, fixed))
    row(f"The same, with {PARTNERS} rotating partners a host", ours, "fixed ones", usual)
    # Ten times those would pass the limit on the size of a file.
    short, long = (write_series(bench, HOSTS // 2, n) for n in (SNAPSHOTS, 10 * SNAPSHOTS))
    ours, tenth = bench.best(partial(netsuit.changes, long), partial(netsuit.changes, short))
    row(f"The same, {10 * SNAPSHOTS} snapshots of {HOSTS // 2} hosts", ours, f"{SNAPSHOTS}", tenth)
