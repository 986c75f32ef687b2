"""How large a difference must be to count."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from netsuit.network.arrays import Floats, Ints

# A change is this many times the usual deviation, which is about 4σ of normal noise.
DEVIATIONS = 5
# The least change of a host and of a pair, in ms, and of a pair as a share of its RTT.
HOST_MS, PAIR_MS, PAIR_SHARE = 3, 5, 0.1
# Networks with a median RTT below this get floors in proportion.
_WIDE_AREA_MS = 12
# Deviations are averaged over about this many snapshots.
_MEMORY = 10
_SAMPLE = 10_000


@dataclass(frozen=True)
class Floors:
    host_ms: float
    pair_ms: float

    @classmethod
    def of(cls, rtt: Floats) -> Self:
        rtt = sample(rtt)
        scale = min(1, float(np.median(rtt)) / _WIDE_AREA_MS)
        # Whole ms flip by one. The mean of two directions makes them halves.
        rounding = 0 if (2 * rtt % 1).any() else 1.25
        return cls(max(HOST_MS * scale, rounding), max(PAIR_MS * scale, rounding))


def sample(values: np.ndarray) -> np.ndarray:
    """The same positions of all arrays of one length."""
    return values[:: len(values) // _SAMPLE + 1]


def typical_deviation(deviations: Floats) -> float:
    """From the lower quartile, which is 0.4 of the mean, and holds even if most values changed.

    A few values may be small by luck, so they get a margin.
    """
    if not len(deviations):
        return 0.0
    return float(np.quantile(np.abs(deviations), 0.25) / 0.4 * (1 + 3 / np.sqrt(len(deviations))))


def averaged(mean: Floats, count: Ints, latest: Floats) -> Floats:
    """A running mean of `count` values, with one more. Old values fade."""
    return mean + (latest - mean) / np.minimum(count + 1, _MEMORY)


def is_brief(snapshots: Ints | int, among: Ints | int) -> np.ndarray:
    """Whether a spell at another level is too short to move the median of `among` snapshots."""
    return np.less(snapshots, np.maximum(2, among / 3))
