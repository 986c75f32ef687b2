"""The order in which gradient descent visits the links.

A large network's hosts are cut into blocks, and its links into a batch for each pair of blocks. A
batch then stays within the processor's cache, and batches that share no block run side by side
with the same result on any number of cores (Gemulla et al., 2011).
"""

from typing import NamedTuple

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList

MIN_BLOCKED_LINKS, MIN_BLOCKS, BLOCK_HOSTS = 50_000, 4, 6000
# Epochs take turns among this many orders of the links.
ORDERS = 5


class Batch(NamedTuple):
    """Links as (orders, links). They are written out in each order, to be read in sequence."""

    first: Ints
    second: Ints
    rtt: Floats


# Batches that have no host in common.
Round = list[Batch]


def schedule_links(links: LinkList, rng: np.random.Generator) -> list[Round]:
    """Rounds that hold each link once between them."""

    def batch(chosen: Ints) -> Batch:
        orders = np.array([rng.permutation(chosen) for _ in range(ORDERS)])
        first, second = (ends[orders].astype(np.int32) for ends in (links.first, links.second))
        return Batch(first, second, links.rtt[orders])

    if len(links) < MIN_BLOCKED_LINKS:
        return [[batch(np.arange(len(links)))]]
    blocks = max(MIN_BLOCKS, links.hosts // BLOCK_HOSTS)
    block_of = (np.arange(links.hosts) * blocks // links.hosts).astype(np.uint8)
    # Within a round the two blocks have a fixed sum, so either of them determines the other.
    round_of, lower = (
        links.pairwise(np.add, block_of) % blocks,
        links.pairwise(np.minimum, block_of),
    )
    rounds = []
    for number in range(blocks):
        own = np.flatnonzero(round_of == number)
        lowers = lower[own]
        rounds.append([batch(own[lowers == block]) for block in np.unique(lowers)])
    return rounds
