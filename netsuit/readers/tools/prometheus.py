"""Answers of Prometheus to `query` and `query_range`, and the export of VictoriaMetrics."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from netsuit.network.arrays import Floats
from netsuit.network.errors import AmbiguousInputError, EmptyFileError, InputError
from netsuit.network.hosts import as_in_dns
from netsuit.network.inspection import counted, note
from netsuit.network.names import listed
from netsuit.network.read_options import ReadOptions
from netsuit.network.samples import Samples
from netsuit.readers.measurements import NOBODY, HostIndex, Measurements, as_number
from netsuit.readers.quantities import choose_sheet
from netsuit.readers.roles import (
    host_candidates,
    names_rtt,
    rtt_candidates,
    rules_out_rtt,
)
from netsuit.readers.units import unit_in_name

_NAME, _SUCCESS = "__name__", "probe_success"
# Labels whose values are different figures of one ping.
_FIGURE_LABELS = ("phase", "quantile", "type")
_POINTS = ("value", "values", "histogram", "histograms")
_CUMULATIVE = ("_total", "_sum", "_count", "_bucket", "_created")
_ENDPOINT = re.compile(r"(?:\w+://)?(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[^:/]+))(?::\d+)?(?:/.*)?")


class _Series(NamedTuple):
    labels: dict[str, str]
    times: Floats
    values: Floats


def is_prometheus(record: Any) -> bool:
    match record:
        case {"data": {"resultType": str()}} | {"status": "error", "errorType": str()}:
            return True
        # One series, as promtool and jq list them.
        case {"metric": dict()}:
            return any(isinstance(record.get(key), list) for key in _POINTS)
    return False


def read_prometheus(records: Iterable[Any], options: ReadOptions, host: str) -> Measurements:
    everything: list[_Series] = []
    warnings: list[str] = []
    for record in records:
        everything += _series(record, warnings)
    if not everything:
        raise EmptyFileError(
            "This answer of Prometheus has no series. Check the query and its time."
        )
    # The user has settled these, and `select_rows` will pick their values.
    selected = {
        term.partition("=")[0].strip().lower() for term in (options.select or "").split(",")
    }
    metrics = _rtt_metrics(everything, selected)
    metric = choose_sheet(_likeliest(list(metrics), options), options, "metric")
    series = _with_failures(metrics[metric], everything)
    skipped = sum(one.labels.get(_NAME) != _SUCCESS for one in everything) - len(metrics[metric])
    keys = dict.fromkeys(key for one in series for key in one.labels)
    labels = {key: [one.labels.get(key, "") for one in series] for key in keys}
    free = {key: labels[key] for key in keys if key.lower() not in {_NAME, *selected}}
    source, target = _host_labels(free, options)

    hosts = HostIndex(as_in_dns)
    owner = np.repeat(np.arange(len(series)), [len(one.times) for one in series])
    sources = hosts.add(_hosts(series, source) if source else [host] * len(series))[owner]
    targets = hosts.add(_hosts(series, target))[owner]
    times = np.concatenate([one.times for one in series])
    values = np.concatenate([one.values for one in series])
    name = series[0].labels.get(_NAME, "")
    # blackbox_exporter gives a probe that failed an RTT of zero.
    answered = values > 0
    samples = Samples(sources, targets, np.where(answered, values, np.nan))
    samples.sent, samples.received = np.ones(len(values)), answered.astype(float)
    samples.time = times if np.isfinite(times).all() else None
    found = Measurements("Prometheus answer", hosts.names, samples, unit_in_name(name))
    found.titles = [name]
    for key in (key for key in keys if key not in (source, target)):
        found.labels[key] = pl.Series(labels[key], dtype=pl.Categorical).gather(owner)
    found.keep(named := (sources != NOBODY) & (targets != NOBODY))

    found.notes += counted("Samples without a source or a target, skipped", int((~named).sum()))
    found.notes += counted("Series of other figures, skipped", skipped)
    if warnings:
        text = "The server warned that its answer may be incomplete or wrong."
        found.notes.append(note(text, dict.fromkeys(warnings), suspicious=True))
    if name == "probe_duration_seconds":
        text = "This metric times the whole probe, with its set-up and timeouts, and not one RTT."
        found.notes.append(note(text, suspicious=True))
    if metric:
        found.offer("sheet", metrics, metric)
    varying = [key for key in free if len(set(free[key])) > 1 or key in (source, target)]
    found.offer("target_column", varying, target)
    if source:
        found.offer("source_column", varying, source)
    return found


def _series(record: Any, warnings: list[str]) -> Iterator[_Series]:
    match record:
        case {"status": "error"}:
            raise InputError(f"Prometheus refused the query: {listed([str(record.get('error'))])}.")
        case {"data": {"result": list(results)}}:
            warnings += map(str, _list(record.get("warnings")))
            warnings += ["isPartial"] if record.get("isPartial") else []
            for result in results:
                yield from _series(result, warnings)
        case {"metric": dict(metric)}:
            labels = {key: str(value) for key, value in metric.items()}
            if "timestamps" in record:
                # The export of VictoriaMetrics, whose times are in ms.
                columns = _list(record["timestamps"]), _list(record.get("values"))
                times, values = _columns(zip(*columns, strict=False))
                yield _Series(labels, times / 1000, values)
            elif "histogram" in record and _NAME in labels:
                raise InputError(
                    f"The histogram {listed([labels[_NAME]])} counts all replies since its prober "
                    "started, so one instant of it does not tell the present RTT. Query its rate, "
                    "as in rate(NAME[10m]), or a range of it."
                )
            elif points := _points(record, "histogram"):
                yield _histogram_means(labels, points)
            else:
                yield _Series(labels, *_columns(_points(record, "value")))


def _histogram_means(labels: dict[str, str], points: list[Any]) -> _Series:
    """The sum over the count, which is exact where the buckets are not."""
    points = [(t, h.get("sum"), h.get("count")) for t, h in points if isinstance(h, dict)]
    times, sums, counts = _columns(points, 3)
    if _NAME in labels:
        # No rate was taken, so each point counts all replies since the prober last started.
        grew = np.diff(counts) > 0
        times, sums, counts = times[1:][grew], np.diff(sums)[grew], np.diff(counts)[grew]
    return _Series(labels, times, sums / np.where(counts > 0, counts, np.nan))


def _points(record: dict[str, Any], key: str) -> list[Any]:
    """Each is a time and a figure. An instant has one, and a range has them under the plural."""
    points = _list(record.get(f"{key}s")) or [record.get(key)]
    return [point for point in points if isinstance(point, list) and len(point) == 2]


def _columns(rows: Iterable[Sequence[Any]], width: int = 2) -> Floats:
    cells = list(chain.from_iterable(rows))
    try:
        numbers = np.array(list(map(float, cells)))
    except TypeError, ValueError, OverflowError:
        numbers = np.array(list(map(as_number, cells)), float)
    return numbers.reshape(-1, width).T


def _list(node: Any) -> list[Any]:
    return node if isinstance(node, list) else []


def _rtt_metrics(everything: list[_Series], selected: set[str]) -> dict[str, list[_Series]]:
    """By name and figure, as in `probe_icmp_duration_seconds rtt`."""
    keys = [_NAME, *(key for key in _FIGURE_LABELS if key not in selected)]
    metrics = defaultdict(list)
    for series in everything:
        metrics[" ".join(series.labels[key] for key in keys if key in series.labels)].append(series)

    def may_be_rtt(metric: str, labels: dict[str, str]) -> bool:
        name = labels.get(_NAME, "")
        # HTTP's `connect` is TCP's handshake. That of DNS only opens a socket.
        is_dns = name.startswith("probe_dns_") if name else "request" in metrics
        round_trips = None, "rtt", "request" if is_dns else "connect"
        is_round_trip = "phase" in selected or labels.get("phase") in round_trips
        is_time = not name or unit_in_name(name) or names_rtt(name)
        is_other = name.endswith(_CUMULATIVE) or "le" in labels or rules_out_rtt(metric)
        return bool(is_time) and is_round_trip and not is_other

    usable = {key: series for key, series in metrics.items() if may_be_rtt(key, series[0].labels)}
    if not usable:
        raise InputError(
            f"Prometheus answered with {listed(metrics, most=3)}, which holds no RTTs. Query "
            'probe_icmp_duration_seconds{phase="rtt"}, or the rate of a histogram\'s sum over '
            "the rate of its count. To read another phase, select it by its label."
        )
    return usable


def _with_failures(series: list[_Series], everything: list[_Series]) -> list[_Series]:
    """Where `probe_success` is 0, the probe has no RTT, whatever time it took to fail."""
    figure = {
        key: value for key, value in series[0].labels.items() if key in (_NAME, *_FIGURE_LABELS)
    }

    def probe(one: _Series) -> frozenset[tuple[str, str]]:
        return frozenset(label for label in one.labels.items() if label[0] not in (_NAME, *figure))

    failures: defaultdict[frozenset[tuple[str, str]], list[float]] = defaultdict(list)
    for one in everything:
        if one.labels.get(_NAME) == _SUCCESS and (one.values == 0).any():
            failures[probe(one)] += one.times[one.values == 0].tolist()
    if not failures:
        return series
    kept = [(one, ~np.isin(one.times, failures.get(probe(one), []))) for one in series]
    return [_Series(one.labels, one.times[rows], one.values[rows]) for one, rows in kept] + [
        _Series(dict(sorted(labels)) | figure, np.array(times), np.zeros(len(times)))
        for labels, times in failures.items()
    ]


def _likeliest(metrics: list[str], options: ReadOptions) -> list[str]:
    spelled = [each.replace(" connect", " rtt").replace(" request", " rtt") for each in metrics]
    best = [] if options.sheet else [metrics[index] for index in rtt_candidates(spelled)]
    return best or metrics


def _host_labels(labels: dict[str, list[str]], options: ReadOptions) -> tuple[str | None, str]:
    """The labels of the source and of the target. With no source, the file is named after it."""
    keys = list(labels)
    varying = [key for key in keys if len(set(labels[key])) > 1]
    for option in "source_column", "target_column":
        if (given := getattr(options, option)) not in (None, *keys):
            raise _ask(f"There is no label {listed([given])}.", option, varying)
    named = ([keys[index] for index in found] for found in host_candidates(keys))
    source, target = (names[0] if len(names) == 1 else None for names in named)
    source, target = options.source_column or source, options.target_column or target
    # smokeping_prober calls its target `host`. `instance` is whichever end has no label.
    spare = [key for key in ("host", "instance") if key in set(keys) - {source, target}]
    target = target or (spare.pop(0) if spare else None)
    source = source or (spare.pop() if spare else None)
    if not target or source == target:
        others = [key for key in varying if key != source]
        raise _ask("It is unclear which label names the target host.", "target_column", others)
    # A source tells apart the series of one target.
    targets = labels[target]
    rivals = [k for k in varying if len({*zip(targets, labels[k], strict=True)}) > len({*targets})]
    if rivals and not source:
        problem = (
            "It is unclear which label names the source host. If none does, and the file is named "
            "after it, select one value of each."
        )
        raise _ask(problem, "source_column", rivals)
    return source, target


def _hosts(series: list[_Series], label: str) -> list[str]:
    """Without scheme, port and path, unless those tell the hosts of one job apart."""
    endpoints = [one.labels.get(label, "") for one in series]
    matches = {endpoint: _ENDPOINT.fullmatch(endpoint) for endpoint in set(endpoints)}
    hosts = [m["ipv6"] or m["host"] if (m := matches[each]) else each for each in endpoints]
    jobs = [one.labels.get("job") for one in series]
    are_distinct = len({*zip(jobs, hosts, strict=True)}) == len(
        {*zip(jobs, endpoints, strict=True)}
    )
    return hosts if are_distinct else endpoints


def _ask(problem: str, option: str, labels: list[str]) -> InputError:
    if not labels:
        return InputError(f"{problem} Keep the labels of both hosts in the query.")
    return AmbiguousInputError(f"{problem} The labels are {listed(labels)}.", option, labels)
