"""Whether a table is a matrix or a pair list."""

from netsuit.errors import InputError
from netsuit.read_options import ReadOptions
from netsuit.readers.layouts.matrix import names_match, read_matrix
from netsuit.readers.layouts.pair_columns import names_pairs, names_rtt
from netsuit.readers.measurements import Measurements
from netsuit.readers.tables.cells import Kind
from netsuit.readers.tables.outline import Outline, outline
from netsuit.readers.tables.table import Row, Table


def read_table(table: Table, options: ReadOptions, host: str = "") -> Measurements:
    parts = outline(table)
    header = None if names_match(parts) else _pair_header(table, parts, options)
    if header:
        parts = outline(table, header)
    if not parts.filled or not (header or parts.columns_of(Kind.NUMBER)):
        raise InputError(
            "No RTTs were found. Give a matrix of numbers, or rows of source, target and RTT."
        )
    if header or _lists_pairs(parts, options):
        # polars is slow to import, and most matrices do without it.
        from netsuit.readers.layouts.pairs import read_pairs

        return read_pairs(table, parts, options, host)
    return read_matrix(table, parts, options)


def _pair_header(table: Table, parts: Outline, options: ReadOptions) -> Row | None:
    """The header, if it has the names that a pair list would use. It may be commented out."""
    if parts.header:
        is_square = abs(len(parts.filled) - parts.header.filled_width) <= 1
        only_numbers = not parts.columns_of(Kind.WORD)[1:]
        could_be_hosts = (is_square or parts.width > 20) and only_numbers
        if (
            could_be_hosts
            and not any(map(names_rtt, parts.header.cells))
            and not options.rtt_column
        ):
            return None
        return parts.header if names_pairs(parts.header.cells, options) else None
    # With no numbers in sight, as when the first pings all failed, only the names can tell.
    start = next((row.offset for row in parts.body if Kind.NUMBER in row.kinds), len(table.text))
    for row in table.head:
        as_wide = row.filled_width == parts.width or not row.is_comment
        if row.offset < start and as_wide and Kind.NUMBER not in row.kinds:
            sources_and_targets = names_pairs(row.cells, options)
            if sources_and_targets and any(map(names_rtt, row.cells)):
                return row
    return None


def _lists_pairs(parts: Outline, options: ReadOptions) -> bool:
    """Whether a table with no telling names has two columns of hosts."""
    if names_match(parts) or options.labels or parts.width < 3:
        return False
    if options.source_column or options.target_column or options.rtt_column:
        return True
    text, rows = parts.columns_of(Kind.WORD), parts.filled
    if len(text) >= 2:
        return True
    if text or len({row.width for row in rows}) == len(rows) or parts.width > 20:
        return False
    pairs = [(row.cells[0], row.cells[1]) for row in rows if row.width > 2]
    if len(pairs) < len(rows) or not all(host.isdecimal() for pair in pairs for host in pair):
        return False
    if len(rows) > parts.width + 1:
        return True
    # Too few rows to tell by shape. Ids recur, and a matrix has zeros on its diagonal.
    last = rows[-parts.width :]
    diagonal = [cell for index, row in enumerate(last) for cell in row.cells[index : index + 1]]
    recurring = len({host for pair in pairs for host in pair}) <= len(rows)
    return recurring and any(cell.strip("0.") for cell in diagonal[1:]) and parts.width == 3
