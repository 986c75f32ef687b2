"""What every layout is read into, before any cleaning."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from netsuit.errors import InputError
from netsuit.findings import Note
from netsuit.matrix import Floats, Ints
from netsuit.readers.names import check_host_count, tidy

# The number of a blank name.
NOBODY = -1


@dataclass(eq=False)
class Measurements:
    """`values[k]` was measured from `names[sources[k]]` to `names[targets[k]]`.

    The three arrays broadcast together, so a matrix needs one column of sources and one row of
    targets. Values are as the file has them, in `unit` if it declares one.
    """

    layout: str
    names: list[str]
    sources: Ints
    targets: Ints
    values: Floats
    unit: str | None = None
    # False if the file has no names, and `names` only numbers the rows.
    labelled: bool = True
    failed_pings: int = 0
    # Other names of sources, the likeliest first, under which they may appear as targets.
    aliases: dict[str, list[str]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    chosen: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_grid(
        cls, layout: str, rows: Sequence[str], columns: Sequence[str], values: Floats
    ) -> Self:
        hosts = HostIndex()
        sources, targets = hosts.add(rows), hosts.add(columns)
        return cls(layout, hosts.names, sources[:, None], targets[None, :], values)

    @classmethod
    def from_pings(cls, layout: str, pings: Sequence[tuple[str, str, float | None]]) -> Self:
        """From (source, target, RTT in ms), where None stands for a ping that failed."""
        if not all(map(tidy, {host for source, target, _ in pings for host in (source, target)})):
            raise InputError("A source or target has no name. Name each file after its host.")
        hosts = HostIndex()
        sources = hosts.add(ping[0] for ping in pings)
        targets = hosts.add(ping[1] for ping in pings)
        values = np.array([ping[2] for ping in pings], dtype=np.float64)
        failed = int(np.isnan(values).sum())
        return cls(layout, hosts.names, sources, targets, values, "ms", failed_pings=failed)

    def offer(self, option: str, choices: Iterable[str], chosen: str) -> None:
        self.choices[option] = tuple(choices)
        self.chosen[option] = chosen


class HostIndex:
    """Numbers hosts in the order in which they appear, up to the limit.

    Names with the same `identity` are one host, which keeps the first spelling.
    """

    def __init__(self, identity: Callable[[str], str] = str) -> None:
        self.names: list[str] = []
        self.respelled: list[str] = []
        self._identity = identity
        self._by_identity: dict[str, int] = {}
        self._by_spelling: dict[str, int] = {}

    def add(self, spellings: Iterable[str]) -> Ints:
        return np.fromiter(map(self._number, spellings), dtype=np.int32)

    def _number(self, spelling: str) -> int:
        if spelling not in self._by_spelling:
            self._by_spelling[spelling] = self._admit(name) if (name := tidy(spelling)) else NOBODY
        return self._by_spelling[spelling]

    def _admit(self, name: str) -> int:
        number = self._by_identity.setdefault(self._identity(name), len(self.names))
        if number == len(self.names):
            check_host_count(number + 1)
            self.names.append(name)
        elif name != self.names[number]:
            self.respelled.append(name)
        return number
