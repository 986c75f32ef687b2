"""A table with a row for each measurement: source, target, RTT and perhaps more."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from netsuit.errors import InputError
from netsuit.limits import MIB
from netsuit.matrix import Floats, Ints
from netsuit.read_options import ReadOptions
from netsuit.readers.layouts.pair_columns import PairColumns, find_columns
from netsuit.readers.measurements import HostIndex, Measurements
from netsuit.readers.names import check_host_count, fold, made_unique, tidy
from netsuit.readers.notes import counted
from netsuit.readers.tables.numbers import NumberParser, not_a_number
from netsuit.readers.tables.outline import Outline
from netsuit.readers.tables.table import Table
from netsuit.readers.units import unit_in_name

_BLOCK_SIZE = 16 * MIB
_NO = r"(?i)^\s*(false|no|0)\s*$"
_FAILURE = r"(?i)fail|time.?out|timed.out|error|unreachable|lost|down|refused|^\s*false\s*$"
_ALL_LOST = r"^\s*100([.,]0*)?\s*%?\s*$"
# Columns that say how a ping ended, and what they hold if it failed.
_OUTCOMES = {
    **dict.fromkeys(["ok", "success", "reachable", "alive", "received", "rcvd"], _NO),
    **dict.fromkeys(["status", "result", "outcome", "state"], _FAILURE),
    **dict.fromkeys(["failed", "timeout", "timedout", "lost"], r"(?i)^\s*(true|yes)\s*$"),
    **dict.fromkeys(["loss", "packetloss", "losspct", "losspercent"], _ALL_LOST),
    "error": rf"{_FAILURE.rpartition('|')[0]}|exceeded|^\s*true\s*$",
}


def read_pairs(table: Table, outline: Outline, options: ReadOptions, host: str) -> Measurements:
    """`host` is the source of every measurement if no column gives one."""
    names = _column_names(outline)
    columns = find_columns(names, outline, options)
    unit, unit_notes = outline.declared_unit()
    if named_unit := unit_in_name(names[columns.rtt]):
        unit, unit_notes = named_unit, []
    sample = [row.cells[columns.rtt] for row in outline.body if row.width > columns.rtt]
    numbers = NumberParser(sample, table.separator, unit, options)

    parser = _PairParser(table, outline, names, columns, numbers, host)
    found = parser.parse()
    found.unit = numbers.unit()
    found.notes += outline.notes() + unit_notes + columns.notes
    roles = {"source": columns.source, "target": columns.target, "rtt": columns.rtt}
    for role, column in roles.items():
        if column is not None:
            found.offer(f"{role}_column", names, names[column])
    return found


def _column_names(outline: Outline) -> list[str]:
    header = outline.header
    cells = header.cells[: header.filled_width] if header else [""] * outline.width
    return made_unique(tidy(cell) or f"column {number}" for number, cell in enumerate(cells, 1))


class _PairParser:
    """Parses block by block, so that too many hosts are noticed before much is held."""

    def __init__(
        self,
        table: Table,
        outline: Outline,
        names: list[str],
        columns: PairColumns,
        numbers: NumberParser,
        host: str,
    ) -> None:
        self._table, self._names, self._columns = table, names, columns
        self._numbers, self._host = numbers, host
        self._start = outline.body[0].offset
        self._header = outline.header
        self._hosts = HostIndex()
        self._failed = self._unnamed = 0

    def parse(self) -> Measurements:
        blocks = [self._parse_block(offset, text) for offset, text in self._blocks()]
        sources, targets, values = map(np.concatenate, zip(*blocks, strict=True))
        layout = "Pair list" if self._header else "Pair list, no header"
        found = Measurements(layout, self._hosts.names, sources, targets, values)
        found.failed_pings = self._failed
        found.notes += counted("Rows without a source or a target, skipped", self._unnamed)
        return found

    def _blocks(self) -> Iterator[tuple[int, str]]:
        text, start = self._table.text, self._start
        while start < len(text):
            end = text.find("\n", start + _BLOCK_SIZE) + 1 or len(text)
            block = text[start:end]
            if '"' in block and block.count('"') % 2:
                # The line ended inside quotes.
                end = text.find("\n", max(text.find('"', end), end)) + 1 or len(text)
                block = text[start:end]
            yield start, block
            start = end

    def _parse_block(self, offset: int, text: str) -> tuple[Ints, Ints, Floats]:
        frame = self._frame(offset, text.encode(errors="replace"))
        if (frame["beyond"].str.strip_chars() != "").any():
            raise self._too_many_cells(offset)
        frame = self._named_rows(frame)
        cells = frame["rtt"]
        if cells.dtype == pl.Float64:
            values = self._numbers.accept(cells.to_numpy(writable=True))
        else:
            values, unreadable = self._numbers.parse(cells)
            if len(unreadable):
                raise self._unreadable(offset, cells[int(unreadable[0])])
        values[self._failures(frame)] = np.nan
        return self._numbered(frame["source"]), self._numbered(frame["target"]), values

    def _frame(self, offset: int, data: bytes) -> pl.DataFrame:
        """Columns `source`, `target`, `rtt`, the others by number, and any `beyond` the header."""
        roles = {self._columns.source: "source", self._columns.target: "target"}
        roles[self._columns.rtt] = "rtt"
        names = [roles.get(column, str(column)) for column in range(len(self._names))]
        hosts = pl.Categorical(pl.Categories.random())
        schema = dict.fromkeys([*names, "beyond"], pl.String()) | {
            role: hosts for role in ("source", "target") if role in names
        }
        types = [pl.Float64(), pl.String()] if self._numbers.decimal == "point" else [pl.String()]
        for rtt_type in types:
            with suppress(pl.exceptions.PolarsError):
                frame = pl.read_csv(
                    data,
                    has_header=False,
                    separator=self._table.separator,
                    comment_prefix="#",
                    schema=schema | {"rtt": rtt_type},
                    truncate_ragged_lines=True,
                    missing_columns="insert",
                    extra_columns="ignore",
                )
                return (
                    frame
                    if "source" in names
                    else frame.with_columns(source=pl.lit(self._host, hosts))
                )
        line = self._table.line_of(max(offset, self._table.text.find('"', offset)))
        raise InputError(f"A quote on line {line} or later is not closed, or is inside a cell.")

    def _named_rows(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Without empty rows, totals, and the headers of files that were joined together."""
        named = pl.lit(True)
        for role in ("source", "target"):
            spellings = frame[role].unique().drop_nulls()
            check_host_count(len(spellings) // 2)
            header = self._names[getattr(self._columns, role) or 0] if self._header else ""
            blank = [name for name in spellings if not tidy(name)]
            repeated = [header] if role == "target" and frame["rtt"].dtype == pl.String else []
            if frame[role].has_nulls() or blank or repeated:
                named &= pl.col(role).is_not_null() & ~pl.col(role).cast(pl.String).is_in(
                    blank + repeated
                )
        kept = frame.filter(named)
        self._unnamed += (
            kept["rtt"].null_count() - frame["rtt"].null_count() + len(frame) - len(kept)
        )
        return kept

    def _failures(self, frame: pl.DataFrame) -> Ints:
        tests = [
            pl.col(str(column)).str.contains(_OUTCOMES[fold(name)])
            for column, name in enumerate(self._names)
            if fold(name) in _OUTCOMES and str(column) in frame.columns
        ]
        failed = frame.select(pl.any_horizontal(False, *tests)).to_series().arg_true().to_numpy()
        self._failed += len(failed)
        return failed

    def _numbered(self, hosts: pl.Series) -> Ints:
        distinct = hosts.unique(maintain_order=True)
        codes = distinct.to_physical().to_numpy()
        numbers = np.zeros(codes.max(initial=0) + 1, dtype=np.int32)
        numbers[codes] = self._hosts.add(distinct)
        return numbers[hosts.to_physical().to_numpy()]

    def _too_many_cells(self, offset: int) -> InputError:
        rows = (row for row in self._table.rows(offset) if not row.is_comment)
        offset = next((row.offset for row in rows if row.filled_width > len(self._names)), offset)
        return InputError(
            f"Line {self._table.line_of(offset)} has more than the {len(self._names)} cells of "
            "the lines above. Put quotes around cells that contain the separator."
        )

    def _unreadable(self, offset: int, cell: str) -> InputError:
        column = self._columns.rtt
        rows = self._table.rows(offset)
        found = (row.offset for row in rows if row.cells[column : column + 1] == [cell.strip()])
        return not_a_number(self._table.line_of(next(found, offset)), column, cell)
