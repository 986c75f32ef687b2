"""The network as it is now."""

from typing import NamedTuple

import numpy as np

from netsuit.events import scattered
from netsuit.events.event import Event
from netsuit.events.mesh import Block, Mesh, ends_of, keys_of, positions
from netsuit.events.watch import Watch
from netsuit.network.arrays import Bools, Ints
from netsuit.network.history import History


class Present(NamedTuple):
    """`gone` marks hosts that are lost or have left, and `outdated` the entries of the series that
    a lasting change has overtaken. In an `outage` nothing answers.
    """

    gone: Bools
    outdated: Bools
    outage: bool
    # Of hosts that are still there.
    dead_pairs: int


def the_present(history: History) -> Present:
    """The history must be in the order that `Series.of` gives it."""
    watch, series = Watch(), history.series
    watch.add(history)
    numbers = history.hosts.numbers_of(watch.hosts)
    gone = np.ones(series.hosts, bool)
    gone[numbers[watch.active]] = False
    mesh = Mesh(series.hosts, keys_of(series.source, series.target))
    since = np.zeros(len(mesh) + 1, int)  # The last is for directions that it lacks.

    def renew_pairs(keys: Ints, snapshots: Ints | int) -> None:
        source, target = (numbers[end] for end in ends_of(keys))
        for either in keys_of(source, target), keys_of(target, source):
            np.maximum.at(since, positions(mesh.keys, either), snapshots)

    for trend in "slower", "faster":
        pairs = scattered.listed(trend, watch.detector.memory)
        lasting = pairs.only(pairs.since < len(series) - 1)
        renew_pairs(lasting.keys, lasting.since.astype(int))
    for event in watch.events:
        block = event.block
        if event.is_open and event.kind == "host-lost" and block.direction != "outbound":
            gone[numbers[block.hosts]] = True
        elif event.effect in ("slower", "faster") and (snapshot := _settled(event, len(series))):
            if block.cause != "pairs":
                at = mesh.within(Block(block.cause, numbers[block.hosts], numbers[block.others]))
                since[at] = np.maximum(since[at], snapshot)
            elif not event.is_open:
                renew_pairs(block.keys, snapshot)

    outdated = np.zeros(len(series.rtt), bool)
    if since[:-1].any():
        snapshot_of, last = series.snapshot, np.zeros(len(mesh), int)
        last[series.direction[series.rtt > 0]] = snapshot_of[series.rtt > 0]
        outdated = snapshot_of < np.minimum(since[:-1], last)[series.direction]
    outage = any(event.is_open and event.kind == "network-lost" for event in watch.events)
    lost = (e for e in watch.events if e.is_open and e.kind in ("route-lost", "pairs-lost"))
    return Present(gone, outdated, outage, sum(event.pairs for event in lost))


def _settled(event: Event, snapshots: int) -> int:
    """The snapshot from which its directions have been as they are now, or 0."""
    if event.end:
        is_brief = event.end.snapshot - event.start.snapshot < max(2, snapshots / 3)
        return 0 if is_brief else event.end.snapshot
    if event.since == snapshots - 1:
        return 0
    # After a drift or several steps, only the latest level counts.
    level = event.trace[-1].excess
    earlier = (p.moment.snapshot + 1 for p in event.trace if abs(p.excess - level) > event.size / 4)
    return max(event.since, *earlier, 0)
