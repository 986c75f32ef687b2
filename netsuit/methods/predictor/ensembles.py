"""Three models of a network, each fitted sixteen times at once from different starts.

A host has some coordinates and a height, the delay of its access link. An RTT, in units of the
median RTT, is both heights plus:

- STRAIGHT: the Euclidean distance;
- GRID: the sum of the gaps along the axes, which fits tree-like backbones;
- HUBS: the shortest way through a hub, where each coordinate is the delay to one hub. This is how
  routes work, and it need not obey the triangle inequality.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList
from netsuit.numerics.lanes import (
    LANES,
    Lanes,
    aligned_zeros,
    copysign,
    filled,
    load,
    maximum,
    sqrt,
    store,
)
from netsuit.numerics.parallel import kernel

MODELS = 3
STRAIGHT, GRID, HUBS = range(MODELS)
UPDATES_PER_HOST = 1800
MIN_EPOCHS, MAX_EPOCHS = 12, 400
# Epochs take turns among this many orders of the links.
ORDERS = 5
START_SPREAD, START_HEIGHT = 0.03, 0.02
SHORTEST_DELAY = 1e-5


class Recipe(NamedTuple):
    """The loss of a link is RTT ** `emphasis` times its |log error|, rounded below `smoothing`."""

    model: int
    axes: int
    rate: float
    height_share: float
    emphasis: float
    smoothing: float


STRAIGHT_RECIPE = Recipe(STRAIGHT, 5, rate=0.1, height_share=0.5, emphasis=0.35, smoothing=0.03)
GRID_RECIPE = Recipe(GRID, 8, rate=0.011, height_share=3.0, emphasis=0.5, smoothing=0.03)
HUBS_RECIPE = Recipe(HUBS, 24, rate=0.06, height_share=0.2, emphasis=0.7, smoothing=0.015)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """`positions` is (hosts, axes + 1, LANES), with the height after the coordinates."""

    model: int
    positions: Floats

    @property
    def points(self) -> Floats:
        return self.positions[:, :-1]

    @property
    def heights(self) -> Floats:
        return self.positions[:, -1]

    def estimates(self, first: Ints, second: Ints) -> Floats:
        """A row for each pair: the members' RTTs in rising order."""
        estimates = np.empty((len(first), LANES), np.float32)
        _estimate(self.model, self.positions, first, second, estimates)
        estimates.sort()
        return estimates


def fit_ensembles(links: LinkList, rng: np.random.Generator) -> tuple[Ensemble, Ensemble, Ensemble]:
    """STRAIGHT finds the overall shape from a random start, and the other two start from it."""
    orders = np.array([rng.permutation(len(links)) for _ in range(ORDERS)])
    scattered = rng.normal(0, START_SPREAD, (links.hosts, STRAIGHT_RECIPE.axes, LANES))
    straight = _fit(STRAIGHT_RECIPE, scattered, links, orders)
    grid = _fit(GRID_RECIPE, _on_random_axes(straight, rng), links, orders)
    return straight, grid, _fit(HUBS_RECIPE, _to_random_hubs(straight, rng), links, orders)


def _on_random_axes(straight: Ensemble, rng: np.random.Generator) -> Floats:
    """Projections whose gaps add up to about the straight distance."""
    shape = STRAIGHT_RECIPE.axes, GRID_RECIPE.axes, LANES
    directions = rng.normal(0, np.sqrt(np.pi / 2) / GRID_RECIPE.axes, shape)
    return np.einsum("hal,abl->hbl", straight.points, directions)


def _to_random_hubs(straight: Ensemble, rng: np.random.Generator) -> Floats:
    points = straight.points
    sites = rng.integers(len(points), size=(HUBS_RECIPE.axes, LANES))
    hubs = [points[hosts, :, np.arange(LANES)].T for hosts in sites]
    delays = np.stack([np.linalg.norm(points - hub, axis=1) for hub in hubs], axis=1)
    return delays + straight.heights[:, None] / 2


def _fit(recipe: Recipe, start: Floats, links: LinkList, orders: Ints) -> Ensemble:
    positions = aligned_zeros(links.hosts, recipe.axes + 1)
    positions[:, :-1], positions[:, -1] = start, START_HEIGHT
    epochs = np.clip(UPDATES_PER_HOST * links.hosts // max(len(links), 1), MIN_EPOCHS, MAX_EPOCHS)
    rates = recipe.rate * np.linspace(1, 0.005, epochs) ** 1.5
    # Written out in each order, the links are read in sequence, which spares the cache.
    first, second, rtt = links.first[orders], links.second[orders], links.rtt[orders]
    _descend(recipe, positions, first, second, rtt, rtt**recipe.emphasis, rates)
    return Ensemble(recipe.model, positions)


@kernel
def _descend(
    recipe: Recipe,
    positions: Floats,
    first: Ints,
    second: Ints,
    rtt: Floats,
    weights: Floats,
    rates: Floats,
) -> None:
    """Stochastic gradient descent, one link at a time and one rate an epoch."""
    axes = recipe.axes
    slopes = np.empty((axes, LANES), np.float32)
    for epoch in range(len(rates)):
        for turn in range(rtt.shape[1]):
            link = epoch % ORDERS, turn
            one, other = first[link] * (axes + 1), second[link] * (axes + 1)
            estimate, scale = _rtt(recipe.model, positions, one, other, slopes)
            # The difference over the mean stands in for the logarithm of the ratio.
            inverse_mean = 2 / (estimate + rtt[link])
            error = (estimate - rtt[link]) * inverse_mean
            sign = error / sqrt(error * error + recipe.smoothing**2)
            step = rates[epoch] * weights[link] * inverse_mean * sign
            _shorten(positions, one + axes, other + axes, recipe.height_share * step)
            step *= scale
            for axis in range(axes):
                move = step * load(slopes, axis)
                if recipe.model == HUBS:
                    _shorten(positions, one + axis, other + axis, move)
                else:
                    store(positions, one + axis, load(positions, one + axis) - move)
                    store(positions, other + axis, load(positions, other + axis) + move)


@kernel
def _estimate(model: int, positions: Floats, first: Ints, second: Ints, out: Floats) -> None:
    width = positions.shape[1]
    slopes = np.empty((width - 1, LANES), np.float32)
    for pair in range(len(out)):
        estimate, _ = _rtt(model, positions, first[pair] * width, second[pair] * width, slopes)
        store(out, pair, estimate)


@kernel
def _shorten(positions: Floats, one: int, other: int, amount: Lanes) -> None:
    store(positions, one, maximum(load(positions, one) - amount, SHORTEST_DELAY))
    store(positions, other, maximum(load(positions, other) - amount, SHORTEST_DELAY))


@kernel
def _rtt(
    model: int, positions: Floats, one: int, other: int, slopes: Floats
) -> tuple[Lanes, Lanes]:
    """The RTT between the hosts whose rows start at `one` and `other`, and a scale.

    The scale times `slopes`, which this fills, is the gradient in the first host's coordinates.
    """
    axes = len(slopes)
    heights = load(positions, one + axes) + load(positions, other + axes)
    if model == HUBS:
        length, scale = _through_hubs(positions, one, other, slopes)
        return heights + length, scale
    total = filled(SHORTEST_DELAY**2)
    for axis in range(axes):
        gap = load(positions, one + axis) - load(positions, other + axis)
        slope = gap if model == STRAIGHT else copysign(1, gap)
        total += slope * gap
        store(slopes, axis, slope)
    length = sqrt(total) if model == STRAIGHT else total
    return heights + length, length / total


@kernel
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
