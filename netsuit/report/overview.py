"""The first page of a report, for the dashboard, the offline file and the terminal alike.

It only rewords what is stored, and uses no term that it has not explained.
"""

from dataclasses import dataclass, replace
from math import comb

from netsuit.evaluation.uses import USES
from netsuit.report import display
from netsuit.report.advice import Advice
from netsuit.report.contents import GRADES
from netsuit.report.document import Axis, Block, Column, Kind, Plot, Remark, Table
from netsuit.report.first_look import GOOD_NEGATIVE, POOR_NEGATIVE
from netsuit.report.rules import grade_words
from netsuit.report.verdict import Figures, Use, Verdict, contenders
from netsuit.report.whole import Report
from netsuit.report.words import capitalised, duration

INTRODUCTION = (
    "Coordinates, such as Consul's, estimate the round-trip time (RTT) between hosts without "
    "measuring each pair."
)
MEASURES = {
    "estimate": "9 in 10 are off by at most",
    "nearest": "9 in 10 hosts lose at most",
    "failover": "9 in 10 are off by at most",
}


@dataclass(frozen=True)
class Label:
    text: str
    hint: str = ""


@dataclass(frozen=True)
class Mark:
    """A cell of the grid. `level` gives its colour."""

    grade: str
    level: str
    figure: str = ""


@dataclass(frozen=True)
class Grid:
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
    grid: Grid | None
    actions: list[Advice] | None
    doubts: int
    panels: list[Panel]
    introduction: str = INTRODUCTION


def overview(report: Report) -> Overview:
    verdict, actions, grid = report.verdict, report.actions, None
    panels = _charts(report)
    is_graded = bool(verdict and verdict.uses and "serf" in verdict.uses[0].model_fields_set)
    if verdict and is_graded:
        grid = _grid(report, verdict)
        errors = _errors(report, verdict)
        panels.append(
            Panel(GRADES, "grade-table", errors.title, display.card(errors, report.naming))
        )
    elif verdict and verdict.uses:
        grid = _format_1_grid(verdict)
    doubts = sum(note.suspicious for note in report.inspection.notes)
    return Overview(verdict, grid, actions if is_graded else None, doubts, panels)


def _columns(report: Report, verdict: Verdict) -> dict[str, Label]:
    """By the field of `Use` that holds their grades."""
    columns = {
        "serf": Label("Consul", "your own coordinates" if verdict.from_dump else "simulated"),
        "coordinates": Label("Best coordinates", "of all methods tried"),
    }
    methods = report.sections.get("methods")
    # A report of format 1 is graded anew when it gets a dump, but its predictor is not.
    if "methods" in report.unfinished or (methods and methods.format > 1):
        columns["predictor"] = Label("netsuit's predictor", "learns from your RTTs")
    return columns


def _grid(report: Report, verdict: Verdict) -> Grid:
    def mark(use: Use, who: str) -> Mark:
        if who == "predictor" and "methods" in report.unfinished:
            return Mark("Not yet", "unknown")
        grade = getattr(use, who)
        return Mark(grade_words(grade), grade[-1] if grade else "unknown", use.figures.get(who, ""))

    columns = _columns(report, verdict)
    rows = []
    for key, use in zip(USES, verdict.uses, strict=True):
        label = Label(capitalised(use.name), MEASURES[key] if use.figures else "")
        rows.append((label, [mark(use, who) for who in columns]))
    return Grid(list(columns.values()), rows)


def _format_1_grid(verdict: Verdict) -> Grid:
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
    return Grid([Label("Grade"), *(Label(method, "worst tenth") for method in methods)], rows)


def _errors(report: Report, verdict: Verdict) -> Block:
    """Of the very methods and draws that the grid's first row grades."""
    key, title = "overview-errors", "Errors of the estimates"
    summaries = {key: section.summary for key, section in report.sections.items()}
    judged = contenders(summaries, from_dump=verdict.from_dump)
    rows = {
        label.text: judged[who]
        for who, label in _columns(report, verdict).items()
        if who in verdict.uses[0].figures and judged[who]
    }
    if not rows:
        return Remark(key=key, title=title, finding="Too little was measured for a fair test.")

    def column(label: str, kind: Kind, figure: str) -> Column:
        return Column(label=label, kind=kind, values=tuple(row[figure] for row in rows.values()))

    return Table(
        key=key,
        title=title,
        finding="These are for pairs that a method never saw; 100% means wrong by a factor of two.",
        columns=(
            Column(label="Method", kind="text", values=tuple(rows)),
            column("Typical", "ms", "estimate_median_ms"),
            column("Half within", "share", "median_error"),
            column("9 in 10 within", "share", "p90_error"),
        ),
        rows=len(rows),
    )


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
