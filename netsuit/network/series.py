"""A network over time: snapshots of the same hosts, each with the links that it measured."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import NamedTuple, Self

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints, pair_keys
from netsuit.network.links import LinkList

_STORED = "series_"


class Trace(NamedTuple):
    """For each snapshot, how many of some links it measured, and their median RTT or NaN."""

    pairs: Ints
    median_ms: Floats


@dataclass(frozen=True, eq=False)
class Series:
    """Its links are the pairs that any snapshot measured, sorted by `first` and `second`.

    Snapshot s has the measurements `starts[s]:starts[s + 1]`, each with the number of its `link`
    and its `rtt`. `times` are in seconds since 1970, or NaN where only the order is known.
    """

    hosts: int
    first: Ints
    second: Ints
    times: Floats
    starts: Ints
    link: Ints
    rtt: Floats

    @classmethod
    def of(cls, hosts: int, snapshots: Iterable[LinkList], times: Floats) -> Self:
        key = np.min_scalar_type(-(hosts**2))
        flat = [(pair_keys(s.first, s.second, hosts).astype(key), s.rtt) for s in snapshots]
        keys, rtt = map(np.concatenate, zip(*flat, strict=True))
        starts = np.cumsum([0, *(len(values) for _, values in flat)])
        del flat
        pairs, link = _numbered(keys, hosts**2)
        return cls(hosts, *np.divmod(pairs, hosts, dtype=np.intp), times, starts, link, rtt)

    @staticmethod
    def is_among(array_names: Container[str]) -> bool:
        return f"{_STORED}times" in array_names

    def __len__(self) -> int:
        return len(self.times)

    def time(self, snapshot: int) -> datetime | None:
        seconds = self.times[snapshot]
        return None if np.isnan(seconds) else datetime.fromtimestamp(int(seconds), UTC)

    def measured(self, snapshot: int) -> tuple[Ints, LinkList]:
        """The numbers of a snapshot's links, and those links."""
        own = slice(self.starts[snapshot], self.starts[snapshot + 1])
        link = self.link[own].astype(np.intp)
        return link, LinkList(self.hosts, self.first[link], self.second[link], self.rtt[own])

    def joining(self, hosts: Ints, others: Ints | None = None) -> Bools:
        """Which links lead from one of `hosts` to one of `others`, or to any host."""
        here, there = np.zeros((2, self.hosts), bool)
        here[hosts] = there[slice(None) if others is None else others] = True
        return (here[self.first] & there[self.second]) | (there[self.first] & here[self.second])

    def history(self, wanted: Bools) -> tuple[Ints, Ints, Floats]:
        """The snapshot, the link and the RTT of each measurement of the `wanted` links."""
        found = np.flatnonzero(wanted[self.link])
        return self.starts.searchsorted(found, side="right") - 1, self.link[found], self.rtt[found]

    def trace(self, wanted: Bools) -> Trace:
        snapshot, _, rtt = self.history(wanted)
        counts = np.bincount(snapshot, minlength=len(self))
        each = np.split(rtt, counts.cumsum()[:-1])
        return Trace(counts, np.array([np.median(one) if len(one) else np.nan for one in each]))

    def arrays(self) -> dict[str, np.ndarray]:
        return {_STORED + field.name: getattr(self, field.name) for field in fields(self)[1:]}

    @classmethod
    def from_arrays(cls, hosts: int, arrays: Mapping[str, np.ndarray]) -> Self | None:
        if not cls.is_among(arrays):
            return None
        return cls(hosts, *(arrays[_STORED + field.name] for field in fields(cls)[1:]))


def _numbered(keys: Ints, limit: int) -> tuple[Ints, Ints]:
    """The distinct keys in order, and the place of each key among them. All are below `limit`."""
    if limit > 4 * len(keys):
        distinct = np.sort(keys, kind="stable")  # It merges runs that are sorted already.
        distinct = distinct[np.diff(distinct, prepend=-1) > 0]
        return distinct, distinct.searchsorted(keys).astype(np.int32)
    occurs = np.zeros(limit, bool)
    occurs[keys] = True
    return np.flatnonzero(occurs), (occurs.cumsum(dtype=np.int32) - 1)[keys]
