"""Good estimates within and between clusters, by dimension (suitability paper, Fig. 14)."""

from itertools import combinations_with_replacement

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.numerics import scores
from netsuit.numerics.clusters import OUTLIER
from netsuit.numerics.models import Coordinates
from netsuit.report.blocks import parts
from netsuit.report.blocks.studies import (
    VL_ALL,
    Holds,
    Sample,
    claim,
    is_lower,
)
from netsuit.report.document import Axis, Block, Plot, Remark
from netsuit.report.words import percent

LOCAL_CLAIM = "estimates within clusters are worse than between them"
GOOD_ERROR = 0.15
PLOTTED_CLUSTERS = 4
TABLE_DIMENSIONS = (2, 3, 4, 5, 7, 10)


def _good_counts(rtt: Floats, fit: Coordinates, labels: Ints) -> Floats:
    """Good estimates and all estimates, between each pair of clusters: shape (2, k, k)."""
    errors = scores.error_matrix(rtt, fit)
    member = (labels[:, None] == np.arange(labels.max() + 1)) & (labels[:, None] != OUTLIER)
    weights = member.astype(np.float32)
    return np.array([weights.T @ (errors < limit) @ weights for limit in (GOOD_ERROR, np.inf)])


def good_share_blocks(
    sample: Sample, fits: dict[int, Coordinates], labels: Ints
) -> tuple[list[Block], Holds]:
    title = "Good estimates within and between clusters"
    counts = np.array([_good_counts(sample.rtt, fit, labels) for fit in fits.values()])
    good, total = counts[:, 0], counts[0, 1]
    same = np.eye(len(total), dtype=bool)
    if not (total[same].sum() and total[~same].sum()):
        return [Remark(key="good-share", title=title, finding=parts.NO_LOCALITY)], None
    within, between = (good[:, where].sum(axis=1) / total[where].sum() for where in (same, ~same))
    holds = is_lower(within[1:].mean(), between[1:].mean())
    shares = {
        (a, b): good[:, a, b] / total[a, b]
        for a, b in combinations_with_replacement(range(len(total)), 2)
        if total[a, b]
    }
    names = {(a, b): f"Within {a + 1}" if a == b else f"{a + 1} to {b + 1}" for a, b in shares}
    method = f"A good estimate is within {percent(GOOD_ERROR)}. {VL_ALL}, on pairs that it saw."
    plotted = [pair for pair in shares if pair[1] < PLOTTED_CLUSTERS]
    plot = Plot(
        key="good-share",
        title=title,
        finding=f"From 2-D up, on average {percent(within[1:].mean())} of estimates are good "
        f"within clusters and {percent(between[1:].mean())} between them. "
        f"{claim(LOCAL_CLAIM, holds)}{sample.note}",
        method=f"{method} Dashed lines are within a cluster; up to {PLOTTED_CLUSTERS} are drawn.",
        mark="line",
        x=Axis(title="Dimensions", kind="count"),
        y=Axis(title="Good estimates (%)", kind="share", limits=parts.SHARE),
        series=tuple(
            parts.series(names[a, b], list(fits), shares[a, b], i, "dash" if a == b else "solid")
            for i, (a, b) in enumerate(plotted)
        ),
    )
    worst = min(shares, key=lambda pair: shares[pair].max())
    table = parts.table(
        "good-share-table",
        "The same for each pair of clusters",
        f"“{names[worst]}” fares worst: at most {percent(shares[worst].max())} of its estimates "
        "are good in any dimension.",
        [
            ("Clusters", "text", list(names.values())),
            *(
                (f"{d}-D", "share", [each[d - 1] for each in shares.values()])
                for d in TABLE_DIMENSIONS
                if d in fits
            ),
        ],
        method,
    )
    return [plot, table], holds
