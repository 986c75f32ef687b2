"""A series' snapshots in sentences and on axes, and charts of pairs over them. Times are UTC."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from netsuit.network.arrays import Bools
from netsuit.network.series import Series, moment
from netsuit.report.document.schema import Axis, Plot, PlotSeries
from netsuit.report.document.words import count

LOSS = Axis(title="Pings lost", kind="share")
_SPANS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}
# Colours.
_USUAL, _BEFORE, _DURING = -1, 0, 1


@dataclass(frozen=True)
class Calendar:
    """By snapshot. `labels` are as short as keeps them apart. `moments` are as in "on 3 Mar"."""

    labels: dict[int, str]
    moments: dict[int, str]
    axis: Axis

    @classmethod
    def of(cls, seconds: Mapping[int, float | None]) -> Self:
        times = {snapshot: time for snapshot, each in seconds.items() if (time := moment(each))}
        year = " %Y" if len({time.year for time in times.values()}) > 1 else ""
        labels = {number: str(number + 1) for number in seconds}
        moments = {number: f"in snapshot {label}" for number, label in labels.items()}
        for clock in "", ", %H:%M", ", %H:%M:%S":
            dates = {number: f"{time.day} {time:%b{year}{clock}}" for number, time in times.items()}
            if len(set(dates.values())) == len(times) > 0:
                moments |= {n: f"on {date}{' UTC' * bool(clock)}" for n, date in dates.items()}
                labels = {number: f"Snapshot {label}" for number, label in labels.items()} | dates
                return cls(labels, moments, Axis(title="Time (UTC)", kind="time"))
        return cls(labels, moments, Axis(title="Snapshot", kind="time"))

    @classmethod
    def before_and_after(cls) -> Self:
        return cls({0: "Before", 1: "After"}, {0: "", 1: ""}, Axis(title="Report", kind="time"))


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
    levels: Mapping[int, float],
    calendar: Calendar,
    axis: Axis,
    *,
    during: Bools | None = None,
    usual: float | None = None,
) -> Plot:
    """`levels` are by snapshot. Those `during` an event get a colour of their own."""
    labels, values = tuple(calendar.labels[n] for n in levels), np.array([*levels.values()])
    lines = [(title, values, _BEFORE)]
    if during is not None:
        before = "Before" if during[-1] and np.diff(during).sum() < 2 else "Before or after"
        parts = (before, ~during, _BEFORE), ("Changed", during, _DURING)
        lines = [(name, np.where(own, values, np.nan), c) for name, own, c in parts if own.any()]
    series = [PlotSeries(name=name, x=labels, y=y, colour=colour) for name, y, colour in lines]
    if usual is not None:
        level = np.full(len(labels), usual)
        series.append(PlotSeries(name="Usual", x=labels, y=level, colour=_USUAL, style="dot"))
    return Plot(
        key=key,
        title=title,
        finding=finding,
        mark="line",
        x=calendar.axis,
        y=axis,
        series=tuple(series),
    )
