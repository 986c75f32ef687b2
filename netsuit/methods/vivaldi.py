"""Vivaldi (Dabek et al., 2004) as the `coordinate` package of Serf and Consul runs it.

The simulation works in seconds, as Serf's constants do. Serf takes the median of a pair's last
three samples, which changes nothing here, because netsuit keeps one RTT for each pair.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import BLOCK_CELLS, Floats, Ints
from netsuit.network.links import Links, Partners
from netsuit.numerics.models import Coordinates, Hosts
from netsuit.numerics.parallel import kernel

ROUNDS = 1000
DIMENSION = 8
MAX_ERROR = 1.5
ERROR_GAIN = MOVE_GAIN = 0.25
ADJUSTMENT_WINDOW = 20
MIN_HEIGHT_S = 1e-5
GRAVITY_RHO_S = 150.0
MAX_RTT_S = 10.0
ZERO_S = 1e-6
MS_PER_S = 1000


@dataclass(frozen=True, eq=False)
class SerfCoordinates:
    """All in ms, one row or entry a host. An unknown host is NaN."""

    points: Floats
    heights: Floats
    adjustments: Floats

    @cached_property
    def _euclidean(self) -> Coordinates:
        return Coordinates(self.points)

    def pairs(self, first: Ints, second: Ints) -> Floats:
        return self._estimates(self._euclidean.pairs(first, second), first, second)

    def rows(self, hosts: Hosts) -> Floats:
        everyone = np.arange(len(self.points))
        return self._estimates(self._euclidean.rows(hosts), everyone[hosts, None], everyone)

    def _estimates(self, gaps: Floats, first: Ints, second: Ints) -> Floats:
        raw = gaps + (self.heights[first] + self.heights[second])
        adjusted = raw + (self.adjustments[first] + self.adjustments[second])
        return np.where(adjusted > 0, adjusted, raw)


class Agents(NamedTuple):
    """What each host knows, in seconds. The extra last host stays at the origin, for gravity."""

    points: Floats
    heights: Floats
    errors: Floats
    adjustments: Floats
    residuals: Floats
    samples: Ints
    use_height: bool
    use_adjustment: bool


def new_agents(
    hosts: int, dimension: int = DIMENSION, *, height: bool = True, adjustment: bool = True
) -> Agents:
    count = hosts + 1
    return Agents(
        points=np.zeros((count, dimension)),
        heights=np.full(count, MIN_HEIGHT_S if height else 0.0),
        errors=np.full(count, MAX_ERROR),
        adjustments=np.zeros(count),
        residuals=np.zeros((count, ADJUSTMENT_WINDOW)),
        samples=np.zeros(count, np.int64),
        use_height=height,
        use_adjustment=adjustment,
    )


def simulate(
    given: Links, seed: int, rounds: Sequence[int], *, height: bool = True, adjustment: bool = True
) -> list[SerfCoordinates]:
    """The coordinates after each number of `rounds`. In a round, each host probes one partner."""
    rng = np.random.default_rng(seed)
    links = given.thinned(ROUNDS, rng)
    partners = links.carrying(links.rtt / MS_PER_S).partners
    agents = new_agents(links.hosts, height=height, adjustment=adjustment)
    at_a_time = max(1, BLOCK_CELLS // links.hosts)
    to_ms = np.where(links.degrees > 0, MS_PER_S, np.nan)
    snapshots, done = {}, 0
    for stop in sorted(set(rounds)):
        for first in range(done, stop, at_a_time):
            _probe(agents, partners, first, rng.random((min(at_a_time, stop - first), links.hosts)))
        done = stop
        snapshots[stop] = SerfCoordinates(
            agents.points[:-1] * to_ms[:, None],
            agents.heights[:-1] * to_ms,
            agents.adjustments[:-1] * to_ms,
        )
    return [snapshots[stop] for stop in rounds]


@kernel
def _probe(agents: Agents, partners: Partners, first_round: int, draws: Floats) -> None:
    """Like memberlist, a host goes through all its partners, in a new order each time.

    `draws` is (rounds, hosts), uniform in [0, 1).
    """
    hosts, rtt = partners.hosts, partners.rtt
    for passed in range(len(draws)):
        for host, draw in enumerate(draws[passed]):
            start, stop = partners.starts[host], partners.starts[host + 1]
            if start < stop:
                turn = start + (first_round + passed) % (stop - start)
                pick = turn + int(draw * (stop - turn))
                hosts[turn], hosts[pick] = hosts[pick], hosts[turn]
                rtt[turn], rtt[pick] = rtt[pick], rtt[turn]
                observe(agents, host, hosts[turn], rtt[turn], draw)


@kernel
def observe(agents: Agents, host: int, other: int, rtt: float, draw: float) -> None:
    """Update `host` after it measured `rtt` seconds to `other`. `draw` is uniform in [0, 1)."""
    if rtt > MAX_RTT_S:
        return
    errors, floored = agents.errors, max(rtt, ZERO_S)
    miss = floored - _estimate(agents, host, other)
    weight = errors[host] / max(errors[host] + errors[other], ZERO_S)
    gain = ERROR_GAIN * weight
    errors[host] = min(MAX_ERROR, gain * abs(miss) / floored + (1 - gain) * errors[host])
    _push(agents, host, other, MOVE_GAIN * weight * miss, draw)

    if agents.use_adjustment:
        slot = agents.samples[host] % ADJUSTMENT_WINDOW
        agents.samples[host] += 1
        residual = rtt - _raw(agents, host, other)
        change = residual - agents.residuals[host, slot]
        agents.residuals[host, slot] = residual
        agents.adjustments[host] += change / (2 * ADJUSTMENT_WINDOW)

    origin = len(errors) - 1
    _push(agents, host, origin, -((_estimate(agents, host, origin) / GRAVITY_RHO_S) ** 2), draw)


@kernel
def _push(agents: Agents, host: int, other: int, force: float, draw: float) -> None:
    points, heights = agents.points, agents.heights
    gap = _gap(points, host, other)
    if gap <= ZERO_S:
        _push_anywhere(points[host], force, draw)
        return
    for axis in range(points.shape[1]):
        points[host, axis] += (points[host, axis] - points[other, axis]) * force / gap
    if agents.use_height:
        lift = (heights[host] + heights[other]) * force / gap
        heights[host] = max(MIN_HEIGHT_S, heights[host] + lift)


@kernel
def _push_anywhere(point: Floats, force: float, draw: float) -> None:
    # Numba's generator belongs to the thread, so it is seeded where it is used.
    np.random.seed(int(draw * 2**32))  # noqa: NPY002
    direction, squares = np.empty(len(point)), 0.0
    for axis in range(len(point)):
        direction[axis] = np.random.random() - 0.5  # noqa: NPY002
        squares += direction[axis] ** 2
    for axis in range(len(point)):
        point[axis] += direction[axis] * force / np.sqrt(squares)


@kernel
def _gap(points: Floats, host: int, other: int) -> float:
    squares = 0.0
    for axis in range(points.shape[1]):
        squares += (points[host, axis] - points[other, axis]) ** 2
    return np.sqrt(squares)


@kernel
def _raw(agents: Agents, host: int, other: int) -> float:
    return _gap(agents.points, host, other) + agents.heights[host] + agents.heights[other]


@kernel
def _estimate(agents: Agents, host: int, other: int) -> float:
    raw = _raw(agents, host, other)
    adjusted = raw + agents.adjustments[host] + agents.adjustments[other]
    return adjusted if adjusted > 0 else raw


def fit(links: Links, settings: Settings) -> SerfCoordinates:
    return simulate(links, settings.seed, [ROUNDS])[0]


METHOD = Method("vivaldi", "Vivaldi (Serf)", fit)
