"""The output of `fping -C`, in a file that is named after the host that ran it."""

import re

from netsuit.readers.measurements import Measurements

# With or without -q, fping ends with one such line for each target.
_SUMMARY = re.compile(r"^(\S+)(?: \(\S+\))? +:((?: +(?:\d+(?:\.\d+)?|-))+) *$", re.M)
_PROGRESS = re.compile(r"^\S.{0,300} : \[\d+\], ", re.M)
# The lower-case -c gives statistics instead of samples.
_STATISTICS = re.compile(
    r"^(\S+)(?: \(\S+\))? +: xmt/rcv/%loss = [^,\n]*(?:, min/avg/max = [\d.]+/(\d+(?:\.\d+)?)/)?",
    re.M,
)
_REPLY = re.compile(r"(?<!\S)(\S+)(?: \(\S+\))? +: \[\d+\], (?:\d+ bytes, (\d+(?:\.\d+)?) ms)?")
_WARNING = re.compile(r"ICMP|duplicate for|not known|name resolution|No address|error while")
# What -s adds at the end.
_TOTALS = re.compile(r"^ +\d+ targets$", re.M)


def is_fping(start: str) -> bool:
    if _PROGRESS.search(start) or _STATISTICS.search(start):
        return True
    # "hosts : 40" may as well be a remark above a table.
    results = _TOTALS.split(start)[0]
    lines = [line for line in results.splitlines() if line.strip() and not _WARNING.search(line)]
    return 2 * len(_SUMMARY.findall(start)) >= max(1, len(lines))


def read_fping(text: str, host: str) -> Measurements:
    pings = [
        (host, target, None if sample == "-" else float(sample))
        for target, samples in _SUMMARY.findall(text)
        for sample in samples.split()
    ]
    pings += [(host, to, float(mean) if mean else None) for to, mean in _STATISTICS.findall(text)]
    if not pings:
        # Standard output alone has a line for each reply, and no summary.
        pings = [(host, to, float(rtt) if rtt else None) for to, rtt in _REPLY.findall(text)]
    return Measurements.from_pings("fping output", pings)
