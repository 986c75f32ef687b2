"""The rows of a matrix to an array, the thorough way: triangles, odd cells, located faults."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from netsuit.network.arrays import Floats
from netsuit.network.errors import InputError
from netsuit.network.limits import MAX_MATRIX_HOSTS, MIB
from netsuit.readers.names import check_matrix_size
from netsuit.readers.tables.numbers import NumberParser, not_a_number
from netsuit.readers.tables.table import Row, Table

_ROW_BLOCK = 4 * MIB


@dataclass(frozen=True)
class Grid:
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
    table: Table
    numbers: NumberParser
    label_columns: int
    text_columns: Sequence[int]
    header_width: int

    def parse(self, rows: Iterable[Row]) -> Grid:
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
        return Grid(labels, values)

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
