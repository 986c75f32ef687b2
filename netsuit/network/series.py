"""A network over time: snapshots of the same hosts, each with the directions that it measured."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from typing import NamedTuple, Self

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.combining import combine, one_per_cell
from netsuit.network.grouped import medians
from netsuit.network.links import LinkList
from netsuit.network.read_options import ReadOptions
from netsuit.network.samples import Samples

_STORED = "series_"
_STORED_AS = {"source": "first", "target": "second", "direction": "link"}
_FIGURES = ("rtt", "jitter", "sent", "received")
# Fewer RTTs of one direction have no deviation worth the name.
_PINGS_FOR_JITTER = 3


class Trace(NamedTuple):
    """For each snapshot, the median RTT of some directions and their share of lost pings."""

    median_ms: Floats
    loss: Floats


@dataclass(frozen=True, eq=False)
class Series:
    """`source` and `target` list the directions that any snapshot measured.

    Snapshot s has the entries `starts[s]:starts[s + 1]`, one for each `direction` that it probed,
    and may have none. `rtt` is NaN where nothing answered. Without counts, an entry is one ping
    that did. `times` are in seconds since 1970, or NaN where only the order is known.
    """

    hosts: int
    source: Ints
    target: Ints
    times: Floats
    starts: Ints
    direction: Ints
    rtt: Floats
    jitter: Floats | None = None
    sent: Floats | None = None
    received: Floats | None = None

    @classmethod
    def of(cls, samples: Samples, times: Floats, hosts: int, statistic: str = "median") -> Self:
        """The samples of one direction in one snapshot become one entry."""
        probed = samples.rtt > 0
        if samples.sent is not None:
            probed |= samples.sent > 0
        if samples.rtt.ndim > 1 or not probed.all():
            samples = samples.where(probed)
        directions, direction = _numbered(
            samples.source * np.int64(hosts) + samples.target, hosts**2
        )
        snapshot = np.asarray(0 if samples.snapshot is None else samples.snapshot, np.int64)
        width = max(1, len(directions))
        entries, entry = _numbered(snapshot * width + direction, len(times) * width)
        starts = entries.searchsorted(np.arange(len(times) + 1) * width)
        ends = np.divmod(directions, max(1, hosts))
        figures = _figures(samples, entry, len(entries), statistic)
        return cls(hosts, *ends, times, starts, (entries % width).astype(np.int32), **figures)

    @staticmethod
    def is_among(array_names: Container[str]) -> bool:
        return f"{_STORED}times" in array_names

    def __len__(self) -> int:
        return len(self.times)

    def time(self, snapshot: int) -> datetime | None:
        return moment(self.times[snapshot])

    @property
    def snapshot(self) -> Ints:
        """Of each entry."""
        return np.arange(len(self), dtype=np.int32).repeat(np.diff(self.starts))

    def entries(self, wanted: slice | Ints | Bools = slice(None)) -> Samples:
        direction = self.direction[wanted]
        figures = {n: c[wanted] for n in _FIGURES if (c := getattr(self, n)) is not None}
        return Samples(self.source[direction], self.target[direction], **figures)

    def measured(self, snapshot: int) -> Samples:
        return self.entries(slice(self.starts[snapshot], self.starts[snapshot + 1]))

    def links(self, snapshot: int) -> LinkList:
        return combine(self.measured(snapshot), self.hosts, ReadOptions()).links.listed()

    def renumbered(self, numbers: Ints, hosts: int) -> Self:
        """Host i becomes host `numbers[i]` of so many `hosts`."""
        return replace(self, hosts=hosts, source=numbers[self.source], target=numbers[self.target])

    def joining(self, hosts: Ints, others: Ints | None = None) -> Bools:
        """Which directions join one of `hosts` with one of `others`, or with any host."""
        here, there = np.zeros((2, self.hosts), bool)
        here[hosts] = there[slice(None) if others is None else others] = True
        return (here[self.source] & there[self.target]) | (there[self.source] & here[self.target])

    def trace(self, directions: Bools) -> Trace:
        found = np.flatnonzero(directions[self.direction])
        snapshot, own = self.starts.searchsorted(found, side="right") - 1, self.entries(found)
        sent, received = (np.bincount(snapshot, each, len(self)) for each in own.counts)
        loss = 1 - received / np.where(sent > 0, sent, np.nan)
        return Trace(medians(snapshot[own.rtt > 0], own.rtt[own.rtt > 0], len(self)), loss)

    def arrays(self) -> dict[str, np.ndarray]:
        named = ((key, getattr(self, name)) for name, key in self._keys().items())
        return {key: array for key, array in named if array is not None}

    @classmethod
    def from_arrays(cls, hosts: int, arrays: Mapping[str, np.ndarray]) -> Self | None:
        if not cls.is_among(arrays):
            return None
        return cls(hosts, **{name: arrays[k] for name, k in cls._keys().items() if k in arrays})

    @classmethod
    def _keys(cls) -> dict[str, str]:
        return {f.name: _STORED + _STORED_AS.get(f.name, f.name) for f in fields(cls)[1:]}


def moment(seconds: float | None) -> datetime | None:
    known = seconds is not None and not np.isnan(seconds)
    return datetime.fromtimestamp(int(seconds or 0), UTC) if known else None


def _figures(samples: Samples, entry: Ints, entries: int, statistic: str) -> dict[str, np.ndarray]:
    """Jitter is the one that the input states, or else the deviation of repeated samples."""

    def combined(values: Floats, known: Bools, statistic: str) -> Floats:
        own = slice(None) if known.all() else known
        return one_per_cell(entries, entry[own], values[own], statistic)[0]

    answered, repeats = samples.rtt > 0, len(entry) > entries
    found = {"rtt": combined(samples.rtt, answered, statistic)}
    if repeats or samples.sent is not None:
        sent, received = (np.bincount(entry, each, entries) for each in samples.counts)
        found |= {"sent": sent.astype(np.float32), "received": received.astype(np.float32)}
    jitter = np.full(entries if repeats or samples.jitter is not None else 0, np.nan)
    if repeats:
        own = entry[answered]
        offsets = samples.rtt[answered] - found["rtt"][own]
        count, total, squares = (np.bincount(own, w, entries) for w in (None, offsets, offsets**2))
        many = count >= _PINGS_FOR_JITTER
        spread = squares[many] - total[many] ** 2 / count[many]
        jitter[many] = np.sqrt(np.maximum(spread, 0) / (count[many] - 1))
    if samples.jitter is not None:
        stated = combined(samples.jitter, samples.jitter >= 0, "median")
        jitter = np.where(stated >= 0, stated, jitter)
    return found | ({"jitter": jitter.astype(np.float32)} if (jitter >= 0).any() else {})


def _numbered(keys: Ints, limit: int) -> tuple[Ints, Ints]:
    """The distinct keys in order, and the place of each key among them. All are below `limit`."""
    if limit > 32 * len(keys):
        return np.unique(keys, return_inverse=True)
    occurs = np.zeros(limit, bool)
    occurs[keys] = True
    return np.flatnonzero(occurs), occurs.cumsum(dtype=np.int32)[keys] - 1
