"""Charts of some pairs over time: those of an event, of a host, or one pair."""

import numpy as np

from netsuit.network.series import Series, Trace
from netsuit.report import document
from netsuit.report.calendar import Calendar
from netsuit.report.document import Axis, Plot, Section
from netsuit.report.words import count, duration

_BEFORE, _DURING = 0, 1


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
            document.PlotSeries(
                name=name if during.any() else title,
                x=tuple(calendar.labels),
                y=np.where(shown, values, np.nan),
                colour=colour,
            )
            for name, shown, colour in parts
            if shown.any()
        ),
    )


def with_history(section: Section, series: Series | None, hosts: list[int]) -> Section:
    """The look-up of a host or a pair, led by its history if there is one."""
    if not series:
        return section
    trace = series.trace(series.joining(*np.array(hosts)[:, None]))
    if not len(measured := np.flatnonzero(trace.pairs)):
        return section
    calendar, rtt = Calendar.of(series), trace.median_ms[measured]
    finding = (
        f"{'Its RTT' if hosts[1:] else 'The median of its pairs'} was last {duration(rtt[-1])}, "
        f"{calendar.moments[measured[-1]]}. In {count(len(rtt), 'snapshot')} it ran from "
        f"{duration(rtt.min())} to {duration(rtt.max())}."
    )
    chart = over_time("history", "History", finding, trace, calendar)
    return section.model_copy(update={"blocks": (chart, *section.blocks)})
