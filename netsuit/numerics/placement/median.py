"""Sites for the lowest mean RTT: the p-median problem.

Swap search finds choices. For the bound, "each client is served once" is relaxed: a client offers a
price, and every open site that is cheaper serves it (Cornuéjols, Fisher and Nemhauser, 1977). Any
prices give a bound, and subgradient steps raise it. Where they stall, the search branches.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netsuit.network.arrays import BLOCK_CELLS, Floats, Ints
from netsuit.numerics.parallel import by_rows, kernel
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

# With a budget for fewer visits, the prices would not settle.
STEPS_A_VISIT, FEWEST_VISITS = 30, 3
FIRST_STRIDE, BRANCH_STRIDE = 1.0, 0.5
# The share of the last direction that a step keeps, which damps the zigzag.
MOMENTUM = 0.7
# A node branches once a visit closes less than this share of its gap.
STALLED = 0.05


class _Node(NamedTuple):
    states: Ints
    prices: Floats
    stride: float
    bound: float


class Ranking(NamedTuple):
    """(clients, candidates), nearest first. Only the head of a row is read, which is the speed."""

    candidates: Ints
    rtt: Floats


@dataclass(frozen=True, eq=False)
class Median:
    """`rtt` is (candidates, clients), and finite. `weights` are positive and sum to one."""

    rtt: Floats
    weights: Floats
    ranking: Ranking

    @classmethod
    def of(cls, rtt: Floats, weights: Floats) -> Median:
        ranking = Ranking(np.empty(rtt.T.shape, np.uint32), np.empty(rtt.T.shape))

        def rank(clients: slice) -> None:
            own = np.ascontiguousarray(rtt[:, clients].T)
            ranking.candidates[clients] = order = own.argsort(axis=1)
            ranking.rtt[clients] = np.take_along_axis(own, order, axis=1)

        by_rows(rank, len(weights), max(1, BLOCK_CELLS // len(rtt)))
        return cls(rtt, weights, ranking)

    def rescaled(self, rising: Callable[[Floats], Floats]) -> Median:
        """With RTTs changed by a function that keeps their order."""
        ranking = Ranking(self.ranking.candidates, rising(self.ranking.rtt))
        return Median(rising(self.rtt), self.weights, ranking)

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
        """Make the best swap of one site for another, for as long as that helps."""
        best = Choice(self.cost(sites), sites)
        while not budget.is_late:
            budget.spent += self._pass_work(rules) * 3
            sites = _swapped(self.ranking, self.weights, best.sites, rules.states, rules.groups)
            if (cost := self.cost(sites)) >= best.cost:
                break
            best = Choice(cost, sites)
        return best

    def _pass_work(self, rules: Rules) -> float:
        return self.rtt.size / rules.count + 2 * len(self.weights) * rules.count

    def solve(
        self, rules: Rules, budget: Budget, start: Ints | None = None, goal: float | None = None
    ) -> Solution:
        """With a `goal`, any choice that costs no more will do."""
        first = self.improved(self.greedy(rules) if start is None else start, rules, budget)
        is_brief = budget.work < FEWEST_VISITS * STEPS_A_VISIT * self._pass_work(rules)
        if is_brief or first.cost[0] <= (goal or 0):
            return Solution(first.cost, np.sort(first.sites), 0)

        def visit(node: _Node, best: Cost) -> Visit[_Node]:
            return self._visit(node, best[0], min(best[0], goal or np.inf), rules, budget)

        root = _Node(rules.states, self.rtt[first.sites].min(axis=0), FIRST_STRIDE, -np.inf)
        return branch_and_bound(root, visit, first, budget, goal)

    def _visit(
        self, node: _Node, best: float, cutoff: float, rules: Rules, budget: Budget
    ) -> Visit[_Node]:
        """Only choices that cost less than the `cutoff` are of interest."""
        states = node.states.copy()
        budget.spent += STEPS_A_VISIT * self._pass_work(rules)
        bound, prices, sites, stride, opened = _relax(
            self.rtt, self.ranking, self.weights, states, rules.groups, rules.count,
            node.prices, best, cutoff, node.stride,
        )  # fmt: skip
        if len(sites) < rules.count:
            return Visit((np.inf, 0))
        found = self.improved(sites, Rules(rules.count, states, rules.groups), budget)
        free = np.flatnonzero(states == FREE)
        if bound >= min(cutoff, found.cost[0]) * (1 - ROUNDING) or not len(free):
            return Visit((bound, 0), found)
        if cutoff - bound < (1 - STALLED) * (cutoff - node.bound):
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
def _swapped(ranking: Ranking, weights: Floats, sites: Ints, states: Ints, groups: Ints) -> Ints:
    """`sites` after the best swap. One pass prices them all (Resende and Werneck, 2007)."""
    candidates = len(states)
    seat_of, seat_of_group = np.full(candidates, -1), np.full(candidates, -1)
    for seat, site in enumerate(sites):
        seat_of[site] = seat_of_group[groups[site]] = seat
    # What opening a candidate gains, what closing a seat loses, and what doing both saves of that.
    gains, losses = np.zeros(candidates), np.zeros(len(sites))
    saved = np.zeros((len(sites), candidates))
    for client, weight in enumerate(weights):
        near, rtt, first = ranking.candidates[client], ranking.rtt[client], 0
        while seat_of[near[first]] < 0:
            first += 1
        second = min(first + 1, candidates - 1)
        while seat_of[near[second]] < 0 and second < candidates - 1:
            second += 1
        seat = seat_of[near[first]]
        losses[seat] += weight * (rtt[second] - rtt[first])
        for rank in range(second):
            gains[near[rank]] += weight * max(rtt[first] - rtt[rank], 0.0)
            saved[seat, near[rank]] += weight * (rtt[second] - max(rtt[rank], rtt[first]))
    most, leaving, joining = 0.0, 0, sites[0]
    for seat, site in enumerate(sites):
        for other in range(candidates if states[site] != CHOSEN else 0):
            profit, rival = (
                gains[other] - losses[seat] + saved[seat, other],
                seat_of_group[groups[other]],
            )
            if profit > most and states[other] != BARRED and (rival < 0 or rival == seat):
                most, leaving, joining = profit, seat, other
    swapped = sites.copy()
    swapped[leaving] = joining
    return swapped


@kernel
def _profits(ranking: Ranking, weights: Floats, prices: Floats) -> Floats:
    """What each candidate would earn from the clients whose price is above its RTT."""
    profits = np.zeros(ranking.rtt.shape[1])
    for client, price in enumerate(prices):
        near, rtt, weight = ranking.candidates[client], ranking.rtt[client], weights[client]
        for rank in range(len(rtt)):
            if rtt[rank] >= price:
                break
            profits[near[rank]] += weight * (price - rtt[rank])
    return profits


@kernel
def _most_profitable(profits: Floats, states: Ints, groups: Ints, count: int) -> Ints:
    """The CHOSEN first, then by falling profit. There are fewer if the rules cannot be met."""
    ranks = profits.copy()
    for candidate, state in enumerate(states):
        if state != FREE:
            ranks[candidate] = np.inf if state == CHOSEN else -np.inf
    sites, taken, opened = np.empty(count, np.int64), np.zeros(len(ranks), np.bool_), 0
    while opened < count:
        site = ranks.argmax()
        if ranks[site] < 0:
            break
        ranks[site] = -np.inf
        if not taken[groups[site]]:
            sites[opened], taken[groups[site]], opened = site, True, opened + 1
    return sites[:opened]


@kernel
def _relax(
    rtt: Floats,
    ranking: Ranking,
    weights: Floats,
    states: Ints,
    groups: Ints,
    count: int,
    prices: Floats,
    best: float,
    cutoff: float,
    stride: float,
) -> tuple[float, Floats, Ints, float, Floats]:
    """Raise the bound from these `prices`, and bar in `states` what cannot beat the `cutoff`.

    Returns the bound with its prices and sites, the next stride, and how often each site opened.
    """
    trial, direction, opened = prices, np.zeros(len(prices)), np.zeros(len(rtt))
    best_sites: Ints = np.empty(0, np.int64)
    highest, best_prices = -np.inf, prices
    for _ in range(STEPS_A_VISIT):
        profits = _profits(ranking, weights, trial)
        sites = _most_profitable(profits, states, groups, count)
        if len(sites) < count:
            break
        bound = (weights * trial).sum() - profits[sites].sum()
        stride = min(2.0, stride * 1.1) if bound > highest else stride * 0.9
        if bound > highest:
            highest, best_sites, best_prices = bound, sites, trial
        if bound >= cutoff * (1 - ROUNDING):
            break
        # To open another candidate, the least profitable site must close, at the least.
        least = profits[sites[-1]] if states[sites[-1]] == FREE else np.inf
        for candidate in range(len(rtt)):
            if states[candidate] == FREE and bound + least - profits[candidate] >= cutoff:
                states[candidate] = BARRED
        direction = MOMENTUM * direction + 1
        for site in sites:
            opened[site] += 1 / STEPS_A_VISIT
            for client in range(len(trial)):
                direction[client] -= rtt[site, client] < trial[client]
        length = (weights * direction**2).sum()
        trial = trial + stride * (best - bound) / max(length, ROUNDING) * direction
    return highest, best_prices, best_sites, stride, opened
