"""Reads a file that lists hosts or groups, with or without their weights."""

from tempfile import TemporaryFile

from netsuit.network.errors import InputError
from netsuit.network.names import fold
from netsuit.readers.documents import Document
from netsuit.readers.host_file import read_host_lists

_NAME_HEADINGS = {"client", "clients", "candidate", "candidates", "site", "sites", "group"}


def read_entries(name: str, content: bytes) -> list[str]:
    """As `name` or `name=weight`. Names are in the first column that holds no weights."""
    with TemporaryFile() as file:
        file.write(content)
        file.flush()
        table = read_host_lists(Document(name, file))[0]
    header, rows = [*map(fold, table.header)], table.rows
    if not header and ({*map(fold, rows[0])} & {"weight", *_NAME_HEADINGS}):
        header, rows = [*map(fold, rows[0])], rows[1:]
    width = max((n for row in rows for n, cell in enumerate(row, 1) if cell), default=0)
    if not width or (width > 2 and "weight" not in header):
        raise InputError(f"{name}: List one host or group a row, and call any weights “weight”.")
    if width == 1:
        return [row[0] for row in rows]
    weights = header.index("weight") if "weight" in header else 1
    return [f"{row[int(not weights)]}={''.join(row[weights : weights + 1])}" for row in rows]
