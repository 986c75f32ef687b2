"""Measured pairs as a list, for methods whose work should grow with the probes and not with n²."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from netsuit.network.matrix import Bools, Floats, Ints
from netsuit.numerics.parallel import row_blocks


class Partners(NamedTuple):
    """Both directions of each link. Those of host i lie at `starts[i]:starts[i + 1]`."""

    starts: Ints
    hosts: Ints
    rtt: Floats
    links: Ints


@dataclass(frozen=True, eq=False)
class Links:
    """Each measured pair once."""

    hosts: int
    first: Ints
    second: Ints
    rtt: Floats

    def __len__(self) -> int:
        return len(self.rtt)

    def only(self, wanted: Bools | Ints) -> "Links":
        return Links(self.hosts, self.first[wanted], self.second[wanted], self.rtt[wanted])

    def in_units_of(self, unit: float) -> "Links":
        return Links(self.hosts, self.first, self.second, self.rtt / unit)

    @cached_property
    def degrees(self) -> Ints:
        return np.bincount(np.concatenate([self.first, self.second]), minlength=self.hosts)

    @property
    def owners(self) -> Ints:
        """For each entry of `partners`, the host whose partner it is."""
        return np.arange(self.hosts).repeat(self.degrees)

    @cached_property
    def islands(self) -> Ints:
        """A label for each host, the same for hosts that a chain of links joins."""
        graph = coo_array((self.rtt, (self.first, self.second)), shape=(self.hosts, self.hosts))
        return connected_components(graph, directed=False)[1]

    def joins(self, first: Ints, second: Ints) -> Bools:
        return self.islands[first] == self.islands[second]

    @cached_property
    def partners(self) -> Partners:
        """Each host's partners, in the order of the links."""
        order = np.column_stack([self.first, self.second]).ravel().argsort(kind="stable")
        others = np.column_stack([self.second, self.first]).ravel()[order]
        starts = np.concatenate([[0], self.degrees.cumsum()])
        return Partners(starts, others, self.rtt[order // 2], order // 2)


def measured_links(rtt: Floats, per_host_limit: int, rng: np.random.Generator) -> Links:
    first, second = thinned_pairs(rtt > 0, per_host_limit, rng)
    return Links(len(rtt), first, second, rtt[first, second])


def thinned_pairs(
    wanted: Bools, per_host_limit: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The pairs of a symmetric mask in random order, about `per_host_limit` for each host.

    A host with no more than that keeps all of its pairs, so its partners may exceed the limit.
    """
    shares = per_host_limit / np.maximum(np.count_nonzero(wanted, axis=1), 1)
    found = []
    for rows in row_blocks(len(wanted)):
        first, second = np.add(np.nonzero(wanted[rows, rows.start :]), rows.start)
        kept = rng.random(len(first)) < np.maximum(shares[first], shares[second])
        found.append(np.column_stack([first, second])[kept & (first < second)])
    pairs = np.concatenate(found)
    first, second = np.ascontiguousarray(pairs[rng.permutation(len(pairs))].T)
    return first, second
