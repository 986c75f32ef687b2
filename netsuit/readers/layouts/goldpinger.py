"""goldpinger's `/check_all`, with every pod's pings of every other, or one pod's `/check`."""

from collections.abc import Iterable, Iterator
from typing import Any

from netsuit.readers.measurements import Measurements
from netsuit.readers.notes import counted, note


def is_goldpinger(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    reports = _objects(document.get("responses", document.get("podResults")))
    return any("OK" in report or "HostIP" in report for _, report in reports)


def read_goldpinger(documents: Iterable[Any], host: str) -> Measurements:
    pings: list[tuple[str, str, float | None]] = []
    too_fast = 0
    for source, target, ping in _pings(documents, host):
        rtt = ping.get("response-time-ms")
        if ping.get("OK") is not True:
            # A failed ping gives its timeout as the response time.
            pings.append((source, target, None))
        elif isinstance(rtt, int | float) and 0 < rtt < 1e12:
            pings.append((source, target, rtt))
        else:
            too_fast += 1
    found = Measurements.from_pings("goldpinger results", pings)
    found.notes.append(
        note("goldpinger times HTTP requests in whole ms, which is more than an RTT.")
    )
    what = "Pings under 1 ms, for which goldpinger gives no time, treated as missing"
    found.notes += counted(what, too_fast, suspicious=True)
    return found


def _pings(documents: Iterable[Any], host: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for document in filter(is_goldpinger, documents):
        for source, report in _objects(document.get("responses", {host: {"response": document}})):
            response = report.get("response")
            # Early versions have no podResults level.
            results = response.get("podResults", response) if isinstance(response, dict) else None
            for target, ping in _objects(results):
                if target != source:
                    yield source, target, ping


def _objects(node: Any) -> list[tuple[str, dict[str, Any]]]:
    items = node.items() if isinstance(node, dict) else ()
    return [(key, value) for key, value in items if isinstance(value, dict)]
