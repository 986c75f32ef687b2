"""The first page of a report, for the dashboard, the offline file and the terminal alike.

It only rewords what is stored, and uses no term that it has not explained.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import comb
from typing import Any

from netsuit.evaluation.uses import USES, level_of
from netsuit.report.document.schema import (
    Axis,
    Block,
    Columns,
    Plot,
    Remark,
    Scorecard,
    Table,
)
from netsuit.report.document.words import capitalised, duration
from netsuit.report.pages import display
from netsuit.report.registry import GRADES
from netsuit.report.report import Report
from netsuit.report.verdict.rules import GOOD_NEGATIVE, POOR_NEGATIVE
from netsuit.report.verdict.verdict import (
    HEADINGS,
    Advice,
    GradedUse,
    Verdict,
    contenders,
    scorecards,
)

Figures = Mapping[str, Any]

INTRODUCTION = (
    "Coordinates, such as Consul's, estimate the round-trip time (RTT) between hosts without "
    "measuring each pair."
)
OUTDATED = (
    "This report is of an earlier release, whose simulation tested on pairs that were held back "
    "and was too harsh. “Analyse again” would grade Consul as it runs, with every pair probed."
)
MEASURES = {
    "estimate": "9 in 10 are off by at most",
    "nearest": "9 in 10 hosts lose at most",
    "failover": "9 in 10 are off by at most",
}


@dataclass(frozen=True)
class Label:
    """A column's figures come from `block` in `section`."""

    text: str
    hint: str = ""
    section: str = ""
    block: str = ""


@dataclass(frozen=True)
class Mark:
    """A cell of the grid. `level` gives its colour."""

    grade: str
    level: str
    figure: str = ""


@dataclass(frozen=True)
class GradeGrid:
    columns: list[Label]
    rows: list[tuple[Label, list[Mark]]]


@dataclass(frozen=True)
class Panel:
    """A short form of `block` in `section`. It has no `card` until that has finished."""

    section: str
    block: str
    title: str
    card: display.Card | None


@dataclass(frozen=True)
class Overview:
    """`actions` is None where the report was not made to propose any."""

    verdict: Verdict | None
    reasons: tuple[str, ...]
    grid: GradeGrid | None
    actions: list[Advice] | None
    doubts: int
    panels: list[Panel]
    introduction: str = INTRODUCTION


def overview(report: Report) -> Overview:
    verdict, actions, grid = report.verdict, report.actions, None
    panels = _charts(report)
    is_graded = bool(verdict and verdict.uses and "serf" in verdict.uses[0].model_fields_set)
    if verdict and is_graded:
        cards = contenders(scorecards(report.sections))
        labels = _labels(report, cards)
        grid, errors = _grid(report, verdict, labels), _errors(cards, verdict.all_pairs)
        consul = labels["serf"]
        card = display.card(errors, report.naming)
        panels.append(Panel(consul.section, consul.block, errors.title, card))
    elif verdict and verdict.uses:
        grid = _format_1_grid(verdict)
    reasons = (*verdict.reasons, *[OUTDATED] * (not verdict.all_pairs)) if verdict else ()
    doubts = sum(note.suspicious for note in report.inspection.notes)
    return Overview(verdict, reasons, grid, actions if is_graded else None, doubts, panels)


def _labels(report: Report, cards: Mapping[str, Scorecard]) -> dict[str, Label]:
    """Of the columns, by the field of `GradedUse` that holds their grades."""
    homes = {block.key: key for key, each in report.sections.items() for block in each.blocks}
    labels = {field: Label(HEADINGS[field], "", GRADES) for field in ("serf", *cards)}
    for field, card in cards.items():
        labels[field] = Label(HEADINGS[field], card.given, homes[card.block], card.block)
    if "methods" in report.unfinished:
        labels["predictor"] = Label(HEADINGS["predictor"], "tested on unseen pairs")
    return labels


def _grid(report: Report, verdict: Verdict, labels: Mapping[str, Label]) -> GradeGrid:
    def mark(use: GradedUse, who: str) -> Mark:
        if who == "predictor" and "methods" in report.unfinished:
            return Mark("Not yet", "unknown")
        return Mark(use.grade_words(who), level_of(getattr(use, who)), use.figures.get(who, ""))

    rows = []
    for key, use in zip(USES, verdict.uses, strict=True):
        label = Label(capitalised(use.name), MEASURES[key] if use.figures else "")
        rows.append((label, [mark(use, who) for who in labels]))
    return GradeGrid(list(labels.values()), rows)


def _format_1_grid(verdict: Verdict) -> GradeGrid:
    """Format 1 graded one method, and gave the figures of up to three."""
    methods = list(verdict.uses[0].worst_tenth)
    rows = [
        (
            Label(capitalised(use.name), use.answer),
            [Mark(use.level.capitalize(), use.level)]
            + [Mark("", "unknown", use.worst_tenth[method]) for method in methods],
        )
        for use in verdict.uses
    ]
    return GradeGrid([Label("Grade"), *(Label(method, "worst tenth") for method in methods)], rows)


def _errors(cards: Mapping[str, Scorecard], all_pairs: bool) -> Block:
    """Of the very methods and draws that the grid's first row grades."""
    key, title = "overview-errors", "Errors of the estimates"
    rows = {HEADINGS[field]: card for field, card in cards.items() if card.scores["estimate"].grade}
    if not rows:
        return Remark(key=key, title=title, finding="Too little was measured to tell.")
    scores = [card.scores["estimate"] for card in rows.values()]
    listed: Columns = [
        ("Method", "text", tuple(rows)),
        ("Typical", "ms", tuple(card.median_error_ms for card in rows.values())),
        ("Half within", "share", tuple(score.median for score in scores)),
        ("9 in 10 within", "share", tuple(score.p90 for score in scores)),
    ]
    harder = " The predictor had a harder test, on pairs that it never saw." * (
        all_pairs and HEADINGS["predictor"] in rows
    )
    return Table.of(key, title, f"100% means wrong by a factor of two.{harder}", listed)


def _charts(report: Report) -> list[Panel]:
    panels = []
    for key, block, title, reword in (
        ("embedding", "map", "Map of hosts", _map),
        ("clustering", "rtt-heatmap", "Heatmap of RTTs", _heatmap),
        ("suitability", "scree", "What coordinates can capture", _scree),
    ):
        if section := report.sections.get(key):
            plain = reword(section.block(block), report.summary)
            card = replace(display.card(plain, report.naming), key=f"overview-{block}")
            panels.append(Panel(key, block, title, card))
        elif key in report.unfinished:
            panels.append(Panel(key, block, title, None))
    return panels


def _map(chart: Block, summary: Figures) -> Block:
    assert isinstance(chart, Plot)
    dots = sum(len(series.x) for series in chart.series)
    dot = "a host" if dots == summary["hosts"] else f"one of {dots:,} sampled hosts"
    finding, series = f"Each dot is {dot}, and distance roughly stands for RTT", chart.series
    if summary.get("cluster_strength") == "none":
        series = tuple(each.model_copy(update={"name": "", "colour": 0}) for each in series)
    else:
        finding += "; colours mark clusters of nearby hosts"
    axis = Axis(title="ms", kind="ms")
    return chart.model_copy(
        update={"finding": f"{finding}.", "x": axis, "y": axis, "series": series}
    )


def _heatmap(chart: Block, summary: Figures) -> Block:
    within, between = summary["within_cluster_rtt_ms"], summary["between_cluster_rtt_ms"]
    strength = summary.get("cluster_strength")
    if strength == "none":
        result = "the hosts form no distinct clusters"
    elif strength == "unknown" or not (within and between):
        result = "with so many blank, the clusters are uncertain"
    else:
        result = (
            f"typically, RTTs are {duration(within)} inside a cluster and {duration(between)} "
            "between two"
        )
    return chart.model_copy(update={"finding": f"Deep blue pairs are fastest; {result}."})


def _scree(chart: Block, summary: Figures) -> Block:
    if not isinstance(chart, Plot):
        finding = "Too few hosts all measured each other to tell."
        return chart.model_copy(update={"finding": finding})
    ratio = summary["largest_negative_ratio"]
    size = "slight" if ratio <= GOOD_NEGATIVE else "strong" if ratio > POOR_NEGATIVE else "moderate"
    has_gaps = summary["measured_pairs"] < comb(summary["hosts"], 2)
    where = ", among hosts without gaps" * has_gaps
    names = ("Can be captured", "Cannot")
    return chart.model_copy(
        update={
            "finding": "Bars below zero are patterns in the RTTs that distances cannot capture; "
            f"here they are {size if ratio else 'absent'}{where}.",
            "x": Axis(title="Patterns, strongest first", kind="count"),
            "y": Axis(title="Strength"),
            "series": tuple(
                series.model_copy(update={"name": name})
                for name, series in zip(names, chart.series, strict=True)
            ),
        }
    )
