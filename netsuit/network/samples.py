"""Samples: what was measured, with each direction apart and failed pings kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints

_STORED = "samples_"
# The columns that say which sample a row is. The others have the shape of `rtt`.
_KEYS = {"source", "target", "time", "snapshot"}


class Direction(NamedTuple):
    """The samples from one host to another, together. `loss` is a share of the pings `sent`."""

    rtt: float
    jitter: float
    sent: float
    loss: float


@dataclass(eq=False)
class Samples:
    """A table whose columns broadcast to the shape of `rtt`, and are None where the input has none.

    A list has (rows,) columns. A matrix stays dense: `rtt` is (sources, targets), or a stack of
    those, and the hosts are one column and one row. NaN is an unknown figure, such as the RTT of a
    failed ping.
    """

    source: Ints
    target: Ints
    # In ms. For several pings, it is the statistic that the input gives.
    rtt: Floats
    # The deviation of those pings' RTTs, in ms.
    jitter: Floats | None = None
    # Where only the share of lost pings is known, it counts as so much of one ping.
    sent: Floats | None = None
    received: Floats | None = None
    # Seconds since 1970, or other numbers in the order of time.
    time: Floats | None = None
    # In a series, its number from 0.
    snapshot: Ints | None = None

    def __len__(self) -> int:
        """Rows of a list, or matrices of a stack."""
        return len(self.rtt)

    @property
    def columns(self) -> dict[str, np.ndarray]:
        named = ((field.name, getattr(self, field.name)) for field in fields(self))
        return {name: column for name, column in named if column is not None}

    @property
    def lost(self) -> float:
        """How many pings are known to have got no reply."""
        if self.sent is None or self.received is None:
            return 0
        return float(np.nansum(self.sent - self.received, dtype=float))

    @property
    def counts(self) -> tuple[Floats, Floats]:
        """Pings sent and received. An RTT with no counts is one ping."""
        one = (self.rtt > 0).astype(np.float32)
        if self.sent is None or self.received is None:
            return one, one
        stated = (self.sent > 0) & (self.received >= 0)
        return np.where(stated, self.sent, one), np.where(stated, self.received, one)

    def rows(self, wanted: slice | Ints | Bools) -> Self:
        """Along the first axis."""

        def cut(column: np.ndarray) -> np.ndarray:
            spans_rows = column.ndim == self.rtt.ndim and len(column) == len(self)
            return column[wanted] if spans_rows else column

        return type(self)(**{name: cut(column) for name, column in self.columns.items()})

    def where(self, wanted: Bools) -> Self:
        """The cells that are `wanted`, as a list."""
        shape = self.rtt.shape
        cells = np.nonzero(np.broadcast_to(wanted, shape))
        return type(self)(**{n: np.broadcast_to(c, shape)[cells] for n, c in self.columns.items()})

    def forget(self, cells: Bools) -> None:
        """These say nothing, not even that a ping failed."""
        for name in self.columns.keys() - _KEYS:
            np.copyto(getattr(self, name), np.nan, where=cells)

    def renumber(self, numbers: Ints) -> None:
        """Host i becomes host `numbers[i]`."""
        if not np.array_equal(numbers, np.arange(len(numbers))):
            self.source, self.target = numbers[self.source], numbers[self.target]

    @classmethod
    def joined(cls, tables: Sequence[Samples]) -> tuple[Samples, Ints]:
        """One after the other, and the row at which each starts, with the end as the last."""
        first = tables[0]
        if len(tables) == 1:
            return first, np.array([0, len(first)])
        is_stack = all(
            each.rtt.ndim > 1
            and np.array_equal(each.source, first.source)
            and np.array_equal(each.target, first.target)
            for each in tables
        )
        cells = int(np.prod(first.rtt.shape[-2:])) if is_stack else 1
        lengths = [each.rtt.size // cells for each in tables]

        def filled(name: str, table: Samples, length: int) -> np.ndarray:
            column = np.asarray(np.float32(np.nan) if (c := getattr(table, name)) is None else c)
            if not is_stack:
                return np.broadcast_to(column, table.rtt.shape).ravel()
            shape = (1, 1) if name in _KEYS else table.rtt.shape[-2:]
            return np.broadcast_to(column, (length, *shape))

        columns: dict[str, np.ndarray] = {}
        if is_stack:
            columns = {"source": first.source, "target": first.target}
        for name in {name for each in tables for name in each.columns} - columns.keys():
            parts = [filled(name, *each) for each in zip(tables, lengths, strict=True)]
            columns[name] = np.concatenate(parts)
        return cls(**columns), np.cumsum([0, *lengths])

    def direction(self, source: int, target: int) -> Direction:
        """Of the latest snapshot that has any."""
        own = self.where((self.source == source) & (self.target == target))
        own = own.rows(~np.isnan(own.rtt) | (own.sent is not None and own.sent > 0))
        if own.snapshot is not None:
            own = own.rows(own.snapshot == own.snapshot.max(initial=0))
        rtt = own.rtt[own.rtt > 0]
        jitter = rtt.std(ddof=1) if len(rtt) > 1 else np.nan
        if own.jitter is not None and len(stated := own.jitter[own.jitter >= 0]):
            jitter = np.median(stated)
        sent = 0 if own.sent is None else float(np.nansum(own.sent))
        typical = np.median(rtt) if len(rtt) else np.nan
        return Direction(float(typical), float(jitter), sent, own.lost / sent if sent else np.nan)

    def arrays(self) -> dict[str, np.ndarray]:
        return {_STORED + name: column for name, column in self.columns.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self | None:
        """Where they have no RTTs of their own, those are the links'."""
        stored = {f.name: arrays[key] for f in fields(cls) if (key := _STORED + f.name) in arrays}
        return cls(**{"rtt": arrays["rtt"], **stored}) if stored else None
