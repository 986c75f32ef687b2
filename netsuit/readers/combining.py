"""Many measurements to one value a direction, and two directions to one value a pair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.grouped import medians
from netsuit.network.links import LinkList, LinkMatrix, Links, is_dense
from netsuit.readers.measurements import Measurements

_TILE = 256
_SAMPLE = 20_000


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


def median(values: Floats) -> float:
    """Exact. A sample brackets it, so that few values need to be put in order."""
    sample = np.sort(values[:: len(values) // _SAMPLE + 1])
    low, high = sample[len(sample) * 48 // 100], sample[len(sample) * 52 // 100]
    lower = values < low
    inside = np.sort(values[~lower & (values <= high)])
    ranks = np.array([len(values) - 1, len(values)]) // 2 - np.count_nonzero(lower)
    is_bracketed = ranks[0] >= 0 and ranks[1] < len(inside)
    return float(inside[ranks].mean() if is_bracketed else np.median(values))


def combine(parts: Sequence[Measurements], size: int, samples: str, directions: str) -> Combined:
    """`parts` must share one numbering of hosts, and hold NaN for all that is no measurement.

    To save memory, their values may be overwritten.
    """
    if is_dense(size, sum(part.values.size for part in parts)):
        return _as_matrix(parts, size, samples, directions)
    return _as_list(parts, size, samples, directions)


def _as_matrix(parts: Sequence[Measurements], size: int, samples: str, directions: str) -> Combined:
    rtt, repeats = _directed(parts, size, samples)
    tally = _Tally(size * (size - 1) // 2, directions)
    for rows, columns in _upper_tiles(size):
        there, back = rtt[rows, columns].copy(), rtt[columns, rows].T.copy()
        merged = tally.merge(there, back, on_diagonal=rows == columns)
        rtt[rows, columns], rtt[columns, rows] = merged, merged.T
    return tally.result(LinkMatrix(rtt), repeats)


def _as_list(parts: Sequence[Measurements], size: int, samples: str, directions: str) -> Combined:
    cells, values = _flat(parts, size)
    sources, targets = np.divmod(cells, size, dtype=np.intp)
    backwards = sources > targets
    pairs, link = np.unique(
        np.where(backwards, targets * size + sources, cells), return_inverse=True
    )
    rtt, repeats = one_per_cell(2 * len(pairs), 2 * link + backwards, values, samples)
    tally = _Tally(len(pairs), directions)
    merged = tally.merge(there=rtt[::2], back=rtt[1::2])
    return tally.result(LinkList(size, *np.divmod(pairs, size), merged), repeats)


class _Tally:
    """Merges the two directions of pairs, and keeps count of how they compared."""

    def __init__(self, most_pairs: int, statistic: str) -> None:
        self._statistic = statistic
        # Memory is only claimed for what gets written. Pairs that agree are the zeros at the end.
        self._pairs, self._differences = np.zeros((2, most_pairs))
        self._measured = self._one_way = self._differing = 0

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


def _directed(parts: Sequence[Measurements], size: int, samples: str) -> tuple[Floats, int]:
    """The matrix of directions, and how many samples were repeats of a direction."""
    first, everyone = parts[0], np.arange(size)
    if (
        len(parts) == 1
        and first.values.shape == (size, size)
        and np.array_equal(first.sources.ravel(), everyone)
        and np.array_equal(first.targets.ravel(), everyone)
    ):
        return first.values, 0
    rtt, repeats = one_per_cell(size * size, *_flat(parts, size), samples)
    return rtt.reshape(size, size), repeats


def one_per_cell(length: int, cells: Ints, values: Floats, statistic: str) -> tuple[Floats, int]:
    """An array with each cell's value or NaN, and how many values were repeats of a cell."""
    rtt = np.full(length, np.nan)
    rtt[cells] = values
    repeats = len(values) - int(np.count_nonzero(rtt > 0))
    if repeats and statistic == "min":
        np.minimum.at(rtt, cells, values)
    elif repeats and statistic == "mean":
        rtt[cells] = np.bincount(cells, values)[cells] / np.bincount(cells)[cells]
    elif repeats:
        del rtt  # It can be a gigabyte.
        rtt = medians(cells, values, length)
    return rtt, repeats


def _flat(parts: Sequence[Measurements], size: int) -> tuple[Ints, Floats]:
    """Each measurement's cell in the matrix of directions, and its value."""
    flat = [_measured_cells(part, size) for part in parts]
    cells, values = map(np.concatenate, zip(*flat, strict=True)) if len(flat) > 1 else flat[0]
    return cells, values


def _measured_cells(part: Measurements, size: int) -> tuple[Ints, Floats]:
    row_length = np.int32(size) if size**2 < 2**31 else np.int64(size)
    cells = np.broadcast_to(part.sources * row_length + part.targets, part.values.shape)
    measured = ~np.isnan(part.values)
    if measured.all():
        return cells.ravel(), part.values.ravel()
    return cells[measured], part.values[measured]
