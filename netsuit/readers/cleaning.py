"""The rules that take measurements to a matrix. Each step that changes something leaves a note."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from netsuit.errors import AmbiguousInputError, InputError
from netsuit.findings import Findings, Note, Reading
from netsuit.matrix import MIN_HOSTS, Bools, Ints, RttMatrix
from netsuit.read_options import ReadOptions
from netsuit.readers.combining import Combined, combine, median
from netsuit.readers.host_file import HostFile, Identities
from netsuit.readers.joining import renumber
from netsuit.readers.measurements import Measurements
from netsuit.readers.names import listed, tidy
from netsuit.readers.notes import counted, note
from netsuit.readers.oddities import oddities, one_sided
from netsuit.readers.units import EXPONENTS, convert

# With no unit declared, a median in this range is taken to be in ms.
PLAUSIBLE_MS = (1, 2000)
_CORNER = 6
_STATISTICS = {"median": "median", "mean": "mean", "min": "minimum", "max": "maximum"}


def clean(
    parts: Sequence[Measurements],
    options: ReadOptions,
    sha256: str,
    host_file: HostFile | None = None,
    notes: Sequence[Note] = (),
) -> Reading:
    """Join `parts` into one data set. Their arrays are changed in place."""
    if not parts:
        raise InputError("There is no file to read.")
    ids, matched = renumber(parts)
    labelled = all(part.labelled for part in parts)
    hosts = host_file.identify(ids, labelled) if host_file else Identities(ids, [], [])
    notes = [*notes, *_notes_of(parts), *matched, *hosts.notes]

    units = [options.unit or part.unit for part in parts]
    notes += _unit_notes(parts, options)
    for part, unit in zip(parts, units, strict=True):
        convert(part.values, unit or "ms")
    notes += _drop_unusable(parts)
    _check_mesh(parts, len(ids))
    excluded = _exclude(parts, ids, hosts.names, options.exclude)

    if options.max_rtt:
        if None in units:
            # In the wrong unit, the cut would leave values that pass for ms.
            _check_ms(
                _median(combine(deepcopy(parts), len(ids), options.samples, options.directions))
            )
        notes += _drop_slow(parts, options.max_rtt)
    combined = combine(parts, len(ids), options.samples, options.directions)
    median_ms = _median(combined)
    if None in units and not options.max_rtt:
        _check_ms(median_ms)
    notes += _combining_notes(combined, options)

    measured = np.fmax.reduce(combined.rtt, axis=1) > 0
    notes += counted("Hosts left out on request", _picked(hosts.names, excluded))
    notes += counted(
        "Hosts with no measurement, dropped", _picked(hosts.names, ~measured & ~excluded)
    )
    matrix = _matrix(combined, hosts, measured)
    notes += oddities(matrix, combined.pairs) + one_sided(parts, len(ids))

    size, corner = len(matrix), matrix.rtt[:_CORNER, :_CORNER]
    findings = Findings(
        layout=_layout(parts),
        sha256=sha256,
        hosts=size,
        measured_pairs=len(combined.pairs),
        measured_share=len(combined.pairs) / (size * (size - 1) / 2),
        unit=units[0] or "ms" if len(set(units)) == 1 else "ms",
        unit_declared=None not in units,
        median_rtt_ms=median_ms,
        min_rtt_ms=combined.pairs.min(),
        max_rtt_ms=combined.pairs.max(),
        asymmetry=combined.asymmetry,
        notes=tuple(notes),
        corner_names=matrix.names[:_CORNER],
        corner_ms=np.where(np.isnan(corner), np.array(None), corner).tolist(),
        choices=parts[0].choices,
        chosen=parts[0].chosen,
    )
    return Reading(matrix, findings)


def _layout(parts: Sequence[Measurements]) -> str:
    layouts = "; ".join(dict.fromkeys(part.layout for part in parts))
    return layouts if len(parts) == 1 else f"{layouts} ({len(parts):,} files)"


def _notes_of(parts: Sequence[Measurements]) -> list[Note]:
    """Each note once, although many files may give it."""
    return list({found.text: found for part in parts for found in part.notes}.values())


def _unit_notes(parts: Sequence[Measurements], options: ReadOptions) -> list[Note]:
    declared = sorted({part.unit for part in parts if part.unit})
    if options.unit and declared and declared != [options.unit]:
        text = (
            f"The input says {' and '.join(declared)}, but was read as {options.unit} on request."
        )
        return [note(text, suspicious=True)]
    converted = [unit for unit in ([options.unit] if options.unit else declared) if unit != "ms"]
    notes = [note(f"Values were converted from {unit} to ms.") for unit in converted]
    if not options.unit and not all(part.unit for part in parts):
        notes.append(note("The input declares no unit. Its values were taken to be in ms."))
    return notes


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


def _check_mesh(parts: Sequence[Measurements], size: int) -> None:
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
        if size >= MIN_HOSTS and _all_the_same(ends):
            raise InputError(
                f"All RTTs have the same {role}, so they do not form a mesh. "
                f"Add the measurements of other {role}s."
            )


def _all_the_same(ends: list[tuple[Ints, Bools]]) -> bool:
    """Whether the hosts at one end of all measurements are one host."""
    hosts, measured = next(end for end in ends if end[1].any())
    first = np.broadcast_to(hosts, measured.shape).flat[measured.argmax()]
    return not any((measured & (hosts != first)).any() for hosts, measured in ends)


def _exclude(
    parts: Sequence[Measurements], ids: list[str], names: list[str], unwanted: Sequence[str]
) -> Bools:
    numbers = {name: number for known in (ids, names) for number, name in enumerate(known)}
    if unknown := [name for name in unwanted if tidy(name) not in numbers]:
        raise InputError(
            f"Cannot leave out {listed(unknown)}: there is no such host. "
            f"The hosts are {listed(names, most=5)}."
        )
    excluded = np.zeros(len(ids), dtype=bool)
    excluded[[numbers[tidy(name)] for name in unwanted]] = True
    for part in parts if unwanted else ():
        np.copyto(part.values, np.nan, where=excluded[part.sources] | excluded[part.targets])
    return excluded


def _median(combined: Combined) -> float:
    if not len(combined.pairs):
        raise InputError("No RTT is left. Leave out fewer hosts, or allow a larger RTT.")
    return median(combined.pairs)


def _check_ms(median_ms: float) -> None:
    low, high = PLAUSIBLE_MS
    if not low <= median_ms <= high:
        raise AmbiguousInputError(
            f"The input declares no unit, and its median of {median_ms:,.6g} is too "
            f"{'small' if median_ms < low else 'large'} to assume ms. Say which unit it uses.",
            "unit",
            list(EXPONENTS),
        )


def _drop_slow(parts: Sequence[Measurements], max_rtt: float) -> list[Note]:
    dropped = 0
    for part in parts:
        slow = part.values > max_rtt
        dropped += int(np.count_nonzero(slow))
        part.values[slow] = np.nan
    return counted(f"Values above {max_rtt:,.6g} ms, treated as missing on request", dropped)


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


def _matrix(combined: Combined, hosts: Identities, measured: Bools) -> RttMatrix:
    names = _picked(hosts.names, measured)
    if len(names) < MIN_HOSTS:
        raise InputError(f"Only {len(names)} hosts have RTTs, and at least {MIN_HOSTS} are needed.")
    rtt = combined.rtt if measured.all() else combined.rtt[np.ix_(measured, measured)]
    return RttMatrix(tuple(names), rtt, tuple(_picked(hosts.groups, measured)))
