"""The RTTs of a site that is not built yet, from those of the hosts that lie nearest to it.

Each neighbour gives a candidate: its own RTT to the target, moved along the line of RTT by
distance to where the site is. The estimate is the mean of the middle half of the candidates, by
weight. Its interval grows with their spread, and is scaled by leaving located hosts out in turn.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from netsuit.methods import heights
from netsuit.methods.distances import Distances, survey
from netsuit.methods.filling import estimates_by
from netsuit.methods.method import Landmarks, Settings
from netsuit.network.arrays import Bools, Floats, Ints, row_blocks
from netsuit.network.estimates import Estimates, Intervals, LeaveOneOut, Unbuilt
from netsuit.network.links import Links
from netsuit.network.locations import CITY_KM, LIGHT_MS_PER_KM, count_cities, kilometres, nearest
from netsuit.numerics.blas import one_blas_thread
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
PAIRS_AT_A_TIME = 20_000


class StandIns(NamedTuple):
    """(pairs, candidates): the hosts whose RTTs stand for each pair's, and their weights.

    `km` is (pairs,), how far the nearest of them lie from the ends that they stand for.
    """

    first: Ints
    second: Ints
    weights: Floats
    km: Floats


class Neighbours(NamedTuple):
    """Both are (places, neighbours), nearest first. One that does not count is infinitely far."""

    hosts: Ints
    km: Floats

    @classmethod
    def of(cls, distances: Distances, hosts: Ints, beyond_km: float = 0) -> Neighbours:
        """No host is its own."""
        places, trusted = distances.places, distances.trusted
        found, km = nearest(places[hosts], places[trusted], NEIGHBOURS + 1, beyond_km)
        km[trusted[found] == hosts[:, None]] = np.inf
        cells = np.arange(len(km))[:, None], km.argsort(axis=1, kind="stable")[:, :NEIGHBOURS]
        return cls(trusted[found[cells]], km[cells])

    @property
    def weights(self) -> Floats:
        return (self.km + NEAR_KM) ** -DECAY

    def rows(self, wanted: Ints | Bools) -> Neighbours:
        return Neighbours(self.hosts[wanted], self.km[wanted])

    def to_hosts(self, targets: Ints) -> StandIns:
        themselves = np.broadcast_to(targets[:, None], self.hosts.shape)
        return StandIns(self.hosts, themselves, self.weights, self.km[:, 0])

    def to_sites(self, others: Neighbours) -> StandIns:
        own, other = np.divmod(np.arange(PAIRED_NEIGHBOURS**2), PAIRED_NEIGHBOURS)
        weights = self.weights[:, own] * others.weights[:, other]
        km = self.km[:, 0] + others.km[:, 0]
        return StandIns(self.hosts[:, own], others.hosts[:, other], weights, km)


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
    def unbuilt(self) -> Unbuilt:
        hosts, km = self._neighbours
        if not hosts.shape[1]:
            hosts, km = np.full((len(hosts), 1), -1), np.full((len(km), 1), np.inf)
        return Unbuilt(self.sites, hosts[:, 0], km[:, 0], self.test, self.distances.are_credible)

    def intervals(self, first: Ints, second: Ints) -> Intervals:
        """Of pairs with a site at one end or both. NaN means that it cannot tell."""
        answers = np.full((3, len(first)), np.nan)
        # One order for the ends makes the answers symmetric: a site comes first.
        ranks = np.arange(len(self.distances.places))
        ranks[self.sites] += len(ranks)
        ends = np.where(ranks[first] > ranks[second], [first, second], [second, first])
        is_site, is_told = np.isin(ends, self.sites), np.isin(ends, self.unbuilt.told)
        answered = is_told[0] & (is_told[1] == is_site[1]) & (first != second)
        for both_sites in False, True:
            pairs = np.flatnonzero(answered & (is_site[1] == both_sites))
            # Sites share neighbours, so those with one target share RTTs.
            pairs = pairs[ends[1, pairs].argsort(kind="stable")]
            for block in (pairs[rows] for rows in row_blocks(len(pairs), PAIRS_AT_A_TIME)):
                sites, targets = ends[:, block]
                stand_ins = self._stand_ins(sites, targets, both_sites)
                answers[:, block] = self._interval(sites, targets, stand_ins)
        return Intervals(*answers)

    def _stand_ins(self, sites: Ints, targets: Ints, both_sites: bool) -> StandIns:
        own = self._neighbours.rows(self.sites.searchsorted(sites))
        if both_sites:
            return own.to_sites(self._neighbours.rows(self.sites.searchsorted(targets)))
        return own.to_hosts(targets)

    def _interval(self, sites: Ints, targets: Ints, stand_ins: StandIns) -> Intervals:
        km = kilometres(self.distances.places[sites], self.distances.places[targets])
        estimate, spread = self.blend(km, stand_ins)
        margins = self.margins[np.isfinite(km).astype(int)].T * spread
        below, above = np.exp(margins.clip(MIN_MARGIN, MAX_MARGIN))
        low = np.maximum(estimate / below, LIGHT_MS_PER_KM * np.nan_to_num(km))
        return Intervals(estimate, low, estimate * above)

    def blend(self, km: Floats, stand_ins: StandIns) -> tuple[Floats, Floats]:
        """Each pair's estimate, and the spread of its log. `km` is NaN if an end has no place."""
        places, slope = self.distances.places, self.distances.line.ms_per_km
        rtt = self._rtts(stand_ins.first, stand_ins.second)
        further_km = km[:, None] - kilometres(places[stand_ins.first], places[stand_ins.second])
        least = np.fmax(LIGHT_MS_PER_KM * km, self._least_ms)[:, None]
        logs = np.log(np.maximum(rtt + slope * np.nan_to_num(further_km), least))
        weights = np.where(np.isnan(rtt), 0, stand_ins.weights)
        # A site is in the part of the network that its nearest neighbour is in.
        weights[np.isnan(rtt[:, 0])] = np.nan
        weights /= weights.sum(axis=1, keepdims=True)
        logs = np.nan_to_num(logs)
        middle = interquartile_mean(logs, weights)
        scatter = np.sum(weights * np.abs(logs - middle[:, None]), axis=1)
        unknown = np.log1p(UNKNOWN_GROUND * slope * stand_ins.km / np.exp(middle))
        return np.exp(middle), MIN_SPREAD + np.hypot(scatter, unknown)

    @cached_property
    def _least_ms(self) -> float:
        return float(self.distances.sample.rtt.min())

    def _rtts(self, first: Ints, second: Ints) -> Floats:
        """A target that is itself a neighbour is as near as the line says of no distance."""
        keys, cells = np.unique(second * np.int64(self.links.hosts) + first, return_inverse=True)
        second, first = np.divmod(keys, self.links.hosts)
        rtt = self.links.between(first, second)
        rtt[first == second] = self.distances.line.base_ms
        if (gaps := np.isnan(rtt)).any():
            rtt[gaps] = self.gaps(first[gaps], second[gaps]).estimate
        return rtt[cells]


def interquartile_mean(values: Floats, weights: Floats) -> Floats:
    """Of each row, whose weights sum to one. It ignores outliers like a median, but is smooth."""
    order = values.argsort(axis=1)
    values, weights = (np.take_along_axis(each, order, 1) for each in (values, weights))
    upto = weights.cumsum(axis=1)
    return 2 * np.sum(values * (upto.clip(0.25, 0.75) - (upto - weights).clip(0.25, 0.75)), axis=1)


@one_blas_thread()
def fit(locations: Floats, links: Links, gaps: Estimates, sites: Ints) -> LocationModel:
    """`sites` are the located hosts with no link, in rising order.

    Its samples have one seed, so a report and its saved model agree.
    """
    rng = np.random.default_rng(0)
    if np.count_nonzero(links.degrees) > MAX_PREDICTED_HOSTS:
        gaps = _by_coordinates(links)
    untested = LocationModel(survey(locations, links, rng), links, gaps, sites, np.ones((2, 2)))
    return _tested(untested, rng) if untested.distances.are_credible else untested


def _by_coordinates(links: Links) -> Estimates:
    """They are fitted at the first question."""
    settings = Settings(DIMENSION, Landmarks(np.arange(0)), seed=0)
    fitted = cache(lambda: estimates_by(heights.fit(links, settings), links.joins))
    return lambda first, second: fitted()(first, second)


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
    neighbours = neighbours.rows(np.asarray(hosts.searchsorted(sources)))
    # Without cities to leave out, a host that is alone in its own is no test of a site there.
    usable = neighbours.km[:, 0] < (np.inf if by_city else CITY_KM)
    usable &= model.links.joins(neighbours.hosts[:, 0], targets)
    if usable.sum() < MIN_TESTED_PAIRS:
        return model
    stand_ins = neighbours.rows(usable).to_hosts(targets[usable])
    measured, km = measured[usable], km[usable]

    margins = []
    for known_km in np.full(len(km), np.nan), km:
        estimate, spread = model.blend(known_km, stand_ins)
        scores = np.log(measured / estimate) / spread
        margins.append(np.nanquantile(scores, INTERVAL_ENDS, method="weibull") * [-1, 1])
    test = LeaveOneOut(
        len(np.unique(sources[usable])),
        *_errors(measured, estimate),
        *_errors(measured, np.maximum(distances.line.at(km), measured.min())),
        reach_km=_reach_km(float(stand_ins.km.max()), float(np.median(km))) if by_city else CITY_KM,
    )
    return replace(model, margins=np.array(margins), test=test)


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
        answers, located = np.empty((3, len(first))), is_site[first] | is_site[second]
        if not located.all():
            answers[:, ~located] = estimates(first[~located], second[~located])
        if located.any():
            answers[:, located] = model().intervals(first[located], second[located])
        return Intervals(*answers)

    return answer if is_site.any() else estimates
