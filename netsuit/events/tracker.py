"""One signal in one snapshot: follow the events that are open, and open those that are new."""

from dataclasses import replace

import numpy as np

from netsuit.events import revising, scattered
from netsuit.events.arrays import median, sample
from netsuit.events.baselines import LEARNED
from netsuit.events.blocks import MOST, Finding, Search
from netsuit.events.chance import MARK
from netsuit.events.event import RECURS_WITHIN, Event
from netsuit.events.ledger import MEASURES, Ledger, Scene
from netsuit.events.memory import Memory
from netsuit.events.mesh import Block
from netsuit.events.signals import VOTE, Delay
from netsuit.network.arrays import Floats, Ints

# A change too small for one snapshot shows in a running mean, in which the latest has this weight.
_LATEST_WEIGHT = 0.25
# Directions are lost from this share of their pings.
_ALL_PINGS = 0.95
_MANY_GAPS = 0.3
# Marks a direction as in an event, where nothing more is known of its share.
_SOME = 1e-9
_WIDEST_FIRST = ("network", "host", "route")


class Tracker:
    """What events explain is taken out of the signal, so that the search sees only what is new."""

    def __init__(self, ledger: Ledger, scene: Scene, memory: Memory) -> None:
        self._ledger, self._scene, self._memory = ledger, scene, memory
        self._signal, self._mesh = scene.signal, scene.recent[-1].mesh
        odds = ledger.chance.odds(memory, self._mesh, scene.signal.background)
        self._search = Search(self._signal, self._mesh, odds)
        self._sizes = np.zeros(len(self._mesh), np.float32)

    def _column(self, name: str) -> Floats:
        return self._memory[f"{self._ledger.trend}.{name}"]

    def observe(self) -> Floats:
        """The size of the events on each direction."""
        signal, chance, now = self._signal, self._ledger.chance, self._scene.now.snapshot
        whole = signal.excess.copy()
        blocks = [event for event in self._ledger.open if event.block.cause != "pairs"]
        for event in sorted(blocks, key=lambda event: _WIDEST_FIRST.index(event.block.cause)):
            self._follow(event)
        followed = np.flatnonzero(self._sizes)
        taken = self._take_own_shares(followed)
        for event in blocks:
            if event.is_open and event.block.cause == "route":
                self._extend(event, revising.extended(self._search, event.block, event.size))
        evidence = signal.evidence()
        for finding in self._search.findings(evidence):
            self._open(finding)
        self._search_the_mean()
        changed = scattered.observe(chance, self._memory, self._search, evidence > 0, whole, now)
        self._learn_own_shares(followed, taken)

        # A pair that changes for a moment may well do so again.
        counted = (self._sizes == 0) & ~np.isnan(signal.excess)
        if len(changed):
            counted[changed[self._column("since")[changed] < now - RECURS_WITHIN]] = False
        chance.learn(self._memory, self._mesh, (evidence > MARK) | signal.absent, counted)
        self._sizes[changed] += _SOME
        return self._sizes

    def _follow(self, event: Event) -> None:
        event.block = revising.redirected(self._search, event.block, event.size)
        signal, at, cause = self._signal, self._mesh.within(event.block), event.block.cause
        votes, least = signal.votes(at, event.size), signal.least(cause, at)
        common = signal.common * (cause == "network")
        event.doubt = 0 if common > least / 2 else max(0, event.doubt - float(votes.sum()))
        size = common + signal.level(signal.excess[at])
        # What has faded to well below the least change is gone, however surely it is still there.
        if event.doubt >= VOTE or (not event.doubt and size < min(least, event.peak) / 2):
            event.end = self._scene.now
            self._name_loss(event, event.peak)
            return
        if not event.doubt and not np.isnan(size):
            event.block = revising.pruned(self._search, event.block, at, votes)
            at = self._mesh.within(event.block)
            self._measure(event, at, common + signal.level(signal.excess[at]))
        self._explain(event.block, at, event.size, event.scatter)

    def _extend(self, event: Event, block: Block) -> None:
        if block is not event.block:
            at = self._mesh.within(block)
            added = np.setdiff1d(at, self._mesh.within(event.block))
            event.block, event.pairs = block, self._mesh.pairs(at)
            self._explain(block, added, event.size, event.scatter)

    def _measure(self, event: Event, at: Ints, size: float) -> None:
        signal = self._signal
        if event.size and abs(size - event.size) < 2.5 * signal.error(at):
            snapshots = min(self._scene.now.snapshot - event.since + 1, 1 / _LATEST_WEIGHT)
            size = event.size + (size - event.size) / snapshots
        event.resize(size)
        event.usual = median(signal.usual[sample(at)])
        event.scatter, event.pairs = signal.scatter(at), self._mesh.pairs(at)
        event.unmeasured = self._is_unmeasured(at, event.size)
        self._name_loss(event, event.size)

    def _is_unmeasured(self, at: Ints, size: float) -> bool:
        """Whether most of a loss is of directions that left no trace."""
        return bool(np.count_nonzero(self._signal.absent[at]) > MOST * size * len(at))

    def _name_loss(self, event: Event, size: float) -> None:
        if self._ledger.trend == "lossy":
            is_lost = event.usual + size >= (MOST if event.unmeasured else _ALL_PINGS)
            event.effect = "lost" if is_lost else "lossy"

    def _explain(self, block: Block, at: Ints, size: float, scatter: float) -> None:
        signal = self._signal
        if block.cause == "network":
            size, signal.common = size - signal.common, 0
            if size < signal.least("host", at):
                return
        signal.explain(at, size, scatter)
        self._sizes[at] += size
        if block.cause == "host" and len(block.hosts) > 1:
            signal.explain(inner := self._mesh.among(block.hosts), 2 * size, scatter)
            self._sizes[inner] += _SOME

    def _take_own_shares(self, at: Ints) -> Floats:
        """An event moves some of its directions by more than its size, which is no news."""
        if not (len(at) and isinstance(self._signal, Delay)):
            return np.zeros(len(at))
        taken = np.clip(self._signal.excess[at], 0, self._column("share")[at])
        self._signal.excess[at] -= taken
        return taken

    def _learn_own_shares(self, followed: Ints, taken: Floats) -> None:
        if not (isinstance(self._signal, Delay) and len(held := np.flatnonzero(self._sizes))):
            return
        shares, left = self._column("share"), self._signal.excess
        step = _LATEST_WEIGHT * np.nan_to_num(left[followed] + taken - shares[followed])
        earlier = shares[followed] + step * (self._column("run")[followed] == 0)
        # What stands out from the event's scatter is a change of that pair's own.
        shares[held] = np.minimum(np.fmax(left[held], 0), 2 * self._signal.floor[held])
        shares[followed] = np.maximum(earlier, 0)

    def _open(self, finding: Finding) -> None:
        _, block, size = finding
        signal, at = self._signal, self._mesh.within(block)
        # A matrix may have a few more gaps than usual, which are not lost pings.
        if self._is_unmeasured(at, size) and size < _MANY_GAPS:
            return
        if not any(self._joins(event, block, size) for event in self._ledger.open):
            self._measure(self._ledger.enter(self._scene, block, size), at, size)
        # Until the shares of its directions are known, a further change must stand well out.
        self._explain(block, at, size, 3 * signal.scatter(at))
        scattered.release(self._ledger.trend, self._memory, at)

    def _joins(self, event: Event, new: Block, size: float) -> bool:
        """Whether it is a further part of an open event, which then takes it in."""
        old, whole = event.block, None
        if old.cause != new.cause or not 1 / revising.ALIKE < size / event.size < revising.ALIKE:
            return False
        if old.cause == "route":
            whole = revising.united(self._search, old, new)
        elif old.cause == "host" and old.direction == new.direction:
            # Behind one switch, the pairs among them have not changed.
            between, measure = Block("route", new.hosts, old.hosts), MEASURES[self._ledger.trend]
            if abs(self._scene.recent[-1].level(between, measure, self._signal)) < size / 4:
                whole = replace(old, hosts=np.union1d(old.hosts, new.hosts))
        if whole:
            event.block, event.pairs = whole, self._mesh.pairs(self._mesh.within(whole))
        return bool(whole)

    def _search_the_mean(self) -> None:
        signal, mean = self._signal, self._column("mean")
        step = _LATEST_WEIGHT * (signal.tamed() - mean)
        unknown = np.isnan(step) | ~signal.exact | (self._column("named") > 0)
        step[unknown] = 0
        mean += step
        if (learned := min(self._scene.now.snapshot, LEARNED)) < 3:
            return
        # The error of a sound level is the same in every snapshot, so it does not average out.
        snapshots = (1 + 1 / learned) / (_LATEST_WEIGHT / (2 - _LATEST_WEIGHT) + 1 / learned)
        slow = signal.averaged(np.where(unknown, np.nan, mean), snapshots)
        slow.common = 0
        for finding in replace(self._search, signal=slow).findings(slow.evidence()):
            at = self._mesh.within(finding.block)
            size = signal.level(signal.excess[at])
            if size > finding.size / 2 and size >= signal.least(finding.block.cause, at):
                self._open(finding._replace(size=size))
            slow.explain(at, 2 * finding.size, 0)
