"""What it costs to choose hosts by each method's estimates."""

import numpy as np

from netsuit.methods import vivaldi
from netsuit.methods.leaderboard import Entry
from netsuit.numerics.decisions import FAILOVER_TARGETS, Outcome
from netsuit.report.blocks import parts
from netsuit.report.document import Axis, Plot, Table
from netsuit.report.words import duration


def shortlist_needed(mean: Outcome, tolerance: float) -> int | None:
    """How many of the top candidates to probe, so that nine hosts in ten lose next to nothing."""
    suffices = mean.shortlist_ms[:, 90] <= tolerance
    return int(suffices.argmax()) + 1 if suffices.any() else None


def shortlist_plot(entries: list[Entry], tolerance: float) -> Plot:
    means = {entry.label: entry.mean for entry in entries}
    label = vivaldi.METHOD.label
    needed = shortlist_needed(means[label], tolerance)
    cure = f"Probing its top {needed}" if needed else "Not even probing all those shown"
    cure = f" {cure} brings that under {duration(tolerance)}." if needed != 1 else ""
    return Plot(
        key="shortlists",
        title="Probing a shortlist for the nearest host",
        finding=f"Trusting the first pick of {label}, nine hosts in ten lose at most "
        f"{duration(means[label].nearest_ms[90])}.{cure}",
        method="Each host ranks the hosts that it never probed, measures the top few, and takes "
        "the fastest. The loss is against the true nearest of those unprobed hosts.",
        mark="line",
        x=Axis(title="Candidates probed", kind="count"),
        y=Axis(title="Loss, 90th percentile of hosts (ms)", kind="ms"),
        series=tuple(
            parts.series(name, np.arange(len(m.shortlist_ms)) + 1, m.shortlist_ms[:, 90], colour)
            for colour, (name, m) in enumerate(means.items())
        ),
    )


def choices_table(entries: list[Entry], tolerance: float) -> Table:
    means = dict(sorted(((e.label, e.mean) for e in entries), key=lambda m: m[1].nearest_ms[90]))
    first = next(iter(means))
    return parts.table(
        "choices",
        "What wrong picks cost",
        f"{first} picks the nearest host best: nine hosts in ten lose at most "
        f"{duration(means[first].nearest_ms[90])}.",
        [
            ("Method", "text", list(means)),
            ("Nearest, p90", "ms", [mean.nearest_ms[90] for mean in means.values()]),
            ("Shortlist needed", "count", [shortlist_needed(m, tolerance) for m in means.values()]),
            ("Failover, p90", "ms", [mean.failover_ms[90] for mean in means.values()]),
        ],
        f"A shortlist suffices when nine hosts in ten lose at most {duration(tolerance)}, 1% of "
        f"the mean RTT. Failover is the mean gap between each of a host's first "
        f"{FAILOVER_TARGETS} predicted targets and the one that truly belongs in that place.",
    )
