"""One snapshot as the watch takes it: which directions were probed, and which are missing."""

from typing import NamedTuple

import numpy as np

from netsuit.events.memory import Memory
from netsuit.events.mesh import Mesh, ends_of, keys_of
from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.samples import Samples

# A snapshot repeats the one before if this share of its directions were in that.
REPEATS = 0.75
# If it does not, a host needs so many directions before its silence is more than chance.
_MANY_DIRECTIONS = 8
_ASSUMED_PINGS = 10


class Probes(NamedTuple):
    """In the order of their `keys`. `jitter` is NaN throughout if the input has none."""

    keys: Ints
    rtt: Floats
    jitter: Floats
    sent: Floats
    lost: Floats

    @classmethod
    def of(cls, samples: Samples) -> Probes:
        sent, received = samples.counts
        jitter = (
            np.full(len(sent), np.nan, np.float32) if samples.jitter is None else samples.jitter
        )
        lost = np.maximum(sent - received, 0)
        # Where only shares are known, the smallest tells how many pings there were at least.
        shares = lost[(sent == 1) & (lost > 0)]
        pings = np.where(sent == 1, min(_ASSUMED_PINGS, round(1 / shares.min(initial=1))), 1)
        figures = (samples.rtt, jitter, pings * sent, pings * lost)
        keys = keys_of(samples.source, samples.target)
        return cls(keys, *(each.astype(np.float32, copy=False) for each in figures))

    def only(self, wanted: Ints | Bools) -> Probes:
        return Probes._make(column[wanted] for column in self)

    def sorted(self, hosts: int) -> Probes:
        # NumPy has a radix sort for 16 bits.
        source, target = (end.astype(np.min_scalar_type(hosts)) for end in ends_of(self.keys))
        order = target.argsort(kind="stable")
        return self.only(order[source[order].argsort(kind="stable")])

    def as_pairs(self, hosts: int) -> Probes | None:
        """Each pair once, from its lower host. None if the two directions of any differ."""
        ends = ends_of(self.keys)
        pairs = self._replace(keys=keys_of(np.minimum(*ends), np.maximum(*ends))).sorted(hosts)
        again = np.flatnonzero(pairs.keys[1:] == pairs.keys[:-1])
        if not len(again):
            return pairs
        if not all(np.array_equal(c[again], c[again + 1], equal_nan=True) for c in pairs[1:]):
            return None
        return pairs.only(np.diff(pairs.keys, prepend=-1) > 0)

    def spread(self, keys: Ints, at: Ints) -> tuple[Probes, Bools]:
        """Over more `keys`, with its own `at`. The others are absent: one ping, and lost."""

        def widened(column: Floats, fill: float) -> Floats:
            wide = np.full(len(keys), fill, np.float32)
            wide[at] = column
            return wide

        absent = widened(np.zeros(len(at)), 1) > 0
        return Probes(keys, *map(widened, self[1:], (np.nan, np.nan, 1, 1), strict=True)), absent


def missing(memory: Memory, rows: Ints, veterans: Bools, directed: bool) -> Ints:
    """The rows of the directions that should be among these `rows`, going by the last snapshot.

    `veterans` marks the hosts that were known before.
    """
    expected = memory["expected"] > 0
    hosts, was_expected = len(veterans), expected[rows]
    expected[rows] = False
    if not len(lacking := np.flatnonzero(expected)) or not len(rows):
        return lacking
    present, gaps = Mesh(hosts, memory.keys[rows]), Mesh(hosts, memory.keys[lacking])
    unheard = present.degrees == 0
    quiet = np.bincount(present.source, minlength=hosts) == 0 if directed else unheard
    old = was_expected[veterans[present.source] & veterans[present.target]]
    if np.count_nonzero(old) >= REPEATS * len(old):
        return lacking
    many = gaps.degrees >= _MANY_DIRECTIONS
    return lacking[(quiet & many)[gaps.source] | (unheard & many)[gaps.target]]
