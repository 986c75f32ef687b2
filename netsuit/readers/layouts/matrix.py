"""A table with a row for each source and a column for each target."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from netsuit.network.errors import InputError
from netsuit.network.inspection import counted
from netsuit.network.names import fold, listed
from netsuit.network.read_options import ReadOptions
from netsuit.readers.layouts import axes
from netsuit.readers.measurements import Measurements
from netsuit.readers.quantities import check_headings, names_other_quantity
from netsuit.readers.roles import names_end
from netsuit.readers.tables.cells import Kind, NumberParser, decimal_mark, kind_of
from netsuit.readers.tables.grid import GridParser, LabelledRows, parse_regular
from netsuit.readers.tables.outline import Outline, outline_of
from netsuit.readers.tables.text_table import Row, TextTable
from netsuit.readers.units import unit_in_caption, unit_in_title

_BRACKETS = re.compile(r" ?[(\[][^()\[\]]+[)\]]$")
_WHOLE_NUMBER = re.compile(r"\d+(e\d+)?", re.I)


def as_matrix(table: TextTable, outline: Outline, labels: str | None) -> tuple[TextTable, Outline]:
    """With the labels of the rows first, and a header that only a matrix would have."""
    if column := _later_label_column(outline):
        text = TextTable.from_rows(_labels_first(table, outline, column)).text
        outline = outline_of(table := replace(table, text=text, separator="\t"))
    return table, _with_header(outline, labels)


def read_matrix(table: TextTable, outline: Outline, options: ReadOptions) -> Measurements:
    left = int(_has_row_labels(outline, options.labels))
    top = _column_labels(outline, left)
    header = outline.header
    corner = header.first if header and left and len(top) < header.filled_width else ""
    suffix = shared_suffix(top)
    top = [label.removesuffix(suffix) for label in top]
    unit = unit_in_title(corner) or unit_in_title(suffix) or outline.unit

    hosts = {fold(name) for name in top}
    row_names = {fold(row.first) for row in outline.filled}
    text_columns = [
        column
        for column in outline.columns_of(Kind.WORD) + outline.columns_of(Kind.OTHER)
        if left and 0 < column <= len(top) and fold(top[column - 1]) not in row_names
    ]
    sample = (cell for row in outline.body for cell in row.cells_of(Kind.NUMBER))
    numbers = NumberParser(options.decimal or decimal_mark(sample, table.separator), unit)
    skipped: list[str] = []
    widths = {row.width for row in outline.body}
    regular = len(widths) == 1 and min(widths) >= len(top) + left and not text_columns
    if regular and (grid := parse_regular(table, outline.body, bool(left), numbers.decimal)):
        numbers.accept(grid.values)
    else:
        parser = GridParser(table, numbers, left, text_columns, header_width=len(top) + left)
        grid = parser.parse(_data_rows(table, outline, hosts, skipped))
        if skipped and len(set(named := [*filter(None, grid.labels)])) < len(named):
            raise InputError(
                f"The rows start again below {listed(skipped[:1])}. Give each table its own file."
            )

    found = _labelled(grid, top, left, options)
    if found.labelled and "labels" in found.chosen:
        found.names = _as_written(found.names, table, outline)
    found.unit, found.titles = numbers.unit(), [corner, suffix]
    # Any table of figures looks like clients by servers, unless its corner or a title says more.
    is_unrelated = len(found.names) > max(grid.values.shape) and hosts.isdisjoint(
        map(fold, grid.labels)
    )
    if corner and is_unrelated and not (names_end(corner) or found.unit or options.unit):
        check_headings(top, [corner, *table.titles, *table.captions])
    found.notes += counted("Lines of text skipped below the header", skipped)
    return found


def names_match(outline: Outline) -> bool:
    """Whether the header repeats the labels of the rows, as only that of a matrix does."""
    if _later_label_column(outline):
        return True
    rows = {fold(row.first) for row in outline.filled}
    if not outline.header or 2 * len(rows) <= len(outline.filled):
        return False
    shared = rows.intersection(map(fold, outline.header.cells))
    return len(shared) >= max(2, min(len(rows), outline.header.filled_width - 1) / 2)


def _later_label_column(outline: Outline) -> int | None:
    """The column that repeats the header, if it is not the first: after an index, say, or last."""
    header = set(outline.header.cells if outline.header else ())
    for column in outline.columns_of(Kind.WORD):
        labels = outline.cells(column)
        if header.issuperset(labels) and len(set(labels)) == len(outline.filled) > 2:
            return column or None
    return None


def _labels_first(table: TextTable, outline: Outline, column: int) -> Iterator[list[str]]:
    for row in table.rows():
        if row.is_comment or row.width <= column:
            yield row.cells if row.offset < outline.body[0].offset else []
        elif column == outline.width - 1:
            yield [row.cells[column], *row.cells[:column]]
        else:
            yield row.cells[column:]


def _labelled(grid: LabelledRows, top: list[str], left: int, options: ReadOptions) -> Measurements:
    if top and left:
        columns = top + [""] * (grid.values.shape[1] - len(top))
        return axes.on_both_axes(grid.values, grid.labels, columns)
    if top:
        return axes.with_names(grid.values, top, "labelled on top")
    if left:
        return axes.with_names(
            grid.values, [name for name in grid.labels if name], "labelled on the left"
        )
    return axes.read_bare_matrix(grid.values, options.labels)


def _as_written(ids: list[str], table: TextTable, outline: Outline) -> list[str]:
    """Labels that were parsed as numbers, with their leading zeros back."""
    top = outline.filled[0]
    left = (row.first for row in table.rows(top.offset))
    edge = filter(_WHOLE_NUMBER.fullmatch, chain(top.cells, left))
    spellings = {f"{float(cell):.15g}": cell for cell in edge}
    return [spellings.get(name, name) for name in ids]


def _with_header(outline: Outline, labels: str | None) -> Outline:
    """Find the headers that have no words above the numbers: numeric or commented-out ones."""
    filled = outline.filled
    if outline.header or len(filled) < 2 or labels == "none":
        return outline
    first, second = filled[:2]
    corner, below = first.kinds[0], second.kinds[0]
    ids = all(cell.isdecimal() for cell in first.cells[1 : first.filled_width])
    odd_corner = corner is not below and Kind.WORD in (corner, below)
    no_corner = len(filled) > 2 and {row.width for row in filled[1:]} == {first.width + 1}
    mirrored = _is_mirrored(filled)
    if labels in ("both", "top") or mirrored or (ids and (odd_corner or no_corner)):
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


def _is_mirrored(rows: list[Row]) -> bool:
    """Whether the first row repeats the first column, and not because the RTTs are symmetric."""
    top = rows[0]
    return Kind.WORD in top.kinds[1:] and top.cells[1:] == [row.first for row in rows[1:]]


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
    if header.cells[1:] == firsts:
        return True
    if outline.has_fractions(0) or 0 in outline.columns_of(Kind.OTHER):
        return bool(set(firsts) & set(header.cells))
    if not header.first:
        return True
    return are_ids and (numeric_header or header.filled_width < outline.width)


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


def shared_suffix(labels: list[str]) -> str:
    """What every column says of its values, as in `oslo (ms)`."""
    match = _BRACKETS.search(labels[0]) if labels else None
    suffix = match[0] if match and all(label.endswith(match[0]) for label in labels) else ""
    return suffix if unit_in_title(suffix) or names_other_quantity(suffix) else ""


def _data_rows(
    table: TextTable, outline: Outline, hosts: set[str], skipped: list[str]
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
