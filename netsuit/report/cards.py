"""A method's grades for the three uses: their stored figures, and what follows from them."""

from collections.abc import Iterator

from netsuit.evaluation.grading import Card
from netsuit.evaluation.outcomes import Outcome
from netsuit.network.arrays import Floats
from netsuit.report.document import Action, Summary
from netsuit.report.words import duration

# Probing more candidates than this is never advised, even if a loss remains.
MAX_SHORTLIST = 5


def figures(prefix: str, mean: Outcome) -> Summary:
    in_ms = {"estimate": mean.errors_ms, "nearest": mean.nearest_ms, "failover": mean.failover_ms}
    return {
        f"{prefix}_median_error": mean.errors[50],
        f"{prefix}_p90_error": mean.errors[90],
        **{f"{prefix}_{use}_median_ms": values[50] for use, values in in_ms.items()},
        **{f"{prefix}_{use}_p90_ms": values[90] for use, values in in_ms.items()},
    }


def summary(prefix: str, card: Card) -> Summary:
    """What the verdict reads. Each use has the figures of its own method."""
    stored: Summary = {f"{prefix}_method": card["estimate"].label}
    stored |= figures(prefix, card["estimate"].mean)
    for use, graded in card.items():
        stored |= {k: v for k, v in figures(prefix, graded.mean).items() if f"_{use}_" in k}
        stored[f"{prefix}_{use}_grade"] = "/".join(graded.grade)
        stored[f"{prefix}_{use}_method"] = graded.label
    return stored


def average(percentiles: Floats) -> float:
    """Without the extremes."""
    return float(percentiles[1:100].mean())


def shortlist_actions(card: Card, block: str) -> Iterator[Action]:
    """One, unless the first pick will do or cannot be judged."""
    graded = card["nearest"]
    if graded.grade in ((), ("good",)):
        return
    losses = graded.mean.shortlist_ms
    size = graded.mean.shortlist_needed(graded.good_ms) or MAX_SHORTLIST
    size = max(2, min(size, MAX_SHORTLIST))
    yield Action(
        text=f"Probe the top {size} candidates before you choose the nearest host: 9 in 10 hosts "
        f"then lose at most {duration(losses[size - 1, 90])}, not {duration(losses[0, 90])}.",
        block=block,
        gain_ms=average(losses[0]) - average(losses[size - 1]),
    )
