"""Links as a view of the samples: one RTT for each direction, and then for each pair."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Floats, Ints, pair_keys
from netsuit.network.grouped import median, medians
from netsuit.network.links import LinkList, LinkMatrix, Links, is_dense
from netsuit.network.read_options import ReadOptions
from netsuit.network.samples import Samples

_TILE = 256


@dataclass(frozen=True)
class Combined:
    """`pairs` has the RTT of each link once, in no order."""

    links: Links
    pairs: Floats
    repeated_samples: int
    one_way_pairs: int
    differing_pairs: int
    # The median of |there - back| / their mean. None if no pair was measured both ways.
    asymmetry: float | None


def combine(samples: Samples, hosts: int, options: ReadOptions) -> Combined:
    if is_dense(hosts, samples.rtt.size):
        return _as_matrix(samples, hosts, options)
    cells, values = _measured_cells(samples, hosts)
    sources, targets = np.divmod(cells, hosts)
    pairs, link = np.unique(pair_keys(sources, targets, hosts), return_inverse=True)
    directions = 2 * link + (sources > targets)
    rtt, repeats = one_per_cell(2 * len(pairs), directions, values, options.samples)
    tally = _Tally(len(pairs), options.directions)
    merged = tally.merge(there=rtt[::2], back=rtt[1::2])
    return tally.result(LinkList(hosts, *np.divmod(pairs, hosts), merged), repeats)


def _as_matrix(samples: Samples, hosts: int, options: ReadOptions) -> Combined:
    everyone = np.arange(hosts)
    ends = samples.source.ravel(), samples.target.ravel()
    if samples.rtt.shape == (hosts, hosts) and all(np.array_equal(end, everyone) for end in ends):
        directed, repeats = samples.rtt, 0
    else:
        cells, repeats = one_per_cell(hosts**2, *_measured_cells(samples, hosts), options.samples)
        directed = cells.reshape(hosts, hosts)
    tally, rtt = _Tally(hosts * (hosts - 1) // 2, options.directions), directed
    for rows, columns in _upper_tiles(hosts):
        there, back = directed[rows, columns].copy(), directed[columns, rows].T.copy()
        merged = tally.merge(there, back, on_diagonal=rows == columns)
        if rtt is samples.rtt:
            # A symmetric matrix is its own links, which saves a copy of it.
            if tally.is_symmetric:
                continue
            rtt = directed.copy()
        rtt[rows, columns], rtt[columns, rows] = merged, merged.T
    return tally.result(LinkMatrix(rtt), repeats)


class _Tally:
    """Merges the two directions of pairs, and keeps count of how they compared."""

    def __init__(self, most_pairs: int, statistic: str) -> None:
        self._statistic = statistic
        # Memory is only claimed for what gets written. Pairs that agree are the zeros at the end.
        self._pairs, self._differences = np.zeros((2, most_pairs))
        self._measured = self._one_way = self._differing = 0

    @property
    def is_symmetric(self) -> bool:
        """So far."""
        return not (self._one_way or self._differing)

    def merge(self, there: Floats, back: Floats, *, on_diagonal: bool = False) -> Floats:
        """A tile on the diagonal has each of its pairs twice."""
        merged = _merged(there, back, self._statistic)
        counted, gaps = ~np.isnan(merged), np.abs(there - back)
        differs = gaps > 0
        if on_diagonal:
            counted, differs = np.triu(counted, 1), np.triu(differs, 1)
        self._one_way += int(np.count_nonzero(counted & np.isnan(gaps)))
        if differs.any():
            mean = merged if self._statistic == "mean" else _mean(there, back)
            self._differing = _append(self._differences, self._differing, (gaps / mean)[differs])
        self._measured = _append(self._pairs, self._measured, merged[counted])
        return merged

    def result(self, links: Links, repeats: int) -> Combined:
        both_ways = self._measured - self._one_way
        asymmetry = 0.0 if both_ways else None
        if 2 * self._differing >= both_ways > 0:
            asymmetry = median(self._differences[:both_ways])
        pairs = self._pairs[: self._measured]
        return Combined(links, pairs, repeats, self._one_way, self._differing, asymmetry)


def _append(buffer: Floats, length: int, values: Floats) -> int:
    """Returns the new length."""
    buffer[length : length + len(values)] = values
    return length + len(values)


def _merged(there: Floats, back: Floats, statistic: str) -> Floats:
    if statistic == "mean":
        return _mean(there, back)
    return np.fmin(there, back) if statistic == "min" else np.fmax(there, back)


def _mean(there: Floats, back: Floats) -> Floats:
    """Or the one that exists. Halving first cannot overflow."""
    return np.fmin(there, back) * 0.5 + np.fmax(there, back) * 0.5


def _upper_tiles(size: int) -> Iterator[tuple[slice, slice]]:
    """Tiles fit the cache, where a whole transposed matrix does not."""
    for top in range(0, size, _TILE):
        for left in range(top, size, _TILE):
            yield slice(top, top + _TILE), slice(left, left + _TILE)


def one_per_cell(length: int, cells: Ints, values: Floats, statistic: str) -> tuple[Floats, int]:
    """An array with each cell's value or NaN, and how many values were repeats of a cell."""
    rtt = np.full(length, np.nan)
    rtt[cells] = values
    repeats = len(values) - int(np.count_nonzero(rtt >= 0))
    if repeats and statistic == "min":
        np.minimum.at(rtt, cells, values)
    elif repeats and statistic == "mean":
        rtt[cells] = np.bincount(cells, values)[cells] / np.bincount(cells)[cells]
    elif repeats:
        del rtt  # It can be a gigabyte.
        rtt = medians(cells, values, length)
    return rtt, repeats


def _measured_cells(samples: Samples, hosts: int) -> tuple[Ints, Floats]:
    """Each RTT's cell in the matrix of directions, and its value."""
    row_length = np.int32(hosts) if hosts**2 < 2**31 else np.int64(hosts)
    cells = np.broadcast_to(samples.source * row_length + samples.target, samples.rtt.shape)
    measured = ~np.isnan(samples.rtt)
    if measured.all():
        return cells.ravel(), samples.rtt.ravel()
    return cells[measured], samples.rtt[measured]
