"""What coordinates are used for, and the limits by which each use is graded."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from netsuit.network.arrays import Floats

Use = Literal["estimate", "nearest", "failover"]
Level = Literal["good", "mixed", "poor"]
# One level, two neighbouring ones for a borderline case, or none where the data cannot tell.
Grade = tuple[Level, ...]

CHOICE_USES: tuple[Use, ...] = ("nearest", "failover")
USES: tuple[Use, ...] = ("estimate", *CHOICE_USES)
LEVELS: tuple[Level, ...] = ("good", "mixed", "poor")


def level_of(grade: Grade) -> Level | Literal["unknown"]:
    """A borderline grade counts as the worse of its two."""
    return grade[-1] if grade else "unknown"


class Limits(NamedTuple):
    """Good up to the first, and poor above the second."""

    good: float
    poor: float


MEDIAN_ERROR, P90_ERROR = Limits(0.10, 0.25), Limits(0.30, 1.00)
# The loss of the worst tenth of hosts, as a share of the mean RTT.
LOSS_SHARES: dict[Use, Limits] = {"nearest": Limits(0.02, 0.10), "failover": Limits(0.05, 0.15)}
# Few programs notice less than this, however fast the network.
FLOOR_MS = 0.5
# A figure within this share of a limit is borderline, as another day's RTTs could cross it.
BORDER = 0.07
NEAR_PERCENTILE = 20
# Coordinates of this share of the hosts speak for the whole network.
FULL_COVERAGE = 0.9


@dataclass(frozen=True)
class Scale:
    """What counts as small on one network. `tolerance_ms` is the user's own, if any."""

    mean_ms: float
    near_ms: float
    tolerance_ms: float | None

    @classmethod
    def of(cls, rtt_percentiles: Floats, tolerance_ms: float | None) -> Scale:
        # Trimmed against outliers. A median would jump between RTTs within sites and between them.
        mean_ms = float(np.mean(rtt_percentiles[5:96]))
        return cls(mean_ms, float(rtt_percentiles[NEAR_PERCENTILE]), tolerance_ms)

    def loss_limits(self, use: Use) -> Limits:
        """In ms."""
        shares = LOSS_SHARES[use]
        good = self.tolerance_ms or max(FLOOR_MS, shares.good * self.mean_ms)
        return Limits(good, good * shares.poor / shares.good)

    @property
    def error_limits_ms(self) -> Limits:
        """For the worst tenth of the estimates, given a tolerance."""
        assert self.tolerance_ms
        return Limits(self.tolerance_ms, self.tolerance_ms * P90_ERROR.poor / P90_ERROR.good)
