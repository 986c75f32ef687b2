"""Statistics over the pairs of a network. `netsuit.network.links` defines pair arrays."""

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links, remembered
from netsuit.numerics.percentiles import percentiles

TRIMMED_HOSTS = 3


@remembered
def rtt_percentiles(links: Links) -> Floats:
    return percentiles(links.pair_rtts())


def largest_pairs(links: Links, pair_values: np.ndarray, count: int) -> tuple[Ints, Ints]:
    """The two hosts of up to `count` pairs with the largest positive values, largest first."""
    # A sample's `count` largest values rule out all that lie below them.
    sample = np.sort(np.fmax(pair_values[::64], 0))
    least = sample[-count] if len(sample) > count else 0
    chosen = np.flatnonzero(pair_values >= least if least else pair_values > 0)
    if len(chosen) > count:
        chosen = np.sort(chosen[np.argpartition(pair_values[chosen], -count)[-count:]])
    return links.ends(chosen[np.argsort(-pair_values[chosen], kind="stable")])


def trimmed_mean_rtt(links: Links) -> float:
    """The mean RTT without the hosts farthest from the rest (clustering paper, Table 1)."""
    rtts = np.fmax(links.pair_rtts(), 0)
    means = links.host_sums(rtts) / np.maximum(links.degrees, 1)
    kept = means.argsort(kind="stable").argsort() < links.hosts - TRIMMED_HOSTS
    left = links.pairwise(np.logical_and, kept) & (rtts > 0)
    return float(rtts.mean(where=left)) if left.any() else np.nan
