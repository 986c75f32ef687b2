"""RIPE Atlas results, as the API and the daily dumps give them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from netsuit.errors import InputError
from netsuit.readers.measurements import Measurements
from netsuit.readers.notes import counted

Result = dict[str, Any]


def is_atlas(record: Any) -> bool:
    return (
        isinstance(record, dict)
        and "prb_id" in record
        and bool({"msm_id", "result"} & record.keys())
    )


def read_atlas(results: Iterable[Any]) -> Measurements:
    pings: list[tuple[str, str, float | None]] = []
    addresses: dict[str, dict[str, None]] = defaultdict(dict)
    others = 0
    for result in results:
        target = is_atlas(result) and (result.get("dst_addr") or result.get("dst_name"))
        if not target or result.get("type", "ping") != "ping":
            others += 1
            continue
        probe = f"probe {result['prb_id']}"
        addresses[probe] |= {str(result.get(key)): None for key in ("from", "src_addr")}
        pings += [(probe, str(target), rtt) for rtt in _replies(result)]
    if not pings:
        raise InputError("These RIPE Atlas results hold no pings. Download a ping measurement.")

    found = Measurements.from_pings("RIPE Atlas ping results", pings)
    # An anchor is both a probe and a target, and has to be one host.
    found.aliases = {probe: list(known) for probe, known in addresses.items()}
    found.notes += counted("Results other than pings, skipped", others)
    return found


def _replies(result: Result) -> list[float | None]:
    packets = result.get("result")
    if isinstance(packets, list):
        rtts = [one.get("rtt") for one in packets if isinstance(one, dict) and "dup" not in one]
    else:
        rtts = [result.get("avg", result.get("min"))]
    return [rtt if isinstance(rtt, int | float) and 0 < rtt < 1e12 else None for rtt in rtts]
