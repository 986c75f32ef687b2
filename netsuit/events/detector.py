"""The pass over the snapshots."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from netsuit.events.event import Event, Timeline
from netsuit.events.levels import Levels
from netsuit.events.noise import DEVIATIONS, PAIR_SHARE, Floors, sample, typical_deviation
from netsuit.events.pairs import Pairs
from netsuit.events.presence import Presence
from netsuit.events.routes import Routes
from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.grouped import medians
from netsuit.network.links import LinkList
from netsuit.network.series import Series

if TYPE_CHECKING:
    from netsuit.numerics.models import Model

# A host or the network is the cause only if at most this share of its pairs did not follow.
_EXCEPTIONS = 0.25
# So many hosts whose changes lie within this ratio are one event.
_CROWD, _ALIKE = 4, 1.25
# So many hosts tell how much a host usually moves, before it has a past of its own.
_ENOUGH_HOSTS = 8
# Against estimates, a change is this many times their scatter: their errors do not average out.
_ROUGH_DEVIATIONS = 3
# The predictor is fitted anew when the past has grown by this much.
_REFIT_RATIO = 4


def detect(series: Series) -> Timeline:
    detector = _Detector(series)
    for snapshot in range(len(series)):
        detector.observe(snapshot)
    return detector.conclude()


class _Fit(NamedTuple):
    snapshot: int
    model: Model
    islands: Ints


class _Detector:
    """Expects a link to take `scale` times its usual RTT, plus what is `added` at its two ends."""

    def __init__(self, series: Series) -> None:
        self._series, self._floors = series, Floors.of(series.rtt)
        self._scale, self._added = 1.0, np.zeros(series.hosts)
        self._network, self._hosts = Levels("network", 1), Levels("host", series.hosts)
        self._pairs, self._routes = Pairs(series), Routes(len(series.first))
        self._presence = Presence(series)
        self._fit: _Fit | None = None
        self._levels = np.full((len(series), series.hosts), np.nan, np.float32)

    def observe(self, snapshot: int) -> None:
        link, links = self._series.measured(snapshot)
        usual = self._pairs.usual[link]
        unseen = np.isnan(usual)
        if unseen.any():
            usual[unseen] = self._estimates(snapshot, links, unseen)
        self._levels[snapshot, (links.degrees > 0) & ~self._presence.known] = 0
        self._presence.observe(snapshot, link, links)
        if (known := np.isfinite(usual)).any():
            # A slice spares the copies.
            own = slice(None) if known.all() else known
            self._compare(snapshot, link[own], links.only(own), usual[own], unseen[own])
        self._restart(link[unseen], links.only(unseen))

    def _restart(self, link: Ints, links: LinkList) -> None:
        self._pairs.restart(link, (links.rtt - links.pairwise(np.add, self._added)) / self._scale)

    def _estimates(self, snapshot: int, links: LinkList, unseen: Bools) -> Floats | float:
        """Where snapshots probe different pairs, the predictor stands in for a link's own past."""
        between_known = unseen & links.pairwise(np.logical_and, self._presence.known)
        if np.count_nonzero(between_known) <= np.count_nonzero(~unseen):
            return np.nan
        if not self._fit or snapshot >= _REFIT_RATIO * self._fit.snapshot:
            from netsuit.methods.predictor import predict
            from netsuit.numerics.blas import one_blas_thread

            series, usual = self._series, self._pairs.usual
            past = LinkList(series.hosts, series.first, series.second, usual).only(usual > 0)
            with one_blas_thread():
                self._fit = _Fit(snapshot, predict(past, seed=0, calibrate=False), past.components)
        _, model, islands = self._fit
        first, second = links.first[unseen], links.second[unseen]
        return np.where(islands[first] == islands[second], model.pairs(first, second), np.nan)

    def _compare(
        self, snapshot: int, link: Ints, links: LinkList, usual: Floats, estimated: Bools
    ) -> None:
        expected = self._scale * usual + links.pairwise(np.add, self._added)
        expected = np.maximum(expected, self._floors.host_ms / 100)
        excess = links.rtt - expected
        shift, ratio = _common_shift(excess, expected)
        noise = _common_noise(excess, shift, expected, estimated)
        noise = np.maximum(noise, self._pairs.deviation[link])
        limits = np.maximum(
            np.maximum(PAIR_SHARE * expected, self._floors.pair_ms), DEVIATIONS * noise
        )

        rough = bool(estimated.any())
        if _do_not_follow(*map(sample, (excess, shift, noise, limits))).mean() <= _EXCEPTIONS:
            excess -= shift * self._step_network(snapshot, shift, ratio, noise, rough)
        effects, steps = self._step_hosts(snapshot, links.with_values(excess), noise, limits, rough)
        excess -= links.pairwise(np.add, steps if rough else effects)

        # A host that changed may have changed each of its pairs by another amount.
        explained = links.pairwise(np.logical_or, steps != 0) & (abs(excess) > limits)
        self._restart(link[explained], links.only(explained))
        self._routes.release(snapshot, link[explained])
        changes, own = links.with_values(excess), ~explained & ~estimated
        if not own.all():
            link, changes, limits = link[own], changes.only(own), limits[own]
        self._find_routes(snapshot, link, changes, limits)

    def _step_network(
        self, snapshot: int, shift: Floats, ratio: float, noise: Floats, rough: bool
    ) -> bool:
        """Whether the shift is more than chance, even if it is too small for an event."""
        effect, pairs = np.median(sample(shift), keepdims=True), np.array([len(shift)])
        typical = np.median(sample(noise), keepdims=True)
        chance = _by_chance(typical, pairs)
        floor = np.maximum(np.maximum(chance, rough * typical), self._floors.host_ms)
        [step] = self._network.observe(snapshot, effect, floor, pairs)
        if step and ratio != 1:
            factor = 1 + (ratio - 1) * step / effect[0]
            self._scale, self._added = factor * self._scale, factor * self._added
        else:
            self._added += step / 2
        return bool(step or abs(effect) > chance)

    def _step_hosts(
        self, snapshot: int, excess: LinkList, noise: Floats, limits: Floats, rough: bool
    ) -> tuple[Floats, Floats]:
        """For each host, the ms that it added to most of its pairs, and the step in its level.

        `rough` says that the excess is over estimates.
        """
        degrees, ends = excess.degrees, np.concatenate([excess.first, excess.second])
        effects = medians(ends, np.tile(excess.rtt, 2), excess.hosts)
        levels = self._hosts.levels + self._network.levels + effects
        self._levels[snapshot, degrees > 0] = levels[degrees > 0]
        chance = _by_chance(excess.host_sums(noise) / np.maximum(degrees, 1), degrees)
        floors = np.maximum(chance, self._floors.host_ms)
        if rough:
            scatter = medians(ends, abs(np.tile(excess.rtt, 2) - effects[ends]), excess.hosts)
            floors = np.fmax(floors, _ROUGH_DEVIATIONS * scatter)

        exceptions = np.zeros(excess.hosts)
        large = abs(effects) > self._floors.host_ms / 2
        for end in (excess.first, excess.second) if large.any() else ():
            own = large[end]
            differ = _do_not_follow(excess.rtt[own], effects[end[own]], noise[own], limits[own])
            exceptions += np.bincount(end[own], differ, excess.hosts)
        unclear = (exceptions > _EXCEPTIONS * degrees) | (degrees < min(3, excess.hosts - 1))
        effects[unclear] = np.nan
        if np.count_nonzero(~unclear) >= _ENOUGH_HOSTS:
            floors = np.maximum(floors, DEVIATIONS * typical_deviation(effects[~unclear]))
        steps = self._hosts.observe(snapshot, effects, floors, degrees)
        self._added += steps
        return np.nan_to_num(effects), steps

    def _find_routes(self, snapshot: int, link: Ints, changes: LinkList, limits: Floats) -> None:
        moves = self._pairs.observe(snapshot, link, changes.rtt / self._scale, limits / self._scale)
        self._routes.release(snapshot, link[moves.back])
        self._routes.find(snapshot, "slower", link, changes, moves.left & (changes.rtt > 0))
        self._routes.find(snapshot, "faster", link, changes, moves.left & (changes.rtt < 0))

    def conclude(self) -> Timeline:
        series = self._series
        scattered, since = self._pairs.conclude(self._routes.held)
        of_hosts = np.maximum(self._hosts.since(len(series)), self._network.since(len(series)))
        since = np.maximum.reduce([since, of_hosts[series.first], of_hosts[series.second]])
        since[since == 1] = 0  # One early value does not move a median.
        events = [*self._network.events, *self._routes.events, *scattered]
        events += _crowds(self._hosts.events + self._presence.events)
        events.sort(key=lambda event: (event.end is not None, not event.is_fault, -event.impact))
        return Timeline(events, since, self._levels)


def _by_chance(noise: Floats, pairs: Ints) -> Floats:
    """The most that the noise of pairs gives their median, which is 1.25x as noisy as a mean."""
    return DEVIATIONS * 1.25 * noise / np.sqrt(np.maximum(pairs, 1))


def _common_shift(excess: Floats, expected: Floats) -> tuple[Floats, float]:
    """The ms by which each link follows all others, and the ratio if they move in proportion."""
    some, of = sample(excess), sample(expected)
    ms, share = np.median(some), float(np.median(some / of))
    if np.median(abs(some - share * of)) < np.median(abs(some - ms)):
        return share * expected, 1 + share
    return np.full(len(excess), ms), 1


def _common_noise(excess: Floats, shift: Floats, expected: Floats, estimated: Bools) -> Floats:
    """What links of this length deviate by just now, with the shift or without it.

    Estimates are far less exact than a link's own past, so each kind has its own figure.
    """
    excess, shift, of, kinds = map(sample, (excess, shift, expected, estimated))
    own, rough = (
        min(typical_deviation(((excess - ms) / of)[kind]) for ms in (shift, 0))
        for kind in (~kinds, kinds)
    )
    return np.where(estimated, rough, own) * expected


def _do_not_follow(excess: Floats, effect: Floats, noise: Floats, limits: Floats) -> Bools:
    """Which links clearly stayed put, or went so far that they may have dragged a median along."""
    moved, size = np.sign(effect) * excess, abs(effect)
    stayed = moved < np.minimum(size / 2, limits) - 2 * noise
    return stayed | ((size < limits) & (moved > size + limits))


def _crowds(events: list[Event]) -> Iterator[Event]:
    """Hosts that changed alike at the same times, as behind one switch, become one event."""
    together = defaultdict(list)
    for event in events:
        if event.cause == "host":
            together[event.change, event.start, event.end].append(event)
        else:
            yield event
    for (change, _, _), alike in together.items():
        alike.sort(key=lambda event: abs(event.ms))
        sizes = np.array([abs(e.ms) if change in ("slower", "faster") else 0 for e in alike])
        start = 0
        while start < len(alike):
            stop = int(sizes.searchsorted(_ALIKE * sizes[start], side="right"))
            crowd = alike[start : stop if stop - start >= _CROWD else start + 1]
            yield replace(
                crowd[len(crowd) // 2],
                hosts=np.sort(np.concatenate([event.hosts for event in crowd])),
                pairs=sum(event.pairs for event in crowd),
                kept=sum(event.kept for event in crowd),
            )
            start += len(crowd)
