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


# Answers for the pairs of two arrays of hosts, with NaN for what it does not know.
Estimates = Callable[[Ints, Ints], Intervals]


def no_estimates(first: Ints, second: Ints) -> Intervals:
    return Intervals(*np.full((3, len(first)), np.nan))


def of_gaps(estimates: Estimates, links: Links) -> Estimates:
    """The same, but with none for a measured pair."""
    return lambda first, second: Intervals(
        *np.where(links.between(first, second) > 0, np.nan, estimates(first, second))
    )


def from_matrices(arrays: Mapping[str, np.ndarray]) -> Estimates:
    """The interval runs from the estimate over "below" to the estimate times "above".

    The estimates are in "estimates" for the gaps, and may be in "refitted" for measured pairs.
    """
    middles = [arrays[name] for name in ("estimates", "refitted") if name in arrays]
    below, above = arrays["below"], arrays["above"]

    def read(first: Ints, second: Ints) -> Intervals:
        middle = np.fmax.reduce([each[first, second] for each in middles]).astype(float)
        return Intervals(middle, middle / below[first, second], middle * above[first, second])

    return read
