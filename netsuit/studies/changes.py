"""What changed over time, and who is at fault. Two reports side by side are two snapshots."""

from dataclasses import dataclass, field, replace

import numpy as np

from netsuit.events import Event, detect
from netsuit.events.noise import medians
from netsuit.network.arrays import Floats, Ints
from netsuit.network.network import Network, distinct_groups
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

    def only(self, wanted: Ints) -> "Moved":
        return Moved(*(values[wanted] for values in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Finding:
    """An event. `groups` has, for each of its sides, the groups that stand for it, if any do."""

    event: Event
    groups: tuple[Ints, Ints]
    # For scattered pairs, and for any event between two snapshots.
    moved: Moved | None = None
    trace: Trace | None = None


@dataclass(frozen=True, eq=False)
class Changes:
    """`levels` is (snapshots, `mapped` hosts): the ms that each has added to its pairs."""

    series: Series
    findings: list[Finding]
    mapped: Ints = field(default_factory=lambda: np.empty(0, int))
    levels: Floats | None = None
    # For two snapshots.
    most_moved: Moved | None = None


def compute(context: Context) -> Changes:
    context.progress(0.1, "Looking for events")
    return with_charts(find(context.network))


def find(network: Network) -> Changes:
    """The events alone."""
    assert network.series
    numbers = {name: number for number, name in enumerate(distinct_groups(network.groups))}
    group_of = np.array([numbers.get(name, -1) for name in network.groups], int)
    findings = [
        Finding(
            event,
            (_groups(event.hosts, group_of), _groups(event.others, group_of)),
            _moved(network.series, event.links[:LISTED_PAIRS], event.began[:LISTED_PAIRS])
            if event.cause == "pairs"
            else None,
        )
        for event in detect(network.series).events
    ]
    return Changes(network.series, findings)


def _groups(hosts: Ints, group_of: Ints) -> Ints:
    if len(hosts) < 2 or not len(group_of):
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
    series, findings = changes.series, list(changes.findings)
    levels = detect(series).levels
    both = np.bincount(series.link, minlength=len(series.first)) == 2 if len(series) == 2 else None
    for number, finding in enumerate(findings[:CHARTED_EVENTS]):
        event = finding.event
        affected = event.affected(series)
        findings[number] = finding = replace(finding, trace=series.trace(affected))
        if (
            both is not None
            and event.cause != "pairs"
            and len(some := np.flatnonzero(affected & both))
        ):
            some = some[:: len(some) // CHARTED_PAIRS + 1]
            findings[number] = replace(finding, moved=_moved(series, some, np.ones_like(some)))
    mapped = _most_changed(findings, levels)
    most_moved = None if both is None else _most_moved(series, np.flatnonzero(both))
    return Changes(series, findings, mapped, levels[:, mapped], most_moved)


def _most_changed(findings: list[Finding], levels: Floats) -> Ints:
    """The hosts of events first, then those that moved most."""
    named = [
        host for each in findings if each.event.cause == "host" for host in each.event.hosts[:5]
    ]
    swings = np.fmax.reduce(levels, axis=0) - np.fmin.reduce(levels, axis=0)
    ranked = np.argsort(-swings, kind="stable")[:MAPPED_HOSTS]
    return np.array(list(dict.fromkeys([*named, *ranked]))[:MAPPED_HOSTS])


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
