"""Replicas for the lowest write latency after the worst loss of one.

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


class Write(NamedTuple):
    """The reply of `follower` completes the majority."""

    ms: float
    leader: int
    follower: int


@dataclass(frozen=True, eq=False)
class Quorum:
    """`rtt` is square, with a zero diagonal. `reach` is the clients' mean RTT to each candidate.

    The cost is the write after the worst loss, then the normal write. `reckless` reverses that.
    """

    rtt: Floats
    reach: Floats
    reckless: bool = False

    def write(self, sites: Ints, lost: int = NOBODY) -> Write:
        """Under the best leader. The majority is one of all `sites`."""
        alive = sites[sites != lost]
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
        needed, ranked = sets.shape[1] // 2, np.sort(among, axis=2)
        last, spare = ranked[:, :, needed, None], ranked[:, :, needed + 1, None]
        # (sets, leader, lost): a leader waits for its spare if one of its majority is lost.
        writes = self.reach[sets][:, :, None] + np.where(among <= last, spare, last)
        writes[:, np.eye(sets.shape[1], dtype=bool)] = np.inf
        normal = (self.reach[sets] + last[:, :, 0]).min(axis=1)
        costs = np.column_stack([writes.min(axis=1).max(axis=1), normal])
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
            seats = rules.count - len(np.unique(rules.groups[states > FREE]))
            writes, majorities = _hopes(table, states, seats, rules.count // 2 + 1)
            usual, worst = float(writes[0]), float(writes.max())
            bound = (usual, worst) if self.reckless else (worst, usual)
            if bound >= best:
                return Visit(bound)
            urgency = np.argsort(-writes, kind="stable")
            wanted = majorities[np.r_[0, urgency] if self.reckless else urgency].ravel()
            found = choice(np.flatnonzero(states == CHOSEN))
            return Visit(bound, found, _branches(states, rules.groups, wanted))

        root: Ints = np.where(rules.states == CHOSEN, CHOSEN, BARRED).astype(np.int8)
        root[rules.may_join(rules.kept)] = FREE
        first = choice(rules.kept if start is None else start)
        solution = branch_and_bound(root, visit, first, budget)
        best = Choice(solution.cost, solution.sites)
        while not solution.optimal:
            move = best_of_moves(self, rules, best.sites)
            if not move or move.cost >= best.cost:
                break
            best = move
        # A replica that no cost depends on could lie anywhere, so it goes near the clients.
        for site in np.setdiff1d(best.sites, rules.kept):
            if (nearer := choice(best.sites[best.sites != site])).cost <= best.cost:
                best = nearer
        return Solution(best.cost, np.sort(best.sites), min(solution.bound, best.cost[0]))


def _branches(states: Ints, groups: Ints, wanted: Ints) -> list[Ints]:
    """Without and with the first of the `wanted` that is in doubt. Groups go before their hosts."""
    doubtful = np.r_[wanted[states[wanted] == FREE], wanted[states[wanted] == RESERVED]]
    if not len(doubtful):
        return []
    candidate = doubtful[0]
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
def _hopes(table: _Table, states: Ints, seats: int, size: int) -> tuple[Floats, Ints]:
    """The fastest write and its majority: normally, and then without each of that majority.

    No other loss slows it. A group has one seat, so all of the group counts as lost.
    """
    writes, majorities = np.empty(size + 1), np.zeros((size + 1, size), np.int64)
    for case in range(size + 1):
        lost_group = table.groups[majorities[0, case - 1]] if case else NOBODY
        writes[case] = _best_majority(table, states, seats, lost_group, majorities[case])
    return writes, majorities


@kernel
def _best_majority(table: _Table, states: Ints, seats: int, lost_group: int, best: Ints) -> float:
    """The fastest write with at most `seats` FREE candidates. Its majority goes into `best`."""
    fastest, trial = np.inf, best.copy()
    for leader in table.by_reach:
        if table.reach[leader] >= fastest:
            break
        left = seats - (states[leader] == FREE)
        if states[leader] == BARRED or table.groups[leader] == lost_group or left < 0:
            continue
        trial[0], found = leader, 1
        for other in table.by_distance[leader]:
            ms = table.reach[leader] + table.rtt[leader, other]
            if ms >= fastest:
                break
            seatable = states[other] > FREE or (states[other] == FREE and left > 0)
            if seatable and _is_new(table.groups, other, trial[:found], lost_group):
                trial[found], found, left = other, found + 1, left - (states[other] == FREE)
                if found == len(best):
                    fastest, best[:] = ms, trial
                    break
    return fastest


@kernel
def _is_new(groups: Ints, candidate: int, seated: Ints, lost_group: int) -> bool:
    new = groups[candidate] != lost_group
    for other in seated:
        new &= groups[other] != groups[candidate]
    return new
