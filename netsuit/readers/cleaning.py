"""The rules that take measurements to a network. Each step that changes something leaves a note."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from netsuit.network.arrays import Bools, Ints
from netsuit.network.errors import InputError
from netsuit.network.inspection import Inspection, Note, Reading
from netsuit.network.limits import MIN_HOSTS
from netsuit.network.links import Links
from netsuit.network.network import Network
from netsuit.network.read_options import ReadOptions
from netsuit.readers.combining import Combined, combine, median
from netsuit.readers.conversion import check_resolution, to_milliseconds
from netsuit.readers.history import bring_up_to_date, series_of
from netsuit.readers.host_list import Hosts
from netsuit.readers.measurements import Measurements
from netsuit.readers.names import finder, listed, tidy
from netsuit.readers.notes import counted, note
from netsuit.readers.oddities import oddities, one_sided
from netsuit.readers.snapshots import find_snapshots, has_several_times, latest_time

# Serf rejects slower samples too. One such value can outweigh all others in a fit.
TIMEOUT_MS = 10_000
_CORNER = 6
_STATISTICS = {"median": "median", "mean": "mean", "min": "minimum", "max": "maximum"}


def clean(
    parts: Sequence[Measurements],
    hosts: Hosts,
    options: ReadOptions,
    sha256: str,
    notes: Sequence[Note] = (),
    *,
    mesh: bool = True,
) -> Reading:
    """Make one data set of `parts`, which number `hosts`. Their arrays are changed in place."""
    notes = [*notes, *_notes_of(parts), *hosts.notes, *_drop_unusable(parts)]
    check_resolution(parts)
    _check_mesh(parts, several_ends=mesh and len(hosts.ids) >= MIN_HOSTS)
    excluded = _exclude(parts, hosts, options.exclude)
    notes += to_milliseconds(parts, options)
    notes += _drop_slow(parts, options.max_rtt)
    combined = combine(parts, len(hosts.ids), options.samples, options.directions)
    _check_some_left(combined)
    notes += _combining_notes(combined, options)

    measured = combined.links.degrees > 0
    notes += counted("Hosts left out on request", _picked(hosts.names, excluded))
    notes += counted(
        "Hosts with no measurement, dropped", _picked(hosts.names, ~measured & ~excluded)
    )
    if mesh and (left := measured.sum()) < MIN_HOSTS:
        raise InputError(f"Only {left} hosts have RTTs, and at least {MIN_HOSTS} are needed.")
    network = _network(combined.links, hosts, measured)
    pairs = combined.pairs
    snapshots = find_snapshots(parts, len(hosts.ids), options.snapshots)
    if snapshots and (series := series_of(snapshots, measured, options)):
        network = replace(network, series=series)
        notes += snapshots.notes + bring_up_to_date(network.links, series, options.samples)
        pairs = network.links.between(series.first, series.second)
    elif has_several_times(parts):
        notes.append(note("Measurements of different times were combined into one snapshot."))
    notes += oddities(network, pairs) + one_sided(parts, len(hosts.ids))

    size = len(network)
    corner = network.links.among(np.arange(min(size, _CORNER))).matrix
    units = {part.unit for part in parts}
    choices, chosen = dict(parts[0].choices), dict(parts[0].chosen)
    if hosts.groups:
        choices["group_column"], chosen["group_column"] = hosts.group_columns, hosts.group_column
    inspection = Inspection(
        layout=_layout(parts),
        sha256=sha256,
        hosts=size,
        measured_pairs=len(pairs),
        measured_share=len(pairs) / (size * (size - 1) / 2),
        unit=parts[0].unit or "ms" if len(units) == 1 else "ms",
        unit_declared=None not in units,
        median_rtt_ms=median(pairs),
        min_rtt_ms=pairs.min(),
        max_rtt_ms=pairs.max(),
        asymmetry=combined.asymmetry,
        snapshots=len(network.series) if network.series else 1,
        measured_at=latest_time(parts),
        notes=tuple(notes),
        groups=Counter(filter(None, network.groups)),
        corner_names=network.names[:_CORNER],
        corner_ms=np.where(np.isnan(corner), np.array(None), corner).tolist(),
        choices=choices,
        chosen=chosen,
    )
    return Reading(network, inspection)


def _layout(parts: Sequence[Measurements]) -> str:
    layouts = "; ".join(dict.fromkeys(part.layout for part in parts))
    return layouts if len(parts) == 1 else f"{layouts} ({len(parts):,} files)"


def _notes_of(parts: Sequence[Measurements]) -> list[Note]:
    """Each note once, although many files may give it."""
    return list({found.text: found for part in parts for found in part.notes}.values())


def _drop_unusable(parts: Sequence[Measurements]) -> list[Note]:
    own = blank = unusable = 0
    for part in parts:
        values = part.values
        diagonal = np.broadcast_to(part.sources == part.targets, values.shape)
        on_diagonal = values[diagonal]
        own += int(np.count_nonzero(on_diagonal > 0))
        values[diagonal] = np.nan
        blank += int(np.count_nonzero(np.isnan(values))) - len(on_diagonal)
        invalid = (values <= 0) | (values == np.inf)
        unusable += int(np.count_nonzero(invalid))
        values[invalid] = np.nan
    failed = sum(part.failed_pings for part in parts)
    return [
        *counted("Failed pings, treated as missing", failed),
        *counted("Blank or NA values, treated as missing", max(0, blank - failed)),
        *counted("Zero, negative or infinite values, treated as missing", unusable),
        *counted("Pings of a host to itself, ignored", own),
    ]


def _check_mesh(parts: Sequence[Measurements], several_ends: bool) -> None:
    masks = [(part, part.values > 0) for part in parts]
    if not any(measured.any() for _, measured in masks):
        failed = sum(part.failed_pings for part in parts)
        if failed:
            raise InputError(
                f"No ping between two hosts gave an RTT: {failed:,} failed. "
                "Check that the hosts can reach each other, and measure again."
            )
        raise InputError(
            "There is no RTT between two hosts: all values are blank, zero or negative."
        )
    for role in "target", "source":
        ends = [(getattr(part, f"{role}s"), measured) for part, measured in masks]
        if several_ends and _all_the_same(ends):
            raise InputError(
                f"All RTTs have the same {role}, so they do not form a mesh. "
                f"Add the measurements of other {role}s."
            )


def _all_the_same(ends: list[tuple[Ints, Bools]]) -> bool:
    """Whether the hosts at one end of all measurements are one host."""
    hosts, measured = next(end for end in ends if end[1].any())
    first = np.broadcast_to(hosts, measured.shape).flat[measured.argmax()]
    return not any((measured & (hosts != first)).any() for hosts, measured in ends)


def _exclude(parts: Sequence[Measurements], hosts: Hosts, unwanted: Sequence[str]) -> Bools:
    excluded = np.zeros(len(hosts.ids), dtype=bool)
    find = finder([*hosts.names, *hosts.ids] if unwanted else [])
    positions = {name: find(tidy(name)) for name in unwanted}
    if unknown := [name for name, position in positions.items() if position is None]:
        raise InputError(
            f"Cannot leave out {listed(unknown)}: there is no such host. "
            f"The hosts are {listed(hosts.names, most=5)}."
        )
    excluded[[(position or 0) % len(excluded) for position in positions.values()]] = True
    for part in parts if unwanted else ():
        np.copyto(part.values, np.nan, where=excluded[part.sources] | excluded[part.targets])
    return excluded


def _check_some_left(combined: Combined) -> None:
    if not len(combined.pairs):
        raise InputError(
            "No RTT is left. Check the unit, leave out fewer hosts, or allow a larger RTT."
        )


def _drop_slow(parts: Sequence[Measurements], max_rtt: float | None) -> list[Note]:
    dropped = 0
    for part in parts:
        slow = part.values > max_rtt if max_rtt else part.values >= TIMEOUT_MS
        if count := int(np.count_nonzero(slow)):
            dropped += count
            part.values[slow] = np.nan
    if max_rtt:
        return counted(f"Values above {max_rtt:,.6g} ms, treated as missing on request", dropped)
    what = (
        f"Values of {TIMEOUT_MS // 1000} s or more, set aside as timeouts (to keep them, raise the "
        "largest RTT)"
    )
    return counted(what, dropped, suspicious=True)


def _combining_notes(combined: Combined, options: ReadOptions) -> list[Note]:
    samples, directions = _STATISTICS[options.samples], _STATISTICS[options.directions]
    return [
        *counted(f"Repeated samples, combined by their {samples}", combined.repeated_samples),
        *counted(
            f"Pairs whose directions differ, combined by their {directions}",
            combined.differing_pairs,
        ),
        *counted("Pairs measured in one direction, used for both", combined.one_way_pairs),
    ]


def _picked(names: list[str], mask: Bools) -> list[str]:
    return [name for name, picked in zip(names, mask, strict=False) if picked]


def _network(links: Links, hosts: Hosts, measured: Bools) -> Network:
    names = _picked(hosts.names, measured)
    links = links if measured.all() else links.among(np.flatnonzero(measured))
    return Network(tuple(names), links.in_best_form(), tuple(_picked(hosts.groups, measured)))
