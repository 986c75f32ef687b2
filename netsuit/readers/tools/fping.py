"""The output of fping, in a file that is named after the host that ran it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from netsuit.network.errors import InputError
from netsuit.readers.measurements import Measurements, Ping, as_number, as_rtt
from netsuit.readers.times import parse_time

_MS = r"\d++(?:\.\d++)?"
_LINE = re.compile(
    # -D puts the time in front, and -A with -n the address behind. A spreadsheet may add quotes.
    r'^"?(?:\[(?P<stamp>[^\]\n]+)\] )?(?P<target>\S++(?: \([\da-fA-F.:]+\))?) +(?:'
    # -C ends with each target's RTTs.
    rf":(?P<rtts>(?: +(?:{_MS}|-))+) *$"
    # -c and -Q give statistics instead. Duplicates turn the loss into a return.
    rf"|: xmt/rcv/%\w+ = (?P<sent>\d+)/(?P<received>\d+)(?:.*min/avg/max = [\d.]+/(?P<mean>{_MS}))?"
    # Without -q, each ping has a line. So it has with -e, and with -e -a.
    rf"|(?:: \[\d+\], (?:\d+ bytes, )?|is (?:alive|unreachable)(?:.*\((?={_MS} ms))?"
    rf"|\((?={_MS} ms\) *$))(?:(?P<rtt>{_MS}) ms)?)"
    # -Q begins each interval with the time of day.
    r"|^\[[\d:]{8}\]$",
    re.M,
)
_SIGNATURE = re.compile(r"\S +(: xmt/rcv/%|: \[\d+\], |is alive|is unreachable)")
# Warnings, and the totals that -s adds at the end.
_ASIDE = re.compile(
    r"^.*(ICMP|duplicate for|not known|name resolution|No address|error while).*"
    r"|^ +\d+ targets$(?s:.*)",
    re.M,
)
_JSON_TOTALS, _JSON_KINDS = ("vSum", "summary"), ("vSum", "summary", "resp", "timeout", "intSum")
JSON_LINE = re.compile(rf'^\{{"(?:{"|".join(_JSON_KINDS)})": \{{.*"host": .*\}}\}}$', re.M)

# A line's pings of one target, and whether they are the total of a run.
_Line = tuple[Ping, bool]


def is_fping(start: str) -> bool:
    if _SIGNATURE.search(start) and _LINE.search(start):
        return True
    # "hosts : 40" may as well be a remark above a table.
    lines = [line for line in _ASIDE.sub("", start).splitlines() if line.strip()]
    return 2 * sum(bool(_LINE.match(line)) for line in lines) >= max(1, len(lines))


def read_fping(text: str, host: str) -> Measurements:
    found = _measurements(_lines(text, host))
    if " is alive" in text and not (found.samples.rtt > 0).any():
        raise InputError("This output of fping has no times. Run fping with -C 5, or with -e.")
    return found


def _lines(text: str, host: str) -> Iterator[_Line]:
    # The targets that this interval has listed. A second line for one is its total.
    listed: set[str] | None = None
    for stamp, target, rtts, sent, received, mean, rtt in _LINE.findall(text):
        time = parse_time(stamp) if stamp else None
        if not target:
            listed = set()
        elif rtts:
            yield (
                Ping(host, target, [None if ms == "-" else float(ms) for ms in rtts.split()]),
                True,
            )
        elif sent:
            ping = Ping(host, target, as_rtt(mean), None, float(sent), float(received), time)
            yield ping, listed is None or target in listed
            if listed is not None:
                listed.add(target)
        else:
            yield Ping(host, target, float(rtt) if rtt else None, None, 1, None, time), False


def is_fping_json(record: Any) -> bool:
    if not isinstance(record, dict) or len(record) != 1:
        return False
    [(kind, fields)] = record.items()
    return kind in _JSON_KINDS and isinstance(fields, dict) and isinstance(fields.get("host"), str)


def read_fping_json(records: Iterable[Any], host: str) -> Measurements:
    def line(record: Any) -> _Line:
        [(kind, fields)] = record.items()
        values = fields.get("values", fields.get("rtt", fields.get("rttAvg")))
        rtts = list(map(as_rtt, values)) if isinstance(values, list) else as_rtt(values)
        counts = as_number(fields.get("xmt")) or 1, as_number(fields.get("rcv"))
        time = parse_time(str(fields.get("timestamp", fields.get("time", ""))))
        return Ping(host, fields["host"].strip(), rtts, None, *counts, time), kind in _JSON_TOTALS

    return _measurements(map(line, filter(is_fping_json, records)))


def _measurements(lines: Iterable[_Line]) -> Measurements:
    """A total repeats the lines above it, and adds only the losses that those left out."""
    pings: list[Ping] = []
    lost: dict[str, float] = {}
    for ping, is_total in lines:
        if not is_total:
            lost[ping.target] = lost.get(ping.target, 0) + ping.lost
        if not is_total or ping.target not in lost:
            pings.append(ping)
        elif (further := ping.lost - lost.pop(ping.target)) > 0:
            pings.append(Ping(ping.source, ping.target, None, sent=further))
    spellings = {ping.target for ping in pings}
    ends = {each: each.removesuffix(")").partition(" (")[::2] for each in spellings if " (" in each}
    if ends:
        pings = [Ping(p.source, ends.get(p.target, [p.target])[0], *p[2:]) for p in pings]
    return Measurements.from_pings("fping output", pings, ends.values())
