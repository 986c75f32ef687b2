"""Whether measurements are one snapshot or several, and which belongs to which.

Snapshots measure the same hosts again. Parts of one measurement, such as one file for each source,
or the minutes of one sweep, do not.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePosixPath

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import AmbiguousInputError
from netsuit.network.inspection import Note
from netsuit.network.limits import MAX_SNAPSHOTS
from netsuit.readers.measurements import Measurements
from netsuit.readers.notes import note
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


@dataclass(frozen=True)
class Snapshots:
    """`times` are when each began, or NaN. `how` says how they were told apart."""

    parts: list[list[Measurements]]
    times: Floats
    how: str
    files: Sequence[str] = ()

    @property
    def notes(self) -> list[Note]:
        return [note(f"Read as {len(self.times):,} snapshots, {self.how}.", self.files)]


def date_by_name(parts: Sequence[Measurements]) -> None:
    """Give files without times the one that their name has."""
    for part in parts:
        if part.times is None and (seconds := time_in_name(part.file)):
            part.times = np.array(seconds)


def has_several_times(parts: Sequence[Measurements]) -> bool:
    return len(_distinct_times(parts)) > 1


def latest_time(parts: Sequence[Measurements]) -> float | None:
    times = _distinct_times(parts)
    return float(times[-1]) if len(times) and are_dates(times) else None


def find_snapshots(parts: Sequence[Measurements], size: int, rule: str | None) -> Snapshots | None:
    """`parts` must share one numbering of `size` hosts. `rule` is the option `snapshots`."""
    if rule == "none":
        return None
    times = _distinct_times(parts)
    if rule == "files":
        found: Snapshots | None = _by_name(parts, "file", str)
    elif rule:
        if not len(times) or not are_dates(times):
            raise _ask(f"The input has no dates by which to take a snapshot a {rule}.")
        # Weeks begin on Monday, and 1970 began on a Thursday.
        bins = (times + 3 * DAY) // _UNITS[rule]
        found = _by_time(parts, times[_firsts(bins)], f"one for each {rule}")
    else:
        found = next((one for one in _readings(parts, size, times) if _recur(one, size)), None)
    if found and len(found.times) > MAX_SNAPSHOTS:
        raise _ask(f"There are {len(found.times):,} snapshots, and the limit is {MAX_SNAPSHOTS:,}.")
    return found if found and len(found.times) > 1 else None


def _ask(problem: str) -> AmbiguousInputError:
    advice = "Choose longer ones, or none to combine all measurements."
    return AmbiguousInputError(f"{problem} {advice}", "snapshots", ["hour", "day", "week", "none"])


def _readings(parts: Sequence[Measurements], size: int, times: Floats) -> Iterator[Snapshots]:
    """The ways in which the input might be a series, the likeliest first."""
    if len(times) > 1:
        if not are_dates(times) and len(times) <= MAX_SNAPSHOTS:
            yield _by_time(parts, times, "in the order of their numbers or times")
        yield from _rounds(parts, times)
        yield from _bins(parts, size, times)
    if len(parts) > 1:
        yield _by_name(parts, "file", str)
        yield _by_name(parts, "folder", lambda file: str(PurePosixPath(file).parent))


def _rounds(parts: Sequence[Measurements], times: Floats) -> Iterator[Snapshots]:
    gaps, tried = np.diff(times), 0
    for pause in _PAUSES:
        ends = np.flatnonzero(gaps > pause)
        firsts, lasts = times[np.r_[0, ends + 1]], times[np.r_[ends, -1]]
        if not tried < len(ends) < MAX_SNAPSHOTS:
            continue
        tried = len(ends)
        if np.median(gaps[ends]) >= _PAUSE_RATIO * np.quantile(lasts - firsts, 0.9):
            how = f"parted where measuring paused for over {_span(pause)}"
            yield _by_time(parts, firsts, "one for each time" if len(firsts) == len(times) else how)


def _bins(parts: Sequence[Measurements], size: int, times: Floats) -> Iterator[Snapshots]:
    """The narrowest bins that hold most pairs. Failing that, days or longer."""
    directions, moments = _some_directions(parts, size, times)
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
            yield _by_time(parts, times[firsts], how)
        elif width >= DAY:
            fitting.append((times[firsts], how))
    for starts, how in fitting:
        yield _by_time(parts, starts, how)


def _some_directions(parts: Sequence[Measurements], size: int, times: Floats) -> tuple[Ints, Ints]:
    """All measurements of a sample of directions: a number for each, and its place in `times`."""
    stride = sum(part.values.size for part in parts) // _SAMPLED_ROWS + 1
    found = []
    for part in parts:
        cells = part.sources * np.int64(size) + part.targets
        cells, moments = np.broadcast_arrays(cells, np.asarray(part.times))
        found.append((cells[wanted := cells % stride == 0], times.searchsorted(moments[wanted])))
    directions, moments = map(np.concatenate, zip(*found, strict=True))
    return directions, moments


def _distinct_times(parts: Sequence[Measurements]) -> Floats:
    """In order. There are none unless all parts have times."""
    times = [part.times.ravel() for part in parts if part.times is not None and part.times.size]
    if len(times) < len(parts):
        return np.empty(0)
    ordered = np.sort(np.concatenate([each[_firsts(each)] for each in times]))
    return ordered[_firsts(ordered)]


def _firsts(values: np.ndarray) -> Ints:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.r_[True, values[1:] != values[:-1]])


def _by_time(parts: Sequence[Measurements], starts: Floats, how: str) -> Snapshots:
    snapshots: list[list[Measurements]] = [[] for _ in starts]
    for part in parts:
        times = np.ravel(np.asarray(part.times))
        runs = _firsts(times)
        numbers = (starts.searchsorted(times[runs], side="right") - 1).astype(np.int32)
        if numbers.min() == numbers.max():
            snapshots[numbers[0]].append(part)
            continue
        order = None
        if (numbers[1:] < numbers[:-1]).any():
            numbers = numbers.repeat(np.diff(runs, append=len(times)))
            order = numbers.argsort(kind="stable")
            numbers, runs = numbers[order], np.arange(len(times))
        firsts = _firsts(numbers)
        bounds = pairwise([*runs[firsts], len(times)])
        for number, (start, stop) in zip(numbers[firsts], bounds, strict=True):
            rows = slice(start, stop) if order is None else order[start:stop]
            snapshots[number].append(_rows(part, rows))
    return Snapshots(snapshots, starts if are_dates(starts) else starts * np.nan, how)


def _rows(part: Measurements, rows: slice | Ints) -> Measurements:
    """Rows of a list, or squares of a stack."""
    ends = (part.sources[rows], part.targets[rows]) if part.values.ndim == 1 else None
    sources, targets = ends or (part.sources, part.targets)
    return replace(part, sources=sources, targets=targets, values=part.values[rows], times=None)


def _by_name(parts: Sequence[Measurements], what: str, name_of: Callable[[str], str]) -> Snapshots:
    named = defaultdict(list)
    for index, part in enumerate(parts):
        # Files of one name, from different places, stay apart.
        named[name_of(part.file), index if what == "file" else 0].append(part)
    # `before` comes before `after`.
    as_given = len(named) == 2 and not any(re.search(r"\d", name) for name, _ in named)
    order = list(named) if as_given else sorted(named, key=lambda key: _natural(key[0]))
    dates = np.array([latest_time(named[key]) for key in order], float)
    how = f"one for each {what}, in the order {'given' if as_given else 'of their names'}"
    times = dates if (np.diff(dates) > 0).all() else dates * np.nan
    return Snapshots([named[key] for key in order], times, how, [name for name, _ in order])


def _natural(name: str) -> list[str | int]:
    """`day2` comes before `day10`."""
    pieces = re.split(r"(\d+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _recur(snapshots: Snapshots, size: int) -> bool:
    """Whether over half of the sources, and of the targets, are those of the snapshot before."""
    for role in "sources", "targets":
        shared = total = 0
        earlier = None
        for parts in snapshots.parts:
            hosts = np.zeros(size, bool)
            for part in parts:
                hosts[getattr(part, role)] = True
            if earlier is not None:
                shared += int((hosts & earlier).sum())
                total += int(max(hosts.sum(), earlier.sum()))
            earlier = hosts
        # One source's files, such as one for each run of ping, are no snapshots of a mesh.
        if 2 * shared <= total or total < 2 * (len(snapshots.parts) - 1):
            return False
    return True


def _span(seconds: float) -> str:
    unit, length = next((unit, n) for unit, n in _UNITS.items() if seconds >= n)
    return f"{seconds / length:g} {unit}{'s' if seconds != length else ''}"
