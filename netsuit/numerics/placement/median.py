"""Sites for the lowest mean RTT: the p-median problem.

Swap search finds choices. For the bound, "each client is served once" is relaxed: a client offers a
price, and every open site that is cheaper serves it (Cornuéjols, Fisher and Nemhauser, 1977). Any
prices give a bound, and subgradient steps raise it. Where they stall, the search branches.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.numerics.parallel import kernel
from netsuit.numerics.placement.search import (
    BARRED,
    CHOSEN,
    FREE,
    ROUNDING,
    Budget,
    Choice,
    Cost,
    Rules,
    Solution,
    Visit,
    branch_and_bound,
    with_state,
)

STEPS_A_VISIT = 30
FIRST_STRIDE, BRANCH_STRIDE = 1.0, 0.5
# The share of the last direction that a step keeps, which damps the zigzag.
MOMENTUM = 0.7
# A node branches once a visit closes less than this share of its gap.
STALLED = 0.05
# Swap search reads a cell in about the time in which the relaxation reads this many.
SWAP_WORK = 3


class _Node(NamedTuple):
    states: Ints
    prices: Floats
    stride: float
    bound: float


@dataclass(frozen=True, eq=False)
class Median:
    """`rtt` is (candidates, clients), and finite. `weights` are positive and sum to one."""

    rtt: Floats
    weights: Floats

    def cost(self, sites: Ints) -> Cost:
        return float(self.rtt[sites].min(axis=0) @ self.weights), 0.0

    def costs_with(self, sites: Ints, others: Ints) -> Floats:
        served = self.rtt[sites].min(axis=0, initial=np.inf)
        return means_and_worsts(self.rtt, self.weights, served, others) * [1, 0]

    def greedy(self, rules: Rules) -> Ints:
        sites = rules.kept
        while len(sites) < rules.count:
            others = rules.may_join(sites)
            sites = np.append(sites, others[self.costs_with(sites, others)[:, 0].argmin()])
        return sites

    def improved(self, sites: Ints, rules: Rules, budget: Budget) -> Choice:
        """Swap one site for another for as long as that helps."""
        sites = sites.copy()
        tried = _swap(self.rtt, self.weights, sites, rules.states, rules.groups)
        budget.spent += SWAP_WORK * tried * len(self.weights)
        return Choice(self.cost(sites), sites)

    def solve(self, rules: Rules, budget: Budget, start: Ints | None = None) -> Solution:
        first = self.improved(self.greedy(rules) if start is None else start, rules, budget)

        def visit(node: _Node, best: Cost) -> Visit[_Node]:
            return self._visit(node, best[0], rules, budget)

        root = _Node(rules.states, self.rtt[first.sites].min(axis=0), FIRST_STRIDE, -np.inf)
        return branch_and_bound(root, visit, first, budget)

    def _visit(self, node: _Node, best: float, rules: Rules, budget: Budget) -> Visit[_Node]:
        states, prices = node.states.copy(), node.prices.copy()
        budget.spent += STEPS_A_VISIT * np.count_nonzero(states != BARRED) * len(prices)
        bound, stride, sites, opened = _relax(
            self.rtt, self.weights, states, rules.groups, rules.count, prices, best, node.stride
        )
        if len(sites) < rules.count:
            return Visit((np.inf, 0))
        found = self.improved(sites, Rules(rules.count, states, rules.groups), budget)
        free = np.flatnonzero(states == FREE)
        if bound >= min(best, found.cost[0]) * (1 - ROUNDING) or not len(free):
            return Visit((bound, 0), found)
        if best - bound < (1 - STALLED) * (best - node.bound):
            return Visit((bound, 0), found, [_Node(states, prices, stride, bound)])
        doubtful = free[np.abs(opened[free] - 0.499).argmin()]
        children = [
            _Node(with_state(states, doubtful, state), prices, BRANCH_STRIDE, bound)
            for state in (BARRED, CHOSEN)
        ]
        return Visit((bound, 0), found, children)


@kernel
def means_and_worsts(rtt: Floats, weights: Floats, served: Floats, others: Ints) -> Floats:
    costs = np.empty((len(others), 2))
    for position, other in enumerate(others):
        row, mean, worst = rtt[other], 0.0, 0.0
        for client in range(len(row)):
            ms = min(row[client], served[client])
            mean += weights[client] * ms
            worst = max(worst, ms)
        costs[position, 0], costs[position, 1] = mean, worst
    return costs


@kernel
def _two_nearest(rtt: Floats, sites: Ints) -> tuple[Ints, Floats, Floats]:
    """For each client: the position of its site, the RTT to that, and the RTT to the next."""
    clients = rtt.shape[1]
    nearest = np.zeros(clients, np.int64)
    first, second = np.full(clients, np.inf), np.full(clients, np.inf)
    for position, site in enumerate(sites):
        for client, ms in enumerate(rtt[site]):
            nearest[client] = position if ms < first[client] else nearest[client]
            second[client] = min(second[client], max(ms, first[client]))
            first[client] = min(first[client], ms)
    return nearest, first, second


@kernel
def _swap(rtt: Floats, weights: Floats, sites: Ints, states: Ints, groups: Ints) -> int:
    """Changes `sites`, and counts the candidates tried.

    One pass over the clients prices a candidate against every site, as in FasterPAM (Schubert and
    Rousseeuw, 2021).
    """
    nearest, first, second = _two_nearest(rtt, sites)
    losses, tried, candidate, untried = np.empty(len(sites)), 0, 0, len(rtt)
    while untried:
        candidate, untried = (candidate + 1) % len(rtt), untried - 1
        if states[candidate] == BARRED:
            continue
        tried, gain, losses[:] = tried + 1, 0.0, 0
        for client, ms in enumerate(rtt[candidate]):
            gain += weights[client] * max(first[client] - ms, 0.0)
            loss = max(min(ms, second[client]) - first[client], 0.0)
            losses[nearest[client]] += weights[client] * loss
        leaving = _cheapest_to_leave(losses, sites, states, groups, groups[candidate])
        if leaving >= 0 and losses[leaving] < gain * (1 - ROUNDING):
            sites[leaving], untried = candidate, len(rtt)
            nearest, first, second = _two_nearest(rtt, sites)
    return tried


@kernel
def _cheapest_to_leave(losses: Floats, sites: Ints, states: Ints, groups: Ints, group: int) -> int:
    """The position of the site that makes way for one of `group`, or -1."""
    leaving = -1
    for position, site in enumerate(sites):
        if groups[site] == group:
            return -1 if states[site] == CHOSEN else position
        if states[site] != CHOSEN and (leaving < 0 or losses[position] < losses[leaving]):
            leaving = position
    return leaving


@kernel
def _open(rtt: Floats, weights: Floats, prices: Floats, states: Ints, groups: Ints, count: int) -> tuple[Ints, Floats]:
    """The best sites at these prices, the least profitable last, and every candidate's profit."""
    profits, ranks = np.zeros(len(rtt)), np.full(len(rtt), -np.inf)
    for candidate, row in enumerate(rtt):
        if states[candidate] != BARRED:
            profit = 0.0
            for client in range(len(row)):
                margin = prices[client] - row[client]
                profit += weights[client] * (margin if margin > 0 else 0.0)
            profits[candidate] = profit
            ranks[candidate] = np.inf if states[candidate] == CHOSEN else profit
    sites, taken, opened = np.empty(count, np.int64), np.zeros(len(rtt), np.bool_), 0
    while opened < count:
        site = ranks.argmax()
        if ranks[site] < 0:
            break
        ranks[site] = -np.inf
        if not taken[groups[site]]:
            sites[opened], taken[groups[site]], opened = site, True, opened + 1
    return sites[:opened], profits


@kernel
def _relax(
    rtt: Floats,
    weights: Floats,
    states: Ints,
    groups: Ints,
    count: int,
    prices: Floats,
    best: float,
    stride: float,
) -> tuple[float, float, Ints, Floats]:
    """Raise the bound by changing `prices`, and bar in `states` what cannot beat `best`.

    Returns the bound, the next stride, the sites of that bound, and how often each was opened.
    """
    trial, direction, opened = prices.copy(), np.zeros(len(prices)), np.zeros(len(rtt))
    highest, best_sites = -np.inf, np.empty(0, np.int64)
    for _ in range(STEPS_A_VISIT):
        sites, profits = _open(rtt, weights, trial, states, groups, count)
        if len(sites) < count:
            break
        bound = (weights * trial).sum() - profits[sites].sum()
        stride = min(2.0, stride * 1.1) if bound > highest else stride * 0.9
        if bound > highest:
            highest, best_sites, prices[:] = bound, sites, trial
        if bound >= best * (1 - ROUNDING):
            break
        # To open another candidate, the least profitable site must close, at the least.
        least = profits[sites[-1]] if states[sites[-1]] == FREE else np.inf
        for candidate in range(len(rtt)):
            if states[candidate] == FREE and bound + least - profits[candidate] >= best:
                states[candidate] = BARRED
        direction = MOMENTUM * direction + 1
        for site in sites:
            opened[site] += 1 / STEPS_A_VISIT
            direction -= rtt[site] < trial
        length = (weights * direction**2).sum()
        trial += stride * (best - bound) / max(length, ROUNDING) * direction
    return highest, stride, best_sites, opened
