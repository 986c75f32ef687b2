"""Times as people write them, in a column or in the name of a file."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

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
_IN_A_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)([-_./]?)([01]\d)\2([0-3]\d)"
    r"(?:[T_ -]?([0-2]\d)[-_:.h]?([0-5]\d)(?:[-_:.]?([0-5]\d))?)?(?!\.?\d)"
)
_UNIX_TIME = re.compile(r"(?<!\d)1\d{9}(?!\d)")


def are_dates(seconds: Floats) -> bool:
    return bool(_DATES[0] < seconds.min() and seconds.max() < _DATES[1])


def time_in_name(name: str) -> float | None:
    """As in `rtt-2026-03-01.csv`, `20260301T0200/oslo.txt` or `1772330400.json`."""
    for year, _, *rest in reversed(_IN_A_NAME.findall(name)):
        with suppress(ValueError):
            month, day, hour, minute, second = (int(field or 0) for field in rest)
            return datetime(int(year), month, day, hour, minute, second, tzinfo=UTC).timestamp()
    return float(found[0]) if (found := _UNIX_TIME.search(name)) else None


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
    day_first, month_first = (_parse_freely(cells, dayfirst) for dayfirst in (True, False))
    if np.isnan(day_first).any():
        text = "The times were ignored, as one cannot be read. Write them as 2026-03-01 14:00."
        return None, [note(text, [cells[int(np.isnan(day_first).argmax())]], suspicious=True)]
    if np.array_equal(day_first, month_first, equal_nan=True):
        return day_first, []
    # The wrong order scatters the days of one month over the months of a year.
    by_month = np.ptp(month_first) < np.ptp(day_first)
    text = f"Dates were read with the {'month' if by_month else 'day'} first."
    return month_first if by_month else day_first, [note(text, cells[:1])]


def _parse_freely(cells: Sequence[str], dayfirst: bool) -> Floats:
    """NaN from the first cell that is no time."""
    from dateutil import parser

    seconds = np.full(len(cells), np.nan)
    with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
        for index, cell in enumerate(cells):
            day_leads = dayfirst and not _YEAR_FIRST.match(cell)
            seconds[index] = _seconds(parser.parse(cell, default=_1970, dayfirst=day_leads))
    return seconds


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
