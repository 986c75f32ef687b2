"""Whether measurements are one snapshot or several, and which belongs to which.

Snapshots measure the same hosts again. Parts of one measurement, such as one file for each source,
or the minutes of one sweep, do not.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import AmbiguousInputError
from netsuit.network.inspection import Note, Snapshots, counted, note
from netsuit.network.limits import MAX_HOSTS, MAX_SNAPSHOTS
from netsuit.network.samples import Samples
from netsuit.readers.measurements import Measurements
from netsuit.readers.times import DAY, are_dates, time_in_name

MINUTE, HOUR, WEEK = 60, 3600, 7 * DAY
_UNITS = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": 1}
# Rounds are parted by pauses longer than one of these, and so many times as long as a round.
_PAUSES, _PAUSE_RATIO = (6 * HOUR, HOUR, 10 * MINUTE, MINUTE / 2), 3
_WIDTHS = [1, 5, 15, 30, *(n * MINUTE for n in (1, 2, 5, 15, 30))]
_WIDTHS += [*(n * HOUR for n in (1, 3, 6, 12)), DAY, WEEK, 4 * WEEK]
# A bin is wide enough if a typical direction is measured in this share of the bins.
_COVERAGE = 0.8
_SAMPLED_ROWS = 200_000


class Files(NamedTuple):
    """File i has the rows `starts[i]:starts[i + 1]` of the samples."""

    names: list[str]
    starts: Ints


class _Cut(NamedTuple):
    """`numbers` has the snapshot of each row. `times` are when each began, or NaN."""

    numbers: Ints
    times: Floats
    how: str
    files: Sequence[str] = ()


def date_by_name(parts: Sequence[Measurements]) -> list[Note]:
    """Give files without times the one that their name has."""
    for part in parts:
        if part.samples.time is None and (seconds := time_in_name(part.file)):
            part.samples.time = np.array(seconds)
    undated = [part.file for part in parts if part.samples.time is None]
    what = "Files without times, because of which the times of the others were ignored"
    return counted(what, undated, suspicious=True) if len(undated) < len(parts) else []


def find_snapshots(
    samples: Samples, files: Files, hosts: int, rule: str | None
) -> tuple[Snapshots | None, float | None]:
    """Also the date of the latest sample, if any. `rule` is the option `snapshots`.

    If there are several snapshots, the `samples` get their numbers.
    """
    times, found = _distinct_times(samples), None
    latest = float(times[-1]) if len(times) and are_dates(times) else None
    if rule == "files":
        found = _by_name(samples, files, "file", str)
    elif rule in _UNITS:
        if not latest:
            problem = f"The input has no dates by which to take a snapshot a {rule}."
            raise AmbiguousInputError(
                problem, "snapshots", ["files", "none"][len(files.names) < 2 :]
            )
        # Weeks begin on Monday, and 1970 began on a Thursday.
        bins = (times + 3 * DAY) // _UNITS[rule]
        found = _by_time(samples, times[_firsts(bins)], f"one for each {rule}")
    elif not rule:
        cuts = _cuts(samples, files, hosts, times)
        found = next((cut for cut in cuts if _recur(samples, cut, hosts)), None)
    if not found or len(found.times) < 2:
        return None, latest
    if len(found.times) > MAX_SNAPSHOTS:
        raise _too_many(len(found.times), float(np.ptp(times)) if latest else np.inf)
    samples.snapshot = _by_row(samples, found.numbers.astype(np.int16))
    told = note(f"Read as {len(found.times):,} snapshots, {found.how}.", found.files)
    return Snapshots(found.times, told), latest


def _too_many(snapshots: int, seconds: float) -> AmbiguousInputError:
    longer = [
        unit for unit in ("hour", "day", "week") if seconds / _UNITS[unit] + 1 < MAX_SNAPSHOTS
    ]
    return AmbiguousInputError(
        f"There are {snapshots:,} snapshots, and the limit is {MAX_SNAPSHOTS:,}. Choose "
        f"{'longer ones, or ' * bool(longer)}none to combine all measurements.",
        "snapshots",
        [*longer, "none"],
    )


def _by_row(samples: Samples, values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, *[1] * (samples.rtt.ndim - 1))


def _cuts(samples: Samples, files: Files, hosts: int, times: Floats) -> Iterator[_Cut]:
    """The ways in which the input might be a series, the likeliest first."""
    if len(times) > 1:
        if not are_dates(times) and len(times) <= MAX_SNAPSHOTS:
            yield _by_time(samples, times, "in the order of their numbers or times")
        yield from _rounds(samples, times)
        yield from _bins(samples, hosts, times)
    if len(files.names) > 1:
        yield _by_name(samples, files, "file", str)
        yield _by_name(samples, files, "folder", lambda file: str(PurePosixPath(file).parent))


def _rounds(samples: Samples, times: Floats) -> Iterator[_Cut]:
    gaps, tried = np.diff(times), 0
    for pause in _PAUSES:
        ends = np.flatnonzero(gaps > pause)
        firsts, lasts = times[np.r_[0, ends + 1]], times[np.r_[ends, -1]]
        if not tried < len(ends) < MAX_SNAPSHOTS:
            continue
        tried = len(ends)
        if np.median(gaps[ends]) >= _PAUSE_RATIO * np.quantile(lasts - firsts, 0.9):
            how = f"parted where measuring paused for over {_span(pause)}"
            yield _by_time(
                samples, firsts, "one for each time" if len(firsts) == len(times) else how
            )


def _bins(samples: Samples, hosts: int, times: Floats) -> Iterator[_Cut]:
    """The narrowest bins that hold most pairs. Failing that, days or longer."""
    directions, moments = _some_directions(samples, hosts, times)
    fitting = []
    for width in _WIDTHS:
        # The latest bin is a whole one, and the first takes what is left over.
        age = (times[-1] - times) // width
        age = np.minimum(age, max(0, round((times[-1] - times[0]) / width - 0.25)))
        firsts = _firsts(age)
        if not 1 < len(firsts) <= MAX_SNAPSHOTS:
            continue
        seen = np.unique(
            directions * MAX_SNAPSHOTS + firsts.searchsorted(moments, side="right") - 1
        )
        _, bins_seen = np.unique_counts(seen // MAX_SNAPSHOTS)
        how = "one for each time" if len(firsts) == len(times) else f"of {_span(width)} each"
        if np.median(bins_seen) >= _COVERAGE * len(firsts):
            yield _by_time(samples, times[firsts], how)
        elif width >= DAY:
            fitting.append((times[firsts], how))
    for starts, how in fitting:
        yield _by_time(samples, starts, how)


def _some_directions(samples: Samples, hosts: int, times: Floats) -> tuple[Ints, Ints]:
    """All samples of some directions: a number for each, and its place in `times`."""
    stride = samples.rtt.size // _SAMPLED_ROWS + 1
    cells = samples.source * np.int64(hosts) + samples.target
    cells, moments = np.broadcast_arrays(cells, np.asarray(samples.time))
    return cells[wanted := cells % stride == 0], times.searchsorted(moments[wanted])


def _distinct_times(samples: Samples) -> Floats:
    """In order. There are none unless all samples have one."""
    times = np.ravel(np.nan if samples.time is None else samples.time)
    if not len(times) or np.isnan(times).any():
        return np.empty(0)
    return np.unique(times[_firsts(times)])


def _firsts(values: np.ndarray) -> Ints:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.r_[True, values[1:] != values[:-1]])


def _by_time(samples: Samples, starts: Floats, how: str) -> _Cut:
    times = np.ravel(np.asarray(samples.time))
    runs = _firsts(times)
    numbers = (starts.searchsorted(times[runs], side="right") - 1).astype(np.int32)
    numbers = numbers.repeat(np.diff(runs, append=len(times)))
    return _Cut(numbers, starts if are_dates(starts) else starts * np.nan, how)


def _by_name(samples: Samples, files: Files, what: str, name_of: Callable[[str], str]) -> _Cut:
    # Files of one name, from different places, stay apart.
    keys = [(name_of(name), at if what == "file" else 0) for at, name in enumerate(files.names)]
    order = list(dict.fromkeys(keys))
    # `before` comes before `after`.
    if not (as_given := len(order) == 2 and not any(re.search(r"\d", name) for name, _ in order)):
        order.sort(key=lambda key: _natural(key[0]))
    number_of = {key: number for number, key in enumerate(order)}
    numbers = np.array([number_of[key] for key in keys], np.int32).repeat(np.diff(files.starts))
    dates = np.full(len(order), np.nan)
    if len(order) > 1 and len(_distinct_times(samples)):
        np.fmax.at(dates, numbers, np.ravel(np.asarray(samples.time)))
    times = dates if are_dates(dates) and (np.diff(dates) > 0).all() else dates * np.nan
    how = f"one for each {what}, in the order {'given' if as_given else 'of their names'}"
    return _Cut(numbers, times, how, [name for name, _ in order])


def _natural(name: str) -> list[str | int]:
    """`day2` comes before `day10`."""
    pieces = re.split(r"(\d+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _recur(samples: Samples, cut: _Cut, hosts: int) -> bool:
    """Whether over half of the sources, and of the targets, are those of the snapshot before."""
    # A cell for each snapshot and host. Thousands of files are one for each source.
    if (snapshots := len(cut.times)) * hosts > MAX_SNAPSHOTS * MAX_HOSTS:
        return False
    offsets = _by_row(samples, cut.numbers * np.int32(hosts))
    for ends in samples.source, samples.target:
        seen = np.zeros((snapshots, hosts), bool)
        seen.ravel()[offsets + ends] = True
        counts = seen.sum(axis=1)
        shared, total = np.sum(seen[1:] & seen[:-1]), np.maximum(counts[1:], counts[:-1]).sum()
        # One source's files, such as one for each run of ping, are no snapshots of a mesh.
        if 2 * shared <= total or total < 2 * (snapshots - 1):
            return False
    return True


def _span(seconds: float) -> str:
    unit, length = next((unit, n) for unit, n in _UNITS.items() if seconds >= n)
    return f"{seconds / length:g} {unit}{'s' if seconds != length else ''}"
