"""What Phoenix and DMFSGD share: an outgoing and an incoming vector for each host."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links, Partners
from netsuit.numerics.lanes import LANES, aligned_zeros, transpose
from netsuit.numerics.models import HostIndex
from netsuit.numerics.parallel import bare_kernel

RANK = LANES // 2
# More references than this cost time and no longer improve a vector of rank 8.
MAX_REFERENCES = 256
# Both methods' constants assume Internet RTTs in ms. Other networks are scaled to this median.
INTERNET_MEDIAN_MS = 140


class References(NamedTuple):
    """Each host's partners in rows of lanes. Those of host i are rows `starts[i]:starts[i + 1]`.

    Spare lanes have an RTT of zero to an extra last host, whose vectors are zero.
    """

    starts: Ints  # (hosts + 1,)
    hosts: Ints  # (rows, LANES)
    rtt: Floats  # (rows, LANES)

    @classmethod
    def of(cls, partners: Partners) -> References:
        degrees = np.diff(partners.starts)
        starts = np.concatenate([[0], np.cumsum(-(-degrees // LANES))])
        places = np.arange(degrees.sum()) + (LANES * starts - partners.starts)[:-1].repeat(degrees)
        hosts, rtt = np.full((starts[-1], LANES), len(degrees)), aligned_zeros(starts[-1])
        hosts.flat[places], rtt.flat[places] = partners.hosts, partners.rtt
        return cls(starts, hosts, rtt)

    def room(self) -> Floats:
        """For `gather`."""
        return aligned_zeros(np.diff(self.starts).max(), LANES)


@bare_kernel
def gather(references: References, vectors: Floats, host: int, axes: Floats) -> slice:
    """Fill `axes` with the vectors of a host's partners, a partner in each lane. Return its rows.

    `axes` is (rows, 2 * RANK, LANES).
    """
    start, stop = references.starts[host], references.starts[host + 1]
    for row in range(start, stop):
        transpose(vectors, references.hosts[row], axes[row - start])
    return slice(start, stop)


# Improves the vectors in place. A host's outgoing and incoming ones fill one row of lanes.
Training = Callable[[References, Floats, np.random.Generator], None]


@dataclass(frozen=True, eq=False)
class Factors:
    """The mean of outgoing_i · incoming_j over the two directions."""

    outgoing: Floats
    incoming: Floats

    def pairs(self, first: Ints, second: Ints) -> Floats:
        there = np.vecdot(self.outgoing[first], self.incoming[second])
        return (there + np.vecdot(self.incoming[first], self.outgoing[second])) / 2

    def rows(self, hosts: HostIndex) -> Floats:
        return (self.outgoing[hosts] @ self.incoming.T + self.incoming[hosts] @ self.outgoing.T) / 2


def factorise(given: Links, seed: int, train: Training) -> Factors:
    """Let `train` improve uniformly random vectors. A host with no RTT gets NaN."""
    rng = np.random.default_rng(seed)
    links = given.thinned(MAX_REFERENCES, rng)
    unit = float(np.median(links.rtt)) / INTERNET_MEDIAN_MS if len(links) else 1.0
    # Vectors whose products start near the median RTT converge in far fewer rounds.
    largest = 2 * np.sqrt(INTERNET_MEDIAN_MS / RANK)
    vectors = aligned_zeros(links.hosts + 1)
    vectors[:-1] = np.hstack(list(rng.uniform(0, largest, (2, links.hosts, RANK))))
    train(References.of(links.with_values(links.rtt / unit).partners), vectors, rng)
    outgoing, incoming = np.hsplit(vectors[:-1].astype(float), 2)
    outgoing[links.degrees == 0] = np.nan
    return Factors(outgoing * unit, incoming)
