"""Puts the user's names, or neutral ones, into what a section refers to by index."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from netsuit.network.hosts import Hosts
from netsuit.report.document import words
from netsuit.report.document.schema import Kind, Table

REFERENCE = re.compile(r"\{(host|group):(\d{1,9})\}")


def noise_ms(table: Table) -> float:
    """Beside the longest time in a table, a millionth of it is the rounding of an exact fit."""
    times = (value for column in table.columns if column.kind == "ms" for value in column.values)
    return 1e-6 * max((abs(float(ms)) for ms in times if ms is not None), default=0)


@dataclass(frozen=True)
class Naming:
    """The `silent` hosts are not part of the present network, and are numbered after it."""

    hosts: Sequence[str]
    groups: Sequence[str] = ()
    hidden: bool = False
    silent: Sequence[str] = ()

    @classmethod
    def of(cls, hosts: Hosts, silent: Hosts | None = None, *, hidden: bool = False) -> Naming:
        everyone = Hosts(hosts.rows + silent.rows) if silent else hosts
        names, groups = everyone.names, everyone.group_names
        if hidden:
            names = tuple(f"Host {number + 1}" for number in range(len(names)))
            groups = [f"Group {number + 1}" for number in range(len(groups))]
        return cls(names[: len(hosts)], groups, hidden, names[len(hosts) :])

    @cached_property
    def everyone(self) -> Sequence[str]:
        return (*self.hosts, *self.silent)

    def text(self, text: str) -> str:
        def name(reference: re.Match[str]) -> str:
            kind, index = reference[1], int(reference[2])
            names = self.everyone if kind == "host" else self.groups
            # The name or the error of a user's own method can look like a reference.
            if index >= len(names):
                return reference[0]
            name = names[index]
            # A bare number would read as a quantity.
            return f"{kind.capitalize()} {name}" if name.isdecimal() else name

        return REFERENCE.sub(name, text)

    def value(self, kind: Kind, value: Any) -> Any:
        """A cell for programs and spreadsheets."""
        if kind == "name" and self.hidden:
            return "(hidden)"
        if kind == "text" and isinstance(value, str):
            return self.text(value)
        if value is None or kind not in ("host", "group"):
            return value
        return (self.everyone if kind == "host" else self.groups)[int(value)]

    def cell(self, kind: Kind, value: Any, noise_ms: float = 0) -> str:
        """A cell for people, as a sentence would print it."""
        match kind:
            case _ if value is None:
                return words.NONE
            case "count":
                return f"{value:,.0f}"
            case "share":
                return words.percent(value)
            case "ms":
                return words.duration(value if abs(value) > noise_ms else 0)
            case "number":
                return words.stress(value)
            case _:
                return str(self.value(kind, value))
