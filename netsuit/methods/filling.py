"""Running a method over the pairs that were not measured."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from netsuit.methods import METHODS, model_file, predictor
from netsuit.methods.landmarks import random_landmarks
from netsuit.methods.lat import with_lat
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Bools, Floats, Ints, row_blocks
from netsuit.network.errors import InputError, NotApplicableError
from netsuit.network.estimates import MODEL_PREFIX, Estimates, Intervals, from_matrices
from netsuit.network.links import Links
from netsuit.network.options import Options
from netsuit.numerics.blas import one_blas_thread
from netsuit.numerics.models import HasIntervals, Model
from netsuit.numerics.parallel import in_parallel

PAIRS_AT_A_TIME, PAIRS_PER_BLOCK = 1_000_000, 48_000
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


def stored_predictor(arrays: Mapping[str, np.ndarray]) -> predictor.Predictor:
    """From the arrays of a report, of any version."""
    keys = [key for key in arrays if key.startswith(MODEL_PREFIX)]
    own = {key.removeprefix(MODEL_PREFIX): arrays[key] for key in keys}
    return predictor.from_arrays(model_file.upgraded(own))


def when_needed(links: Links, seed: int, stored: Mapping[str, np.ndarray]) -> Estimates:
    """The predictor's for the gaps: what a report has `stored`, or a fit at the first question.

    They are rounded as for storing, so they are the same either way.
    """
    if "estimates" in stored:
        return from_matrices(stored)

    @cache
    def model() -> Model:
        is_stored = f"{MODEL_PREFIX}version" in stored
        return stored_predictor(stored) if is_stored else predictor.predict(links, seed)

    return lambda first, second: Intervals.of_ratios(
        *_in_ratios(estimates_by(model(), links.joins), first, second)
    )


def fill(
    estimates: Estimates, wanted: Bools, progress: Callable[[float], None] = lambda _: None
) -> dict[str, Floats]:
    """The `wanted` pairs as the symmetric matrices that `from_matrices` reads."""
    hosts = len(wanted)
    kinds = {"estimates": "f4", "below": "f2", "above": "f2"}
    matrices = {name: np.full((hosts, hosts), np.nan, kind) for name, kind in kinds.items()}
    for rows in row_blocks(hosts, max(1, PAIRS_AT_A_TIME // hosts)):
        progress(1 - (1 - rows.start / hosts) ** 2)
        first, second = np.nonzero(np.triu(wanted[rows], rows.start + 1))
        first += rows.start
        found = _in_ratios(estimates, first, second)
        for matrix, values in zip(matrices.values(), found, strict=True):
            matrix[first, second] = matrix[second, first] = values
    return matrices


def _in_ratios(estimates: Estimates, first: Ints, second: Ints) -> list[Floats]:
    """The estimates, and the ratios to their intervals' ends."""

    def block(pairs: slice) -> tuple[Floats, Floats, Floats]:
        middle, low, high = estimates(first[pairs], second[pairs])
        return middle.astype(np.float32), _rounded_up(middle / low), _rounded_up(high / middle)

    # The first block is alone, as it may set off training that the others would repeat.
    head, *others = row_blocks(max(len(first), 1), PAIRS_PER_BLOCK)
    with one_blas_thread():
        blocks = [block(head), *in_parallel(block, others)]
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def _rounded_up(ratios: Floats) -> Floats:
    """In half precision. Rounding to the nearest would shrink a tight interval to a point."""
    rounded = np.minimum(ratios, MAX_RATIO).astype(np.float16)
    # Positive floats are in the order of their bits, and `np.nextafter` is slow.
    return (rounded.view(np.uint16) + (rounded < ratios)).view(np.float16)
