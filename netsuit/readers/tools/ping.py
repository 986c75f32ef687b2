"""The output of ping on Linux, BSD, macOS and Windows, in a file named after the source."""

import re
from collections import Counter

from netsuit.network.errors import InputError
from netsuit.readers.measurements import Measurements, Ping
from netsuit.readers.tables.cells import Kind, kind_of

_RTT = r"\d+(?:[.,]\d+)?"
# Also `PING name(its reverse name (address))`.
_START = re.compile(
    r"(?:PING|Pinging) (?P<name>[^\s(]+) ?(?:\([^\s()]+ (?=\())?"
    r"(?:[(\[](?P<address>[\w.:%-]+)[)\]]|with \d|\d+ data bytes)"
)
_REPLY = re.compile(
    r"(?:\d bytes from|\d Bytes von|^Reply from) (?P<name>\S+?)(?: \((?P<address>\S+)\))?[:,]? "
    rf"(?:\w+=\d+ )*\w+(?P<sign>[=<])(?P<rtt>{_RTT}) ?ms(?P<duplicate> \(DUP!\))?"
)
_END = re.compile(r"--- (?P<name>\S+) ping.{0,20} ---|Ping statistics for (?P<address>\S+):")
_COUNTS = re.compile(r"(\d+) packets transmitted, (\d+) |Sent = (\d+), Received = (\d+)")
# min/avg/max, and mdev if there is no label to tell it from a date.
_STATISTICS = re.compile(
    r"(?:(?P<label>(?:rtt |round-trip )?min/avg/max\S* ?=) *|(?<![\d.]))"
    r"(?P<min>[\d.]+)/(?P<avg>\d+(?:\.\d+)?)/(?P<max>[\d.]+)(?(label)(?:/[\w.]+)?|/[\d.]+)"
    r"(?: ?ms\b)?(?:, pipe \d+)?(?:, ipg/ewma \S+ ms)?"
)
_GAPS = re.compile(r"->|[\s,;|=]")


def is_ping(start: str) -> bool:
    lines = [line for line in start.splitlines() if line.strip()]
    if any(_START.match(line) or _END.match(line) or _REPLY.search(line) for line in lines):
        return True
    summaries = sum(bool(_STATISTICS.search(line)) for line in lines if line.count("/") > 1)
    return 2 * summaries >= max(1, len(lines))


def read_ping(text: str, host: str) -> Measurements:
    transcript = _Transcript(host)
    for line in text.split("\n"):
        transcript.read(line.strip())
    found = Measurements.from_pings("ping output", transcript.pings, transcript.addresses)
    found.too_fast, found.whole_ms = transcript.too_fast, "Reply from" in text
    return found


class _Transcript:
    """Follows runs of ping, whose lines may be mixed if they ran at the same time."""

    def __init__(self, source: str) -> None:
        self.pings: list[Ping] = []
        self.addresses: set[tuple[str, str]] = set()
        self.too_fast = 0
        self._source = source
        self._names: dict[str, str] = {}
        # The target whose statistics come next, and the replies that they would repeat.
        self._ending = ""
        self._replies: Counter[str] = Counter()

    def read(self, line: str) -> None:
        if reply := _REPLY.search(line):
            self._reply(reply)
        elif start := _START.match(line):
            self._names[start["address"] or start["name"]] = start["name"]
            self.addresses |= {(start["name"], start["address"])} if start["address"] else set()
        elif end := _END.match(line):
            self._ending = end["name"] or self._names.get(end["address"], end["address"])
        elif (counts := _COUNTS.search(line)) and self._ending:
            sent, received = (int(count[:4]) for count in counts.groups() if count)
            self.pings += [Ping(self._source, self._ending, None)] * (sent - received)
        elif "/" in line and (statistics := _STATISTICS.search(line)):
            self._summary(statistics)

    def _reply(self, reply: re.Match[str]) -> None:
        address = reply["address"] or reply["name"]
        target = self._names.get(address, reply["name"])
        self._replies[target] += 1
        if reply["sign"] == "<":
            self.too_fast += 1
        elif not reply["duplicate"]:
            self.pings.append(Ping(self._source, target, float(reply["rtt"].replace(",", "."))))

    def _summary(self, statistics: re.Match[str]) -> None:
        """The line ends a run, or a script has put the target, or both hosts, beside it."""
        line = statistics.string
        before, after = line[: statistics.start()], line[statistics.end() :]
        words = _GAPS.split(f"{before.rstrip().removesuffix(':')} {after.removeprefix(':')}")
        hosts = [word for word in words if word.strip(":") and kind_of(word) is not Kind.OTHER]
        if not hosts and self._ending:
            target, self._ending = self._ending, ""
            hosts = [] if self._replies.pop(target, 0) else [target]
        elif len(hosts) not in (1, 2):
            raise InputError(
                "A line of ping's statistics needs its target beside it, or its source and its "
                "target, and nothing else. Or give ping's whole output."
            )
        if hosts:
            source, target = [self._source, *hosts][-2:]
            self.pings.append(Ping(source, target, float(statistics["avg"])))
