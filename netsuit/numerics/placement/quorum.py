"""Replicas for the lowest write latency after the worst loss of one, or of one group.

A write goes to the leader, which waits for a majority. For the bound, each loss may fill the empty
seats in its own best way. The search branches on a candidate that the worst loss would seat.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.numerics.parallel import kernel
from netsuit.numerics.placement.search import (
    BARRED,
    CHOSEN,
    FREE,
    Budget,
    Choice,
    Cost,
    Rules,
    Solution,
    Visit,
    best_of_moves,
    branch_and_bound,
    with_state,
)

NOBODY = -1
# The state of candidates whose group has a seat, for which none of them is chosen yet.
RESERVED = 2
STEP_WORK = 15


class Write(NamedTuple):
    """The reply of `follower` completes the majority."""

    ms: float
    leader: int
    follower: int


@dataclass(frozen=True, eq=False)
class Quorum:
    """`rtt` is square, with a zero diagonal. `reach` is the clients' mean RTT to each candidate.

    The cost is the write after the worst loss, then the normal write. `reckless` reverses that.
    Candidates with the same number in `domains` are lost together. The rules must then have those
    as their groups, and allow no more in one than a majority can spare.
    """

    rtt: Floats
    reach: Floats
    reckless: bool = False
    domains: Ints | None = None

    def _domains_of(self, sites: Ints) -> Ints:
        return sites if self.domains is None else self.domains[sites]

    def writes(self, sites: Ints) -> Floats:
        """With each of them as the leader, and all running."""
        return self.reach[sites] + np.sort(self.rtt[np.ix_(sites, sites)])[:, len(sites) // 2]

    def write(self, sites: Ints, lost: int = NOBODY) -> Write:
        """Under the best leader. The majority is one of all `sites`."""
        domains = self._domains_of(sites)
        alive = sites[~np.isin(domains, domains[sites == lost])]
        among = self.rtt[np.ix_(alive, alive)]
        followers = alive[among.argsort(axis=1, kind="stable")[:, len(sites) // 2]]
        writes = self.reach[alive] + self.rtt[alive, followers]
        best = writes.argmin()
        return Write(float(writes[best]), int(alive[best]), int(followers[best]))

    def cost(self, sites: Ints) -> Cost:
        first, second = self.costs_with(sites[:-1], sites[-1:])[0].tolist()
        return first, second

    def costs_with(self, sites: Ints, others: Ints) -> Floats:
        sets = np.column_stack([np.tile(sites, (len(others), 1)), others])
        # (sets, leader, replica), in which each leader is its own nearest.
        among = self.rtt[sets[:, :, None], sets[:, None, :]]
        order, needed, domains = among.argsort(axis=2), sets.shape[1] // 2, self._domains_of(sets)
        writes = self.reach[sets][:, :, None] + np.take_along_axis(among, order, axis=2)
        ranked = np.take_along_axis(domains[:, None, :], order, axis=2)
        worst = np.zeros(len(sets))
        for lost in domains.T:
            is_majority = (ranked != lost[:, None, None]).cumsum(axis=2, dtype=np.int8) > needed
            leads = is_majority & (domains != lost[:, None])[:, :, None]
            worst = np.maximum(worst, np.where(leads, writes, np.inf).min(axis=(1, 2)))
        costs = np.column_stack([worst, writes[:, :, needed].min(axis=1)])
        return costs[:, ::-1] if self.reckless else costs

    @cached_property
    def _by_distance(self) -> Ints:
        return self.rtt.argsort(axis=1, kind="stable")

    def solve(self, rules: Rules, budget: Budget, start: Ints | None = None) -> Solution:
        by_reach = self.reach.argsort(kind="stable")
        table = _Table(self.rtt, self.reach, self._by_distance, by_reach, rules.groups)

        def choice(members: Ints) -> Choice:
            sites = rules.filled(members, self.reach)
            return Choice(self.cost(sites), sites)

        def visit(states: Ints, best: Cost) -> Visit[Ints]:
            chosen = np.bincount(rules.groups[states == CHOSEN], minlength=len(states))
            seats = rules.count - chosen.sum() - len(np.unique(rules.groups[states == RESERVED]))
            room = rules.per_group - chosen
            writes, majorities, steps = _hopes(table, states, room, seats, rules.count // 2 + 1)
            budget.spent += STEP_WORK * steps
            usual, worst = float(writes[0]), float(writes.max())
            bound = (usual, worst) if self.reckless else (worst, usual)
            if bound >= best:
                return Visit(bound)
            urgency = np.argsort(-writes, kind="stable")
            wanted = majorities[np.r_[0, urgency] if self.reckless else urgency].ravel()
            members = np.flatnonzero(states == CHOSEN)
            # Where a group holds several, the bound is weak, and good choices must be sought.
            for hope in dict.fromkeys(wanted.tolist()) if rules.per_group > 1 else ():
                if len(members) < rules.count and hope in rules.may_join(members):
                    members = np.append(members, hope)
            found = choice(members)
            return Visit(bound, found, _branches(states, rules, wanted))

        root: Ints = np.where(rules.states == CHOSEN, CHOSEN, BARRED).astype(np.int8)
        root[rules.may_join(rules.kept)] = FREE
        first = choice(rules.kept if start is None else start)
        solution = branch_and_bound(root, visit, first, budget)
        best = Choice(solution.cost, solution.sites)
        while not solution.optimal and not budget.is_late:
            move = best_of_moves(self, rules, best.sites)
            if not move or move.cost >= best.cost:
                break
            best = move
        # A replica that no cost depends on could lie anywhere, so it goes near the clients.
        for site in np.setdiff1d(best.sites, rules.kept):
            if (nearer := choice(best.sites[best.sites != site])).cost <= best.cost:
                best = nearer
        return Solution(best.cost, np.sort(best.sites), min(solution.bound, best.cost[0]))


def _branches(states: Ints, rules: Rules, wanted: Ints) -> list[Ints]:
    """Without and with the first of the `wanted` that is in doubt. Groups go before their hosts."""
    doubtful = np.r_[wanted[states[wanted] == FREE], wanted[states[wanted] == RESERVED]]
    if not len(doubtful):
        return []
    candidate, groups = doubtful[0], rules.groups
    if rules.per_group > 1:
        return [with_state(states, candidate, state) for state in (BARRED, CHOSEN)]
    group = np.flatnonzero((groups == groups[candidate]) & (states != BARRED))
    closed = with_state(states, group, BARRED)
    if states[candidate] == FREE and len(group) > 1:
        return [closed, with_state(states, group, RESERVED)]
    seated = with_state(closed, candidate, CHOSEN)
    if states[candidate] == RESERVED and len(group) == 1:
        return [seated]
    return [with_state(states, candidate, BARRED), seated]


class _Table(NamedTuple):
    rtt: Floats
    reach: Floats
    by_distance: Ints
    by_reach: Ints
    groups: Ints


@kernel
def _hopes(
    table: _Table, states: Ints, room: Ints, seats: int, size: int
) -> tuple[Floats, Ints, int]:
    """The fastest write and its majority: normally, and then without each of that majority.

    No other loss slows it. All of a group counts as lost: it has one seat, or it fails as one.
    `room` is how many more each group may have. Also returns the steps that it took.
    """
    writes, majorities = np.empty(size + 1), np.zeros((size + 1, size), np.int64)
    steps = 0
    for case in range(size + 1):
        lost_group = table.groups[majorities[0, case - 1]] if case else NOBODY
        writes[case], taken = _best_majority(
            table, states, room, seats, lost_group, majorities[case]
        )
        steps += taken
    return writes, majorities, steps


@kernel
def _best_majority(
    table: _Table, states: Ints, room: Ints, seats: int, lost_group: int, best: Ints
) -> tuple[float, int]:
    """The fastest write with at most `seats` FREE candidates. Its majority goes into `best`."""
    fastest, trial, steps = np.inf, best.copy(), 0
    for leader in table.by_reach:
        if table.reach[leader] >= fastest:
            break
        left = seats - (states[leader] == FREE)
        if left < 0 or not _fits(table.groups, states, room, leader, trial[:0], lost_group):
            continue
        trial[0], found = leader, 1
        for other in table.by_distance[leader]:
            ms, steps = table.reach[leader] + table.rtt[leader, other], steps + 1
            if ms >= fastest:
                break
            seatable = other != leader and (states[other] != FREE or left > 0)
            if seatable and _fits(table.groups, states, room, other, trial[:found], lost_group):
                trial[found], found, left = other, found + 1, left - (states[other] == FREE)
                if found == len(best):
                    fastest, best[:] = ms, trial
                    break
    return fastest, steps


@kernel
def _fits(
    groups: Ints, states: Ints, room: Ints, candidate: int, seated: Ints, lost_group: int
) -> bool:
    group = groups[candidate]
    if states[candidate] == BARRED or group == lost_group:
        return False
    left = room[group]
    for other in seated:
        left -= groups[other] == group and states[other] != CHOSEN
    return states[candidate] == CHOSEN or left > 0
