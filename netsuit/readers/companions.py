"""Files without RTTs among those that have some: lists of hosts, and hosts that were down."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from netsuit.network.errors import EmptyFileError, InputError, NoRttsError
from netsuit.network.hosts import Hosts
from netsuit.readers.documents import Document, blaming
from netsuit.readers.host_file import read_host_lists
from netsuit.readers.host_list import HostList
from netsuit.readers.measurements import Measurements


@dataclass(frozen=True)
class Companion:
    name: str
    host_aliases: list[str]
    problem: NoRttsError
    host_lists: list[HostList]

    @classmethod
    def of(cls, document: Document, problem: NoRttsError) -> Self:
        host_lists = []
        if not isinstance(problem, EmptyFileError):
            with suppress(InputError):
                host_lists = read_host_lists(document)
        return cls(document.name, document.host_aliases, problem, host_lists)

    @property
    def is_empty(self) -> bool:
        return isinstance(self.problem, EmptyFileError)

    def refuse(self) -> None:
        with blaming(self.name):
            raise self.problem


def sort_out(
    companions: Sequence[Companion], parts: Sequence[Measurements], hosts: Hosts
) -> tuple[list[list[HostList]], list[str]]:
    """The files of hosts, and the names of the files that say nothing. Any other is refused."""
    host_files, silent = [], []
    # Where each file is one host's, one may hold any error of ssh or of the shell.
    one_a_host = bool(parts) and all(part.aliases for part in parts)
    for file in companions:
        if any(
            sheet.header or (parts and sheet.covers(hosts, parts[0].labelled))
            for sheet in file.host_lists
        ):
            host_files.append(file.host_lists)
        elif file.is_empty or one_a_host:
            silent.append(file.name)
        else:
            file.refuse()
    return host_files, silent
