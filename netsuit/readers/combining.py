"""Many measurements to one value a direction, and two directions to one value a pair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from netsuit.matrix import Floats, Ints
from netsuit.readers.measurements import Measurements

_TILE = 256


@dataclass(frozen=True)
class Combined:
    """`rtt` is symmetric. `pairs` has each of its measured pairs once, in no order."""

    rtt: Floats
    pairs: Floats
    repeated_samples: int
    one_way_pairs: int
    # |there - back| / their mean, for each pair that was measured both ways and differs.
    differences: Floats

    def asymmetry(self) -> float | None:
        """The median difference, counting the pairs whose directions agree."""
        both_ways = len(self.pairs) - self.one_way_pairs
        agreeing = both_ways - len(self.differences)
        if not both_ways:
            return None
        if agreeing > len(self.differences):
            return 0.0
        return median(np.concatenate([np.zeros(agreeing), self.differences]))


def median(values: Floats) -> float:
    """Reorders `values`. One partition is vectorised, where `np.median` asks for several."""
    middle = len(values) // 2
    values.partition(middle)
    return float(
        values[middle] if len(values) % 2 else (values[:middle].max() + values[middle]) / 2
    )


def combine(parts: Sequence[Measurements], size: int, samples: str, directions: str) -> Combined:
    """`parts` must share one numbering of hosts, and hold NaN for all that is no measurement.

    To save memory, their values may be overwritten.
    """
    rtt, repeats = _directed(parts, size, samples)
    pairs, differences, one_way = [np.empty(0)], [np.empty(0)], 0
    for rows, columns in _upper_tiles(size):
        there, back = rtt[rows, columns], rtt[columns, rows].T.copy()
        low, high = np.fmin(there, back), np.fmax(there, back)
        mean = low / 2 + high / 2
        merged = {"mean": mean, "min": low, "max": high}[directions]
        counted = ~np.isnan(merged)
        if rows == columns:
            counted = np.triu(counted, 1)
        one_way += int(np.count_nonzero(counted & (np.isnan(there) != np.isnan(back))))
        differing = counted & (low != high)
        differences.append((high[differing] - low[differing]) / mean[differing])
        pairs.append(merged[counted])
        rtt[rows, columns], rtt[columns, rows] = merged, merged.T
    return Combined(rtt, np.concatenate(pairs), repeats, one_way, np.concatenate(differences))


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

    flat = [_flat(part, size) for part in parts]
    cells, values = map(np.concatenate, zip(*flat, strict=True)) if len(flat) > 1 else flat[0]
    rtt = np.full(size * size, np.nan)
    rtt[cells] = values
    repeats = len(values) - int(np.count_nonzero(rtt > 0))
    if repeats:
        _merge_samples(rtt, cells, values, samples)
    return rtt.reshape(size, size), repeats


def _merge_samples(rtt: Floats, cells: Ints, values: Floats, statistic: str) -> None:
    if statistic == "min":
        np.minimum.at(rtt, cells, values)
    elif statistic == "mean":
        rtt[cells] = np.bincount(cells, values)[cells] / np.bincount(cells)[cells]
    else:
        medians = pl.DataFrame({"cell": cells, "value": values}).group_by("cell").median()
        rtt[medians["cell"].to_numpy()] = medians["value"].to_numpy()


def _flat(part: Measurements, size: int) -> tuple[Ints, Floats]:
    cells = np.broadcast_to(part.sources * size + part.targets, part.values.shape)
    measured = ~np.isnan(part.values)
    if measured.all():
        return cells.ravel(), part.values.ravel()
    return cells[measured], part.values[measured]
