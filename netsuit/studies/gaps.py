"""Estimates for the pairs that were not measured, and which of them to measure next."""

from dataclasses import dataclass, field

import numpy as np

from netsuit.methods import predictor
from netsuit.methods.filling import estimable_gaps, fill
from netsuit.network.arrays import Floats, Ints, pairs_of
from netsuit.network.links import LinkMatrix, Links
from netsuit.numerics.models import Intervals
from netsuit.numerics.pair_statistics import rtt_percentiles
from netsuit.numerics.percentiles import percentiles
from netsuit.studies.context import Arrays, Clusters, Context

# Up to this size measured pairs get an estimate too, for lookups.
ESTIMATE_ALL_HOSTS = 1000
PLANNED_FOR_EACH_HOST = 2


@dataclass(frozen=True, eq=False)
class Estimated:
    """`below` and `above` are percentiles of the intervals' ends, as ratios to the estimates.

    The plan asks for the pairs of `first` and `second`, of which `planned` is known so far.
    """

    estimates: Links
    p95_ms: float
    below: Floats
    above: Floats
    first: Ints
    second: Ints
    planned: Intervals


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
    gaps, measured = estimable_gaps(links), links.matrix > 0
    pairs, missing = hosts * (hosts - 1) // 2, int(gaps.sum()) // 2
    counts = context.clusters, pairs, missing, pairs - missing - len(links)
    if not missing and hosts > ESTIMATE_ALL_HOSTS:
        return Gaps(*counts)

    context.progress(0, "Fitting the predictor")
    prediction = predictor.predict(links, context.options.seed)
    wanted = gaps | measured if hosts <= ESTIMATE_ALL_HOSTS else gaps
    filled = fill(prediction, wanted, lambda done: context.progress(0.3 + done / 2, "Estimating"))
    arrays = {"estimates": filled.estimates, "below": filled.below, "above": filled.above}
    if hosts <= ESTIMATE_ALL_HOSTS:
        arrays["refitted"] = np.where(measured, filled.estimates, np.nan)
        filled.estimates[measured] = np.nan
    if not missing:
        return Gaps(*counts, arrays=arrays)

    context.progress(0.85, "Planning measurements")
    budget = min(missing, context.options.plan_budget or PLANNED_FOR_EACH_HOST * hosts)
    plan = predictor.plan_probes(links, prediction, budget, context.options.seed)
    # Pairs with no estimate may be among them: they would join two islands.
    middle = filled.estimates[plan].astype(float)
    planned = Intervals(middle, middle / filled.below[plan], middle * filled.above[plan])
    in_gaps, estimates = pairs_of(gaps), LinkMatrix(filled.estimates)
    below, above = (
        percentiles(pairs_of(r)[in_gaps].astype("f4")) for r in (filled.below, filled.above)
    )
    p95_ms = float(rtt_percentiles(estimates)[95])
    return Gaps(*counts, Estimated(estimates, p95_ms, below, above, *plan, planned), arrays)
