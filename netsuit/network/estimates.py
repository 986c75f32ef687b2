"""Estimated RTTs as pages and files read them, whether from a model or from stored matrices."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links

# Of the names under which a report stores its model's arrays.
MODEL_PREFIX = "model-"


class Intervals(NamedTuple):
    """For each pair, the estimate and the ends of its 80% interval."""

    estimate: Floats
    low: Floats
    high: Floats

    @classmethod
    def of_ratios(cls, estimate: Floats, below: Floats, above: Floats) -> Intervals:
        """They run from the estimate over `below` to the estimate times `above`."""
        middle = estimate.astype(float)
        return cls(middle, middle / below, middle * above)


# Answers for the pairs of two arrays of hosts, with NaN for what it does not know.
Estimates = Callable[[Ints, Ints], Intervals]


class LeaveOneOut(NamedTuple):
    """The relative errors for so many `hosts`, each estimated from its location alone.

    Beside them are those of a straight line through RTT by distance. The test speaks for sites
    that have a located host within `reach_km`.
    """

    hosts: int
    median_error: float
    p90_error: float
    line_median_error: float
    line_p90_error: float
    reach_km: float


class Unbuilt(NamedTuple):
    """The `sites` that have a location and no RTT, each with its `nearest` located host or -1.

    There is no `test` if those hosts are too few, or their locations not `credible`.
    """

    sites: Ints
    nearest: Ints
    km: Floats
    test: LeaveOneOut | None
    credible: bool

    @property
    def told(self) -> Ints:
        """The sites whose RTTs can be estimated."""
        return self.sites[self.km <= (self.test.reach_km if self.test else -1)]

    @property
    def untold(self) -> Ints:
        return np.setdiff1d(self.sites, self.told)

    def among(self, hosts: Ints) -> Unbuilt:
        own = np.isin(self.sites, hosts)
        return self._replace(sites=self.sites[own], nearest=self.nearest[own], km=self.km[own])


def no_estimates(first: Ints, second: Ints) -> Intervals:
    return Intervals(*np.full((3, len(first)), np.nan))


def of_gaps(estimates: Estimates, links: Links) -> Estimates:
    """The same, but with none for a measured pair."""

    def answer(first: Ints, second: Ints) -> Intervals:
        gaps, answers = ~(links.between(first, second) > 0), np.full((3, len(first)), np.nan)
        answers[:, gaps] = estimates(first[gaps], second[gaps])
        return Intervals(*answers)

    return answer


def from_matrices(arrays: Mapping[str, np.ndarray]) -> Estimates:
    """The gaps are in "estimates", and measured pairs may be in "refitted"."""
    middles = [arrays[name] for name in ("estimates", "refitted") if name in arrays]
    below, above = arrays["below"], arrays["above"]

    def read(first: Ints, second: Ints) -> Intervals:
        middle = np.fmax.reduce([each[first, second] for each in middles])
        return Intervals.of_ratios(middle, below[first, second], above[first, second])

    return read
