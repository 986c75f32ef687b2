"""A series with the names of its hosts, so that series from different inputs can be joined."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from netsuit.network.hosts import Hosts
from netsuit.network.samples import Samples
from netsuit.network.series import Series


@dataclass(frozen=True, eq=False)
class History:
    """It has one snapshot or more, of which any may be empty."""

    hosts: Hosts
    series: Series

    @classmethod
    def joined(cls, histories: Sequence[History]) -> Self:
        """One after the other. Hosts are matched by name, and the last keeps its numbers."""
        hosts, tables = Hosts(), []
        before = sum(len(each.series) for each in histories)
        for each in reversed(histories):
            hosts, numbers = hosts.with_those_of(each.hosts)
            before -= len(each.series)
            entries = replace(each.series.entries(), snapshot=each.series.snapshot + before)
            entries.renumber(numbers)
            tables.append(entries)
        times = np.concatenate([each.series.times for each in histories])
        return cls(hosts, Series.of(Samples.joined(tables)[0], times, len(hosts)))

    def dated(self, seconds: float) -> Self:
        """Its one snapshot, at that time."""
        return replace(self, series=replace(self.series, times=np.array([seconds], float)))

    def snapshot(self, number: int) -> Self:
        """With the hosts that it has."""
        entries, times = self.series.measured(number), self.series.times[number : number + 1]
        hosts = np.union1d(entries.source, entries.target)
        entries.renumber(hosts.searchsorted(np.arange(len(self.hosts))))
        return type(self)(self.hosts.among(hosts), Series.of(entries, times, len(hosts)))
