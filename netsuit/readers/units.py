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

_ABOUT_RTT = re.compile(r"rtt|latenc|round.?trip|delay|\bping|\bunits?\b|\bvalues\b|^\W*in ", re.I)
_DECLARATION = re.compile(r"[(\[]\s*(\w+)\s*[)\]]|\b(?i:in|units?)\b[\s:=]+(\w+)(?![\w-])")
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
    return _only({UNITS.get(word) for word in words(name)})


def unit_in_caption(caption: str) -> str | None:
    """The unit in a title such as `RTT in seconds`, but not in `Latency in US regions`."""
    if not _ABOUT_RTT.search(caption) or _ABOUT_SOMETHING_ELSE.search(caption):
        return None
    found = ["".join(groups) for groups in _DECLARATION.findall(caption)]
    return _only({unit_in_name(word) for word in found if word != "US"})


def _only(units: set[str | None]) -> str | None:
    units.discard(None)
    return units.pop() if len(units) == 1 else None
