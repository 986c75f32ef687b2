"""Fit the evidence and its blender, and answer for any pairs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from netsuit.matrix import Floats, Ints
from netsuit.methods.predictor.blender import COVERAGE, Blender, train_blender
from netsuit.methods.predictor.evidence import (
    MAX_PARTNERS,
    Clues,
    Evidence,
    gather_evidence,
    joined_clues,
)
from netsuit.numerics.estimates import Hosts
from netsuit.numerics.links import Links, measured_links
from netsuit.numerics.parallel import in_parallel

# Dense matrices are thinned to about this many links.
MAX_LINKS = 800_000
# Small networks can afford more rehearsals, each of which then hides fewer links.
REHEARSAL_HOSTS, MIN_REHEARSALS, MAX_REHEARSALS = 3000, 6, 16
TIMES_HIDDEN, MAX_HIDDEN = 1.5, 8000
PAIRS_PER_TASK = 2048


@dataclass(frozen=True, eq=False)
class Prediction:
    """The model's RTT for every pair, measured or not, in ms.

    For hosts that no chain of measurements joins, it is the median of the measured RTTs, and the
    interval is their middle 80%.
    """

    unit: float
    links: Links
    evidence: Evidence
    blender: Blender
    unjoined: Floats

    def pairs(self, first: Ints, second: Ints) -> tuple[Floats, Floats, Floats]:
        """The estimate, and the low and high ends of an 80% interval. Runs on all cores."""
        estimate, low, high = self._answers(first, second, in_parallel)
        return estimate, low, high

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
        estimates, (below, above) = self.blender.blend(self.evidence.clues(first, second))
        blended = np.exp([estimates, estimates - below, estimates + above], dtype=float)
        return self.unit * np.where(
            self.links.joins(first, second), blended, self.unjoined[:, None]
        )


def predict(rtt: Floats, seed: int) -> Prediction:
    """Learn from the measured pairs of `rtt`."""
    hosts = len(rtt)
    rehearsals = int(np.clip(REHEARSAL_HOSTS // hosts, MIN_REHEARSALS, MAX_REHEARSALS))
    rng, final_rng, *rehearsal_rngs = np.random.default_rng(seed).spawn(rehearsals + 2)
    links = measured_links(rtt, min(MAX_PARTNERS, 2 * MAX_LINKS // hosts), rng)
    unit = float(np.median(links.rtt))
    links = Links(hosts, links.first, links.second, (links.rtt / unit).astype(np.float32))

    def rehearse(turn: int) -> tuple[Clues, Floats]:
        """Hide some links, and collect the clues that the others give about them."""
        count = min(MAX_HIDDEN, int(np.ceil(TIMES_HIDDEN * len(links) / rehearsals)))
        hidden = (np.arange(len(links)) - turn * len(links) // rehearsals) % len(links) < count
        shown = links.only(~hidden)
        asked = links.only(hidden & shown.joins(links.first, links.second))
        evidence = gather_evidence(shown, rehearsal_rngs[turn])
        return evidence.clues(asked.first, asked.second), np.log(asked.rtt)

    clues, log_rtt = zip(*in_parallel(rehearse, range(rehearsals)), strict=True)
    blender, evidence = in_parallel(
        lambda job: job(),
        [
            partial(train_blender, joined_clues(clues), np.concatenate(log_rtt), rng),
            partial(gather_evidence, links, final_rng),
        ],
    )
    unjoined = np.quantile(links.rtt, [0.5, (1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
    return Prediction(unit, links, evidence, blender, unjoined)
