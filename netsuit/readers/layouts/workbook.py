"""Excel workbooks. Each sheet is read as the text that Excel would export."""

import re
import zipfile
from typing import IO

import fastexcel

from netsuit import limits
from netsuit.errors import InputError
from netsuit.read_options import ReadOptions
from netsuit.readers.documents import Document, parsing, too_large
from netsuit.readers.layouts.tabular import read_table
from netsuit.readers.measurements import Measurements
from netsuit.readers.notes import counted
from netsuit.readers.sheets import choose_sheet
from netsuit.readers.tables.cells import Kind
from netsuit.readers.tables.table import Table

_CELL_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)\d""")
_CELL_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*(\d{1,12})""")
_AS_CSV = "Save the sheet as CSV."


def read_workbook(document: Document, options: ReadOptions) -> Measurements:
    tables = read_sheets(document)
    choices = [name for name, table in tables.items() if _has_numbers(table)]
    name = choose_sheet(choices, options, "sheet")
    found = read_table(tables[name], options, document.host)
    found.layout += ", in a workbook"
    found.offer("sheet", choices, name)
    found.notes += counted("Sheets without RTTs skipped", [n for n in tables if n not in choices])
    return found


def read_sheets(document: Document) -> dict[str, Table]:
    with parsing("workbook"):
        if document.read(2) == b"PK":
            _check_size(zipfile.ZipFile(document.file))
        workbook = fastexcel.read_excel(document.read())
        return {name: _as_table(workbook, name) for name in workbook.sheet_names}


def _as_table(workbook: fastexcel.ExcelReader, name: str) -> Table:
    frame = workbook.load_sheet(name, header_row=None, dtypes="string").to_polars()
    if frame.is_empty():
        return Table("", "\t")
    return Table(frame.write_csv(include_header=False, separator="\t").replace("\r", " "), "\t")


def _has_numbers(table: Table) -> bool:
    return sum(Kind.NUMBER in row.kinds for row in table.head) >= 2


def _check_size(archive: zipfile.ZipFile) -> None:
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"Of office files, only .xlsx and .xls workbooks are read. {_AS_CSV}")
    if sum(member.file_size for member in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
        raise too_large("Unpacked, the workbook", limits.MAX_WORKBOOK_BYTES, _AS_CSV)
    cells = 0
    for member in archive.infolist():
        with archive.open(member) as file:
            cells += _cells_spanned(file)
    if cells > limits.MAX_SHEET_CELLS:
        raise InputError(
            f"The sheets span more than the limit of {limits.MAX_SHEET_CELLS:,} cells. "
            f"Delete any stray cells far from the table. {_AS_CSV}"
        )


def _cells_spanned(sheet: IO[bytes]) -> int:
    """The parser allocates the whole rectangle, even for two cells in opposite corners."""
    rows = columns = 0
    overlap = b""
    while chunk := sheet.read(limits.MIB):
        xml, overlap = overlap + chunk, chunk[-32:]
        rows = max([rows, *map(int, set(_CELL_ROW.findall(xml)))])
        columns = max([columns, *map(_column_number, set(_CELL_COLUMN.findall(xml)))])
    return rows * columns


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = 26 * number + letter - ord("A") + 1
    return number
