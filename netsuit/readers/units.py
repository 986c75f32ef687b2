"""Units of time: how they are spelled, where files declare them, and how they convert."""

import re

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.readers.names import words

# Powers of ten, relative to a millisecond.
EXPONENTS = {"s": 3, "ms": 0, "us": -3, "ns": -6}
_SPELLINGS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec msecs millis millisecond milliseconds",
    "us": "us μs usec usecs μsec micros microsecond microseconds",
    "ns": "ns nsec nsecs nanos nanosecond nanoseconds",
}
UNITS = {word: unit for unit, spellings in _SPELLINGS.items() for word in spellings.split()}

# As in `Ann's`, `avg_60s`, `second run` and `us-east`.
_NO_UNIT = re.compile(
    r"['’]s\b|(?<![a-z\d])\d+[mun]?s(ec)?(?![a-z])|second(?![s)\]])(?<![a-z]second)"
    r"|us[-_ ]?(east|west|central)",
    re.I,
)
_ABOUT_RTT = re.compile(
    r"rtt|latenc|round.?trip|delay|\bping|\b(units?|values|times)\b|^\W*in ", re.I
)
_DECLARATION = re.compile(
    r"[(\[]\s*(\w+)\s*[)\]]|\b(?i:in|units?)\b[\s:=]+(\w+)(?![\w-])"
    r"|\b(?i:rtt|latency|delay)(_\w+)|(?<!\d )\b(?i:([uµμn]secs?|[µμ]s|(?:micro|nano)seconds))\b"
)
_ABOUT_SOMETHING_ELSE = re.compile(r"interval|timeout|period|duration|every", re.I)


def convert(values: Floats, unit: str, to: str = "ms") -> Floats:
    """Convert in place. Dividing by 1000 rounds once, where multiplying by 0.001 rounds twice."""
    exponent = EXPONENTS[unit] - EXPONENTS[to]
    with np.errstate(over="ignore"):
        if exponent > 0:
            values *= 10**exponent
        elif exponent < 0:
            values /= 10**-exponent
    return values


def unit_in_name(name: str) -> str | None:
    """The unit in a column name such as `rtt_us` or `Latency (ms)`."""
    return _only({UNITS.get(word) for word in words(_NO_UNIT.sub(" ", name))})


def unit_in_title(title: str) -> str | None:
    """The same for a corner or a sheet, where `US` is the country."""
    return None if "US" in title else unit_in_name(title)


def unit_in_caption(caption: str) -> str | None:
    """The unit in a title such as `RTT in seconds`, but not in `Latency in US regions`."""
    if not _ABOUT_RTT.search(caption) or _ABOUT_SOMETHING_ELSE.search(caption):
        return None
    found = ["".join(groups) for groups in _DECLARATION.findall(caption)]
    return _only(set(map(unit_in_title, found)))


def _only(units: set[str | None]) -> str | None:
    units.discard(None)
    return units.pop() if len(units) == 1 else None
