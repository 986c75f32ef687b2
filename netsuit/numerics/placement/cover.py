"""Sites that bring clients within a target RTT: the covering problems.

With an RTT of 0 within the target and of 1 beyond it, the mean RTT is the share of the clients that
are left out. So the search and the bound are those of the p-median problem. That bound
often stalls just short of a proof, which HiGHS then gives, if the problem is small enough.
"""

import math
import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, milp

from netsuit.network.arrays import Floats, Ints
from netsuit.numerics.placement.median import Median
from netsuit.numerics.placement.search import (
    BARRED,
    CHOSEN,
    ROUNDING,
    Budget,
    Cost,
    Rules,
    Solution,
)

# HiGHS cannot be stopped by its work before it branches, so the size of its problem must fit the
# budget: this is about what it takes for each pair within the target, and for each of its nodes.
PAIR_WORK, PROGRAM_NODE_WORK = 1e4, 1e7
# The part of a budget that the search takes if HiGHS is to follow.
FIRST_PART = 1 / 10
# Lifts small weights above HiGHS's tolerances.
_SCALE = 1e4
_INFEASIBLE = 2


class Fewest(NamedTuple):
    """No choice of fewer than `bound` sites meets the target."""

    sites: Ints
    bound: int


@dataclass(frozen=True, eq=False)
class Cover:
    """The cost is the share of the clients beyond `within`. The `mean` breaks ties, unproved.

    An RTT of `unknown` stands for none at all, and no client may be left with that.
    """

    mean: Median
    within: float
    unknown: float = math.inf

    @cached_property
    def beyond(self) -> Median:
        stranded = 2 / self.mean.weights.min()
        return self.mean.rescaled(
            lambda rtt: np.where(rtt < self.unknown, rtt > self.within, stranded)
        )

    def cost(self, sites: Ints) -> Cost:
        return self.beyond.cost(sites)[0], self.mean.cost(sites)[0]

    def costs_with(self, sites: Ints, others: Ints) -> Floats:
        both = (each.costs_with(sites, others)[:, 0] for each in (self.beyond, self.mean))
        return np.column_stack([*both])

    def solve(self, rules: Rules, budget: Budget, start: Ints | None = None) -> Solution:
        found = self.beyond.solve(rules, self._first_part(budget), start)
        if not found.optimal and self._suits_highs(budget):
            found = self._by_highs(rules, budget, found)
        # Lower the mean, but leave no more clients out.
        fence = 2 * (self.mean.rtt.max() + 1) / self.mean.weights.min()
        fenced = self.mean.rescaled(lambda rtt: rtt + fence * (rtt > self.within))
        tidied = fenced.improved(found.sites, rules, budget).sites
        sites = np.sort(min(found.sites, tidied, key=self.cost))
        cost = self.cost(sites)
        return Solution(cost, sites, cost[0] if found.optimal else min(found.bound, cost[0]))

    def fewest(self, rules: Rules, left_out: float, budget: Budget) -> Fewest | None:
        """Up to `rules.count` sites that leave out no more than that share, if any are found."""
        goal = left_out + ROUNDING
        found = self._descend(rules, goal, self._first_part(budget))
        if (found and found.bound == len(found.sites)) or not self._suits_highs(budget):
            return found
        most = len(found.sites) - 1 if found else rules.count
        answer = self._program(replace(rules, count=most), budget, goal)
        if answer.status == _INFEASIBLE:
            return found and found._replace(bound=len(found.sites))
        sites = found.sites if found else None
        if answer.x is not None and self.cost(fewer := self._opened(answer))[0] <= goal:
            sites = fewer
        bound = max(found.bound if found else 1, math.ceil(_bound(answer) - 1e-6))
        return None if sites is None else Fewest(sites, min(bound, len(sites)))

    def _descend(self, rules: Rules, goal: float, budget: Budget) -> Fewest | None:
        """From a greedy choice, with one site fewer each time."""
        least, sites, best = max(1, len(rules.kept)), rules.kept, None
        while len(sites) < least or (len(sites) < rules.count and self.cost(sites)[0] > goal):
            others = rules.may_join(sites)
            sites = np.append(sites, others[self.beyond.costs_with(sites, others)[:, 0].argmin()])

        def search(start: Ints, budget: Budget) -> Solution:
            return self.beyond.solve(replace(rules, count=len(start)), budget, start, goal)

        while (found := search(sites, budget)).cost[0] <= goal:
            best = found.sites
            if len(best) == least:
                return Fewest(best, least)
            sites = self._one_fewer(best, rules)
        if best is None:
            return None
        # Where the search was cut short, a brief one may still rule out smaller numbers.
        while found.bound < goal and len(sites) > least and not budget.is_late:
            sites = self._one_fewer(found.sites, rules)
            found = search(sites, Budget(budget.deadline, min(budget.work, 1e9) / 10))
        return Fewest(best, len(sites) + 1 if found.bound >= goal else least)

    def _one_fewer(self, sites: Ints, rules: Rules) -> Ints:
        rests = (sites[sites != site] for site in np.setdiff1d(sites, rules.kept))
        return min(rests, key=self.beyond.cost)

    def _suits_highs(self, budget: Budget) -> bool:
        pairs = np.count_nonzero(self.mean.rtt <= self.within)
        return bool(pairs * PAIR_WORK <= budget.work) and not budget.is_late

    def _first_part(self, budget: Budget) -> Budget:
        is_shared = self._suits_highs(budget)
        return Budget(budget.deadline, FIRST_PART * min(budget.work, 1e9)) if is_shared else budget

    def _by_highs(self, rules: Rules, budget: Budget, found: Solution) -> Solution:
        answer, sites = self._program(rules, budget), found.sites
        if answer.x is not None:
            filled = rules.filled(self._opened(answer), self.mean.rtt @ self.mean.weights)
            sites = min(sites, filled, key=self.beyond.cost)
        cost = self.beyond.cost(sites)
        bound = cost[0] if answer.success else max(found.bound, _bound(answer) / _SCALE)
        return Solution(cost, sites, bound)

    def _opened(self, answer: OptimizeResult) -> Ints:
        return np.flatnonzero(answer.x[: len(self.mean.rtt)] > 0.5)

    def _program(self, rules: Rules, budget: Budget, goal: float | None = None) -> OptimizeResult:
        """A variable for each site, and one for each client that is left out.

        It minimises the share left out, or with a `goal` for that, the number of sites.
        """
        (sites, clients), weights = self.mean.rtt.shape, _SCALE * self.mean.weights
        opened, left_out = np.r_[np.ones(sites), np.zeros(clients)], np.r_[np.zeros(sites), weights]
        reaches = sparse.csr_array(self.within >= self.mean.rtt.T)
        # The clients of one island know the same sites, so one stands for them all.
        known = self.unknown > self.mean.rtt.T
        islands = known[np.unique(known.argmax(axis=1), return_index=True)[1]]
        in_group = np.ones(sites), (rules.groups, np.arange(sites))
        limits = [
            LinearConstraint(
                sparse.hstack([reaches, sparse.eye_array(clients)], dtype=float), lb=1
            ),
            LinearConstraint(sparse.csr_array(in_group, shape=(sites, sites + clients)), ub=1),
            LinearConstraint(np.pad(islands, ((0, 0), (0, clients))), lb=1),
            LinearConstraint(opened, ub=rules.count),
            LinearConstraint(left_out, ub=np.inf if goal is None else _SCALE * goal),
        ]
        lowest, highest = rules.states == CHOSEN, rules.states != BARRED
        return milp(
            left_out if goal is None else opened,
            integrality=opened,
            bounds=Bounds(np.pad(lowest, (0, clients)), np.r_[highest, np.ones(clients)]),
            constraints=limits,
            options={
                "mip_rel_gap": 0,
                "node_limit": int(min(budget.work / PROGRAM_NODE_WORK, 2**30)),
                "time_limit": max(0, budget.deadline - time.monotonic()),
            },
        )


def _bound(answer: OptimizeResult) -> float:
    return max(0, answer.mip_dual_bound or 0)
