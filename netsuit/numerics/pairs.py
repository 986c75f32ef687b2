"""Statistics over the unordered pairs of a matrix."""

import numpy as np

from netsuit.matrix import Floats, Ints
from netsuit.numerics.scores import percentiles


def pairs_of(square: np.ndarray) -> np.ndarray:
    """One value for each unordered pair, in the order of `scores.pair_errors`."""
    return np.concatenate([row[host + 1 :] for host, row in enumerate(square)])


def rtt_percentiles(rtt: Floats) -> Floats:
    return percentiles(pairs_of(rtt))


def largest_pairs(square: np.ndarray, count: int) -> tuple[Ints, Ints]:
    """The two ends of up to `count` unordered pairs with the largest positive values."""
    values, hosts = pairs_of(square), len(square)
    positive = np.flatnonzero(values > 0)
    if len(positive) > count:
        positive = np.sort(positive[np.argpartition(values[positive], -count)[-count:]])
    chosen = positive[np.argsort(-values[positive].astype(float), kind="stable")]
    starts = np.concatenate([[0], np.cumsum(np.arange(hosts - 1, 0, -1))])
    first = np.searchsorted(starts, chosen, side="right") - 1
    return first, chosen - starts[first] + first + 1


def median_between(rtt: Floats, some: Ints, others: Ints) -> float:
    return float(percentiles(rtt[np.ix_(some, others)].ravel())[50])


def trimmed_mean_rtt(rtt: Floats, dropped: int = 3) -> float:
    """The mean RTT without the hosts farthest from the rest (clustering paper, Table 1)."""
    measured = rtt > 0
    means = rtt.sum(axis=1, where=measured) / np.maximum(measured.sum(axis=1), 1)
    kept = np.argsort(means, kind="stable")[: max(0, len(rtt) - dropped)]
    left = rtt[np.ix_(kept, kept)]
    return float(left.mean(where=left > 0)) if (left > 0).any() else np.nan
