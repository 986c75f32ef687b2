"""Fit the evidence and its blender, and answer for any pairs.

The blender learns in rehearsals: some links are hidden, evidence is gathered from the rest, and
its clues about the hidden links are as fallible as those about pairs that nobody measured.
"""

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from netsuit.methods.predictor.blender import COVERAGE, Blender, train_blender
from netsuit.methods.predictor.evidence import (
    MAX_PARTNERS,
    Clues,
    Evidence,
    gather_evidence,
    joined_clues,
)
from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import LinkList, Links
from netsuit.numerics.models import Hosts, Intervals
from netsuit.numerics.parallel import in_parallel

# Dense matrices are thinned to about this many links.
MAX_LINKS = 800_000
# Small networks can afford more rehearsals, each of which then hides fewer links.
REHEARSAL_HOSTS, MIN_REHEARSALS, MAX_REHEARSALS = 3000, 6, 16
# They can also afford to average several fits to all the links.
FINAL_HOSTS, MAX_FINAL_FITS = 1100, 4
# Over all rehearsals, each link is hidden this often on average.
TIMES_HIDDEN = 1.5
# With this many links, two rehearsals give the blender all the examples that it can use.
AMPLE_LINKS, MAX_HIDDEN = 50_000, 16_000
PAIRS_PER_TASK = 2048


@dataclass(frozen=True, eq=False)
class Prediction:
    """The model's RTT for every pair, measured or not, in ms.

    For hosts that no chain of measurements joins, it is the median of the measured RTTs, and the
    interval is their middle 80%.
    """

    unit: float
    links: LinkList
    evidence: list[Evidence]
    blender: Blender
    unjoined: Floats

    def intervals(self, first: Ints, second: Ints) -> Intervals:
        return Intervals(*self._answers(first, second, in_parallel))

    def pairs(self, first: Ints, second: Ints) -> Floats:
        return self.intervals(first, second).estimate

    def rows(self, hosts: Hosts) -> Floats:
        everyone = np.arange(self.links.hosts)
        sources = everyone[hosts]
        first, second = sources.repeat(len(everyone)), np.tile(everyone, len(sources))
        return self._answers(first, second, map)[0].reshape(len(sources), len(everyone)).copy()

    def _answers(self, first: Ints, second: Ints, run: Callable[..., Iterable[None]]) -> Floats:
        # One order for the ends makes the answers symmetric. Pairs that share one share some work.
        lower = np.minimum(first, second, dtype=np.int64)
        higher = np.maximum(first, second, dtype=np.int64)
        order = lower.argsort(kind="stable")
        answers = np.empty((3, len(order)))

        def answer(start: int) -> None:
            batch = order[start : start + PAIRS_PER_TASK]
            answers[:, batch] = self._blend(lower[batch], higher[batch])

        list(run(answer, range(0, len(order), PAIRS_PER_TASK)))
        return answers

    def _blend(self, first: Ints, second: Ints) -> Floats:
        logs = []
        for evidence in self.evidence:
            estimates, (below, above) = self.blender.blend(evidence.clues(first, second))
            logs.append([estimates, estimates - below, estimates + above])
        blended = np.exp(np.mean(logs, axis=0, dtype=float))
        return self.unit * np.where(
            self.links.joins(first, second), blended, self.unjoined[:, None]
        )


def predict(given: Links, seed: int) -> Prediction:
    hosts = given.hosts
    rng = np.random.default_rng(seed)
    links = given.thinned(min(MAX_PARTNERS, 2 * MAX_LINKS // hosts), rng)
    if not len(links):
        raise NotApplicableError("There is no measured pair to predict from.")
    unit = float(np.median(links.rtt))
    links = replace(links, rtt=(links.rtt / unit).astype(np.float32))

    turns = _rehearsals(links)
    turn_rngs = rng.spawn(turns)
    clues, log_rtt = zip(
        *in_parallel(lambda turn: _rehearse(links, turn, turns, turn_rngs[turn]), range(turns)),
        strict=True,
    )
    fits = int(np.clip(round(FINAL_HOSTS / hosts), 1, MAX_FINAL_FITS))
    jobs: list[Callable[[], Any]] = [
        partial(train_blender, joined_clues(clues), np.concatenate(log_rtt), rng),
        *(partial(gather_evidence, links, own_rng) for own_rng in rng.spawn(fits)),
    ]
    blender, *evidence = in_parallel(operator.call, jobs)
    unjoined = np.quantile(links.rtt, [0.5, (1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
    return Prediction(unit, links, evidence, blender, unjoined)


def _rehearsals(links: LinkList) -> int:
    if len(links) >= AMPLE_LINKS:
        return 2
    return int(np.clip(REHEARSAL_HOSTS // links.hosts, MIN_REHEARSALS, MAX_REHEARSALS))


def _rehearse(
    links: LinkList, turn: int, turns: int, rng: np.random.Generator
) -> tuple[Clues, Floats]:
    """Hide this turn's links; return what the others say about them, and their true log RTTs."""
    count = min(MAX_HIDDEN, math.ceil(len(links) * TIMES_HIDDEN / max(turns, MIN_REHEARSALS)))
    hidden = (np.arange(len(links)) - turn * len(links) // turns) % len(links) < count
    shown = links.only(~hidden)
    asked = links.only(hidden & shown.joins(links.first, links.second))
    return gather_evidence(shown, rng).clues(asked.first, asked.second), np.log(asked.rtt)
