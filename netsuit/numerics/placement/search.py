"""What may be chosen, how long to look, and branch and bound."""

import heapq
import itertools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from netsuit.network.arrays import Floats, Ints

BARRED, FREE, CHOSEN = -1, 0, 1
# Costs that differ by less than this share are equal.
ROUNDING = 1e-9
# A unit of work is about a nanosecond.
NODE_WORK = 300_000

# In ms. The second breaks ties in the first.
Cost = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Rules:
    """Choose `count` candidates, with at most `per_group` of one group.

    `states` says of each whether it is BARRED, FREE or CHOSEN already. `groups` are numbered below
    the number of candidates.
    """

    count: int
    states: Ints
    groups: Ints
    # More than one is for replicas alone.
    per_group: int = 1

    @property
    def kept(self) -> Ints:
        return np.flatnonzero(self.states == CHOSEN)

    @property
    def most(self) -> int:
        """The largest count that can be met."""
        return int(
            np.minimum(np.bincount(self.groups[self.states != BARRED]), self.per_group).sum()
        )

    def allow(self, sites: Ints) -> bool:
        allowed = (self.states[sites] != BARRED).all() and np.isin(self.kept, sites).all()
        is_spread = np.bincount(self.groups[sites]).max() <= self.per_group
        return bool(allowed and is_spread) and len(sites) == self.count

    def without(self, candidate: int) -> Rules:
        return replace(self, states=with_state(self.states, candidate, BARRED))

    def may_join(self, sites: Ints) -> Ints:
        has_room = np.bincount(self.groups[sites], minlength=len(self.groups)) < self.per_group
        return np.flatnonzero(
            (with_state(self.states, sites, BARRED) != BARRED) & has_room[self.groups]
        )

    def filled(self, sites: Ints, preference: Floats) -> Ints:
        """`sites`, made up to the count with the candidates of the lowest `preference`."""
        while len(sites) < self.count:
            others = self.may_join(sites)
            sites = np.append(sites, others[preference[others].argmin()])
        return sites


def with_state(states: Ints, candidates: Ints | int, state: int) -> Ints:
    states = states.copy()
    states[candidates] = state
    return states


@dataclass
class Budget:
    """`deadline` is by `time.monotonic`. A limit on `work` ends a search alike on any machine."""

    deadline: float = math.inf
    work: float = math.inf
    spent: float = 0

    @property
    def is_late(self) -> bool:
        return time.monotonic() >= self.deadline

    @property
    def exhausted(self) -> bool:
        return self.spent >= self.work or self.is_late


class Choice(NamedTuple):
    cost: Cost
    sites: Ints


class Solution(NamedTuple):
    """No choice within the rules has a first cost below `bound`."""

    cost: Cost
    sites: Ints
    bound: float

    @property
    def optimal(self) -> bool:
        return self.bound >= self.cost[0]


class Objective(Protocol):
    def cost(self, sites: Ints) -> Cost: ...

    def costs_with(self, sites: Ints, others: Ints) -> Floats:
        """(others, 2): the cost of `sites` and one more."""
        ...

    def solve(self, rules: Rules, budget: Budget, start: Ints | None = None) -> Solution:
        """The result is no worse than `start`, a choice that meets the rules."""
        ...


def best_addition(objective: Objective, rules: Rules, sites: Ints) -> Choice | None:
    if not len(others := rules.may_join(sites)):
        return None
    costs = objective.costs_with(sites, others)
    more = np.append(sites, others[np.lexsort(costs.T[::-1])[0]])
    return Choice(objective.cost(more), more)


def best_move(objective: Objective, rules: Rules, sites: Ints, leaving: int) -> Choice | None:
    """With the best stand-in for the site `leaving`, if there is any."""
    return best_addition(objective, rules.without(leaving), sites[sites != leaving])


def best_of_moves(objective: Objective, rules: Rules, sites: Ints) -> Choice | None:
    moves = (best_move(objective, rules, sites, site) for site in np.setdiff1d(sites, rules.kept))
    return min(filter(None, moves), key=lambda move: move.cost, default=None)


@dataclass(frozen=True)
class Visit[Node]:
    """Any choice under a node that beats the best so far lies under one of its `children`."""

    bound: Cost
    found: Choice | None = None
    children: Sequence[Node] = ()


def branch_and_bound[Node](
    root: Node,
    visit: Callable[[Node, Cost], Visit[Node]],
    best: Choice,
    budget: Budget,
    goal: float | None = None,
) -> Solution:
    """Lowest bound first, and among equal bounds the latest child. The root is always visited.

    With a `goal`, it asks only whether some first cost is that low, and ends once it knows.
    """
    latest = itertools.count(0, -1)
    queue: list[tuple[Cost, int, Node]] = [((0.0, 0.0), next(latest), root)]
    cutoff = (math.inf if goal is None else goal, 0.0)
    while queue and queue[0][0] < min(best.cost, cutoff):
        inherited, _, node = heapq.heappop(queue)
        seen = visit(node, best.cost)
        budget.spent += NODE_WORK
        if seen.found and seen.found.cost < best.cost:
            best = seen.found
        for child in seen.children:
            heapq.heappush(queue, (max(inherited, seen.bound), next(latest), child))
        if budget.exhausted or (goal is not None and best.cost[0] <= goal):
            break
    bound = min(best.cost[0], cutoff[0], queue[0][0][0] if queue else math.inf)
    return Solution(best.cost, np.sort(best.sites), bound)
