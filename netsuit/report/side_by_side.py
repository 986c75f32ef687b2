"""Several data sets in one scree plot, one error table and one set of CDFs, as the papers do.

It only rearranges what each report has stored.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from netsuit.network.errors import InputError
from netsuit.report import words
from netsuit.report.blocks import Blocks
from netsuit.report.document import (
    SCREE_POINTS,
    Block,
    Column,
    Plot,
    Remark,
    Section,
    Series,
    Table,
)
from netsuit.report.figures import PALETTE
from netsuit.report.naming import Naming
from netsuit.report.notebook import summary_html
from netsuit.report.whole import Report

NEEDS = ("suitability", "embedding")
MAX_REPORTS = len(PALETTE)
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
            blocks=(_screes(reports), _cdfs(reports), _errors(reports)),
        )
        return cls(Naming((), titles), {"side-by-side": section})

    def __repr__(self) -> str:
        return f"<{words.listing(self.naming.groups)} side by side>"

    def _repr_html_(self) -> str:
        return summary_html(repr(self)[1:-1], [], [self._keys_hint])


def _screes(reports: Sequence[Report]) -> Block:
    plots = {at: p for at, r in enumerate(reports) if isinstance(p := r.block("scree"), Plot)}
    if not plots:
        return Remark(key="scree", title="Scree plots", finding="All have too many gaps for one.")
    series = []
    for at, plot in plots.items():
        points = sorted(point for each in plot.series for point in zip(each.x, each.y, strict=True))
        x, y = zip(*points[:SCREE_POINTS], strict=True)
        series.append(Series(name=words.group(at), x=x, y=y, colour=at))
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
    plots = [plot for each in reports if isinstance(plot := each.block("error-cdf"), Plot)]
    by_method = [{series.name: series for series in plot.series} for plot in plots]
    method = "GNP" if all("GNP" in each for each in by_method) else "Least squares"
    series = tuple(
        each[method].model_copy(update={"name": words.group(at), "colour": at})
        for at, each in enumerate(by_method)
    )
    widest = max(plots, key=lambda plot: plot.x.limits or ())
    finding = f"{method}, over all measured pairs of each data set."
    return widest.model_copy(update={"finding": finding, "series": series})


def _errors(reports: Sequence[Report]) -> Table:
    tables = [table for each in reports if isinstance(table := each.block("errors"), Table)]
    owners = tuple(at for at, table in enumerate(tables) for _ in range(table.rows))
    columns = [Column(label="Data set", kind="group", values=owners)]
    for label in ERROR_COLUMNS:
        parts = [column for table in tables for column in table.columns if column.label == label]
        values = tuple(value for part in parts for value in part.values)
        columns.append(parts[0].model_copy(update={"values": values}))
    finding = "“Seen” is the share of the scored pairs that a method was fitted to."
    return Table(
        key="errors", title="Error table", finding=finding, columns=tuple(columns), rows=len(owners)
    )
