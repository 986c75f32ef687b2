"""netsuit's reader, cleaning included, beside `pandas.read_csv`, which only parses."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.bench import Bench, row
from netsuit.readers import Source, read

HOSTS = 2500


def write_files(folder: Path, hosts: int) -> Iterator[tuple[str, Path, int | None]]:
    """Each file's description, its path, and the row of its header."""
    rng = np.random.default_rng(0)
    rtt = rng.uniform(1, 300, (hosts, hosts)).round(3)
    np.fill_diagonal(rtt, 0)
    names = pl.Series("host", [f"host-{number:05}" for number in range(hosts)])
    path = folder / "rtt.csv"

    pl.DataFrame(rtt).write_csv(path, include_header=False)
    yield "bare matrix", path, None

    gaps = np.where(rng.random(rtt.shape) < 0.05, np.nan, rtt)
    pl.DataFrame(gaps, names.to_list()).fill_nan(None).insert_column(0, names).write_csv(path)
    yield "labelled matrix, 5% empty", path, 0

    sources, targets = np.triu_indices(hosts, 1)
    pairs = {"source": names[sources], "target": names[targets], "rtt": rtt[sources, targets]}
    pl.DataFrame(pairs).write_csv(path)
    yield f"{len(sources):,} distinct pairs", path, 0

    few = rng.integers(hosts // 5, size=(2, len(sources)))
    pl.DataFrame(pairs | {"source": names[few[0]], "target": names[few[1]]}).write_csv(path)
    yield f"{len(sources):,} repeated samples", path, 0


def reading(bench: Bench) -> None:
    for what, path, header in write_files(bench.folder, HOSTS):
        ours, theirs = bench.best(
            partial(read, [Source(path.name, path)]), partial(pd.read_csv, path, header=header)
        )
        row(f"Reading: {what}", ours, "pandas", theirs)
