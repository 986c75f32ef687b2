"""Three geometric models of a network, each an ensemble of sixteen fits from different starts.

A host has some coordinates and a height, the delay of its access link. An RTT, in units of the
median RTT, is both heights plus:

- EUCLIDEAN: the straight distance;
- MANHATTAN: the sum of the gaps along the axes, which fits tree-like backbones;
- HUBS: the shortest way through a hub, where each coordinate is the delay to one hub. This is how
  routes work, and it need not obey the triangle inequality.

The sixteen members of an ensemble lie side by side in the lanes of a vector register.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from netsuit.methods.predictor import layout
from netsuit.methods.predictor.schedule import Batch, Round, schedule_links
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList
from netsuit.numerics.lanes import (
    LANES,
    Lanes,
    aligned_zeros,
    ascending,
    copysign,
    filled,
    load,
    maximum,
    prefetch,
    sqrt,
    store,
)
from netsuit.numerics.parallel import bare_kernel, in_parallel

EUCLIDEAN, MANHATTAN, HUBS = range(3)
MIN_EPOCHS, MAX_EPOCHS = 12, 400
# Beyond this many hosts, each gets fewer updates, by hosts ** -UPDATES_POWER. Updates get dearer as
# the positions outgrow the cache, and the residuals of so many links make up for a rougher fit.
# They no longer do below half of the updates.
LARGE_HOSTS, UPDATES_POWER, MIN_UPDATES_SHARE = 2500, 0.3, 0.5
START_SPREAD, START_HEIGHT = 0.03, 0.02
# Delays to hubs start this much too long, so that a hub serves only the pairs that need it.
HUB_START_STRETCH = 1.2
SHORTEST_DELAY = 1e-5
# With more hosts than the cache holds, positions are fetched this many links ahead.
CACHED_HOSTS, LOOK_AHEAD = 2000, 4


class Hyperparameters(NamedTuple):
    """The loss of a link is RTT ** `emphasis` times its |log error|, rounded below `smoothing`.

    `rate` is the first learning rate of the coordinates. Heights learn `height_rate` times as fast.
    """

    geometry: int
    axes: int
    rate: float
    height_rate: float
    emphasis: float
    smoothing: float


HYPERPARAMETERS = (
    Hyperparameters(EUCLIDEAN, axes=5, rate=0.2, height_rate=0.5, emphasis=0.35, smoothing=0.03),
    Hyperparameters(MANHATTAN, axes=8, rate=0.009, height_rate=3.0, emphasis=0.4, smoothing=0.03),
    Hyperparameters(HUBS, axes=24, rate=0.05, height_rate=0.1, emphasis=0.8, smoothing=0.025),
)


class Ensembles(NamedTuple):
    """Positions in each geometry, as (hosts, axes + 1, LANES). The height follows the axes."""

    euclidean: Floats
    manhattan: Floats
    hubs: Floats

    def members(self, geometry: int, first: Ints, second: Ints) -> Floats:
        """(LANES, pairs): the RTT by each member of one ensemble, rising down each column."""
        estimates = np.empty((len(first), LANES), np.float32)
        slopes = aligned_zeros(self[geometry].shape[1] - 1)
        _estimate(
            geometry, self[geometry], first.astype(int), second.astype(int), estimates, slopes
        )
        return estimates.T

    def estimate(self, geometry: int, first: Ints, second: Ints) -> Floats:
        return interquartile_mean(self.members(geometry, first, second))

    def consensus(self, first: Ints, second: Ints) -> Floats:
        return consensus_of(*(self.estimate(each, first, second) for each in (MANHATTAN, HUBS)))


def interquartile_mean(members: Floats) -> Floats:
    return np.einsum("lp->p", members[LANES // 4 : -LANES // 4]) / (LANES // 2)


def consensus_of(manhattan: Floats, hubs: Floats) -> Floats:
    """The best estimate that the geometric models give by themselves."""
    return (manhattan + 2 * hubs) / 3


def fit_ensembles(links: LinkList, updates_per_host: int, rng: np.random.Generator) -> Ensembles:
    """EUCLIDEAN finds the overall shape from a random start, and the other two start from it."""
    rounds = schedule_links(links, rng)
    share = np.clip((LARGE_HOSTS / links.hosts) ** UPDATES_POWER, MIN_UPDATES_SHARE, 1)
    updates = updates_per_host * links.hosts * share
    epochs = int(updates / max(len(links), 1))
    decay = np.linspace(1, 0.005, np.clip(epochs, MIN_EPOCHS, MAX_EPOCHS)) ** 1.5
    ensembles = Ensembles(
        *(aligned_zeros(links.hosts, tuning.axes + 1) for tuning in HYPERPARAMETERS)
    )
    for positions in ensembles:
        positions[:, -1] = START_HEIGHT
    points = ensembles.euclidean[:, :-1]
    points[:] = START_SPREAD * rng.standard_normal(points.shape, np.float32)
    _fit(HYPERPARAMETERS[EUCLIDEAN], ensembles.euclidean, rounds, decay)
    _start_on_random_axes(ensembles, rng)
    _fit(HYPERPARAMETERS[MANHATTAN], ensembles.manhattan, rounds, decay)
    _start_at_random_hubs(ensembles, rng)
    _fit(HYPERPARAMETERS[HUBS], ensembles.hubs, rounds, decay)
    # Links within a LAN are too short to pull its hosts to where their gateway lies.
    gateways = layout.gateways(links)
    behind = np.flatnonzero(gateways != np.arange(links.hosts))
    for positions in ensembles:
        positions[behind] = positions[gateways[behind]]
    return ensembles


def _start_on_random_axes(ensembles: Ensembles, rng: np.random.Generator) -> None:
    """Project the Euclidean points so that their gaps add up to about the straight distance."""
    points, axes = ensembles.euclidean[:, :-1], HYPERPARAMETERS[MANHATTAN].axes
    directions = rng.normal(0, np.sqrt(np.pi / 2) / axes, (points.shape[1], axes, LANES))
    ensembles.manhattan[:, :-1] = np.einsum("hal,abl->hbl", points, directions.astype(np.float32))


def _start_at_random_hubs(ensembles: Ensembles, rng: np.random.Generator) -> None:
    """Each member puts each of its hubs at the Euclidean point of a random host."""
    points, heights = ensembles.euclidean[:, :-1], ensembles.euclidean[:, -1]
    hubs = HYPERPARAMETERS[HUBS].axes
    for hub, sites in enumerate(rng.integers(len(points), size=(hubs, LANES))):
        gaps = points - points[sites, :, np.arange(LANES)].T.copy()
        distances = np.sqrt(np.einsum("hal,hal->hl", gaps, gaps))
        ensembles.hubs[:, hub] = HUB_START_STRETCH * distances + heights / 2


def _fit(tuning: Hyperparameters, positions: Floats, rounds: list[Round], decay: Floats) -> None:
    """Move `positions` through one epoch for each factor of `decay` on the learning rate."""
    weighted = [[(batch, batch.rtt**tuning.emphasis) for batch in each] for each in rounds]

    rates = tuning.rate * decay

    def descend(epochs: Ints, work: tuple[Batch, Floats]) -> None:
        _descend(tuning, positions, *work, epochs, rates, aligned_zeros(tuning.axes))

    # Several rounds must take turns within each epoch. A lone one runs through all in one call.
    for epochs in np.split(np.arange(len(rates)), len(rates) if len(rounds) > 1 else 1):
        for batches in weighted:
            in_parallel(partial(descend, epochs), batches)


@bare_kernel
def _descend(
    tuning: Hyperparameters,
    positions: Floats,
    batch: Batch,
    weights: Floats,
    epochs: Ints,
    rates: Floats,
    slopes: Floats,
) -> None:
    """Stochastic gradient descent, one link at a time and one rate an epoch.

    `slopes` is (axes, LANES) of scratch space.
    """
    axes, (first, second, rtt) = tuning.axes, batch
    for epoch in epochs:
        order = epoch % len(rtt)
        for turn in range(rtt.shape[1]):
            if len(positions) > CACHED_HOSTS and turn + LOOK_AHEAD < rtt.shape[1]:
                for row in range(axes + 1):
                    prefetch(
                        positions, (first[order, turn + LOOK_AHEAD] * (axes + 1) + row) * LANES
                    )
                    prefetch(
                        positions, (second[order, turn + LOOK_AHEAD] * (axes + 1) + row) * LANES
                    )
            link = order, turn
            one, other = first[link] * (axes + 1), second[link] * (axes + 1)
            estimate, scale = _rtt(tuning.geometry, positions, one, other, slopes)
            # The difference over the mean approximates the logarithm of the ratio.
            inverse_mean = 2 / (estimate + rtt[link])
            error = (estimate - rtt[link]) * inverse_mean
            sign = error / sqrt(error * error + tuning.smoothing**2)
            step = rates[epoch] * weights[link] * inverse_mean * sign
            _shorten(positions, one + axes, other + axes, tuning.height_rate * step)
            step *= scale
            for axis in range(axes):
                move = step * load(slopes, axis)
                if tuning.geometry == HUBS:
                    _shorten(positions, one + axis, other + axis, move)
                else:
                    store(positions, one + axis, load(positions, one + axis) - move)
                    store(positions, other + axis, load(positions, other + axis) + move)


@bare_kernel
def _estimate(
    geometry: int, positions: Floats, first: Ints, second: Ints, out: Floats, slopes: Floats
) -> None:
    width = positions.shape[1]
    for pair in range(len(out)):
        estimate, _ = _rtt(geometry, positions, first[pair] * width, second[pair] * width, slopes)
        store(out, pair, estimate)
    for pair in range(len(out)):
        store(out, pair, ascending(load(out, pair)))


@bare_kernel
def _shorten(positions: Floats, one: int, other: int, amount: Lanes) -> None:
    store(positions, one, maximum(load(positions, one) - amount, SHORTEST_DELAY))
    store(positions, other, maximum(load(positions, other) - amount, SHORTEST_DELAY))


@bare_kernel
def _rtt(
    geometry: int, positions: Floats, one: int, other: int, slopes: Floats
) -> tuple[Lanes, Lanes]:
    """The RTT between two hosts, and a scale.

    `one` and `other` are the hosts' first rows in `positions`, seen as (hosts * (axes + 1), LANES).
    The scale times `slopes`, which this fills, is the gradient in the first host's coordinates.
    """
    axes = len(slopes)
    heights = load(positions, one + axes) + load(positions, other + axes)
    if geometry == HUBS:
        length, scale = _through_hubs(positions, one, other, slopes)
        return heights + length, scale
    total = filled(SHORTEST_DELAY**2)
    for axis in range(axes):
        gap = load(positions, one + axis) - load(positions, other + axis)
        slope = gap if geometry == EUCLIDEAN else copysign(1, gap)
        total += slope * gap
        store(slopes, axis, slope)
    length = sqrt(total) if geometry == EUCLIDEAN else total
    return heights + length, length / total


@bare_kernel
def _through_hubs(positions: Floats, one: int, other: int, slopes: Floats) -> tuple[Lanes, Lanes]:
    """A soft minimum, (Σ route⁻¹⁶)^(-1/16), so that the runners-up learn too."""
    fastest = total = filled(0)
    for hub in range(len(slopes)):
        speed = 1 / (load(positions, one + hub) + load(positions, other + hub) + SHORTEST_DELAY)
        store(slopes, hub, speed)
        fastest = maximum(fastest, speed)
    shortest = 1 / fastest
    for hub in range(len(slopes)):
        # The floor keeps the power clear of subnormal numbers, which are slow.
        power = share = maximum(load(slopes, hub) * shortest, 0.1)
        for _ in range(4):
            power *= power
        total += power
        store(slopes, hub, power * share)
    shrink = 1 / sqrt(sqrt(sqrt(sqrt(total))))
    return shortest * shrink, shrink / total
