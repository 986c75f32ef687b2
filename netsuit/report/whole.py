"""A whole report: what was read, the options, and the finished sections."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from netsuit.network.findings import Findings
from netsuit.network.options import Options
from netsuit.network.read_options import ReadOptions
from netsuit.report import exports, figures
from netsuit.report.advice import Advice, advice
from netsuit.report.contents import merged
from netsuit.report.document import FORMAT, Block, Heatmap, Plot, Section, Tabular
from netsuit.report.naming import Naming
from netsuit.report.verdict import Verdict

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def input_summary(findings: Findings) -> dict[str, Any]:
    return findings.model_dump(include={"hosts", "measured_pairs", "median_rtt_ms"})


@dataclass(frozen=True, repr=False)
class Report:
    """`unfinished` names the analyses that were asked for, and are running or have stopped."""

    findings: Findings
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
        return input_summary(self.findings) | merged(summaries)

    @property
    def actions(self) -> list[Advice]:
        """What to do, the greatest gain first."""
        return advice(self.sections, self.naming)

    def block(self, key: str) -> Block:
        blocks = {block.key: block for each in self.sections.values() for block in each.blocks}
        if key not in blocks:
            raise KeyError(f"{key!r} is none of {', '.join(blocks)}")
        return blocks[key]

    def table(self, key: str) -> dict[str, list[Any]]:
        """The columns of a table or the points of a plot, ready for a data frame."""
        if not isinstance(block := self.block(key), Tabular):
            raise KeyError(f"{key!r} has no table: {self.naming.text(block.finding)}")
        return exports.named_columns(block, self.naming)

    def figure(self, key: str) -> "Figure":
        from plotly.graph_objects import Figure

        if not isinstance(block := self.block(key), Plot | Heatmap):
            raise KeyError(f"{key!r} has no chart: {self.naming.text(block.finding)}")
        return Figure(figures.figure(block, self.naming)).update_layout(title=block.title)

    def to_dict(self) -> dict[str, Any]:
        naming, answer = self.naming, self.verdict
        # These name the user's hosts, sheets and columns.
        columns = {"source_column", "target_column", "rtt_column", "time_column", "group_column"}
        private = {"exclude", "sheet", *columns}
        cleaning = self.read_options.model_dump(exclude=private if naming.hidden else None)
        return {
            "format": FORMAT,
            "netsuit": self.netsuit_version,
            "unfinished": list(self.unfinished),
            "summary": self.summary,
            "verdict": answer.model_dump() if answer else None,
            "actions": [action._asdict() for action in self.actions],
            "input": exports.findings_json(self.findings, naming),
            "options": cleaning | self.options.model_dump(),
            "hosts": list(naming.hosts),
            "sections": {key: exports.section_json(s, naming) for key, s in self.sections.items()},
        }

    def to_json(self) -> str:
        return to_json(self.to_dict()).decode()

    def __repr__(self) -> str:
        answer = self.verdict
        return f"<Report of {self.findings.hosts:,} hosts{f'. {answer}' if answer else ''}>"
