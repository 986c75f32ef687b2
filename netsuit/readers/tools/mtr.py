"""The reports of `mtr --json`. The last hop of each is its target."""

from collections.abc import Iterable
from typing import Any

from netsuit.network.errors import InputError
from netsuit.network.hosts import as_in_dns
from netsuit.network.inspection import counted
from netsuit.readers.measurements import Measurements, Ping, as_rtt
from netsuit.readers.names import as_address


def is_mtr(record: Any) -> bool:
    match record:
        case {"report": {"mtr": dict()}}:
            return True
    return False


def read_mtr(records: Iterable[Any]) -> Measurements:
    pings: list[Ping] = []
    addresses, unconfirmed = set(), []
    for record in filter(is_mtr, records):
        report = record["report"]
        source, target = report["mtr"].get("src"), report["mtr"].get("dst")
        if not all(isinstance(host, str) and host for host in (source, target)):
            raise InputError("A report of mtr lacks its 'src' or its 'dst', which name the hosts.")
        names, rtt = _last_hop(report.get("hubs"))
        address = next(filter(as_address, names), None)
        if address and as_address(target) and as_address(address) != as_address(target):
            rtt = None
        elif rtt and address:
            addresses.add((target, address))
        elif rtt and as_in_dns(target).split(".")[0] != as_in_dns(names[0]).split(".")[0]:
            unconfirmed.append(f"{names[0]} = {target}")
        pings.append(Ping(source, target, rtt))
    found = Measurements.from_pings("mtr reports", pings, addresses)
    # `src` is what the machine calls itself, which the others may not know it by.
    found.aliases = {source: [] for source in found.names[:1]}
    what = "Last hops with another name than their target, taken to be that target"
    found.notes += counted(what, unconfirmed, suspicious=True)
    return found


def _last_hop(hubs: Any) -> tuple[list[str], float | None]:
    """Its name, its address or, with -b, both; and its mean RTT if it answered."""
    match hubs:
        case [*_, {"host": str(host), "Avg": mean}] if host != "???":
            return host.removesuffix(")").split(" ("), as_rtt(mean)
    return [], None
