"""Pairs of hosts at one site, such as a LAN or an isolated region.

The geometric models give each host a height, the delay that all its distant links have in common,
and put two hosts at one place both heights apart. But they may share that delay, as behind one long
uplink. Only the links within the site can tell, and those are too few and too short to move the
models. So for hosts with like profiles, a measured route overrules the blender. Where nothing was
measured within the site, the interval reaches down to a LAN's RTT.
"""

from typing import NamedTuple

import numpy as np

from netsuit.methods.predictor.blender import Blend
from netsuit.methods.predictor.features import MEAN_RTT, SHORTEST_RTT, Embedding
from netsuit.methods.predictor.layout import RESOLUTION
from netsuit.methods.predictor.look_alikes import Newcomers
from netsuit.methods.predictor.neighbours import squared_distances
from netsuit.methods.predictor.residuals import Residuals
from netsuit.network.arrays import Floats, Ints
from netsuit.numerics.parallel import kernel

# Hosts whose profiles are farther apart than this are not at one site.
SITE_DISTANCE = 0.3
# A route overrules an estimate that is this many times as long, which routing seldom explains. So
# does any route below the models' RESOLUTION.
MAX_DETOUR = 3
# The interval then reaches this factor beyond the route's shortest and longest legs, or to its sum.
LEG_SPREAD = 1.5
# A host that is this many times nearer to its partners than both ends are, as an anycast address
# is, lies on no real route.
ANYCAST_RATIO = 3
# A bound on the work for one pair.
MAX_REACHED = 64
# An estimate is nearly all heights if this share of it exceeds the profiles' squared distance.
# It is untested if the links between the two neighbourhoods weigh less than TESTED_WEIGHT.
HEIGHTS_SHARE, TESTED_WEIGHT = 0.02, 4
# Its interval then reaches down to LAN_RTT plus this share of that squared distance.
LAN_RTT, DISTANCE_SHARE = 0.001, 0.5


class Ends(NamedTuple):
    """One end of each pair. A newcomer is reached through the nearest core host that it probed."""

    hosts: Ints  # (pairs,): core hosts
    access: Floats  # (pairs,): a newcomer's RTT to that host, and 0 for the host itself
    mean_rtt: Floats  # (pairs,): of the end's own links

    @classmethod
    def in_core(cls, hosts: Ints, embedding: Embedding) -> Ends:
        return cls(hosts, np.zeros(len(hosts)), embedding.host_features[MEAN_RTT, hosts])

    @classmethod
    def of_newcomers(cls, newcomers: Newcomers) -> Ends:
        rtt, used = newcomers.rtt, newcomers.rtt > 0
        nearest = np.arange(len(rtt)), np.where(used, rtt, np.inf).argmin(axis=1)
        return cls(newcomers.probed[nearest], rtt[nearest], rtt.mean(axis=1, where=used))


def within_sites(blend: Blend, embedding: Embedding, first: Ends, second: Ends) -> Blend:
    """`blend`, mended for the pairs that may share a site."""
    profiles, means = embedding.profiles, embedding.host_features[MEAN_RTT]
    squares = squared_distances(profiles, first.hosts, second.hosts)
    least_mean = np.minimum(first.mean_rtt, second.mean_rtt) / ANYCAST_RATIO
    unicast = np.minimum(means[first.hosts], means[second.hosts]) >= least_mean
    # A host with no link out of its LAN has an arbitrary profile.
    nearest = embedding.host_features[SHORTEST_RTT]
    on_lans = nearest[first.hosts] + nearest[second.hosts] < RESOLUTION
    alike = np.flatnonzero(((squares < SITE_DISTANCE**2) | on_lans) & unicast)
    hosts = np.array([first.hosts[alike], second.hosts[alike]], int)
    access, squares = np.array([first.access[alike], second.access[alike]], float), squares[alike]
    mended = np.array(blend, float)
    middle, below, above = mended[:, alike]
    estimate, low, high = np.exp([middle, middle - below, middle + above])

    tested = embedding.between.weight[*embedding.cells[hosts]] >= TESTED_WEIGHT
    floor = np.maximum(LAN_RTT + DISTANCE_SHARE * squares, access.max(axis=0))
    low = np.where((squares < HEIGHTS_SHARE * estimate) & ~tested, np.minimum(low, floor), low)

    limits = np.maximum(
        (squares < SITE_DISTANCE**2) * estimate / MAX_DETOUR, RESOLUTION
    ) - access.sum(axis=0)
    route, shortest, longest = _routes(
        embedding.residuals, hosts[0], hosts[1], limits, means, least_mean[alike]
    )
    route += access.sum(axis=0)
    shortest = np.minimum(shortest, access.min(axis=0, where=access > 0, initial=np.inf))
    longest = np.maximum(longest, access.max(axis=0))
    routed = (route > 0) & np.isfinite(route)
    bounds = shortest / LEG_SPREAD, np.maximum(route, LEG_SPREAD * longest)
    low, high = np.where(routed, bounds, [low, high])
    estimate = np.where(routed & ((estimate < low) | (estimate > route)), longest, estimate)
    mended[:, alike] = np.log([estimate, estimate / low, high / estimate])
    return Blend(*mended)


@kernel
def _routes(
    links: Residuals, first: Ints, second: Ints, limits: Floats, means: Floats, least_mean: Floats
) -> Floats:
    """(3, pairs): the shortest route's RTT, shortest leg and longest leg, by Dijkstra's search.

    All three are infinite if no route is below the pair's limit. A route passes only through hosts
    whose entry in `means` is at least the pair's `least_mean`.
    """
    found = np.full((3, len(first)), np.inf)
    # The hosts reached so far, and their routes. Those before `done` have been searched from.
    hosts, routes = np.empty(MAX_REACHED + 1, np.int64), np.empty((MAX_REACHED + 1, 3))
    for pair in range(len(first)):
        target, limit = second[pair], limits[pair]
        hosts[0], routes[0] = first[pair], (0.0, np.inf, 0.0)
        done, reached = 0, int(limit > 0)
        while done < reached:
            nearest = done + routes[done:reached, 0].argmin()
            host, (length, shortest, longest) = hosts[nearest], routes[nearest]
            if host == target:
                found[:, pair] = length, shortest, longest
                break
            hosts[nearest], routes[nearest] = hosts[done], routes[done]
            hosts[done], routes[done, 0], done = host, length, done + 1
            for entry in range(links.starts[host], links.starts[host + 1]):
                leg, partner = np.float64(links.rtt[entry]), links.partners[entry]
                if length + leg >= limit or means[partner] < least_mean[pair]:
                    continue
                place = 0
                while place < reached and hosts[place] != partner:
                    place += 1
                if place == reached and (reached < MAX_REACHED or partner == target):
                    hosts[place], routes[place, 0], reached = partner, np.inf, reached + 1
                if place < reached and length + leg < routes[place, 0]:
                    routes[place] = length + leg, min(shortest, leg), max(longest, leg)
    return found
