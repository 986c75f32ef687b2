"""Statistics over the unordered pairs of a matrix."""

import math

import numpy as np

from netsuit.network.arrays import Floats, Ints, pairs_of
from netsuit.numerics.scores import percentiles


def rtt_percentiles(rtt: Floats) -> Floats:
    return percentiles(pairs_of(rtt))


def _hosts_of(pair_values: np.ndarray) -> int:
    return math.isqrt(2 * len(pair_values)) + 1


def _row_starts(hosts: int) -> Ints:
    return np.concatenate([[0], np.cumsum(np.arange(hosts - 1, 0, -1))])


def pair_ends(pair_values: np.ndarray, positions: Ints) -> tuple[Ints, Ints]:
    """The two hosts of the pairs at these `positions`."""
    starts = _row_starts(_hosts_of(pair_values))
    first = np.searchsorted(starts, positions, side="right") - 1
    return first, positions - starts[first] + first + 1


def host_sums(pair_values: np.ndarray) -> Floats:
    """For each host, the sum over its pairs."""
    sums = np.zeros(_hosts_of(pair_values))
    for host, row in enumerate(np.split(pair_values, _row_starts(len(sums))[1:])):
        sums[host] += row.sum(dtype=float)
        sums[host + 1 :] += row
    return sums


def largest_pairs(pair_values: np.ndarray, count: int) -> tuple[Ints, Ints]:
    """The two hosts of up to `count` pairs with the largest positive values, largest first."""
    chosen = np.flatnonzero(pair_values > 0)
    if len(chosen) > count:
        chosen = np.sort(chosen[np.argpartition(pair_values[chosen], -count)[-count:]])
    return pair_ends(pair_values, chosen[np.argsort(-pair_values[chosen], kind="stable")])


def median_between(rtt: Floats, some: Ints, others: Ints) -> float:
    return float(percentiles(rtt[np.ix_(some, others)].ravel())[50])


def trimmed_mean_rtt(rtt: Floats, dropped: int = 3) -> float:
    """The mean RTT without the hosts farthest from the rest (clustering paper, Table 1)."""
    measured = rtt > 0
    means = rtt.sum(axis=1, where=measured) / np.maximum(measured.sum(axis=1), 1)
    kept = np.argsort(means, kind="stable")[: max(0, len(rtt) - dropped)]
    left = rtt[np.ix_(kept, kept)]
    return float(left.mean(where=left > 0)) if (left > 0).any() else np.nan
