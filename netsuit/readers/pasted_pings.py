"""Reads a new host's pings: typed lines of a host and an RTT, or the output of ping or fping."""

import re
from collections import defaultdict
from statistics import median
from typing import NamedTuple

from netsuit.network.errors import InputError, attempt_all
from netsuit.network.hosts import Hosts
from netsuit.network.names import tidy
from netsuit.readers.tools import fping, ping

# A comma may be a decimal one, or part the host from its RTT. Only the hosts' names can tell.
_READINGS = [
    re.compile(rf"(.*[^\s,;:=])[\s,;:=]+({number}) ?(?:ms)?")
    for number in (r"\d+,\d+", r"\d+\.?\d*|\.\d+")
]
_MAYBE_THOUSANDS = re.compile(r"[1-9],\d{3}")
_MAX_LINE, _MAX_LINES, _MAX_PINGED = 300, 2000, 100
_SOURCE = "the new host"


class Pings(NamedTuple):
    """The median RTT in ms by host name, and the targets of a tool that gave none."""

    rtts: dict[str, float]
    unanswered: list[str]


def parse_pings(text: str, hosts: Hosts) -> Pings:
    lines = [*filter(None, map(str.strip, text.splitlines()))]
    if len(lines) > _MAX_LINES or sum(map(len, lines)) > _MAX_LINES * _MAX_LINE:
        raise InputError(f"Paste at most {_MAX_LINES:,} lines.")
    samples = _from_tool(lines, hosts)
    _check_count(len(samples or {name for line in lines for name, _ in _readings(line)[:1]}))
    # Typed lines may stand among a tool's.
    typed = [line for line in lines if not samples or _is_typed(line, hosts)]
    for name, ms in attempt_all(lambda line: _typed(line, hosts), typed):
        samples[name].append(ms)
    rtts = {name: median(times) for name, times in samples.items() if times}
    _check_count(len(rtts))
    if samples and not rtts:
        raise InputError("None of those pings was answered with an RTT.")
    attempt_all(hosts.find, rtts)
    return Pings(rtts, [name for name in samples if name not in rtts])


def _check_count(pinged: int) -> None:
    if pinged > _MAX_PINGED:
        raise InputError(
            f"Paste pings to at most {_MAX_PINGED} hosts. With more, upload them as a file "
            "together with the other measurements."
        )


def _from_tool(lines: list[str], hosts: Hosts) -> defaultdict[str, list[float]]:
    """The RTTs of each target. It is empty unless the lines are a tool's."""
    samples: defaultdict[str, list[float]] = defaultdict(list)
    text = "\n".join(line for line in lines if len(line) <= _MAX_LINE)
    is_fping = fping.is_fping(text)
    # `oslo : 12` is typed as well as fping's.
    if not (is_fping or ping.is_ping(text)) or all(_is_typed(line, hosts) for line in lines):
        return samples
    found = (fping.read_fping if is_fping else ping.read_ping)(text, _SOURCE)
    # A report may know a target only by its address.
    known = {name: address for name, address in found.addresses if hosts.matches(address)}
    for target, ms in zip(found.samples.target.tolist(), found.samples.rtt.tolist(), strict=True):
        name = found.names[target]
        name = name if hosts.matches(name, "short") else known.get(name, name)
        samples[name] += [ms] if ms > 0 else []
    return samples


def _readings(line: str) -> list[tuple[str, str]]:
    """Each as a name and a number."""
    found = (reading.fullmatch(line) for reading in _READINGS if len(line) <= _MAX_LINE)
    return [(tidy(each[1].strip('"')), each[2]) for each in found if each]


def _is_typed(line: str, hosts: Hosts) -> bool:
    return any(hosts.matches(name, "part") for name, _ in _readings(line))


def _typed(line: str, hosts: Hosts) -> tuple[str, float]:
    readings, shown = _readings(line), tidy(line)
    if not readings:
        raise InputError(f"“{shown}” is not a host followed by its RTT in ms.")
    whole = [each for each in readings if hosts.matches(each[0], "short")]
    # As in `East US 2`, whose number is no RTT.
    if hosts.matches(shown, "short" if whole else "part"):
        raise InputError(f"“{shown}” names a host. Put its RTT behind it, as in “{shown} 12 ms”.")
    fitting = whole or [each for each in readings if hosts.matches(each[0], "part")]
    (name, number), *others = fitting or readings[:1]
    if others or _MAYBE_THOUSANDS.fullmatch(number):
        raise InputError(f"The comma in “{shown}” is unclear. Write the RTT as in “= 12.5”.")
    hosts.find(name)
    return name, float(number.replace(",", "."))
