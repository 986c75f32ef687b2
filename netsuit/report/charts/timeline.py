"""A series' snapshots in sentences and on axes, and charts of pairs over them. Times are UTC."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from netsuit.network.series import Series, Trace
from netsuit.report.document.schema import Axis, Plot, PlotSeries
from netsuit.report.document.words import count

_SPANS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}
# Colours.
_BEFORE, _DURING = 0, 1


@dataclass(frozen=True)
class Calendar:
    """`labels` are as short as keeps them apart. `moments` follow a verb, as in "on 3 Mar"."""

    labels: list[str]
    moments: list[str]
    axis: Axis

    @classmethod
    def of(cls, series: Series) -> Self:
        numbers = range(len(series))
        times = [time for time in map(series.time, numbers) if time]
        year = " %Y" if len({time.year for time in times}) > 1 else ""
        for clock in "", ", %H:%M", ", %H:%M:%S":
            labels = [f"{time.day} {time:%b{year}{clock}}" for time in times]
            if len(set(labels)) == len(series):
                moments = [f"on {label}{' UTC' * bool(clock)}" for label in labels]
                return cls(labels, moments, Axis(title="Time (UTC)", kind="time"))
        labels = [str(number + 1) for number in numbers]
        moments = [f"in snapshot {label}" for label in labels]
        return cls(labels, moments, Axis(title="Snapshot", kind="time"))

    @classmethod
    def before_and_after(cls) -> Self:
        return cls(["Before", "After"], ["", ""], Axis(title="Report", kind="time"))


def span(series: Series, snapshots: int) -> str:
    """How long so many snapshots usually take."""
    seconds = snapshots * np.median(np.diff(series.times))
    for unit, length in _SPANS.items():
        if seconds >= 0.95 * length:
            return count(round(seconds / length), unit)
    return count(snapshots, "snapshot")


def over_time(
    key: str,
    title: str,
    finding: str,
    trace: Trace,
    calendar: Calendar,
    *,
    spell: slice = slice(0),
    of_counts: bool = False,
) -> Plot:
    """The median RTT or the number of pairs. The snapshots of `spell` get a colour of their own."""
    values = trace.pairs if of_counts else trace.median_ms
    during = np.zeros(len(values), bool)
    during[spell] = True
    measure = "Median RTT (ms)" if trace.pairs.max() > 1 else "RTT (ms)"
    parts = (
        ("Before or after" if spell.stop else "Before", ~during, _BEFORE),
        ("Changed", during, _DURING),
    )
    return Plot(
        key=key,
        title=title,
        finding=finding,
        mark="bar" if of_counts else "line",
        x=calendar.axis,
        y=Axis(title="Pairs measured", kind="count")
        if of_counts
        else Axis(title=measure, kind="ms"),
        series=tuple(
            PlotSeries(
                name=name if during.any() else title,
                x=tuple(calendar.labels),
                y=np.where(shown, values, np.nan),
                colour=colour,
            )
            for name, shown, colour in parts
            if shown.any()
        ),
    )
