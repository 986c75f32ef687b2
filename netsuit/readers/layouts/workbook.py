"""Excel workbooks. Each sheet is read as the text that Excel would export."""

import zipfile

import fastexcel

from netsuit.network import limits
from netsuit.network.errors import InputError
from netsuit.network.inspection import counted
from netsuit.network.read_options import ReadOptions
from netsuit.readers.documents import Document, parsing, too_large
from netsuit.readers.layouts.sheet_size import AS_CSV, check_cell_count
from netsuit.readers.layouts.tabular import lists_hosts, read_table
from netsuit.readers.measurements import Measurements
from netsuit.readers.sheets import choose_sheet
from netsuit.readers.tables.outline import outline_of
from netsuit.readers.tables.table import Table


def read_workbook(document: Document, options: ReadOptions) -> Measurements:
    tables = read_sheets(document)
    numeric = {name: outline_of(table) for name, table in tables.items() if table.has_numbers}
    choices = [name for name, outline in numeric.items() if not lists_hosts(outline)]
    name = choose_sheet(choices, options, "sheet")
    found = read_table(tables[name], options, document.host).from_sheet(choices, name)
    found.layout += ", in a workbook"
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
    text = frame.write_csv(include_header=False, separator="\t")
    return Table.parted_by("\t", text.replace("\r", " "))


def _check_size(archive: zipfile.ZipFile) -> None:
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"Of office files, only .xlsx and .xls workbooks are read. {AS_CSV}")
    if sum(member.file_size for member in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
        raise too_large("Unpacked, the workbook", limits.MAX_WORKBOOK_BYTES, AS_CSV)
    check_cell_count(archive)
