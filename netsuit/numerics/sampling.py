"""Seeded samples of hosts and of their measured partners."""

import math

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints, row_blocks, submatrix
from netsuit.network.limits import MIN_HOSTS

MAX_SAMPLED_HOSTS = 2500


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


def sample_network(rtt: Floats, pairs: int, rng: np.random.Generator) -> Ints:
    """Random hosts with about `pairs` measured pairs among them, each of which is in one."""
    wanted = len(rtt) * math.sqrt(2 * pairs / np.count_nonzero(rtt > 0))
    hosts = sample_hosts(len(rtt), min(MAX_SAMPLED_HOSTS, round(wanted)), rng)
    hosts = hosts[np.count_nonzero(submatrix(rtt, hosts) > 0, axis=1) > 0]
    return hosts if len(hosts) >= MIN_HOSTS else np.arange(len(rtt))


def random_pairs(hosts: int, share: float, rng: np.random.Generator) -> Bools:
    """A symmetric mask that holds each pair with probability `share`."""
    upper = np.triu(rng.random((hosts, hosts), dtype=np.float32) < share, 1)
    return upper | upper.T
