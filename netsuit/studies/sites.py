"""The sites that serve the clients best, what more of them would save, and what a loss costs."""

from dataclasses import dataclass, replace

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.errors import InputError
from netsuit.numerics.placement.center import Center
from netsuit.numerics.placement.cover import Cover
from netsuit.numerics.placement.median import Median
from netsuit.numerics.placement.search import (
    BARRED,
    ROUNDING,
    Budget,
    Objective,
    Solution,
    best_addition,
)
from netsuit.studies.context import Context
from netsuit.studies.placement import Placement, Planner, Reliance

MORE_SITES = 10
# Under the worst-client objective, a client within this share of the worst may be the worst.
NEARLY_WORST = 0.8
# Shares of the clients within this of each other count as equally good.
SHARE_NOISE = 0.005


@dataclass(frozen=True, eq=False)
class Curve:
    """The lowest cost found for each count. A site that saves under `worth` does not pay."""

    counts: Ints
    costs: Floats
    worth: float


@dataclass(frozen=True, eq=False)
class Sites:
    """For each client: its site and its next, as positions among the best hosts, and their RTTs.

    `next_ms` is NaN where no other site has a known RTT. If the fewest sites were asked for, no
    fewer than `fewest_bound` can meet the target.
    """

    placement: Placement
    site: Ints
    rtt_ms: Floats
    estimated: Bools
    next_site: Ints
    next_ms: Floats
    next_estimated: Bools
    curve: Curve
    fewest_bound: int | None


class _SitePlanner(Planner):
    fewest_bound: int | None = None

    @property
    def columns(self) -> Ints:
        return self.request.clients

    @property
    def _for_worst(self) -> bool:
        return self.request.question.objective == "worst"

    def objective_on(self, rtt: Floats, rows: Ints | slice = slice(None)) -> Objective:
        mean = Median.of(rtt[rows], self.request.weights)
        if within := self.request.question.within:
            return Cover(mean, within, self.forbidding)
        return Center(mean) if self._for_worst else mean

    def search(self, budget: Budget) -> Solution:
        if not (self.request.question.seeks_fewest and isinstance(self.objective, Cover)):
            return super().search(budget)
        cover, left_out = self.objective, self.request.question.most_left_out
        rules = replace(self.rules, count=min(self.rules.count, self.rules.most))
        if (least := cover.cost(np.flatnonzero(rules.states != BARRED))[0]) > left_out + ROUNDING:
            raise InputError(
                f"within: Even with a site at every candidate, {least:.1%} of the clients are "
                "farther. Raise the target, lower the share, or add candidates."
            )
        if not (fewest := cover.fewest(rules, left_out, budget)):
            raise InputError(
                f"within: No choice of up to {rules.count} sites was found that meets it. Raise "
                "the target, lower the share, or ease the constraints."
            )
        self.rules, self.fewest_bound = replace(rules, count=len(fewest.sites)), fewest.bound
        return cover.solve(self.rules, self.side_budget(5), fewest.sites)

    def noise(self, cost: float) -> float:
        return SHARE_NOISE if self.request.question.within else super().noise(cost)

    def rests_on_estimates(self, sites: Ints) -> bool:
        nearest = sites[self.rtts.estimate[sites].argmin(axis=0)]
        return bool(self.estimated[nearest, np.arange(len(nearest))].any())

    def reliance(self, rtt: Floats, sites: Ints) -> Reliance:
        rows, columns = sites[rtt[sites].argmin(axis=0)], np.arange(rtt.shape[1])
        if within := self.request.question.within:
            is_open = (self.rtts.low[rows, columns] <= within) & (
                self.rtts.high[rows, columns] > within
            )
            return Reliance(rows, columns, self.request.weights * is_open)
        if not self._for_worst:
            return Reliance(rows, columns, self.request.weights)
        at_most = self.rtts.high[rows, columns]
        return Reliance(rows, columns, 1.0 * (at_most >= NEARLY_WORST * rtt[rows, columns].max()))

    def curve(self, sites: Ints) -> Curve:
        """Each count starts from the choice for the one beside it."""
        rules, objective = self.rules, self.objective
        counts = range(max(1, len(rules.kept)), min(rules.most, rules.count + MORE_SITES) + 1)
        choices = {rules.count: sites}

        def search(start: Ints) -> Solution:
            budget = self.side_budget(len(counts))
            return objective.solve(replace(rules, count=len(start)), budget, start)

        for count in range(rules.count + 1, counts.stop):
            more = best_addition(objective, rules, choices[count - 1])
            if not more or self.side_budget().is_late:
                break
            choices[count] = search(more.sites).sites
        for count in reversed(range(counts.start, rules.count)):
            if self.side_budget().is_late:
                break
            last = choices[count + 1]
            fewer = (last[last != site] for site in np.setdiff1d(last, rules.kept))
            choices[count] = search(min(fewer, key=objective.cost)).sites
        served = [count for count in sorted(choices) if self.serves_all(choices[count])]
        costs = np.array([objective.cost(choices[count])[0] for count in served])
        return Curve(np.array(served), costs, self.noise(costs[0]))


def compute(context: Context) -> Sites:
    planner = _SitePlanner(context)
    placement = planner.place()
    sites, clients = planner.sites_of(placement.best.hosts), np.arange(len(planner.columns))
    # The last row stands for no site.
    rtt = np.where(planner.unknown[sites], np.nan, planner.rtts.estimate[sites])
    rtt = np.vstack([rtt, np.full(len(clients), np.nan)])
    site, next_site = rtt.argsort(axis=0, kind="stable")[:2]
    context.progress(0.8, "Trying other numbers of sites")
    return Sites(
        placement=placement,
        site=site,
        rtt_ms=rtt[site, clients],
        estimated=planner.estimated[sites[site], clients],
        next_site=next_site,
        next_ms=rtt[next_site, clients],
        next_estimated=planner.estimated[sites[next_site.clip(max=len(sites) - 1)], clients],
        curve=planner.curve(sites),
        fewest_bound=planner.fewest_bound,
    )
