"""Any part of a network as a heatmap of bounded size."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.estimates import Estimates
from netsuit.network.links import LinkList, Links
from netsuit.report.document.schema import Tile, Window, significant

MAX_CELLS_A_SIDE = 170
# A larger cell reads so many evenly spaced pairs a side: of a matrix, or from a model.
SAMPLES_A_SIDE, ESTIMATES_A_SIDE = 4, 2


def tile(layer: Links | Estimates, order: Sequence[int] | Ints, window: Window) -> Tile:
    """A cell is the mean of the values that its links carry."""
    order = np.asarray(order)
    rows, columns = order[window.top : window.bottom], order[window.left : window.right]
    step = math.ceil(max(len(rows), len(columns)) / MAX_CELLS_A_SIDE)
    if isinstance(layer, LinkList):
        totals, counts = _sums_of_list(layer, rows, columns, step)
    elif isinstance(layer, Links):
        totals, counts = _sums_of_samples(layer.between, SAMPLES_A_SIDE, rows, columns, step)
    else:
        totals, counts = _sums_of_samples(
            lambda first, second: layer(first, second).estimate,
            ESTIMATES_A_SIDE,
            rows,
            columns,
            step,
        )
    means = totals / np.where(counts > 0, counts, np.nan)
    return Tile(window=window, step=step, cells=significant(means, 3))


def _sums_of_list(links: LinkList, rows: Ints, columns: Ints, step: int) -> Floats:
    shape = math.ceil(len(rows) / step), math.ceil(len(columns) / step)
    row_of, column_of = np.full((2, links.hosts), -1, np.int16)
    row_of[rows], column_of[columns] = (np.arange(len(side)) // step for side in (rows, columns))
    sums = np.zeros((2, math.prod(shape)))
    for source, target in (links.first, links.second), (links.second, links.first):
        row, column = row_of[source], column_of[target]
        shown = (row >= 0) & (column >= 0) & (links.rtt >= 0)
        cells = np.ravel_multi_index((row[shown], column[shown]), shape)
        sums += [np.bincount(cells, weights, sums.shape[1]) for weights in (links.rtt[shown], None)]
    return sums.reshape(2, *shape)


def _sums_of_samples(
    read: Callable[[Ints, Ints], Floats], most: int, rows: Ints, columns: Ints, step: int
) -> Floats:
    samples = min(step, most)

    def spaced(hosts: Ints) -> tuple[Ints, Bools]:
        places = np.arange(0, len(hosts), step)[:, None] + np.arange(samples) * step // samples
        return hosts[np.minimum(places.ravel(), len(hosts) - 1)], places.ravel() < len(hosts)

    (rows, real_rows), (columns, real_columns) = spaced(rows), spaced(columns)
    pairs = rows.repeat(len(columns)), np.tile(columns, len(rows))
    values = read(*pairs).astype(float).reshape(len(rows), len(columns))
    known = ~np.isnan(values) & real_rows[:, None] & real_columns
    shape = (2, len(rows) // samples, samples, len(columns) // samples, samples)
    return np.reshape([np.where(known, values, 0), known], shape).sum(axis=(2, 4))
