"""Will coordinates work? Vivaldi as Consul runs it, and the best coordinates on the same terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from netsuit.evaluation.all_pairs import AllPairs, Coverage, Fit, Runs
from netsuit.evaluation.benchmark import Candidate, with_and_without_lat
from netsuit.evaluation.grading import GradeCard, Grader, severities
from netsuit.evaluation.uses import USES, Scale, Use
from netsuit.methods import gnp, heights, least_squares, vivaldi
from netsuit.methods.landmarks import random_landmarks
from netsuit.methods.lat import with_lat
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links
from netsuit.numerics.models import HostIndex, Model
from netsuit.numerics.pair_statistics import rtt_percentiles
from netsuit.studies.context import Context

# Classical scaling and Virtual Landmarks are left out: these minimise the error, and those do not.
RIVALS: tuple[Method[Model], ...] = (least_squares.METHOD, heights.METHOD, gnp.METHOD)
LANDMARKS = 40
MAX_CONSUL_RTT_MS = vivaldi.MAX_RTT_S * vivaldi.MS_PER_S
# That of two hosts at one point, each at the least height.
MIN_CONSUL_RTT_MS = 2 * vivaldi.MIN_HEIGHT_S * vivaldi.MS_PER_S
# Runs differ less the more hosts they have. Consul's hold about this many in all, and a rival's
# this many. Where that allows too few for a margin of error, there is one.
CONSUL_HOSTS, RIVAL_HOSTS = 4000, 1500
FEW_DRAWS, MOST_DRAWS = 3, 40


@dataclass(frozen=True, eq=False)
class Grades:
    """`random` is for picking hosts blindly, which says how much the choice matters.

    `too_slow` is the share of the pairs whose RTTs Consul ignores, in whole percent.
    """

    coverage: Coverage
    scale: Scale
    serf: GradeCard
    best: GradeCard
    random: GradeCard
    too_slow: float


@dataclass(frozen=True, eq=False)
class _RandomOrder:
    """Estimates that put each host's partners in an order of its own."""

    keys: Floats

    def pairs(self, first: Ints, second: Ints) -> Floats:
        sums = self.keys[first] + self.keys[second]
        return sums - np.floor(sums)

    def rows(self, hosts: HostIndex) -> Floats:
        everyone = np.arange(len(self.keys))
        return self.pairs(everyone[hosts, None], everyone)


def scale_of(context: Context) -> Scale:
    return Scale.of(rtt_percentiles(context.links), context.options.tolerance_ms)


def draws_for(hosts: int, in_all: int = CONSUL_HOSTS, most: int = MOST_DRAWS) -> int:
    return min(most, in_all // hosts) if in_all >= FEW_DRAWS * hosts else 1


def compute(context: Context) -> Grades:
    coverage, rtts = Coverage.of(context.links), rtt_percentiles(context.links)
    scale = Scale.of(rtts, context.options.tolerance_ms)
    # GNP leaves out hosts that missed its landmarks, and would be scored on the easy ones alone.
    rivals = [m for m in RIVALS if not m.uses_landmarks or coverage.gaps == "negligible"]

    def fit(method: Method[Model], links: Links, draw: int) -> Sequence[Model]:
        """Without and with LAT, which Consul has built in."""
        rng = context.rng(f"grades {draw}")
        landmarks = random_landmarks(links.degrees, LANDMARKS, rng)
        plain = method.fit(links, Settings(context.dimension, landmarks, int(rng.integers(2**31))))
        return [plain] if method is vivaldi.METHOD else [plain, with_lat(links, plain)]

    def guess(links: Links, draw: int) -> Sequence[Model]:
        return [_RandomOrder(context.rng(f"guess {draw}").random(links.hosts))]

    context.progress(0.1, "Running Consul's method on all pairs")
    many, few = draws_for(context.hosts), draws_for(context.hosts, RIVAL_HOSTS, FEW_DRAWS)
    fits: list[tuple[Fit, int]] = [(partial(fit, vivaldi.METHOD), many), (guess, many)]
    fits += [(partial(fit, method), few) for method in rivals]
    test = AllPairs(context.links, coverage, scale.near_ms, context.options.seed)
    serf, random, *others = test.run(fits)
    runs = dict(zip(with_and_without_lat(rivals), others, strict=True))
    runs = {Candidate(vivaldi.METHOD): serf} | runs
    grader = rival_grader = Grader(scale)
    if coverage.gaps == "too many":
        grader = Grader(scale, dict.fromkeys(USES, "poor"))
        # With all pairs, another rival might win.
        rival_grader = Grader(scale, dict.fromkeys(USES))
    winners = {use: _winner(runs, use, scale) for use in USES}
    return Grades(
        coverage,
        scale,
        serf=grader.card(vivaldi.METHOD.label, *serf),
        best={
            use: rival_grader.card(each.label, *runs[each])[use] for use, each in winners.items()
        },
        random=grader.card("A random pick", *random),
        too_slow=float(np.mean(rtts[:100] > MAX_CONSUL_RTT_MS)),
    )


def _winner(runs: dict[Candidate, Runs], use: Use, scale: Scale) -> Candidate:
    """The one that is furthest from a worse grade. Of equals, the first."""

    def severity(candidate: Candidate) -> float:
        ratios = severities(runs[candidate].expected, use, scale)[:, 0]
        return float(ratios.mean()) * candidate.handicap if len(ratios) else np.inf

    return min(runs, key=severity)
