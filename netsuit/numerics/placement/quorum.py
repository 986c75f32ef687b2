"""Replicas for the lowest write latency after the worst loss of one, or of one group.

A write goes to the leader, which waits for a majority. For the bound, each loss may fill the empty
seats in its own best way. The search branches on a candidate that the worst loss would seat: first
on whether its group has a further seat, and then on whether the candidate takes that.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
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
STEP_WORK = 8


class Write(NamedTuple):
    """The reply of `follower` completes the majority."""

    ms: float
    leader: int
    follower: int


class _Node(NamedTuple):
    """For each group, `reserved` seats await a candidate of it, and it has `room` for so many."""

    states: Ints
    reserved: Ints
    room: Ints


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

        def visit(node: _Node, best: Cost) -> Visit[_Node]:
            members = np.flatnonzero(node.states == CHOSEN)
            seats = rules.count - len(members) - int(node.reserved.sum())
            writes, majorities, steps = _hopes(table, node, seats, rules.count // 2 + 1)
            budget.spent += STEP_WORK * steps
            usual, worst = float(writes[0]), float(writes.max())
            bound = (usual, worst) if self.reckless else (worst, usual)
            if bound >= best:
                return Visit(bound)
            urgency = np.argsort(-writes, kind="stable")
            wanted = majorities[np.r_[0, urgency] if self.reckless else urgency]
            # Where a group holds several, good choices are rare, and must be sought.
            for hope in dict.fromkeys(wanted.flat) if rules.per_group > 1 else ():
                if len(members) < rules.count and hope in rules.may_join(members):
                    members = np.append(members, hope)
            return Visit(bound, choice(members), _branches(node, rules.groups, wanted))

        room = rules.per_group - np.bincount(rules.groups[rules.kept], minlength=len(rules.groups))
        root = _Node(
            rules.states.astype(np.int8), np.zeros(len(room), np.int8), room.astype(np.int8)
        )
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


def _branches(node: _Node, groups: Ints, majorities: Ints) -> list[_Node]:
    """Without and with the first hope of the `majorities` that is in doubt."""
    states, reserved, room = node
    hopes = [[each for each in row if states[each] == FREE] for row in majorities.tolist()]
    for row in hopes:
        for place, candidate in enumerate(row):
            group = groups[candidate]
            if np.count_nonzero(groups[row[: place + 1]] == group) > reserved[group]:
                full = node._replace(room=with_state(room, group, reserved[group]))
                return [
                    full,
                    node._replace(reserved=with_state(reserved, group, reserved[group] + 1)),
                ]
    if (candidate := next(chain(*hopes), None)) is None:
        return []
    group = groups[candidate]
    fewer = (with_state(each, group, each[group] - 1) for each in (reserved, room))
    seated = _Node(with_state(states, candidate, CHOSEN), *fewer)
    if np.count_nonzero(states[groups == group] == FREE) <= reserved[group]:
        return [seated]
    return [node._replace(states=with_state(states, candidate, BARRED)), seated]


class _Table(NamedTuple):
    rtt: Floats
    reach: Floats
    by_distance: Ints
    by_reach: Ints
    groups: Ints


@kernel
def _hopes(table: _Table, node: _Node, seats: int, size: int) -> tuple[Floats, Ints, int]:
    """The fastest write and its majority: normally, and then without each of that majority.

    No other loss slows it. All of a group counts as lost: it has one seat, or it fails as one.
    Also returns the steps that this took.
    """
    writes, majorities, steps = np.empty(size + 1), np.zeros((size + 1, size), np.int64), 0
    for case in range(size + 1):
        lost_group = table.groups[majorities[0, case - 1]] if case else NOBODY
        writes[case], taken = _best_majority(table, node, seats, lost_group, majorities[case])
        steps += taken
    return writes, majorities, steps


@kernel
def _best_majority(
    table: _Table, node: _Node, seats: int, lost_group: int, best: Ints
) -> tuple[float, int]:
    """The fastest write that takes at most so many unreserved `seats`. It fills in its majority."""
    rtt, reach, by_distance, by_reach, groups = table
    states, reserved, room = node
    fastest, trial, steps = np.inf, best.copy(), 0
    for leader in by_reach:
        if reach[leader] >= fastest:
            break
        found, left = 0, seats
        for rank in range(-1, len(groups)):
            other = by_distance[leader, rank] if found else leader
            ms, group, steps = reach[leader] + rtt[leader, other], groups[other], steps + 1
            if ms >= fastest or (rank >= 0 and not found):
                break
            if states[other] == BARRED or group == lost_group or (found and other == leader):
                continue
            if states[other] == FREE:
                taken = 0
                for seat in range(found):
                    taken += groups[trial[seat]] == group and states[trial[seat]] == FREE
                if taken >= room[group] or (taken >= reserved[group] and not left):
                    continue
                left -= taken >= reserved[group]
            trial[found], found = other, found + 1
            if found == len(best):
                fastest, best[:] = ms, trial
                break
    return fastest, steps
