"""Reads any table: as a matrix, as a pair list, or not at all."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain, takewhile

from netsuit.network.errors import EmptyFileError, InputError, NoRttsError
from netsuit.network.inspection import counted, note
from netsuit.network.names import fold, listed
from netsuit.network.read_options import ReadOptions
from netsuit.readers.layouts.host_columns import describes_host, identifies_host, locates_host
from netsuit.readers.layouts.matrix import as_matrix, names_match, read_matrix, shared_suffix
from netsuit.readers.layouts.pairs import read_pairs
from netsuit.readers.measurements import Measurements
from netsuit.readers.names import split_pairs
from netsuit.readers.quantities import names_one_way
from netsuit.readers.roles import (
    UNNAMED_RTT,
    names_figure,
    names_pairs,
    names_rtt,
    role_of,
    rules_out_rtt,
)
from netsuit.readers.tables.cells import Kind, unit_of
from netsuit.readers.tables.outline import Outline, outline_of
from netsuit.readers.tables.text_table import Row, TextTable
from netsuit.readers.units import unit_in_caption, unit_in_title

_WIDEST_LIST_OF_IDS = 20
_FOOT_SIZE = 1000
_LOG_FIELDS = {"level", "levelname", "loglevel", "lvl", "severity", "logger", "caller", "pid"}
_LOG_FIELDS |= {"msg", "message", "event", "method", "path", "request", "requesttime", "useragent"}
_ID = re.compile(r"\d+(\.0*)?|\d\.\d*0{6}e\+\d+")


def read_table(table: TextTable, options: ReadOptions, host: str = "") -> Measurements:
    outline = outline_of(table)
    if listed_pairs := _one_row_a_pair(table, outline):
        return read_table(listed_pairs, options, host)
    header = None if _is_matrix(outline) else _pair_header(table, outline, options)
    if header:
        outline = outline_of(table, header)
        if not outline.filled:
            raise EmptyFileError("No RTTs were found: the file has a header and no rows.")
    elif _is_blank(table):
        raise EmptyFileError("No RTTs were found: all cells are blank or failed.")
    elif not options.rtt_column and lists_hosts(outline):
        raise NoRttsError(
            "No RTTs were found: this is a list of hosts. Give it together with the files of RTTs."
        )
    elif not _has_figures(outline) or (_is_log(table, outline) and not options.rtt_column):
        others = [cell for row in outline.filled[-1:] for cell in row.cells_of(Kind.OTHER)]
        instead = f", only figures such as {listed(others[-1:])}" if others else ""
        raise NoRttsError(
            f"No RTTs were found{instead}. Give a matrix of numbers, or rows of source, target "
            "and RTT."
        )
    if header or _lists_pairs(outline, options):
        found = read_pairs(table := _with_captions(table, outline), outline, options, host)
    elif (
        _starts_with_times(outline) and outline.kind(0) is not Kind.WORD and not _is_matrix(outline)
    ):
        raise InputError(
            "The rows are times, but the columns do not name pairs of hosts. Call each one "
            "'source -> target', as Grafana does with the legend {{instance}} -> {{target}}."
        )
    else:
        table, outline = as_matrix(table, outline, options.labels)
        found = read_matrix(table := _with_captions(table, outline), outline, options)
    found.unit = found.unit or unit_of(table.unit)
    found.titles += [table.unit, *table.titles]
    found.captions = [*table.captions]
    skipped = [row.text for row in outline.captions if row.filled_width]
    found.notes += counted("Title and comment lines skipped", skipped)
    if outline.unit and outline.unit == found.unit:
        found.notes.append(note(f"A line above the data gives the unit as {found.unit}."))
    return found


def _with_captions(table: TextTable, outline: Outline) -> TextTable:
    above = []
    for row in filter(lambda row: row.filled_width, outline.captions):
        # Between spaces, the words of a title only look like cells.
        is_prose = table.separator == " " and not all(map(unit_of, row.cells[2:] or [""]))
        above.append("# " * row.is_comment + (" ".join(row.cells) if is_prose else row.text))
    return replace(table, captions=(*table.captions, *_footnotes(table), *above))


def _starts_with_times(outline: Outline) -> bool:
    return bool(outline.header and role_of(outline.header.first) in ("time", "timestamp"))


def _one_row_a_pair(table: TextTable, outline: Outline) -> TextTable | None:
    """From a table with a row for each time and a column for each pair, as Grafana exports."""
    if not outline.header or not outline.filled or not _starts_with_times(outline):
        return None
    headings = outline.header.cells[1 : outline.header.filled_width]
    suffix = shared_suffix(headings)
    if not (pairs := split_pairs([heading.removesuffix(suffix) for heading in headings])):
        return None
    rows = (
        (row.first, *pair, cell)
        for row in table.rows(outline.body[0].offset)
        if not row.is_comment and row.text != outline.header.text
        for pair, cell in zip(pairs, row.cells[1:], strict=False)
        if cell or not any(row.cells[1:])
    )
    text = TextTable.from_rows(chain([("time", "source", "target", UNNAMED_RTT)], rows)).text
    unit = unit_in_title(suffix) or outline.unit or table.unit
    table = _with_captions(table, outline)
    return replace(table, text=text, separator="\t", titles=(suffix, *table.titles), unit=unit)


def _footnotes(table: TextTable) -> list[str]:
    """Lines below the last number that say what the values are."""
    lines = reversed(table.text[-_FOOT_SIZE:].splitlines())
    below = takewhile(lambda line: not re.search(r"\d", line), lines)
    return [line for line in below if unit_in_caption(line) or names_one_way(line)]


def lists_hosts(outline: Outline) -> bool:
    """Whether the header speaks of hosts and their groups or places, and not of RTTs."""
    names = outline.header.cells if outline.header and not _is_matrix(outline) else []
    if not any(map(identifies_host, names)) or any(map(names_rtt, names)):
        return False
    known = [
        column
        for column, name in enumerate(names)
        if describes_host(name) or locates_host(name) or rules_out_rtt(name)
    ]
    unknown = [c for c in outline.columns_of(Kind.NUMBER) if c not in known and c < len(names)]
    may_be_rtts = any(outline.has_fractions(c) or names_figure(names[c]) for c in unknown)
    return len(known) > max(1, len(unknown)) and not may_be_rtts


def _is_blank(table: TextTable) -> bool:
    """Whether it has nothing but the labels of a matrix, or the hosts of rows that all failed."""
    rows = [row for row in table.head if not row.is_comment and row.width > 2]
    if not rows or any(map(identifies_host, rows[0].cells[1:])):
        return False
    if all(kind is Kind.BLANK for row in rows[1:] for kind in row.kinds[1:]):
        # Without rows, only the empty corner tells a matrix's header from a line of prose.
        return len(rows) > 2 or rows[0].kinds[0] is Kind.BLANK
    return all(
        row.kinds[-1] is Kind.BLANK and row.cells[-1] and Kind.NUMBER not in row.kinds
        for row in rows
    )


def _has_figures(outline: Outline) -> bool:
    """Prose and logs have numbers too, but among many words, in lines of any length."""
    rows = outline.filled
    if not outline.columns_of(Kind.NUMBER):
        return False
    wordy = sum(row.kinds.count(Kind.WORD) > max(2, row.kinds.count(Kind.NUMBER)) for row in rows)
    [(_, alike)] = Counter(row.width for row in rows).most_common(1)
    is_ragged = alike <= max(1, len(rows) / 2)
    with_numbers = sum(Kind.NUMBER in row.kinds for row in rows)
    return 2 * wordy < len(rows) or not (is_ragged or 2 * with_numbers < len(rows))


def _is_log(table: TextTable, outline: Outline) -> bool:
    """It has the fields of one, or sentences, which line up like rows where they repeat."""
    rows, header = outline.filled, outline.header.cells if outline.header else []
    if len(_LOG_FIELDS.intersection(map(fold, header))) > 1 and not _is_matrix(outline):
        return True
    wordy = sum(row.kinds.count(Kind.WORD) > max(3, row.kinds.count(Kind.NUMBER)) for row in rows)
    return table.separator == " " and 2 * wordy >= len(rows) and not any(map(names_rtt, header))


def _is_matrix(outline: Outline) -> bool:
    """Whether the table is one whatever its hosts are called."""
    rows = outline.filled
    is_square = len(rows) > 2 and {row.width for row in rows} == {len(rows)}
    idle = is_square and not any(row.cells[i].strip("0.,") for i, row in enumerate(rows))
    return idle or names_match(outline)


def _pair_header(table: TextTable, outline: Outline, options: ReadOptions) -> Row | None:
    """The header, if it has the names that a pair list would use. It may be commented out."""
    first = outline.filled[0] if outline.filled else None
    if first and _numbers_its_columns(first) and len(outline.columns_of(Kind.WORD)) > 1:
        return first
    # With no numbers in sight, as when the first pings all failed, only the names can tell.
    start = next((row.offset for row in outline.body if Kind.NUMBER in row.kinds), len(table.text))
    for row in reversed(table.head):
        if row.offset < start and row.width == 1 < outline.width:
            row = _parted_by_spaces(row, outline.width)
        as_wide = row.filled_width == outline.width or not row.is_comment
        if row.offset < start and as_wide and _heads_pairs(row.cells, options):
            if row is outline.header and not _could_be_hosts(row, outline):
                return row
            if Kind.NUMBER not in row.kinds and any(map(names_rtt, row.cells)) and row.width > 1:
                return row if row.filled_width >= outline.width - 1 else None
    return None


def _heads_pairs(cells: list[str], options: ReadOptions) -> bool:
    asked = {options.source_column, options.target_column, options.rtt_column} - {None}
    has_asked = asked and {fold(name or "") for name in asked} <= set(map(fold, cells))
    return bool(has_asked) or names_pairs(cells)


def _parted_by_spaces(row: Row, width: int) -> Row:
    """A header that was aligned by hand, above rows that a program wrote with tabs."""
    for cells in row.text.split(), re.split(" {2,}", row.text.strip()):
        if len(cells) == width:
            return Row(row.offset, "\t".join(cells), row.is_comment)
    return row


def _numbers_its_columns(row: Row) -> bool:
    """pandas calls columns without names 0, 1, 2."""
    cells = [cell for cell in row.cells if cell]
    return cells == [str(number) for number in range(len(cells))]


def _could_be_hosts(header: Row, outline: Outline) -> bool:
    """A matrix may well have hosts called `client` and `server`, or `node1` and `node2`."""
    is_square = abs(len(outline.filled) - header.filled_width) <= 1
    has_more_text = bool(set(outline.columns_of(Kind.WORD)) - {0})
    return (is_square or outline.width > _WIDEST_LIST_OF_IDS) and not has_more_text


def _lists_pairs(outline: Outline, options: ReadOptions) -> bool:
    """Whether a table with no telling names has two columns of hosts."""
    if _is_matrix(outline) or options.labels:
        return False
    text = outline.columns_of(Kind.WORD)
    if outline.width < 3:
        # Targets and their RTTs, in a file that is named after the source.
        return text == [0] and len(outline.filled) > 1
    if options.source_column or options.target_column or options.rtt_column:
        return True
    header = outline.header
    if header and any(map(names_rtt, header.cells[1:])) and not _could_be_hosts(header, outline):
        return True
    return len(text) >= 2 if text else _starts_with_ids(outline)


def _starts_with_ids(outline: Outline) -> bool:
    """Whether, in a table of nothing but numbers, the first two columns number hosts."""
    rows = outline.filled
    if len({row.width for row in rows}) == len(rows) or outline.width > _WIDEST_LIST_OF_IDS:
        return False
    pairs = [(row.cells[0], row.cells[1]) for row in rows if row.width > 2]
    if len(pairs) < len(rows) or not all(_ID.fullmatch(host) for pair in pairs for host in pair):
        return False
    if len(rows) > outline.width + 1:
        return True
    # Too few rows to tell by shape. Ids recur, and a matrix has zeros on its diagonal.
    last = rows[-outline.width :]
    diagonal = [cell for index, row in enumerate(last) for cell in row.cells[index : index + 1]]
    recurring = len({host for pair in pairs for host in pair}) <= len(rows)
    return recurring and any(cell.strip("0.e+") for cell in diagonal[1:]) and outline.width == 3
