"""What is known of one host or pair. It reads stored results, and fits nothing."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Floats, pair_keys
from netsuit.network.estimates import Estimates
from netsuit.network.links import Links
from netsuit.network.samples import Samples
from netsuit.network.series import Series
from netsuit.report.charts.timeline import LOSS, Calendar, over_time
from netsuit.report.document.schema import (
    Axis,
    Columns,
    Data,
    KeyFigure,
    Plot,
    Section,
    Table,
)
from netsuit.report.document.words import NONE, count, duration, host, percent

NEAREST = 10
# The headings of a pair's times, by the names that the API gives them.
TIMES = {"measured_ms": "Measured", "estimate_ms": "Estimate", "low_ms": "Low", "high_ms": "High"}
# Sums that differ by less than this share are ties, as in the triangle census.
TIE = 1e-13


class Pair(Data):
    """Times are in ms. `low` and `high` bound the estimate's 80% interval.

    Unless a chain of measurements has `joined` the two hosts, no time is known.
    """

    source: int
    target: int
    joined: bool
    measured_ms: float | None
    estimate_ms: float | None
    low_ms: float | None
    high_ms: float | None
    coordinates_ms: float | None
    relay: int | None
    relay_ms: float | None


@dataclass(frozen=True)
class Lookup:
    """`arrays` are those that the report's analyses have given so far."""

    links: Links
    estimates: Estimates
    arrays: Mapping[str, np.ndarray]
    samples: Samples | None = None
    series: Series | None = None

    def pairs(self, source: int, targets: list[int]) -> list[Pair]:
        sources, links = np.full(len(targets), source), self.links
        measured = links.between(sources, np.array(targets))
        found = self.estimates(sources, np.array(targets))
        points = self.arrays.get("points-least_squares")

        def pair(target: int, rtt: float, estimate: float, low: float, high: float) -> Pair:
            relay = links.best_relay(source, target)
            is_faster = relay.rtt < np.fmin(rtt * (1 - TIE), np.inf)
            joined = bool(rtt > 0 or estimate > 0 or is_faster or links.joins(source, target))
            # Coordinates place every host, but the distance between two components is arbitrary.
            distance = np.nan
            if joined and points is not None:
                distance = float(np.linalg.norm(points[source] - points[target]))
            return Pair(
                source=source,
                target=target,
                joined=joined,
                measured_ms=_known(rtt, 15),
                estimate_ms=_known(estimate),
                low_ms=_known(low),
                high_ms=_known(high),
                coordinates_ms=_known(distance),
                relay=relay.via if is_faster else None,
                relay_ms=_known(relay.rtt, 12) if is_faster else None,
            )

        return list(map(pair, targets, measured, *found, strict=False))

    def nearest(self, source: int, among: list[int] | None = None) -> list[Pair]:
        """By the measured RTT where there is one, and otherwise by the estimate."""
        best, everyone = self._measured(source), np.arange(self.links.hosts)
        wanted = np.isin(everyone, everyone if among is None else among)
        gaps = np.flatnonzero(np.isnan(best) & wanted)
        best[gaps] = self.estimates(np.full(len(gaps), source), gaps).estimate
        best[~wanted] = np.nan
        order = np.argsort(best, kind="stable")[: min(NEAREST, np.count_nonzero(best > 0))]
        return self.pairs(source, order.tolist()) if len(order) else []

    def _measured(self, source: int) -> Floats:
        return self.links.to(np.array([source]))[:, 0].copy()

    def host_section(self, source: int) -> Section:
        row = self._measured(source)
        measured, history = (
            row[row > 0],
            history_plots(self.series, [source]) if self.series else [],
        )
        return Section(
            finding=f"{host(source)} was measured to {count(len(measured), 'host')}.",
            figures=(
                KeyFigure(label="Shortest RTT", value=duration(measured.min()), hint="measured"),
                KeyFigure(
                    label="Median RTT", value=duration(float(np.median(measured))), hint="measured"
                ),
                KeyFigure(label="Longest RTT", value=duration(measured.max()), hint="measured"),
            ),
            blocks=(*history, self._nearest_table(source, "nearest")),
        )

    def pair_section(self, source: int, target: int) -> Section:
        (pair,), ends = self.pairs(source, [target]), [source, target]
        by_consul = duration(self._by_consul(source, target))
        interval = f"80%: {duration(pair.low_ms)} to {duration(pair.high_ms)}"
        figures = (
            KeyFigure(label="Measured", value=duration(pair.measured_ms)),
            KeyFigure(label="netsuit's estimate", value=duration(pair.estimate_ms), hint=interval),
            KeyFigure(
                label="By coordinates", value=duration(pair.coordinates_ms), hint="an estimate"
            ),
            KeyFigure(label="Best relay", value=duration(pair.relay_ms), hint="two measured legs"),
            KeyFigure(label="Consul's estimate", value=by_consul, hint="from your dump"),
        )
        return Section(
            finding=_finding(pair, self.links.best_relay(source, target).rtt < np.inf),
            figures=tuple(figure for figure in figures if figure.value != NONE),
            blocks=(
                *(history_plots(self.series, ends) if self.series else ()),
                *(_directions(self.samples, ends) if self.samples else ()),
                self._nearest_table(source, "nearest"),
                self._nearest_table(target, "nearest-b"),
            ),
        )

    def _by_consul(self, source: int, target: int) -> float | None:
        if (keys := self.arrays.get("consul-pairs")) is None:
            return None
        key = pair_keys(np.array(source), np.array(target), self.links.hosts)
        at = min(int(keys.searchsorted(key)), len(keys) - 1)
        return float(self.arrays["consul-estimates"][at]) if keys[at] == key else None

    def _nearest_table(self, source: int, key: str) -> Table:
        pairs = self.nearest(source)
        times = ((label, [getattr(pair, name) for pair in pairs]) for name, label in TIMES.items())
        return Table.of(
            key,
            "Nearest hosts",
            f"The nearest to {host(source)} is {host(pairs[0].target)}"
            f"{'' if pairs[0].measured_ms else ', by estimate'}.",
            [
                ("Host", "host", [pair.target for pair in pairs]),
                *((label, "ms", tuple(ms)) for label, ms in times),
            ],
            "Low and high bound an 80% interval. An estimate of a measured pair may have seen that "
            "measurement. Above 1,000 hosts, a measured pair may have no estimate.",
        )


def _finding(pair: Pair, has_relay: bool) -> str:
    ends = f"{host(pair.source)} to {host(pair.target)}"
    if not pair.joined:
        return f"Nothing is known of the RTT from {ends}: no chain of measurements joins them."
    direct = f"takes {duration(pair.measured_ms)}" if pair.measured_ms else "was not measured"
    relay = "No relay is faster." if has_relay else "No host measured both ends."
    if pair.relay is not None:
        relay = f"Through {host(pair.relay)} it would take {duration(pair.relay_ms)}."
    return f"{ends} {direct}. {relay}"


def _known(value: float, digits: int = 4) -> float | None:
    return None if np.isnan(value) else float(f"{value:.{digits}g}")


def _directions(samples: Samples, ends: list[int]) -> list[Table]:
    """What was measured each way, if that says more than the pair's RTT."""
    both = samples.direction(*ends), samples.direction(*ends[::-1])
    rtt, jitter, sent, loss = np.array(both).T
    if not (sent.any() or (jitter >= 0).any() or abs(rtt[0] - rtt[1]) > 0):
        return []
    columns: Columns = [
        ("Sender", "host", ends),
        ("RTT", "ms", rtt),
        ("Jitter", "ms", jitter),
        ("Pings", "count", np.where(sent, sent, np.nan)),
        ("Lost", "share", loss),
    ]
    latest = " in its latest snapshot" * (samples.snapshot is not None)
    table = Table.of(
        "directions",
        "Each direction",
        f"What each of the two measured to the other{latest}.",
        [(label, kind, cells) for label, kind, cells in columns if not np.isnan(cells).all()],
        "The RTT is the median of the samples. Jitter is their standard deviation, or the one that "
        "the input states.",
    )
    return [table]


def history_plots(series: Series, hosts: list[int]) -> list[Plot]:
    """The RTT of a host or a pair over time, if it was ever measured, and its lost pings."""
    rtt, loss = series.trace(series.joining(*np.array(hosts)[:, None]))
    if not len(measured := np.flatnonzero(rtt > 0)):
        return []
    calendar, last = Calendar.of(dict(enumerate(series.times.tolist()))), int(measured[-1])
    finding = (
        f"{'Its RTT' if hosts[1:] else 'The median of its pairs'} was last {duration(rtt[last])}, "
        f"{calendar.moments[last]}. In {count(len(measured), 'snapshot')} it ran from "
        f"{duration(float(np.nanmin(rtt)))} to {duration(float(np.nanmax(rtt)))}."
    )
    axis = Axis(title="RTT (ms)" if hosts[1:] else "Median RTT (ms)", kind="ms")
    plots = [over_time("history", "History", finding, dict(enumerate(rtt)), calendar, axis)]
    if (loss > 0).any():
        worst = int(np.nanargmax(loss))
        finding = (
            f"It lost pings in {count(np.count_nonzero(loss > 0), 'snapshot')}, and most "
            f"{calendar.moments[worst]}: {percent(loss[worst])}."
        )
        plots.append(
            over_time("losses", "Lost pings", finding, dict(enumerate(loss)), calendar, LOSS)
        )
    return plots
