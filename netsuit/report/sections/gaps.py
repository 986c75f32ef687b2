"""Estimates for the pairs that were not measured, and which of them to measure next."""

import numpy as np

from netsuit.matrix import Floats
from netsuit.methods import predictor
from netsuit.methods.filling import Filled, fill
from netsuit.numerics.pairs import pairs_of, rtt_percentiles
from netsuit.numerics.scores import percentiles
from netsuit.report.context import Context, Result
from netsuit.report.document import Axis, Block, KeyFigure, Section, Table
from netsuit.report.sections import parts
from netsuit.report.words import count, duration, host, percent

# Up to this size measured pairs get an estimate too, for lookups.
ESTIMATE_ALL_HOSTS = 1000
PLANNED_FOR_EACH_HOST = 2
INTERVAL = "The true RTT lies between low and high for about 80% of pairs."


def run(context: Context) -> Result:
    rtt, hosts = context.rtt, context.hosts
    gaps = np.isnan(rtt)
    missing = (int(gaps.sum()) - hosts) // 2
    complete = Section(
        finding="Every pair was measured, so there is nothing to estimate or to measure next.",
        summary={"estimated_pairs": 0},
    )
    if not missing and hosts > ESTIMATE_ALL_HOSTS:
        return Result(complete)

    context.progress(0, "Fitting the predictor")
    prediction = predictor.predict(rtt, context.options.seed)
    wanted = gaps | (hosts <= ESTIMATE_ALL_HOSTS)
    filled = fill(prediction, wanted, lambda done: context.progress(0.3 + done / 2, "Estimating"))
    arrays = {"estimates": filled.estimates, "below": filled.below, "above": filled.above}
    if hosts <= ESTIMATE_ALL_HOSTS:
        arrays["refitted"] = np.where(gaps, np.nan, filled.estimates)
        filled.estimates[~gaps] = np.nan
    if not missing:
        return Result(complete, arrays)

    context.progress(0.85, "Planning measurements")
    budget = min(missing, context.options.plan_budget or PLANNED_FOR_EACH_HOST * hosts)
    in_gaps = pairs_of(gaps)
    below, above = (pairs_of(each)[in_gaps].astype("f4") for each in (filled.below, filled.above))
    spread = percentiles((above - 1 / below) / 2)
    share = missing / (hosts * (hosts - 1) / 2)
    section = Section(
        finding=f"netsuit estimated the {count(missing, 'pair')} without a measurement. The "
        f"typical estimate is good to ±{percent(spread[50])}.",
        figures=(
            KeyFigure(label="Estimated", value=percent(share), hint="of all pairs"),
            KeyFigure(label="Typical interval", value=f"±{percent(spread[50])}", hint="holds 80%"),
            KeyFigure(label="Widest tenth", value=f"±{percent(spread[90])}", hint="or more"),
        ),
        blocks=(_plan(context, prediction, budget, filled), _heatmap(context, filled.estimates)),
        summary={"estimated_pairs": missing, "median_interval": spread[50]},
    )
    return Result(section, arrays)


def _plan(context: Context, prediction: predictor.Prediction, budget: int, filled: Filled) -> Table:
    pairs = first, second = predictor.plan_probes(
        context.rtt, prediction, budget, context.options.seed
    )
    estimates = filled.estimates[pairs].astype(float)
    low, high = estimates / filled.below[pairs], estimates * filled.above[pairs]
    return parts.table(
        "measure-next",
        "What to measure next",
        f"Measuring these {count(len(first), 'pair')} would help most, best first. "
        f"{host(first[0])} to {host(second[0])} could be anything from {duration(low[0])} to "
        f"{duration(high[0])}.",
        [
            ("From", "host", first),
            ("To", "host", second),
            ("Estimate", "ms", estimates),
            ("Low", "ms", low),
            ("High", "ms", high),
        ],
        "The plan takes the pairs that the predictor is least sure of, spread over the hosts. For "
        f"a smaller budget, take the first rows. {INTERVAL}",
    )


def _heatmap(context: Context, estimates: Floats) -> Block:
    unmeasured = np.count_nonzero(estimates > 0, axis=1)
    most = int(unmeasured.argmax())
    return parts.heatmap(
        "estimate-heatmap",
        "Which values are estimates",
        f"Coloured cells are estimates. {host(most)} has most: {unmeasured[most]:,} of its "
        f"{context.hosts - 1:,} pairs.",
        "netsuit's predictor, fitted to the measurements. Blank cells were measured.",
        layer=("estimates", estimates),
        scale=Axis(
            title="Estimated RTT (ms)", kind="ms", limits=(0, float(rtt_percentiles(estimates)[95]))
        ),
        labels=context.arrays["labels"],
        order=context.arrays["order"],
    )
