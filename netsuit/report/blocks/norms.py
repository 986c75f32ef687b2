"""Least squares under other norms (suitability paper, 4.2)."""

import numpy as np

from netsuit.methods import least_squares
from netsuit.numerics import scores
from netsuit.numerics.minkowski import fit_minkowski
from netsuit.numerics.sampling import random_pairs
from netsuit.report.blocks import parts
from netsuit.report.blocks.studies import (
    NEGLIGIBLE,
    WORTHWHILE,
    Sample,
    claim,
)
from netsuit.report.context import Context
from netsuit.report.document import Axis, Block, Plot, Remark
from netsuit.report.words import number, percent

NORM_CLAIM = "other norms do not help"
NORM_PAIRS = 11_000
NORMS, HELD_OUT, MIN_HELD_OUT = (0.5, 0.75, 1, 1.5, 2, 3, 4), 0.2, 50


def norms_plot(context: Context) -> tuple[Block, bool | None]:
    sample, title = Sample.of(context, NORM_PAIRS, "norms"), "Other ways to measure distance"
    held_out = random_pairs(len(sample), HELD_OUT, context.rng("norms held out"))
    given, unseen = scores.only(sample.rtt, ~held_out), scores.only(sample.rtt, held_out)
    if min(np.count_nonzero(each > 0) for each in (given, unseen)) < 2 * MIN_HELD_OUT:
        finding = f"Too few pairs can be held out to compare norms. {claim(NORM_CLAIM, None)}"
        return Remark(key="norms", title=title, finding=finding), None
    start = least_squares.embed(given, min(context.dimension, len(sample) - 1)).points
    stress = {p: scores.stress(unseen, fit_minkowski(given, start, p)) for p in NORMS}
    best = min((p for p in NORMS if p != 2), key=stress.__getitem__)
    holds = stress[best] + NEGLIGIBLE >= stress[2] * (1 - WORTHWHILE)
    plot = Plot(
        key="norms",
        title=title,
        finding=f"The best other norm, p = {best:g}, has stress {number(stress[best])}, against "
        f"{number(stress[2])} for Euclidean distance. {claim(NORM_CLAIM, holds)}{sample.note}",
        method=f"Least-squares fits in {start.shape[1]}-D under the Minkowski norm (Σ|x|ᵖ)^(1/p), "
        f"scored on {percent(HELD_OUT)} of the pairs, which they never saw. p = 2 is Euclidean, "
        "and p below 1 can itself violate triangles. A norm helps if it cuts stress by a tenth.",
        mark="bar",
        x=Axis(title="Norm", kind="text"),
        y=Axis(title="Stress on unseen pairs"),
        series=(parts.series("Stress", [f"p = {p:g}" for p in NORMS], list(stress.values()), 0),),
    )
    return plot, holds
