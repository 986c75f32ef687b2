"""Rank loss: the share of pairs of targets that a source puts in the wrong order."""

from collections.abc import Sequence

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links, Rows
from netsuit.numerics.models import Model, estimates_of
from netsuit.numerics.parallel import kernel, per_host

# Counts are 16-bit, for speed. A landmark of a huge network is judged on its first targets.
MAX_TARGETS = 2**14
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
def _sort_by_value(entries: Ints) -> None:
    """A stable radix sort, a byte at a time. It is up to three times as fast as NumPy's sort."""
    starts = np.zeros((4, 256), np.uint32)
    for entry in entries:
        for byte in range(4):
            starts[byte, np.uint8(entry >> np.uint64(32 + 8 * byte))] += 1
    source, target = entries, np.empty_like(entries)
    for byte in range(4):
        places, shift, total = starts[byte], np.uint64(32 + 8 * byte), 0
        for digit in range(256):
            places[digit], total = total, total + places[digit]
        for entry in source:
            target[places[np.uint8(entry >> shift)]] = entry
            places[np.uint8(entry >> shift)] += 1
        source, target = target, source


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
        _sort_by_value(entries[:count])
        for position in range(count):
            if entries[position] >> np.uint64(32) > entries[rank] >> np.uint64(32):
                rank = position
            targets[row, count - 1 - position] = np.int16(entries[position])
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
        _sort_by_value(entries[:count])
        pairs = count * (count - 1) / 2
        losses[row] = _inversions(entries[:count], steps) / pairs if pairs else np.nan
    return losses


@kernel
def _inversions(entries: Ints, steps: Ints) -> int:
    """For each entry, count the earlier ones of a higher rank. Row i of `steps` has i ones.

    The counts are kept in two levels of running totals, whose updates vectorise.
    """
    higher_groups = np.zeros(len(steps), np.uint16)
    higher_in_group = np.zeros((len(steps), GROUP), np.uint16)
    inversions = 0
    for entry in entries:
        group, place = divmod(np.int64(np.uint16(entry)), GROUP)
        inversions += int(higher_groups[group]) + int(higher_in_group[group, place])
        for index in range(len(steps)):
            higher_groups[index] += steps[group, index]
        for index in range(GROUP):
            higher_in_group[group, index] += steps[place, index]
    return inversions
