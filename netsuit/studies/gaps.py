"""Estimates for the pairs that were not measured, and which of them to measure next."""

from dataclasses import dataclass, field

import numpy as np

from netsuit.methods import planning, predictor
from netsuit.methods.filling import estimates_by, fill
from netsuit.methods.predictor.blender import MIN_EXAMPLES
from netsuit.network.arrays import Floats, Ints
from netsuit.network.estimates import MODEL_PREFIX, Estimates, Intervals, of_gaps
from netsuit.network.links import Links
from netsuit.network.plans import FURTHER_PROBES
from netsuit.numerics.percentiles import percentiles
from netsuit.numerics.sampling import sample_gaps
from netsuit.studies.context import Arrays, Clusters, Context

# Up to this size measured pairs get a stored estimate too, for lookups.
ESTIMATE_ALL_HOSTS = 1000
PLANNED_FOR_EACH_HOST = 2
# Above this, the plan for the nearest hosts is too long for a report.
NEAREST_PLAN_HOSTS = 2000
# The widths of the intervals are judged on at most this many pairs, from the largest components.
SAMPLED_GAPS, SAMPLED_COMPONENTS = 10_000, 20


@dataclass(frozen=True, eq=False)
class Estimated:
    """`below` and `above` are percentiles of the intervals' ends, as ratios to the estimates.

    The plan asks for the pairs of `first` and `second`, of which `planned` is known so far.
    `is_blind` if hardly a link can be predicted from the others, which is what tests the intervals.
    """

    estimates: Estimates
    gaps_by_host: Ints
    p95_ms: float
    below: Floats
    above: Floats
    first: Ints
    second: Ints
    planned: Intervals
    is_blind: bool
    for_nearest: planning.Probes | None


@dataclass(frozen=True, eq=False)
class Gaps:
    """Of the unmeasured pairs, the `unjoined` have no chain of measurements, and so no estimate."""

    clusters: Clusters
    pairs: int
    missing: int
    unjoined: int
    estimated: Estimated | None = None
    arrays: Arrays = field(default_factory=dict)


def compute(context: Context) -> Gaps:
    links, hosts = context.links, context.hosts
    gaps_by_host = np.bincount(links.components)[links.components] - 1 - links.degrees
    pairs, missing = hosts * (hosts - 1) // 2, int(gaps_by_host.sum()) // 2
    counts = context.clusters, pairs, missing, pairs - missing - len(links)
    if not missing and not context.is_stored:
        return Gaps(*counts)

    context.progress(0, "Fitting the predictor")
    model = predictor.predict(links, context.options.seed)
    estimates = estimates_by(model, links.joins)
    arrays = {}
    if context.is_stored:
        arrays = _matrices(context, estimates, missing)
        arrays |= {MODEL_PREFIX + name: array for name, array in model.arrays().items()}
    if not missing:
        return Gaps(*counts, arrays=arrays)

    context.progress(0.85, "Planning measurements")
    budget = min(missing, context.options.plan_budget or PLANNED_FOR_EACH_HOST * hosts)
    # Pairs with no estimate may be among them: they would join two components.
    pairs_planned = predictor.plan_probes(links, model, budget, context.options.seed)
    plan, nearest = planning.shared_out(*pairs_planned, np.ones(hosts, bool), hosts), None
    if hosts <= NEAREST_PLAN_HOSTS:
        nearest = planning.for_nearest(
            links,
            model,
            context.network.senders,
            FURTHER_PROBES,
            np.random.default_rng(context.options.seed),
        )
    middle, low, high = estimates(*_joined_gaps(links, gaps_by_host, context.rng("gaps")))
    layer = of_gaps(estimates, links)
    widths = percentiles(middle / low), percentiles(high / middle)
    p95_ms = float(percentiles(middle)[95])
    loops = len(links) - hosts + len(np.unique(links.components))
    is_blind = loops < MIN_EXAMPLES
    found = Estimated(
        layer, gaps_by_host, p95_ms, *widths, *plan, estimates(*plan), is_blind, nearest
    )
    return Gaps(*counts, found, arrays)


def _matrices(context: Context, estimates: Estimates, missing: int) -> dict[str, np.ndarray]:
    """What spares most lookups the model. A large sparse network has none."""
    links = context.links
    with_measured = links.hosts <= ESTIMATE_ALL_HOSTS
    if not links.suits_matrix or not (missing or with_measured):
        return {}
    measured = links.matrix > 0
    arrays = fill(estimates, ~measured, lambda done: context.progress(0.3 + done / 2, "Estimating"))
    if with_measured:
        refitted = fill(estimates, measured)
        arrays["refitted"] = refitted.pop("estimates")
        arrays |= {name: np.fmax(arrays[name], ratios) for name, ratios in refitted.items()}
    return arrays


def _joined_gaps(links: Links, gaps_by_host: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """A sample of the pairs that have an estimate. Each component gives its share."""
    shares = np.bincount(links.components, gaps_by_host) / gaps_by_host.sum()
    counts, samples = rng.multinomial(SAMPLED_GAPS, shares), []
    for component in np.argsort(-counts)[: min(SAMPLED_COMPONENTS, np.count_nonzero(counts))]:
        hosts = np.flatnonzero(links.components == component)
        samples.append(hosts[np.array(sample_gaps(links.among(hosts), counts[component], rng))])
    first, second = np.hstack(samples)
    return first, second
