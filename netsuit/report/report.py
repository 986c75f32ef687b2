"""A whole report: what was read, the options, and the finished sections."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from pydantic_core import to_json
lazy from pandas import DataFrame
lazy from plotly.graph_objects import Figure

from netsuit.network.inspection import Inspection
from netsuit.network.options import Options
from netsuit.network.read_options import ReadOptions
from netsuit.report.charts import figures
from netsuit.report.document.naming import Naming
from netsuit.report.document.schema import FORMAT, Block, Heatmap, Plot, Remark, Section
from netsuit.report.exports import formats
from netsuit.report.exports.formats import summary_html
from netsuit.report.registry import merged
from netsuit.report.verdict.verdict import HEADINGS, Advice, Verdict, advice, contenders, scorecards


class Blocks:
    """Tables and charts by their keys, for notebooks and scripts."""

    naming: Naming
    sections: Mapping[str, Section]

    @property
    def blocks(self) -> dict[str, Block]:
        return {block.key: block for each in self.sections.values() for block in each.blocks}

    @property
    def _keys_hint(self) -> str:
        return f"Keys for table(), frame() and figure(): {', '.join(self.blocks)}."

    def block(self, key: str) -> Block:
        if key not in (blocks := self.blocks):
            raise KeyError(f"{key!r} is none of {', '.join(blocks)}")
        return blocks[key]

    def table(self, key: str) -> dict[str, list[Any]]:
        """The columns of a table, the points of a plot or the cells of a heatmap, by heading."""
        if isinstance(block := self.block(key), Remark):
            raise KeyError(f"{key!r} has no table: {self.naming.text(block.finding)}")
        return formats.named_columns(block, self.naming)

    def frame(self, key: str) -> DataFrame:
        """The same for pandas, which netsuit does not install."""
        return DataFrame(self.table(key))

    def figure(self, key: str) -> Figure:
        if not isinstance(block := self.block(key), Plot | Heatmap):
            raise KeyError(f"{key!r} has no chart: {self.naming.text(block.finding)}")
        chart = Figure(figures.standalone(block, self.naming))
        return chart.update_layout(title=block.title, margin_t=80)


def input_summary(inspection: Inspection) -> dict[str, Any]:
    located = {"located_hosts"} if inspection.located_hosts else set()
    return inspection.model_dump(include={"hosts", "measured_pairs", "median_rtt_ms", *located})


@dataclass(frozen=True, repr=False)
class Report(Blocks):
    """`unfinished` names the analyses that were asked for, and are running or have stopped."""

    inspection: Inspection
    read_options: ReadOptions
    options: Options
    naming: Naming
    sections: Mapping[str, Section]
    verdict: Verdict | None
    unfinished: tuple[str, ...] = ()
    netsuit_version: str = field(default_factory=lambda: version("netsuit"))

    @property
    def summary(self) -> dict[str, Any]:
        """The key figures of all sections, by name."""
        summaries = {key: section.summary for key, section in self.sections.items()}
        return input_summary(self.inspection) | merged(summaries)

    @property
    def actions(self) -> list[Advice]:
        """What to do, the greatest gain first."""
        return advice(self.sections, self.naming)

    def to_dict(self) -> dict[str, Any]:
        naming, answer = self.naming, self.verdict
        # These name the user's hosts, sheets and columns.
        columns = {"source_column", "target_column", "rtt_column", "time_column", "group_column"}
        private = {"exclude", "sheet", "select", *columns}
        cleaning = self.read_options.model_dump(exclude=private if naming.hidden else None)
        return {
            "format": FORMAT,
            "netsuit": self.netsuit_version,
            "unfinished": list(self.unfinished),
            "summary": self.summary,
            "verdict": answer.model_dump() if answer else None,
            "actions": [action._asdict() for action in self.actions],
            "input": formats.inspection_json(self.inspection, naming),
            "options": cleaning | self.options.model_dump(),
            "hosts": list(naming.hosts),
            "sections": {key: formats.section_json(s, naming) for key, s in self.sections.items()},
        }

    def to_json(self) -> str:
        return to_json(self.to_dict()).decode()

    def __repr__(self) -> str:
        answer = self.verdict
        return f"<Report of {self.inspection.hosts:,} hosts{f'. {answer}' if answer else ''}>"

    def _repr_html_(self) -> str:
        judged = contenders(scorecards(self.sections))
        headings = [f"{HEADINGS[who]} ({card.given})" for who, card in judged.items()]
        uses = self.verdict.uses if self.verdict else ()
        rows = [[use.name, *map(use.grade_words, judged)] for use in uses]
        lines = [*(action.text for action in self.actions), self._keys_hint]
        return summary_html(repr(self)[1:-1], rows and [["", *headings], *rows], lines)
