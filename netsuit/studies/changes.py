"""What changed over time, and who is at fault. Two reports side by side are two snapshots."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from netsuit.events import Event, Timeline, detect
from netsuit.events.noise import Floors
from netsuit.network.arrays import Floats, Ints
from netsuit.network.grouped import medians
from netsuit.network.network import Network
from netsuit.network.series import Series, Trace
from netsuit.studies.context import Context

CHARTED_EVENTS, CHARTED_PAIRS, MAPPED_HOSTS, LISTED_PAIRS = 50, 300, 30, 1000
# Groups stand for a set of hosts if each has this share of the other.
GROUP_FIT, MAX_GROUPS = 0.8, 3


@dataclass(frozen=True, eq=False)
class Moved:
    """Pairs, each with its RTT before a change and after it."""

    first: Ints
    second: Ints
    before: Floats
    after: Floats

    def only(self, wanted: Ints) -> Moved:
        return Moved(*(values[wanted] for values in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Incident:
    """An event. `groups` has, for each of its sides, the groups that stand for it, if any do."""

    event: Event
    groups: tuple[Ints, Ints]
    # For scattered pairs, and for any event between two snapshots.
    moved: Moved | None = None
    trace: Trace | None = None


class HostLevels(NamedTuple):
    """`ms` is (snapshots, hosts): what each has added to its pairs. Most lie within ± `reach`."""

    hosts: Ints
    ms: Floats
    reach: float


@dataclass(frozen=True, eq=False)
class Changes:
    series: Series
    timeline: Timeline
    incidents: list[Incident]
    levels: HostLevels | None = None
    # For two snapshots.
    most_moved: Moved | None = None


def compute(context: Context) -> Changes:
    context.progress(0.1, "Looking for events")
    return with_charts(find(context.network))


def find(network: Network) -> Changes:
    """The events alone."""
    assert network.series
    timeline = detect(network.series)
    group_of = network.hosts.group_numbers
    incidents = [
        Incident(
            event,
            (_groups(event.hosts, group_of), _groups(event.others, group_of)),
            _moved(network.series, event.links[:LISTED_PAIRS], event.began[:LISTED_PAIRS])
            if event.cause == "pairs"
            else None,
        )
        for event in timeline.events
    ]
    return Changes(network.series, timeline, incidents)


def _groups(hosts: Ints, group_of: Ints) -> Ints:
    if len(hosts) < 2 or group_of.max() < 0:
        return hosts[:0]
    sizes = np.bincount(group_of + 1)[1:]
    inside = np.bincount(group_of[hosts] + 1, minlength=len(sizes) + 1)[1:]
    groups = np.flatnonzero(inside >= GROUP_FIT * sizes)
    fits = len(groups) <= MAX_GROUPS and inside[groups].sum() >= GROUP_FIT * len(hosts)
    return groups if fits else groups[:0]


def _moved(series: Series, links: Ints, began: Ints) -> Moved:
    """The median of each link before the snapshot in which its change `began`, and from then on."""
    place = np.full(len(series.first), -1)
    place[links] = np.arange(len(links))
    snapshot, link, rtt = series.history(place >= 0)
    since = snapshot >= began[place[link]]
    before, after = medians(2 * place[link] + since, rtt, 2 * len(links)).reshape(-1, 2).T
    return Moved(series.first[links], series.second[links], before, after)


def with_charts(changes: Changes) -> Changes:
    series, incidents = changes.series, changes.incidents
    # The links that two snapshots have in common. A longer series is drawn over time.
    common = (np.bincount(series.link) == 2) & (len(series) == 2)

    def charted(incident: Incident) -> Incident:
        affected = incident.event.affected(series)
        some = np.flatnonzero(affected & common)
        some = some[:: len(some) // CHARTED_PAIRS + 1]
        moved = incident.moved or (_moved(series, some, np.ones_like(some)) if len(some) else None)
        return replace(incident, trace=series.trace(affected), moved=moved)

    incidents = [*map(charted, incidents[:CHARTED_EVENTS]), *incidents[CHARTED_EVENTS:]]
    if len(series) == 2:
        return replace(
            changes, incidents=incidents, most_moved=_most_moved(series, np.flatnonzero(common))
        )
    return replace(changes, incidents=incidents, levels=_levels(series, changes.timeline))


def _levels(series: Series, timeline: Timeline) -> HostLevels:
    """Of the hosts of events first, and then of those that moved most."""
    named = (host for event in timeline.events if event.cause == "host" for host in event.hosts[:5])
    swings = np.nan_to_num(np.fmax.reduce(abs(timeline.levels), axis=0))
    ranked = np.argsort(-swings, kind="stable")[:MAPPED_HOSTS]
    hosts = np.array(list(dict.fromkeys([*named, *ranked]))[:MAPPED_HOSTS])
    # Noise should look pale, and one wild host should not bleach the others.
    least = 3 * Floors.of(series.rtt).host_ms
    reach = max(least, min(swings.max(), 3 * max(least, np.quantile(swings[hosts], 0.75))))
    return HostLevels(hosts, timeline.levels[:, hosts], float(reach))


def _most_moved(series: Series, links: Ints) -> Moved:
    """`links` are in both of two snapshots."""
    rtt = np.empty((2, len(series.first)))
    for snapshot in range(2):
        link, measured = series.measured(snapshot)
        rtt[snapshot, link] = measured.rtt
    moved = Moved(series.first[links], series.second[links], *rtt[:, links])
    sizes = abs(moved.after - moved.before)
    order = np.argsort(-sizes, kind="stable")[:LISTED_PAIRS]
    return moved.only(order[sizes[order] > 0])
