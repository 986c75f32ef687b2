"""The last sound level of each direction, and its noise: from measurements to signals, and back."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netsuit.events.arrays import deviation, median, sample
from netsuit.events.memory import Memory
from netsuit.events.signals import LEAST, Delay
from netsuit.network.arrays import Bools, Floats, Ints

# A level is the mean of its first so many sound values. If it went on learning, it would drift.
LEARNED = 20
# Networks with a median RTT below this get floors in proportion.
_WIDE_AREA_MS = 24
# The noise of the network counts for so many snapshots of a direction's own.
_PRIOR_SNAPSHOTS = 3
_HANDFUL, _USUAL_NOISE = 8, 0.02
# All directions moved together if at most this share clearly stayed.
_EXCEPTIONS = 0.2


class Limits(NamedTuple):
    """`scale` shrinks the floors on a LAN. RTTs that are whole ms flip by up to `rounding`."""

    scale: float
    rounding: float

    @property
    def least_ms(self) -> float:
        return max(LEAST["host"][0] * self.scale, self.rounding)

    @classmethod
    def of(cls, rtt: Floats) -> Limits:
        rtt = sample(rtt[rtt > 0])
        # The mean of two directions makes halves of whole ms.
        return cls(min(1, median(rtt) / _WIDE_AREA_MS), 0 if (2 * rtt % 1).any() else 1.25)


@dataclass(eq=False)
class Gauge:
    """For RTT or jitter. In the latest snapshot, all directions had `ms` and `share` added."""

    name: str
    ms: float = 0
    share: float = 0

    def sound(self, memory: Memory) -> Floats:
        return np.where(memory[f"{self.name}.count"] > 0, memory[f"{self.name}.sound"], np.nan)

    def read(self, memory: Memory, values: Floats, usual: Floats, limits: Limits) -> Delay:
        """`usual` are the sound levels, or estimates for directions that have none."""
        count, bursty = memory[f"{self.name}.count"], self.name == "jitter"
        exact, excess = count > 0, values - usual
        # The jitter of a few pings may be small by luck, so its limits go by the network's too.
        level = np.maximum(usual, np.float32(median(sample(usual)))) if bursty else usual
        floor = np.fmax(level * (1 if bursty else LEAST["host"][1]), np.float32(limits.least_ms))
        noise = self._noise(memory, values, level, exact)
        free, spread = memory[f"{self.name}.held"] == 0, np.fmax(noise, limits.rounding / 2)
        self._find_common(*map(sample, (excess, usual, spread, free)))
        noise = np.fmax(noise, floor / 10)
        excess -= self.ms + self.share * usual
        # Had the two snapshots been swapped, the limits would have gone by the lower value.
        limit = np.maximum(3 * noise, floor) * np.minimum(values / np.maximum(usual, floor), 1)
        return Delay(
            excess,
            usual,
            self.ms + self.share * float(np.nan_to_num(median(sample(usual)))),
            excess < -np.maximum(limit, limits.least_ms),
            exact,
            np.zeros(len(values), bool),
            noise,
            floor,
            limits.scale,
            bursty,
        )

    def _noise(self, memory: Memory, values: Floats, usual: Floats, exact: Bools) -> Floats:
        """By the differences between snapshots, which a step or a drift hardly inflates."""
        own, seen = memory[f"{self.name}.noise"], memory[f"{self.name}.steps"]
        now, last, of, known = map(sample, (values, memory[f"{self.name}.last"], usual, exact))
        of = np.where(of > 0, of, np.nan)

        def relative(steps: Floats) -> float:
            spread = deviation(steps / of)
            if len(of) < _HANDFUL:
                return spread
            # All may have moved together, by the same ms or by the same share.
            by_ms, by_share = (steps - median(steps)) / of, steps / of - median(steps / of)
            return min(spread, deviation(by_ms), deviation(by_share))

        typical = relative(np.where(known, now - last, np.nan)) / np.sqrt(2)
        # A handful of directions cannot tell their noise from a fault.
        typical = min(typical, _USUAL_NOISE) if len(of) < _HANDFUL else typical
        typical = np.fmax(typical, median(np.where(sample(seen) > 1, sample(own) / of, np.nan)))
        noise = (np.float32(_PRIOR_SNAPSHOTS * typical) * usual + seen * own) / (
            _PRIOR_SNAPSHOTS + seen
        )
        noise *= np.sqrt(1 + 1 / np.maximum(memory[f"{self.name}.count"], 1))
        if not exact.all() and (rough := relative(np.where(known, np.nan, now - of))):
            return np.where(exact, noise, np.float32(2 * rough) * usual)
        return noise

    def _find_common(self, excess: Floats, usual: Floats, noise: Floats, free: Bools) -> None:
        """By the directions that are `free` of events, if those are not too few."""
        self.ms = self.share = 0
        known = np.isfinite(excess) & (usual > 0)
        known = known & free if 4 * np.count_nonzero(known & free) >= len(known) else known
        if not known.any():
            return
        excess, usual, noise = excess[known], usual[known], noise[known]
        ms, share = median(excess), median(excess / usual)
        in_proportion = median(abs(excess - share * usual)) <= median(abs(excess - ms))
        # A large block drags a median along by a part of the noise.
        for _ in range(2):
            near = abs(excess - (share * usual if in_proportion else ms)) <= 2 * noise
            if 2 * np.count_nonzero(near) > len(near):
                ms, share = median(excess[near]), median(excess[near] / usual[near])
        shift = share * usual if in_proportion else np.full(len(usual), ms)
        stayed = np.sign(shift) * excess < abs(shift) / 2 - 1.5 * noise
        if stayed.mean() <= _EXCEPTIONS:
            self.ms, self.share = (0, share) if in_proportion else (ms, 0)

    def learn(
        self, memory: Memory, values: Floats, signal: Delay, explained: Floats
    ) -> tuple[Ints, Floats]:
        """Events have `explained` so many ms of each direction. Those keep their levels.

        Returns the keys of the directions whose level was replaced, and by how much it moved.
        """
        frozen = explained != 0
        sound, count, support, last, noise, steps = (
            memory[f"{self.name}.{column}"]
            for column in ("sound", "count", "support", "last", "noise", "steps")
        )
        measured, limit = ~np.isnan(values), np.maximum(4 * signal.noise, signal.floor)
        again = measured & signal.exact
        np.minimum(steps + again, LEARNED, out=steps)
        step = np.fmin(abs(values - last), 1.5 * limit) / np.float32(1.13)
        noise += again * (step - noise) / np.maximum(steps, 1)
        np.copyto(last, values, where=measured)
        memory[f"{self.name}.held"][:] = frozen

        plain = (values - np.float32(self.ms) - explained) / np.float32(1 + self.share)
        offset, free = plain - sound, again & ~frozen
        agrees = abs(offset) <= np.maximum(limit, LEAST["pairs"][1] * sound)
        young = free & agrees & (count < LEARNED)
        count += young
        sound += np.where(young, np.clip(offset, -limit / 2, limit / 2) / np.maximum(count, 1), 0)
        # A level that began with a spike gives way once most values speak against it.
        support += np.where(agrees, free, -1.0 * free)
        # Spikes only ever add, so at a draw the lower value wins.
        outvoted = (support < 0) | ((support == 0) & (offset < 0))
        anew = (free & outvoted) | (measured & ~signal.exact)
        if anew.any():
            sound[anew] = np.where(plain > 0, plain, values)[anew]
            count[anew] = support[anew] = 1
        return memory.keys[replaced := np.flatnonzero(anew & again)], offset[replaced]

    def accept(self, memory: Memory, at: Ints, size: float | Floats, scatter: float) -> Floats:
        """Each level moves by as much as its direction has, as far as the event accounts for it."""
        sound, last = memory[f"{self.name}.sound"], memory[f"{self.name}.last"]
        moved = (last[at] - self.ms) / (1 + self.share) - sound[at]
        reach = 3 * np.maximum(scatter, memory[f"{self.name}.noise"][at]) + np.abs(size) / 4
        moved = np.clip(moved, np.minimum(size - reach, 0), np.maximum(size + reach, 0))
        sound[at] += moved
        memory[f"{self.name}.count"][at] = np.minimum(memory[f"{self.name}.count"][at], 1)
        return moved

    def accept_common(self, memory: Memory) -> None:
        sound = memory[f"{self.name}.sound"]
        sound += self.ms + self.share * sound
        self.ms = self.share = 0
