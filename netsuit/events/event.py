"""What the detector finds."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.series import Series

Cause = Literal["network", "host", "route", "pairs"]
Change = Literal["slower", "faster", "lost", "new"]


def _nothing() -> Ints:
    return np.empty(0, int)


@dataclass(eq=False)
class Event:
    """`start` is the first snapshot that shows it, and `end` the first that no longer does.

    `ms` is the median change of its `pairs`, or the RTT that they had if they were lost.
    """

    cause: Cause
    change: Change
    start: int
    ms: float
    pairs: int
    hosts: Ints = field(default_factory=_nothing)
    # The far side of a route. It is empty if the pairs lie among `hosts`.
    others: Ints = field(default_factory=_nothing)
    # The links of scattered pairs, the largest change first, and when each change began.
    links: Ints = field(default_factory=_nothing)
    began: Ints = field(default_factory=_nothing)
    # The pairs that a lost host still has.
    kept: int = 0
    end: int | None = None

    @property
    def kind(self) -> str:
        return f"{self.cause}-{self.change}"

    @property
    def is_fault(self) -> bool:
        return self.change in ("slower", "lost")

    @property
    def impact(self) -> float:
        """The ms that were added, saved or lost, over all pairs."""
        return abs(self.ms) * self.pairs

    def lasts(self, snapshots: int) -> bool | None:
        """None if it began in the latest snapshot, so that it is too early to tell."""
        return None if self.start == snapshots - 1 else self.end is None

    def affected(self, series: Series) -> Bools:
        """Which links of the series it is about."""
        if self.cause == "pairs":
            return np.isin(np.arange(len(series.first)), self.links)
        if self.cause == "route":
            return series.joining(self.hosts, self.others if len(self.others) else self.hosts)
        return series.joining(self.hosts if self.cause == "host" else np.arange(series.hosts))


def direction(ms: float) -> Change:
    return "slower" if ms > 0 else "faster"


@dataclass(frozen=True, eq=False)
class Timeline:
    """`events` that still hold come first, faults before good news, and then by impact.

    `since` has, for each link of the series, the snapshot of its last lasting change, or 0.
    `levels` is (snapshots, hosts): the ms that each host has added to its pairs, or NaN.
    """

    events: list[Event]
    since: Ints
    levels: Floats
