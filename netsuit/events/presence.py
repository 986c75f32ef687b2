"""Hosts and routes that are no longer measured, and hosts that are new."""

import numpy as np

from netsuit.events.event import Event
from netsuit.events.routes import Routes
from netsuit.network.arrays import Bools, Ints
from netsuit.network.links import LinkList
from netsuit.network.series import Series

# A host is lost below the first share of its usual pairs, and back from the second.
LOST_SHARE, BACK_SHARE = 0.2, 0.5
# Its usual number of pairs is the least in this many snapshots.
_RECENT = 3
# Snapshots probe different pairs if this share of one's links are not in the one before. A host
# then needs this many pairs before its silence is more than chance.
_TURNOVER, _MANY_PAIRS = 0.25, 16


class Presence:
    def __init__(self, series: Series) -> None:
        self._series = series
        self._host_events: list[Event] = []
        self._routes = Routes(len(series.first))
        self._degrees = np.full((_RECENT, series.hosts), np.inf)
        self._lost: dict[int, Event] = {}
        # For each link, the last two snapshots that had it.
        self._last, self._last_but_one = np.full((2, len(series.first)), -1, np.int32)
        self.known: Bools = np.zeros(series.hosts, bool)

    @property
    def events(self) -> list[Event]:
        return self._host_events + self._routes.events

    def observe(self, snapshot: int, link: Ints, links: LinkList) -> None:
        last = self._last[link]
        self._last_but_one[link], self._last[link] = last, snapshot
        if snapshot:
            settled = self.known & ~self._are_lost()
            kept = (last == snapshot - 1)[links.pairwise(np.logical_and, settled)]
            same_pairs = int(np.count_nonzero(~kept)) <= _TURNOVER * len(kept)
            self._find_hosts(snapshot, links, same_pairs)
            self._routes.release(snapshot, link[last != snapshot - 1])
            if same_pairs:
                self._find_routes(snapshot)
        self.known |= links.degrees > 0
        counted = self.known & ~self._are_lost()
        self._degrees[snapshot % _RECENT, counted] = links.degrees[counted]

    def _are_lost(self) -> Bools:
        return np.isin(np.arange(self._series.hosts), list(self._lost))

    def _find_hosts(self, snapshot: int, links: LinkList, same_pairs: bool) -> None:
        degrees, usual = links.degrees, np.where(self.known, self._degrees.min(axis=0), 0)
        if (present := (degrees > 0) & (usual > 0)).any():
            if not same_pairs:
                usual = np.minimum(usual, np.median(usual[present]))
            # A snapshot may be thinner throughout.
            usual = usual * min(1, np.median(degrees[present] / usual[present]))
        least = 1 if same_pairs else _MANY_PAIRS

        for host in np.flatnonzero(self._are_lost() & (degrees >= BACK_SHARE * usual)).tolist():
            self._lost.pop(host).end = snapshot
        lost = np.flatnonzero((degrees < LOST_SHARE * usual) & (usual >= least) & ~self._are_lost())
        if len(lost):
            _, before = self._series.measured(snapshot - 1)
            mean_ms = before.host_sums(before.rtt) / np.maximum(before.degrees, 1)
        for host in lost.tolist():
            had, has = int(before.degrees[host]), int(degrees[host])
            event = Event(
                "host", "lost", snapshot, float(mean_ms[host]), had - has, np.array([host])
            )
            event.kept, self._lost[host] = has, event
            self._host_events.append(event)
        self._host_events += [
            Event("host", "new", snapshot, 0, int(degrees[host]), np.array([host]))
            for host in np.flatnonzero(~self.known & (degrees >= least))
        ]

    def _find_routes(self, snapshot: int) -> None:
        series = self._series
        link = series.link[series.starts[snapshot - 1] : series.starts[snapshot]]
        if not (missing := self._last[link] != snapshot).any():
            return
        link, before = series.measured(snapshot - 1)
        regular = ~missing | (self._last_but_one[link] == snapshot - 2)
        regular &= ~before.pairwise(np.logical_or, self._are_lost())
        self._routes.find(snapshot, "lost", link[regular], before.only(regular), missing[regular])
