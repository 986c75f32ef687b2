"""The pass over the snapshots. All that it keeps is bounded, however many they are."""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import filterfalse

import numpy as np

from netsuit.events.arrays import Array
from netsuit.events.detector import Detector
from netsuit.events.event import Event, Moment
from netsuit.events.hosts import KEPT_LEVELS
from netsuit.events.ledger import Ledger
from netsuit.events.mesh import Block, Mesh, ends_of, keys_of
from netsuit.events.probes import Probes, missing
from netsuit.events.roster import WINDOW, Roster
from netsuit.network.arrays import Bools, Ints
from netsuit.network.errors import InputError
from netsuit.network.history import History
from netsuit.network.hosts import Hosts
from netsuit.network.samples import Samples

# A direction that no snapshot has probed for so long is forgotten, unless it is in an event.
_DORMANT = 32
# In a thin sample, a host with fewer directions may just have been missed until now.
_NEW_HOST_DIRECTIONS = 8
_LEAP = 30 * 86_400
OUTAGE_STAYS = "An outage of the whole network cannot be the new normal. It ends when hosts answer."


@dataclass(eq=False)
class Watch:
    """Give it a whole series, or a snapshot at a time: its events are the same."""

    roster: Roster = field(default_factory=Roster)
    detector: Detector = field(default_factory=Detector)
    # The latest snapshots, as far back as `levels` go.
    moments: list[Moment] = field(default_factory=list)
    arrivals: list[Event] = field(default_factory=list)
    # Until the two directions of some pair have differed, each pair is kept once.
    directed: bool = False
    # The hosts of which a direction is known.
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
        cycles = [e.block for e in found if e.effect == "slower" and e.spells > 1]

        def is_trough(event: Event) -> bool:
            is_good = event.effect == "faster" and event.block.cause != "pairs"
            return is_good and any(map(event.block.resembles, cycles))

        return sorted(filterfalse(is_trough, found), key=lambda event: event.rank)

    def _tracked(self) -> Iterator[tuple[Ledger, Event]]:
        for ledger in self.detector.ledgers.values():
            yield from ((ledger, event) for event in ledger.archive + ledger.events)

    def add(self, history: History) -> int:
        """Returns how many snapshots it took: not those that are no later than its latest."""
        # One wrong date would make all later snapshots look old.
        if (
            first := history.series.times[0]
        ) > self.latest_time + _LEAP and first > time.time() + 86_400:
            raise InputError("This snapshot is dated far in the future. Check the clock.")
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
            self._tell_directions_apart(probes.keys)
        return probes.sorted(count)

    def _free_numbers(self, taken: Ints) -> Ints:
        """Of hosts that left long ago, and that no event names."""
        free = ~self.active & (self.roster.heard < self.snapshots - 1 - KEPT_LEVELS)
        free[taken[taken >= 0]] = False
        for event in self.events if free.any() else ():
            free[event.block.hosts] = free[event.block.others] = False
        return np.flatnonzero(free)

    def _tell_directions_apart(self, probed: Ints) -> None:
        memory, self.directed = self.detector.memory, True
        one_way = memory.rows(np.arange(len(memory.keys)))
        reverse = keys_of(*ends_of(one_way.keys)[::-1])
        memory.add(np.sort(reverse))
        memory.store(memory.find(reverse), one_way)
        # Nothing tells which way a pair was measured until now.
        unprobed = np.setdiff1d(keys_of(*ends_of(probed)[::-1]), probed)
        memory["expected"][np.isin(memory.keys, unprobed)] = 0

    def _observe(self, now: Moment, probes: Probes) -> None:
        memory, veterans = self.detector.memory, self.active.copy()
        if (unknown := memory.find(probes.keys) < 0).any():
            # A direction that has never answered has no level to fall from.
            probes = probes.only(known := ~unknown | (probes.lost < probes.sent))
            memory.add(probes.keys[unknown[known]])
        mesh = self._mesh(probes.keys)
        if len(mesh):
            self._call_the_roll(now, mesh, veterans)
        rows, absent = memory.find(probes.keys), np.zeros(len(mesh), bool)
        if len(gaps := missing(memory, rows, veterans, self.directed)):
            rows, probed = np.sort(np.r_[rows, gaps], kind="stable"), rows
            probes, absent = probes.spread(memory.keys[rows], rows.searchsorted(probed))
            mesh = self._mesh(probes.keys)
        memory["expected"][:] = 0
        memory["expected"][rows] = 1
        if len(rows):
            self.detector.observe(now, mesh, probes, absent, veterans, self._id)
        if now.snapshot % 8 == 0:
            self._forget(memory["probed"] < now.snapshot - _DORMANT)

    def _mesh(self, keys: Ints) -> Mesh:
        """The latest one if it is the same, as that knows its way around."""
        mesh = Mesh(len(self.roster), keys, self.directed)
        last = self.detector.recent[-1].mesh if self.detector.recent else mesh
        is_same = (last.hosts, last.directed) == (mesh.hosts, mesh.directed)
        return last if is_same and np.array_equal(last.keys, keys) else mesh

    def _call_the_roll(self, now: Moment, mesh: Mesh, veterans: Bools) -> None:
        """Welcome the hosts that are new, and retire those that left by turnover."""
        heard = mesh.degrees > 0
        self.active |= heard
        new, retired = (
            np.flatnonzero(heard & ~veterans),
            self.roster.call(now.snapshot, heard, veterans),
        )
        if len(retired):
            known = Mesh(mesh.hosts, self.detector.memory.keys)
            self._forget(np.isin(known.source, retired) | np.isin(known.target, retired))
        new = new[mesh.degrees[new] >= min(_NEW_HOST_DIRECTIONS, np.count_nonzero(veterans) / 2)]
        if self.roster.has_turnover:
            self.arrivals = [e for e in self.arrivals if e.start.snapshot <= now.snapshot - WINDOW]
        elif len(new) and veterans.any():
            for hosts in [new] if len(new) > 3 or len(retired) else new[:, None]:
                block = Block("host", hosts, retired)
                event = Event(self._id("new", now, block), "new", block, now, accepted=True)
                event.pairs, event.since = (
                    mesh.pairs(np.unique(mesh.of(hosts, "both")[0])),
                    now.snapshot,
                )
                self.arrivals.append(event)

    def _forget(self, rows: Bools) -> None:
        """These directions, and the part in open events of the hosts that then have none."""
        if not rows.any():
            return
        self.detector.memory.forget(rows)
        self.active = Mesh(len(self.roster), self.detector.memory.keys).degrees > 0
        for ledger in self.detector.ledgers.values():
            for event in (each for each in ledger.open if each.block.cause in ("host", "route")):
                near, far = (
                    side[self.active[side]] for side in (event.block.hosts, event.block.others)
                )
                if len(near) and (len(far) or event.block.cause == "host"):
                    event.block = replace(event.block, hosts=near, others=far)
                elif event.unmeasured and self.roster.has_turnover:
                    ledger.events.remove(event)  # They left before the turnover was plain.
                else:
                    event.end = self.moments[-1]

    def _id(self, trend: str, start: Moment, block: Block) -> str:
        """The same in every run that finds it, also if that one's series begins later."""
        names = sorted(self.roster.rows[host].name for host in block.hosts.tolist())
        facts = [trend, block.cause, start.time or start.snapshot, *names]
        taken = {event.id for ledger in self.detector.ledgers.values() for event in ledger.events}
        while (found := hashlib.sha256(repr(facts).encode()).hexdigest()[:8]) in taken:
            facts.append("again")
        return found

    def accept(self, event_id: str) -> None:
        """Make a change the new normal, or retire what was lost. What has ended stays as it is."""
        found = [each for each in self._tracked() if each[1].id == event_id]
        if not found and all(event.id != event_id for event in self.arrivals):
            raise InputError(f"No event has the id “{event_id[:20]}”.")
        for ledger, event in found:
            if event.is_open and event.kind == "network-lost":
                raise InputError(OUTAGE_STAYS)
            if event.is_open:
                dead = self.detector.accept(ledger.trend, event, len(self.roster))
                event.end = self.moments[-1] if event.is_fault else None
                self._forget(np.isin(np.arange(len(self.detector.memory.keys)), dead))
