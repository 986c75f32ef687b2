"""What changed over time, and who is at fault. Two reports side by side are two snapshots."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from netsuit.events import Event, Watch
from netsuit.events.event import Moment
from netsuit.events.mesh import ends_of
from netsuit.network.arrays import Floats, Ints
from netsuit.network.history import History
from netsuit.network.hosts import Hosts
from netsuit.network.series import Series
from netsuit.studies.context import Context

CHARTED_PAIRS, MAPPED_HOSTS, LISTED_PAIRS = 300, 30, 1000
# Groups stand for a set of hosts if each has this share of the other.
GROUP_FIT, MAX_GROUPS = 0.8, 3


class Moved(NamedTuple):
    """Pairs, each with its level before a change and after it."""

    first: Ints
    second: Ints
    before: Floats
    after: Floats

    def only(self, wanted: Ints | slice) -> Moved:
        return Moved._make(values[wanted] for values in self)


@dataclass(frozen=True, eq=False)
class Incident:
    """An event, with its `sides` in the result's numbers, and the groups that stand for them."""

    event: Event
    sides: tuple[Ints, Ints]
    groups: tuple[Ints, Ints]
    # For scattered pairs, and for any change of RTT between two snapshots.
    moved: Moved | None = None


class HostLevels(NamedTuple):
    """`ms` is (hosts, snapshots): what each has added to its pairs. Most lie within ± `reach`."""

    hosts: Ints
    ms: Floats
    reach: float


@dataclass(frozen=True, eq=False)
class Changes:
    """`moments` are the latest snapshots. `unlisted` counts past events that were let go."""

    moments: list[Moment]
    hosts: int
    pairs: int
    incidents: list[Incident]
    unlisted: int
    levels: HostLevels | None = None
    # For two snapshots.
    most_moved: Moved | None = None


def compute(context: Context) -> Changes:
    context.progress(0.1, "Looking for events")
    return of_history(context.network.history)


def of_history(history: History) -> Changes:
    watch = Watch()
    watch.add(history)
    changes = of_watch(watch, history.hosts)
    return _with_pairs(changes, history.series) if len(history.series) == 2 else changes


def of_watch(watch: Watch, hosts: Hosts) -> Changes:
    """The result numbers its hosts as `hosts` does."""
    numbers, group_of = hosts.numbers_of(watch.hosts), hosts.group_numbers

    def incident(event: Event) -> Incident:
        near, far = (np.sort(numbers[side]) for side in (event.block.hosts, event.block.others))
        near = np.sort(numbers[watch.active]) if event.kind == "network-lost" else near
        found = Incident(event, (near, far), (_groups(near, group_of), _groups(far, group_of)))
        if event.block.cause != "pairs":
            return found
        source, target = (numbers[end] for end in ends_of(event.block.keys))
        after = event.usuals + event.sizes * (-1 if event.effect == "faster" else 1)
        return replace(
            found, moved=Moved(source, target, event.usuals, after).only(slice(LISTED_PAIRS))
        )

    incidents = [*map(incident, watch.events)]
    pairs = len(watch.detector.memory.keys) // (1 + watch.directed)
    levels = (
        _levels(watch, numbers) if watch.snapshots > 2 and len(watch.detector.levels.ms) else None
    )
    return Changes(watch.moments, int(watch.active.sum()), pairs, incidents, watch.unlisted, levels)


def _groups(hosts: Ints, group_of: Ints) -> Ints:
    if len(hosts) < 2 or group_of.max() < 0:
        return hosts[:0]
    sizes = np.bincount(group_of + 1)[1:]
    inside = np.bincount(group_of[hosts] + 1, minlength=len(sizes) + 1)[1:]
    groups = np.flatnonzero(inside >= GROUP_FIT * sizes)
    fits = len(groups) <= MAX_GROUPS and inside[groups].sum() >= GROUP_FIT * len(hosts)
    return groups if fits else groups[:0]


def _levels(watch: Watch, numbers: Ints) -> HostLevels:
    """Of the hosts of events first, and then of those that moved most."""
    levels = watch.detector.levels.latest(watch.snapshots)
    named = (host for e in watch.events if e.block.cause == "host" for host in e.block.hosts[:5])
    swings = np.fmax.reduce(abs(levels), axis=1)
    ranked = np.argsort(-swings, kind="stable")[:MAPPED_HOSTS]
    shown = [host for host in dict.fromkeys([*named, *ranked]) if swings[host] >= 0]
    hosts, swings = np.array(shown[:MAPPED_HOSTS], int), np.nan_to_num(swings)
    # Noise should look pale, and one wild host should not bleach the others.
    least = 3 * watch.detector.limits.least_ms
    most = 3 * max(least, np.quantile(swings[hosts], 0.75) if len(hosts) else 0)
    return HostLevels(numbers[hosts], levels[hosts], float(max(least, min(swings.max(), most))))


def _with_pairs(changes: Changes, series: Series) -> Changes:
    """Two snapshots have no course over time, so their pairs are shown one by one."""
    before, after = series.links(0), series.links(1)
    every = Moved(
        before.first, before.second, before.rtt, after.between(before.first, before.second)
    )
    every = every.only(np.flatnonzero(every.after > 0))

    def with_pairs(incident: Incident) -> Incident:
        if incident.moved or incident.event.effect not in ("slower", "faster"):
            return incident
        near, far = (side if len(side) else np.arange(series.hosts) for side in incident.sides)
        ends = every.first, every.second
        own = np.flatnonzero(np.any(np.isin(ends, near) & np.isin(ends[::-1], far), axis=0))
        return replace(incident, moved=every.only(own[:: len(own) // CHARTED_PAIRS + 1]))

    sizes = abs(every.after - every.before)
    order = np.argsort(-sizes, kind="stable")[:LISTED_PAIRS]
    incidents = [*map(with_pairs, changes.incidents)]
    return replace(changes, incidents=incidents, most_moved=every.only(order[sizes[order] > 0]))
