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

    Ties in the measurement are no loss. A tie in the estimate alone is one.
    """

    def block(rows: Rows) -> Floats:
        # NumPy's vectorised argsort falls back to a slow one if it meets NaN.
        measured = np.nan_to_num(rows.rtt[:, :MAX_TARGETS], nan=np.inf)
        ranks, losses = _ranks(measured, measured.argsort(axis=1)), []
        for model in models:
            keys = _sort_keys(estimates_of(rows, model), measured, ranks)
            keys.sort(axis=1)
            losses.append(_inversions(keys))
        return np.column_stack(losses)

    return per_host(block, links).T


@kernel
def _ranks(values: Floats, order: Ints) -> Ints:
    """How many values of the row are smaller than each."""
    ranks = np.empty(values.shape, np.uint16)
    for row in range(len(values)):
        rank = 0
        for position in range(values.shape[1]):
            if values[row, order[row, position]] > values[row, order[row, rank]]:
                rank = position
            ranks[row, order[row, position]] = rank
    return ranks


@kernel
def _sort_keys(estimated: Floats, measured: Floats, ranks: Ints) -> Ints:
    """Each estimate's bits, which end in its true rank. Sorting these beats an argsort.

    The rank is reversed, which puts tied estimates in the wrong order. Unscored cells are -1.
    """
    keys, bits = np.empty(ranks.shape, np.int64), estimated.view(np.int64)
    for row in range(len(keys)):
        for column in range(ranks.shape[1]):
            scored = estimated[row, column] >= 0 and measured[row, column] < np.inf
            key = (bits[row, column] | MAX_TARGETS - 1) - ranks[row, column]
            keys[row, column] = key if scored else -1
    return keys


@kernel
def _inversions(keys: Ints) -> Floats:
    """Walk the targets from nearest estimate on, counting earlier ones that are truly farther.

    The counts are kept in two levels of running totals, whose updates vectorise.
    """
    losses = np.empty(len(keys))
    groups = (keys.shape[1] // GROUP**2 + 1) * GROUP
    farther_groups = np.empty(groups, np.uint16)
    farther_in_group = np.empty((groups, GROUP), np.uint16)
    steps = np.zeros((groups, groups), np.uint16)
    for group in range(groups):
        steps[group, :group] = 1
    for row in range(len(keys)):
        farther_groups[:] = 0
        farther_in_group[:] = 0
        wrong = counted = 0
        for key in keys[row]:
            if key < 0:
                continue
            group, place = divmod(~key & MAX_TARGETS - 1, GROUP)
            wrong += int(farther_groups[group]) + int(farther_in_group[group, place])
            for index in range(groups):
                farther_groups[index] += steps[group, index]
            for index in range(GROUP):
                farther_in_group[group, index] += steps[place, index]
            counted += 1
        losses[row] = wrong / (counted * (counted - 1) / 2) if counted > 1 else np.nan
    return losses
