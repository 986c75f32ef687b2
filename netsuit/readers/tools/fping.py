"""The output of fping, in a file that is named after the host that ran it."""

import re
from collections.abc import Iterable
from typing import Any

from netsuit.network.errors import InputError
from netsuit.readers.measurements import Measurements, Ping, as_rtt

_RTT = r"\d+(?:\.\d+)?"
# -D puts the time in front, and -A with -n puts the address behind. A spreadsheet may add quotes.
_TARGET = r'^"?(?:\[[^\]\n]+\] )?(\S+)(?: \(([\da-fA-F.:]+)\))? +'
# Each pattern finds a target, its address and its RTTs. -C ends with one line for each target.
_SAMPLES = re.compile(rf"{_TARGET}:((?: +(?:{_RTT}|-))+) *$", re.M)
# -c gives statistics instead. Duplicates turn the loss into a return, and -o adds an outage.
_STATISTICS = re.compile(
    rf"{_TARGET}: xmt/rcv/%(?:loss|return) = (?:.*min/avg/max = [\d.]+/({_RTT})/)?", re.M
)
# Without -q, standard output has a line for each reply.
_REPLY = re.compile(rf"{_TARGET}: \[\d+\], (?:\d+ bytes, ({_RTT}) ms)?", re.M)
# -e, and -e with -a.
_ELAPSED = re.compile(rf"{_TARGET}is (?:alive|unreachable)(?:.*\(({_RTT}) ms\))?", re.M)
_ONLY_ALIVE = re.compile(rf"{_TARGET}\(({_RTT}) ms\) *$", re.M)
_WARNING = re.compile(r"ICMP|duplicate for|not known|name resolution|No address|error while")
# What -s adds at the end.
_TOTALS = re.compile(r"^ +\d+ targets$", re.M)

# The fields with the RTTs of each kind of line from -J, the fullest kind first.
_JSON_FIELDS = {
    "vSum": "values",
    "resp": "rtt",
    "timeout": "rtt",
    "summary": "rttAvg",
    "intSum": "rttAvg",
}
JSON_LINE = re.compile(rf'^\{{"(?:{"|".join(_JSON_FIELDS)})": \{{.*"host": .*\}}\}}$', re.M)


def is_fping(start: str) -> bool:
    if any(pattern.search(start) for pattern in (_STATISTICS, _REPLY, _ELAPSED)):
        return True
    # "hosts : 40" may as well be a remark above a table.
    results = _TOTALS.split(start)[0]
    lines = [line for line in results.splitlines() if line.strip() and not _WARNING.search(line)]
    return 2 * len(_SAMPLES.findall(results) or _ONLY_ALIVE.findall(results)) >= max(1, len(lines))


def read_fping(text: str, host: str) -> Measurements:
    lines = _SAMPLES.findall(text) + (_STATISTICS.findall(text) if "xmt/rcv" in text else [])
    lines = lines or _REPLY.findall(text) or _ELAPSED.findall(text) + _ONLY_ALIVE.findall(text)
    if " is alive" in text and not any(rtts for _, _, rtts in lines):
        raise InputError("This output of fping has no times. Run fping with -C 5, or with -e.")
    pings = [
        Ping(host, target, None if sample == "-" else float(sample))
        for target, _, samples in lines
        for sample in samples.split() or "-"
    ]
    addresses = {(target, address) for target, address, _ in lines if address}
    return Measurements.from_pings("fping output", pings, addresses)


def is_fping_json(record: Any) -> bool:
    if not isinstance(record, dict) or len(record) != 1:
        return False
    [(kind, fields)] = record.items()
    return kind in _JSON_FIELDS and isinstance(fields, dict) and isinstance(fields.get("host"), str)


def read_fping_json(records: Iterable[Any], host: str) -> Measurements:
    pings: dict[str, list[Ping]] = {field: [] for field in _JSON_FIELDS.values()}
    addresses = set()
    for record in filter(is_fping_json, records):
        [(kind, fields)] = record.items()
        target, _, address = fields["host"].strip().removesuffix(")").partition(" (")
        addresses |= {(target, address)} if address else set()
        rtts = fields.get(field := _JSON_FIELDS[kind])
        samples = rtts if isinstance(rtts, list) else [rtts]
        pings[field] += [Ping(host, target, as_rtt(sample)) for sample in samples]
    # A summary repeats the replies above it.
    fullest = next(filter(None, pings.values()), [])
    return Measurements.from_pings("fping output", fullest, addresses)
