"""The events of one signal: their identity from snapshot to snapshot, and their traces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from netsuit.events.chance import Chance
from netsuit.events.event import Event, Moment, Point
from netsuit.events.mesh import Block, ends_of
from netsuit.events.past import REMEMBERED, Past
from netsuit.events.scattered import Pairs
from netsuit.events.signals import Signal

Trend = Literal["slower", "faster", "unsteady", "lossy"]
MEASURES: dict[Trend, str] = {
    "lossy": "loss",
    "unsteady": "jitter",
    "slower": "rtt",
    "faster": "rtt",
}
# Gives the id of an event from its trend, its start and its block.
NewId = Callable[[Trend, Moment, Block], str]
# Scattered pairs are lost from this share of their pings.
_DEAD = 0.9


class Scene(NamedTuple):
    """A signal in the last of the `recent` snapshots."""

    signal: Signal
    recent: Sequence[Past]
    new_id: NewId

    @property
    def now(self) -> Moment:
        return self.recent[-1].moment


@dataclass(eq=False)
class Ledger:
    """`events` are those that are open or may come back. The others are in the `archive`."""

    trend: Trend
    chance: Chance
    events: list[Event] = field(default_factory=list)
    archive: list[Event] = field(default_factory=list)

    @property
    def open(self) -> list[Event]:
        return [event for event in self.events if event.is_open]

    def enter(self, scene: Scene, block: Block, size: float) -> Event:
        """The event of a block that has just been found: one that is back, or a new one."""
        start = self._start(scene, block, size)
        for event in reversed(self.events):
            if event.end and not event.accepted and start.is_soon_after(event.end):
                is_alike = event.end == scene.now or event.size / 3 < size < 3 * event.peak
                if is_alike and event.block.resembles(block):
                    event.reopen(start)
                    break
        else:
            event = self._new(scene, block, start)
        event.block = block
        self._look_back(scene, event, event.since)
        return event

    def _new(self, scene: Scene, block: Block, start: Moment) -> Event:
        event_id = scene.new_id(self.trend, start, block)
        self.events.append(Event(event_id, self.trend, block, start, since=start.snapshot))
        return self.events[-1]

    def _start(self, scene: Scene, block: Block, size: float) -> Moment:
        """The snapshot from which on the block has been nearer to its present level."""
        levels = np.array([self._level(scene, past, block) for past in scene.recent])
        shares = (levels - levels[-1]) / (-size if self.trend == "faster" else size)
        error = scene.signal.error(scene.recent[-1].mesh.within(block))
        # One snapshot that is clearly as before outweighs all that came earlier.
        evidence = np.minimum(shares + 0.5, 0.5) * (size / max(error, size / 10) / 2) ** 2
        nearer = np.nan_to_num(np.minimum(evidence, 1), nan=-0.1)[1:]
        return (
            scene.recent[-1 - int(nearer[::-1].cumsum().argmax())].moment
            if len(nearer)
            else scene.now
        )

    def _level(self, scene: Scene, past: Past, block: Block) -> float:
        block = replace(block, keys=block.keys[:1]) if block.cause == "pairs" else block
        return past.level(block, MEASURES[self.trend], scene.signal)

    def _record(self, scene: Scene, event: Event, past: Past, *, during: bool) -> None:
        event.record(Point(past.moment, self._level(scene, past, event.block), during))

    def _look_back(self, scene: Scene, event: Event, since: int) -> None:
        """Complete its trace up to the snapshot before this one."""
        event.trace = [each for each in event.trace if each.moment.snapshot < since]
        traced = event.trace[-1].moment.snapshot if event.trace else -1
        for past in scene.recent[:-1]:
            if (snapshot := past.moment.snapshot) > traced:
                self._record(scene, event, past, during=snapshot >= since)

    def conclude(self, scene: Scene, pairs: Pairs) -> None:
        """End a snapshot, in which these scattered `pairs` have changed."""
        self._list_pairs(scene, pairs)
        for event in [*self.events]:
            last = event.end or event.start
            if event.is_open or scene.now.snapshot - last.snapshot < REMEMBERED:
                if not event.accepted:
                    self._record(scene, event, scene.recent[-1], during=event.is_open)
            elif not scene.now.is_soon_after(last):
                self.events.remove(event)
                self.archive.append(event)

    def _list_pairs(self, scene: Scene, pairs: Pairs) -> None:
        """They are one event, whose size and trace are those of the largest."""
        own = (e for e in reversed(self.events) if e.block.cause == "pairs")
        event = next((e for e in own if not (e.accepted and e.is_fault)), None)
        if not len(pairs.keys):
            if event and event.is_open:
                event.end = scene.now
            return
        ends = ends_of(pairs.keys)
        block = Block("pairs", np.union1d(*ends), keys=pairs.keys)
        start = next(p.moment for p in scene.recent if p.moment.snapshot >= pairs.since.min())
        if event and not event.is_open:
            is_back = np.isin(pairs.keys, event.block.keys).any() or not event.is_fault
            if is_back and start.is_soon_after(event.end or event.start):
                event.reopen(start)
        if not (event and event.is_open):
            event = self._new(scene, block, start)
        has_new_leader = not event.trace or event.block.keys[0] != pairs.keys[0]
        event.block, event.usuals, event.sizes = block, pairs.usual, pairs.size
        event.pairs = len(np.unique(np.minimum(*ends) << 32 | np.maximum(*ends)))
        event.usual = float(pairs.usual[0])
        if has_new_leader:
            event.trace, event.size, event.peak = [], 0, 0
            self._look_back(scene, event, int(pairs.since[0]))
        event.resize(float(pairs.size[0]))
        if self.trend == "lossy":
            event.effect = "lost" if event.usual + event.size >= _DEAD else "lossy"
