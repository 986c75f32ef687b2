"""The directions of one snapshot, and blocks of them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from netsuit.events.arrays import Array, nothing
from netsuit.network.arrays import Floats, Ints

Cause = Literal["network", "host", "route", "pairs"]
# As seen from some hosts: the pings that they send are outbound.
Direction = Literal["both", "outbound", "inbound"]
OPPOSITE: dict[Direction, Direction] = {
    "both": "both",
    "outbound": "inbound",
    "inbound": "outbound",
}
_SOME = 32


def keys_of(source: Ints, target: Ints) -> Ints:
    return source.astype(np.int64) << 32 | target


def ends_of(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> 32, keys & 0xFFFFFFFF


def positions(keys: Ints, wanted: Ints) -> Ints:
    """Of the `wanted` among the sorted `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    at = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, at, -1)


@dataclass(frozen=True, eq=False)
class Block:
    """The directions that an event is about.

    For hosts, those between them and all other hosts. For a route, those between `hosts` and
    `others`, which are the same for the pairs within a region. Scattered pairs have `keys`.
    """

    cause: Cause
    hosts: Array = field(default_factory=nothing)
    others: Array = field(default_factory=nothing)
    direction: Direction = "both"
    keys: Array = field(default_factory=nothing)

    @property
    def is_region(self) -> bool:
        return self.cause == "route" and np.array_equal(self.hosts, self.others)

    @property
    def flipped(self) -> Block:
        """A route as seen from its other side."""
        return Block(self.cause, self.others, self.hosts, OPPOSITE[self.direction])

    def resembles(self, other: Block) -> bool:
        def alike(some: Ints, others: Ints) -> bool:
            return 3 * len(np.intersect1d(some, others)) >= len(some) + len(others)

        if self.cause != other.cause:
            return False
        if self.cause == "route":
            return any(
                alike(self.hosts, b.hosts) and (len(b.hosts) == 1 or alike(self.others, b.others))
                for b in (other, other.flipped)
            )
        return self.cause != "host" or alike(self.hosts, other.hosts)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Directions, in the order of their `keys`. Arrays of a snapshot have one value for each.

    Unless it is `directed`, each stands for a pair, whichever way that was measured.
    """

    hosts: int
    keys: Array
    directed: bool = True

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def source(self) -> Ints:
        return ends_of(self.keys)[0]

    @cached_property
    def target(self) -> Ints:
        return ends_of(self.keys)[1]

    @cached_property
    def reverse(self) -> Ints:
        """The position of each direction's reverse, or -1."""
        found = np.empty(len(self), int)
        # In this order they are sorted, which makes the search several times faster.
        order = self._by_target
        found[order] = positions(self.keys, keys_of(self.target[order], self.source[order]))
        return found

    @cached_property
    def _by_target(self) -> Ints:
        # NumPy has a radix sort for 16 bits.
        return self.target.astype(np.min_scalar_type(self.hosts)).argsort(kind="stable")

    @cached_property
    def _starts(self) -> Ints:
        """(2, hosts + 1): where each host's directions begin, as a source and as a target."""
        counts = [
            np.bincount(end + 1, minlength=self.hosts + 1) for end in (self.source, self.target)
        ]
        return np.cumsum(counts, axis=1)

    @cached_property
    def degrees(self) -> Ints:
        return np.diff(self._starts).sum(axis=0)

    @cached_property
    def heard(self) -> Ints:
        """The hosts that have a direction."""
        return np.flatnonzero(self.degrees)

    def host_sums(self, values: np.ndarray | None, at: Ints | slice = slice(None)) -> Floats:
        """For each host, the sum over its directions among those `at`. With no values, a count."""
        sums = (np.bincount(end[at], values, self.hosts) for end in (self.source, self.target))
        return np.add(*sums)

    def totals(self, values: Floats) -> Floats:
        """The same over all directions, several times faster."""
        totals = np.zeros(self.hosts)
        for ordered, starts in zip((values, values[self._by_target]), self._starts, strict=True):
            some = np.flatnonzero(starts[1:] > starts[:-1])
            totals[some] += np.add.reduceat(ordered, starts[some])
        return totals

    def shared_partners(self, most: int) -> tuple[Ints, Ints, Ints]:
        """Two hosts, and how many partners they share, of those with up to `most` directions."""
        both_ways = np.unique(np.r_[self.keys, keys_of(self.target, self.source)])
        middle, end = ends_of(both_ways[self.degrees[both_ways >> 32] <= most])
        starts = middle.searchsorted(np.arange(self.hosts + 1))
        one, other = end.repeat(np.diff(starts)[middle]), end[_ranges(starts, middle)]
        pairs, counts = np.unique_counts(keys_of(one, other)[one != other])
        return *ends_of(pairs[counts > 2]), counts[counts > 2]

    def larger_end(self, host_values: Floats, at: Ints | slice = slice(None)) -> Floats:
        return np.maximum(host_values[self.source[at]], host_values[self.target[at]])

    def of(self, hosts: Ints, direction: Direction) -> tuple[Ints, Ints]:
        """The directions of these hosts, and the partner in each."""
        hosts, found, partners = hosts[hosts < self.hosts], [], []
        if direction != "inbound":
            found.append(at := _ranges(self._starts[0], hosts))
            partners.append(self.target[at])
        if direction != "outbound":
            found.append(at := self._by_target[_ranges(self._starts[1], hosts)])
            partners.append(self.source[at])
        return np.concatenate(found), np.concatenate(partners)

    @cached_property
    def some_of_each(self) -> Ints:
        """(hosts, a few dozen): evenly spaced directions of each, and -1 where it has fewer."""
        most = min(_SOME, int(self.degrees.max()))
        degrees, steps = self.degrees[:, None], np.arange(most)
        nth = np.where(degrees > most, steps * degrees // most, steps)
        sent = np.diff(self._starts[0])[:, None]
        received = self._by_target.take(self._starts[1, :-1, None] + nth - sent, mode="clip")
        found = np.where(nth < sent, self._starts[0, :-1, None] + nth, received)
        return np.where(steps < degrees, found, -1)

    def within(self, block: Block) -> Ints:
        if block.cause == "network":
            return np.arange(len(self))
        if block.cause == "pairs":
            return (at := positions(self.keys, block.keys))[at >= 0]
        at, partners = self.of(block.hosts, "outbound" if block.is_region else block.direction)
        if block.cause == "host":
            return at[~self.mask(block.hosts)[partners]]
        return at[self.mask(block.others)[partners]]

    def among(self, hosts: Ints) -> Ints:
        return self.within(Block("route", hosts, hosts))

    def mask(self, hosts: Ints) -> np.ndarray:
        mask = np.zeros(self.hosts, bool)
        mask[hosts[hosts < self.hosts]] = True
        return mask

    def pairs(self, at: Ints) -> int:
        """How many pairs these directions are of."""
        inside = np.zeros(len(self) + 1, bool)
        inside[at] = True
        return len(at) - int(np.count_nonzero(inside[self.reverse[at]])) // 2


def _ranges(starts: Ints, hosts: Ints) -> Ints:
    if len(hosts) == 1:
        return np.arange(starts[hosts[0]], starts[hosts[0] + 1])
    counts = starts[hosts + 1] - starts[hosts]
    return (starts[hosts] - (counts.cumsum() - counts)).repeat(counts) + np.arange(counts.sum())
