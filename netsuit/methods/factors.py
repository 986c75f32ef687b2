"""What Phoenix and DMFSGD share: an outgoing and an incoming vector for each host."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links, Partners
from netsuit.numerics.models import HostIndex

RANK = 8
# More references than this cost time and no longer improve a vector of rank 8.
MAX_REFERENCES = 256
# Both methods' constants assume Internet RTTs in ms. Other networks are scaled to this median.
INTERNET_MEDIAN_MS = 140

Training = Callable[[Partners, Floats, Floats, np.random.Generator], None]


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
    """Let `train` improve uniformly random vectors in place. A host with no RTT gets NaN."""
    rng = np.random.default_rng(seed)
    links = given.thinned(MAX_REFERENCES, rng)
    unit = float(np.median(links.rtt)) / INTERNET_MEDIAN_MS if len(links) else 1.0
    # Vectors whose products start near the median RTT converge in far fewer rounds.
    largest = 2 * np.sqrt(INTERNET_MEDIAN_MS / RANK)
    outgoing, incoming = rng.uniform(0, largest, (2, links.hosts, RANK))
    train(links.with_values(links.rtt / unit).partners, outgoing, incoming, rng)
    outgoing[links.degrees == 0] = np.nan
    return Factors(outgoing * unit, incoming)
