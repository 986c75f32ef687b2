"""The search for blocks of directions that changed together: the network, hosts and routes.

A block's gain is the evidence of its directions, less a charge for the choice of its hosts. Noise
gives some block a gain of g in fewer than one snapshot in e^g.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import lgamma
from typing import NamedTuple

import numpy as np

from netsuit.events.chance import Odds, suspicion
from netsuit.events.mesh import OPPOSITE, Block, Direction, Mesh
from netsuit.events.signals import ALL, VOTE, At, Signal
from netsuit.network.arrays import Floats, Ints

MARGIN = 7
# Hosts or the network are the cause if this share of their partners or hosts moved.
MOST = 0.75
# So many hosts that changed alike are one event, as are two in five.
_CROWD = 4
# A route has this many pairs, or one for every fourth host of a small network.
_LEAST_PAIRS = 4, 12
# Any marks of one host form a full block, so it needs this share of its partners to be a side.
_LONE_SHARE = 0.25
_FEW_DIRECTIONS = 8
# What all directions have in common must be so many times its standard error.
_ERRORS = 6
# Real noise is not normal. Routes can pick the directions that it favours, so each costs this.
_FAT_TAILS = 0.5
_FAILED_SEEDS, _ROUNDS = 12, 6


class Finding(NamedTuple):
    gain: float
    block: Block
    size: float


@dataclass(eq=False)
class Search:
    signal: Signal
    mesh: Mesh
    odds: Odds

    def findings(self, evidence: Floats) -> Iterator[Finding]:
        """The likeliest first. The caller explains each before it asks for the next."""
        tried, failures = np.zeros(self.mesh.hosts, bool), 0
        if (found := self._common()) and found.size > 0:
            yield found
            evidence = self.signal.evidence()
        scores = suspicion(self.mesh, evidence, self.odds)
        while failures < _FAILED_SEEDS and scores[seed := int(scores.argmax())] > 0:
            tried[seed] = True
            found = max(self._around(seed), key=lambda each: each.gain, default=None)
            if found and found.gain > MARGIN:
                yield found._replace(block=self._plain(found.block))
                scores = np.where(tried, 0, suspicion(self.mesh, self.signal.evidence(), self.odds))
            else:
                scores[seed], failures = 0, failures + 1

    def _common(self) -> Finding | None:
        if self.signal.common <= 0:
            return None
        at, signal = np.arange(len(self.mesh)), self.signal
        size = signal.common + signal.level(signal.excess)
        least = max(signal.least("network", at), _ERRORS * signal.error(at))
        return Finding(np.inf, Block("network"), size) if size > least else None

    def _around(self, seed: int, *, is_worst: bool = False) -> Iterator[Finding]:
        hosts = np.array([seed])
        sent, received = (
            np.maximum(self.signal.votes(self.mesh.of(hosts, way)[0]), 0).sum()
            for way in ("outbound", "inbound")
        )
        ways: list[Direction] = ["both"]
        if self.mesh.directed and max(sent, received) > 1.2 * min(sent, received):
            ways.append("outbound" if sent > received else "inbound")
        for way in ways:
            block = Block("host", hosts, direction=way)
            alone = self._judged(block)
            if alone:
                yield from self._widened(alone, is_worst)
            if not (alone and self._has_most(block, alone.size)):
                yield from self._route(block)

    def _judged(self, block: Block) -> Finding | None:
        signal, at = self.signal, self.mesh.within(block)
        if block.cause == "route":
            at = at[signal.exact[at]]
        size = signal.level(signal.excess[at])
        if not size >= signal.least(block.cause, at):
            return None
        evidence = np.minimum(signal.evidence(at, size), self.odds.cap[at])
        reverse = self.mesh.reverse[at]
        gain = float(evidence.sum())
        if block.cause == "host" and len(block.hosts) > 1:
            inner = self.mesh.among(block.hosts)
            gain += max(0, np.minimum(signal.evidence(inner, size), self.odds.cap[inner]).sum())
        elif block.cause == "host" and np.count_nonzero(evidence) > _FEW_DIRECTIONS:
            # One bad pair is no fault of a host.
            gain -= evidence.max() + evidence[at == reverse[evidence.argmax()]].sum()
        if block.cause == "route":
            gain -= _FAT_TAILS * len(at)
        if gain > 0:
            gain *= 1 - (1 - self.odds.twin_weight) * float(np.mean(reverse >= 0))
        hosts = len(self.mesh.heard)
        charge = _log_choices(hosts, len(block.hosts)) + 2 * (block.direction != "both")
        if not block.is_region:
            charge += _log_choices(hosts - len(block.hosts), len(block.others))
        return Finding(gain - charge, block, size)

    def towards(self, hosts: Ints, way: Direction, size: float | None) -> tuple[Floats, Ints]:
        """For each partner of these hosts, the votes of its directions with them, and how many."""
        at, partners = self.mesh.of(hosts, way)
        known = ~np.isnan(self.signal.excess[at])
        votes = np.bincount(partners, self.votes(at, size), self.mesh.hosts)
        return votes, np.bincount(partners[known], minlength=self.mesh.hosts)

    def votes(self, at: At, size: float | None) -> Floats:
        return np.minimum(self.signal.votes(at, size), self.odds.cap[at])

    def _has_most(self, block: Block, size: float) -> bool:
        votes, counts = self.towards(block.hosts, block.direction, size)
        return bool(np.mean(votes[counts > 0] >= 0) >= MOST)

    def _widened(self, alone: Finding, is_worst: bool) -> Iterator[Finding]:
        """With the hosts that changed as this one did, be that the whole network."""
        mesh, signal, way = self.mesh, self.signal, alone.block.direction
        if alone.gain <= 0:
            return
        votes = self.votes(ALL, alone.size)
        ends = {"outbound": mesh.source, "inbound": mesh.target}
        sums = np.bincount(ends[way], votes, mesh.hosts) if way in ends else mesh.host_sums(votes)
        moved = np.flatnonzero(sums > 0)
        each = (Block("host", np.array([host]), direction=way) for host in moved)
        levels = np.array([signal.level(signal.excess[mesh.within(block)]) for block in each])
        if len(moved) >= MOST * len(mesh.heard) and (whole := self._judged(Block("network"))):
            yield whole._replace(size=whole.size + signal.common)
            # This host may only be a partner of those at fault.
            if not is_worst and np.nanmax(levels) > alone.size + signal.tolerance(alone.size):
                yield from self._around(int(moved[np.nanargmax(levels)]), is_worst=True)
        alike = moved[abs(levels - alone.size) <= signal.tolerance(alone.size)]
        alike = np.union1d(alike, alone.block.hosts)
        # Behind one switch, the pairs among them have not changed.
        is_crowd = (
            len(alike) >= min(_CROWD, 0.4 * len(mesh.heard)) or votes[mesh.among(alike)].sum() < 0
        )
        crowd = is_crowd and self._judged(Block("host", alike, direction=way))
        if crowd and self._is_one_side(crowd):
            yield crowd
        yield alone

    def _is_one_side(self, crowd: Finding) -> bool:
        """Half of a network that lost touch with the other half is no more at fault than that."""
        inner = self.votes(self.mesh.among(crowd.block.hosts), crowd.size).sum()
        return bool(inner > 0 or 3 * len(crowd.block.hosts) <= len(self.mesh.heard))

    def _route(self, seed: Block) -> Iterator[Finding]:
        mesh, signal, way = self.mesh, self.signal, seed.direction
        at, partners = mesh.of(seed.hosts, way)
        marked = (signal.evidence(at) > 1) & signal.exact[at]
        if np.count_nonzero(marked) < 2:
            return
        size = signal.level(signal.excess[at[marked]])
        # Some of the seed's marks are spikes. The hosts that share most of them tell which.
        at, partners = mesh.of(np.unique(partners[marked]), OPPOSITE[way])
        shared = np.bincount(partners, np.maximum(self.votes(at, size), 0), mesh.hosts)
        shared[seed.hosts] = 0
        rivals = np.flatnonzero(shared > max(VOTE, 0.6 * shared.max()))
        starts = [np.union1d(seed.hosts, rivals), seed.hosts] if len(rivals) else [seed.hosts]
        for hosts in starts:
            block = self._grown(hosts, way, size)
            if self._is_worth_naming(block) and (found := self._judged(block)):
                yield found

    def _grown(self, hosts: Ints, way: Direction, size: float) -> Block:
        """Each side becomes the hosts that changed towards most of the other, until both settle."""
        for _ in range(_ROUNDS):
            earlier, others = hosts, np.flatnonzero(self.towards(hosts, way, size)[0] > 0)
            hosts = np.flatnonzero(self.towards(others, OPPOSITE[way], size)[0] > 0)
            if np.array_equal(hosts, earlier):
                break
        return self.classified(hosts, others, way)

    def classified(self, hosts: Ints, others: Ints, way: Direction) -> Block:
        """The smaller side comes first. If the other is nearly everyone, it is at fault itself."""
        everyone = len(self.mesh.heard)
        if 2 * len(np.intersect1d(hosts, others)) > min(len(hosts), len(others)):
            region = np.union1d(hosts, others)
            return Block("route", region, region)
        block = Block("route", hosts, np.setdiff1d(others, hosts), way)
        block = block.flipped if len(block.hosts) > len(block.others) else block
        few, share = len(block.hosts), len(block.others) / max(1, everyone - len(block.hosts))
        is_at_fault = share >= MOST if few == 1 else share >= 0.9 and 0 < few <= 0.4 * everyone
        return Block("host", block.hosts, direction=block.direction) if is_at_fault else block

    def _is_worth_naming(self, block: Block) -> bool:
        if block.cause == "host":
            return True
        at, own = self.mesh.within(block), self.mesh.of(block.hosts[:1], block.direction)[0]
        if len(block.hosts) == 1 and len(at) < _LONE_SHARE * len(own):
            return False
        return bool(self.mesh.pairs(at) >= np.clip(len(self.mesh.heard) // 4, *_LEAST_PAIRS))

    def _plain(self, block: Block) -> Block:
        """Where the other way was not measured, nothing says that it differs."""
        if block.direction == "both":
            return block
        back = self.mesh.within(replace(block, direction=OPPOSITE[block.direction]))
        is_known = (~np.isnan(self.signal.excess[back]) | self.signal.absent[back]).any()
        return block if is_known else replace(block, direction="both")


def _log_choices(among: int, chosen: int) -> float:
    chosen = min(chosen, among)
    return lgamma(among + 1) - lgamma(chosen + 1) - lgamma(among - chosen + 1)
