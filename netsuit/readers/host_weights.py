"""Reads a file that lists hosts or groups, with or without their weights."""

from tempfile import TemporaryFile

from netsuit.network.errors import InputError, attempt_all
from netsuit.network.names import fold
from netsuit.network.selection import Selector
from netsuit.readers.documents import Document, blaming
from netsuit.readers.host_file import read_host_lists
from netsuit.readers.layouts.host_columns import describes_host, group_rank, identifies_host

# The most fitting first.
_NAME_HEADINGS = ["host", "client", "clients", "candidate", "candidates"]
_WEIGHT_HEADINGS = {"weight", "weights"}
_HEADINGS = {*_NAME_HEADINGS, *_WEIGHT_HEADINGS, "site", "sites", "group"}


def read_entries(name: str, content: bytes, select: Selector) -> list[str]:
    """As `name` or `name=weight`. Those that fit no host or group are refused by their rows."""
    with TemporaryFile() as file, blaming(name):
        file.write(content)
        file.flush()
        table = read_host_lists(Document(name, file))[0]
        header, rows = table.header, table.rows
        if not header and _HEADINGS & {*map(fold, rows[0])}:
            header, rows = rows[0], rows[1:]
        width = max((n for row in rows for n, cell in enumerate(row, 1) if cell), default=0)
        names, weights = _columns([*header, *[""] * width][:width])

    def entry(numbered: tuple[int, list[str]]) -> str:
        number, row = numbered
        where, cells = f"{name}, row {number}", row + [""] * width
        if not cells[names]:
            raise InputError(f"{where}: It names no host or group.")
        text = cells[names] if weights is None else f"{cells[names]}={cells[weights]}"
        select.parts(text, where)
        return text

    return attempt_all(entry, zip(table.row_numbers[-len(rows) :], rows, strict=True))


def _columns(header: list[str]) -> tuple[int, int | None]:
    """That of the names, and that of the weights if there is one."""
    weights = next((at for at, title in enumerate(header) if fold(title) in _WEIGHT_HEADINGS), None)
    others = sorted({*range(len(header))} - {weights}, key=lambda at: (_rank(header[at]), at))
    if weights is None and len(header) == 2 and not describes_host(header[others[1]]):
        # Under headings that say nothing, the names come first.
        return others[0], others[1]
    is_unclear = weights is None and not all(describes_host(header[at]) for at in others[1:])
    if not others or is_unclear or (others[1:] and _rank(header[others[0]]) == _rank("")):
        raise InputError("List one host or group a row, under the headings “host” and “weight”.")
    return others[0], weights


def _rank(title: str) -> tuple[bool, ...]:
    """A host's own name wins over that of its group."""
    fits = [fold(title) == heading for heading in _NAME_HEADINGS]
    fits += identifies_host(title), group_rank(title) is not None, fold(title) in _HEADINGS
    return tuple(not fit for fit in fits)
