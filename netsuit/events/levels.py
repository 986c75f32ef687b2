"""Steps in the latency that a host, or the whole network, adds to all of its pairs."""

from collections import defaultdict

import numpy as np

from netsuit.events.event import Cause, Event, direction
from netsuit.events.noise import DEVIATIONS, averaged, is_brief
from netsuit.network.arrays import Floats, Ints


class Levels:
    """Follows `count` levels. Each step is an event, unless it ends or corrects an earlier one."""

    def __init__(self, cause: Cause, count: int) -> None:
        self.events: list[Event] = []
        # The sum of the steps so far, in ms.
        self.levels = np.zeros(count)
        self._cause = cause
        self._deviation, self._seen = np.zeros(count), np.zeros(count, int)
        # For each level, the events that still hold, the latest last, and the size of that one.
        self._holding: defaultdict[int, list[Event]] = defaultdict(list)
        self._latest_ms = np.full(count, np.inf)

    def observe(self, snapshot: int, effects: Floats, floors: Floats, pairs: Ints) -> Floats:
        """`effects` are ms above the present levels, or NaN. Returns the step of each level."""
        limits = np.maximum(floors, DEVIATIONS * self._deviation)
        steps, left = np.zeros(len(effects)), effects.copy()
        moved = (abs(effects) > limits) | (effects / self._latest_ms < -0.5)
        for level in np.flatnonzero(moved).tolist():
            steps[level] = self._step(snapshot, level, effects[level], limits[level], pairs[level])
            holding = self._holding[level]
            self._latest_ms[level] = holding[-1].ms if holding else np.inf
            # A level that keeps jumping back is noisy. A first jump says nothing of that.
            left[level] = np.nan if holding else limits[level]
        known = np.isfinite(left)
        self._seen += known
        self._deviation[known] = averaged(self._deviation, self._seen, abs(left))[known]
        self.levels += steps
        return steps

    def _step(self, snapshot: int, level: int, effect: float, limit: float, pairs: int) -> float:
        holding, left = self._holding[level], effect
        while holding and left / holding[-1].ms < -0.5:
            ended = holding.pop()
            ended.end = snapshot
            # The end of a long good spell is a slowdown in its own right.
            if ended.ms < 0 and not is_brief(snapshot - ended.start, snapshot):
                break
            left += ended.ms
        if abs(left) <= limit:
            return effect - left
        if holding and abs(left / holding[-1].ms) < 0.5:
            holding[-1].ms += float(left)
        else:
            hosts = np.array([level] if self._cause == "host" else [], int)
            holding.append(
                Event(self._cause, direction(left), snapshot, float(left), int(pairs), hosts)
            )
            self.events.append(holding[-1])
        return effect

    def since(self, snapshots: int) -> Ints:
        """For each level, the snapshot of its last lasting change, or 0."""
        since = np.zeros(len(self._seen), int)
        for event in self.events:
            level = event.hosts[0] if len(event.hosts) else 0
            if event.lasts(snapshots):
                since[level] = max(since[level], event.start)
            elif event.end and not is_brief(event.end - event.start, snapshots - since[level]):
                since[level] = max(since[level], event.end)
        return since
