"""The RTTs of a site that is not built yet, from those of the hosts that lie nearest to it.

Each neighbour gives a candidate: its own RTT to the target, moved along the line of RTT by
distance to where the site is. The estimate is the mean of the middle half of the candidates, by
weight. Its interval grows with their spread, and is scaled by leaving located hosts out in turn.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from netsuit.methods import heights
from netsuit.methods.distances import Distances, survey
from netsuit.methods.method import Landmarks, Settings
from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.estimates import Estimates, Intervals, LeaveOneOut, Unbuilt
from netsuit.network.links import Links
from netsuit.network.locations import (
    CITY_KM,
    EARTH_RADIUS_KM,
    LIGHT_MS_PER_KM,
    count_cities,
    nearest,
)
from netsuit.numerics.blas import one_blas_thread
from netsuit.numerics.models import Model
from netsuit.numerics.parallel import in_parallel, kernel
from netsuit.numerics.sampling import sample_hosts

NEIGHBOURS = 8
# For two sites, each of this many neighbours of one is paired with each of the other's.
PAIRED_NEIGHBOURS = 4
# A neighbour weighs (km + NEAR_KM) ** -DECAY.
NEAR_KM, DECAY = 200, 1.5
# With fewer, a test says nothing about other cities. With fewer hosts, it says nothing at all.
MIN_CITIES = MIN_TESTED_HOSTS = 6
MIN_TESTED_PAIRS, MAX_TESTED_PAIRS, MAX_TESTED_HOSTS = 20, 6000, 500
OCEAN_KM = 5000
INTERVAL_ENDS = 0.1, 0.9
# In units of log RTT.
MIN_SPREAD, MIN_MARGIN, MAX_MARGIN = 0.02, 0.01, np.log(100)
# The way to the nearest neighbour is unknown ground. This share of its RTT adds to the spread.
UNKNOWN_GROUND = 0.25
# Each pair needs all its neighbours' RTTs. In larger networks, coordinates fill the gaps among
# those: the estimates are about a tenth worse than with the predictor, and far faster.
MAX_PREDICTED_HOSTS, DIMENSION = 2000, 7
# arccos(x) / √(1 - x) from 0 to 1, highest power first. It is exact to a tenth of a millimetre.
_ARCCOS = tuple(
    Chebyshev.interpolate(lambda x: np.arccos(x) / np.sqrt(1 - x), 12, (0, 1)).convert(
        kind=Polynomial
    )
)[::-1]


class Neighbours(NamedTuple):
    """The `hosts` that stand in for some `places`, nearest first, and how far they lie.

    `hosts` and `km` are (places, neighbours). One that does not count is infinitely far.
    """

    places: Floats
    hosts: Ints
    km: Floats

    @classmethod
    def of(cls, distances: Distances, hosts: Ints, beyond_km: float = 0) -> Neighbours:
        """No host is its own."""
        places, trusted = distances.places, distances.trusted
        found, km = nearest(places[hosts], places[trusted], NEIGHBOURS + 1, beyond_km)
        km[trusted[found] == hosts[:, None]] = np.inf
        cells = np.arange(len(km))[:, None], km.argsort(axis=1, kind="stable")[:, :NEIGHBOURS]
        return cls(places[hosts], trusted[found[cells]], km[cells])

    @classmethod
    def themselves(cls, places: Floats, hosts: Ints) -> Neighbours:
        return cls(places, hosts.astype(int).reshape(-1, 1), np.zeros((len(hosts), 1)))

    @property
    def weights(self) -> Floats:
        return (self.km + NEAR_KM) ** -DECAY

    @property
    def paired(self) -> Neighbours:
        first = np.s_[:, :PAIRED_NEIGHBOURS]
        return Neighbours(self.places, self.hosts[first], self.km[first])


@dataclass(frozen=True, eq=False)
class LocationModel:
    """`gaps` estimates the pairs of measured hosts that `links` lacks.

    `margins` is (2, 2): how many spreads an interval reaches below and above the estimate, for a
    target without and with a place. There is no `test` if the located hosts are too few for one.
    """

    distances: Distances
    links: Links
    gaps: Estimates
    sites: Ints
    margins: Floats
    test: LeaveOneOut | None = None

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours.of(self.distances, self.sites)

    @cached_property
    def _coordinates(self) -> Model:
        return heights.fit(self.links, Settings(DIMENSION, Landmarks(np.arange(0)), seed=0))

    @cached_property
    def unbuilt(self) -> Unbuilt:
        _, hosts, km = self._neighbours
        if not hosts.shape[1]:
            hosts, km = np.full((len(hosts), 1), -1), np.full((len(km), 1), np.inf)
        return Unbuilt(self.sites, hosts[:, 0], km[:, 0], self.test, self.distances.are_credible)

    def intervals(self, first: Ints, second: Ints) -> Intervals:
        """Of pairs with a site at one end or both. NaN means that it cannot tell."""
        answers, places = np.full((3, len(first)), np.nan), self.distances.places
        # One order for the ends makes the answers symmetric: a site comes first.
        everyone, ranks = np.arange(len(places)), np.arange(len(places))
        ranks[self.sites] = len(places) + np.arange(len(self.sites))
        ranks[self.unbuilt.untold] = -1
        ends = ranks[first], ranks[second]
        sites, targets = np.maximum(*ends) - len(places), np.minimum(*ends)
        answered = (sites >= 0) & (targets >= 0) & (first != second)
        own, to_site = self._neighbours, targets >= len(places)
        for wanted, some, others, offset in (
            (answered & ~to_site, own, Neighbours.themselves(places, everyone), 0),
            (answered & to_site, own.paired, own.paired, len(places)),
        ):
            if len(pairs := np.flatnonzero(wanted)):
                found = self.blend(some, sites[pairs], others, targets[pairs] - offset)
                for row, values in zip(answers, found, strict=True):
                    row[pairs] = values
        return Intervals(*answers)

    def blend(self, own: Neighbours, first: Ints, others: Neighbours, second: Ints) -> Intervals:
        """Of the pairs of the `first` of the `own` places and the `second` of the `others`."""
        places, (base_ms, slope) = self.distances.places, map(float, self.distances.line)
        least_ms, answers = float(self.distances.sample.rtt.min()), np.empty((3, len(first)))
        order = first.argsort(kind="stable")
        by_site = np.split(order, np.flatnonzero(np.diff(first[order])) + 1)
        estimates_from = self._estimates(own, first, others, second)
        own_weights, other_weights = own.weights, others.weights

        def answer(pairs: Ints) -> None:
            site, targets = first[pairs[0]], second[pairs]
            hosts = own.hosts[site]
            rtt = estimates_from(hosts)
            np.copyto(rtt, measured := self.links.to(hosts).T, where=measured > 0)
            # A target that is itself a neighbour is as near as the line says of no distance.
            rtt[np.arange(len(hosts)), hosts] = base_ms
            km = _kilometres(own.places[site], others.places.take(targets, 0).T.copy())
            stand_ins = (
                others.hosts.take(targets, 0).T.copy(),
                other_weights.take(targets, 0).T.copy(),
            )
            least = np.fmax(LIGHT_MS_PER_KM * km, least_ms)
            middle, scatter = middle_and_scatter(
                *_candidates(rtt, hosts, own_weights[site], *stand_ins, places, km, slope, least)
            )
            estimate, unknown_km = np.exp(middle), own.km[site, 0] + others.km[targets, 0]
            unknown = np.log1p(UNKNOWN_GROUND * slope * unknown_km / estimate)
            spread = MIN_SPREAD + np.sqrt(scatter**2 + unknown**2)
            margins = self.margins.T.take(np.isfinite(km), axis=1) * spread
            below, above = np.exp(margins.clip(MIN_MARGIN, MAX_MARGIN))
            low = np.maximum(estimate / below, np.fmax(LIGHT_MS_PER_KM * km, 0))
            for row, values in zip(answers, (estimate, low, estimate * above), strict=True):
                row[pairs] = values

        in_parallel(answer, by_site)
        return Intervals(*answers)

    def _estimates(
        self, own: Neighbours, first: Ints, others: Neighbours, second: Ints
    ) -> Callable[[Ints], Floats]:
        """Gives (hosts, all hosts) for a site's neighbours, with the gaps that these pairs need."""
        links, everyone = self.links, np.arange(self.links.hosts)
        built = np.count_nonzero(links.degrees)
        if len(links) == built * (built - 1) // 2:
            return lambda hosts: np.full((len(hosts), links.hosts), np.nan)
        if built > MAX_PREDICTED_HOSTS:
            coordinates = self._coordinates  # Fitted here, ahead of the threads that share them.

            def by_coordinates(hosts: Ints) -> Floats:
                rtt = coordinates.rows(hosts)
                rtt[~links.joins(hosts[:, None], everyone)] = np.nan
                return rtt

            return by_coordinates
        # The predictor is slow and sites share neighbours, so it is asked once for them all.
        neighbours = np.unique(own.hosts[np.unique(first)])
        wanted = np.zeros((len(neighbours), links.hosts), bool)
        for rows in neighbours.searchsorted(own.hosts).T:
            wanted[rows[first, None], others.hosts[second]] = True
        wanted &= np.isnan(links.to(neighbours).T) & (neighbours[:, None] != everyone)
        table, (rows, targets) = np.full(wanted.shape, np.nan), np.nonzero(wanted)
        if len(rows):
            table[wanted] = self.gaps(neighbours[rows], targets).estimate
        return lambda hosts: table[neighbours.searchsorted(hosts)]


@kernel
def _kilometres(place: Floats, others: Floats) -> Floats:
    """To `others`, which is (3, places). A polynomial vectorises, and arccos does not."""
    km, x, y, z = np.empty(others.shape[1]), place[0], place[1], place[2]
    for other in range(len(km)):
        cosine = x * others[0, other] + y * others[1, other] + z * others[2, other]
        size, series = 1.0 if abs(cosine) > 1 else abs(cosine), 0.0
        for coefficient in _ARCCOS:
            series = series * size + coefficient
        angle = np.sqrt(1 - size) * series
        km[other] = EARTH_RADIUS_KM * (np.pi - angle if cosine < 0 else angle)
    return km


@kernel
def _candidates(
    rtt: Floats,
    hosts: Ints,
    own_weights: Floats,
    others: Ints,
    other_weights: Floats,
    places: Floats,
    km: Floats,
    slope: float,
    least: Floats,
) -> tuple[Floats, Floats]:
    """(candidates, pairs): the log of each moved RTT, and its weight.

    `rtt` has a row for each of one site's `hosts`. `others` is (stand-ins, pairs), for the targets.
    """
    logs = np.empty((len(others) * len(hosts), len(km)))
    weights, their_places = np.empty_like(logs), np.empty((3, len(km)))
    for rank, targets in enumerate(others):
        for pair, target in enumerate(targets):
            for axis in range(3):
                their_places[axis, pair] = places[target, axis]
        for own, host in enumerate(hosts):
            their_km, row = _kilometres(places[host], their_places), rank * len(hosts) + own
            for pair, target in enumerate(targets):
                ms, further_km = rtt[own, target], km[pair] - their_km[pair]
                moved = ms if np.isnan(further_km) else ms + slope * further_km
                logs[row, pair] = np.log(moved if moved > least[pair] else least[pair])
                weight = own_weights[own] * other_weights[rank, pair]
                # A site is in the part of the network that its nearest neighbour is in.
                weights[row, pair] = weight if not np.isnan(ms) else 0 if row else np.nan
    return logs, weights


@kernel
def middle_and_scatter(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Of each column: the mean of its middle half, and its mean distance from that, by weight.

    That mean ignores outliers like a median, but is smooth. Comparing all values with each other
    vectorises across the columns, which sorting does not.
    """
    count, columns = values.shape
    total, middle, scatter = np.zeros(columns), np.zeros(columns), np.zeros(columns)
    lower = np.zeros(values.shape)
    for one in range(count):
        for other in range(one):
            for column in range(columns):
                is_lower = values[other, column] <= values[one, column]
                lower[one, column] += weights[other, column] * is_lower
                lower[other, column] += weights[one, column] * (not is_lower)
        total += weights[one]
    for one in range(count):
        for column in range(columns):
            start, quarter = lower[one, column], total[column] / 4
            inside = min(start + weights[one, column], 3 * quarter) - max(start, quarter)
            middle[column] += values[one, column] * max(inside, 0.0)
    middle /= total / 2
    for one in range(count):
        for column in range(columns):
            scatter[column] += weights[one, column] * abs(values[one, column] - middle[column])
    return middle, scatter / total


@one_blas_thread()
def fit(locations: Floats, links: Links, gaps: Estimates, sites: Ints) -> LocationModel:
    """`sites` are the located hosts with no link, in rising order.

    Its samples have one seed, so a report and its saved model agree.
    """
    rng = np.random.default_rng(0)
    untested = LocationModel(survey(locations, links, rng), links, gaps, sites, np.ones((2, 2)))
    return _tested(untested, rng) if untested.distances.are_credible else untested


def _tested(model: LocationModel, rng: np.random.Generator) -> LocationModel:
    """Hosts are left out with all others in their city, as a new city would have none of those."""
    distances, sample = model.distances, model.distances.sample
    linked = np.flatnonzero(sample.degrees)
    hosts = linked[sample_hosts(len(linked), MAX_TESTED_HOSTS, rng)]
    sources, targets = np.r_[sample.first, sample.second], np.r_[sample.second, sample.first]
    pairs = rng.permutation(np.flatnonzero(np.isin(sources, hosts)))[:MAX_TESTED_PAIRS]
    if len(hosts) < MIN_TESTED_HOSTS or len(pairs) < MIN_TESTED_PAIRS:
        return model
    sources, targets = sources[pairs], targets[pairs]
    measured, km = (each[pairs % len(sample)] for each in (sample.rtt, distances.km))

    by_city = count_cities(distances.places[distances.trusted], MIN_CITIES) == MIN_CITIES
    neighbours = Neighbours.of(distances, hosts, CITY_KM * by_city)
    rows = np.asarray(hosts.searchsorted(sources))
    # Without cities to leave out, a host that is alone in its own is no test of a site there.
    usable = neighbours.km[rows, 0] < (np.inf if by_city else CITY_KM)
    usable &= model.links.joins(neighbours.hosts[rows, 0], targets)
    if usable.sum() < MIN_TESTED_PAIRS:
        return model
    rows, targets, measured, km = rows[usable], targets[usable], measured[usable], km[usable]

    # Each target counts twice: without its place, and with it.
    places = distances.places[targets]
    others = Neighbours.themselves(np.r_[np.nan * places, places], np.tile(targets, 2))
    found = model.blend(neighbours, np.tile(rows, 2), others, np.arange(2 * len(rows)))
    estimates, _, high = np.reshape(found, (3, 2, -1))
    # So far, an interval reaches one spread above its estimate.
    scores = np.log(measured / estimates) / np.log(high / estimates)
    margins = np.nanquantile(scores, INTERVAL_ENDS, axis=1, method="weibull").T * [-1, 1]
    farthest_km = float(neighbours.km[rows, 0].max())
    test = LeaveOneOut(
        len(np.unique(rows)),
        *_errors(measured, estimates[1]),
        *_errors(measured, np.maximum(distances.line.at(km), measured.min())),
        reach_km=_reach_km(farthest_km, float(np.median(km))) if by_city else CITY_KM,
    )
    return replace(model, margins=margins, test=test)


def _reach_km(tested_km: float, typical_km: float) -> float:
    """How far a site may be from its nearest neighbour, given the farthest that was tested.

    Intervals widen with that distance, so they bear twice as much, short of an ocean. But a
    neighbour that is no nearer than a typical host tells nothing, even if one outpost was so far.
    """
    return max(NEAR_KM, min(typical_km, max(tested_km, min(2 * tested_km, OCEAN_KM))))


def _errors(measured: Floats, estimate: Floats) -> tuple[float, float]:
    errors = np.abs(measured - estimate) / np.minimum(measured, estimate)
    median, p90 = np.nanquantile(errors, [0.5, 0.9]).tolist()
    return median, p90


def with_sites(
    estimates: Estimates, is_site: Bools, model: Callable[[], LocationModel]
) -> Estimates:
    """The same, and from the `model` for pairs with a site. It is asked for only then."""

    @one_blas_thread()
    def answer(first: Ints, second: Ints) -> Intervals:
        located = is_site[first] | is_site[second]
        if not located.any():
            return estimates(first, second)
        answers = model().intervals(first, second)
        if len(others := np.flatnonzero(~located)):
            for row, values in zip(answers, estimates(first[others], second[others]), strict=True):
                row[others] = values
        return answers

    return answer if is_site.any() else estimates
