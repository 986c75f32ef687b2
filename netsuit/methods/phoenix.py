"""Phoenix (Chen et al., 2011): non-negative factors that distrust references with large errors.

The weights are those of the authors' simulator, NCSim.
"""

import numpy as np

from netsuit.methods.factors import RANK, Factors, factorise
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links, Partners
from netsuit.numerics.parallel import kernel

ROUNDS = 30
RIDGE = 4.0
# A reference whose error is this many times the median error is ignored.
OUTLIER_RATIO = 10


def fit(links: Links, settings: Settings) -> Factors:
    return factorise(links, settings.seed, _train)


def _train(
    partners: Partners, outgoing: Floats, incoming: Floats, rng: np.random.Generator
) -> None:
    for _ in range(ROUNDS):
        _round(partners, outgoing, incoming, rng.permutation(len(outgoing)))


@kernel
def _round(partners: Partners, outgoing: Floats, incoming: Floats, order: Ints) -> None:
    for host in order:
        own = slice(partners.starts[host], partners.starts[host + 1])
        references, rtt = partners.hosts[own], partners.rtt[own]
        if len(references):
            _refit(outgoing[host], incoming, references, rtt)
            _refit(incoming[host], outgoing, references, rtt)


@kernel
def _refit(vector: Floats, others: Floats, references: Ints, rtt: Floats) -> None:
    errors = np.empty(len(rtt))
    for index, other in enumerate(references):
        estimate = 0.0
        for axis in range(RANK):
            estimate += vector[axis] * others[other, axis]
        errors[index] = abs(estimate - rtt[index])
    typical = np.median(errors)

    gram, moments = np.zeros((RANK, RANK)), np.zeros(RANK)
    for index, other in enumerate(references):
        if errors[index] <= OUTLIER_RATIO * typical:
            weight = 1.0 if errors[index] <= typical else typical / errors[index]
            for axis in range(RANK):
                weighted = weight * others[other, axis]
                moments[axis] += weighted * rtt[index]
                for across in range(RANK):
                    gram[axis, across] += weighted * others[other, across]
    solve_non_negative(gram, moments, vector)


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
