"""Numbers and lists as they appear in sentences and cells."""

import math
from collections.abc import Callable, Iterable
from typing import SupportsInt

from netsuit.network.arrays import Ints, Real

NONE = "–"
# An error or a stress below this is the rounding of an exact fit.
EXACT = 5e-5
MOST_NAMED = 5


def host(index: SupportsInt) -> str:
    return f"{{host:{int(index)}}}"


def group(index: SupportsInt) -> str:
    return f"{{group:{int(index)}}}"


def number(value: Real | None, digits: int = 3) -> str:
    """About `digits` significant digits, never with an exponent."""
    if value is None or not math.isfinite(value):
        return NONE
    if math.fabs(value) < 1e-9:
        return "0"
    # A table stores six digits. A sentence must round from those too, or 1,531.4999 would differ.
    value = float(f"{value:.6g}")
    places = digits - 1 - math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    return f"{value:,.{max(0, places)}f}".replace("-", "−")


def stress(value: Real) -> str:
    return number(0 if math.fabs(value) < EXACT else value)


def percent(share: Real | None) -> str:
    if share is None or not math.isfinite(share):
        return NONE
    if 0.995 <= share < 1:
        return f"{math.floor(share * 1000) / 10}%"
    if math.fabs(share) < 5e-6:
        return "0%"
    return f"{number(100 * share, 1 if math.fabs(share) < 0.001 else 2)}%"


def duration(ms: Real | None) -> str:
    if ms is None or not math.isfinite(ms):
        return NONE
    per_ms, unit = 1.0, "ms"
    if math.fabs(ms) >= 10_000:
        per_ms, unit = 1e-3, "s"
    elif 1e-9 < math.fabs(ms) < 0.1:
        per_ms, unit = (1e6, "ns") if math.fabs(ms) < 1e-3 else (1e3, "µs")
    digits = number(ms * per_ms)
    return f"{digits.rstrip('0').rstrip('.') if '.' in digits else digits}\N{NO-BREAK SPACE}{unit}"


def whole(amount: SupportsInt) -> str:
    return f"{int(amount):,}"


def count(amount: SupportsInt, noun: str) -> str:
    return f"{int(amount):,} {noun}{'' if int(amount) == 1 else 's'}"


def listing(parts: Iterable[str]) -> str:
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def hosts_named(hosts: Ints) -> str:
    if len(hosts) <= MOST_NAMED:
        return listing(map(host, hosts))
    return listing([*map(host, hosts[: MOST_NAMED - 1]), f"{len(hosts) - MOST_NAMED + 1} more"])


def falls(before: float, after: float) -> bool:
    """By more than 2%."""
    return bool(after < 0.98 * before - EXACT)


def change(before: float, after: float, show: Callable[[float], str] = percent) -> str:
    """What happened to a figure, as in "falls from 20% to 12%" or "stays at 20%"."""
    old, new = show(before), show(after)
    if old == new:
        return f"stays at {old}"
    if falls(before, after):
        return f"falls from {old} to {new}"
    return f"{'rises' if falls(after, before) else 'barely moves,'} from {old} to {new}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves "RTTs" as it is."""
    return text[0].upper() + text[1:]
