"""Rank loss: the share of pairs of targets that a source puts in the wrong order."""

from collections.abc import Sequence

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links, Rows
from netsuit.numerics.models import Model, estimates_of
from netsuit.numerics.parallel import bit_count, kernel, per_host

# Counts are 16-bit, for speed. A landmark of a huge network is judged on its first targets.
MAX_TARGETS = 2**14
# The bits of one word.
GROUP = 64


def rank_losses(links: Links, models: Sequence[Model]) -> Floats:
    """(models, hosts), NaN for a source with fewer than two targets.

    Ties in the measurement are no loss. A tie in the estimate alone is one. Values that agree in
    single precision are tied.
    """

    def block(rows: Rows) -> Floats:
        targets, ranks = _farthest_first(rows.rtt)
        return np.column_stack([_losses(estimates_of(rows, m), targets, ranks) for m in models])

    return per_host(block, links).T


@kernel
def _entry(value: float, label: int) -> np.uint64:
    """The bits of a value that is not negative sort as the value does."""
    return np.uint64(np.float32(value).view(np.uint32)) << np.uint64(32) | np.uint64(label)


@kernel
def _sorted_by_value(entries: Ints) -> Ints:
    """A stable radix sort, in three digits that span the values. `entries` are overwritten."""
    u64 = np.uint64
    low, high, bits = u64(2**31), u64(0), 1
    for entry in entries:
        low, high = min(low, entry >> u64(32)), max(high, entry >> u64(32))
    while len(entries) and (high - low) >> u64(3 * bits):
        bits += 1

    def digit(entry: np.uint64, place: int) -> np.uint64:
        return (entry >> u64(32)) - low >> u64(place * bits) & u64((1 << bits) - 1)

    starts = np.zeros((3, 1 << bits), np.uint32)
    for entry in entries:
        for place in range(3):
            starts[place, digit(entry, place)] += 1
    source, target = entries, np.empty_like(entries)
    for place in range(3):
        places, total = starts[place], 0
        for value in range(1 << bits):
            places[value], total = total, total + places[value]
        for entry in source:
            position = places[digit(entry, place)]
            target[position], places[digit(entry, place)] = entry, position + 1
        source, target = target, source
    return source


@kernel
def _farthest_first(measured: Floats) -> tuple[Ints, Ints]:
    """Each row's measured columns, padded with -1, and how many targets are nearer than each."""
    width = min(measured.shape[1], MAX_TARGETS)
    targets = np.full((len(measured), width), -1, np.int16)
    ranks, entries = np.empty(targets.shape, np.uint16), np.empty(width, np.uint64)
    for row in range(len(measured)):
        count = rank = 0
        for column in range(width):
            entries[count] = _entry(measured[row, column], column)
            count += measured[row, column] > 0
        ordered = _sorted_by_value(entries[:count])
        for position in range(count):
            if ordered[position] >> np.uint64(32) > ordered[rank] >> np.uint64(32):
                rank = position
            targets[row, count - 1 - position] = np.int16(ordered[position])
            ranks[row, count - 1 - position] = rank
    return targets, ranks


@kernel
def _losses(estimated: Floats, targets: Ints, ranks: Ints) -> Floats:
    """Targets with tied estimates stay farthest first, which is the wrong order."""
    losses, entries = np.empty(len(targets)), np.empty(targets.shape[1], np.uint64)
    groups = (targets.shape[1] // GROUP**2 + 1) * GROUP
    steps = np.tril(np.ones((groups, groups), np.uint16), -1)
    for row in range(len(targets)):
        count = 0
        for position, column in enumerate(targets[row]):
            entries[count] = _entry(estimated[row, column], ranks[row, position])
            count += column >= 0 and estimated[row, column] >= 0
        ordered = _sorted_by_value(entries[:count])
        pairs = count * (count - 1) / 2
        losses[row] = _inversions(ordered, steps, len(entries)) / pairs if pairs else np.nan
    return losses


@kernel
def _inversions(entries: Ints, steps: Ints, ranks: int) -> int:
    """For each entry, count the earlier ones of a higher rank. Row i of `steps` has i ones.

    Those in other groups of ranks are running totals, whose updates vectorise. Those in its own
    are the bits of a word, of which tied entries take the next ones in turn.
    """
    u64 = np.uint64
    higher_groups, seen = np.zeros(len(steps), np.uint16), np.zeros(len(steps), u64)
    tied, inversions = np.zeros(ranks, np.uint16), u64(0)
    for entry in entries:
        rank = np.uint16(entry)
        group, place = divmod(u64(rank + tied[rank]), u64(GROUP))
        tied[rank] += 1
        inversions += higher_groups[group] + bit_count(seen[group] >> place)
        seen[group] |= u64(1) << place
        for index in range(len(steps)):
            higher_groups[index] += steps[group, index]
    return int(inversions)
