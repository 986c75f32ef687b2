"""DMFSGD (Liao et al., 2013): non-negative factors, by gradient steps on the absolute error."""

import numpy as np

from netsuit.methods.factors import RANK, Factors, factorise
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links, Partners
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


def fit(links: Links, settings: Settings) -> Factors:
    return factorise(links, settings.seed, _train)


def _train(
    partners: Partners, outgoing: Floats, incoming: Floats, rng: np.random.Generator
) -> None:
    # A host's two vectors fill one row of lanes. Its neighbours are padded to whole rows with an
    # extra host of zeros, which adds no error.
    hosts, degrees = len(outgoing), np.diff(partners.starts)
    vectors, groups = lanes.aligned_zeros(hosts + 1), -(-degrees // LANES)
    vectors[:-1] = np.hstack([outgoing, incoming])
    starts = np.concatenate([[0], groups.cumsum()])
    places = np.arange(degrees.sum()) + (LANES * starts - partners.starts)[:-1].repeat(degrees)
    neighbours, rtt = np.full((starts[-1], LANES), hosts), lanes.aligned_zeros(starts[-1])
    neighbours.flat[places], rtt.flat[places] = partners.hosts, partners.rtt
    work = lanes.aligned_zeros(2 * groups.max(), LANES), np.empty(RANK, np.float32)
    for epoch in range(EPOCHS):
        turns = rng.integers(hosts, size=STEPS_PER_EPOCH * hosts)
        _epoch(starts, neighbours, rtt, vectors, turns, RATE if epoch else FIRST_EPOCH_RATE, *work)
    outgoing[:], incoming[:] = np.hsplit(vectors[:-1], 2)


@bare_kernel
def _epoch(
    starts: Ints,
    neighbours: Ints,
    rtt: Floats,
    vectors: Floats,
    turns: Ints,
    rate: float,
    axes: Floats,
    descent: Floats,
) -> None:
    """`axes` gets the vectors of a host's neighbours, a neighbour in each lane."""
    for host in turns:
        for group in range(starts[host], starts[host + 1]):
            lanes.transpose(vectors, neighbours[group], axes[group - starts[host]])
        own = rtt[starts[host] : starts[host + 1]]
        for side in range(0, 2 * RANK, RANK):
            _step(vectors[host, side : side + RANK], axes, RANK - side, own, rate, descent)


@bare_kernel
def _step(
    vector: Floats, axes: Floats, first: int, rtt: Floats, rate: float, descent: Floats
) -> None:
    """One step over all neighbours, whose other vectors start at row `first` of `axes`."""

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

    descent[:] = 0
    limit = loss(np.float32(0)) + np.float32(SLACK_MS)
    for group in range(len(rtt)):
        store(axes, len(rtt) * LANES + group, lanes.copysign(1, errors(group, np.float32(0))))
    for axis in range(RANK):
        pull = lanes.filled(0)
        for group in range(len(rtt)):
            pull += load(axes, len(rtt) * LANES + group) * load(axes, group * LANES + first + axis)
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
