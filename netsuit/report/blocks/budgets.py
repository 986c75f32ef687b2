"""Error against the number of probes."""

from contextlib import suppress

import numpy as np

from netsuit.methods.held_out import Split
from netsuit.methods.leaderboard import Entry
from netsuit.network.errors import NotApplicableError
from netsuit.numerics import scores
from netsuit.report.blocks import parts
from netsuit.report.blocks.studies import NEGLIGIBLE, USELESS, Sample
from netsuit.report.context import Context
from netsuit.report.document import Axis, Plot
from netsuit.report.words import count, percent

# Multiples of the leaderboard's budget.
BUDGETS = (1 / 8, 1 / 4, 1 / 2, 2)
# An error this much higher than the lowest is as good.
AS_GOOD = 0.25


def budget_curve(
    context: Context, sample: Sample, entries: list[Entry], probes: int, most: int
) -> tuple[Plot, int | None]:
    rng = context.rng("budgets")
    others = {min(most, max(1, round(share * probes))) for share in BUDGETS}
    curves = {entry.label: {probes: float(entry.error(90).mean())} for entry in entries}
    for budget in sorted(others - {probes}):
        split = Split.draw(sample.rtt, budget, context.dimension, rng)
        for entry in entries:
            with suppress(NotApplicableError):
                p90 = scores.error_percentiles(split.unseen, split.fit(entry.method)[0])[90]
                curves[entry.label][budget] = float(p90)
    curves = {label: dict(sorted(curve.items())) for label, curve in curves.items()}
    leader = min(entries, key=lambda entry: entry.rank).label
    errors = {budget: p90 for budget, p90 in curves[leader].items() if not np.isnan(p90)}
    enough = min(
        b for b in errors if errors[b] <= (1 + AS_GOOD) * min(errors.values()) + NEGLIGIBLE
    )
    finding = (
        f"With {count(enough, 'probe')} a host, {leader} has a p90 error of "
        f"{percent(errors[enough])}"
    )
    finding += (
        f"; {max(errors)} give {percent(errors[max(errors)])}."
        if enough < max(errors)
        else ". That is the most that were tried, and more may help."
    )
    plot = Plot(
        key="probe-budget",
        title="How much measuring is enough",
        finding=finding,
        method=f"On unseen pairs. Enough is the fewest probes whose error is within "
        f"{percent(AS_GOOD)} of the lowest.",
        mark="line",
        x=Axis(title="Probes from each host", kind="count", log=True),
        y=Axis(title="90th percentile error (%)", kind="share", log=True),
        series=tuple(
            parts.series(label, list(curve), list(curve.values()), colour)
            for colour, (label, curve) in enumerate(curves.items())
        ),
    )
    return plot, enough if errors[enough] < USELESS else None
