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
from netsuit.network.links import LinkList, LinkMatrix, Links, Partners, remembered
from netsuit.numerics.lanes import prefetch
from netsuit.numerics.models import Coordinates, HostIndex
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
# A large network outgrows the cache, so what a host needs is fetched this many hosts ahead.
LOOK_AHEAD = 8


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

    def rows(self, hosts: HostIndex) -> Floats:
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


def new_agents(hosts: int, *, height: bool = True, adjustment: bool = True) -> Agents:
    count = hosts + 1
    return Agents(
        points=np.zeros((count, DIMENSION)),
        heights=np.full(count, MIN_HEIGHT_S if height else 0.0),
        errors=np.full(count, MAX_ERROR),
        adjustments=np.zeros(count),
        residuals=np.zeros((ADJUSTMENT_WINDOW, count)),
        samples=np.zeros(count, np.int64),
        use_height=height,
        use_adjustment=adjustment,
    )


@remembered
def _listed(matrix: Links) -> LinkList:
    """The runs share it, and with it the work of finding each host's partners."""
    return matrix.listed()


def simulate(
    given: Links, seed: int, rounds: Sequence[int], *, height: bool = True, adjustment: bool = True
) -> list[SerfCoordinates]:
    """The coordinates after each number of `rounds`. In a round, each host probes one partner."""
    rng = np.random.default_rng(seed)
    links = given.thinned(ROUNDS, rng) if given.degrees.max() > ROUNDS else given
    links = _listed(links) if isinstance(links, LinkMatrix) else links.listed()
    partners = links.partners  # The probes shuffle their own copy.
    partners = partners._replace(hosts=partners.hosts.astype(np.int32), rtt=partners.rtt / MS_PER_S)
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
    others, samples = np.full(draws.shape[1], -1), np.empty(draws.shape[1])
    turns, picks = np.zeros(len(others), np.intp), np.zeros(len(others), np.intp)
    for passed in range(len(draws)):
        for host in range(len(others)):
            start, stop = partners.starts[host], partners.starts[host + 1]
            turns[host] = start + (first_round + passed) % max(1, stop - start)
            picks[host] = turns[host] + int(draws[passed, host] * (stop - turns[host]))
        for host in range(len(others)):
            ahead = min(host + 2 * LOOK_AHEAD, len(others) - 1)
            for entry in turns[ahead], picks[ahead]:
                prefetch(hosts, entry)
                prefetch(rtt, entry)
            if partners.starts[host] < partners.starts[host + 1]:
                turn, pick = turns[host], picks[host]
                others[host], samples[host] = hosts[pick], rtt[pick]
                hosts[pick], rtt[pick] = hosts[turn], rtt[turn]
                hosts[turn], rtt[turn] = others[host], samples[host]
        observe(agents, others, samples, draws[passed])


@kernel
def observe(agents: Agents, others: Ints, samples: Floats, draws: Floats) -> None:  # noqa: C901
    """Each host in turn has measured its `samples` entry, in seconds, to one of `others`, or -1."""
    points, heights, errors, adjustments, residuals, counts, use_height, use_adjustment = agents
    origin = len(errors) - 1

    # As closures these are inlined early, which spares numba counting references to the arrays.
    def gap(host: int, other: int) -> float:
        squares = 0.0
        for axis in range(DIMENSION):
            squares += (points[host, axis] - points[other, axis]) ** 2
        return np.sqrt(squares)

    def estimate(host: int, other: int, distance: float) -> float:
        raw = distance + heights[host] + heights[other]
        adjusted = raw + adjustments[host] + adjustments[other]
        return adjusted if adjusted > 0 else raw

    def push(host: int, other: int, distance: float, force: float) -> None:
        if distance <= ZERO_S:
            _push_anywhere(points, host, force, draws[host])
            return
        share = force / distance
        for axis in range(DIMENSION):
            points[host, axis] += (points[host, axis] - points[other, axis]) * share
        if use_height:
            lift = (heights[host] + heights[other]) * share
            heights[host] = max(MIN_HEIGHT_S, heights[host] + lift)

    for host in range(len(others)):
        ahead = max(0, others[min(host + LOOK_AHEAD, len(others) - 1)])
        prefetch(points, ahead * DIMENSION)
        prefetch(points, ahead * DIMENSION + DIMENSION - 1)
        prefetch(heights, ahead)
        prefetch(errors, ahead)
        prefetch(adjustments, ahead)
        other, rtt = others[host], samples[host]
        if other < 0 or rtt > MAX_RTT_S:
            continue
        distance, floored = gap(host, other), max(rtt, ZERO_S)
        miss = floored - estimate(host, other, distance)
        weight = errors[host] / max(errors[host] + errors[other], ZERO_S)
        gain = ERROR_GAIN * weight
        errors[host] = min(MAX_ERROR, gain * abs(miss) / floored + (1 - gain) * errors[host])
        push(host, other, distance, MOVE_GAIN * weight * miss)

        if use_adjustment:
            slot = counts[host] % ADJUSTMENT_WINDOW
            counts[host] += 1
            residual = rtt - (gap(host, other) + heights[host] + heights[other])
            adjustments[host] += (residual - residuals[slot, host]) / (2 * ADJUSTMENT_WINDOW)
            residuals[slot, host] = residual

        distance = gap(host, origin)
        push(host, origin, distance, -((estimate(host, origin, distance) / GRAVITY_RHO_S) ** 2))


@kernel
def _push_anywhere(points: Floats, host: int, force: float, draw: float) -> None:
    # Numba's generator belongs to the thread, so it is seeded where it is used.
    np.random.seed(int(draw * 2**32))  # noqa: NPY002
    direction, squares = np.empty(DIMENSION), 0.0
    for axis in range(DIMENSION):
        direction[axis] = np.random.random() - 0.5  # noqa: NPY002
        squares += direction[axis] ** 2
    for axis in range(DIMENSION):
        points[host, axis] += direction[axis] * force / np.sqrt(squares)


def fit(links: Links, settings: Settings) -> SerfCoordinates:
    return simulate(links, settings.seed, [ROUNDS])[0]


METHOD = Method("vivaldi", "Vivaldi (Serf)", fit)
