"""Where the header and the data are, among titles, comments and rows of units."""

from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from netsuit.findings import Note
from netsuit.readers.notes import counted, note
from netsuit.readers.tables.cells import Kind, unit_of
from netsuit.readers.tables.table import Row, Table
from netsuit.readers.units import unit_in_caption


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

    @cached_property
    def _kinds(self) -> list[Kind]:
        return [_usual_kind(kinds) for kinds in zip_longest(*(row.kinds for row in self.body))]

    def declared_unit(self) -> tuple[str | None, list[Note]]:
        """The unit that a title or a row of units gives."""
        for row in reversed(self.captions):
            units = {unit_of(cell) for cell in row.cells[1:]} - {None}
            if unit := units.pop() if len(units) == 1 else unit_in_caption(row.text):
                return unit, [note(f"A line above the data gives the unit as {unit}.", [row.text])]
        return None, []

    def notes(self) -> list[Note]:
        skipped = [row.text for row in self.captions if row.filled_width]
        return counted("Title and comment lines skipped", skipped)


def outline_of(table: Table, header: Row | None = None) -> Outline:
    """Split the head of `table`, at `header` if that is known."""
    rows = [row for row in table.head if not row.is_comment]
    numeric = Outline([], None, rows).columns_of(Kind.NUMBER)
    header = header or _find_header(table, rows, numeric)
    if header:
        body = [row for row in rows if row.offset > header.offset]
        while body and _is_units_row(body[0]):
            del body[0]
    else:
        body = rows[_first_data_row(rows, numeric) :]
    start = body[0].offset if body else len(table.text)
    captions = [row for row in table.head if row.offset < start and row is not header]
    return Outline(captions, header, body)


def _usual_kind(kinds: tuple[Kind, ...]) -> Kind:
    """A header is one word above the numbers, so a tie goes to numbers."""
    numbers, words = kinds.count(Kind.NUMBER), kinds.count(Kind.WORD)
    return Kind.WORD if words > numbers else Kind.NUMBER if numbers else Kind.BLANK


def _tally(row: Row, columns: list[int]) -> tuple[int, int]:
    """How many numbers and how many words `row` has in `columns`."""
    kinds = [row.kinds[index] for index in columns if index < row.width]
    return kinds.count(Kind.NUMBER), kinds.count(Kind.WORD)


def _is_units_row(row: Row) -> bool:
    """One host called `s` does not make one."""
    if Kind.NUMBER in row.kinds:
        return False
    units = [unit_of(cell) for cell in row.cells[2:] if cell]
    return any(units) and (not row.cells[1] or 2 * units.count(None) < len(units))


def _find_header(table: Table, rows: list[Row], numeric: list[int]) -> Row | None:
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
        if words and fits and filled >= min(3, width) and not _is_units_row(row):
            header = row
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
