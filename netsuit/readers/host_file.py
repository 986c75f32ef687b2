"""Reads a file of host names and groups: text, a workbook, or records in JSON."""

from collections.abc import Iterable
from itertools import accumulate, islice, pairwise

from netsuit.network.errors import InputError
from netsuit.network.limits import MAX_HOSTS
from netsuit.network.names import tidy
from netsuit.readers.documents import Document
from netsuit.readers.host_list import HostList
from netsuit.readers.layouts.host_columns import describes_host
from netsuit.readers.tables.json_tables import record_table
from netsuit.readers.tables.json_text import is_json, parsed_json
from netsuit.readers.tables.text_table import TextTable
from netsuit.readers.text import unix_lines

_MAX_ROWS = 2 * MAX_HOSTS


def read_host_lists(document: Document) -> list[HostList]:
    """One list, or one for each sheet of a workbook."""
    found = [_host_list(document.name, sheet, table) for sheet, table in _tables(document).items()]
    if not (filled := [host_list for host_list in found if host_list.rows]):
        raise InputError("The file of host names lists no hosts.")
    return filled


def _tables(document: Document) -> dict[str, TextTable]:
    if document.is_spreadsheet:
        from netsuit.readers.tables.workbook import read_sheets

        return read_sheets(document)
    text = unix_lines(document.text())
    if is_json(text[:1000]):
        with parsed_json(text) as (start, rest):
            return {"": _json_table(start, rest)}
    table = TextTable.from_text(text)
    return {"": TextTable.parted_by("\t", text) if table.separator == " " else table}


def _json_table(start: object, rest: Iterable[object]) -> TextTable:
    """Records, such as Consul's catalog, or a map from each host to its group or its record."""
    if isinstance(start, list):
        return record_table([*start, *islice(rest, _MAX_ROWS)])
    items = start.items() if isinstance(start, dict) else ()
    wrapped = [
        each for _, each in items if isinstance(each, list) and each and isinstance(each[0], dict)
    ]
    if records := max(wrapped, key=len, default=None):
        return record_table(records)
    if records := [{"id": key, **each} for key, each in items if isinstance(each, dict)]:
        return record_table(records)
    return TextTable.from_rows(item for item in items if isinstance(item[1], str | int | float))


def _host_list(file: str, sheet: str, table: TextTable) -> HostList:
    filled = (row for row in table.rows() if row.filled_width and not row.is_comment)
    found = [*islice(filled, _MAX_ROWS + 1)]
    rows = [[tidy(cell) for cell in row.cells] for row in found]
    spans = pairwise([0, *(row.offset for row in found)])
    numbers = [*accumulate((table.text.count("\n", *span) for span in spans), initial=1)][1:]
    if len(rows) > _MAX_ROWS:
        raise InputError(f"The file of host names has more than {_MAX_ROWS:,} rows.")
    # Titles may stand above the header.
    widest = max((sum(map(bool, row)) for row in rows), default=0)
    start = next((n for n, row in enumerate(rows) if sum(map(bool, row)) >= min(2, widest)), 0)
    if rows and any(map(describes_host, rows[start])):
        return HostList(file, sheet, rows[start], rows[start + 1 :], numbers[start + 1 :])
    return HostList(file, sheet, [], rows, numbers)
