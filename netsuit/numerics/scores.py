"""Error measures. Each scores the links that have an estimate."""

import math
from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.network.links import LinkList, Links, Rows
from netsuit.numerics.models import Model, estimates_of
from netsuit.numerics.parallel import kernel, over_links, per_host, per_row
from netsuit.numerics.percentiles import percentiles

# An estimate of zero would make the relative error infinite.
SMALLEST_SHARE_OF_MEASURED = 1e-6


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
            truth = measured[row, column]
            error = (truth - estimated[row, column]) ** 2
            errors += 0.0 if np.isnan(error) else error
            total += 0.0 if np.isnan(error) else truth * truth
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


def host_errors(errors: Links) -> Floats:
    """(2, hosts): the median and 90th percentile of the errors that each host's links carry."""

    def block(rows: Rows) -> Floats:
        ordered = np.sort(rows.rtt, axis=1)  # NaN goes last.
        places = np.outer(np.count_nonzero(ordered >= 0, axis=1) - 1, [0.5, 0.9])
        below, above = (
            np.take_along_axis(ordered, end(places).astype(int), 1) for end in (np.floor, np.ceil)
        )
        return below + places % 1 * (above - below)

    return per_host(block, errors).T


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


@dataclass(frozen=True, eq=False)
class Errors:
    """A score in brief, which one analysis can leave for the next as an array."""

    stress: float
    nearest_loss: float
    percentiles: Floats

    @classmethod
    def of(cls, links: Links, model: Model, stored: Floats | None = None) -> Errors:
        if stored is not None:
            return cls(stored[0], stored[1], stored[2:])
        found = score(links, model)
        return cls(found.stress, found.nearest.loss(), percentiles(found.errors))

    def array(self) -> Floats:
        return np.array([self.stress, self.nearest_loss, *self.percentiles])


def in_half_precision(errors: Floats) -> Floats:
    """For a layer to store."""

    def halved(rows: slice) -> Floats:
        return np.minimum(errors[rows], np.finfo(np.float16).max).astype(np.float16)

    return per_row(halved, len(errors)) if errors.ndim == 2 else halved(slice(None))
