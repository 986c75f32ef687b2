"""DMFSGD (Liao et al., 2013): non-negative factors, by gradient steps on the absolute error."""

import numpy as np

from netsuit.methods.factors import RANK, Factors, References, factorise, gather
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links
from netsuit.numerics import lanes
from netsuit.numerics.lanes import LANES, Lanes, load, store
from netsuit.numerics.parallel import bare_kernel

EPOCHS = 50
STEPS_PER_EPOCH = 32
RIDGE = 1.0
FIRST_EPOCH_RATE, RATE = 1e-5, 0.1
HALVINGS = 10
# The line search accepts a step that raises the loss by less than this.
SLACK_MS = 10.0

# Room for the neighbours' vectors, the signs of their errors, and the direction of descent.
Work = tuple[Floats, Floats, Floats]


def fit(links: Links, settings: Settings) -> Factors:
    return factorise(links, settings.seed, _train)


def _train(references: References, vectors: Floats, rng: np.random.Generator) -> None:
    hosts, axes = len(vectors) - 1, references.room()
    work = axes, lanes.aligned_zeros(len(axes)), np.zeros(RANK, np.float32)
    for epoch in range(EPOCHS):
        turns = rng.integers(hosts, size=STEPS_PER_EPOCH * hosts)
        _epoch(references, vectors, turns, RATE if epoch else FIRST_EPOCH_RATE, work)


@bare_kernel
def _epoch(references: References, vectors: Floats, turns: Ints, rate: float, work: Work) -> None:
    for host in turns:
        rtt = references.rtt[gather(references, vectors, host, work[0])]
        for side in range(0, LANES, RANK):
            _step(vectors[host, side : side + RANK], RANK - side, rtt, rate, work)


@bare_kernel
def _step(vector: Floats, first: int, rtt: Floats, rate: float, work: Work) -> None:  # noqa: C901
    """One step over all neighbours, whose other vectors start at the axis `first`."""
    axes, signs, descent = work

    def moved(axis: int, size: np.float32) -> np.float32:
        return max(np.float32(0), vector[axis] + size * descent[axis])

    def errors(group: int, size: np.float32) -> Lanes:
        error = load(rtt, group)
        for axis in range(RANK):
            error -= moved(axis, size) * load(axes, group * LANES + first + axis)
        return error

    def loss(size: np.float32) -> np.float32:
        ridge, sums = np.float32(0), lanes.filled(0)
        for axis in range(RANK):
            ridge += np.float32(RIDGE) * moved(axis, size) ** 2
        for group in range(len(rtt)):
            sums += lanes.copysign(errors(group, size), 1)
        return ridge + lanes.total(sums)

    limit = loss(np.float32(0)) + np.float32(SLACK_MS)
    for group in range(len(rtt)):
        store(signs, group, lanes.copysign(1, errors(group, np.float32(0))))
    for axis in range(RANK):
        pull = lanes.filled(0)
        for group in range(len(rtt)):
            pull += load(signs, group) * load(axes, group * LANES + first + axis)
        descent[axis] = lanes.total(pull) - np.float32(RIDGE) * vector[axis]
    # The loss is convex, so bisection finds the fewest halvings that the search would accept.
    fewest, most = 0, HALVINGS - 1
    while fewest < most:
        middle = (fewest + most) // 2
        if loss(np.float32(rate / (1 << middle))) < limit:
            most = middle
        else:
            fewest = middle + 1
    for axis in range(RANK):
        vector[axis] = moved(axis, np.float32(rate / (1 << most)))


METHOD = Method("dmfsgd", "DMFSGD", fit)
