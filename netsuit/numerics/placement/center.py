"""Sites for the lowest RTT of the worst client: the p-center problem.

Bisection asks whether some choice has every client within a radius. That is a covering problem for
a few hard clients, and those whom its choice leaves out join them (Chen and Chen, 2009). A radius
that fails a few clients fails them all, which proves the bound.
"""

from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.numerics.placement.median import Median, means_and_worsts
from netsuit.numerics.placement.search import (
    BARRED,
    NODE_WORK,
    ROUNDING,
    Budget,
    Choice,
    Cost,
    Rules,
    Solution,
)

RESCALE_WORK = 10


@dataclass(frozen=True, eq=False)
class Center:
    """The `mean` breaks ties, without a proof."""

    mean: Median

    @property
    def rtt(self) -> Floats:
        return self.mean.rtt

    def cost(self, sites: Ints) -> Cost:
        return float(self.rtt[sites].min(axis=0).max()), self.mean.cost(sites)[0]

    def costs_with(self, sites: Ints, others: Ints) -> Floats:
        served = self.rtt[sites].min(axis=0, initial=np.inf)
        return means_and_worsts(self.rtt, self.mean.weights, served, others)[:, ::-1]

    def solve(self, rules: Rules, budget: Budget, start: Ints | None = None) -> Solution:
        start = self.mean.greedy(rules) if start is None else start
        best = Choice(self.cost(start), start)
        # No client does better than at its nearest candidate.
        nearest = self.rtt[rules.states != BARRED].min(axis=0)
        bound, hard = float(nearest.max()), np.array([nearest.argmax()])
        radius = bound
        budget.spent += RESCALE_WORK * self.rtt.size
        while bound < best.cost[0] and not budget.exhausted:
            rtt = self.rtt[:, hard]
            budget.spent += NODE_WORK + RESCALE_WORK * rtt.size
            beyond = Median.of(1.0 * (rtt > radius), np.full(len(hard), 1 / len(hard)))
            answer = beyond.solve(rules, budget, best.sites, ROUNDING)
            if answer.bound >= ROUNDING:
                bound = float(rtt[rtt > radius].min())
            elif answer.cost[0] > 0:
                break
            else:
                sites = answer.sites
                hard = np.union1d(hard, self._left_out(sites, radius))
                sites = self._within(radius, sites, rules, budget)
                if (cost := self.cost(sites)) < best.cost:
                    best = Choice(cost, sites)
                hard = np.union1d(hard, self._left_out(sites, radius))
            if not bound <= radius < best.cost[0]:
                radius = min((bound + best.cost[0]) / 2, np.nextafter(best.cost[0], 0))
        sites = np.sort(self._tidied(best, rules, budget))
        return Solution(self.cost(sites), sites, min(bound, self.cost(sites)[0]))

    def _within(self, radius: float, sites: Ints, rules: Rules, budget: Budget) -> Ints:
        """Swap towards a choice that has all clients within the radius."""
        budget.spent += RESCALE_WORK * self.rtt.size
        beyond = self.mean.rescaled(lambda rtt: np.maximum(rtt - radius, 0))
        return beyond.improved(sites, rules, budget).sites

    def _left_out(self, sites: Ints, radius: float) -> Ints:
        """Of each site's clients the farthest, if it is beyond the radius."""
        served, nearest = self.rtt[sites].min(axis=0), self.rtt[sites].argmin(axis=0)
        order = np.argsort(-served)[: np.count_nonzero(served > radius)]
        return order[np.unique(nearest[order], return_index=True)[1]]

    def _tidied(self, best: Choice, rules: Rules, budget: Budget) -> Ints:
        """Lower the mean, but put no client farther than the worst."""
        worst = best.cost[0]
        fence = 2 * (worst + 1) / self.mean.weights.min()
        fenced = self.mean.rescaled(lambda rtt: np.where(rtt > worst, fence, rtt))
        return fenced.improved(best.sites, rules, budget).sites
