"""The pass over the snapshots. All that it keeps is bounded, however many they are."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from netsuit.events import scattered
from netsuit.events.arrays import Array
from netsuit.events.baselines import Gauge, Limits, accept_loss, learn_loss, read_loss
from netsuit.events.chance import Chance
from netsuit.events.event import Event, Moment
from netsuit.events.hosts import KEPT_LEVELS, Layout, Levels
from netsuit.events.ledger import MEASURES, Ledger, Scene, Trend
from netsuit.events.memory import Memory
from netsuit.events.mesh import Block, Mesh, ends_of, keys_of
from netsuit.events.past import REMEMBERED, Past
from netsuit.events.probes import Probes, missing
from netsuit.events.roster import WINDOW, Roster
from netsuit.events.signals import Signal
from netsuit.events.tracker import Tracker
from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.errors import InputError
from netsuit.network.history import History
from netsuit.network.hosts import Hosts
from netsuit.network.samples import Samples

# A direction that no snapshot has probed for so long is forgotten, unless it is in an event.
_DORMANT = 32
# Good news is the new normal after so many snapshots, or once it has outlasted what came before.
_SETTLES = 5
# A host's change must be so many times its wobble.
_WOBBLES = 4


@dataclass(eq=False)
class Watch:
    """Give it a whole series, or a snapshot at a time: its events are the same."""

    roster: Roster = field(default_factory=Roster)
    memory: Memory = field(default_factory=Memory)
    gauges: dict[str, Gauge] = field(
        default_factory=lambda: {n: Gauge(n) for n in ("rtt", "jitter")}
    )
    ledgers: dict[Trend, Ledger] = field(
        default_factory=lambda: {trend: Ledger(trend, Chance(trend)) for trend in MEASURES}
    )
    levels: Levels = field(default_factory=Levels)
    layout: Layout = field(default_factory=Layout)
    limits: Limits = field(default_factory=lambda: Limits(1, 0))
    recent: list[Past] = field(default_factory=list)
    # The latest snapshots, as far back as `levels` go.
    moments: list[Moment] = field(default_factory=list)
    arrivals: list[Event] = field(default_factory=list)
    # Until the two directions of some pair have differed, each pair is kept once.
    directed: bool = False
    # The hosts that have a direction in `memory`.
    active: Array = field(default_factory=lambda: np.zeros(0, bool))
    # How many past events are no longer listed, and the digest and the age of the latest files.
    unlisted: int = 0
    fingerprint: tuple[str, float] | None = None

    @property
    def snapshots(self) -> int:
        return self.moments[-1].snapshot + 1 if self.moments else 0

    @property
    def latest_time(self) -> float:
        """Of the snapshots that have one, or NaN."""
        return next((each.time for each in reversed(self.moments) if each.time), np.nan)

    @property
    def hosts(self) -> Hosts:
        return self.roster.hosts

    @property
    def events(self) -> list[Event]:
        """In the order of their rank. The troughs of a cycle are no events of their own."""
        found = [event for _, event in self._tracked()] + self.arrivals
        cycles = [
            e.block
            for e in found
            if e.effect == "slower" and e.spells > 1 and e.block.cause != "pairs"
        ]
        found = [
            e for e in found if e.effect != "faster" or not any(map(e.block.resembles, cycles))
        ]
        return sorted(found, key=lambda event: event.rank)

    def _tracked(self) -> Iterator[tuple[Ledger, Event]]:
        return ((t, event) for t in self.ledgers.values() for event in t.archive + t.events)

    def add(self, history: History) -> int:
        """Returns how many snapshots it took: not those that are no later than its latest."""
        numbers, before = self.roster.match(history.hosts), self.snapshots
        for snapshot, seconds in enumerate(history.series.times.tolist()):
            if not seconds <= self.latest_time:
                now = Moment(self.snapshots, None if np.isnan(seconds) else seconds)
                self.moments = [*self.moments[1 - KEPT_LEVELS :], now]
                samples = history.series.measured(snapshot)
                self._observe(now, self._numbered(samples, history.hosts, numbers))
        return self.snapshots - before

    def _numbered(self, samples: Samples, hosts: Hosts, numbers: Ints) -> Probes:
        """Without the hosts that have never answered, nor been answered."""
        if (numbers < 0).any():
            answered, heard = samples.counts[1] > 0, np.zeros(len(hosts), bool)
            heard[samples.source[answered]] = heard[samples.target[answered]] = True
            if len(new := np.flatnonzero(heard & (numbers < 0))):
                self.roster.admit(hosts, new, numbers, self._free_numbers(numbers[heard]))
                self.active = np.pad(self.active, (0, len(self.roster) - len(self.active)))
        samples.source, samples.target = numbers[samples.source], numbers[samples.target]
        if (numbers < 0).any():
            samples = samples.rows((samples.source >= 0) & (samples.target >= 0))
        probes, count = Probes.of(samples), len(self.roster)
        if not self.directed:
            if (pairs := probes.as_pairs(count)) is not None:
                return pairs
            self._tell_directions_apart()
        return probes.sorted(count)

    def _free_numbers(self, taken: Ints) -> Ints:
        """Of hosts that left long ago, and that no event names."""
        free = ~self.active & (self.roster.heard < self.snapshots - 1 - KEPT_LEVELS)
        free[taken[taken >= 0]] = False
        for event in self.events if free.any() else ():
            free[event.block.hosts] = free[event.block.others] = False
        return np.flatnonzero(free)

    def _tell_directions_apart(self) -> None:
        self.directed, one_way = True, self.memory.rows(np.arange(len(self.memory.keys)))
        reverse = keys_of(*ends_of(one_way.keys)[::-1])
        self.memory.add(np.sort(reverse))
        self.memory.store(self.memory.find(reverse), one_way)
        self.memory["expected"][:] = 0

    def _observe(self, now: Moment, probes: Probes) -> None:
        memory, veterans = self.memory, self.active.copy()
        rows = memory.find(probes.keys)
        if (unknown := rows < 0).any():
            # A direction that has never answered has no level to fall from.
            probes = probes.only(known := ~unknown | (probes.lost < probes.sent))
            rows = memory.add_to(rows[known], probes.keys)
        probes, rows = self._call_the_roll(now, probes, rows, veterans)
        if not len(memory.keys):
            return
        gaps = missing(memory, rows, veterans, self.directed)
        memory["expected"][:] = 0
        absent = np.zeros(len(rows), bool)
        if len(gaps):
            everything = np.union1d(rows, gaps)
            probes = probes.spread(memory.keys[everything], at := everything.searchsorted(rows))
            rows, absent = everything, np.ones(len(everything), bool)
            absent[at] = False
        part = memory if len(rows) == len(memory.keys) else memory.rows(rows)
        signals = self._judge(now, part, probes, absent, veterans)
        if part is not memory:
            memory.store(rows, part)
        for trend, signal in signals.items():
            self.ledgers[trend].conclude(
                Scene(signal, self.recent, self._id), scattered.listed(trend, memory)
            )
        for event in self.ledgers["faster"].events:
            if event.is_open and self.snapshots - event.since >= min(_SETTLES, event.since + 1):
                self._accept("faster", event)
        if now.snapshot % 8 == 0:
            self._forget(memory["probed"] < now.snapshot - _DORMANT)

    def _call_the_roll(
        self, now: Moment, probes: Probes, rows: Ints, veterans: Bools
    ) -> tuple[Probes, Ints]:
        """Welcome the hosts that are new, and retire those that left by turnover."""
        roster, degrees = self.roster, self._mesh(probes.keys).degrees
        new, unheard = (
            np.flatnonzero((degrees > 0) & ~veterans),
            np.flatnonzero((degrees == 0) & veterans),
        )
        self.active[new] = True
        left = int(np.count_nonzero(roster.heard[unheard] == now.snapshot - 1))
        roster.heard[degrees > 0] = now.snapshot
        if not veterans.any():
            return probes, rows
        roster.count(len(new), left)
        retired = unheard if len(rows) and roster.may_retire(len(unheard)) else unheard[:0]
        if len(retired):
            self._retire(retired)
            rows = self.memory.find(probes.keys)
        if roster.has_turnover:
            self.arrivals = [e for e in self.arrivals if e.start.snapshot <= now.snapshot - WINDOW]
        # In a thin sample, a host may have been missed until now.
        elif len(new := new[degrees[new] >= min(8, np.count_nonzero(veterans) / 2)]):
            for hosts in [new] if len(new) > 3 or len(retired) else new[:, None]:
                block, mesh = Block("host", hosts, retired), self._mesh(probes.keys)
                pairs = mesh.pairs(np.unique(mesh.of(hosts, "both")[0]))
                self.arrivals.append(
                    Event(
                        self._id("new", now, block),
                        "new",
                        block,
                        now,
                        pairs,
                        accepted=True,
                        since=now.snapshot,
                    )
                )
        return probes, rows

    def _retire(self, hosts: Ints) -> None:
        gone = Mesh(len(self.roster), self.memory.keys)
        self._forget(gone.larger_end(gone.mask(hosts)))
        for ledger in self.ledgers.values():
            for event in [each for each in ledger.events if each.is_open]:
                block = event.block
                if block.cause in ("host", "route"):
                    near, far = (np.setdiff1d(side, hosts) for side in (block.hosts, block.others))
                    if len(near) and (len(far) or block.cause == "host"):
                        event.block = replace(block, hosts=near, others=far)
                    elif event.unmeasured:
                        ledger.events.remove(event)  # It was turnover, before that was plain.
                    else:
                        event.end = self.moments[-1]

    def _forget(self, rows: Bools) -> None:
        if rows.any():
            self.memory.forget(rows)
            self.active = Mesh(len(self.roster), self.memory.keys).degrees > 0

    def _mesh(self, keys: Ints) -> Mesh:
        """The latest one if it is the same, as that knows its way around."""
        last = self.recent[-1].mesh if self.recent else None
        same = last and (last.hosts, last.directed) == (len(self.roster), self.directed)
        if last and same and np.array_equal(last.keys, keys):
            return last
        return Mesh(len(self.roster), keys, self.directed)

    def _judge(
        self, now: Moment, memory: Memory, probes: Probes, absent: Bools, veterans: Bools
    ) -> dict[Trend, Signal]:
        if (probes.rtt > 0).any():
            self.limits = Limits.of(probes.rtt)
        mesh, limits = self._mesh(probes.keys), self.limits
        past = Past(now, mesh, {}, {})
        self.recent = [*self.recent[-REMEMBERED:], past]
        signals: dict[Trend, Signal] = {}

        def track(trend: Trend, signal: Signal, values: Floats) -> Floats:
            if (measure := MEASURES[trend]) not in past.excess:
                past.excess[measure] = _with_firsts(signal, values)
                past.common[measure] = signal.common
            signals[trend] = signal
            return Tracker(
                self.ledgers[trend], Scene(signal, self.recent, self._id), memory
            ).observe()

        loss = read_loss(memory, mesh, probes.sent, probes.lost, absent)
        held = track("lossy", loss, probes.sent) > 0
        learn_loss(memory, probes.sent, probes.lost, held & loss.exact)
        memory["expected"][:] = 1
        memory["probed"][~absent | held] = now.snapshot

        rtt = self.gauges["rtt"].read(
            memory, probes.rtt, self._usual_rtt(memory, mesh, veterans), limits
        )
        wobble = self.levels.record(now.snapshot, mesh, _with_firsts(rtt, probes.rtt), rtt.common)
        np.maximum(rtt.floor, _WOBBLES * mesh.larger_end(wobble), out=rtt.floor)
        if not np.isnan(probes.jitter).all():
            gauge = self.gauges["jitter"]
            jitter = gauge.read(memory, probes.jitter, gauge.sound(memory), limits)
            # The RTT of pings that scatter more than usual is that much less certain.
            rtt.noise = np.hypot(rtt.noise, np.fmax(jitter.excess, 0))
            gauge.learn(memory, probes.jitter, jitter, track("unsteady", jitter, probes.jitter))

        slower = track("slower", rtt, probes.rtt)
        faster = track(
            "faster", replace(rtt, excess=-rtt.excess, common=-past.common["rtt"]), probes.rtt
        )
        self.gauges["rtt"].learn(memory, probes.rtt, rtt, slower - faster)
        self.levels.excuse(mesh, slower)
        return signals

    def _usual_rtt(self, memory: Memory, mesh: Mesh, veterans: Bools) -> Floats:
        usual = self.gauges["rtt"].sound(memory)
        unseen = np.flatnonzero(np.isnan(usual))
        unseen = unseen[veterans[mesh.source[unseen]] & veterans[mesh.target[unseen]]]
        if 2 * len(unseen) > len(mesh):
            sound = self.gauges["rtt"].sound(self.memory)
            if self.snapshots > self.layout.due and (sound > 0).any():
                self.layout.fit(self.snapshots - 1, Mesh(mesh.hosts, self.memory.keys), sound)
            usual[unseen] = self.layout.estimates(Mesh(mesh.hosts, mesh.keys[unseen]))
        return usual

    def _id(self, trend: str, start: Moment, block: Block) -> str:
        """The same in every run that finds it, also if that one's series begins later."""
        names = sorted(self.roster.rows[host].name for host in block.hosts.tolist())
        facts = [trend, block.cause, start.time or start.snapshot, *names]
        taken = {event.id for ledger in self.ledgers.values() for event in ledger.events}
        while (found := hashlib.sha256(repr(facts).encode()).hexdigest()[:8]) in taken:
            facts.append("again")
        return found

    def accept(self, event_id: str) -> None:
        """Make a change the new normal, or retire what was lost."""
        for ledger, event in self._tracked():
            if event.id == event_id:
                if event.is_open:
                    self._accept(ledger.trend, event)
                return
        if all(event.id != event_id for event in self.arrivals):
            raise InputError(f"No event has the id “{event_id[:20]}”.")

    def _accept(self, trend: Trend, event: Event) -> None:
        memory, block, sign = self.memory, event.block, -1 if trend == "faster" else 1
        mesh = Mesh(len(self.roster), memory.keys)
        at, size = mesh.within(block), sign * event.size
        if block.cause == "pairs":
            size = sign * memory[f"{trend}.size"][at]
        elif block.cause == "host":
            at = np.r_[at, mesh.among(block.hosts)]
        scattered.release(trend, memory, at)
        event.accepted, event.end = True, self.moments[-1] if event.is_fault else None
        for past in self.recent:
            past.lower(block, MEASURES[trend], sign * event.size)
        if event.effect == "lost":
            self._forget(np.isin(np.arange(len(mesh)), at))
        elif trend == "lossy":
            accept_loss(memory, at, size)
        else:
            gauge = self.gauges[MEASURES[trend]]
            if block.cause == "network":
                gauge.accept_common(memory)
            else:
                gauge.accept(memory, at, size, event.scatter)


def _with_firsts(signal: Signal, values: Floats) -> Floats:
    """A copy of the excess. In the first snapshot, the values are the level."""
    return signal.excess.copy() if (signal.excess > -np.inf).any() else 0 * values
