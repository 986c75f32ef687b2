"""Error measures. Each scores the links that have an estimate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.limits import MAX_MATRIX_HOSTS
from netsuit.network.links import LinkList, Links, Rows
from netsuit.numerics.models import Model, estimates_of
from netsuit.numerics.parallel import kernel, over_links, per_host, per_row

PERCENTS = np.arange(101)
# An estimate of zero would make the relative error infinite.
SMALLEST_SHARE_OF_MEASURED = 1e-6


def percentiles(values: Floats) -> Floats:
    """Percentiles 0 to 100 of what is not NaN, or NaN if nothing is. Sorts `values` in place."""
    values.sort()
    count = int(np.searchsorted(values, values.dtype.type(np.nan)))
    if not count:
        return np.full(len(PERCENTS), np.nan)
    position = PERCENTS / 100 * (count - 1)
    below, above = values[np.floor(position).astype(int)], values[np.ceil(position).astype(int)]
    return below + position % 1 * (above - below)


def stress(links: Links, model: Model) -> float:
    """Stress-1: the root of squared errors over squared RTTs."""
    return _stress(over_links(lambda rows: _squares(rows.rtt, estimates_of(rows, model)), links))


def _stress(sums: list[tuple[float, float]]) -> float:
    errors, total = np.sum(sums, axis=0)
    return math.sqrt(errors / total) if total else math.nan


@kernel
def _squares(measured: Floats, estimated: Floats) -> tuple[float, float]:
    errors = total = 0.0
    for row in range(len(measured)):
        for column in range(measured.shape[1]):
            error = (measured[row, column] - estimated[row, column]) ** 2
            scored = not np.isnan(error)
            errors += error if scored else 0.0
            total += measured[row, column] ** 2 if scored else 0.0
    return errors, total


@kernel
def _relative(measured: Floats, estimated: Floats, of_measured: bool, out: Floats) -> None:
    for index in range(len(out)):
        truth, guess = measured[index], estimated[index]
        floor = truth * SMALLEST_SHARE_OF_MEASURED
        base = truth if of_measured or truth < guess else (guess if guess > floor else floor)
        out[index] = abs(truth - guess) / base


def relative_errors(measured: Floats, estimated: Floats, *, of_measured: bool = False) -> Floats:
    """|measured - estimated| over the smaller of the two, or over the first if `of_measured`."""
    errors = np.empty(measured.shape, np.float32)
    _relative(measured.ravel(), estimated.ravel(), of_measured, errors.ravel())
    return errors


@kernel
def _relative_above_diagonal(
    measured: Floats, estimated: Floats, first: int, of_measured: bool, out: Floats
) -> None:
    hosts = measured.shape[1]
    for row in range(len(measured)):
        host = first + row
        start = host * (2 * hosts - host - 1) // 2
        pairs = out[start : start + hosts - host - 1]
        _relative(measured[row, host + 1 :], estimated[row, host + 1 :], of_measured, pairs)


def pair_errors(links: Links, model: Model, *, of_measured: bool = False) -> Floats:
    """A pair array of relative errors, NaN where there is none."""
    if isinstance(links, LinkList):
        estimated = model.pairs(links.first, links.second)
        return relative_errors(links.rtt, estimated, of_measured=of_measured)
    errors = np.empty(links.hosts * (links.hosts - 1) // 2, np.float32)

    def block(rows: Rows) -> None:
        estimated = model.rows(rows.hosts)
        _relative_above_diagonal(rows.rtt, estimated, rows.hosts.start, of_measured, errors)

    over_links(block, links)
    return errors


def error_percentiles(links: Links, model: Model, *, of_measured: bool = False) -> Floats:
    return percentiles(pair_errors(links, model, of_measured=of_measured))


def error_layer(links: Links, model: Model) -> Floats:
    """Relative errors in the shape of `links.layer`."""
    if isinstance(links, LinkList):
        return pair_errors(links, model)
    return per_row(lambda rows: relative_errors(links.matrix[rows], model.rows(rows)), links.hosts)


@dataclass(frozen=True, eq=False)
class NearestCosts:
    """For each host, the ms lost by taking its predicted nearest host for the true one."""

    ms: Floats

    def loss(self, margin_ms: float = 0) -> float:
        """Closest-neighbour loss: the share of hosts that lose more than the margin δ."""
        scored = self.ms[~np.isnan(self.ms)]
        return float((scored > margin_ms * (1 + 1e-9)).mean()) if len(scored) else math.nan


@kernel
def _nearest_costs(measured: Floats, estimated: Floats) -> Floats:
    costs = np.full(len(measured), np.nan)
    for row in range(len(measured)):
        nearest = lowest_estimate = np.inf
        for column in range(measured.shape[1]):
            truth, guess = measured[row, column], estimated[row, column]
            if truth < nearest:
                nearest = truth
            if guess < lowest_estimate and truth > 0:
                lowest_estimate, costs[row] = guess, truth
        costs[row] -= nearest
    return costs


@dataclass(frozen=True, eq=False)
class Score:
    """`errors` is as from `pair_errors`."""

    stress: float
    errors: Floats
    nearest: NearestCosts


def score(links: Links, model: Model) -> Score:
    """Three measures in one pass, which computes each estimate of a matrix once."""
    listed, costs = isinstance(links, LinkList), np.empty(links.hosts)
    pairs = links.hosts * (links.hosts - 1) // 2
    errors = pair_errors(links, model) if listed else np.empty(pairs, np.float32)

    def block(rows: Rows) -> tuple[float, float]:
        estimated = estimates_of(rows, model)
        if not listed:
            _relative_above_diagonal(rows.rtt, estimated, rows.hosts.start, False, errors)
        costs[rows.hosts] = _nearest_costs(rows.rtt, estimated)
        return _squares(rows.rtt, estimated)

    return Score(_stress(over_links(block, links)), errors, NearestCosts(costs))


def rank_losses(links: Links, models: Sequence[Model]) -> Floats:
    """(models, hosts): the share of pairs of targets that each source puts in the wrong order.

    Ties in the measurement are no loss. A tie in the estimate alone is one. A source with fewer
    than two targets gets NaN.
    """

    # Counts are 16-bit, for speed. A landmark of a huge network is judged on its first targets.
    targets = np.s_[:, :MAX_MATRIX_HOSTS]

    def block(rows: Rows) -> Floats:
        # NumPy's vectorised argsort falls back to a slow one if it meets NaN.
        measured = np.nan_to_num(rows.rtt[targets], nan=np.inf)
        ranks = _ranks(measured, measured.argsort(axis=1))
        losses = []
        for model in models:
            estimated = np.ascontiguousarray(estimates_of(rows, model)[targets])
            estimated[np.isnan(estimated) | np.isinf(measured)] = np.inf
            losses.append(_inversions(ranks, estimated, estimated.argsort(axis=1)))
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
def _inversions(ranks: Ints, estimated: Floats, order: Ints) -> Floats:
    """Walk the targets from nearest estimate on, counting earlier ones that are truly farther.

    The counts are kept in two levels of running totals, whose updates vectorise.
    """
    losses = np.empty(len(ranks))
    groups = (ranks.shape[1] // 4096 + 1) * 64
    farther_groups = np.empty(groups, np.uint16)
    farther_in_group = np.empty((groups, 64), np.uint16)
    steps = np.zeros((groups, groups), np.uint16)
    for group in range(groups):
        for before in range(group):
            steps[group, before] = 1
    for row in range(len(ranks)):
        farther_groups[:] = 0
        farther_in_group[:] = 0
        values, by_estimate = estimated[row], order[row]
        wrong = counted = entered = 0
        while counted < len(values) and values[by_estimate[counted]] < np.inf:
            # Enter all tied estimates before counting any of them.
            value = values[by_estimate[counted]]
            while entered < len(values) and values[by_estimate[entered]] == value:
                group, place = divmod(ranks[row, by_estimate[entered]], 64)
                for index in range(groups):
                    farther_groups[index] += steps[group, index]
                for index in range(64):
                    farther_in_group[group, index] += steps[place, index]
                entered += 1
            group, place = divmod(ranks[row, by_estimate[counted]], 64)
            wrong += int(farther_groups[group]) + int(farther_in_group[group, place])
            counted += 1
        losses[row] = wrong / (counted * (counted - 1) / 2) if counted > 1 else np.nan
    return losses
