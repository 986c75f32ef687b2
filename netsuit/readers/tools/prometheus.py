"""Answers of Prometheus to `query` and `query_range`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from netsuit.network.arrays import Floats
from netsuit.network.errors import AmbiguousInputError, InputError, NoRttsError
from netsuit.network.hosts import as_in_dns
from netsuit.network.inspection import counted, note
from netsuit.network.names import listed
from netsuit.network.read_options import ReadOptions
from netsuit.network.samples import Samples
from netsuit.readers.measurements import NOBODY, HostIndex, Measurements
from netsuit.readers.quantities import choose_sheet
from netsuit.readers.roles import (
    host_candidates,
    names_rtt,
    rtt_candidates,
    rules_out_rtt,
)
from netsuit.readers.units import unit_in_name

_NAME = "__name__"
# Labels whose values are different figures of one ping.
_FIGURE_LABELS = ("phase", "quantile", "type")
# One round trip: the echo of ICMP, or the handshake of TCP.
_RTT_PHASES = (None, "rtt", "connect")
_CUMULATIVE = re.compile(r"_(total|sum|count|bucket|created)$")
_ENDPOINT = re.compile(r"(?:\w+://)?(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[^:/]+))(?::\d+)?(?:/.*)?")


@dataclass(frozen=True)
class _Series:
    labels: dict[str, str]
    # Each has a time and a value.
    samples: list[list[Any]]

    @property
    def metric(self) -> str:
        """Its name and the figure that it gives, as in `probe_icmp_duration_seconds rtt`."""
        return " ".join(self.labels[key] for key in (_NAME, *_FIGURE_LABELS) if key in self.labels)

    @property
    def may_be_rtt(self) -> bool:
        name = self.labels.get(_NAME, "")
        is_time = not name or unit_in_name(name) or names_rtt(name)
        is_other = _CUMULATIVE.search(name) or "le" in self.labels or rules_out_rtt(self.metric)
        return bool(is_time) and not is_other and self.labels.get("phase") in _RTT_PHASES


def is_prometheus(record: Any) -> bool:
    match record:
        case {"data": {"resultType": str()}} | {"status": "error", "errorType": str()}:
            return True
        # One series, as promtool and jq list them.
        case {"metric": dict(), "value": [_, _]} | {"metric": dict(), "values": list()}:
            return True
    return False


def read_prometheus(records: Iterable[Any], options: ReadOptions, host: str) -> Measurements:
    everything = [series for record in records for series in _series(record)]
    if not everything:
        raise NoRttsError("This answer of Prometheus has no series. Check the query and its time.")
    metrics = _rtt_metrics(everything)
    metric = choose_sheet(_likeliest(list(metrics), options), options, "metric")
    series = metrics[metric]
    labels = list(dict.fromkeys(key for one in series for key in one.labels if key != _NAME))
    source, target = _host_labels(series, labels, options)

    hosts = HostIndex(as_in_dns)
    sources = hosts.add(_hosts(series, source) if source else [host] * len(series))
    targets = hosts.add(_hosts(series, target))
    lengths = [len(one.samples) for one in series]
    times, values = (
        _numbers([pair[at] for one in series for pair in one.samples]) for at in (0, 1)
    )
    sources, targets = np.repeat(sources, lengths), np.repeat(targets, lengths)
    name = series[0].labels.get(_NAME, "")
    # blackbox_exporter gives a probe that failed an RTT of zero.
    answered = values > 0
    samples = Samples(sources, targets, np.where(answered, values, np.nan))
    samples.sent, samples.received = np.ones(len(values)), answered.astype(float)
    samples.time = times if np.isfinite(times).all() else None
    found = Measurements("Prometheus answer", hosts.names, samples, unit_in_name(name))
    found.titles = [name]
    found.keep(named := (sources != NOBODY) & (targets != NOBODY))

    found.notes += counted("Samples without a source or a target, skipped", int((~named).sum()))
    found.notes += counted("Series of other figures, skipped", len(everything) - len(series))
    if name == "probe_duration_seconds":
        text = "This metric times the whole probe, with its set-up and timeouts, and not one RTT."
        found.notes.append(note(text, suspicious=True))
    if metric:
        found.offer("sheet", metrics, metric)
    found.offer("target_column", labels, target)
    if source:
        found.offer("source_column", labels, source)
    return found


def _series(record: Any) -> Iterator[_Series]:
    match record:
        case {"status": "error"}:
            raise InputError(f"Prometheus refused the query: {listed([str(record.get('error'))])}.")
        case {"data": {"result": list(results)}}:
            for result in results:
                yield from _series(result)
        case {"metric": dict(labels), "value": [time, value]}:
            yield _Series(_text(labels), [[time, value]])
        case {"metric": dict(labels), "values": list(samples)}:
            pairs = [one for one in samples if isinstance(one, list) and len(one) == 2]
            yield _Series(_text(labels), pairs)


def _numbers(cells: list[Any]) -> Floats:
    text = pl.Series(list(map(str, cells)), dtype=pl.String)
    return text.cast(pl.Float64, strict=False).to_numpy(writable=True)


def _text(labels: dict[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in labels.items()}


def _rtt_metrics(everything: list[_Series]) -> dict[str, list[_Series]]:
    metrics = defaultdict(list)
    for series in everything:
        metrics[series.metric].append(series)
    usable = {metric: series for metric, series in metrics.items() if series[0].may_be_rtt}
    if not usable:
        raise InputError(
            f"Prometheus answered with {listed(metrics, most=3)}, which holds no RTTs. Query "
            'probe_icmp_duration_seconds{phase="rtt"}, or a quantile of a histogram of RTTs.'
        )
    return usable


def _likeliest(metrics: list[str], options: ReadOptions) -> list[str]:
    spelled = [metric.replace(" connect", " rtt") for metric in metrics]
    best = [] if options.sheet else [metrics[index] for index in rtt_candidates(spelled)]
    return best or metrics


def _host_labels(
    series: list[_Series], labels: list[str], options: ReadOptions
) -> tuple[str | None, str]:
    """The labels of the source and of the target. With no source, the file is named after it."""
    for option in "source_column", "target_column":
        if (given := getattr(options, option)) not in (None, *labels):
            raise _ask(f"There is no label {listed([given])}.", option, labels)
    named = ([labels[index] for index in found] for found in host_candidates(labels))
    source, target = (names[0] if len(names) == 1 else None for names in named)
    source, target = options.source_column or source, options.target_column or target
    # smokeping_prober calls its target `host`. `instance` is whichever end has no label.
    spare = [label for label in ("host", "instance") if label in set(labels) - {source, target}]
    target = target or (spare.pop(0) if spare else None)
    source = source or (spare.pop() if spare else None)
    if not target or source == target:
        raise _ask("It is unclear which label names the target host.", "target_column", labels)
    if not source and len({one.labels.get(target) for one in series}) < len(series):
        raise _ask("It is unclear which label names the source host.", "source_column", labels)
    return source, target


def _hosts(series: list[_Series], label: str) -> list[str]:
    """Without scheme, port and path, unless those tell the hosts apart."""
    endpoints = [one.labels.get(label, "") for one in series]
    matches = {endpoint: _ENDPOINT.fullmatch(endpoint) for endpoint in endpoints}
    hosts = {
        endpoint: match["ipv6"] or match["host"] if match else endpoint
        for endpoint, match in matches.items()
    }
    if len(set(hosts.values())) < len(hosts):
        return endpoints
    return [hosts[endpoint] for endpoint in endpoints]


def _ask(problem: str, option: str, labels: list[str]) -> AmbiguousInputError:
    return AmbiguousInputError(f"{problem} The labels are {listed(labels)}.", option, labels)
