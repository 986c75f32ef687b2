"""Files that hold tables: each gives its tables, of which one is chosen and read."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from netsuit.network.errors import InputError
from netsuit.network.inspection import counted
from netsuit.network.read_options import ReadOptions
from netsuit.readers.documents import Document
from netsuit.readers.layouts.tabular import lists_hosts, read_table
from netsuit.readers.measurements import Measurements
from netsuit.readers.quantities import choose_sheet
from netsuit.readers.tables.frames import parquet_table
from netsuit.readers.tables.json_tables import json_tables
from netsuit.readers.tables.markdown import drawings
from netsuit.readers.tables.outline import outline_of
from netsuit.readers.tables.text_table import TextTable
from netsuit.readers.tables.workbook import read_sheets


def read_workbook(document: Document, options: ReadOptions) -> Measurements:
    sheets = read_sheets(document)
    numeric = {n: s for n, s in sheets.items() if s.has_numbers and not lists_hosts(outline_of(s))}
    name = choose_sheet([*numeric], options, "sheet")
    found = read_table(replace(sheets[name], titles=(name,)), options, document.host)
    found.offer("sheet", numeric, name)
    found.layout += ", in a workbook"
    found.notes += counted("Sheets without RTTs skipped", [n for n in sheets if n not in numeric])
    return found


def read_parquet(document: Document, options: ReadOptions) -> Measurements:
    found = read_table(parquet_table(document), options, document.host)
    found.layout += ", in Parquet"
    return found


def read_page(text: str, options: ReadOptions, host: str) -> Measurements | None:
    """A page of prose, such as a Markdown file. None if no table is drawn in it."""
    drawn = {n: d for n, d in drawings(text).items() if TextTable(d.cells, "|").has_numbers}
    if not drawn:
        return None
    title = choose_sheet([*drawn], options, "table")
    found = read_table(TextTable.parted_by("|", drawn[title].text()), options, host)
    return found.from_sheet(drawn, title) if len(drawn) > 1 else found


def read_json_table(
    document: Any, rest: Iterable[Any], options: ReadOptions, host: str
) -> Measurements:
    """If `document` is the start of a long list, `rest` has its other items."""
    tables = json_tables(document, rest, options.sheet)
    path = choose_sheet([*tables], options, "JSON key")
    # Whatever the user's locale, JSON numbers have a decimal point.
    options = options.model_copy(update={"decimal": options.decimal or "point"})
    try:
        found = read_table(tables[path].table(), options, host)
    except InputError as error:
        error.args = (str(error).replace("Line ", "As a table, line ", 1),)
        raise
    found.layout = tables[path].layout
    if len(tables) > 1:
        found.offer("sheet", tables, path)
    return found
