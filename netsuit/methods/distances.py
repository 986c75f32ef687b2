"""RTT against distance: the straight line through it, and the hosts whose RTTs beat light."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.links import LinkList, Links, Rows
from netsuit.network.locations import CITY_KM, LIGHT_MS_PER_KM, kilometres, unit_vectors
from netsuit.numerics.parallel import per_host

# Each end may be located only to its city, and an RTT rounded to whole milliseconds.
SLACK_KM = 200
# With more hosts misplaced, the fault is in the whole file, and the others are no better.
MOST_MISPLACED = 1 / 3
SAMPLED_LINKS, MIN_SAMPLED_PARTNERS = 20_000, 16
REWEIGHTINGS = 15


class Line(NamedTuple):
    base_ms: float
    ms_per_km: float

    def at(self, km: Floats) -> Floats:
        return self.base_ms + self.ms_per_km * km


@dataclass(frozen=True, eq=False)
class Distances:
    """`places` are unit vectors: NaN for a host with no location, and for a `misplaced` one.

    The `trusted` hosts have a place and a link. `sample` has random links among them, `km` their
    lengths, and `line` is fitted to those. `undecided` counts the pairs that beat light with
    nothing to tell which end is wrong.
    """

    places: Floats
    trusted: Ints
    misplaced: Ints
    undecided: int
    sample: LinkList
    km: Floats
    line: Line

    @property
    def are_credible(self) -> bool:
        return len(self.misplaced) <= MOST_MISPLACED * (len(self.misplaced) + len(self.trusted))


def survey(locations: Floats, links: Links, rng: np.random.Generator) -> Distances:
    """`locations` may go on beyond the hosts of `links`."""
    places = unit_vectors(locations)
    misplaced, undecided = find_misplaced(places[: links.hosts], links)
    places[misplaced] = np.nan
    trusted = np.flatnonzero(~np.isnan(places[: links.hosts, 0]) & (links.degrees > 0))
    sample = sample_links(links, trusted, rng)
    km = kilometres(places[sample.first], places[sample.second])
    line = fit_line(km[:SAMPLED_LINKS], sample.rtt[:SAMPLED_LINKS])
    return Distances(places, trusted, misplaced, undecided, sample, km, line)


def sample_links(links: Links, hosts: Ints, rng: np.random.Generator) -> LinkList:
    """Among these hosts, in random order."""
    if len(hosts) < 2:
        return LinkList(links.hosts, hosts[:0], hosts[:0], np.zeros(0))
    partners = max(MIN_SAMPLED_PARTNERS, 2 * SAMPLED_LINKS / len(hosts))
    return links.among(hosts).thinned(partners, rng).renumbered(hosts, links.hosts)


def beats_light(rtt: Floats, km: Floats) -> Bools:
    return rtt < LIGHT_MS_PER_KM * (km - SLACK_KM)


def lengths(rows: Rows, places: Floats) -> Floats:
    """In km, in the shape of `rows.rtt`."""
    return kilometres(places[rows.hosts, None], rows.of_targets(places))


def find_misplaced(places: Floats, links: Links) -> tuple[Ints, int]:
    """The hosts to blame for the pairs that beat light, worst first, and the pairs left undecided.

    The host with the largest share of such pairs takes the blame for them all, and so on.
    """

    def count(rows: Rows) -> Ints:
        km = lengths(rows, places)
        return np.column_stack([beats_light(rows.rtt, km).sum(1), (rows.rtt + km > 0).sum(1)])

    too_fast, located_links = per_host(count, links).T
    misplaced, undecided = [], 0
    while too_fast.any():
        host = int(np.argmax(too_fast / (located_links + 1)))
        if too_fast[host] > 1:
            misplaced.append(host)
        else:
            undecided += 1
        row = links.rows(slice(host, host + 1))
        partners = np.broadcast_to(row.of_targets(np.arange(links.hosts)), row.rtt.shape)
        too_fast[partners[beats_light(row.rtt, lengths(row, places))]] -= 1
        too_fast[host] = 0
        too_fast.clip(0, out=too_fast)
    return np.array(misplaced, int), undecided


def fit_line(km: Floats, rtt: Floats) -> Line:
    """For the least relative error, by reweighted least squares. It is never faster than light."""
    if not len(km):
        return Line(0, LIGHT_MS_PER_KM)
    slope, weights = LIGHT_MS_PER_KM, 1 / rtt
    # Within a city, distance is lost in the noise.
    if np.ptp(km) > 2 * CITY_KM:
        terms = np.column_stack([np.ones(len(km)), km])
        for _ in range(REWEIGHTINGS):
            line = np.linalg.lstsq(terms * weights[:, None], rtt * weights)[0]
            weights = 1 / rtt / np.sqrt(np.maximum(np.abs(terms @ line - rtt) / rtt, 0.01))
        if line[1] >= slope:
            return Line(max(0, float(line[0])), float(line[1]))
    return Line(max(0, float(np.median(rtt - slope * km))), slope)
