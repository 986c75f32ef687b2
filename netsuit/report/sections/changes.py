"""What changed over time, and who is at fault."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from netsuit.events import Event
from netsuit.network.arrays import Ints
from netsuit.report.charts.timeline import Calendar, over_time
from netsuit.report.document.schema import (
    Action,
    Axis,
    Block,
    Events,
    Plot,
    Remark,
    Section,
    StoredEvent,
    Table,
    significant,
)
from netsuit.report.document.words import count, duration, group, host, listing
from netsuit.report.sections.shared import charts
from netsuit.studies.changes import CHARTED_PAIRS, Changes, HostLevels, Incident, Moved

NAMED_HOSTS, ACTIONS, MAP_COLUMNS = 3, 2, 100
METHOD = (
    "Each snapshot is compared with the usual RTT of each pair, and with its usual noise. A change "
    "is put down to the widest cause that explains it: the network, a host, a route or single "
    "pairs. Events that still hold come first, faults before good news, and then the ms summed "
    "over their pairs decide."
)


def present(study: Changes, calendar: Calendar | None = None) -> Section:
    snapshots, calendar = len(study.series), calendar or Calendar.of(study.series)
    events = [_event(n, found, study, calendar) for n, found in enumerate(study.incidents, 1)]
    holding = sum(event.ended_snapshot is None for event in events)
    within = f" in {snapshots:,} snapshots" * (snapshots > 2)
    blocks: list[Block] = []
    if events:
        finding = events[0].sentence
        if events[1:]:
            finding += f" That is the first of {len(events):,} events."
        tally = f"{count(len(events), 'event')}{within}. The latest still shows {holding:,}. "
        listed = Events(
            key="events",
            title="Events",
            finding=f"{tally * (snapshots > 2)}Open one to see it before and after.",
            method=METHOD,
            events=tuple(events),
            total=len(events),
        )
        blocks.append(listed)
    else:
        finding = f"Nothing changed{within}, beyond the usual noise."
    if study.levels:
        blocks.append(_heatmap(study.levels, study.series.hosts, calendar))
    scattered = [found.moved for found in study.incidents if found.event.cause == "pairs"]
    if study.most_moved:
        blocks.append(_pairs("changed-pairs", "The pairs that moved most", study.most_moved))
    elif scattered and scattered[0]:
        blocks.append(_pairs("scattered-pairs", "Scattered pairs", scattered[0]))
    return Section(
        finding=finding,
        blocks=tuple(blocks),
        actions=tuple(islice(_actions(study, events), ACTIONS)),
        summary={"snapshots": snapshots, "events": len(events), "holding_events": holding},
    )


def _actions(study: Changes, events: list[StoredEvent]) -> Iterator[Action]:
    for found, told in zip(study.incidents, events, strict=True):
        if told.lasts and (event := found.event).is_fault:
            yield Action(
                text=f"{told.sentence} Look for the cause.",
                block="events",
                gain_ms=None if event.change == "lost" else event.impact / len(study.series.first),
            )


def _event(number: int, found: Incident, study: Changes, calendar: Calendar) -> StoredEvent:
    event, series = found.event, study.series
    lasts = event.lasts(len(series))
    when = f" {calendar.moments[event.start]}".rstrip()
    if event.end is not None:
        when += f", and that ended {calendar.moments[event.end]}"
    elif lasts and event.change != "new":
        when += ", and that still holds"
    return StoredEvent(
        kind=event.kind,
        sentence=f"{_what(found)}{when}.",
        hosts=event.hosts,
        others=event.others,
        snapshot=event.start + 1,
        at=series.time(event.start),
        ended_snapshot=None if event.end is None else event.end + 1,
        ended_at=None if event.end is None else series.time(event.end),
        lasts=lasts,
        change_ms=significant(_change_ms(found)) if event.change in ("slower", "faster") else None,
        pairs=event.pairs,
        chart=_chart(f"event-{number}", found, calendar),
    )


def _change_ms(found: Incident) -> float:
    """Scattered pairs share no cause, so an alert must see the worst of them."""
    if found.event.cause == "pairs" and found.moved:
        return float(found.moved.after[0] - found.moved.before[0])
    return found.event.ms


def _what(found: Incident) -> str:
    event = found.event
    near, far = map(_side, (event.hosts, event.others), found.groups, strict=False)
    got = f"got {duration(abs(event.ms))} {event.change}"
    match event.cause:
        case "network":
            return f"Everything {got}"
        case "pairs":
            assert found.moved
            if event.pairs == 1:
                return _went(found.moved)
            return f"{event.pairs:,} scattered pairs changed: {_went(found.moved)}"
        case "route" if not far:
            return f"The pairs within {near} {got}"
        case "route":
            ends = f"from {near} to {far}" if " and " in near + far else f"between {near} and {far}"
            lost = f"lost {count(event.pairs, 'pair')}"
            return f"The route {ends} {lost if event.change == 'lost' else got}"
    subject = f"{len(event.hosts):,} hosts of {near}" if len(found.groups[0]) else near
    if event.change == "new":
        return f"{subject} joined the network"
    return f"{subject} {_loss(event) if event.change == 'lost' else got}"


def _side(hosts: Ints, groups: Ints) -> str:
    if len(groups):
        return listing(map(group, groups))
    if len(hosts) <= NAMED_HOSTS:
        return listing(map(host, hosts)) if len(hosts) else ""
    return f"{len(hosts):,} hosts ({', '.join(map(host, hosts[: NAMED_HOSTS - 1]))}, …)"


def _loss(event: Event) -> str:
    if len(event.hosts) > 1:
        return f"lost {'most' if event.kept else 'all'} of their pairs"
    if event.kept:
        return f"lost {event.pairs:,} of its {event.pairs + event.kept:,} pairs"
    return "lost all of its pairs"


def _went(moved: Moved) -> str:
    return (
        f"{host(moved.first[0])} to {host(moved.second[0])} went from {duration(moved.before[0])} "
        f"to {duration(moved.after[0])}"
    )


def _chart(key: str, found: Incident, calendar: Calendar) -> Plot | None:
    event, trace, title = found.event, found.trace, "Before and after"
    if not trace:
        return None
    of_counts = event.change in ("lost", "new")
    if of_counts or not found.moved or len(found.moved.before) == 1:
        spell = slice(event.start, event.end)
        return over_time(key, title, "", trace, calendar, spell=spell, of_counts=of_counts)
    before, after = found.moved.before[:CHARTED_PAIRS], found.moved.after[:CHARTED_PAIRS]
    reach = (0.0, float(np.nanmax([before, after])))
    return Plot(
        key=key,
        title=title,
        finding="",
        mark="points",
        x=Axis(title="RTT before (ms)", kind="ms"),
        y=Axis(title="RTT after (ms)", kind="ms"),
        series=(
            charts.series("Its pairs", before, after, 1),
            charts.series("No change", reach, reach, -1, "dot"),
        ),
    )


def _heatmap(mapped: HostLevels, all_hosts: int, calendar: Calendar) -> Plot:
    hosts, levels, reach = mapped
    which = "Each host" if len(hosts) == all_hosts else f"The {len(hosts)} hosts that changed most"
    step = -(-len(levels) // MAP_COLUMNS)
    starts = np.arange(0, len(levels), step)
    cells = np.fmax.reduceat(levels, starts).T
    labels = tuple(calendar.labels[::step])
    merged = f" A cell has the highest of {step} snapshots." * (step > 1)
    return Plot(
        key="hosts-over-time",
        title="Hosts over time",
        finding=f"{which}: red is slower than at first, blue is faster, and blank is unmeasured.",
        method=f"The median change of a host's pairs.{merged}",
        mark="cells",
        x=calendar.axis,
        y=Axis(title="Change (ms)", kind="ms", limits=(-reach, reach)),
        series=tuple(
            charts.series("Hosts", labels, row, 0, hosts=(int(one),) * len(labels))
            for one, row in zip(hosts, cells, strict=True)
        ),
    )


def _pairs(key: str, title: str, moved: Moved) -> Table | Remark:
    if not len(moved.first):
        return Remark(key=key, title=title, finding="No pair that was measured both times differs.")
    return Table.of(
        key,
        title,
        f"{_went(moved)}.",
        [
            ("From", "host", moved.first),
            ("To", "host", moved.second),
            ("Before", "ms", moved.before),
            ("After", "ms", moved.after),
            ("Change", "ms", moved.after - moved.before),
        ],
    )
