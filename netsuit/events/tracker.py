"""The events of one signal: it follows those that are open, and opens those that are new."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from netsuit.events import scattered
from netsuit.events.arrays import median, sample
from netsuit.events.baselines import LEARNED
from netsuit.events.blocks import Finding, Search
from netsuit.events.chance import MARK, Chance
from netsuit.events.event import RECURS_WITHIN, Effect, Event, Moment, Point
from netsuit.events.memory import Memory
from netsuit.events.mesh import Block, ends_of
from netsuit.events.past import REMEMBERED, Past
from netsuit.events.signals import VOTE, Signal
from netsuit.network.arrays import Bools, Ints

Trend = Literal["slower", "faster", "unsteady", "lossy"]
MEASURES: dict[Trend, str] = {
    "lossy": "loss",
    "unsteady": "jitter",
    "slower": "rtt",
    "faster": "rtt",
}
# Gives the id of an event from its trend, its start and its hosts.
Namer = Callable[[Trend, Moment, Block], str]

# A change too small for one snapshot shows in a running mean, in which the latest has this weight.
_LATEST_WEIGHT = 0.25
# Directions are lost from this share of their pings, or of themselves if they left no trace.
_ALL_PINGS, _MOST_DIRECTIONS = 0.95, 0.75
# Marks a direction as in an event, where nothing more is known of its share.
_SOME = 1e-9
_WIDEST_FIRST = ("network", "host", "route")


@dataclass(eq=False)
class Tracker:
    """`events` are those that are open or may come back. The others are in the `archive`."""

    trend: Trend
    chance: Chance
    events: list[Event] = field(default_factory=list)
    archive: list[Event] = field(default_factory=list)

    def observe(
        self, signal: Signal, memory: Memory, recent: Sequence[Past], name: Namer
    ) -> Floats:
        """The size of the events on each direction. They are taken out of the `signal`."""
        mesh, now = recent[-1].mesh, recent[-1].moment
        odds = self.chance.odds(memory, mesh, signal.background)
        work = _Round(self, Search(signal, mesh, odds), memory, recent, name)
        blocks = [each for each in self.events if each.is_open and each.block.cause != "pairs"]
        for event in sorted(blocks, key=lambda event: _WIDEST_FIRST.index(event.block.cause)):
            work.follow(event)
        evidence, counted = signal.evidence(), (work.sizes == 0) & ~np.isnan(signal.excess)
        marked = evidence > MARK
        for finding in work.search.findings(evidence):
            work.open(finding)
        work.search_the_mean()

        changed = scattered.observe(
            self.chance, memory, mesh, signal, odds, evidence > 0, now.snapshot
        )
        # A pair that changes for a few snapshots may well do so again.
        lasting = changed & (memory[f"{self.trend}.since"] < now.snapshot - RECURS_WITHIN)
        self.chance.learn(
            memory, mesh, marked, counted & ~lasting & ((work.sizes == 0) | work.on_routes)
        )
        work.sizes[changed] += _SOME
        return work.sizes

    def conclude(self, signal: Signal, memory: Memory, recent: Sequence[Past], name: Namer) -> None:
        """Once the whole `memory` has this snapshot, as not every snapshot probes every pair."""
        now, pairs = recent[-1].moment, scattered.listed(self.trend, memory)
        parts: dict[Effect, scattered.Pairs] = {self.trend: pairs}
        if self.trend == "lossy":
            dead = pairs.usual + pairs.size >= _MOST_DIRECTIONS * _ALL_PINGS
            parts = {"lost": pairs.only(dead), "lossy": pairs.only(~dead)}
        for effect, part in parts.items():
            self._list_pairs(effect, part, signal, recent, name)
        for event in self.events:
            if event.is_open or (event.end and now.snapshot - event.end.snapshot < REMEMBERED):
                event.record(self.point(event, recent[-1], signal))
        settled = [
            e for e in self.events if not e.is_open and not now.is_soon_after(e.end or e.start)
        ]
        if settled := [
            e for e in settled if now.snapshot - (e.end or e.start).snapshot >= REMEMBERED
        ]:
            self.archive += settled
            self.events = [event for event in self.events if event not in settled]

    def _list_pairs(
        self,
        effect: Effect,
        pairs: scattered.Pairs,
        signal: Signal,
        recent: Sequence[Past],
        name: Namer,
    ) -> None:
        now = recent[-1].moment
        own = (e for e in reversed(self.events) if e.kind == f"pairs-{effect}")
        event = next((e for e in own if not (e.accepted and e.is_fault)), None)
        if not len(pairs.keys):
            if event and event.is_open:
                event.end = now
            return
        ends = ends_of(pairs.keys)
        block = Block("pairs", np.union1d(*ends), keys=pairs.keys)
        first = int(pairs.since.min())
        start = next(past.moment for past in recent if past.moment.snapshot >= first)
        leader = event.block.keys[0] if event else -1
        if event and not event.is_open:
            is_back = np.isin(pairs.keys, event.block.keys).any() or not event.is_fault
            is_back = is_back and start.is_soon_after(event.end or event.start)
            event = event.reopened(start) if is_back else None
        if not event:
            event = Event(
                name(self.trend, start, block), effect, block, start, 0, since=start.snapshot
            )
            self.events.append(event)
            leader = -1
        event.block, event.usuals, event.sizes = block, pairs.usual, pairs.size
        event.pairs = len(np.unique(np.minimum(*ends) << 32 | np.maximum(*ends)))
        event.usual = float(pairs.usual[0])
        if leader != pairs.keys[0]:
            event.trace, event.size, event.peak = [], 0, 0
            self.look_back(event, recent, signal, max(event.since, int(pairs.since[0])))
        event.resize(float(pairs.size[0]))

    def point(self, event: Event, past: Past, signal: Signal) -> Point:
        block = event.block
        block = replace(block, keys=block.keys[:1]) if block.cause == "pairs" else block
        level = event.usual + past.level(block, MEASURES[self.trend], signal)
        return Point(past.moment, level, event.end is None)

    def look_back(self, event: Event, recent: Sequence[Past], signal: Signal, since: int) -> None:
        """Complete its trace up to the snapshot before this one."""
        event.trace = [each for each in event.trace if each.moment.snapshot < since]
        traced = event.trace[-1].moment.snapshot if event.trace else -1
        for past in recent[:-1]:
            if (snapshot := past.moment.snapshot) > traced:
                event.record(self.point(event, past, signal)._replace(during=snapshot >= since))


class _Round:
    """One tracker's work on the blocks of one snapshot."""

    def __init__(
        self, tracker: Tracker, search: Search, memory: Memory, recent: Sequence[Past], name: Namer
    ) -> None:
        self.search, self._tracker, self._memory = search, tracker, memory
        self._signal, self._mesh = search.signal, search.mesh
        self._recent, self._now, self._name = recent, recent[-1].moment, name
        self.sizes = np.zeros(len(search.mesh), np.float32)
        self.on_routes = np.zeros(len(search.mesh), bool)

    def follow(self, event: Event) -> None:
        event.block = self.search.redirected(event.block, event.size)
        signal, at = self._signal, self._mesh.within(event.block)
        votes = signal.votes(at, event.size)
        common = signal.common * (event.block.cause == "network")
        holds = common > 0 and common > signal.least("network", at) / 2
        event.doubt = 0 if holds else max(0, event.doubt - float(votes.sum()))
        size = common + signal.level(signal.excess[at])
        # What has faded to well below the least change is gone, however surely it is still there.
        if event.doubt >= VOTE or (
            not event.doubt and size < signal.least(event.block.cause, at) / 2
        ):
            event.end = self._now
            self._name_effect(event, event.peak)
            return
        if not event.doubt and not np.isnan(size):
            event.block = self.search.revised(event.block, at, votes, event.size)
            at = self._mesh.within(event.block)
            self._measure(event, at, common + signal.level(signal.excess[at]))
        self._explain(event.block, at, event.size, event.scatter)

    def _measure(self, event: Event, at: Ints, size: float) -> None:
        signal = self._signal
        if abs(size - event.size) < 2.5 * signal.error(at):
            size = event.size + (size - event.size) / min(self._now.snapshot - event.since + 1, 4)
        event.resize(size)
        event.scatter = signal.scatter(at)
        event.pairs = self._mesh.pairs(at)
        event.unmeasured = self._is_unmeasured(at, event.size)
        self._name_effect(event, event.size)

    def _is_unmeasured(self, at: Ints, size: float) -> bool:
        """Whether most of a loss is of directions that left no trace."""
        return bool(np.count_nonzero(self._signal.absent[at]) > 0.75 * size * len(at))

    def _name_effect(self, event: Event, size: float) -> None:
        if self._tracker.trend == "lossy":
            is_lost = event.unmeasured or event.usual + size >= _ALL_PINGS
            event.effect = "lost" if is_lost else "lossy"

    def _explain(self, block: Block, at: Ints, size: float, scatter: float) -> None:
        signal = self._signal
        if block.cause == "network":
            size, signal.common = size - signal.common, 0
            if size < signal.least("host", at):
                return
        signal.explain(at, size, scatter)
        self.sizes[at] += size
        if block.cause == "host" and len(block.hosts) > 1:
            signal.explain(inner := self._mesh.among(block.hosts), 2 * size, scatter)
            self.sizes[inner] += _SOME

    def open(self, finding: Finding) -> None:
        _, block, size = finding
        signal, tracker, at = self._signal, self._tracker, self._mesh.within(block)
        usual, scatter = median(signal.usual[sample(at)]), signal.scatter(at)
        # Gaps in a matrix are not lost pings. They count only where little else is left.
        if not self._is_unmeasured(at, size) or usual + size >= _MOST_DIRECTIONS:
            start = self._start(block, size)
            if event := self._joined(block, size):
                event.pairs += self._mesh.pairs(at)
            else:
                event = self._recurring(block, size, start)
                if not event:
                    name = self._name(tracker.trend, start, block)
                    event = Event(name, tracker.trend, block, start, 0, usual, since=start.snapshot)
                    tracker.events.append(event)
                event.block = block
                tracker.look_back(event, self._recent, signal, event.since)
                self._measure(event, at, size)
        self._explain(block, at, size, scatter)
        scattered.release(tracker.trend, self._memory, at)
        self.on_routes[at] |= block.cause == "route"

    def _start(self, block: Block, size: float) -> Moment:
        """The snapshot from which on the block has been nearer to its present level."""
        measure, sign = MEASURES[self._tracker.trend], -1 if self._tracker.trend == "faster" else 1
        levels = sign * np.array(
            [past.level(block, measure, self._signal) for past in self._recent]
        )
        nearer = np.nan_to_num(np.clip((levels - levels[-1]) / size + 0.5, -0.5, 0.5), nan=-0.1)
        return self._recent[-1 - int(nearer[::-1].cumsum().argmax())].moment

    def _joined(self, block: Block, size: float) -> Event | None:
        """The open event that this is a further part of, if any."""
        for event in self._tracker.events:
            old = event.block
            if not event.is_open or old.cause != block.cause or not 0.5 < size / event.size < 2:
                continue
            for new in (block, block.flipped)[: 1 + (block.cause == "route")]:
                if new.direction == old.direction and (whole := self._union(old, new, size)):
                    event.block = whole
                    return event
        return None

    def _union(self, old: Block, new: Block, size: float) -> Block | None:
        hosts, others = np.union1d(old.hosts, new.hosts), np.union1d(old.others, new.others)
        if old.cause == "host":
            # Behind one switch, the pairs among them have not changed.
            between = self._mesh.within(Block("route", new.hosts, old.hosts))
            return (
                replace(old, hosts=hosts) if self._signal.votes(between, size).sum() < 0 else None
            )
        whole = self.search.classified(hosts, others, old.direction)
        parts = np.union1d(self._mesh.within(old), self._mesh.within(new))
        is_full = old.cause == "route" and len(parts) >= 0.8 * len(self._mesh.within(whole))
        return whole if is_full else None

    def _recurring(self, block: Block, size: float, start: Moment) -> Event | None:
        for event in reversed(self._tracker.events):
            if event.end and not event.accepted and start.is_soon_after(event.end):
                is_alike = event.end == self._now or event.size / 3 < size < 3 * event.peak
                if is_alike and event.block.resembles(block):
                    return event.reopened(start)
        return None

    def search_the_mean(self) -> None:
        signal, mean = self._signal, self._memory[f"{self._tracker.trend}.mean"]
        step = _LATEST_WEIGHT * (signal.tamed() - mean)
        mean += np.where(np.isnan(step) | ~signal.exact, 0, step)
        if (learned := min(self._now.snapshot, LEARNED)) < 3:
            return
        unknown = np.isnan(signal.excess) | (self._memory[f"{self._tracker.trend}.named"] > 0)
        # The error of a sound level is the same in every snapshot, so it does not average out.
        snapshots = (1 + 1 / learned) / (_LATEST_WEIGHT / (2 - _LATEST_WEIGHT) + 1 / learned)
        slow = signal.averaged(np.where(unknown, np.nan, mean), snapshots)
        slow.common = 0
        for finding in replace(self.search, signal=slow).findings(slow.evidence()):
            at = self._mesh.within(finding.block)
            size = signal.level(signal.excess[at])
            if size > finding.size / 2 and size >= signal.least(finding.block.cause, at):
                self.open(finding._replace(size=size))
            slow.explain(at, 2 * finding.size, 0)
