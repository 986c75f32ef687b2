"""Several data sets together: their grades, and the scree plots and errors that the papers show.

It only rearranges what each report has stored.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from netsuit.evaluation.uses import USES
from netsuit.network.errors import InputError
from netsuit.report import words
from netsuit.report.blocks import Blocks
from netsuit.report.document import (
    SCREE_POINTS,
    Block,
    Column,
    Plot,
    PlotSeries,
    Remark,
    Scorecard,
    Section,
    Table,
)
from netsuit.report.figures import PALETTE
from netsuit.report.naming import Naming
from netsuit.report.notebook import summary_html
from netsuit.report.rules import USE_NAMES
from netsuit.report.verdict import columns, scorecards
from netsuit.report.whole import Report

NEEDS = ("suitability", "embedding")
MAX_REPORTS = len(PALETTE)
LEAST_SQUARES = "Least squares"
ERROR_COLUMNS = ("Method", "Seen", "Stress", "Median error", "p90 error", "Rank loss")


@dataclass(frozen=True, repr=False)
class SideBySide(Blocks):
    """The titles of the data sets are the groups of `naming`, so that they stay text."""

    naming: Naming
    sections: Mapping[str, Section]

    @classmethod
    def of(cls, titles: Sequence[str], reports: Sequence[Report]) -> "SideBySide":
        if not 2 <= len(reports) <= MAX_REPORTS:
            raise InputError(f"Choose from 2 to {MAX_REPORTS} reports.")
        for title, report in zip(titles, reports, strict=True):
            if not set(NEEDS) <= set(report.sections):
                raise InputError(f"“{title}” needs its {words.listing(NEEDS)} analyses first.")
        section = Section(
            finding=f"{len(reports)} data sets, each with the options of its own report.",
            blocks=(_grades(reports), _cdfs(reports), _screes(reports), _errors(reports)),
        )
        return cls(Naming((), titles), {"side-by-side": section})

    def __repr__(self) -> str:
        return f"<{words.listing(self.naming.groups)} side by side>"

    def _repr_html_(self) -> str:
        return summary_html(repr(self)[1:-1], [], [self._keys_hint])


def _consul(report: Report) -> Scorecard | None:
    return columns(scorecards(report.sections)).get("serf")


def _grades(reports: Sequence[Report]) -> Table:
    def cells(report: Report) -> list[str | None]:
        verdict, card = report.verdict, _consul(report)
        level = verdict.level.capitalize() if verdict else None
        if not verdict or not card:
            return [level, *[None] * len(USES), None]
        marks = ([use.grade_words("serf"), use.figures.get("serf", "")] for use in verdict.uses)
        return [level, *(", ".join(filter(None, mark)) for mark in marks), card.given]

    labels = ["Verdict", *(words.capitalised(USE_NAMES[use]) for use in USES), "Consul"]
    texts = zip(labels, zip(*map(cells, reports), strict=True), strict=True)
    finding = "Each grade has the figure that nine cases in ten stay within."
    if not all(report.verdict and report.verdict.all_pairs for report in reports):
        finding += " An earlier release simulated more harshly: analyse its reports again."
    return Table(
        key="grades",
        title="Verdicts",
        finding=finding,
        method="A loss in ms is graded against the mean RTT of its own network.",
        columns=(
            Column(label="Data set", kind="group", values=tuple(range(len(reports)))),
            *(Column(label=label, kind="text", values=values) for label, values in texts),
        ),
        rows=len(reports),
    )


def _screes(reports: Sequence[Report]) -> Block:
    plots = {at: p for at, r in enumerate(reports) if isinstance(p := r.block("scree"), Plot)}
    if not plots:
        return Remark(key="scree", title="Scree plots", finding="All have too many gaps for one.")
    series = []
    for at, plot in plots.items():
        points = sorted(point for each in plot.series for point in zip(each.x, each.y, strict=True))
        x, y = zip(*points[:SCREE_POINTS], strict=True)
        series.append(PlotSeries(name=words.group(at), x=x, y=y, colour=at))
    ratios = {at: reports[at].summary["largest_negative_ratio"] for at in plots}
    worst = max(ratios, key=ratios.__getitem__)
    share = words.percent(ratios[worst])
    finding = f"{words.group(worst)} has the strongest negative eigenvalue, {share} of its largest."
    if share == "0%":
        finding = "None of those shown has a negative eigenvalue."
    if absent := [words.group(at) for at in range(len(reports)) if at not in plots]:
        finding += f" There are too many gaps in {words.listing(absent)}."
    changes = {"title": "Scree plots", "finding": finding, "mark": "line", "series": tuple(series)}
    return plots[worst].model_copy(update=changes | {"method": ""})


def _cdfs(reports: Sequence[Report]) -> Block:
    """The very errors that were graded, or else a method that every release fitted alike."""
    if all(report.verdict and report.verdict.all_pairs for report in reports):
        finding = "The errors of Consul's estimates, as graded above."
        keys = ["consul-cdf" if r.verdict and r.verdict.from_dump else "grade-cdf" for r in reports]
    else:
        finding = f"{LEAST_SQUARES}, fitted to all measured pairs of each data set."
        keys = ["error-cdf"] * len(reports)
    blocks = (report.block(key) for report, key in zip(reports, keys, strict=True))
    plots = [block for block in blocks if isinstance(block, Plot)]
    curves = (next((s for s in p.series if s.name == LEAST_SQUARES), p.series[0]) for p in plots)
    series = tuple(
        curve.model_copy(update={"name": words.group(at), "colour": at})
        for at, curve in enumerate(curves)
    )
    widest = max(plots, key=lambda plot: plot.x.limits or ())
    return widest.model_copy(update={"key": "error-cdf", "finding": finding, "series": series})


def _errors(reports: Sequence[Report]) -> Table:
    """The rows of one method stand together."""
    tables = [table for each in reports if isinstance(table := each.block("errors"), Table)]
    owners = tuple(at for at, table in enumerate(tables) for _ in range(table.rows))
    columns = [Column(label="Data set", kind="group", values=owners)]
    for label in ERROR_COLUMNS:
        parts = [column for table in tables for column in table.columns if column.label == label]
        values = tuple(value for part in parts for value in part.values)
        columns.append(parts[0].model_copy(update={"values": values}))
    methods = columns[1].values
    order = sorted(range(len(owners)), key=lambda row: methods.index(methods[row]))
    return Table(
        key="errors",
        title="The papers' embeddings",
        finding="“Seen” is the share of the scored pairs that a method was fitted to. Compare "
        "only rows in which it is alike.",
        columns=tuple(
            c.model_copy(update={"values": tuple(c.values[row] for row in order)}) for c in columns
        ),
        rows=len(owners),
    )
