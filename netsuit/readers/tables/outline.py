"""Where the header and the data are, among titles, comments and rows of units."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from netsuit.readers.quantities import OTHER_UNITS
from netsuit.readers.tables.cells import Kind, unit_of
from netsuit.readers.tables.text_table import Row, TextTable
from netsuit.readers.units import unit_in_caption

_FRACTION = re.compile(r"[.,]\d*[1-9]\d*(?![\de])")
_OTHER_UNIT = re.compile(rf"[(\[]?(%|{OTHER_UNITS})[)\]]?", re.I)
_RULE = re.compile(r"\s*[-=_*]{4}[-=_*\s]*")


@dataclass(frozen=True)
class Outline:
    """The head of a table in parts. `body` has the first rows of data, empty ones included."""

    captions: list[Row]
    header: Row | None
    body: list[Row]

    @cached_property
    def filled(self) -> list[Row]:
        return [row for row in self.body if row.filled_width]

    @cached_property
    def width(self) -> int:
        return max((row.filled_width for row in self.body), default=0)

    def columns_of(self, kind: Kind) -> list[int]:
        return [column for column, its in enumerate(self._kinds) if its is kind]

    def kind(self, column: int) -> Kind:
        return self._kinds[column] if column < len(self._kinds) else Kind.BLANK

    @cached_property
    def _kinds(self) -> list[Kind]:
        return [_usual_kind(kinds) for kinds in zip_longest(*(row.kinds for row in self.body))]

    def cells(self, column: int) -> list[str]:
        return [cell for row in self.filled for cell in row.cells[column : column + 1]]

    def has_fractions(self, column: int) -> bool:
        """Whether it is a column of numbers that are not all whole, and so of no ids."""
        fractions = map(_FRACTION.search, self.cells(column))
        return self.kind(column) is Kind.NUMBER and any(fractions)

    @cached_property
    def unit(self) -> str | None:
        """The unit that a title or a row of units gives."""
        for row in reversed(self.captions):
            units = {unit_of(cell) for cell in row.cells[1:]} - {None}
            if unit := units.pop() if len(units) == 1 else unit_in_caption(row.text):
                return unit
        return None


def outline_of(table: TextTable, header: Row | None = None) -> Outline:
    """Split the head of `table`, at `header` if that is known."""
    rows = [row for row in table.head if not row.is_comment]
    numeric = Outline([], None, rows).columns_of(Kind.NUMBER)
    header = header or _find_header(table, rows, numeric)
    if header:
        body = [row for row in rows if row.offset > header.offset]
        while body and (_is_units_row(body[0]) or _RULE.fullmatch(body[0].text)):
            del body[0]
    else:
        body = rows[_first_data_row(rows, numeric) :]
    start = body[0].offset if body else len(table.text)
    above = (row for row in table.head if row.offset < start)
    captions = [row for row in above if not header or row.offset != header.offset]
    return Outline(captions, header, body)


def _usual_kind(kinds: tuple[Kind, ...]) -> Kind:
    """A header is one word above the numbers, so a tie goes to numbers."""
    usual = max((Kind.NUMBER, Kind.OTHER, Kind.WORD), key=kinds.count)
    return usual if usual in kinds else Kind.BLANK


def _tally(row: Row, columns: list[int]) -> tuple[int, int]:
    """How many numbers and how many words `row` has in `columns`."""
    kinds = [row.kinds[index] for index in columns if index < row.width]
    return kinds.count(Kind.NUMBER), kinds.count(Kind.WORD)


def _is_units_row(row: Row) -> bool:
    """One host called `s` does not make one."""
    if Kind.NUMBER in row.kinds:
        return False
    units = [_is_unit(cell) for cell in row.cells[2:] if cell]
    return any(units) and (not row.cells[1] or 2 * sum(units) > len(units))


def _is_unit(cell: str) -> bool:
    return bool(unit_of(cell) or _OTHER_UNIT.fullmatch(cell))


def _find_header(table: TextTable, rows: list[Row], numeric: list[int]) -> Row | None:
    """The last row before the data that is about as wide, and has words above the numbers."""
    width = max((row.filled_width for row in rows if Kind.NUMBER in row.kinds[1:]), default=0)
    header = None
    for row in rows:
        numbers, words = _tally(row, numeric)
        filled = sum(map(bool, row.cells))
        if numbers > words and filled >= min(3, width):
            break
        # Between spaces every word of a title is a cell, so the count has to fit closely.
        fits = abs(filled - width) <= 1 if table.separator == " " else 2 * filled >= width
        fits = fits or (table.separator == " " and filled > len(rows))
        if words and fits and filled >= min(3, width):
            # `from,to,km` is a header, unless it stands below one.
            names_hosts = not header and all(cell and not _is_unit(cell) for cell in row.cells[:2])
            header = row if names_hosts or not _is_units_row(row) else header
    return header


def _first_data_row(rows: list[Row], numeric: list[int]) -> int:
    """Skip titles and `key,value` lines, but not the blank first row of a triangle."""
    if len(rows) > 1 and _states_size(rows[0], rows[1:]):
        return 1
    start = 0
    for index, row in enumerate(rows):
        numbers, words = _tally(row, numeric)
        if numbers > words:
            break
        if words or (row.filled_width == 1 and row.kinds[0] is Kind.WORD):
            start = index + 1
    return start


def _states_size(row: Row, below: list[Row]) -> bool:
    """Simulators start with the number of hosts, of rows and columns, or of hosts and pairs."""
    size = below[0].filled_width
    if size > row.filled_width + 1 and set(row.cells) - {""} == {str(size)}:
        return True
    above_pairs = len(below) > 3 and all(other.filled_width == 3 for other in below)
    return above_pairs and row.width < 3 and all(map(str.isdecimal, row.cells))
