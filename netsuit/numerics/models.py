"""What every method returns: a model, which estimates the RTT of any pair in ms."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints, widened
from netsuit.network.estimates import Intervals
from netsuit.network.links import Links, Rows
from netsuit.numerics.parallel import kernel

HostIndex = slice | Ints


class Model(Protocol):
    """Estimates are symmetric, and come in new float64 arrays. NaN means that there is none."""

    def pairs(self, first: Ints, second: Ints) -> Floats: ...

    def rows(self, hosts: HostIndex) -> Floats:
        """(hosts, all hosts), which most models compute far faster than as many pairs."""
        ...


@runtime_checkable
class HasIntervals(Protocol):
    def intervals(self, first: Ints, second: Ints) -> Intervals: ...


@runtime_checkable
class PlacesHosts(Model, HasIntervals, Protocol):
    """A model that is worth keeping: it takes in new hosts without a refit, and can be saved."""

    def joins(self, first: Ints, second: Ints) -> Bools:
        """Whether it knows anything of each pair."""
        ...

    def place(self, links: Links) -> PlacesHosts:
        """With the further hosts of `links`, which numbers this model's hosts first."""
        ...

    def was_placed(self, host: int) -> bool:
        """Whether it has few links, so that `place` would learn from more."""
        ...

    def next_probes(self, host: int) -> Ints:
        """What a placed host should ping, best first."""
        ...

    def arrays(self) -> dict[str, np.ndarray]: ...


def estimates_of(rows: Rows, model: Model) -> Floats:
    """In the shape of `rows.rtt`."""
    if rows.targets is None:
        return model.rows(rows.hosts)
    sources = np.arange(rows.hosts.start, rows.hosts.stop).repeat(rows.rtt.shape[1])
    return model.pairs(sources, rows.targets.ravel()).reshape(rows.rtt.shape)


@dataclass(frozen=True, eq=False)
class Coordinates:
    """`points` is (hosts, dimension), in Euclidean space. A host that has no place is NaN."""

    points: Floats

    @cached_property
    def _by_host(self) -> Floats:
        return np.array(self.points, dtype=np.float64, order="C")

    @cached_property
    def _by_axis(self) -> Floats:
        """With zero axes added, up to a multiple of four."""
        return widened(self.points, 4 * math.ceil(self.points.shape[1] / 4)).T.copy()

    def pairs(self, first: Ints, second: Ints) -> Floats:
        return _pair_distances(self._by_host, first, second)

    def rows(self, hosts: HostIndex) -> Floats:
        origins = self._by_axis[:, hosts].T.copy()
        distances = np.empty((len(origins), len(self.points)))
        _row_distances(origins, self._by_axis, distances)
        return distances


@dataclass(frozen=True, eq=False)
class Dense:
    """Estimates that are already written out, as (hosts, hosts)."""

    values: Floats

    def pairs(self, first: Ints, second: Ints) -> Floats:
        return self.values[first, second].astype(np.float64)

    def rows(self, hosts: HostIndex) -> Floats:
        return np.array(self.values[hosts], dtype=np.float64, order="C")


@kernel
def _pair_distances(points: Floats, first: Ints, second: Ints) -> Floats:
    distances = np.empty(len(first))
    for pair in range(len(first)):
        squares = 0.0
        for axis in range(points.shape[1]):
            squares += (points[first[pair], axis] - points[second[pair], axis]) ** 2
        distances[pair] = np.sqrt(squares)
    return distances


@kernel
def _row_distances(origins: Floats, axes: Floats, out: Floats) -> None:
    """Four axes a pass, as reading and writing the sums takes longer than the arithmetic."""
    for host in range(len(origins)):
        row = out[host]
        for start in range(0, len(axes), 4):
            origin, others = origins[host, start:], axes[start:]
            is_first, is_last = start == 0, start + 4 == len(axes)
            for other in range(len(row)):
                squares = 0.0 if is_first else row[other]
                for axis in range(4):
                    squares += (origin[axis] - others[axis, other]) ** 2
                row[other] = np.sqrt(squares) if is_last else squares
