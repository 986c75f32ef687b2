"""The answer to a question of placement, as the library, the command and the API give it."""

from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from netsuit.network.placement import Key
from netsuit.report.exports import formats
from netsuit.report.report import Report


@dataclass(frozen=True, repr=False)
class Placed:
    """`report` holds the section `key`, whose tables and charts it gives."""

    key: Key
    report: Report

    @property
    def finding(self) -> str:
        return self.report.naming.text(self.report.sections[self.key].finding)

    @property
    def sites(self) -> list[str]:
        """The busiest first, or the leader."""
        return next(iter(self.report.table(f"{self.key}-chosen").values()))

    @property
    def leader(self) -> str | None:
        return self.sites[0] if self.key == "replicas" else None

    @property
    def summary(self) -> dict[str, Any]:
        figures = self.report.sections[self.key].summary
        return {name.removeprefix(f"{self.key}_"): value for name, value in figures.items()}

    def to_dict(self) -> dict[str, Any]:
        blocks = formats.section_json(self.report.sections[self.key], self.report.naming)["blocks"]
        answer = {"finding": self.finding, "sites": self.sites, "leader": self.leader}
        return answer | self.summary | {"blocks": blocks}

    def to_json(self) -> str:
        return to_json(self.to_dict()).decode()

    def __repr__(self) -> str:
        return f"<Placed. {self.finding}>"
