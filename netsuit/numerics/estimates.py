"""What every method returns: a symmetric estimate of each pair's RTT, a block of rows at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from netsuit.network.matrix import Floats, Ints
from netsuit.numerics.parallel import kernel

Hosts = slice | Ints


class Estimate(Protocol):
    def rows(self, hosts: Hosts) -> Floats:
        """A new float64 array of estimates in ms, from `hosts` to all hosts. NaN means none."""
        ...


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Points in Euclidean space, in ms, one row a host. A host that has no place is NaN."""

    points: Floats

    @cached_property
    def _axes(self) -> Floats:
        return np.ascontiguousarray(self.points.T, dtype=np.float64)

    def rows(self, hosts: Hosts) -> Floats:
        origins = np.ascontiguousarray(self.points[hosts], dtype=np.float64)
        distances = np.zeros((len(origins), len(self.points)))
        _distances(origins, self._axes, distances)
        return distances


@dataclass(frozen=True, eq=False)
class Dense:
    """Estimates that are already written out as an (n, n) array."""

    values: Floats

    def rows(self, hosts: Hosts) -> Floats:
        return np.array(self.values[hosts], dtype=np.float64, order="C")


@kernel
def _distances(origins: Floats, axes: Floats, out: Floats) -> None:
    for host in range(len(origins)):
        row = out[host]
        for axis in range(len(axes)):
            origin, others = origins[host, axis], axes[axis]
            for other in range(len(row)):
                row[other] += (origin - others[other]) ** 2
        for other in range(len(row)):
            row[other] = np.sqrt(row[other])
