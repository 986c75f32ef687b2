"""A method's grades for the three uses: as data, as a table, and what follows from them."""

from collections.abc import Mapping
from math import comb
from typing import Any

import numpy as np

from netsuit.evaluation.all_pairs import Coverage
from netsuit.evaluation.grading import GradeCard, Graded
from netsuit.evaluation.outcomes import FAILOVER_TARGETS, SHORTLIST, Outcome
from netsuit.evaluation.uses import USES, Scale, Use
from netsuit.network.arrays import Floats
from netsuit.report.document.schema import (
    Action,
    Axis,
    Block,
    Columns,
    Plot,
    Remark,
    Score,
    Scorecard,
    Summary,
    Table,
)
from netsuit.report.document.words import NONE, capitalised, count, duration, percent
from netsuit.report.sections.shared import charts
from netsuit.report.verdict.rules import USE_NAMES, cost_words, grade_words, rules
from netsuit.report.verdict.verdict import CLEARLY_BETTER

# Probing more candidates than this is never advised, even if a loss remains.
MAX_SHORTLIST = 5


def scorecard(card: GradeCard, **fields: Any) -> Scorecard:
    def score(use: Use, graded: Graded) -> Score:
        median, p90 = graded.runs.mean.cost(use)[[50, 90]]
        return Score(method=graded.label, grade=graded.grade, median=median, p90=p90)

    scores = {use: score(use, graded) for use, graded in card.items()}
    typical_ms = card["estimate"].runs.mean.errors_ms[50] if "estimate" in card else None
    return Scorecard(scores=scores, median_error_ms=typical_ms, **fields)


def figures(prefix: str, mean: Outcome) -> Summary:
    in_ms = {"estimate": mean.errors_ms, "nearest": mean.nearest_ms, "failover": mean.failover_ms}
    return {
        f"{prefix}_median_error": mean.errors[50],
        f"{prefix}_p90_error": mean.errors[90],
        **{f"{prefix}_{use}_median_ms": values[50] for use, values in in_ms.items()},
        **{f"{prefix}_{use}_p90_ms": values[90] for use, values in in_ms.items()},
    }


def summary(prefix: str, card: GradeCard) -> Summary:
    """For programs. Each use has the figures of its own method."""
    stored: Summary = {f"{prefix}_method": card["estimate"].label}
    stored |= figures(prefix, card["estimate"].runs.mean)
    for use, graded in card.items():
        stored |= {k: v for k, v in figures(prefix, graded.runs.mean).items() if f"_{use}_" in k}
        stored[f"{prefix}_{use}_grade"] = "/".join(graded.grade)
        stored[f"{prefix}_{use}_method"] = graded.label
    return stored


def table(
    key: str, finding: str, cards: Mapping[str, GradeCard], scale: Scale, method: str
) -> Table:
    rows = [(use, who, card[use]) for use in USES for who, card in cards.items() if use in card]

    def figure(at: int) -> list[str]:
        return [cost_words(use, graded.runs.mean.cost(use)[at]) for use, _, graded in rows]

    def spread(use: Use, graded: Graded) -> str:
        runs = graded.runs.cost(use)[:, 90]
        low, high = (cost_words(use, pick.reduce(runs)) for pick in (np.fmin, np.fmax))
        return NONE if low == high else f"{low} to {high}"

    draws = [len(graded.runs.table) for *_, graded in rows]
    whose: Columns = [
        ("Coordinates", "text", [who for _, who, _ in rows]),
        ("Method", "text", [graded.label for *_, graded in rows]),
    ]
    by_draw: Columns = [
        ("Worst tenth, by draw", "text", [spread(use, graded) for use, _, graded in rows]),
        ("Draws", "count", draws),
    ]
    return Table.of(
        key,
        "Grades",
        finding,
        [
            ("Use", "text", [capitalised(USE_NAMES[use]) for use, _, _ in rows]),
            *whose * (len(cards) > 1),
            ("Grade", "text", [grade_words(graded.grade) for *_, graded in rows]),
            ("Typical", "text", figure(50)),
            ("Worst tenth", "text", figure(90)),
            *by_draw * (max(draws) > 1),
        ],
        f"{method} Failover is the mean gap between each of a host's first {FAILOVER_TARGETS} "
        f"predicted targets and the one that belongs in that place. {' '.join(rules(scale))}",
    )


def gap_remarks(coverage: Coverage, flattered: str) -> list[str]:
    """Which way the gaps make the figures lean. `flattered` names those that they can upset."""
    possible = comb(coverage.hosts, 2)
    few = (
        f"Consul probes every member, but only {coverage.pairs:,} of the {possible:,} pairs were "
        f"measured, {coverage.partners:,} for a typical host."
    )
    remarks = {
        "negligible": [],
        "ignored": [f"{few} So the losses in choosing a host lean low."],
        "extrapolated": [
            f"{few} So {flattered} are extrapolated to all pairs; the losses in choosing a host "
            "tend to lean low."
        ],
        "too many": [
            f"{few} So few make {flattered} look too good, and only a poor grade can be trusted."
        ],
    }[coverage.gaps]
    if coverage.gaps != "too many" and 2 * coverage.fewest < coverage.partners_needed:
        remarks.append(
            f"One host in ten has at most {count(coverage.fewest, 'measured pair')}, so the grades "
            "say little about those."
        )
    if coverage.components > 1:
        remarks.append(
            f"The hosts form {coverage.components:,} sets with no measurement between them, so "
            "nothing is known of pairs from two sets."
        )
    return remarks


def error_cdfs(key: str, outcomes: Mapping[str, Outcome], near_ms: float) -> Plot:
    """The finding is about the first, which is Consul."""
    name, consul = next(iter(outcomes.items()))
    near = (
        f" On the shortest fifth of the pairs, up to {duration(near_ms)}, the median is "
        f"{percent(consul.near_errors[50])}."
    )
    return charts.error_cdfs(
        key,
        "Errors of the estimates",
        f"{name}'s typical error is {percent(consul.errors[50])}, or "
        f"{duration(consul.errors_ms[50])}, and nine in ten are within "
        f"{percent(consul.errors[90])}.{near * bool(consul.near_errors[50] >= 0)}",
        {label: each.errors for label, each in outcomes.items()},
    )


def shortlists(
    key: str, judged: Mapping[str, Graded], coverage: Coverage, scale: Scale
) -> tuple[Block, list[Action]]:
    """What probing a few candidates gains, and the advice to do so. The first is Consul."""
    title, (name, consul) = "Probing a shortlist for the nearest host", next(iter(judged.items()))
    losses = consul.runs.mean.shortlist_ms
    if not consul.grade:
        return Remark(key=key, title=title, finding="Too little was measured to tell."), []
    finding = f"{name}'s pick costs nine hosts in ten at most {duration(losses[0, 90])}."
    actions = []
    if consul.grade != ("good",):
        needed = consul.runs.mean.shortlist_needed(scale.loss_limits("nearest").good)
        size = max(2, min(needed or MAX_SHORTLIST, MAX_SHORTLIST))
        left = duration(losses[size - 1, 90])
        finding += f" After probing its top {size}, they lose at most {left}."
        text = (
            f"Probe Consul's top {size} candidates before you choose the nearest host: 9 in 10 "
            f"hosts then lose at most {left}, not {duration(losses[0, 90])}."
        )
        gain_ms = average(losses[0]) - average(losses[size - 1])
        if losses[size - 1, 90] < CLEARLY_BETTER * losses[0, 90]:
            actions.append(Action(text=text, block=key, gain_ms=gain_ms))
    sizes = np.arange(min(SHORTLIST, max(2, coverage.partners)))
    plot = Plot(
        key=key,
        title=title,
        finding=finding,
        method="Each host ranks all others by their estimates, measures the top few, and takes "
        "the fastest. The loss is against its true nearest host.",
        mark="line",
        x=Axis(title="Candidates probed", kind="count"),
        y=Axis(title="Loss, 90th percentile of hosts (ms)", kind="ms"),
        series=tuple(
            charts.series(label, sizes + 1, graded.runs.mean.shortlist_ms[sizes, 90], colour)
            for colour, (label, graded) in enumerate(judged.items())
        ),
    )
    return plot, actions


def average(percentiles: Floats) -> float:
    """Without the extremes."""
    return float(percentiles[1:100].mean())
