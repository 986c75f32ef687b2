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
from netsuit.network.limits import MAX_SNAPSHOTS
from netsuit.network.names import natural_order
from netsuit.network.samples import Samples
from netsuit.readers.measurements import Measurements
from netsuit.readers.outages import named_alike, outage_times
from netsuit.readers.times import DAY, are_dates, time_in_name

MINUTE, HOUR, WEEK = 60, 3600, 7 * DAY
_UNITS = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": 1}
# Rounds are parted by pauses longer than one of these, and so many times as long as a round.
_PAUSES, _PAUSE_RATIO = (6 * HOUR, HOUR, 10 * MINUTE, MINUTE / 2), 3
# Times nearer than this are those of the pings of one run, and not the steps of a query.
_LEAST_STEP = 5
_WIDTHS = [n * MINUTE for n in (1, 2, 5, 15, 30)]
_WIDTHS += [*(n * HOUR for n in (1, 3, 6, 12)), DAY, WEEK, 4 * WEEK]
# A bin is wide enough if a typical direction is measured in this share of the bins while its hosts
# exist, which is taken to be for so many bins at least.
_COVERAGE, _LEAST_LIFE = 0.8, 10
_SAMPLED_ROWS = 200_000
# In a series, over this share of a snapshot's hosts are known from before.
_KNOWN_SHARE = 1 / 3


class Files(NamedTuple):
    """File i has the rows `starts[i]:starts[i + 1]` of the samples.

    The `silent` files have none. `given` are both kinds, in the order in which they came.
    """

    names: list[str]
    starts: Ints
    silent: list[str]
    given: list[str]


class Timing(NamedTuple):
    """When the first snapshot `began` and when the `latest` measurement was, if they have dates."""

    snapshots: Snapshots | None
    began: float | None
    latest: float | None


class _Cut(NamedTuple):
    """`numbers` has the snapshot of each row. `times` are when each began, or NaN."""

    numbers: Ints
    times: Floats
    how: str
    files: Sequence[str] = ()
    # True if the cut may run through the measurements of one host.
    is_arbitrary: bool = False


def date_by_name(parts: Sequence[Measurements]) -> list[Note]:
    """Give files without times the one that their name has."""
    stamps = [time_in_name(part.file) for part in parts]
    # A file of failed pings may lack the times that the others of its night have.
    began: dict[float, float] = {}
    for part, stamp in zip(parts, stamps, strict=True):
        if stamp and (time := part.samples.time) is not None and are_dates(time):
            began[stamp] = min(began.get(stamp, np.inf), float(time.min()))
    for part, stamp in zip(parts, stamps, strict=True):
        if stamp and part.samples.time is None:
            part.samples.time = np.array(began.get(stamp, stamp))
    undated = [part.file for part in parts if part.samples.time is None]
    what = "Files without times, because of which the times of the others were ignored"
    return counted(what, undated, suspicious=True) if len(undated) < len(parts) else []


def find_snapshots(samples: Samples, files: Files, hosts: int, rule: str | None) -> Timing:
    """`rule` is the option `snapshots`. If there are several, the `samples` get their numbers."""
    times = _distinct_times(samples)
    dated = bool(len(times)) and are_dates(times)
    cut = _cut(samples, files, hosts, times, rule)
    if not cut:
        cut = _Cut(
            np.broadcast_to(np.int32(0), len(samples)),
            np.full(min(1, len(samples)), times[0] if dated else np.nan),
            "by the names of the files",
        )
    measured = len(cut.times)
    if files.silent and (rule != "none" or not measured):
        cut = _with_outages(samples, files, hosts, cut, rule)
    dates = np.r_[cut.times[~np.isnan(cut.times)], times[-1:] if dated else []]
    began = float(cut.times[0]) if len(cut.times) and cut.times[0] > 0 else None
    latest = float(dates.max()) if len(dates) else None
    if len(cut.times) < 2 or rule == "none":
        return Timing(None, began, latest)
    if len(cut.times) > MAX_SNAPSHOTS:
        raise _too_many(len(cut.times), float(np.ptp(dates)) if dated else np.inf)
    if samples.rtt.ndim == 2:
        # A lone matrix between outages.
        samples.rtt, cut = samples.rtt[None], cut._replace(numbers=cut.numbers[:1])
    samples.snapshot = _by_row(samples, cut.numbers)
    text = f"Read as {len(cut.times):,} snapshots, {cut.how}."
    if outages := len(cut.times) - measured:
        text += f" No file has a measurement in {outages:,} of them."
    return Timing(Snapshots(cut.times, note(text, cut.files)), began, latest)


def _cut(
    samples: Samples, files: Files, hosts: int, times: Floats, rule: str | None
) -> _Cut | None:
    """The snapshots that have samples."""
    if rule == "none" or not len(samples):
        return None
    if rule == "files":
        return _by_name(samples, files, "file") if len(files.names) > 1 else None
    if rule:
        if not (len(times) and are_dates(times)):
            problem = f"The input has no dates by which to take a snapshot a {rule}."
            raise AmbiguousInputError(
                problem, "snapshots", ["files", "none"][len(files.names) < 2 :]
            )
        starts = times[_firsts(_period(times, rule))]
        return _by_time(samples, starts, f"one for each {rule}") if len(starts) > 1 else None
    cuts = (cut for cut in _cuts_by_time(samples, hosts, times) if _recur(samples, cut, hosts))
    return next(cuts, None) or next(_recurring_names(samples, files, hosts), (None, None))[1]


def _period(times: Floats, unit: str) -> Floats:
    # Weeks begin on Monday, and 1970 began on a Thursday.
    return (times + 3 * DAY) // _UNITS[unit]


def _with_outages(samples: Samples, files: Files, hosts: int, cut: _Cut, rule: str | None) -> _Cut:
    """With the snapshots of which all files are silent."""
    stamps = {name: time_in_name(name) for name in files.given}
    # A date that all names share is that of the whole data set.
    by_date = not files.names or (rule != "files" and len(set(stamps.values())) > 1)
    by_date = by_date and not np.isnan(cut.times).any()
    dated = {name: stamp for name in files.silent if by_date and (stamp := stamps[name])}
    began = np.unique([*dated.values()])
    if dated and rule in _UNITS:
        began = began[_firsts(_period(began, rule))]
        began = began[~np.isin(_period(began, rule), _period(cut.times, rule))]
    elif dated:
        snapshot = cut.numbers[files.starts[:-1]]
        named = np.array([stamps[name] for name in files.names], float)
        named = np.where(np.isnan(named), cut.times[snapshot], named)
        began = outage_times(began, named, snapshot, cut.times)
    places = cut.times.searchsorted(began).tolist()
    outages = [*zip(places, began.tolist(), strict=True)]
    if files.names and (undated := [name for name in files.silent if name not in dated]):
        found = _outages_by_name(samples, files._replace(silent=undated), hosts, cut, rule)
        outages += [(place, stamps.get(name) if rule else None) for place, name in found]
    if not outages:
        return cut
    outages.sort(key=lambda outage: outage[0])
    before = np.array([place for place, _ in outages])
    times = np.array([time for _, time in outages], float)
    if np.isnan(cut.times).any():
        times[:] = np.nan
    numbers = cut.numbers + before.searchsorted(cut.numbers, side="right").astype(np.int32)
    return cut._replace(numbers=numbers, times=np.insert(cut.times, before, times))


def _outages_by_name(
    samples: Samples, files: Files, hosts: int, cut: _Cut, rule: str | None
) -> Iterator[tuple[int, str]]:
    """Silent files or folders among others that are snapshots, each with the one it precedes."""
    silent = set(files.silent) if rule == "files" else named_alike(files.silent, files.names)
    if rule == "files" or (len(files.names) == 1 and _is_mesh(samples, hosts)):
        what = "file"
    elif len(set(map(_folder, files.names))) == 1 and (
        again := {*map(_basename, files.names)} & {*map(_basename, silent)}
    ):
        what, silent = "folder", {name for name in silent if _basename(name) in again}
    elif silent and (found := next(_recurring_names(samples, files, hosts), None)):
        what = found[0]
    else:
        return
    name_of = _NAMES[what]
    ends: dict[str, int] = {}
    for name, last_row in zip(files.names, files.starts[1:] - 1, strict=True):
        ends[name_of(name)] = max(ends.get(name_of(name), 0), int(cut.numbers[last_row]) + 1)
    outages, place = set(map(name_of, silent)) - ends.keys(), 0
    names = dict.fromkeys(map(name_of, files.given))
    for name in _in_order([name for name in names if name in ends or name in outages]):
        place = max(place, ends.get(name, 0))
        if name in outages:
            yield place, name


def _is_mesh(samples: Samples, hosts: int) -> bool:
    """Whether most hosts are sources, as they are not in the file of one host or one rack."""
    return 2 * len(np.unique(samples.source)) > hosts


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


def _cuts_by_time(samples: Samples, hosts: int, times: Floats) -> Iterator[_Cut]:
    """The ways in which the input might be a series, the likeliest first."""
    if len(times) > 1:
        if not are_dates(times):
            yield _by_time(samples, times, "in the order of their numbers or times")
        yield from _rounds(samples, times)
        yield from _bins(samples, hosts, times)


def _recurring_names(samples: Samples, files: Files, hosts: int) -> Iterator[tuple[str, _Cut]]:
    """The same by "file" and by "folder"."""
    if len(files.names) < 2:
        return
    by_file, by_folder = (_by_name(samples, files, what) for what in _NAMES)
    # Files that repeat only those of other folders are parts of their folder's snapshot.
    folder = np.zeros(len(by_file.times), np.int64)
    folder[by_file.numbers[files.starts[:-1]]] = by_folder.numbers[files.starts[:-1]]
    if _recur(samples, by_file, hosts, folder if len(by_folder.times) < len(folder) else None):
        yield "file", by_file
    if _recur(samples, by_folder, hosts):
        yield "folder", by_folder


def _rounds(samples: Samples, times: Floats) -> Iterator[_Cut]:
    gaps, tried = np.diff(times), 0
    for pause in _PAUSES:
        ends = np.flatnonzero(gaps > pause)
        firsts, lasts = times[np.r_[0, ends + 1]], times[np.r_[ends, -1]]
        if len(ends) <= tried:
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
    for width in [0] * int(np.diff(times).min() >= _LEAST_STEP) + _WIDTHS:
        firsts = _bin_starts(times, width) if width else np.arange(len(times))
        if len(firsts) < 2:
            continue
        bins = firsts.searchsorted(moments, side="right") - 1
        direction, bins = np.divmod(np.unique(directions * len(firsts) + bins), len(firsts))
        seen = np.diff(begin := _firsts(direction), append=len(bins))
        life = np.maximum(bins[begin + seen - 1] - bins[begin] + 1, min(_LEAST_LIFE, len(firsts)))
        is_exact = len(firsts) == len(times)
        how = "one for each time" if is_exact else f"of {_span(width)} each"
        if np.median(seen / life) >= _COVERAGE:
            yield _by_time(samples, times[firsts], how)._replace(is_arbitrary=not is_exact)
        elif width >= DAY:
            fitting.append((times[firsts], how))
    for starts, how in fitting:
        yield _by_time(samples, starts, how)._replace(is_arbitrary=True)


def _bin_starts(times: Floats, width: float) -> Ints:
    """The latest bin is a whole one, and the first takes what is left over."""
    age = (times[-1] - times) // width
    return _firsts(np.minimum(age, max(0, round((times[-1] - times[0]) / width - 0.25))))


def _some_directions(samples: Samples, hosts: int, times: Floats) -> tuple[Ints, Ints]:
    """All samples of some directions: a number for each, and its place in `times`."""
    stride = samples.rtt.size // _SAMPLED_ROWS + 1
    cells = samples.source * np.int64(hosts) + samples.target
    cells, moments = np.broadcast_arrays(cells, np.asarray(samples.time))
    return cells[wanted := cells % stride == cells.flat[0] % stride], times.searchsorted(
        moments[wanted]
    )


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


def _folder(name: str) -> str:
    return str(PurePosixPath(name).parent)


def _basename(name: str) -> str:
    return PurePosixPath(name).name


_NAMES: dict[str, Callable[[str], str]] = {"file": str, "folder": _folder}


def _by_name(samples: Samples, files: Files, what: str) -> _Cut:
    names = list(map(_NAMES[what], files.names))
    rank = {name: at for at, name in enumerate(_in_order([*dict.fromkeys(names)]))}
    # Files of one name, from different places, stay apart.
    keys = [rank[name] * len(names) + at * (what == "file") for at, name in enumerate(names)]
    _, firsts, number = np.unique(keys, return_index=True, return_inverse=True)
    numbers = number.astype(np.int32).repeat(np.diff(files.starts))
    dates = np.full(len(firsts), np.nan)
    if len(firsts) > 1 and len(_distinct_times(samples)):
        np.fmin.at(dates, numbers, np.ravel(np.asarray(samples.time)))
    times = dates if are_dates(dates) and (np.diff(dates) > 0).all() else dates * np.nan
    how = f"one for each {what}, in the order {'given' if _keep_order(names) else 'of their names'}"
    return _Cut(numbers, times, how, [names[at] for at in firsts], is_arbitrary=what == "file")


def _in_order(names: list[str]) -> list[str]:
    return names if _keep_order(names) else sorted(names, key=natural_order)


def _keep_order(names: list[str]) -> bool:
    """`before` comes before `after`."""
    return len(set(names)) <= 2 and not re.search(r"\d", "".join(names))


def _recur(samples: Samples, cut: _Cut, hosts: int, among: Ints | None = None) -> bool:
    """Whether enough of each snapshot's sources, and of its targets, were in an earlier one.

    Hosts that are missing count for nothing, so an outage is no reason to doubt a series. With
    `among`, only snapshots that have the same number there count as earlier.
    """
    snapshots = len(cut.times)
    if snapshots < 2:
        return False
    offsets = _by_row(samples, cut.numbers * np.int64(hosts))
    for ends in samples.source, samples.target:
        snapshot, host = np.divmod(_distinct(offsets + ends, snapshots * hosts), hosts)
        counts = np.bincount(snapshot, minlength=snapshots)
        # One source's files, such as one for each run of ping, are no snapshots of a mesh.
        if counts.mean() < 2 and counts.max() <= max(1, len(np.unique(host)) / 2):
            return False
        _, debuts = np.unique(
            host if among is None else among[snapshot] * hosts + host, return_index=True
        )
        known = counts - np.bincount(snapshot[debuts], minlength=snapshots)
        if cut.is_arbitrary:
            # The host at which a sweep was cut is on both sides.
            is_cut = (known == 1) & (counts > 1)
            known, counts = known - is_cut, counts - is_cut
        firsts = 0 if among is None else np.unique(among, return_index=True)[1]
        if known.sum() <= _KNOWN_SHARE * np.delete(counts, firsts).sum():
            return False
    return True


def _distinct(keys: Ints, limit: int) -> Ints:
    """In order. All are below `limit`."""
    if limit > 8 * keys.size:
        return np.unique(keys)
    occurs = np.zeros(limit, bool)
    occurs[keys] = True
    return np.flatnonzero(occurs)


def _span(seconds: float) -> str:
    unit, length = next((unit, n) for unit, n in _UNITS.items() if seconds >= n)
    return f"{seconds / length:g} {unit}{'s' if seconds != length else ''}"
