"""goldpinger's `/check_all`, with every pod's pings of every other, or one pod's `/check`."""

from collections.abc import Iterable
from typing import Any

from netsuit.network.inspection import note
from netsuit.readers.measurements import Measurements, Ping, as_rtt
from netsuit.readers.times import parse_time


def is_goldpinger(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    reports = _objects(document.get("responses", document.get("podResults")))
    return any("OK" in report or "HostIP" in report for _, report in reports)


def read_goldpinger(documents: Iterable[Any], host: str) -> Measurements:
    """Its hosts are nodes, which outlast their pods."""
    pings: list[Ping] = []
    addresses = set()
    for document in filter(is_goldpinger, documents):
        results, pods = [], []
        for source, report in _objects(document.get("responses", {host: {"response": document}})):
            response = report.get("response")
            # Early versions have no podResults level.
            pinged = response.get("podResults", response) if isinstance(response, dict) else None
            pods += [(source, report), *_objects(pinged)]
            results += [(source, target, ping) for target, ping in _objects(pinged)]
        nodes = _nodes(pods)
        addresses |= {(node, name) for name, node in nodes.items()}
        named = (
            (nodes.get(one, one), nodes.get(other, other), ping) for one, other, ping in results
        )
        results = [(source, target, ping) for source, target, ping in named if source != target]
        # An answer has the latest ping of each pair, so it is one moment.
        time = parse_time(max((str(ping.get("PingTime", "")) for *_, ping in results), default=""))
        for source, target, ping in results:
            # A failed ping gives its timeout as the response time, and one under 1 ms gives none.
            answered = ping.get("OK") is True
            rtt = as_rtt(ping.get("response-time-ms")) if answered else None
            pings.append(Ping(source, target, rtt, received=int(answered), time=time))
    found = Measurements.from_pings("goldpinger results", pings, addresses)
    found.whole_ms = True
    found.notes.append(note("goldpinger times HTTP requests, which take longer than an RTT."))
    return found


def _nodes(pods: list[tuple[str, dict[str, Any]]]) -> dict[str, str]:
    """The host of each pod's name and address. In a cluster of one node, that is the pod."""
    nodes = {pod: str(fields["HostIP"]) for pod, fields in pods if fields.get("HostIP")}
    nodes = nodes if len(set(nodes.values())) > 1 or len(nodes) == 1 else {}
    addressed = ((pod, fields["PodIP"]) for pod, fields in pods if fields.get("PodIP"))
    return nodes | {str(address): nodes.get(pod, pod) for pod, address in addressed}


def _objects(node: Any) -> list[tuple[str, dict[str, Any]]]:
    items = node.items() if isinstance(node, dict) else ()
    return [(key, value) for key, value in items if isinstance(value, dict)]
