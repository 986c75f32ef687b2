"""The history of one host or pair across a network's snapshots, without reading them all.

A pack is a copy of many snapshots, sorted by direction. The direction from a host to itself stands
for all of that host's directions together. Snapshots that await a pack are laid out when asked for.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np

from analyses import files, snapshots
from analyses.models import NamedNetwork, Pack, Snapshot
from netsuit.network.grouped import medians
from netsuit.network.history import History
from netsuit.network.hosts import Hosts
from netsuit.network.samples import Samples
from netsuit.network.series import Series

# A pack is full at either. These bound what Look up must read besides the packs.
FULL_SNAPSHOTS, FULL_ENTRIES = 50, 1_000_000
ROW = np.dtype([("snapshot", "u1"), ("rtt", "f4"), ("sent", "f4"), ("received", "f4")])


@dataclass(frozen=True, eq=False)
class ByDirection:
    """`index` is (2, directions + 1): sorted keys of directions, and where their `rows` start."""

    hosts: Hosts
    times: list[float]
    index: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, stored: Sequence[Snapshot]) -> Self:
        history = History.joined([snapshots.read(each) for each in stored])
        series, hosts = history.series, len(history.hosts)
        entries, snapshot = series.entries(), series.snapshot
        source, target = entries.source.astype(np.int64), entries.target.astype(np.int64)

        cells, cell = np.unique(
            np.r_[source, target] * len(series) + np.tile(snapshot, 2), return_inverse=True
        )
        host, host_snapshot = np.divmod(cells, len(series))
        rtt = np.tile(entries.rtt, 2)
        keys = np.r_[source * hosts + target, host * hosts + host]
        rows = np.empty(len(keys), ROW)
        rows["snapshot"] = np.r_[snapshot, host_snapshot]
        rows["rtt"] = np.r_[entries.rtt, medians(cell[rtt > 0], rtt[rtt > 0], len(cells))]
        for name, pings in zip(("sent", "received"), entries.counts, strict=True):
            rows[name] = np.r_[pings, np.bincount(cell, np.tile(pings, 2))]

        order = np.argsort(keys, kind="stable")
        index = np.array(np.unique(np.r_[keys[order], hosts**2], return_index=True))
        return cls(history.hosts, series.times.tolist(), index, rows[order])

    def write(self, folder: str) -> int:
        return (
            files.save_text(f"{folder}/hosts.json", json.dumps(self.hosts.to_columns()))
            + files.save_text(f"{folder}/times.json", json.dumps(self.times))
            + files.save_array(f"{folder}/index.npy", self.index)
            + files.save_array(f"{folder}/rows.npy", self.rows)
        )

    def between(self, source: int, target: int) -> np.ndarray:
        """Its rows. A host that these snapshots lack is -1."""
        keys, starts = self.index
        at = keys.searchsorted(key := source * len(self.hosts) + target)
        is_known = min(source, target) >= 0 and keys[at] == key
        return self.rows[starts[at] : starts[at + 1]] if is_known else self.rows[:0]


def next_full(network: NamedNetwork) -> list[Snapshot]:
    """The earliest snapshots that have no pack, if they fill one."""
    loose, entries = list(network.snapshots.filter(pack=None)[:FULL_SNAPSHOTS]), 0
    for taken, snapshot in enumerate(loose, 1):
        if (entries := entries + snapshot.pairs) >= FULL_ENTRIES or taken == FULL_SNAPSHOTS:
            return loose[:taken]
    return []


class Past:
    """All that a network has measured."""

    def __init__(self, network: NamedNetwork) -> None:
        # In this order, a pack that is made meanwhile can only repeat snapshots.
        loose = list(network.snapshots.filter(pack=None))
        parse_hosts = cache(lambda text: Hosts.from_columns(json.loads(text)))

        def read(pack: Pack) -> ByDirection:
            hosts, times = (
                files.local_path(f"{pack.folder}/{name}.json").read_bytes()
                for name in ("hosts", "times")
            )
            arrays = (files.load_array(f"{pack.folder}/{name}.npy") for name in ("index", "rows"))
            return ByDirection(parse_hosts(hosts), json.loads(times), *arrays)

        self._parts = [*map(read, network.packs.all()), *([ByDirection.of(loose)] if loose else [])]

    @cached_property
    def hosts(self) -> Hosts:
        tables = dict.fromkeys(part.hosts for part in self._parts)
        return Hosts(tuple({host.name: host for table in tables for host in table}.values()))

    def series(self, hosts: list[int]) -> Series:
        """Of a pair, as hosts 0 and 1. For one host, all the others together are host 1."""
        wanted, found = self.hosts.among(hosts), []
        times = np.unique(np.concatenate([part.times for part in self._parts]))
        for part in self._parts:
            ends = part.hosts.numbers_of(wanted).tolist()
            for source in range(len(ends)):
                rows = part.between(ends[source], ends[-1 - source])
                snapshot = times.searchsorted(part.times)[rows["snapshot"]]
                found.append((np.full(len(rows), source), snapshot, rows))
        source_of, snapshot_of, rows = map(np.concatenate, zip(*found, strict=True))
        pings = {name: rows[name] for name in ("sent", "received")}
        rtt = rows["rtt"].astype(float)
        samples = Samples(source_of, 1 - source_of, rtt, snapshot=snapshot_of, **pings)
        return Series.of(samples, times, 2)
