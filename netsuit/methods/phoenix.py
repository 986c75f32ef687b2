"""Phoenix (Chen et al., 2011): non-negative factors that distrust references with large errors.

The weights are those of the authors' simulator, NCSim.
"""

import numpy as np

from netsuit.methods.factors import RANK, Factors, References, factorise, gather
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links
from netsuit.numerics import lanes
from netsuit.numerics.lanes import LANES, load, store
from netsuit.numerics.parallel import kernel

ROUNDS = 30
RIDGE = 4.0
# A reference whose error is this many times the median error is ignored.
OUTLIER_RATIO = 10


def fit(links: Links, settings: Settings) -> Factors:
    return factorise(links, settings.seed, _train)


def _train(references: References, vectors: Floats, rng: np.random.Generator) -> None:
    axes = references.room()
    for _ in range(ROUNDS):
        _round(references, vectors, rng.permutation(len(vectors) - 1), axes)


@kernel
def _round(references: References, vectors: Floats, order: Ints, axes: Floats) -> None:
    weights, system = np.empty((len(axes), LANES), np.float32), np.empty((RANK, RANK + 1))
    for host in order:
        rtt = references.rtt[gather(references, vectors, host, axes)]
        for side in range(0, LANES if len(rtt) else 0, RANK):
            vector, first = vectors[host, side : side + RANK], RANK - side
            _weigh(vector, axes, first, rtt, weights[: len(rtt)])
            for axis in range(RANK):
                for across in range(axis, RANK + 1):
                    sums = lanes.filled(0)
                    for row in range(len(rtt)):
                        at = row * LANES + first
                        other = load(axes, at + across) if across < RANK else load(rtt, row)
                        sums += load(weights, row) * load(axes, at + axis) * other
                    system[axis, across] = lanes.total(sums)
                for across in range(axis):
                    system[axis, across] = system[across, axis]
            solve_non_negative(system[:, :RANK], system[:, RANK], vector)


@kernel
def _weigh(vector: Floats, axes: Floats, first: int, rtt: Floats, weights: Floats) -> None:
    """Fill in each reference's weight. Their other vectors start at the axis `first`."""
    for row in range(len(rtt)):
        error = load(rtt, row)
        for axis in range(RANK):
            error -= vector[axis] * load(axes, row * LANES + first + axis)
        store(weights, row, lanes.copysign(error, 1))
    errors = weights.ravel()[: np.count_nonzero(rtt)]
    typical = _median(errors)
    for index, error in enumerate(errors):
        weight = np.float32(1) if error <= typical else typical / error
        errors[index] = weight * np.float32(error <= np.float32(OUTLIER_RATIO) * typical)


@kernel
def _median(values: Floats) -> np.float32:
    """By counting, which has no branch to mispredict, and so is quicker for so few."""
    lower = upper = np.float32(0)
    for value in values:
        below = np.int32(0)
        for index in range(len(values)):
            below = np.int32(below + np.int32(values[index] < value))
        lower = max(lower, value * np.float32(below <= (len(values) - 1) // 2))
        upper = max(upper, value * np.float32(below <= len(values) // 2))
    return (lower + upper) / np.float32(2)


@kernel
def solve_non_negative(gram: Floats, moments: Floats, vector: Floats) -> None:
    """Ridge regression with `vector` ≥ 0, by Murty's pivoting from the axes that it now uses."""
    free, system = vector > 0, np.empty((RANK, RANK + 1))
    for _ in range(2**RANK):
        for axis in range(RANK):
            for across in range(RANK):
                system[axis, across] = gram[axis, across] * free[across]
            system[axis, axis] += RIDGE if free[axis] else -1
            system[axis, RANK] = moments[axis]
        # The unknowns are the free values, and the loss's slopes along the axes held at zero.
        for axis in range(RANK):
            inverse = 1 / system[axis, axis]
            for row in range(RANK if free[axis] else 0):
                factor = system[row, axis] * inverse * (row != axis)
                for across in range(RANK + 1):
                    system[row, across] -= factor * system[axis, across]
        wrong = -1
        for axis in range(RANK):
            value = system[axis, RANK] / system[axis, axis]
            vector[axis] = max(value, 0) * free[axis]
            wrong = axis if value < 0 else wrong
        if wrong < 0:
            break
        free[wrong] = not free[wrong]


METHOD = Method("phoenix", "Phoenix", fit)
