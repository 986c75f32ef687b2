"""Exact percentiles of millions of values, without sorting them all.

The leading bits of a number put it in one of many ordered bins. One pass counts the bins, and a
second gathers the few that hold a percentile. Only those are sorted.
"""

from functools import lru_cache, reduce

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints, row_blocks
from netsuit.numerics.parallel import in_parallel, kernel

PERCENTS = np.arange(101)
# Fewer values than this are quicker to sort.
MANY = 100_000
# The sign, the exponent and nine bits of a float32: 512 bins for each doubling.
BITS = 18
PARTS = 4


def percentiles(values: Floats, where: Bools | None = None) -> Floats:
    """Percentiles 0 to 100 of what is not NaN, or NaN if nothing is."""

    def chosen(part: slice) -> Floats:
        return values[part] if where is None else values[part].compress(where[part])

    if len(values) < MANY:
        known = np.sort(chosen(slice(None)))
        ranks, fractions = _places(count := int(known.searchsorted(known.dtype.type(np.nan))))
        return _interpolated(known[ranks], fractions) if count else PERCENTS * np.nan

    values = np.ascontiguousarray(values)
    parts = in_parallel(chosen, row_blocks(len(values), len(values) // PARTS + 1))
    all_counts = reduce(np.add, in_parallel(_count, parts))
    used = np.flatnonzero(all_counts[:-1] > 0)
    counts = all_counts[used]
    if not (count := int(counts.sum())):
        return PERCENTS * np.nan
    (ranks, fractions), wanted = _places(count), np.zeros(len(all_counts), bool)
    bins = counts.cumsum().searchsorted(ranks, side="right")
    wanted[used[bins]] = True
    gathered = np.sort(np.concatenate(in_parallel(lambda part: _gather(part, wanted), parts)))
    skipped = np.where(wanted[used], 0, counts).cumsum()
    return _interpolated(gathered[ranks - skipped[bins]], fractions)


@lru_cache
def _places(count: int) -> tuple[Ints, Floats]:
    """The (2, 101) ranks on either side of each percentile, and how far between them it lies."""
    position = PERCENTS / 100 * (count - 1)
    return np.array([np.floor(position), np.ceil(position)], int), position % 1


def _interpolated(neighbours: Floats, fractions: Floats) -> Floats:
    below, above = neighbours
    return below + fractions * (above - below)


@kernel
def _bin(value: float) -> np.uint32:
    """NaN has a bin of its own, after all others."""
    bits = np.float32(value).view(np.uint32)
    ordered = np.uint32(~bits if bits >> 31 else bits | 1 << 31)
    return np.uint32(1 << BITS if np.isnan(value) else ordered >> 32 - BITS)


@kernel
def _count(values: Floats) -> Ints:
    counts = np.zeros(2**BITS + 1, np.int32)
    for value in values:
        counts[_bin(value)] += 1
    return counts


@kernel
def _gather(values: Floats, wanted: Bools) -> Floats:
    gathered, count = np.empty_like(values), 0
    for value in values:
        gathered[count] = value
        count += wanted[_bin(value)]
    return gathered[:count]
