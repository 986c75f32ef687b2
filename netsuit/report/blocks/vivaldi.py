"""How Vivaldi settles, and what its height and adjustment are worth."""

import numpy as np

from netsuit.methods import vivaldi
from netsuit.methods.held_out import Split
from netsuit.numerics import scores
from netsuit.numerics.decisions import outcome
from netsuit.report.blocks import parts
from netsuit.report.blocks.studies import NEGLIGIBLE
from netsuit.report.document import Axis, Block, Plot
from netsuit.report.words import count, duration, percent

ROUNDS = (10, 20, 50, 100, 200, 500, 1000)
SERF = "As Serf runs it"
# (height, adjustment)
VARIANTS = {
    SERF: (True, True),
    "No adjustment": (True, False),
    "No height": (False, True),
    "Neither": (False, False),
}
SETTLED = 0.1


def vivaldi_blocks(split: Split, near_ms: float) -> list[Block]:
    runs = {
        name: vivaldi.simulate(split.probed, split.settings.seed, ROUNDS, height=h, adjustment=a)
        for name, (h, a) in VARIANTS.items()
    }
    medians = {
        name: np.array([scores.error_percentiles(split.unseen, each)[50] for each in snapshots])
        for name, snapshots in runs.items()
    }
    final = medians[SERF][-1]
    settled = ROUNDS[int(np.argmax(medians[SERF] <= (1 + SETTLED) * final + NEGLIGIBLE))]
    plot = Plot(
        key="vivaldi-rounds",
        title="How fast Vivaldi settles",
        finding=f"In one run, its median error is within a tenth of the final {percent(final)} "
        f"after {count(settled, 'round')}.",
        method="In each round every host probes one of its partners; on a LAN, Serf does so once "
        "a second. Scored on unseen pairs.",
        mark="line",
        x=Axis(title="Probe rounds", kind="count", log=True),
        y=Axis(title="Median error (%)", kind="share", log=True),
        series=tuple(
            parts.series(name, list(ROUNDS), errors, colour)
            for colour, (name, errors) in enumerate(medians.items())
        ),
    )
    ends = {name: outcome(split.unseen, snapshots[-1], near_ms) for name, snapshots in runs.items()}
    accurate = min(ends, key=lambda name: ends[name].errors[50])
    choosy = min(ends, key=lambda name: ends[name].nearest_ms[90])
    table = parts.table(
        "vivaldi-variants",
        "Height and adjustment, on and off",
        f"In that run, “{accurate}” has the lowest median error, "
        f"{percent(ends[accurate].errors[50])}. "
        f"“{choosy}” picks the nearest host best, losing {duration(ends[choosy].nearest_ms[90])} "
        "at the 90th percentile.",
        [
            ("Variant", "text", list(ends)),
            ("Median error", "share", [end.errors[50] for end in ends.values()]),
            ("p90 error", "share", [end.errors[90] for end in ends.values()]),
            ("Near, median", "share", [end.near_errors[50] for end in ends.values()]),
            ("Nearest, p90", "ms", [end.nearest_ms[90] for end in ends.values()]),
        ],
        "Height models a host's access link. The adjustment is sampled LAT, kept up to date. One "
        "draw of probes, scored on unseen pairs.",
    )
    return [plot, table]
