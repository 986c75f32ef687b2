"""The rows of a matrix to an array: fast if they are regular, and else cell by cell."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from netsuit.network.arrays import Floats
from netsuit.network.errors import InputError
from netsuit.network.limits import MAX_MATRIX_HOSTS, MIB
from netsuit.readers.names import check_matrix_size
from netsuit.readers.tables.cells import Kind, NumberParser, not_a_number
from netsuit.readers.tables.text_table import COMMENT, CSV_ERRORS, Row, TextTable

_ROW_BLOCK = 4 * MIB
# One more row may be a header of numbers.
_MAX_ROWS = MAX_MATRIX_HOSTS + 1


@dataclass(frozen=True)
class LabelledRows:
    """`values` has a row for each of `labels`, which are empty if the rows have none."""

    labels: list[str]
    values: Floats


@dataclass(frozen=True)
class _Extent:
    """What is kept of a row once it is parsed."""

    offset: int
    width: int
    filled_width: int


@dataclass(frozen=True)
class GridParser:
    table: TextTable
    numbers: NumberParser
    label_columns: int
    text_columns: Sequence[int]
    header_width: int

    def parse(self, rows: Iterable[Row]) -> LabelledRows:
        labels: list[str] = []
        extents: list[_Extent] = []
        parsed: list[Floats] = []
        for block in _blocks(rows):
            labels += [row.first if self.label_columns else "" for row in block]
            extents += [_Extent(row.offset, row.width, row.filled_width) for row in block]
            parsed += self._parse_cells(block)

        indents = self._indents(extents)
        width = max(indent + len(row) for indent, row in zip(indents, parsed, strict=True))
        values = np.full((len(parsed), max(width, self.header_width - self.label_columns)), np.nan)
        for target, indent, row in zip(values, indents, parsed, strict=True):
            target[indent : indent + len(row)] = row
        return LabelledRows(labels, values)

    def _parse_cells(self, block: list[Row]) -> Sequence[Floats]:
        lines = [row.text.partition("\t")[2] if self.label_columns else row.text for row in block]
        cells = pl.Series(lines).str.split("\t")
        ends = cells.list.len().cum_sum().to_numpy().astype(np.int64)
        starts = np.concatenate([[0], ends[:-1]])
        flat = cells.explode()
        if self.text_columns:
            positions = starts[:, None] + np.subtract(self.text_columns, self.label_columns)
            flat = flat.scatter(positions[positions < ends[:, None]], None)
        values, unreadable = self.numbers.parse(flat)
        if len(unreadable):
            index = int(np.searchsorted(ends, unreadable[0], side="right"))
            row, column = block[index], int(unreadable[0] - starts[index]) + self.label_columns
            raise not_a_number(self.table.line_of(row.offset), column, row.cells[column])
        return np.split(values, ends[:-1])

    def _indents(self, extents: list[_Extent]) -> list[int]:
        """How many cells each row leaves out at its start, as those of an upper triangle do."""
        filled = [extent for extent in extents if extent.filled_width]
        needed = max((extent.filled_width for extent in filled), default=0)
        steps = set(np.diff([extent.width for extent in filled]).tolist())
        if steps == {-1}:
            # A separator at the end of every line is no cell.
            spare = min(extent.width - extent.filled_width for extent in filled)
            right = max(self.header_width + spare, filled[0].width)
            return [right - extent.width if extent.filled_width else 0 for extent in extents]
        if steps != {1} and any(extent.width < needed for extent in filled):
            widths = Counter(extent.width for extent in filled)
            [(usual, _)] = widths.most_common(1)
            odd = next(extent for extent in filled if extent.width != usual)
            raise InputError(
                f"Line {self.table.line_of(odd.offset)} has {odd.width} cells where other lines "
                f"have {usual}. Give every row a cell for each host, with NA for a missing value."
            )
        return [0] * len(extents)


def _blocks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    block: list[Row] = []
    size = filled = 0
    for count, row in enumerate(rows):
        filled += bool(row.filled_width)
        # One more row may be a header of numbers, and spreadsheets add empty rows.
        check_matrix_size(max(filled - 1, count - MAX_MATRIX_HOSTS))
        block.append(row)
        size += len(row.text)
        if size >= _ROW_BLOCK:
            yield block
            block, size = [], 0
    if block:
        yield block


def parse_regular(
    table: TextTable, head: Sequence[Row], labelled: bool, decimal: str
) -> LabelledRows | None:
    """None if any row is irregular."""
    width = head[0].width - labelled
    blanks = {cell for row in head for cell in row.cells_of(Kind.BLANK) if cell}
    separator = table.separator.encode()
    label = re.compile(rb'(?:"((?:[^"]|"")+)"|([^"%s]+))[%s]' % (separator, separator))
    labels: list[str] = []
    # Memory is only claimed for the rows that get written.
    values = np.empty((min(_MAX_ROWS, len(table.text) // max(width, 1) + 1), width))
    for _, data in table.blocks(head[0].offset):
        top, rows = len(labels), []
        for line in data.removesuffix(b"\n").split(b"\n", len(values) - top):
            found = label.match(line) if labelled else None
            if labelled and (not found or COMMENT.match(found[0].decode())):
                return None
            rows.append(
                memoryview(line)[found.end() if found else 0 : -1 if line.endswith(b"\r") else None]
            )
            labels.append((found[2] or found[1].replace(b'""', b'"')).decode() if found else "")
        if len(labels) > len(values) or any(_width(row, separator) != width for row in rows):
            return None
        cells = _parse_cells(separator.join([*rows, b""]), table.separator, blanks, decimal)
        if cells is None or len(cells) != len(rows) * width:
            return None
        values[top : len(labels)] = cells.reshape(len(rows), width)
    return LabelledRows(labels, values[: len(labels)])


def _width(row: memoryview, separator: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(row, np.uint8) == ord(separator))) + 1


def _parse_cells(cells: bytes, separator: str, blanks: set[str], decimal: str) -> Floats | None:
    """As one long column, which takes half the time of thousands of short ones."""
    if decimal == "comma" and b"." in cells:
        return None
    try:
        frame = pl.read_csv(
            cells,
            has_header=False,
            eol_char=separator,
            separator="\0",
            schema={"rtt": pl.Float64},
            null_values=list(blanks) or None,
            decimal_comma=decimal == "comma",
        )
    except CSV_ERRORS:
        return None
    return frame["rtt"].to_numpy()
