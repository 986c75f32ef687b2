"""Many measurements to one value a direction, and two directions to one value a pair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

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
        everything = np.concatenate([np.zeros(agreeing), self.differences])
        return float(np.median(everything, overwrite_input=True))


def combine(parts: Sequence[Measurements], size: int, samples: str, directions: str) -> Combined:
    """`parts` must share one numbering of hosts, and hold NaN for all that is no measurement."""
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
        return first.values.copy(), 0

    cells, values = map(np.concatenate, zip(*(_flat(part, size) for part in parts), strict=True))
    rtt = np.full(size * size, np.nan)
    rtt[cells] = values
    repeats = len(values) - int(np.count_nonzero(rtt > 0))
    if repeats:
        import polars as pl

        statistic = getattr(pl.col("value"), samples)()
        frame = pl.DataFrame({"cell": cells, "value": values}).sort("cell", maintain_order=True)
        merged = frame.group_by("cell").agg(statistic)
        rtt[merged["cell"].to_numpy()] = merged["value"].to_numpy()
    return rtt.reshape(size, size), repeats


def _flat(part: Measurements, size: int) -> tuple[Ints, Floats]:
    cells = np.broadcast_to(part.sources * size + part.targets, part.values.shape)
    measured = ~np.isnan(part.values)
    if measured.all():
        return cells.ravel(), part.values.ravel()
    return cells[measured], part.values[measured]
