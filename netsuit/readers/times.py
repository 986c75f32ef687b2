"""Times as people write them, in a column or in the name of a file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import PurePath

import numpy as np
import polars as pl

from netsuit.network.arrays import Floats
from netsuit.network.inspection import Note, note

DAY = 86_400
# Seconds since 1970, from 1990 to 2100. Other numbers only tell the order, as 1, 2, 3 do.
_DATES = 6.3e8, 4.1e9
# The days that spreadsheets count, from 1990 to 2100, and their count on 1 January 1970.
_SERIAL_DAYS, _SERIAL_1970 = (32_874, 73_051), 25_569
_1970 = datetime(1970, 1, 1)
_YEAR_FIRST = re.compile(r"\W*\d{4}")
# Hours east of UTC, for the abbreviations that have one common meaning.
_ZONES: dict[str, float] = {
    "UTC": 0,
    "GMT": 0,
    "WET": 0,
    "WEST": 1,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "MEZ": 1,
}
_ZONES |= {"MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "WAT": 1, "SAST": 2, "EAT": 3, "PKT": 5}
_ZONES |= {"WIB": 7, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_ZONES |= {"NZST": 12, "NZDT": 13, "BRT": -3, "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6}
_ZONES |= {"MST": -7, "PDT": -7, "PST": -8, "AKDT": -8, "AKST": -9, "HST": -10, "ACST": 9.5}
_ZONES |= {"ACDT": 10.5, "NST": -3.5, "NDT": -2.5, "ADT": -3}
# Chicago or China; India, Israel or Ireland; the Atlantic or Arabia.
_AMBIGUOUS_ZONES = ("CST", "IST", "AST")
# Names beside an offset. dateutil reverses the sign after one, and refuses one that follows.
_BESIDE_OFFSET = re.compile(r"(UTC|GMT) ?(?=[+-]\d)|(?<= [+-]\d{4}) [A-Z]{3,5}\b")
_IN_A_NAME = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)([-_./]?)(?P<month>[01]\d)\2(?P<day>[0-3]\d)"
    r"(?:(?:(?P<iso>T)|[_ -])?(?P<hour>[0-2]\d)(?P<gap>[-_:.h]?)(?P<minute>[0-5]\d)"
    r"(?:(?:(?P=gap)|m)(?P<second>[0-5]\d))?"
    # Outside ISO 8601, a hyphen only parts the name.
    r"(?:[_ ]?(?P<utc>UTC|GMT)?(?P<sign>\+|(?(iso)-|(?(utc)-|(?!))))"
    r"(?P<hours>0?\d(?(utc)|(?<=0\d))|1[0-4])(?:[-_:]?(?P<minutes>00|30|45))?"
    rf"|[-_ ]?(?P<zone>{'|'.join([*_ZONES, *_AMBIGUOUS_ZONES])})(?![A-Za-z]))?)?(?!\.?\d)"
)
_UNIX_TIME = re.compile(r"(?<!\d)1\d{9}(?!\d)")


def are_dates(seconds: Floats) -> bool:
    return bool(_DATES[0] < seconds.min() and seconds.max() < _DATES[1])


def time_in_name(name: str) -> float | None:
    """As in `rtt-2026-03-01.csv`, `20260301T0200/oslo.txt` or `1772330400.json`."""
    for match in reversed(list(_IN_A_NAME.finditer(name))):
        fields = match.groupdict("0")
        moment = (fields[key] for key in ("year", "month", "day", "hour", "minute", "second"))
        hours = _ZONES.get(fields["zone"], int(fields["hours"]) + int(fields["minutes"]) / 60)
        with suppress(ValueError):
            local = _seconds(datetime.strptime(" ".join(moment), "%Y %m %d %H %M %S"))
            return local - 3600 * (-hours if match["sign"] == "-" else hours)
    return float(found[0]) if (found := _UNIX_TIME.search(name)) else None


def without_time(name: str) -> str:
    """`oslo` for `oslo-2026-03-01`."""
    pieces = _IN_A_NAME.sub("\0", name).split("\0")
    if len(pieces) == 1:
        return name
    return "-".join(filter(None, (piece.removeprefix("Z").strip("-_. ") for piece in pieces)))


def dated_folder(folder: PurePath) -> PurePath:
    """The end of the path, if that is a date such as `2026-03-01` or `2026/03/01`."""
    for end in folder.parts[-1:], folder.parts[-3:]:
        if time_in_name("/".join(end)) and (len(end) == 1 or "".join(end).isdecimal()):
            return PurePath(*end)
    return PurePath()


def doubts_about_name(name: str) -> list[Note]:
    zones = {match["zone"] for match in _IN_A_NAME.finditer(name)}
    return _unknown_zones(zones.intersection(_AMBIGUOUS_ZONES))


@lru_cache(maxsize=16)
def parse_time(stamp: str) -> float | None:
    """One that a tool wrote, if it is a date."""
    try:
        seconds = float(stamp)
    except ValueError:
        times, _ = _parse_text([stamp]) if stamp else (None, [])
        seconds = 0 if times is None else float(times[0])
    return seconds if _DATES[0] < seconds < _DATES[1] else None


def parse_times(cells: pl.Series) -> tuple[Floats | None, list[Note]]:
    """Seconds since 1970, in UTC unless a cell has a zone. A blank cell repeats the one above."""
    cells = cells.str.strip_chars().replace("", None).forward_fill().backward_fill()
    if cells.has_nulls():
        return None, []
    numbers = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
    if not numbers.has_nulls() and not cells.str.contains(r"^(19|20)\d\d[01]\d[0-3]\d$").all():
        return (_as_seconds(numbers.to_numpy()) if numbers.is_finite().all() else None), []
    distinct = cells.unique(maintain_order=True)
    seconds, notes = _parse_text(distinct.to_list())
    return None if seconds is None else cells.replace_strict(distinct, seconds).to_numpy(), notes


def _as_seconds(numbers: Floats) -> Floats:
    if _SERIAL_DAYS[0] < numbers.min() and numbers.max() < _SERIAL_DAYS[1]:
        return np.round((numbers - _SERIAL_1970) * DAY)
    scaled = (numbers / per_second for per_second in (1e3, 1e6, 1e9))
    return next(filter(are_dates, scaled), numbers)


def _parse_text(cells: Sequence[str]) -> tuple[Floats | None, list[Note]]:
    with suppress(ValueError):
        return np.array([_seconds(datetime.fromisoformat(cell)) for cell in cells]), []
    unknown: set[str] = set()
    day_first, month_first = (_parse_freely(cells, dayfirst, unknown) for dayfirst in (True, False))
    if np.isnan(day_first).any():
        text = "The times were ignored, as one cannot be read. Write them as 2026-03-01 14:00."
        return None, [note(text, [cells[int(np.isnan(day_first).argmax())]], suspicious=True)]
    if np.array_equal(day_first, month_first, equal_nan=True):
        return day_first, _unknown_zones(unknown)
    # The wrong order scatters the days of one month over the months of a year.
    by_month = np.ptp(month_first) < np.ptp(day_first)
    text = f"Dates were read with the {'month' if by_month else 'day'} first."
    return month_first if by_month else day_first, [note(text, cells[:1]), *_unknown_zones(unknown)]


def _parse_freely(cells: Sequence[str], dayfirst: bool, unknown_zones: set[str]) -> Floats:
    """NaN from the first cell that is no time."""
    from dateutil import parser

    def offset(zone: str | None, stated: int | None) -> int:
        if stated is None and zone and zone not in _ZONES:
            unknown_zones.add(zone)
        return int(3600 * _ZONES.get(zone or "", 0)) if stated is None else stated

    seconds = np.full(len(cells), np.nan)
    with suppress(ValueError, OverflowError):
        for index, cell in enumerate(cells):
            day_leads = dayfirst and not _YEAR_FIRST.match(cell)
            text = _BESIDE_OFFSET.sub(" ", cell)
            seconds[index] = _seconds(
                parser.parse(text, default=_1970, dayfirst=day_leads, tzinfos=offset)
            )
    return seconds


def _unknown_zones(zones: set[str]) -> list[Note]:
    text = "Times in an ambiguous or unknown zone were taken as UTC. Write an offset, as in +02:00."
    return [note(text, sorted(zones), suspicious=True)] if zones else []


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
