"""RTT, jitter and loss in one snapshot: how far each direction lies from its last sound level.

Evidence is the log-likelihood ratio of "it changed" over "it did not".
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from netsuit.events.arrays import median, sample
from netsuit.events.mesh import Cause
from netsuit.network.arrays import Bools, Floats, Ints

At = Ints | slice
ALL = slice(None)
# No one direction counts for more in a vote, as any may be an exception.
VOTE = 3.0
# The least change of each cause: in ms on a wide-area network, and as a share of the RTT.
LEAST: dict[Cause, tuple[float, float]] = {
    "host": (3, 0.02),
    "network": (3, 0.06),
    "route": (5, 0.04),
    "pairs": (10, 0.2),
}
LEAST_LOSS = 0.03


@dataclass(eq=False)
class Signal(ABC):
    """`excess` is over the `usual` level, less what events explain. It is NaN where unknown.

    It lacks what all directions have in `common`. `background` marks the directions that
    moved as far the other way, which tells of spikes before there is a past to learn them from.
    """

    excess: Floats
    usual: Floats
    common: float
    background: Bools
    # The directions that have a past of their own, and those that were not measured at all.
    exact: Bools
    absent: Bools

    @abstractmethod
    def evidence(self, at: At = ALL, size: float | Floats | None = None) -> Floats:
        """For a change of that size, or of any. It is at least -VOTE, and 0 where unknown."""

    @abstractmethod
    def alone(self, at: Ints, size: Floats | None = None) -> Floats:
        """The same for a change so large that a single pair is worth naming, and so far `size`."""

    @abstractmethod
    def magnitude(self) -> Floats:
        """How remarkable each direction is by itself, to compare with earlier spikes."""

    @abstractmethod
    def level(self, excess: Floats) -> float:
        """Of a block, from that of its directions."""

    @abstractmethod
    def error(self, at: Ints) -> float:
        """The standard error of their level."""

    def tolerance(self, size: float) -> float:
        """By how much the changes of hosts may differ and still be alike."""
        return size / 5

    @abstractmethod
    def least(self, cause: Cause, at: Ints) -> float: ...

    @abstractmethod
    def explain(self, at: Ints, size: float, scatter: float) -> None:
        """Take an event's share out of the excess."""

    @abstractmethod
    def scatter(self, at: Ints) -> float: ...

    @abstractmethod
    def tamed(self) -> Floats:
        """The excess with its spikes cut off, for a mean over time."""

    @abstractmethod
    def averaged(self, excess: Floats, snapshots: float) -> Self:
        """The same signal for a mean over so many snapshots."""

    def votes(self, at: At = ALL, size: float | Floats | None = None) -> Floats:
        return np.minimum(self.evidence(at, size), VOTE)


@dataclass(eq=False)
class Delay(Signal):
    """RTT or jitter in ms. `noise` is the deviation of the excess, and `floor` the least change.

    `scale` shrinks the limits in ms on a LAN. Jitter is `bursty`: a fault spares many directions.
    """

    noise: Floats
    floor: Floats
    scale: float
    bursty: bool

    def evidence(self, at: At = ALL, size: float | Floats | None = None) -> Floats:
        target = 2 * np.maximum(self.floor[at], self.noise[at])
        target = target if size is None else np.clip(target, size / 3, size)
        return self._for(at, target, 1 if self.bursty else VOTE)

    def _for(self, at: At, target: Floats, most_against: float = VOTE) -> Floats:
        ratio = (self.excess[at] - target / 2) * target / self.noise[at] ** 2
        ratio[np.isnan(ratio)] = 0
        return np.maximum(ratio, -most_against, out=ratio)

    def alone(self, at: Ints, size: Floats | None = None) -> Floats:
        ms, share = LEAST["pairs"]
        floor = np.maximum(self.floor[at], np.maximum(ms * self.scale, share * self.usual[at]))
        return self._for(at, 2 * np.maximum(floor, 2 * self.noise[at]))

    def magnitude(self) -> Floats:
        return self.excess

    def level(self, excess: Floats) -> float:
        if not self.bursty:
            return median(excess)
        known = np.sort(excess[~np.isnan(excess)])
        cut = -(-len(known) // 8) * (len(known) > 2)
        return float(known[cut : len(known) - cut].mean()) if len(known) else np.nan

    def error(self, at: Ints) -> float:
        return 1.5 * median(self.noise[sample(at)]) / float(np.sqrt(max(1, len(at))))

    def least(self, cause: Cause, at: Ints) -> float:
        (ms, share), some = LEAST[cause], sample(at)
        return max(ms * self.scale, share * median(self.usual[some]), median(self.floor[some]))

    def explain(self, at: Ints, size: float, scatter: float) -> None:
        self.excess[at] -= np.clip(self.excess[at], 0, size)
        # A further change must stand out from those that the event has made.
        self.floor[at] = np.maximum(self.floor[at], max(scatter, size / 4))

    def scatter(self, at: Ints) -> float:
        excess = self.excess[some := sample(at)]
        spread = 1.48 * median(abs(excess - self.level(excess)))
        return float(np.sqrt(np.fmax(0, spread**2 - median(self.noise[some]) ** 2)))

    def tamed(self) -> Floats:
        limit = 2.5 * np.maximum(self.floor, self.noise)
        return np.minimum(np.maximum(self.excess, -limit), limit)

    def averaged(self, excess: Floats, snapshots: float) -> Self:
        noise = self.noise * np.float32(snapshots**-0.5)
        return replace(self, excess=excess, noise=noise, floor=self.floor.copy())


@dataclass(eq=False)
class Loss(Signal):
    """Shares of the pings `sent`. A direction that is `absent` counts as one ping, and lost."""

    sent: Floats
    # The part of the `usual` that is of directions being absent.
    gaps: Floats
    # The loss that is looked for first.
    typical: float = 0.1

    def evidence(self, at: At = ALL, size: float | Floats | None = None) -> Floats:
        usual, gaps, absent = self.usual[at], self.gaps[at], self.absent[at]
        share = usual + self.excess[at]
        size = self.typical if size is None else np.maximum(size, LEAST_LOSS).astype(np.float32)
        pings = np.where(absent, usual, np.maximum((usual - gaps) / (1 - gaps), 1e-3))
        raised = np.minimum(pings + size, 1 - (1 - pings) / 100)
        each = share * np.log(raised / pings) + (1 - share) * np.log((1 - raised) / (1 - pings))
        # Where gaps are common, being there at all speaks against more of them.
        ratio = self.sent[at] * each - ~absent * size * gaps / usual
        ratio[np.isnan(ratio)] = 0
        return np.maximum(ratio, -VOTE)

    def alone(self, at: Ints, size: Floats | None = None) -> Floats:
        if size is None:
            size = np.where(self.usual[at] + self.excess[at] > 0.999, 1, 0)
        return self.evidence(at, np.maximum(size, 2 * self.typical))

    def magnitude(self) -> Floats:
        """Lost pings. One is never remarkable."""
        return np.maximum(self.sent * (self.usual + self.excess), 1)

    def level(self, excess: Floats) -> float:
        known = excess[~np.isnan(excess)]
        return float(known.mean()) if len(known) else np.nan

    def error(self, at: Ints) -> float:
        share = min(1, max(0, self.level(self.usual[at] + self.excess[at])))
        return float(np.sqrt(share * (1 - share) / max(1, float(self.sent[at].sum()))))

    def tolerance(self, size: float) -> float:
        """The partners of many dead hosts lose most pings too, but not all."""
        return min(size / 5, max(0, 1 - size - median(sample(self.usual))) + LEAST_LOSS)

    def least(self, cause: Cause, at: Ints) -> float:
        return LEAST_LOSS

    def explain(self, at: Ints, size: float, scatter: float) -> None:
        """Where hardly any ping gets through, no further loss can show."""
        usual = self.usual[at]
        raised = np.minimum(usual + size, 0.999)
        self.excess[at] = np.where(raised > 0.9, np.nan, self.excess[at] - (raised - usual))
        self.usual[at] = raised

    def scatter(self, at: Ints) -> float:
        return 0

    def tamed(self) -> Floats:
        """Of pings alone, and up to two of them."""
        most = np.maximum(2 / self.sent, self.typical)
        return np.where(self.absent, np.nan, np.minimum(self.excess + self.gaps, most))

    def averaged(self, excess: Floats, snapshots: float) -> Self:
        usual, sent = np.maximum(self.usual - self.gaps, 1e-3), self.sent * snapshots
        return replace(
            self, excess=excess, usual=usual, sent=sent, gaps=0 * usual, typical=self.typical / 2
        )
