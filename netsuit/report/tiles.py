"""Any part of an (n, n) array as a heatmap of bounded size, in bounded time."""

import math
from collections.abc import Sequence

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.report.document import Tile, Window, significant

MAX_CELLS_A_SIDE = 170
SAMPLES_A_SIDE = 4


def tile(layer: Floats, order: Sequence[int] | Ints, window: Window) -> Tile:
    """A cell is the mean of its pairs, or of 4 by 4 evenly spaced ones if it has more."""
    order = np.asarray(order)
    rows, columns = order[window.top : window.bottom], order[window.left : window.right]
    step = math.ceil(max(len(rows), len(columns)) / MAX_CELLS_A_SIDE)
    samples = min(step, SAMPLES_A_SIDE)

    def spaced(hosts: Ints) -> tuple[Ints, Bools]:
        places = np.arange(0, len(hosts), step)[:, None] + np.arange(samples) * step // samples
        return hosts[np.minimum(places.ravel(), len(hosts) - 1)], places.ravel() < len(hosts)

    (rows, real_rows), (columns, real_columns) = spaced(rows), spaced(columns)
    values = layer[np.ix_(rows, columns)].astype(float)
    known = ~np.isnan(values) & real_rows[:, None] & real_columns
    shape = (len(rows) // samples, samples, len(columns) // samples, samples)
    totals, counts = (
        a.reshape(shape).sum(axis=(1, 3)) for a in (np.where(known, values, 0), known)
    )
    means = totals / np.where(counts > 0, counts, np.nan)
    return Tile(window=window, step=step, cells=significant(means, 3))
