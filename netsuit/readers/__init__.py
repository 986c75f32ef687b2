"""From the files that people have to hosts and samples, with an account of what was done."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from numpy.typing import ArrayLike

from netsuit.network.errors import AmbiguousInputError, InputError, NoRttsError
from netsuit.network.hosts import Hosts
from netsuit.network.inspection import Input, counted
from netsuit.network.read_options import ReadOptions
from netsuit.readers.cleaning import clean
from netsuit.readers.companions import Companion, sort_out
from netsuit.readers.detection import read_document
from netsuit.readers.documents import Source, Unpacker, blaming
from netsuit.readers.host_file import read_host_lists
from netsuit.readers.host_list import Identified, identify
from netsuit.readers.joining import renumber
from netsuit.readers.labels import select_rows
from netsuit.readers.layouts.arrays import read_in_memory
from netsuit.readers.measurements import Measurements
from netsuit.readers.quantities import settle_quantity
from netsuit.readers.tools.mtr import confirm_last_hops
from netsuit.readers.tools.ripe_atlas import keep_one_ip_version

__all__ = ["Source", "read", "read_array", "read_hosts"]


def read(
    sources: Sequence[Source],
    options: ReadOptions,
    hosts: Source | None = None,
    *,
    mesh: bool = True,
    outage: bool = False,
) -> Input:
    """Read one or more files as one data set. `hosts` is a file of host names and groups.

    Raises `InputError`, or `AmbiguousInputError` where one of `options` would settle the matter.
    If it need not be a `mesh`, the pings of one host will do, even a single one. If it may be an
    `outage`, as the next snapshot of a series may, it needs no RTT at all, nor any host.
    """
    with closing(Unpacker()) as unpacker:
        parts: list[Measurements] = []
        companions: list[Companion] = []
        given = []
        for document in unpacker.unpack(sources):
            given.append(document.name)
            with blaming(document.name), _one_answer_for_all(options, first=not parts):
                try:
                    parts.append(read_document(document, options))
                except NoRttsError as problem:
                    companions.append(Companion.of(document, problem))
        if not parts and not (outage and any(file.is_empty for file in companions)):
            for companion in companions:
                companion.refuse()
            raise InputError("There is no file to read.")
        notes = confirm_last_hops(parts) + keep_one_ip_version(parts, options)
        notes += select_rows(parts, options.select) if parts else []
        failed = [file.host_aliases for file in companions] if outage else []
        known, matched = renumber(parts, failed)
        host_files, silent = sort_out(companions, parts, known)
        for document in unpacker.unpack([hosts]) if hosts else ():
            with blaming(document.name):
                host_files.append(read_host_lists(document))
        identified = (
            identify(known, parts[0].labelled, host_files, options)
            if parts
            else Identified.as_they_are(known)
        )
        what = "Files with no measurement, perhaps from hosts that were down"
        notes += unpacker.notes + counted(what, silent, suspicious=True) + matched
        return clean(
            parts,
            identified,
            options,
            unpacker.sha256,
            notes,
            silent=silent,
            given=given,
            mesh=mesh,
            outage=outage,
        )


def read_hosts(source: Source) -> Hosts:
    """A file of hosts by itself. Of a workbook, it is the sheet with most locations."""
    sheets = []
    with closing(Unpacker()) as unpacker:
        for document in unpacker.unpack([source]):
            with blaming(document.name):
                sheets += [sheet.alone() for sheet in read_host_lists(document)]
    return max(sheets, key=lambda hosts: len(hosts.located), default=Hosts())


@contextmanager
def _one_answer_for_all(options: ReadOptions, *, first: bool) -> Iterator[None]:
    """To ask again what an earlier file has accepted would go round in circles."""
    try:
        yield
    except AmbiguousInputError as error:
        if first or getattr(options, error.option) is None:
            raise
        advice = "Files that are read together need the same sheets and columns."
        raise InputError(f"{error} {advice}") from None


def read_array(
    values: ArrayLike,
    names: Sequence[str] | None,
    options: ReadOptions,
    *,
    mesh: bool = True,
    outage: bool = False,
) -> Input:
    """Read a square array, or a data frame, whose labels become the host names."""
    part = read_in_memory(values, names, options)
    settle_quantity(part, options)
    digest = hashlib.sha256(part.samples.rtt.data)
    digest.update("\n".join(part.names).encode())
    notes = select_rows([part], options.select)
    identified = identify(renumber([part])[0], part.labelled, [], options)
    return clean([part], identified, options, digest.hexdigest(), notes, mesh=mesh, outage=outage)
