"""One event in words, and its chart."""

import numpy as np

from netsuit.events import Event
from netsuit.events.mesh import Block
from netsuit.network.arrays import Ints
from netsuit.network.series import moment
from netsuit.report.charts.timeline import LOSS, Calendar, over_time
from netsuit.report.document.schema import Axis, Plot, StoredEvent, significant
from netsuit.report.document.words import (
    capitalised,
    duration,
    group,
    host,
    listing,
    percent,
)
from netsuit.report.sections.shared import charts
from netsuit.studies.changes import CHARTED_PAIRS, Incident, Moved

NAMED_HOSTS = 3
_SCATTERED = {
    "slower": "got slower",
    "faster": "got faster",
    "unsteady": "got more jitter",
    "lossy": "lost pings",
    "lost": "lost pings",
}


def stored(
    found: Incident, snapshots: int, calendar: Calendar, chart_key: str | None
) -> StoredEvent:
    event, (near, far) = found.event, found.sides
    start, end, of_loss = event.start, event.end, event.effect in ("lost", "lossy")
    lasts = None if start.snapshot == snapshots - 1 and not end else not end
    ms = event.extent * (-1 if event.effect == "faster" else 1)
    sentence = capitalised(f"{_what(found)}{_when(event, lasts, calendar)}.")
    if found.moved and event.block.cause == "pairs" and event.pairs > 1:
        sentence += f" Most of all, {_pair(event, found.moved)}."
    return StoredEvent(
        id=event.id,
        kind=event.kind,
        sentence=sentence,
        hosts=near,
        others=far,
        direction=event.block.direction if event.block.cause in ("host", "route") else None,
        snapshot=start.snapshot + 1,
        at=moment(start.time),
        ended_snapshot=end and end.snapshot + 1,
        ended_at=end and moment(end.time),
        lasts=lasts,
        held=0 if end else snapshots - event.since,
        accepted=event.accepted,
        change_ms=None if of_loss or event.effect == "new" else significant(ms, 4),
        loss=significant(_loss(event), 3) if of_loss else None,
        pairs=event.pairs,
        chart=_chart(chart_key, found, calendar) if chart_key and event.trace else None,
    )


def _loss(event: Event) -> float:
    return min(1, event.usual + event.extent)


def _when(event: Event, lasts: bool | None, calendar: Calendar) -> str:
    when = f" {calendar.moments[event.start.snapshot]}".rstrip()
    first = next((abs(p.excess) for p in event.trace if p.during), event.extent)
    is_gradual = first < 0.6 * event.extent or (event.block.cause == "pairs" and event.pairs > 1)
    if when and (is_gradual or event.spells > 1):
        when = f", beginning{when}"
    times = {1: "once", 2: "twice"}.get(event.spells - 1, f"{event.spells - 1:,} times")
    again = f"has come back {times}" if event.spells > 1 else ""
    if event.end:
        how = "was accepted" if event.accepted else "last ended" if again else "ended"
        state = f"{how} {calendar.moments[event.end.snapshot]}"
    elif event.accepted:
        state = "is the new normal" if event.effect != "new" else ""
    else:
        state = "holds now" if again else "still holds" * bool(lasts)
    if again:
        return f"{when}. That {again}, and {state}"
    return f"{when}, and that {state}" if state else when


def _what(found: Incident) -> str:
    event, block = found.event, found.event.block
    near, far = map(_side, found.sides, found.groups, strict=True)
    if block.cause == "host" and len(found.groups[0]):
        near = f"{len(block.hosts):,} hosts of {near}"
    if event.effect == "new":
        return f"{near} joined the network" + f" in place of {far}" * bool(far)
    if found.moved and block.cause == "pairs":
        several = f"{event.pairs:,} scattered pairs {_SCATTERED[event.effect]}"
        return several if event.pairs > 1 else _pair(event, found.moved)
    if event.effect == "lost" and block.cause != "route":
        return _lost(event, near)
    owner = _owner(block, near, far)
    what = "measurements" if event.unmeasured else "pings"
    match event.effect:
        case "lost":
            return f"{owner} went {'nearly ' * (_loss(event) < 0.995)}dead"
        case "lossy" if block.cause == "host" and block.direction != "both":
            return f"{percent(_loss(event))} of the {owner} were lost"
        case "lossy":
            are_many = block.is_region or (block.cause == "host" and len(block.hosts) > 1)
            return (
                f"{owner} lost {percent(_loss(event))} of {'their' if are_many else 'its'} {what}"
            )
        case "unsteady":
            return f"{owner} got {duration(event.extent)} more jitter"
    return f"{owner} got {duration(event.extent)} {event.effect}"


def _owner(block: Block, near: str, far: str) -> str:
    if block.cause == "network":
        return "the whole network"
    if block.cause == "host":
        return {"outbound": "pings from ", "inbound": "pings to ", "both": ""}[
            block.direction
        ] + near
    if block.is_region:
        return f"the pairs within {near}"
    if block.direction != "both":
        near, far = (far, near) if block.direction == "inbound" else (near, far)
        return f"the way from {near} to {far}"
    ends = f"from {near} to {far}" if " and " in near + far else f"between {near} and {far}"
    return f"the route {ends}"


def _lost(event: Event, hosts: str) -> str:
    most = _loss(event) < 0.995
    if event.block.cause == "network":
        nothing = "hardly anything" if most else "nothing"
        return f"{nothing} {'was measured' if event.unmeasured else 'answered'}"
    match event.block.direction:
        case "inbound":
            return f"{'hardly anybody' if most else 'nobody'} could reach {hosts}"
        case "outbound" if event.unmeasured:
            return f"no measurements came from {hosts}"
        case "outbound":
            return f"the pings from {hosts} got no replies"
    whose = "its" if len(event.block.hosts) == 1 else "their"
    return f"{hosts} lost {'most' if most else 'all'} of {whose} pairs"


def _side(hosts: Ints, groups: Ints) -> str:
    if len(groups):
        return listing(map(group, groups))
    if len(hosts) <= NAMED_HOSTS:
        return listing(map(host, hosts)) if len(hosts) else ""
    return f"{len(hosts):,} hosts ({', '.join(map(host, hosts[: NAMED_HOSTS - 1]))}, …)"


def _pair(event: Event, moved: Moved) -> str:
    ends = f"{host(moved.first[0])} to {host(moved.second[0])}"
    if event.effect in ("lost", "lossy"):
        return (
            f"{ends} lost {'all' if event.effect == 'lost' else percent(_loss(event))} of its pings"
        )
    after = event.usual + event.extent * (-1 if event.effect == "faster" else 1)
    went = f"went from {duration(event.usual)} to {duration(after)}"
    return f"{ends} {went}" + " of jitter" * (event.effect == "unsteady")


def _chart(key: str, found: Incident, calendar: Calendar) -> Plot:
    event, title = found.event, "Before and after"
    if (
        found.moved
        and len(event.trace) == 2
        and event.effect in ("slower", "faster")
        and event.pairs > 1
    ):
        _, _, before, after = found.moved.only(slice(CHARTED_PAIRS))
        reach = (0.0, float(np.max([before, after], initial=0)))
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
    moments, levels, during = zip(*event.trace, strict=True)
    measure = "jitter" if event.effect == "unsteady" else "RTT"
    measure = capitalised(measure) if event.block.cause == "pairs" else f"Typical {measure}"
    of_loss = event.effect in ("lost", "lossy")
    return over_time(
        key,
        title,
        "",
        {
            each.snapshot: level
            for each, level in zip(
                moments,
                np.clip(np.add(levels, event.usual), 0, 1 if of_loss else None),
                strict=True,
            )
        },
        calendar,
        LOSS if of_loss else Axis(title=f"{measure} (ms)", kind="ms"),
        during=np.array(during),
        usual=None if of_loss else event.usual,
    )
