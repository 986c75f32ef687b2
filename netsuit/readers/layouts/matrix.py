"""A table with a row for each source and a column for each target."""

from collections.abc import Iterator
from dataclasses import replace

from netsuit.read_options import ReadOptions
from netsuit.readers.layouts import axes
from netsuit.readers.layouts.bare_matrix import read_bare_matrix, with_names
from netsuit.readers.measurements import Measurements
from netsuit.readers.names import fold
from netsuit.readers.notes import counted
from netsuit.readers.tables.cells import Kind, kind_of
from netsuit.readers.tables.grid import Grid, GridParser
from netsuit.readers.tables.numbers import NumberParser
from netsuit.readers.tables.outline import Outline
from netsuit.readers.tables.table import Row, Table
from netsuit.readers.units import unit_in_caption, unit_in_name


def read_matrix(table: Table, outline: Outline, options: ReadOptions) -> Measurements:
    outline = _with_header(outline, options.labels)
    left = int(_has_row_labels(outline, options.labels))
    top = _column_labels(outline, left)
    unit, unit_notes = outline.declared_unit()
    if left and outline.header and len(top) < outline.header.filled_width:
        unit = _unit_in_corner(outline.header.first) or unit

    hosts = {fold(name) for name in top}
    row_names = {fold(row.first) for row in outline.filled}
    text_columns = [
        column
        for column in outline.columns_of(Kind.WORD)
        if left and 0 < column <= len(top) and fold(top[column - 1]) not in row_names
    ]
    sample = (
        cell
        for row in outline.body
        for cell, kind in zip(row.cells[left:], row.kinds[left:], strict=True)
        if kind is Kind.NUMBER
    )
    numbers = NumberParser(sample, table.separator, unit, options)
    skipped: list[str] = []
    rows = _data_rows(table, outline, hosts, skipped)
    grid = GridParser(table, numbers, left, text_columns).parse(rows, len(top) + left)

    found = _labelled(grid, top, left, options)
    found.unit = numbers.unit()
    found.notes += outline.notes() + unit_notes
    found.notes += counted("Lines of text skipped below the header", skipped)
    return found


def names_match(outline: Outline) -> bool:
    """Whether the header repeats the first column, as only that of a matrix does."""
    if not outline.header:
        return False
    rows = {fold(row.first) for row in outline.filled}
    shared = rows.intersection(map(fold, outline.header.cells))
    return len(shared) >= max(2, min(len(rows), outline.header.filled_width - 1) / 2)


def _labelled(grid: Grid, top: list[str], left: int, options: ReadOptions) -> Measurements:
    if top and left:
        columns = top + [""] * (grid.values.shape[1] - len(top))
        return axes.on_both_axes(grid.values, grid.labels, columns)
    if top:
        return with_names(grid.values, top, "labelled on top")
    if left:
        return with_names(
            grid.values, [name for name in grid.labels if name], "labelled on the left"
        )
    return read_bare_matrix(grid.values, options.labels)


def _with_header(outline: Outline, labels: str | None) -> Outline:
    """Find the headers that have no words above the numbers: numeric or commented-out ones."""
    filled = outline.filled
    if outline.header or len(filled) < 2 or labels == "none":
        return outline
    first, second = filled[:2]
    corner, below = first.kinds[0], second.kinds[0]
    ids = all(cell.isdecimal() for cell in first.cells[1 : first.filled_width])
    if labels in ("both", "top") or (ids and corner is not below and Kind.WORD in (corner, below)):
        body = [row for row in outline.body if row.offset > first.offset]
        return replace(outline, header=first, body=body)
    above = outline.captions[-1] if outline.captions else None
    if not above:
        return outline
    if above.is_comment and above.filled_width == outline.width and not unit_in_caption(above.text):
        return replace(outline, header=above, captions=outline.captions[:-1])
    if below is Kind.WORD and above.filled_width == 1 and _starts_strict_triangle(first):
        return replace(outline, captions=outline.captions[:-1], body=[above, *outline.body])
    return outline


def _starts_strict_triangle(row: Row) -> bool:
    return row.filled_width == 2 and bool(row.cells[1].strip("0.,"))


def _has_row_labels(outline: Outline, labels: str | None) -> bool:
    if labels:
        return labels in ("both", "left")
    if 0 in outline.columns_of(Kind.WORD):
        return True
    header = outline.header
    if not header:
        return False
    # The first column holds numbers. They are labels if the header has no host for them.
    firsts = [row.first for row in outline.filled]
    are_ids = all(map(str.isdecimal, firsts)) and len(set(firsts)) == len(firsts)
    numeric_header = Kind.WORD not in header.kinds[1:]
    return are_ids and (not header.first or numeric_header or header.filled_width < outline.width)


def _column_labels(outline: Outline, left: int) -> list[str]:
    header = outline.header
    if not header:
        return []
    cells = header.cells[: header.filled_width]
    if not left:
        return cells
    # R and aligned text leave out the corner cell.
    starts_with_host = cells[0] in {row.first for row in outline.filled} - {"", *cells[1:]}
    one_short = bool(cells[0]) and header.width == min(row.width for row in outline.filled) - 1
    return cells if starts_with_host or one_short else cells[1:]


def _unit_in_corner(corner: str) -> str | None:
    return None if "US" in corner else unit_in_name(corner)


def _data_rows(
    table: Table, outline: Outline, hosts: set[str], skipped: list[str]
) -> Iterator[Row]:
    """The rows of the matrix. Lines with nothing but a remark go to `skipped`."""
    start = outline.body[0].offset
    for row in table.rows(start):
        if row.is_comment:
            continue
        remark = row.filled_width == 1 and kind_of(row.first) is Kind.WORD
        if remark and fold(row.first) not in hosts and row.offset > start and row.width == 1:
            skipped.append(row.first)
        else:
            yield row
