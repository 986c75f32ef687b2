"""What a method's errors cost: in estimates, and in ms when they are used to choose among hosts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsuit.evaluation.uses import Use
from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.links import LinkList, Links, Rows
from netsuit.numerics.models import Model, estimates_of
from netsuit.numerics.parallel import kernel, per_host
from netsuit.numerics.percentiles import percentiles
from netsuit.numerics.scores import relative_errors

SHORTLIST = 20
FAILOVER_TARGETS = 5
MIN_CHOOSERS = 3
# Percentiles of error need no more pairs. Choices are always among all of a host's partners.
MAX_SCORED_PAIRS = 300_000
# The rows of an outcome's table that are about choices. Those before are about estimates.
CHOICES = slice(4, None)


@dataclass(frozen=True, eq=False)
class Outcome:
    """`table` is (..., measures, 101), with percentiles 0 to 100. Leading axes count draws."""

    table: Floats

    @classmethod
    def of_draws(cls, draws: list[Outcome]) -> Outcome:
        return cls(np.array([draw.table for draw in draws]))

    @cached_property
    def mean(self) -> Outcome:
        """Over the draws in which each measure could be taken."""
        known = np.count_nonzero(self.table >= 0, axis=0)
        return Outcome(np.nansum(self.table, axis=0) / np.where(known, known, np.nan))

    @property
    def errors(self) -> Floats:
        """Relative, over pairs."""
        return self.table[..., 0, :]

    @property
    def near_errors(self) -> Floats:
        return self.table[..., 1, :]

    @property
    def far_errors(self) -> Floats:
        return self.table[..., 2, :]

    @property
    def errors_ms(self) -> Floats:
        return self.table[..., 3, :]

    @property
    def failover_ms(self) -> Floats:
        """Over hosts: the mean gap between the predicted and the true k-th nearest target."""
        return self.table[..., 4, :]

    @property
    def shortlist_ms(self) -> Floats:
        """Over hosts: the ms lost by probing the top 1, 2, ... candidates for the nearest."""
        return self.table[..., 5:, :]

    @property
    def nearest_ms(self) -> Floats:
        return self.shortlist_ms[..., 0, :]

    def cost(self, use: Use) -> Floats:
        """What `use` is graded by: a relative error, or a loss in ms."""
        losses = {"nearest": self.nearest_ms, "failover": self.failover_ms}
        return losses.get(use, self.errors)

    def shortlist_needed(self, tolerance_ms: float) -> int | None:
        """How many top candidates to probe, so that nine hosts in ten lose no more than that."""
        suffices = self.shortlist_ms[:, 90] <= tolerance_ms
        return int(suffices.argmax()) + 1 if suffices.any() else None


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores models on `links`, of which those of up to `near_ms` are near.

    Each of the `choosers`, by default all hosts, picks among its partners if it has enough.
    """

    links: Links
    near_ms: float
    choosers: Bools | None = None
    min_candidates: int = 2

    @cached_property
    def _sample(self) -> LinkList:
        if len(self.links) <= MAX_SCORED_PAIRS:
            return self.links.listed()
        return self.links.thinned(2 * MAX_SCORED_PAIRS / self.links.hosts, np.random.default_rng(0))

    def outcome(self, model: Model) -> Outcome:
        """Pairs that have no estimate are left out."""
        sample = self._sample
        estimates = model.pairs(sample.first, sample.second)
        errors, near = relative_errors(sample.rtt, estimates), sample.rtt <= self.near_ms
        if len(sample) == len(self.links):
            partners = sample.partners
            shortlists = _shortlists(partners.starts, partners.rtt, estimates[partners.links])
        else:
            shortlists = per_host(lambda rows: _shortlists_of(rows, model), self.links)
        able = shortlists[:, 0, self.min_candidates - 1] > 0
        if self.choosers is not None:
            able &= self.choosers
        picked, best = shortlists[able & (able.sum() >= MIN_CHOOSERS)].transpose(1, 0, 2)
        losses = np.fmin.accumulate(picked, axis=1) - best[:, :1]
        gaps = np.abs(picked[:, :FAILOVER_TARGETS] - best[:, :FAILOVER_TARGETS])
        measures = [
            errors,
            errors[near],
            errors[~near],
            np.abs(sample.rtt - estimates).astype(np.float32),
            np.nansum(gaps, axis=1) / np.count_nonzero(gaps >= 0, axis=1),
            *losses.T,
        ]
        return Outcome(np.array([percentiles(values) for values in measures]))


def _shortlists_of(rows: Rows, model: Model) -> Floats:
    starts = np.arange(len(rows.rtt) + 1) * rows.rtt.shape[1]
    return _shortlists(starts, rows.rtt.flatten(), estimates_of(rows, model).ravel())


@kernel
def _shortlists(starts: Ints, rtts: Floats, estimates: Floats) -> Floats:
    """(hosts, 2, SHORTLIST): the RTTs to the predicted nearest partners, and to the true ones.

    Host i's partners lie at `starts[i]:starts[i + 1]`. Each list is in order, and ends in NaN.
    """
    shortlists = np.full((len(starts) - 1, 2, SHORTLIST), np.nan)
    lowest_estimates, lowest_rtts = np.empty(SHORTLIST), np.empty(FAILOVER_TARGETS)
    for host in range(len(shortlists)):
        lowest_estimates[:] = lowest_rtts[:] = np.inf
        for entry in range(starts[host], starts[host + 1]):
            estimate, rtt = estimates[entry], rtts[entry]
            if estimate < lowest_estimates[-1] and not np.isnan(rtt):
                _insert(lowest_estimates, shortlists[host, 0], estimate, rtt)
            if rtt < lowest_rtts[-1] and not np.isnan(estimate):
                _insert(lowest_rtts, shortlists[host, 1], rtt, rtt)
    return shortlists


@kernel
def _insert(keys: Floats, values: Floats, key: float, value: float) -> None:
    """Into sorted `keys` and their `values`, whose last entry drops out."""
    place = len(keys) - 1
    while place and keys[place - 1] > key:
        keys[place], values[place] = keys[place - 1], values[place - 1]
        place -= 1
    keys[place], values[place] = key, value
