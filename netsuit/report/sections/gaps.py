"""Estimates for the pairs that were not measured, and which of them to measure next."""

import numpy as np

from netsuit.methods import predictor
from netsuit.methods.filling import Filled, fill
from netsuit.network.arrays import Floats, pairs_of
from netsuit.numerics.pairs import rtt_percentiles
from netsuit.numerics.routes import estimable_gaps
from netsuit.numerics.scores import percentiles
from netsuit.report.blocks import parts
from netsuit.report.context import Context, Result
from netsuit.report.document import Axis, Block, KeyFigure, Section, Table
from netsuit.report.words import count, duration, host, percent

# Up to this size measured pairs get an estimate too, for lookups.
ESTIMATE_ALL_HOSTS = 1000
PLANNED_FOR_EACH_HOST = 2
INTERVAL = "The true RTT lies between low and high for about 80% of pairs."


def run(context: Context) -> Result:
    rtt, hosts = context.rtt, context.hosts
    gaps, measured = estimable_gaps(rtt), rtt > 0
    pairs, missing = hosts * (hosts - 1) // 2, int(gaps.sum()) // 2
    unjoined = pairs - missing - int(measured.sum()) // 2
    islands = f"No chain of measurements joins {count(unjoined, 'pair')}, so those stay blank."
    complete = Section(
        finding=islands
        if unjoined
        else "Every pair was measured, so there is nothing to estimate.",
        summary={"estimated_pairs": 0},
    )
    if not missing and hosts > ESTIMATE_ALL_HOSTS:
        return Result(complete)

    context.progress(0, "Fitting the predictor")
    prediction = predictor.predict(rtt, context.options.seed)
    wanted = gaps | measured if hosts <= ESTIMATE_ALL_HOSTS else gaps
    filled = fill(prediction, wanted, lambda done: context.progress(0.3 + done / 2, "Estimating"))
    arrays = {"estimates": filled.estimates, "below": filled.below, "above": filled.above}
    if hosts <= ESTIMATE_ALL_HOSTS:
        arrays["refitted"] = np.where(measured, filled.estimates, np.nan)
        filled.estimates[measured] = np.nan
    if not missing:
        return Result(complete, arrays)

    context.progress(0.85, "Planning measurements")
    budget = min(missing, context.options.plan_budget or PLANNED_FOR_EACH_HOST * hosts)
    in_gaps = pairs_of(gaps)
    below, above = (
        percentiles(pairs_of(r)[in_gaps].astype("f4")) for r in (filled.below, filled.above)
    )
    typical, wide = (
        f"−{percent(1 - 1 / below[at])} to +{percent(above[at] - 1)}" for at in (50, 90)
    )
    section = Section(
        finding=f"netsuit estimated {count(missing, 'unmeasured pair')}. The 80% interval of a "
        f"typical estimate runs from {typical}. {islands if unjoined else ''}".rstrip(),
        figures=(
            KeyFigure(label="Estimated", value=percent(missing / pairs), hint="of all pairs"),
            KeyFigure(label="Typical interval", value=typical, hint="median"),
            KeyFigure(label="A wide interval", value=wide, hint="90th percentile"),
        ),
        blocks=(_plan(context, prediction, budget, filled), _heatmap(context, filled.estimates)),
        summary={"estimated_pairs": missing},
    )
    return Result(section, arrays)


def _plan(context: Context, prediction: predictor.Prediction, budget: int, filled: Filled) -> Table:
    pairs = first, second = predictor.plan_probes(
        context.rtt, prediction, budget, context.options.seed
    )
    # Pairs with no estimate may be among them: they would join two islands.
    estimates = filled.estimates[pairs].astype(float)
    low, high = estimates / filled.below[pairs], estimates * filled.above[pairs]
    span = f" from {duration(low[0])} to {duration(high[0])}" if low[0] > 0 else ""
    return parts.table(
        "measure-next",
        "What to measure next",
        f"A plan of {count(len(first), 'pair')}, the most useful first. {host(first[0])} to "
        f"{host(second[0])} could be anything{span}.",
        [
            ("From", "host", first),
            ("To", "host", second),
            ("Estimate", "ms", estimates),
            ("Low", "ms", low),
            ("High", "ms", high),
        ],
        "The plan favours the pairs that the predictor is least sure of, spread over the hosts. "
        f"For a smaller budget, take the first rows. {INTERVAL}",
    )


def _heatmap(context: Context, estimates: Floats) -> Block:
    unmeasured = np.count_nonzero(estimates > 0, axis=1)
    most = int(unmeasured.argmax())
    return parts.heatmap(
        "estimate-heatmap",
        "Which values are estimates",
        f"Coloured cells are estimates. {host(most)} has most: {unmeasured[most]:,} of its "
        f"{context.hosts - 1:,} pairs.",
        "netsuit's predictor, fitted to the measurements. Blank cells were measured, or no chain "
        "of measurements joins their hosts.",
        layer=("estimates", estimates),
        scale=Axis(
            title="Estimated RTT (ms)", kind="ms", limits=(0, float(rtt_percentiles(estimates)[95]))
        ),
        labels=context.arrays["labels"],
        order=context.arrays["order"],
    )
