"""Coordinates as Consul uses them: every pair probed, every pair scored, every host a candidate.

Gaps flatter, as fewer partners are easier both to fit and to choose among. That bias goes roughly
as 1 / partners, so a run on half of the pairs shows how much of it is left (a jackknife).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from netsuit.evaluation.outcomes import CHOICES, Outcome, Scorer
from netsuit.network.links import Links
from netsuit.numerics.models import Model
from netsuit.numerics.parallel import in_parallel

# With this share of the pairs, the gaps make no difference.
NEARLY_ALL = 0.95
# Vivaldi has ten free numbers for each host, so with fewer partners it fits any RTTs. A small
# network has no more to offer than most of its hosts.
ENOUGH_PARTNERS, ENOUGH_SHARE = 24, 0.75
# With so many partners, half as many give the same figures.
MANY_PARTNERS = 512

# From the links that it is given and the number of a draw, to any number of models.
Fit = Callable[[Links, int], Sequence[Model]]


@dataclass(frozen=True)
class Coverage:
    """How much was measured. A typical host has `partners`, and one in ten at most `fewest`."""

    hosts: int
    pairs: int
    partners: int
    fewest: int
    components: int

    @classmethod
    def of(cls, links: Links) -> Coverage:
        partners, fewest = map(int, np.percentile(links.degrees, [50, 10]))
        return cls(links.hosts, len(links), partners, fewest, len(np.unique(links.components)))

    @property
    def missing(self) -> float:
        """The share of all pairs."""
        return 1 - self.pairs / (self.hosts * (self.hosts - 1) / 2)

    @property
    def partners_needed(self) -> int:
        return min(ENOUGH_PARTNERS, int(np.ceil(ENOUGH_SHARE * (self.hosts - 1))))

    @property
    def gaps(self) -> Literal["negligible", "ignored", "extrapolated", "too many"]:
        if self.missing <= 1 - NEARLY_ALL:
            return "negligible"
        if self.partners < self.partners_needed:
            return "too many"
        return "extrapolated" if self.partners < MANY_PARTNERS else "ignored"


class Runs(NamedTuple):
    """A model's outcome in each draw: as `expected` on all pairs, and on those `measured`."""

    expected: Outcome
    measured: Outcome


@dataclass(frozen=True, eq=False)
class AllPairs:
    """`coverage` is that of the hosts which the models know. Pairs of up to `near_ms` are near."""

    links: Links
    coverage: Coverage
    near_ms: float
    seed: int

    @cached_property
    def _whole(self) -> Scorer:
        return Scorer(self.links, self.near_ms)

    def _half(self, draw: int) -> Scorer:
        links = self.links.listed()
        order = np.random.default_rng([self.seed, draw]).permutation(len(links))
        return Scorer(links.only(order[::2]).in_best_form(), self.near_ms)

    def run(self, fits: Sequence[tuple[Fit, int]], *, learns: bool = True) -> list[Runs]:
        """The runs of each model of each fit, which comes with its number of draws.

        Unless a fit `learns` from the links, only its choices gain from the gaps.
        """

        def outcomes(fit: Fit, draw: int, scorer: Scorer) -> np.ndarray:
            return np.array([scorer.outcome(model).table for model in fit(scorer.links, draw)])

        def play(task: tuple[Fit, int]) -> np.ndarray:
            """(models, 2, measures, 101): as expected, and as measured."""
            expected = measured = outcomes(*task, self._whole)
            if self.coverage.gaps == "extrapolated":
                bias = np.nan_to_num(measured - outcomes(*task, self._half(task[1])))
                if not learns:
                    bias[:, : CHOICES.start] = 0
                expected = np.sort(np.maximum(measured + self.coverage.missing * bias, 0))
            return np.stack([expected, measured], axis=1)

        tasks = [(fit, draw) for fit, draws in fits for draw in range(draws)]
        played = iter(in_parallel(play, tasks))
        by_fit = (np.stack([next(played) for _ in range(draws)], axis=2) for _, draws in fits)
        return [Runs(*map(Outcome, tables)) for models in by_fit for tables in models]
