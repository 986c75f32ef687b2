"""goldpinger's `/check_all`, with every pod's pings of every other, or one pod's `/check`."""

from collections.abc import Iterable, Iterator
from typing import Any

from netsuit.network.inspection import note
from netsuit.readers.measurements import Measurements, Ping, as_rtt


def is_goldpinger(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    reports = _objects(document.get("responses", document.get("podResults")))
    return any("OK" in report or "HostIP" in report for _, report in reports)


def read_goldpinger(documents: Iterable[Any], host: str) -> Measurements:
    pings: list[Ping] = []
    addresses, too_fast = set(), 0
    for source, report in _reports(documents, host):
        response = report.get("response")
        # Early versions have no podResults level.
        results = response.get("podResults", response) if isinstance(response, dict) else None
        for pod, fields in (source, report), *_objects(results):
            addresses |= {(pod, str(fields[key])) for key in ("PodIP", "HostIP") if fields.get(key)}
        for target, ping in _objects(results):
            if target == source:
                continue
            if ping.get("OK") is not True:
                # A failed ping gives its timeout as the response time.
                pings.append(Ping(source, target, None))
            elif rtt := as_rtt(ping.get("response-time-ms")):
                pings.append(Ping(source, target, rtt))
            else:
                too_fast += 1
    found = Measurements.from_pings("goldpinger results", pings, addresses)
    found.too_fast, found.whole_ms = too_fast, True
    found.notes.append(note("goldpinger times HTTP requests, which take longer than an RTT."))
    return found


def _reports(documents: Iterable[Any], host: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for document in filter(is_goldpinger, documents):
        yield from _objects(document.get("responses", {host: {"response": document}}))


def _objects(node: Any) -> list[tuple[str, dict[str, Any]]]:
    items = node.items() if isinstance(node, dict) else ()
    return [(key, value) for key, value in items if isinstance(value, dict)]
