"""From each file's measurements to one table of samples. Each change leaves a note."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from netsuit.network.arrays import Bools, pair_keys
from netsuit.network.errors import InputError, UnknownHostError
from netsuit.network.grouped import medians
from netsuit.network.hosts import Hosts
from netsuit.network.inspection import Input, Note, counted
from netsuit.network.limits import MIN_HOSTS
from netsuit.network.names import listed, tidy
from netsuit.network.read_options import ReadOptions
from netsuit.network.samples import Samples
from netsuit.readers.conversion import check_resolution, to_milliseconds
from netsuit.readers.host_list import Identified
from netsuit.readers.labels import check_one_kind
from netsuit.readers.measurements import Measurements
from netsuit.readers.snapshots import Files, date_by_name, find_snapshots

# Serf rejects slower samples too. One such value can outweigh all others in a fit.
TIMEOUT_MS = 10_000


def clean(
    parts: Sequence[Measurements],
    identified: Identified,
    options: ReadOptions,
    sha256: str,
    notes: Sequence[Note],
    *,
    silent: Sequence[str] = (),
    given: Sequence[str] = (),
    mesh: bool,
    outage: bool,
) -> Input:
    """The arrays of `parts` are changed in place. For `silent` and `given`, see `Files`."""
    hosts = identified.hosts
    for part in parts:
        part.samples.renumber(identified.numbers)
    notes = [*notes, *_notes_of(parts), *identified.notes, *_drop_unusable(parts)]
    check_resolution(parts)
    if not outage:
        _check_mesh(parts, several_ends=mesh and len(hosts) >= MIN_HOSTS)
    sites, unwanted = _without_excluded(identified.listed, hosts, options.exclude)
    excluded = _exclude(parts, hosts, unwanted, may_be_absent=outage)
    notes += to_milliseconds(parts, options)
    check_one_kind(parts, options.select)
    notes += date_by_name(parts)

    tables = [part.samples for part in parts]
    samples, starts = Samples.joined(tables) if parts else (_no_samples(), np.zeros(1, int))
    if any(part.one_way for part in parts):
        notes += _level_clocks(samples, len(hosts))
    notes += _drop_slow(samples, options.max_rtt)
    notes += counted("Hosts left out on request", hosts.among(np.flatnonzero(excluded)).names)
    # The options may have left a file with no rows.
    names = [part.file for part, rows in zip(parts, np.diff(starts), strict=True) if rows]
    files = Files(names, np.unique(starts), [*silent], [*given])
    timing = find_snapshots(samples, files, len(hosts), options.snapshots)
    if identified.group_column:
        parts[0].offer("group_column", identified.group_columns, identified.group_column)
    facts = _facts(parts) | {"sha256": sha256, "measured_at": timing.latest}
    return Input(hosts, excluded, samples, timing.snapshots, notes, facts, timing.began, sites)


def _no_samples() -> Samples:
    return Samples(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))


def _facts(parts: Sequence[Measurements]) -> dict[str, Any]:
    units = {part.unit for part in parts}
    layouts = "; ".join(dict.fromkeys(part.layout for part in parts)) or "No measurement"
    return {
        "layout": f"{layouts} ({len(parts):,} files)" if len(parts) > 1 else layouts,
        "unit": parts[0].unit or "ms" if len(units) == 1 else "ms",
        "unit_declared": None not in units,
        "choices": parts[0].choices if parts else {},
        "chosen": parts[0].chosen if parts else {},
    }


def _notes_of(parts: Sequence[Measurements]) -> list[Note]:
    """Each note once, although many files may give it."""
    return list({found.text: found for part in parts for found in part.notes}.values())


def _drop_unusable(parts: Sequence[Measurements]) -> list[Note]:
    own = blank = unusable = 0
    for part in parts:
        samples, rtt = part.samples, part.samples.rtt
        diagonal = np.broadcast_to(samples.source == samples.target, rtt.shape)
        own += int(np.count_nonzero(rtt[diagonal] > 0))
        samples.forget(diagonal)
        blank += int(np.count_nonzero(np.isnan(rtt)) - np.count_nonzero(diagonal))
        if samples.received is not None:
            blank -= int(np.count_nonzero(np.isnan(rtt) & (samples.received == 0))) + part.too_fast
        invalid = (rtt <= 0) | (rtt == np.inf)
        # A wrong clock gives negative one-way delays that differ. A mark for "missing" does not.
        if part.one_way and (negative := rtt[(rtt < 0) & (rtt > -np.inf)]).size:
            is_mark = np.ptp(negative) == 0 and negative[0] % 1 == 0
            invalid = invalid if is_mark else (rtt == 0) | np.isinf(rtt)
        unusable += int(np.count_nonzero(invalid))
        rtt[invalid] = np.nan
    return [
        *counted("Failed pings, which give no RTT", round(sum(p.samples.lost for p in parts))),
        *counted("Blank or NA values, treated as missing", blank),
        *counted("Zero, negative or infinite values, treated as missing", unusable),
        *counted("Pings of a host to itself, ignored", own),
    ]


def _check_mesh(parts: Sequence[Measurements], several_ends: bool) -> None:
    tables = [part.samples for part in parts]
    masks = [(samples, samples.rtt > 0) for samples in tables]
    if not any(measured.any() for _, measured in masks):
        if failed := round(sum(samples.lost for samples in tables)):
            raise InputError(
                f"No ping between two hosts gave an RTT: {failed:,} failed. "
                "Check that the hosts can reach each other, and measure again."
            )
        raise InputError(
            "There is no RTT between two hosts: all values are blank, zero or negative."
        )
    for role in ("target", "source") if several_ends else ():
        ends = [(getattr(samples, role), measured) for samples, measured in masks]
        hosts, measured = next(end for end in ends if end[1].any())
        first = np.broadcast_to(hosts, measured.shape).flat[measured.argmax()]
        if not any((measured & (hosts != first)).any() for hosts, measured in ends):
            advice = f"Add the measurements of other {role}s."
            if role == "source" and parts[0].layout.startswith("JSON map"):
                advice += " If the keys name pairs, join their hosts by an arrow: 'eu-1->us-1'."
            raise InputError(f"All RTTs have the same {role}, so they do not form a mesh. {advice}")


def _without_excluded(
    sites: Hosts, measured: Hosts, unwanted: Sequence[str]
) -> tuple[Hosts, list[str]]:
    """The sites that stay, and the unwanted names that are of no site."""
    found = {
        name: sites.number(tidy(name), "short")
        for name in unwanted
        if not measured.matches(tidy(name), "short")
    }
    staying = (site for site in range(len(sites)) if site not in found.values())
    return sites.among(staying), [name for name in unwanted if found.get(name) is None]


def _exclude(
    parts: Sequence[Measurements], hosts: Hosts, unwanted: Sequence[str], *, may_be_absent: bool
) -> Bools:
    excluded = np.zeros(len(hosts), bool)
    for name in unwanted:
        if may_be_absent and not hosts.matches(tidy(name), "short"):
            continue
        try:
            excluded[hosts.find(tidy(name), "short")] = True
        except UnknownHostError as error:
            raise InputError(
                f"Cannot leave out {listed([name])}. {error} The hosts are "
                f"{listed(hosts.names, most=5)}."
            ) from None
    for samples in (part.samples for part in parts) if unwanted else ():
        samples.forget(excluded[samples.source] | excluded[samples.target])
    return excluded


def _level_clocks(samples: Samples, hosts: int) -> list[Note]:
    """Where a one-way delay is negative, shift both directions to meet. Their sum stays."""
    known = ~np.isnan(samples.rtt)
    if not (samples.rtt < 0).any():
        return []
    delays = samples.where(known)
    pairs, pair = np.unique(pair_keys(delays.source, delays.target, hosts), return_inverse=True)
    is_back = delays.source > delays.target
    there, back = medians(2 * pair + is_back, delays.rtt, 2 * len(pairs)).reshape(-1, 2).T
    is_skewed = np.bincount(pair, delays.rtt < 0) > 0
    offsets = np.where(is_skewed, (there - back) / 2, 0)
    levelled = delays.rtt + np.where(is_back, offsets[pair], -offsets[pair])
    samples.rtt[known] = np.where(levelled > 0, levelled, np.nan)
    summed = int(np.count_nonzero(is_skewed & (there + back > 0)))
    return [
        *counted("Pairs with a negative one-way delay, from clocks that differ", summed),
        *counted(
            "Pairs with a negative one-way delay and no way back to offset it, treated as missing",
            int(is_skewed.sum()) - summed,
            suspicious=True,
        ),
    ]


def _drop_slow(samples: Samples, max_rtt: float | None) -> list[Note]:
    slow = samples.rtt > max_rtt if max_rtt else samples.rtt >= TIMEOUT_MS
    if dropped := int(np.count_nonzero(slow)):
        samples.rtt[slow] = np.nan
    if max_rtt:
        return counted(f"Values above {max_rtt:,.6g} ms, treated as missing on request", dropped)
    what = (
        f"Values of {TIMEOUT_MS // 1000} s or more, set aside as timeouts (to keep them, raise the "
        "largest RTT)"
    )
    return counted(what, dropped, suspicious=True)
