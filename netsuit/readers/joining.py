"""Which names, in one file or in several, stand for the same host."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np

from netsuit.network.errors import InputError
from netsuit.network.hosts import Host, Hosts, as_in_dns, short_name
from netsuit.network.inspection import Note, counted
from netsuit.network.names import tidy
from netsuit.readers.measurements import HostIndex, Measurements
from netsuit.readers.names import as_address
from netsuit.readers.times import without_time

# From a name, as in DNS, to the name that its host goes by.
Renaming = dict[str, str]
# A node gains some with each new pod, and a host with each new address.
_MAX_ALIASES = 10


def renumber(
    parts: Sequence[Measurements], failed: Sequence[list[str]] = ()
) -> tuple[Hosts, list[Note]]:
    """Give all parts one numbering of hosts. Each has its other names and addresses as aliases.

    If the parts are what an outage left, `failed` has the `host_aliases` of each other file.
    """
    _check_comparable(parts)
    renamed = _by_address(parts)
    if any(part.aliases or part.probes for part in parts):
        targets = _targets(parts, renamed)
        renamed |= _by_probe(parts, targets) | _by_alias(parts, targets)
        if len(parts) == 1 and failed:
            renamed = _like_failed_hosts(parts[0], failed, targets) | renamed
        else:
            _check_guessed_sources(parts, targets | renamed)
        renamed |= _undated(parts, targets | renamed)
    if len(parts) == 1 and not (renamed or parts[0].probes or parts[0].addresses):
        return Hosts.named(parts[0].names), []
    # A matrix may have a host `db` and a host `DB`. Letter case then counts in every file.
    has_twins = any(_has_twins(part.names) for part in parts if part.samples.rtt.ndim > 1)
    index = HostIndex(str if has_twins else as_in_dns)
    matches: dict[str, str] = {}
    aliases: defaultdict[int, list[str]] = defaultdict(list)
    for part in parts:
        names = [_final(name, renamed) for name in part.names]
        matches |= {old: new for old, new in zip(part.names, names, strict=True) if old != new}
        part.samples.renumber(numbers := index.add(names))
        number_of = dict(zip(part.names, numbers.tolist(), strict=True))
        ids = ((probe.name, probe.name.removeprefix("probe ")) for probe in part.probes)
        old_names = ((name, name) for name in part.names if name in matches)
        for name, alias in sorted((*old_names, *part.addresses, *ids)):
            if name in number_of:
                aliases[number_of[name]].append(alias)
    shown = [f"{old} = {new}" for old, new in matches.items()]
    notes = counted("Names matched to targets by address or file name", shown)
    notes += counted("Spellings that differ between files", index.respelled)
    hosts = (Host(name, _latest(aliases[n], name)) for n, name in enumerate(index.names))
    return Hosts(tuple(hosts)), notes


def _latest(aliases: list[str], name: str) -> list[str]:
    distinct = [alias for alias in dict.fromkeys(reversed(aliases)) if alias != name]
    return sorted(distinct[:_MAX_ALIASES])


def _has_twins(names: list[str]) -> bool:
    return len(set(map(as_in_dns, names))) < len(names)


def _check_comparable(parts: Sequence[Measurements]) -> None:
    if len({len(part.names) for part in parts if not part.labelled}) > 1:
        raise InputError(
            "The matrices differ in size and have no host names, so their hosts cannot be "
            "matched. Label them, or read them one at a time."
        )
    if len({part.labelled for part in parts}) > 1:
        raise InputError(
            "Some files name their hosts and others do not, so the hosts cannot be matched. "
            "Label them all, or read them one at a time."
        )


def _by_address(parts: Sequence[Measurements]) -> Renaming:
    """An address and the names that files give it are one host, under the commonest name."""
    names: defaultdict[str, Counter[str]] = defaultdict(Counter)
    files: defaultdict[str, set[int]] = defaultdict(set)
    for file, part in enumerate(parts):
        for name, address in sorted({(name, at) for name, at in part.addresses if name != at}):
            names[address][name] += 1
            files[name].add(file)
    renamed: Renaming = {}
    for address, counts in names.items():
        # Hosts that one file tells apart are different, also if they have or had one address.
        listings = [file for name in counts for file in files[name]]
        is_shared = len(set(listings)) < len(listings)
        # Each host finds its own name at a loopback address.
        if not is_shared and not (len(counts) > 1 and _is_loopback(address)):
            [(commonest, _)] = counts.most_common(1)
            renamed |= {as_in_dns(name): commonest for name in (address, *counts)}
    return {name: _final(new, renamed) for name, new in renamed.items()}


def _is_loopback(name: str) -> bool:
    address = as_address(name)
    return bool(address and address.is_loopback)


def _final(name: str, renamed: Renaming) -> str:
    return renamed.get(as_in_dns(name), name)


def _targets(parts: Sequence[Measurements], renamed: Renaming) -> Renaming:
    """Each name by which a target is known."""
    names = {part.names[host] for part in parts for host in np.unique(part.samples.target).tolist()}
    return {as_in_dns(name): name for name in sorted(names)} | renamed


def _by_probe(parts: Sequence[Measurements], targets: Renaming) -> Renaming:
    """An Atlas anchor is both a probe and a target. Other probes may share its public address."""
    owners, sharers = defaultdict(set), defaultdict(set)
    for probe in {probe for part in parts for probe in part.probes}:
        owners[probe.own_address].add(probe.name)
        sharers[probe.public_address].add(probe.name)
    renamed: Renaming = {}
    for address, target in targets.items():
        if len(probes := owners[address] or sharers[address]) == 1:
            # A probe whose address changed is two targets.
            renamed[address] = renamed.setdefault(as_in_dns(min(probes)), target)
    return renamed


def _by_alias(parts: Sequence[Measurements], targets: Renaming) -> Renaming:
    """Sources that are targets without their domain, with one, or under a part of their name."""
    sources = {as_in_dns(name): known for part in parts for name, known in part.aliases.items()}
    of_sources, of_targets = _short_names(sources), _short_names(targets)
    known = {short: targets[name] for short, name in of_targets.items()} | targets
    renamed = {name: targets[short] for short, name in of_sources.items() if short in targets}
    renamed |= {name: known[name] for name in sources if name in known}
    # Where some sources are targets by their whole name, the others are different hosts.
    if renamed:
        return renamed
    # Reversed, so that the likeliest alias is the one that stays.
    return {
        name: known[alias]
        for name, aliases in sources.items()
        for alias in map(as_in_dns, reversed(aliases))
        if alias in known
    }


def _like_failed_hosts(
    part: Measurements, failed: Sequence[list[str]], targets: Renaming
) -> Renaming:
    """Nobody pings the last host left. If `fping_rome` is rome.lan, `fping_oslo` is oslo.lan."""
    known = {short: targets[name] for short, name in _short_names(targets).items()} | targets
    for source, aliases in product(part.aliases, failed):
        if alias := next((alias for alias in aliases if as_in_dns(alias) in known), None):
            before, _, after = aliases[0].partition(alias)
            host = source.removeprefix(before).removesuffix(after)
            if host and source == before + host + after:
                target = known[as_in_dns(alias)]
                domain = (
                    target[len(alias) :]
                    if short_name(as_in_dns(target)) == as_in_dns(alias)
                    else ""
                )
                return {as_in_dns(source): host + domain}
    return {}


def _undated(parts: Sequence[Measurements], known: Renaming) -> Renaming:
    """A source that is named after its file, and is no target, is the same host every night."""
    strays = (name for part in parts for name in part.aliases if as_in_dns(name) not in known)
    return {as_in_dns(old): new for old in strays if (new := without_time(old)) not in ("", old)}


def _short_names(names: Renaming | dict[str, list[str]]) -> dict[str, str]:
    """For each first label that only one name in a domain has, that name."""
    counts = Counter(map(short_name, names))
    return {short: name for name in names if (short := short_name(name)) and counts[short] == 1}


def _check_guessed_sources(parts: Sequence[Measurements], known: Renaming) -> None:
    """Hosts and plain numbers are RTTs only in a file that is named after a host."""
    strays = [part for part in parts if part.guessed and as_in_dns(part.names[0]) not in known]
    if strays and (len(strays) < len(parts) or len(parts) == 1):
        raise InputError(
            f"{tidy(strays[0].file)}: No RTTs were found. Nothing says whether its numbers are "
            "RTTs. Give it a header, such as 'target,rtt_ms' for RTTs or 'host,rack' for groups."
        )
