"""A dump of Consul's coordinates, graded as the simulated ones are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from netsuit.evaluation.all_pairs import AllPairs, Coverage
from netsuit.evaluation.grading import GradeCard, Grader
from netsuit.evaluation.outcomes import Outcome
from netsuit.evaluation.uses import CHOICE_USES, Scale
from netsuit.methods.consul import dump_model
from netsuit.network.arrays import Floats, Ints, pair_keys
from netsuit.network.consul import Node, match_hosts
from netsuit.network.grouped import medians
from netsuit.network.links import LinkList
from netsuit.numerics import scores
from netsuit.numerics.models import Model
from netsuit.studies.context import Arrays, Context
from netsuit.studies.grades import draws_for, scale_of

MAX_PAIRS = 3_200_000
# Those of ten hosts. A smaller network is judged if half of its pairs can be scored.
ENOUGH_PAIRS = 45
# An offset explains the errors if taking it away leaves at most this share of the median error.
LEFT_BY_OFFSET = 0.5


@dataclass(frozen=True, eq=False)
class Scores:
    """Over the `pairs` that Consul can estimate. `coverage` is that of the hosts in those.

    For each host: its median error, and its median of estimate less measurement, or NaN.
    `offset_ms` is that median over all pairs, where it explains most of the error, and `left_ms`
    the median error without it. `card` is None for too few pairs.
    """

    pairs: int
    sampled: bool
    coverage: Coverage
    scale: Scale
    outcome: Outcome
    host_errors: Floats
    host_biases_ms: Floats
    offset_ms: float | None
    left_ms: float
    card: GradeCard | None


@dataclass(frozen=True, eq=False)
class Consul:
    """`matches` gives the host of each node's full name.

    `pairs` are sorted `pair_keys`, and `estimates_ms` are theirs.
    """

    hosts: int
    nodes: Sequence[Node]
    matches: dict[str, int]
    scores: Scores | None
    pairs: Ints
    estimates_ms: Floats

    @property
    def arrays(self) -> Arrays:
        return {"consul-pairs": self.pairs, "consul-estimates": self.estimates_ms}


def compute(context: Context) -> Consul:
    nodes: Sequence[Node] = context.own_input
    context.progress(0, "Matching names")
    matches = match_hosts(context.network.hosts, nodes)
    links = context.links.thinned(2 * MAX_PAIRS / context.hosts, context.rng("consul"))
    model = dump_model(nodes, matches, context.hosts)
    estimates = model.pairs(links.first, links.second)
    context.progress(0.3, "Scoring")
    found = _scores(context, model, links, estimates) if np.any(estimates >= 0) else None
    first, second = links.first, links.second
    if len(links) < math.comb(context.hosts, 2) <= MAX_PAIRS:
        first, second = np.triu_indices(context.hosts, 1)
        estimates = model.pairs(first, second)
    pairs = pair_keys(first, second, context.hosts)
    order = np.argsort(pairs)
    return Consul(context.hosts, nodes, matches, found, pairs[order], estimates[order])


def _scores(context: Context, model: Model, sample: LinkList, estimates: Floats) -> Scores:
    links, estimates = sample.only(estimates >= 0), estimates[estimates >= 0]
    coverage = Coverage.of(context.links.among(np.flatnonzero(links.degrees)))
    scale, errors_ms = scale_of(context), estimates - links.rtt
    draws = draws_for(context.hosts) if coverage.gaps == "extrapolated" else 1
    test = AllPairs(context.links, coverage, scale.near_ms, context.options.seed)
    (runs,) = test.run([(lambda *_: [model], draws)], learns=False)
    grader = Grader(
        scale, dict.fromkeys(CHOICE_USES, "poor") if coverage.gaps == "too many" else {}
    )
    outcome, offset = runs.expected.mean, float(np.median(errors_ms))
    left_ms = float(np.median(np.abs(errors_ms - offset)))
    enough = len(links) >= min(ENOUGH_PAIRS, len(sample) / 2)
    return Scores(
        pairs=len(links),
        sampled=len(sample) < len(context.links),
        coverage=coverage,
        scale=scale,
        outcome=outcome,
        host_errors=_host_medians(links, scores.relative_errors(links.rtt, estimates)),
        host_biases_ms=_host_medians(links, errors_ms),
        offset_ms=offset if left_ms < LEFT_BY_OFFSET * outcome.errors_ms[50] else None,
        left_ms=left_ms,
        card=grader.card("Consul", *runs) if enough else None,
    )


def _host_medians(links: LinkList, values: Floats) -> Floats:
    return medians(links.owners, values[links.partners.links], links.hosts)
