"""What changed over time, and who is at fault."""

from collections.abc import Iterator
from itertools import islice

from netsuit.network.series import moment
from netsuit.report.charts.timeline import Calendar
from netsuit.report.document.schema import (
    PREVIEW_EVENTS,
    Action,
    Axis,
    Block,
    Events,
    Plot,
    Remark,
    Section,
    StoredEvent,
    Table,
)
from netsuit.report.document.words import count, duration, host
from netsuit.report.sections import events as wording
from netsuit.report.sections.shared import charts
from netsuit.studies.changes import Changes, HostLevels, Moved

ACTIONS = 2
METHOD = (
    "The RTT, the jitter and the lost pings of each pair are compared with its last sound level. A "
    "change is put down to the cause that explains it best: the network, a host, a route or single "
    "pairs. Faults that still hold come first, and then the change summed over their pairs decides."
)


def present(study: Changes, calendar: Calendar | None = None, *, drawn: bool = True) -> Section:
    latest, charted = study.moments[-1], PREVIEW_EVENTS * drawn
    snapshots, calendar = latest.snapshot + 1, calendar or _calendar(study, charted)
    events = [
        wording.stored(found, snapshots, calendar, f"event-{n}" if n <= charted else None)
        for n, found in enumerate(study.incidents, 1)
    ]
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
    elif snapshots == 1:
        finding = "This is the first snapshot. Later ones will be compared with it."
    else:
        finding = f"Nothing changed{within}, beyond the usual noise."
    if study.unlisted:
        finding += f" It no longer lists {count(study.unlisted, 'event')} of long ago."
    if drawn and study.levels and len(study.levels.hosts):
        blocks.append(_heatmap(study.levels, study, calendar))
    scattered = (
        f.moved for f in study.incidents if f.event.kind == "pairs-slower" and f.event.is_open
    )
    if study.most_moved:
        blocks.append(_pairs("changed-pairs", "The pairs that moved most", study.most_moved))
    elif moved := next(scattered, None):
        blocks.append(_pairs("scattered-pairs", "Scattered pairs", moved))
    at = moment(latest.time)
    return Section(
        finding=finding,
        blocks=tuple(blocks),
        actions=tuple(islice(_actions(study, events), ACTIONS)),
        summary={"snapshots": snapshots, "events": len(events), "holding_events": holding}
        | ({"latest_at": at.isoformat()} if at else {}),
    )


def _calendar(study: Changes, charted: int) -> Calendar:
    events = [found.event for found in study.incidents]
    ends = (each for event in events for each in (event.start, event.end) if each)
    traced = (point.moment for event in events[:charted] for point in event.trace)
    return Calendar.of(dict([*study.moments, *ends, *traced]))


def _actions(study: Changes, events: list[StoredEvent]) -> Iterator[Action]:
    for found, told in zip(study.incidents, events, strict=True):
        if told.lasts and (event := found.event).is_fault:
            sizes = event.sizes.mean() if event.block.cause == "pairs" else event.size
            gain = float(sizes * event.pairs / max(study.pairs, 1))
            yield Action(
                text=f"{told.sentence} Look for the cause.",
                block="events",
                gain_ms=gain if event.effect == "slower" else None,
            )


def _heatmap(mapped: HostLevels, study: Changes, calendar: Calendar) -> Plot:
    hosts, levels, reach = mapped
    which = (
        "Each host" if len(hosts) >= study.hosts else f"The {len(hosts)} hosts that changed most"
    )
    labels = tuple(calendar.labels[each.snapshot] for each in study.moments)
    latest = f", in the latest {len(labels)} snapshots" * (study.moments[0].snapshot > 0)
    return Plot(
        key="hosts-over-time",
        title="Hosts over time",
        finding=f"{which}{latest}: red is slower than usual, blue is faster, and blank is "
        "unmeasured.",
        method="The median change of a host's pairs from their last sound level.",
        mark="cells",
        x=calendar.axis,
        y=Axis(title="Change (ms)", kind="ms", limits=(-reach, reach)),
        series=tuple(
            charts.series("Hosts", labels, row, 0, hosts=(int(one),) * len(labels))
            for one, row in zip(hosts, levels, strict=True)
        ),
    )


def _pairs(key: str, title: str, moved: Moved) -> Table | Remark:
    if not len(moved.first):
        return Remark(key=key, title=title, finding="No pair that was measured both times differs.")
    return Table.of(
        key,
        title,
        f"{host(moved.first[0])} to {host(moved.second[0])} went from {duration(moved.before[0])} "
        f"to {duration(moved.after[0])}.",
        [
            ("From", "host", moved.first),
            ("To", "host", moved.second),
            ("Before", "ms", moved.before),
            ("After", "ms", moved.after),
            ("Change", "ms", moved.after - moved.before),
        ],
    )
