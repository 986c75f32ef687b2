"""Each link's usual RTT and noise, and the changes that no host explains."""

from typing import NamedTuple

import numpy as np

from netsuit.events.event import Event, direction
from netsuit.events.noise import averaged, is_brief
from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.series import Series

# Of the scattered pairs that are reported, about this share may be chance.
_FALSE_DISCOVERIES = 0.01
# With no others to bear it out, a pair must be this many times as far off as those of a route.
_ALONE = 2


class Moves(NamedTuple):
    """For each link observed: whether it has just left its usual RTT, or is back at it."""

    left: Bools
    back: Bools


class Pairs:
    """One entry for each link of a series. RTTs are without the levels of hosts and network.

    A value far from the usual one is a jump. If the next value is back, it was a spike. If not,
    the link has changed, and its usual RTT starts anew.
    """

    def __init__(self, series: Series) -> None:
        self._series, count = series, len(series.first)
        self.usual = np.full(count, np.nan)
        self.deviation = np.zeros(count)
        self._seen = np.zeros(count, np.int32)
        # A jump that awaits the next value, and a change that holds, in ms. Zero for none.
        self._jump, self._change = np.zeros((2, count))
        # The limit that each link had at its last jump, and its usual RTT before its last change.
        self._limit, self._earlier = np.zeros((2, count))
        self._jumped_at, self._since, self._earlier_since, self._seen_earlier = np.zeros(
            (4, count), np.int32
        )
        self._spikes: list[Floats] = [np.empty(0)]
        self._observed = 0

    def restart(self, link: Ints, rtt: Floats) -> None:
        self.usual[link], self._seen[link] = rtt, 1
        self._jump[link] = self._change[link] = 0

    def observe(self, snapshot: int, link: Ints, excess: Floats, limits: Floats) -> Moves:
        """`excess` is the ms above each link's usual RTT."""
        self._observed += len(link)
        left, back = abs(excess) > limits, np.zeros(len(link), bool)
        steady = ~left

        waiting = np.flatnonzero(self._jump[link])
        stays = excess[waiting] / self._jump[link[waiting]] > 0.5
        changed, spiked = waiting[stays], waiting[~stays]
        self._confirm(link[changed], excess[changed])
        self._spikes.append(abs(self._jump[link[spiked]]))
        self._learn_noise(link[spiked], limits[spiked])
        self._jump[link[waiting]] = 0
        left[changed] = steady[changed] = False
        back[spiked] = True

        jumped = np.flatnonzero(left)
        recovered = jumped[self._undoes_change(snapshot, link[jumped], excess[jumped])]
        self._recover(snapshot, link[recovered], excess[recovered])
        left[recovered], back[recovered] = False, True
        self._jump[link[left]], self._jumped_at[link[left]] = excess[left], snapshot
        self._limit[link[left]] = limits[left]

        link, excess = link[steady], excess[steady]
        self._learn_noise(link, abs(excess))
        self._seen[link] = seen = self._seen[link] + 1
        self.usual[link] += excess / seen
        return Moves(left, back)

    def _learn_noise(self, link: Ints, deviations: Floats) -> None:
        self.deviation[link] = averaged(self.deviation[link], self._seen[link], deviations)

    def _confirm(self, link: Ints, excess: Floats) -> None:
        jump = self._jump[link]
        self._change[link] = np.where(abs(jump) < abs(excess), jump, excess)
        self._earlier[link] = self.usual[link]
        self.usual[link] += (jump + excess) / 2
        self._earlier_since[link], self._since[link] = self._since[link], self._jumped_at[link]
        self._seen_earlier[link], self._seen[link] = self._seen[link], 2

    def _undoes_change(self, snapshot: int, link: Ints, excess: Floats) -> Bools:
        """The end of a long good spell is a slowdown in its own right."""
        change, since = self._change[link], self._since[link]
        is_back = abs(self.usual[link] + excess - self._earlier[link]) < abs(excess) / 2
        was_brief = is_brief(snapshot - since, snapshot - self._earlier_since[link])
        return is_back & ((change > 0) | ((change < 0) & was_brief))

    def _recover(self, snapshot: int, link: Ints, excess: Floats) -> None:
        earlier = self._earlier_since[link]
        brief = is_brief(snapshot - self._since[link], len(self._series) - earlier)
        self._since[link] = np.where(brief, earlier, snapshot)
        self.restart(link, self.usual[link] + excess)

    def conclude(self, on_routes: Bools) -> tuple[list[Event], Ints]:
        """The scattered pairs that stay changed and those that just jumped, and `since`."""
        series = self._series
        changed = np.flatnonzero((self._change != 0) & ~on_routes)
        repeats = np.minimum(self._seen, self._seen_earlier)[changed]
        real = self._beyond_chance(changed, self._change[changed], repeats)
        since = self._since.copy()
        since[changed[~real]] = self._earlier_since[changed[~real]]
        jumped = np.flatnonzero(
            (self._jump != 0) & (self._jumped_at == len(series) - 1) & ~on_routes
        )
        jumped = jumped[self._beyond_chance(jumped, self._jump[jumped], 1)]
        found = (changed[real], self._change, since), (jumped, self._jump, self._jumped_at)
        events = [
            _scattered(series, link, ms[link], at[link]) for link, ms, at in found if len(link)
        ]
        return events, since

    def _beyond_chance(self, link: Ints, ms: Floats, repeats: Ints | int) -> Bools:
        """Which changes the usual spikes would hardly give, by Benjamini and Hochberg's rule."""
        spikes = np.sort(np.concatenate(self._spikes))
        as_large = len(spikes) - spikes.searchsorted(abs(ms) / 1.5)
        by_chance = len(self.usual) * (as_large / max(1, self._observed)) ** repeats
        by_chance[abs(ms) < _ALONE * self._limit[link]] = np.inf
        ranked = np.sort(by_chance)
        passing = ranked[ranked <= _FALSE_DISCOVERIES * np.arange(1, len(ms) + 1)]
        return by_chance <= passing.max(initial=-1)


def _scattered(series: Series, link: Ints, ms: Floats, starts: Ints) -> Event:
    """If some got slower and some faster, the slower ones lead, and give the size."""
    order = np.lexsort((-abs(ms), ms < 0))
    size = float(np.median(ms[ms > 0] if ms.max() > 0 else ms))
    hosts = np.union1d(series.first[link], series.second[link])
    link, starts = link[order], starts[order]
    event = Event("pairs", direction(size), int(starts[0]), size, len(link), hosts)
    event.links, event.began = link, starts
    return event
