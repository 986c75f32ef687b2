"""Running a method over the pairs that were not measured."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from netsuit.methods import METHODS, predictor
from netsuit.methods.landmarks import random_landmarks
from netsuit.methods.lat import with_lat
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Bools, Floats, Ints, row_blocks
from netsuit.network.errors import InputError, NotApplicableError
from netsuit.network.estimates import Estimates, Intervals
from netsuit.network.links import Links
from netsuit.network.options import Options
from netsuit.numerics.blas import one_blas_thread
from netsuit.numerics.models import HasIntervals, Model

PAIRS_AT_A_TIME = 1_000_000
# Half-precision ratios keep three digits at any scale, in a quarter of the memory.
MAX_RATIO = 1e4


def find_method(key: str) -> Method[Model]:
    methods = {method.key: method for method in METHODS}
    if (plain := methods.get(key.removesuffix("+lat"))) and key != plain.key:
        return replace(plain, key=key, fit=lambda links, s: with_lat(links, plain.fit(links, s)))
    if key not in methods:
        raise InputError(f"There is no method called {key!r}. Choose from {', '.join(methods)}.")
    return methods[key]


@one_blas_thread()
def fit(links: Links, method: Method[Model], options: Options) -> Model:
    rng, hosts = np.random.default_rng(options.seed), links.hosts
    landmarks = random_landmarks(links.degrees, options.landmarks_for(hosts), rng)
    settings = Settings(options.dimension_for(hosts), landmarks, options.seed, intervals=True)
    try:
        return method.fit(links, settings)
    except NotApplicableError as reason:
        raise InputError(f"{method.label} cannot apply here: {reason}.") from None


def estimates_by(model: Model, joins: Callable[[Ints, Ints], Bools]) -> Estimates:
    """Of two different hosts that a chain of links `joins`. Of others, nothing is known."""

    @one_blas_thread()
    def answer(first: Ints, second: Ints) -> Intervals:
        known, answers = joins(first, second) & (first != second), np.full((3, len(first)), np.nan)
        if isinstance(model, HasIntervals):
            answers[:, known] = model.intervals(first[known], second[known])
        else:
            answers[0, known] = model.pairs(first[known], second[known])
        return Intervals(*answers)

    return answer


def when_needed(links: Links, seed: int) -> Estimates:
    """The predictor's, which is fitted at the first question."""
    fitted = cache(lambda: estimates_by(predictor.predict(links, seed), links.joins))
    return lambda first, second: fitted()(first, second)


def fill(
    estimates: Estimates, wanted: Bools, progress: Callable[[float], None] = lambda _: None
) -> dict[str, Floats]:
    """The `wanted` pairs as the symmetric matrices that `from_matrices` reads."""
    hosts = len(wanted)
    middles, below, above = (np.full((hosts, hosts), np.nan, kind) for kind in ("f4", "f2", "f2"))
    for rows in row_blocks(hosts, max(1, PAIRS_AT_A_TIME // hosts)):
        progress(1 - (1 - rows.start / hosts) ** 2)
        first, second = np.nonzero(np.triu(wanted[rows], rows.start + 1))
        first += rows.start
        middle, low, high = estimates(first, second)
        middles[first, second] = middles[second, first] = middle
        for ratios, values in (below, middle / low), (above, high / middle):
            ratios[first, second] = ratios[second, first] = _rounded_up(values)
    return {"estimates": middles, "below": below, "above": above}


def _rounded_up(ratios: Floats) -> Floats:
    """In half precision. Rounding to the nearest would shrink a tight interval to a point."""
    rounded = np.minimum(ratios, MAX_RATIO).astype(np.float16)
    return np.where(rounded < ratios, np.nextafter(rounded, np.float16(np.inf)), rounded)
