"""netsuit's reader, cleaning included, beside `pandas.read_csv`, which only parses."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

import netsuit
from benchmarks.bench import Bench, row

HOSTS = 2500


def write_files(folder: Path, hosts: int) -> Iterator[tuple[str, Path, dict[str, Any]]]:
    """Each file's description, its path, and what pandas must be told about it."""
    rng = np.random.default_rng(0)
    rtt = rng.uniform(1, 300, (hosts, hosts)).round(3)
    np.fill_diagonal(rtt, 0)
    names = pl.Series("host", [f"host-{number:05}" for number in range(hosts)])
    path = folder / "rtt.csv"

    pl.DataFrame(rtt).write_csv(path, include_header=False)
    yield "bare matrix", path, {"header": None}
    pl.DataFrame(rtt).write_csv(path, include_header=False, line_terminator="\r\n")
    yield "bare matrix, CRLF", path, {"header": None}
    pl.DataFrame(rtt).write_csv(path, include_header=False, separator=" ")
    yield "bare matrix, spaces", path, {"header": None, "sep": " "}
    np.savetxt(path, rtt, "%8.3f")
    yield "bare matrix, aligned by spaces", path, {"header": None, "sep": r"\s+"}

    gaps = np.where(rng.random(rtt.shape) < 0.05, np.nan, rtt)
    pl.DataFrame(gaps, names.to_list()).fill_nan(None).insert_column(0, names).write_csv(path)
    yield "labelled matrix, 5% empty", path, {}

    sources, targets = np.triu_indices(hosts, 1)
    pairs = {"source": names[sources], "target": names[targets], "rtt": rtt[sources, targets]}
    pl.DataFrame(pairs).write_csv(path)
    yield f"{len(sources):,} distinct pairs", path, {}
    pl.DataFrame(pairs).write_csv(path, line_terminator="\r\n")
    yield f"{len(sources):,} distinct pairs, CRLF", path, {}
    pl.DataFrame(pairs).write_csv(path, separator=" ")
    yield f"{len(sources):,} distinct pairs, spaces", path, {"sep": " "}

    few = rng.integers(hosts // 5, size=(2, len(sources)))
    pl.DataFrame(pairs | {"source": names[few[0]], "target": names[few[1]]}).write_csv(path)
    yield f"{len(sources):,} repeated samples", path, {}


def reading(bench: Bench) -> None:
    for what, path, style in write_files(bench.folder, HOSTS):
        ours, theirs = bench.best(partial(netsuit.read, path), partial(pd.read_csv, path, **style))
        row(f"Reading: {what}", ours, "pandas", theirs)
