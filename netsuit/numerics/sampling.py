"""Seeded samples of hosts and of their measured partners."""

import numpy as np

from netsuit.matrix import Floats, Ints
from netsuit.numerics.parallel import row_blocks


def sample_partners(rtt: Floats, count: int, rng: np.random.Generator) -> Ints:
    """For each host, `count` distinct random hosts that it measured, in random order.

    A host with fewer gets them all, followed by hosts that it did not measure.
    """
    count = min(count, len(rtt) - 1)
    samples = []
    for rows in row_blocks(len(rtt)):
        keys = rng.random(rtt[rows].shape, dtype=np.float32) + np.isnan(rtt[rows])
        lowest = keys.argpartition(count - 1)[:, :count]
        order = np.take_along_axis(keys, lowest, axis=1).argsort()
        samples.append(np.take_along_axis(lowest, order, axis=1))
    return np.concatenate(samples)


def sample_hosts(hosts: int, most: int, rng: np.random.Generator) -> Ints:
    """All hosts, or `most` random ones, in order."""
    return np.sort(rng.choice(hosts, min(hosts, most), replace=False))
