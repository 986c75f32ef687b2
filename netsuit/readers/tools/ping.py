"""The output of ping, in a file named after the source. Lines are known by shape, not by words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import itemgetter

from netsuit.network.errors import InputError
from netsuit.readers.measurements import Measurements, Ping, as_number
from netsuit.readers.tables.cells import Kind, kind_of
from netsuit.readers.times import parse_time

_MS = r"\d+(?:[.,]\d+)?"
_IP = r"\d+(?:\.\d+){3}|[\da-f]*:[\da-f]*:[\w.:%-]*?"
_SIGNATURE = re.compile(
    r"^PING6?[ (].*\d|^Pinging \S+ .*\d|^--- .*\b[Pp]ing\b.* ---$|^Ping statistics for "
    r"|\d bytes from .*=\d|^Reply from |icmp_seq=\d+ ttl=|[=<]\d+ ?\S+ TTL=\d+$",
    re.M,
)
# `PING name (address)`, `PING name(reverse name (address))`, or `PING6(…) source --> address`.
_START = re.compile(rf"PING(?: (?P<name>[^\s(]+)|6)(?:.*?(?:\(|--> )(?P<address>{_IP})(?:\)|$))?")
_REPLY = re.compile(
    rf" (?:(?P<name>\S++) \()?(?P<address>{_IP}|(?<=from )[\w.-]+)\)?\s?[:,]? "
    r"(?:\w*[sr]eq=(?P<number>\d{1,9}) )?(?:[^\s=]++=\d++ (?=\S+[=<]))*"
    rf"[^\s=<]++(?:<|=(?P<rtt>{_MS}) ?(?:ms|[^ -~]))"
)
# Above the counts: `--- name ping statistics ---`. Windows has such a line above the replies too.
_HEADING = re.compile(
    rf"--- (?P<words>.+) ---$|.*? (?:(?P<name>\S+) \[)?(?P<address>{_IP})\]?(?:\s.*)?:$"
)
_COUNTS = re.compile(r"\D*(\d{1,12})[^\d,，]*[,，]\D*(\d{1,12})\s?\D")
_STATISTICS = re.compile(rf"= *{_MS}/(?P<mean>{_MS})/{_MS}(?:/(?P<jitter>{_MS}))?")
# The same beside its hosts. With no label, only mdev tells it from a date.
_SUMMARY = re.compile(
    r"(?:(?P<label>(?:rtt |round-trip )?min/avg/max\S* ?=) *|(?<![\d.]))"
    r"[\d.]+/(?P<mean>\d+(?:\.\d+)?)/[\d.]+(?:/(?P<jitter>[\d.]+|nan)|(?(label)|(?!)))"
    r"(?: ?ms\b)?(?:, pipe \d+)?(?:, ipg/ewma \S+ ms)?"
)


@dataclass
class _Run:
    """One call of ping. Each reply has its sequence number, its RTT if timed, and its stamp."""

    target: str
    address: str | None
    replies: list[tuple[int, float | None, float | None]] = field(default_factory=list)
    sent: int | None = None
    received: int = 0
    mean: float | None = None
    jitter: float | None = None
    time: float | None = None

    def pings(self, source: str) -> Iterator[Ping]:
        # Windows counts a router's refusal as received, so replies have the last word.
        received = len(self.replies) or (self.received if self.mean else 0)
        # The replies have three digits, so mdev is finer, but it cannot be parted by time.
        jitter = self.jitter if received > 1 and not self.time else None
        if self.mean and not self.replies:
            sent = max(self.sent or 0, received)
            yield Ping(source, self.target, self.mean, jitter, sent, received, self.time)
            return
        for time, replies in groupby(self.replies, itemgetter(2)):
            yield Ping(source, self.target, [rtt for _, rtt, _ in replies], jitter, 1, 1, time)
        lost = float("inf") if self.sent is None else self.sent - received
        # Gaps in the sequence say when pings were lost, also in a run that was cut short.
        for (before, _, start), (after, _, end) in pairwise(self.replies):
            if (gap := min(after - before - 1, lost)) > 0:
                lost -= gap
                time = (start + end) / 2 if start and end else None
                yield Ping(source, self.target, None, sent=gap, time=time)
        if self.sent and lost > 0:
            yield Ping(source, self.target, None, sent=lost, time=self.time)


def is_ping(start: str) -> bool:
    lines = [line for line in start.splitlines() if line.strip()]
    summaries = sum(bool(_SUMMARY.search(line)) for line in lines if line.count("/") > 1)
    return bool(_SIGNATURE.search(start)) or 2 * summaries >= max(1, len(lines))


def read_ping(text: str, host: str) -> Measurements:
    transcript = _Transcript(host)
    for line in filter(None, map(str.strip, text.split("\n"))):
        transcript.read(line)
    runs = transcript.runs
    pings = [ping for run in runs for ping in run.pings(host)] + transcript.summaries
    if not any(ping.rtt or ping.received for ping in pings) and "ttl=" in text.lower():
        raise InputError(
            "The replies of ping have no times that can be read, perhaps as they are in another "
            "language. Run it with LC_ALL=C, or on Windows in English."
        )
    addresses = {(run.target, run.address) for run in runs if run.address}
    found = Measurements.from_pings("ping output", pings, addresses)
    found.whole_ms = "TTL=" in text or "Reply from" in text or "<1" in text
    return found


class _Transcript:
    """Follows runs of ping, whose lines may be mixed if they ran at the same time."""

    def __init__(self, source: str) -> None:
        self.runs: list[_Run] = []
        self.summaries: list[Ping] = []
        self._source = source
        # By name and by address, until their counts have come.
        self._open: dict[str | None, _Run] = {}
        self._nameless: _Run | None = None
        self._ending: _Run | None = None

    def read(self, line: str) -> None:
        time = None
        if line.startswith("[") and (time := parse_time(line[1:].partition("] ")[0])):
            line = line.partition("] ")[2]
        ending = self._ending
        if reply := ("=" in line or "<" in line) and _REPLY.search(line):
            name, address, number, rtt = reply.groups()
            run = self._open.get(address) or self._begin(name, address)
            if "DUP" not in line:
                run.replies.append(
                    (int(number or 0), float(rtt.replace(",", ".")) if rtt else None, time)
                )
            run.time = time
        elif (start := _START.match(line)) and any(start.groups()):
            run = self._begin(start["name"], start["address"])
            self._nameless = None if start["name"] else run
        elif heading := line.endswith(("-", ":")) and _HEADING.match(line):
            self._ending = self._headed(heading)
        elif ending and ending.sent is None and (counts := _COUNTS.match(line)):
            ending.sent, ending.received = map(int, counts.groups())
            self._open.pop(ending.target, None)
            self._open.pop(ending.address, None)
        elif ending and ending.received and (statistics := _STATISTICS.search(line)):
            ending.mean, ending.jitter = _ms(statistics["mean"]), _ms(statistics["jitter"])
            self._ending = None
        elif "/" in line and (summary := _SUMMARY.search(line)):
            self.summaries.append(_beside_its_hosts(summary, self._source))
        elif time and self.runs:
            # An error, or the "no answer yet" of -O.
            self.runs[-1].time = time

    def _begin(self, name: str | None, address: str | None) -> _Run:
        self.runs.append(run := _Run(name or address or "", address))
        self._open[run.target] = self._open[address or run.target] = run
        return run

    def _headed(self, heading: re.Match[str]) -> _Run:
        if address := heading["address"]:
            return self._open.get(address) or self._begin(heading["name"], address)
        words = heading["words"].split() or [""]
        if run := self._nameless:
            # ping6 names its target only here.
            run.target, self._nameless = words[0], None
        return (
            run
            or next(filter(None, map(self._open.get, words)), None)
            or self._begin(words[0], None)
        )


def _beside_its_hosts(summary: re.Match[str], source: str) -> Ping:
    """A script has put the target, or both hosts, beside ping's last line. It has no counts."""
    before, after = summary.string[: summary.start()], summary.string[summary.end() :]
    words = re.split(
        r"->|[\s,;|=]", f"{before.rstrip().removesuffix(':')} {after.removeprefix(':')}"
    )
    hosts = [word for word in words if word.strip(":") and kind_of(word) is not Kind.OTHER]
    if len(hosts) not in (1, 2):
        raise InputError(
            "A line of ping's statistics needs its target beside it, or its source and its "
            "target, and nothing else. Or give ping's whole output."
        )
    source, target = [source, *hosts][-2:]
    return Ping(source, target, _ms(summary["mean"]), _ms(summary["jitter"]))


def _ms(text: str | None) -> float | None:
    return as_number(text.replace(",", ".")) if text else None
