"""RIPE Atlas results, as the API and the daily dumps give them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from netsuit.network.errors import InputError
from netsuit.network.inspection import Note, counted
from netsuit.network.read_options import ReadOptions
from netsuit.readers.measurements import Measurements, Ping, Probe, as_number, as_rtt

Result = dict[str, Any]


def is_atlas(record: Any) -> bool:
    return (
        isinstance(record, dict)
        and "prb_id" in record
        and bool({"msm_id", "result"} & record.keys())
    )


def read_atlas(results: Iterable[Any]) -> Measurements:
    pings: list[Ping] = []
    probes = set()
    others = 0
    for result in results:
        # The short names are those of firmware before 4460.
        target = is_atlas(result) and _first(result, "dst_addr", "addr", "dst_name", "name")
        if not target or not _is_ping(result):
            others += 1
            continue
        probe = f"probe {result['prb_id']}".removesuffix(".0")
        probes.add(Probe(probe, _first(result, "src_addr", "srcaddr"), _first(result, "from")))
        time = as_number(result.get("timestamp")) or None
        if replies := _replies(result):
            pings.append(Ping(probe, target, replies, time=time))
        else:
            counts = as_number(result.get("sent")) or 1, as_number(result.get("rcvd"))
            rtt = as_rtt(result.get("avg", result.get("min")))
            pings.append(Ping(probe, target, rtt, None, *counts, time))
    if not pings:
        raise InputError("These RIPE Atlas results hold no pings. Download a ping measurement.")

    found = Measurements.from_pings("RIPE Atlas ping results", pings)
    found.probes = probes
    found.notes += counted("Results other than pings, skipped", others)
    return found


def keep_one_ip_version(parts: Sequence[Measurements], options: ReadOptions) -> list[Note]:
    """IPv4 and IPv6 take different paths, and give each target two names."""
    pings: Counter[str] = Counter()
    versions = []
    for part in (part for part in parts if part.probes):
        version = np.where([":" in name for name in part.names], "6", "4")[part.samples.target]
        pings.update({each: int(np.count_nonzero(version == each)) for each in "46"})
        versions.append((part, version))
    kept = options.ip_version or ("6" if pings["6"] > pings["4"] else "4")
    other = "6" if kept == "4" else "4"
    if pings[other] and not pings[kept]:
        raise InputError(f"These results have no pings over IPv{kept}.")
    for part, version in versions if pings[other] else ():
        part.keep(version == kept)
        part.offer("ip_version", "46", kept)
    return counted(f"Pings over IPv{other}, left out in favour of IPv{kept}", pings[other])


def _first(result: Result, *keys: str) -> str:
    return str(next(filter(None, map(result.get, keys)), ""))


def _is_ping(result: Result) -> bool:
    """Firmware before 4460 gives no type."""
    if "type" in result:
        return result["type"] == "ping"
    return "avg" in result or "min" in result or any(_replies(result))


def _replies(result: Result) -> list[float | None]:
    packets = result.get("result")
    if not isinstance(packets, list):
        return []
    return [as_rtt(one.get("rtt")) for one in packets if isinstance(one, dict) and "dup" not in one]
