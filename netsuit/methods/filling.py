"""Running a method over a whole matrix."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from netsuit.methods import METHODS
from netsuit.methods.landmarks import random_landmarks
from netsuit.methods.lat import with_lat
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Bools, Floats, row_blocks
from netsuit.network.errors import InputError, NotApplicableError
from netsuit.network.links import Links
from netsuit.network.options import Options
from netsuit.numerics.models import HasIntervals, Model

PAIRS_AT_A_TIME = 1_000_000
# Half-precision ratios keep three digits at any scale, in a quarter of the memory.
MAX_RATIO = 1e4


@dataclass(frozen=True, eq=False)
class Filled:
    """Symmetric arrays, NaN where there is no estimate.

    The 80% interval runs from `estimates / below` to `estimates * above`.
    """

    estimates: Floats
    below: Floats
    above: Floats


def find_method(key: str) -> Method[Model]:
    methods = {method.key: method for method in METHODS}
    if (plain := methods.get(key.removesuffix("+lat"))) and key != plain.key:
        return replace(plain, key=key, fit=lambda links, s: with_lat(links, plain.fit(links, s)))
    if key not in methods:
        raise InputError(f"There is no method called {key!r}. Choose from {', '.join(methods)}.")
    return methods[key]


def estimable_gaps(links: Links) -> Bools:
    """The unmeasured pairs that some chain of measurements joins. Of others, nothing is known."""
    everyone = np.arange(links.hosts)
    gaps = np.isnan(links.matrix) & links.joins(everyone[:, None], everyone)
    np.fill_diagonal(gaps, False)
    return gaps


def fill_gaps(links: Links, method: Method[Model], options: Options) -> Filled:
    hosts, gaps = links.hosts, estimable_gaps(links)
    if not gaps.any():
        return _empty(hosts)
    rng = np.random.default_rng(options.seed)
    landmarks = random_landmarks(links.degrees, options.landmarks_for(hosts), rng)
    settings = Settings(options.dimension_for(hosts), landmarks, options.seed)
    try:
        with threadpool_limits(1):
            return fill(method.fit(links, settings), gaps)
    except NotApplicableError as reason:
        raise InputError(f"{method.label} cannot apply here: {reason}.") from None


def _empty(hosts: int) -> Filled:
    return Filled(*(np.full((hosts, hosts), np.nan, kind) for kind in ("f4", "f2", "f2")))


def fill(
    estimate: Model, wanted: Bools, progress: Callable[[float], None] = lambda _: None
) -> Filled:
    """Estimates of the `wanted` pairs. Only netsuit's predictor gives intervals."""
    hosts = len(wanted)
    filled = _empty(hosts)
    for rows in row_blocks(hosts, max(1, PAIRS_AT_A_TIME // hosts)):
        progress(1 - (1 - rows.start / hosts) ** 2)
        first, second = np.nonzero(np.triu(wanted[rows], rows.start + 1))
        first += rows.start
        if not len(first):
            continue
        if isinstance(estimate, HasIntervals):
            middle, low, high = estimate.intervals(first, second)
            for ratios, values in ((filled.below, middle / low), (filled.above, high / middle)):
                ratios[first, second] = ratios[second, first] = np.minimum(values, MAX_RATIO)
        else:
            middle = estimate.pairs(first, second)
        filled.estimates[first, second] = filled.estimates[second, first] = middle
    return filled
