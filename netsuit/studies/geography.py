"""Where the hosts are, how their RTTs follow distance, and which locations cannot be right."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netsuit.methods import from_location
from netsuit.methods.distances import (
    SAMPLED_LINKS,
    Distances,
    Line,
    beats_light,
    lengths,
    sample_links,
)
from netsuit.methods.filling import when_needed
from netsuit.network.arrays import Floats, Ints, pair_keys
from netsuit.network.estimates import Unbuilt
from netsuit.network.links import Links, Rows
from netsuit.network.locations import (
    CITY_KM,
    LIGHT_MS_PER_KM,
    kilometres,
    unit_vectors,
)
from netsuit.numerics.parallel import per_host
from netsuit.numerics.sampling import sample_hosts
from netsuit.studies.context import Clusters, Context

MAP_HOSTS, DRAWN_LINKS = 3000, 1500
# One slow host would otherwise fill the list.
LONGEST_ROUTES, ROUTES_OF_A_HOST = 20, 2
# Latitude and longitude seem swapped if swapping them leaves this share of the impossible RTTs.
LEFT_BY_SWAPPING = 0.1


class Routes(NamedTuple):
    first: Ints
    second: Ints
    rtt: Floats
    km: Floats


class Misplaced(NamedTuple):
    """For each host: its number of pairs that beat light, the worst of them, and its fastest."""

    too_fast: Ints
    worst: Routes
    fastest: Routes


@dataclass(frozen=True, eq=False)
class Geography:
    """`locations` go on to the unbuilt sites. The hosts `shown` and the links `drawn` are samples.

    There is a `line` only if the trusted pairs differ in length by more than a city's width.
    `stretch` is the median RTT over that of light, between cities.
    """

    locations: Floats
    clusters: Clusters
    located: int
    shown: Ints
    drawn: Routes
    misplaced: Misplaced
    undecided: int
    seem_swapped: bool
    line: Line | None
    stretch: float | None
    longest: Routes
    unbuilt: Unbuilt


def compute(context: Context) -> Geography:
    network, links = context.network, context.links
    context.progress(0, "Leaving hosts out in turn")
    locations = network.with_unbuilt.locations
    gaps = when_needed(links, context.options.seed, context.arrays)
    model = from_location.fit(locations, links, gaps, network.unbuilt_sites)
    distances, places, located = model.distances, unit_vectors(locations), network.hosts.located

    context.progress(0.7, "Comparing RTTs with distances")
    sample = sample_links(links, located, context.rng("geography")).only(slice(SAMPLED_LINKS))
    routes = _routes(sample.first, sample.second, links, places)
    apart = distances.km > 2 * CITY_KM
    has_line = distances.are_credible and apart.any() and np.ptp(distances.km) > 2 * CITY_KM
    stretches = distances.sample.rtt[apart] / (LIGHT_MS_PER_KM * distances.km[apart])
    ends = _longest(links, distances) if has_line else (located[:0], located[:0])
    return Geography(
        locations=locations,
        clusters=context.clusters,
        located=len(located),
        shown=located[sample_hosts(len(located), MAP_HOSTS, context.rng("map"))],
        drawn=_routes(sample.first[:DRAWN_LINKS], sample.second[:DRAWN_LINKS], links, places),
        misplaced=_misplaced(distances.misplaced, links, places),
        undecided=distances.undecided,
        seem_swapped=len(distances.misplaced) > 1 and _seem_swapped(locations, routes),
        line=distances.line if has_line else None,
        stretch=float(np.median(stretches)) if has_line else None,
        longest=_routes(*ends, links, places),
        unbuilt=model.unbuilt,
    )


def _routes(first: Ints, second: Ints, links: Links, places: Floats) -> Routes:
    km = kilometres(places[first], places[second])
    return Routes(first, second, links.between(first, second), km)


def _misplaced(hosts: Ints, links: Links, places: Floats) -> Misplaced:
    too_fast, worst, fastest = np.zeros((3, len(hosts)), int)
    for at, host in enumerate(hosts):
        rtt, km = (
            links.to(hosts[at : at + 1])[:, 0],
            kilometres(places[: links.hosts], places[host]),
        )
        too_fast[at] = beats_light(rtt, km).sum()
        worst[at], fastest[at] = np.nanargmax(LIGHT_MS_PER_KM * km - rtt), np.nanargmin(rtt)
    return Misplaced(too_fast, *(_routes(hosts, ends, links, places) for ends in (worst, fastest)))


def _seem_swapped(locations: Floats, routes: Routes) -> bool:
    """Whether light would be beaten far less often. A line can fit either way by chance."""
    swapped = unit_vectors(locations[:, ::-1])
    km = kilometres(swapped[routes.first], swapped[routes.second])
    before, after = (beats_light(routes.rtt, each).sum() for each in (routes.km, km))
    return bool(after < LEFT_BY_SWAPPING * before and not (np.abs(locations[:, 1]) > 90).any())


def _longest(links: Links, distances: Distances) -> tuple[Ints, Ints]:
    """The pairs that exceed the line by most ms, of those that are some host's worst."""
    places = distances.places[: links.hosts]

    def worst(rows: Rows) -> Floats:
        excess = np.nan_to_num(rows.rtt - distances.line.at(lengths(rows, places)))
        partners = np.broadcast_to(rows.of_targets(np.arange(links.hosts)), excess.shape)
        return np.column_stack([excess.max(1), partners[np.arange(len(excess)), excess.argmax(1)]])

    excess, partners = per_host(worst, links).T
    hosts = np.argsort(-excess, kind="stable")[: np.count_nonzero(excess > 0)]
    chosen: list[int] = []
    listed: Counter[int] = Counter()
    for key in dict.fromkeys(pair_keys(hosts, partners[hosts].astype(int), links.hosts).tolist()):
        ends = divmod(key, links.hosts)
        if len(chosen) < LONGEST_ROUTES and all(listed[end] < ROUTES_OF_A_HOST for end in ends):
            chosen.append(key)
            listed.update(ends)
    return np.divmod(np.array(chosen, int), links.hosts)
