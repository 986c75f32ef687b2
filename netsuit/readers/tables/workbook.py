"""The sheets of an Excel workbook, each as the text that Excel would export."""

import zipfile
from functools import lru_cache, partial
from xml.parsers import expat

from netsuit.network import limits
from netsuit.network.errors import InputError
from netsuit.readers.documents import Document, parsing, too_large
from netsuit.readers.tables.text_table import TextTable

_AS_CSV = "Save the sheet as CSV."


def read_sheets(document: Document) -> dict[str, TextTable]:
    import fastexcel

    with parsing("workbook"):
        if document.read(2) == b"PK":
            _check_size(zipfile.ZipFile(document.file))
        workbook = fastexcel.read_excel(document.read())
        load = partial(workbook.load_sheet, header_row=None, dtypes="string")
        return {
            n: TextTable.from_frame(load(n).to_polars(), header=False) for n in workbook.sheet_names
        }


def _check_size(archive: zipfile.ZipFile) -> None:
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"Of office files, only .xlsx and .xls workbooks are read. {_AS_CSV}")
    if sum(member.file_size for member in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
        raise too_large("Unpacked, the workbook", limits.MAX_WORKBOOK_BYTES, _AS_CSV)
    # The parser allocates every cell that a sheet spans.
    room = limits.MAX_SHEET_CELLS
    for member in archive.infolist():
        # A sheet may be stored under any name.
        if b"sheetData" in (xml := archive.read(member)):
            span = _Span(room)
            parser = expat.ParserCreate()
            parser.StartElementHandler = span.enter
            parser.Parse(xml, True)
            room -= span.rows * span.columns


class _Span:
    """The rectangle around all cells. A row or cell with no reference follows the one before."""

    def __init__(self, room: int) -> None:
        self._room = room
        self.rows = self.columns = self._row = self._column = 0

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "c" or tag.endswith(":c"):
            reference = attributes.get("r", "")
            letters = reference.rstrip("0123456789")
            self._column = _column_number(letters) or self._column + 1
            row = int(reference[len(letters) :] or self._row)
            if row > self.rows or self._column > self.columns:
                self._grow(row, self._column)
        elif tag == "row" or tag.endswith(":row"):
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0

    def _grow(self, row: int, column: int) -> None:
        self.rows, self.columns = max(self.rows, row), max(self.columns, column)
        if self.rows * self.columns > self._room:
            raise InputError(
                f"The sheets span more than the limit of {limits.MAX_SHEET_CELLS:,} cells. "
                f"Delete any stray cells far from the table. {_AS_CSV}"
            )


@lru_cache(maxsize=2**14)
def _column_number(letters: str) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number
