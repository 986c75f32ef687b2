"""Files without RTTs among those that have some: lists of hosts, and hosts that were down."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from netsuit.network.errors import EmptyFileError, InputError, NoRttsError
from netsuit.network.hosts import Hosts
from netsuit.network.inspection import Note, counted
from netsuit.readers.documents import Document, blaming
from netsuit.readers.host_file import read_host_lists
from netsuit.readers.host_list import HostList
from netsuit.readers.measurements import Measurements


@dataclass(frozen=True)
class Companion:
    name: str
    problem: NoRttsError
    host_lists: list[HostList]

    @classmethod
    def of(cls, document: Document, problem: NoRttsError) -> Self:
        with suppress(InputError):
            return cls(document.name, problem, read_host_lists(document))
        return cls(document.name, problem, [])

    def refuse(self) -> None:
        with blaming(self.name):
            raise self.problem


def sort_out(
    companions: Sequence[Companion], parts: Sequence[Measurements], hosts: Hosts
) -> tuple[list[list[HostList]], list[Note]]:
    """The files of hosts, and a note on the files that say nothing. Any other is refused."""
    host_files, silent = [], []
    for file in companions:
        if isinstance(file.problem, EmptyFileError):
            silent.append(file.name)
        elif any(
            sheet.header or sheet.covers(hosts, parts[0].labelled) for sheet in file.host_lists
        ):
            host_files.append(file.host_lists)
        elif all(part.aliases for part in parts):
            # Each file is one host's, and this one has the error of ssh or of the shell.
            silent.append(file.name)
        else:
            file.refuse()
    what = "Files with no measurement, perhaps from hosts that were down"
    return host_files, counted(what, silent, suspicious=True)
