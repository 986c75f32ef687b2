"""Routes: two sets of hosts between which most links changed at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from netsuit.events.event import Change, Event
from netsuit.network.arrays import Bools, Ints
from netsuit.network.links import LinkList

# A route has this many pairs, or one for every third host of a small network.
MIN_PAIRS = range(6, 21)
_MIN_DENSITY = 0.7
# Any marks of one host form a full block, so it needs this share of its links to be a side.
_LONE_HOST_SHARE = 0.25
_FAILED_SEEDS, _ROUNDS = 64, 12
_NONE = -1


class Block(NamedTuple):
    """Two sides, which are the same hosts for a clique, and the marked links between them."""

    hosts: Ints
    others: Ints
    links: Ints


class Routes:
    """The events of routes. One holds until half of its links are back."""

    def __init__(self, links: int) -> None:
        self.events: list[Event] = []
        self._event_of = np.full(links, _NONE, np.int32)
        self._links_left: list[int] = []

    @property
    def held(self) -> Bools:
        """Which links belong to an event that still holds."""
        return np.array([*(event.end is None for event in self.events), False])[self._event_of]

    def find(self, snapshot: int, change: Change, link: Ints, ms: LinkList, marked: Bools) -> None:
        """`ms` has the change of each link that could have been marked, and `link` its number."""
        for hosts, others, found in dense_blocks(ms, marked):
            if 2 * len(np.intersect1d(hosts, others)) > min(len(hosts), len(others)):
                if change == "lost":
                    continue  # Sources that have not reported yet lack just the pairs among them.
                hosts, others = np.union1d(hosts, others), others[:0]
            hosts, others = sorted((hosts, others), key=lambda side: len(side) or np.inf)
            size = float(np.median(ms.rtt[found]))
            event = Event("route", change, snapshot, size, 0, hosts, np.setdiff1d(others, hosts))
            self._record(event, link[found])

    def _record(self, event: Event, link: Ints) -> None:
        """Links that are measured late join the event that their route already has."""
        are_late = np.mean(self._event_of[link] == _NONE) > 0.5
        self.release(event.start, link)
        same = (n for n, old in enumerate(self.events) if are_late and _continues(old, event))
        if (number := next(same, len(self.events))) == len(self.events):
            self.events.append(event)
            self._links_left.append(0)
        self._event_of[link] = number
        self.events[number].pairs += len(link)
        self._links_left[number] += len(link)

    def release(self, snapshot: int, link: Ints) -> None:
        """These links are as they were before."""
        numbers = self._event_of[link]
        self._event_of[link[numbers != _NONE]] = _NONE
        for number, count in zip(*np.unique_counts(numbers[numbers != _NONE]), strict=True):
            event = self.events[number]
            self._links_left[number] -= count
            if event.end is None and 2 * self._links_left[number] < event.pairs:
                event.end = snapshot


def _continues(old: Event, new: Event) -> bool:
    def within(inner: Ints, outer: Ints) -> bool:
        return 2 * np.isin(inner, outer).sum() >= len(inner)

    if old.end is not None or old.change != new.change:
        return False
    sides = (old.hosts, old.others), (old.others, old.hosts)
    return any(within(new.hosts, near) and within(new.others, far) for near, far in sides)


def dense_blocks(links: LinkList, marked: Bools) -> Iterator[Block]:
    """Each grows from the host with most marks. Gaps count neither for it nor against it."""
    least = int(np.clip(links.hosts // 3, MIN_PAIRS[0], MIN_PAIRS[-1]))
    if np.count_nonzero(marked) < least:
        return
    marked, marks = marked.copy(), links.only(marked).degrees
    usual = np.median(marks)
    # If most hosts have many marks, one route may well join most hosts.
    enough = np.clip(usual + 3 * np.sqrt(usual), 3, max(3, marks.max()))
    failures = 0
    while failures < _FAILED_SEEDS and marks[seed := marks.argmax()] >= enough:
        hosts, others = _grown(links, marked, int(seed))
        between = _between(links, hosts, others) if len(hosts) * len(others) >= least else hosts[:0]
        block = Block(hosts, others, between[marked[between]])
        if len(block.links) >= least and _stands_out(block, len(between), links, marked):
            marked[block.links] = False
            marks = marks - links.only(block.links).degrees
            yield block
        else:
            marks[seed], failures = 0, failures + 1


def _grown(links: LinkList, marked: Bools, seed: int) -> tuple[Ints, Ints]:
    """Each side becomes the hosts that are marked towards most of the other, until both settle."""

    def facing(hosts: Ints) -> Ints:
        partners, link = _partners_of(links, hosts)
        return np.flatnonzero(np.bincount(partners, np.where(marked[link], 1, -1)) > 0)

    hosts = np.array([seed])
    for _ in range(_ROUNDS):
        others = facing(hosts)
        hosts, earlier = facing(others), hosts
        if np.array_equal(hosts, earlier):
            break
    return hosts, others


def _partners_of(links: LinkList, hosts: Ints) -> tuple[Ints, Ints]:
    """The far end and the number of each link of these hosts."""
    partners, counts = links.partners, links.degrees[hosts]
    offsets = partners.starts[hosts] - (counts.cumsum() - counts)
    entries = offsets.repeat(counts) + np.arange(counts.sum())
    return partners.hosts[entries], partners.links[entries]


def _between(links: LinkList, hosts: Ints, others: Ints) -> Ints:
    partners, link = _partners_of(links, hosts)
    return np.unique(link[np.isin(partners, others)])


def _stands_out(block: Block, measured: int, links: LinkList, marked: Bools) -> bool:
    """Whether its marks are less likely than the luck of picking its sides among all hosts."""
    inside = len(block.links)
    lone = min(block.hosts, block.others, key=len)
    if len(lone) == 1 and inside < _LONE_HOST_SHARE * links.degrees[lone[0]]:
        return False
    elsewhere = (np.count_nonzero(marked) - inside + 1) / (len(links) - measured + 10)
    surprise = (2 * inside - measured) * -np.log(elsewhere)
    sides = np.array([len(block.hosts), len(block.others)])
    choice = np.sum(sides * np.log(np.e * links.hosts / sides))
    return bool(inside >= _MIN_DENSITY * measured and surprise > choice)
