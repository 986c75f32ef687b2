"""Measured pairs as a list, for methods whose work should grow with the probes and not with n²."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from netsuit.matrix import Bools, Floats, Ints
from netsuit.numerics.parallel import per_host, row_blocks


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

    @cached_property
    def partners(self) -> Partners:
        """Each host's partners, in the order of the links."""
        order = np.column_stack([self.first, self.second]).ravel().argsort(kind="stable")
        others = np.column_stack([self.second, self.first]).ravel()[order]
        starts = np.concatenate([[0], self.degrees.cumsum()])
        return Partners(starts, others, self.rtt[order // 2], order // 2)


def measured_links(rtt: Floats, per_host_limit: int, rng: np.random.Generator) -> Links:
    """The measured pairs in random order, thinned to about `per_host_limit` for each host.

    A host with no more than that keeps all of its pairs.
    """
    hosts = len(rtt)
    degrees = per_host(lambda rows: np.count_nonzero(rtt[rows] > 0, axis=1), hosts)
    shares = per_host_limit / np.maximum(degrees, 1)
    found = []
    for rows in row_blocks(hosts):
        first, second = np.add(np.nonzero(rtt[rows, rows.start :] > 0), rows.start)
        kept = rng.random(len(first)) < np.maximum(shares[first], shares[second])
        found.append(np.column_stack([first, second])[kept & (first < second)])
    pairs = np.concatenate(found)
    first, second = np.ascontiguousarray(pairs[rng.permutation(len(pairs))].T)
    return Links(hosts, first, second, rtt[first, second])
