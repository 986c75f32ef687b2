"""What a method's errors cost: in estimates, and in ms when they are used to choose among hosts."""

from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Bools, Floats
from netsuit.network.links import LinkList, Partners
from netsuit.numerics.parallel import kernel
from netsuit.numerics.percentiles import percentiles
from netsuit.numerics.scores import relative_errors

SHORTLIST = 20
FAILOVER_TARGETS = 5
# With fewer, even a guess is often right, so the choice says nothing of a method.
MIN_CANDIDATES = 4
MIN_CHOOSERS = 3


@dataclass(frozen=True, eq=False)
class Outcome:
    """`table` is (..., measures, 101), with percentiles 0 to 100. Leading axes count draws."""

    table: Floats

    @classmethod
    def of_draws(cls, draws: "list[Outcome]") -> "Outcome":
        return cls(np.array([draw.table for draw in draws]))

    def joined(self, later: "Outcome") -> "Outcome":
        return Outcome(np.concatenate([self.table, later.table]))

    @property
    def mean(self) -> "Outcome":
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

    def shortlist_needed(self, tolerance_ms: float) -> int | None:
        """How many top candidates to probe, so that nine hosts in ten lose no more than that."""
        suffices = self.shortlist_ms[:, 90] <= tolerance_ms
        return int(suffices.argmax()) + 1 if suffices.any() else None


def outcome(
    links: LinkList, estimates: Floats, near_ms: float, choosers: Bools | None = None
) -> Outcome:
    """`estimates` has one for each link, or NaN. Links of up to `near_ms` are near.

    Each of the `choosers`, by default all hosts, picks among its partners.
    """
    errors, near = relative_errors(links.rtt, estimates), links.rtt <= near_ms
    picked, best = _shortlists(links.partners, estimates)
    able = picked[:, MIN_CANDIDATES - 1] > 0
    if choosers is not None:
        able &= choosers
    able &= able.sum() >= MIN_CHOOSERS
    picked, best = picked[able], best[able]
    losses = np.fmin.accumulate(picked, axis=1) - best[:, :1]
    gaps = np.abs(picked[:, :FAILOVER_TARGETS] - best[:, :FAILOVER_TARGETS])
    measures = [
        errors,
        errors[near],
        errors[~near],
        np.abs(links.rtt - estimates).astype(np.float32),
        np.nansum(gaps, axis=1) / np.count_nonzero(gaps >= 0, axis=1),
        *losses.T,
    ]
    return Outcome(np.array([percentiles(values) for values in measures]))


@kernel
def _shortlists(partners: Partners, estimates: Floats) -> tuple[Floats, Floats]:
    """(hosts, SHORTLIST) twice: the RTTs to the predicted nearest partners, and to the true ones.

    Rows are in order, and end in NaN.
    """
    hosts = len(partners.starts) - 1
    picked, best = np.full((hosts, SHORTLIST), np.nan), np.full((hosts, SHORTLIST), np.nan)
    lowest_estimates, lowest_rtts = np.empty(SHORTLIST), np.empty(FAILOVER_TARGETS)
    for host in range(hosts):
        lowest_estimates[:] = lowest_rtts[:] = np.inf
        for entry in range(partners.starts[host], partners.starts[host + 1]):
            estimate, rtt = estimates[partners.links[entry]], partners.rtt[entry]
            if estimate < lowest_estimates[-1]:
                _insert(lowest_estimates, picked[host], estimate, rtt)
            if rtt < lowest_rtts[-1] and not np.isnan(estimate):
                _insert(lowest_rtts, best[host], rtt, rtt)
    return picked, best


@kernel
def _insert(keys: Floats, values: Floats, key: float, value: float) -> None:
    """Into sorted `keys` and their `values`, whose last entry drops out."""
    place = len(keys) - 1
    while place and keys[place - 1] > key:
        keys[place], values[place] = keys[place - 1], values[place - 1]
        place -= 1
    keys[place], values[place] = key, value
