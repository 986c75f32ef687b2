"""The fast way to an array, for a matrix whose rows have one width and hold plain numbers."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from netsuit.network.arrays import Floats
from netsuit.network.limits import MAX_MATRIX_HOSTS
from netsuit.readers.tables.cells import Kind
from netsuit.readers.tables.comments import COMMENT
from netsuit.readers.tables.grid import Grid
from netsuit.readers.tables.table import CSV_ERRORS, Row, Table

# One more row may be a header of numbers.
_MAX_ROWS = MAX_MATRIX_HOSTS + 1


def parse_regular(table: Table, head: Sequence[Row], labelled: bool, decimal: str) -> Grid | None:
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
    return Grid(labels, values[: len(labels)])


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
