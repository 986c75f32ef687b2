"""The three signals of each snapshot, from its probes to its events."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from netsuit.events import losses, scattered
from netsuit.events.baselines import Gauge, Limits
from netsuit.events.chance import Chance
from netsuit.events.event import Event, Moment
from netsuit.events.hosts import Layout, Levels
from netsuit.events.ledger import MEASURES, Ledger, NewId, Scene, Trend
from netsuit.events.memory import Memory
from netsuit.events.mesh import Mesh
from netsuit.events.past import REMEMBERED, Past
from netsuit.events.probes import Probes
from netsuit.events.signals import Delay, Signal
from netsuit.events.tracker import Tracker
from netsuit.network.arrays import Bools, Floats, Ints

# Good news is the new normal after so many snapshots, or once it has outlasted what came before.
_SETTLES = 5
# A host's change must be so many times its wobble.
_WOBBLES = 4

# Takes a trend, its signal and the values, and gives the size of the events on each direction.
_Track = Callable[[Trend, Signal, Floats], Floats]


@dataclass(eq=False)
class Detector:
    """`memory` has every direction that is known. Hosts are numbers here."""

    memory: Memory = field(default_factory=Memory)
    rtt: Gauge = field(default_factory=lambda: Gauge("rtt"))
    jitter: Gauge = field(default_factory=lambda: Gauge("jitter"))
    ledgers: dict[Trend, Ledger] = field(
        default_factory=lambda: {trend: Ledger(trend, Chance(trend)) for trend in MEASURES}
    )
    levels: Levels = field(default_factory=Levels)
    layout: Layout = field(default_factory=Layout)
    limits: Limits = field(default_factory=lambda: Limits(1, 0))
    recent: list[Past] = field(default_factory=list)

    def observe(
        self, now: Moment, mesh: Mesh, probes: Probes, absent: Bools, veterans: Bools, new_id: NewId
    ) -> None:
        """`absent` directions should have been probed. `veterans` are the hosts known before."""
        rows = self.memory.find(mesh.keys)
        memory = self.memory if len(rows) == len(self.memory.keys) else self.memory.rows(rows)
        past, scenes = Past(now, mesh, {}, {}), {}
        self.recent = [*self.recent[-REMEMBERED:], past]
        if (probes.rtt > 0).any():
            self.limits = Limits.of(probes.rtt)

        def track(trend: Trend, signal: Signal, values: Floats) -> Floats:
            if (measure := MEASURES[trend]) not in past.excess:
                past.excess[measure], past.common[measure] = _excess(signal, values), signal.common
            scenes[trend] = Scene(signal, self.recent, new_id)
            return Tracker(self.ledgers[trend], scenes[trend], memory).observe()

        loss = losses.read(memory, mesh, probes, absent)
        held = track("lossy", loss, probes.sent) > 0
        losses.learn(memory, probes, absent, held & loss.exact)
        memory["probed"][~absent | held] = now.snapshot
        rtt = self.rtt.read(memory, probes.rtt, self._usual_rtt(memory, veterans), self.limits)
        self._follow_delays(memory, probes, rtt, track)

        if memory is not self.memory:
            self.memory.store(rows, memory)
        for trend, scene in scenes.items():
            self.ledgers[trend].conclude(scene, scattered.listed(trend, self.memory))
        for event in self.ledgers["faster"].open:
            if now.snapshot - event.since >= min(_SETTLES - 1, event.since):
                self.accept("faster", event, mesh.hosts)

    def _follow_delays(self, memory: Memory, probes: Probes, rtt: Delay, track: _Track) -> None:
        now, mesh, common = self.recent[-1].moment, self.recent[-1].mesh, rtt.common
        levels = self.levels.record(now.snapshot, mesh, _excess(rtt, probes.rtt), common)
        np.maximum(rtt.floor, _WOBBLES * mesh.larger_end(self.levels.wobble(levels)), out=rtt.floor)
        if not np.isnan(probes.jitter).all():
            jitter = self.jitter.read(memory, probes.jitter, self.jitter.sound(memory), self.limits)
            # The RTT of pings that scatter more than usual is that much less certain.
            rtt.noise = np.hypot(rtt.noise, np.fmax(jitter.excess, 0))
            unsteady = track("unsteady", jitter, probes.jitter)
            self._rebase("jitter", *self.jitter.learn(memory, probes.jitter, jitter, unsteady))
        slower = track("slower", rtt, probes.rtt)
        spikes = rtt.excess > np.maximum(3 * rtt.noise, rtt.floor)
        reverse = replace(rtt, excess=-rtt.excess, common=-common, background=spikes)
        faster = track("faster", reverse, probes.rtt)
        self._rebase("rtt", *self.rtt.learn(memory, probes.rtt, rtt, slower - faster))
        self.levels.learn(levels, mesh, slower)

    def _usual_rtt(self, memory: Memory, veterans: Bools) -> Floats:
        """The sound levels, and estimates where most directions are probed for the first time."""
        now, mesh, usual = self.recent[-1].moment, self.recent[-1].mesh, self.rtt.sound(memory)
        unseen = np.flatnonzero(np.isnan(usual))
        unseen = unseen[veterans[mesh.source[unseen]] & veterans[mesh.target[unseen]]]
        if 2 * len(unseen) > len(mesh):
            if (
                now.snapshot >= self.layout.due
                and ((sound := self.rtt.sound(self.memory)) > 0).any()
            ):
                self.layout.fit(now.snapshot, Mesh(mesh.hosts, self.memory.keys), sound)
            usual[unseen] = self.layout.estimates(Mesh(mesh.hosts, mesh.keys[unseen]))
        return usual

    def _rebase(self, measure: str, keys: Ints, shifts: Floats | float) -> None:
        for past in self.recent:
            past.rebase(measure, keys, shifts)

    def accept(self, trend: Trend, event: Event, hosts: int) -> Ints:
        """Make it the sound level. Returns the rows of directions that are better forgotten."""
        memory, block, mesh = self.memory, event.block, Mesh(hosts, self.memory.keys)
        at = mesh.within(block)
        at = np.r_[at, mesh.among(block.hosts)] if block.cause == "host" else at
        sizes = (
            memory[f"{trend}.size"][at] if block.cause == "pairs" else np.full(len(at), event.size)
        )
        scattered.release(trend, memory, at)
        event.accepted = True
        gauge = self.jitter if trend == "unsteady" else self.rtt
        if trend == "lossy":
            losses.accept(memory, at, sizes, unmeasured=event.unmeasured)
        elif block.cause == "network" and (gauge.ms or gauge.share):
            gauge.accept_common(memory)
            common = self.recent[-1].common.get(gauge.name, 0)
            for past in self.recent:
                past.common[gauge.name] = past.common.get(gauge.name, 0) - common
            return at[:0]
        else:
            sizes = gauge.accept(memory, at, -sizes if trend == "faster" else sizes, event.scatter)
        self._rebase(MEASURES[trend], memory.keys[at], sizes)
        return at[sizes >= 0.9 * event.size] if event.effect == "lost" else at[:0]


def _excess(signal: Signal, values: Floats) -> Floats:
    """A copy. In the first snapshot, the values are the level."""
    return 0 * values if np.isnan(signal.excess).all() else signal.excess.copy()
