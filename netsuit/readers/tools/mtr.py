"""The reports of `mtr --json`. The last hop of each is its target, or a router that refused."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from netsuit.network.errors import InputError
from netsuit.network.hosts import Hosts, as_in_dns, short_name
from netsuit.network.inspection import Note, counted
from netsuit.readers.measurements import Measurements, Ping, as_number, as_rtt
from netsuit.readers.names import as_address


def is_mtr(record: Any) -> bool:
    match record:
        case {"report": {"mtr": dict()}}:
            return True
    return False


def read_mtr(records: Iterable[Any]) -> Measurements:
    pings: list[Ping] = []
    addresses, routers, unconfirmed = set(), set(), {}
    for record in filter(is_mtr, records):
        run, hubs = record["report"]["mtr"], record["report"].get("hubs")
        source, target = run.get("src"), run.get("dst")
        if not all(isinstance(host, str) and host for host in (source, target)):
            raise InputError("A report of mtr lacks its 'src' or its 'dst', which name the hosts.")
        hubs = [hub for hub in hubs if isinstance(hub, dict)] if isinstance(hubs, list) else []
        # Each has a name, an address or, with -b, both.
        hops = [str(hub.get("host")).removesuffix(")").split(" (") for hub in hubs]
        last, names = (hubs[-1], hops[-1]) if hubs else ({}, ["???"])
        hop, rtt = names[-1], as_rtt(last.get("Avg"))
        routers |= {each[-1] for each in hops} - {hop}
        if as_address(target) and as_address(hop):
            rtt = rtt if as_address(hop) == as_address(target) else None
        elif hop == "???":
            rtt = None
        elif rtt and not Hosts.named(names).matches(target, "short"):
            unconfirmed[len(pings)] = hop
        elif rtt and as_address(hop):
            addresses.add((target, hop))
        sent = as_number(last.get("Snt", run.get("tests"))) or 1
        received = round(sent * (1 - (as_number(last.get("Loss%")) or 0) / 100)) if rtt else 0
        jitter = as_number(last.get("StDev")) if received > 1 else None
        pings.append(Ping(source, target, rtt, jitter, sent, received))
    found = Measurements.from_pings("mtr reports", pings, addresses)
    found.routers, found.unconfirmed_hops = routers, unconfirmed
    # `src` is what the machine calls itself, which the others may not know it by.
    found.aliases = {source: [] for source in found.names[:1]}
    return found


def confirm_last_hops(parts: Sequence[Measurements]) -> list[Note]:
    """mtr does not say whether it arrived. Where names do not tell, the other reports may."""
    doubts = [
        (part, row, hop, part.names[part.samples.target[row]])
        for part in parts
        for row, hop in part.unconfirmed_hops.items()
    ]
    if not doubts:
        return []
    names = {part.names[host] for part in parts for host in np.unique(part.samples.source).tolist()}
    names |= {alias for part in parts for known in part.aliases.values() for alias in known}
    sources, routers = Hosts.named(names), {hop for part in parts for hop in part.routers}
    targets_at = defaultdict(set)
    for _, _, hop, target in doubts:
        targets_at[hop].add(short_name(target) or as_in_dns(target))
    targets = {part.names[host] for part in parts for host in part.samples.target.tolist()}
    # In a mesh, a host that is up has reports of its own.
    up = {target for target in targets if sources.matches(target, "short")} or targets
    taken, refused = {}, {}
    for part, row, hop, target in doubts:
        if target in up and hop not in routers and len(targets_at[hop]) == 1:
            taken[f"{hop} = {target}"] = not as_address(hop)
            part.addresses |= {(target, hop)} if as_address(hop) else set()
        else:
            refused[f"{hop} for {target}"] = True
            part.fail(row)
    return counted(
        "Last hops with another name than their target, taken to be that target",
        list(taken),
        suspicious=any(taken.values()),
    ) + counted(
        "Last hops that seem to be routers, counted as failed pings (to be sure, give mtr "
        "addresses and -n)",
        list(refused),
        suspicious=True,
    )
