"""Several data sets together: their key figures and grades, and the papers' scree plots and errors.

It only rearranges what each report has stored.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from netsuit.evaluation.uses import USES
from netsuit.network.errors import InputError
from netsuit.report.charts.figures import PALETTE
from netsuit.report.document import words
from netsuit.report.document.naming import Naming
from netsuit.report.document.schema import (
    SCREE_POINTS,
    Block,
    Columns,
    Plot,
    PlotSeries,
    Remark,
    Scorecard,
    Section,
    Table,
)
from netsuit.report.document.words import NONE, duration, number, percent, whole
from netsuit.report.exports.formats import summary_html
from netsuit.report.report import Blocks, Report
from netsuit.report.verdict.rules import USE_NAMES
from netsuit.report.verdict.verdict import contenders, scorecards

NEEDS = ("suitability", "embedding")
MAX_REPORTS = len(PALETTE)
LEAST_SQUARES = "Least squares"
ERROR_COLUMNS = ("Method", "Seen", "Stress", "Median error", "p90 error", "Rank loss")
KEY_FIGURES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "hosts": ("Hosts", whole),
    "measured_pairs": ("Measured pairs", whole),
    "median_rtt_ms": ("Median RTT", duration),
    "tiv_fraction": ("Violating triples", percent),
    "detour_fraction": ("Pairs with a faster relay", percent),
    "stress_floor": ("Stress floor", number),
    "negative_share": ("Negative eigenvalues", percent),
    "largest_negative_ratio": ("Largest negative eigenvalue", percent),
    "clusters": ("Clusters", whole),
    "stress_least_squares": ("Stress of least squares", number),
    "graded_on": ("Coordinates graded on", str),
    "serf_median_error": ("Simulated Consul: typical error", percent),
    "serf_p90_error": ("Simulated Consul: worst tenth", percent),
    "serf_nearest_p90_ms": ("Simulated Consul: loss for the nearest host, worst tenth", duration),
    "best_method": ("Best method", str),
}


@dataclass(frozen=True, repr=False)
class SideBySide(Blocks):
    """The titles of the data sets are the groups of `naming`, so that they stay text."""

    naming: Naming
    sections: Mapping[str, Section]

    @classmethod
    def of(cls, titles: Sequence[str], reports: Sequence[Report]) -> SideBySide:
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
    return contenders(scorecards(report.sections)).get("serf")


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
    columns: Columns = [("Data set", "group", range(len(reports)))]
    columns += [(label, "text", values) for label, values in texts]
    method = "A loss in ms is graded against the mean RTT of its own network."
    return Table.of("grades", "Verdicts", finding, columns, method)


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
    columns: Columns = [("Data set", "group", owners)]
    for label in ERROR_COLUMNS:
        parts = [column for table in tables for column in table.columns if column.label == label]
        columns.append((label, parts[0].kind, [value for part in parts for value in part.values]))
    methods = columns[1][2]
    order = sorted(range(len(owners)), key=lambda row: methods.index(methods[row]))
    return Table.of(
        "errors",
        "The papers' embeddings",
        "“Seen” is the share of the scored pairs that a method was fitted to. Compare only rows in "
        "which it is alike.",
        [(label, kind, tuple(cells[row] for row in order)) for label, kind, cells in columns],
    )


def key_figures(before: Mapping[str, Any], after: Mapping[str, Any]) -> Table:
    def cells(summary: Mapping[str, Any]) -> list[str]:
        if "serf_method" in summary:  # Format 2 had no other way.
            summary = {"graded_on": "held-back pairs", **summary}
        shown = KEY_FIGURES.items()
        return [
            NONE if summary.get(key) is None else show(summary[key]) for key, (_, show) in shown
        ]

    columns: Columns = [
        ("Figure", "text", [label for label, _ in KEY_FIGURES.values()]),
        ("Before", "text", cells(before)),
        ("After", "text", cells(after)),
    ]
    finding = "Each column describes all the hosts of its own report."
    return Table.of("key-figures", "Key figures", finding, columns)
