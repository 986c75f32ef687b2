"""A table with a row for each measurement: source, target, RTT and perhaps more."""

from contextlib import suppress

import numpy as np
import polars as pl

from netsuit.errors import InputError
from netsuit.matrix import Floats, Ints
from netsuit.read_options import ReadOptions
from netsuit.readers.layouts.pair_columns import PairColumns, find_columns
from netsuit.readers.measurements import NOBODY, HostIndex, Measurements
from netsuit.readers.names import as_in_dns, fold
from netsuit.readers.notes import counted
from netsuit.readers.tables.numbers import NumberParser, not_a_number
from netsuit.readers.tables.outline import Outline
from netsuit.readers.tables.table import CSV_ERRORS, Table
from netsuit.readers.units import unit_in_name

_FAILURE = "fail|time.?out|timed.out|error|unreachable|lost|down|refused|exceeded"
# Columns that say how a ping ended, and what they hold if it failed.
_OUTCOMES = {
    **dict.fromkeys(["ok", "success", "reachable", "alive", "received", "rcvd"], "^(false|no|0)$"),
    **dict.fromkeys(["status", "result", "outcome", "state"], f"{_FAILURE}|^false$"),
    **dict.fromkeys(["failed", "timeout", "timedout", "lost"], "^(true|yes)$"),
    **dict.fromkeys(["loss", "packetloss", "losspct", "losspercent"], "^100([.,]0*)? ?%?$"),
    "error": f"{_FAILURE}|^true$",
}


def read_pairs(table: Table, outline: Outline, options: ReadOptions, host: str) -> Measurements:
    """`host` is the source of every measurement if no column gives one."""
    columns = find_columns(outline, options)
    unit, unit_notes = outline.declared_unit()
    if named_unit := unit_in_name(columns.names[columns.rtt]):
        unit, unit_notes = named_unit, []
    sample = [row.cells[columns.rtt] for row in outline.body if row.width > columns.rtt]
    numbers = NumberParser(sample, table.separator, unit, options)

    found = _PairParser(table, columns, numbers, host).parse(outline.body[0].offset)
    found.layout += "" if outline.header else ", no header"
    found.unit = numbers.unit()
    found.notes += outline.notes() + unit_notes + columns.notes
    for column, role in columns.roles.items():
        found.offer(f"{role}_column", columns.names, columns.names[column])
    return found


class _PairParser:
    """Parses block by block, so that too many hosts are noticed before much is held."""

    def __init__(
        self, table: Table, columns: PairColumns, numbers: NumberParser, host: str
    ) -> None:
        self._table, self._columns, self._numbers, self._host = table, columns, numbers, host
        self._hosts = HostIndex(as_in_dns)
        self._failed = self._unnamed = 0

    def parse(self, offset: int) -> Measurements:
        blocks = [self._parse_block(*block) for block in self._table.blocks(offset)]
        sources, targets, values = map(np.concatenate, zip(*blocks, strict=True))
        found = Measurements("Pair list", self._hosts.names, sources, targets, values)
        found.failed_pings = self._failed
        found.notes += counted("Rows without a source or a target, skipped", self._unnamed)
        found.notes += counted("Other spellings of a host's name, merged", self._hosts.respelled)
        return found

    def _parse_block(self, offset: int, data: bytes) -> tuple[Ints, Ints, Floats]:
        frame = self._frame(offset, data)
        if (frame["beyond"].drop_nulls().str.strip_chars() != "").any():
            raise self._too_many_cells(offset)
        if frame["rtt"].dtype == pl.String:
            # Files that were joined together repeat their header.
            frame = frame.filter(pl.col("rtt").ne_missing(self._columns.names[self._columns.rtt]))
        if frame["target"].has_nulls():
            frame = frame.filter(pl.col("target").is_not_null() | pl.col("rtt").is_not_null())
        sources, targets = self._numbered(frame["source"]), self._numbered(frame["target"])
        named = (sources != NOBODY) & (targets != NOBODY)
        if not named.all():
            self._unnamed += int(np.count_nonzero(~named))
            frame, sources, targets = frame.filter(named), sources[named], targets[named]
        values = self._values(frame["rtt"], offset)
        values[self._failures(frame)] = np.nan
        return sources, targets, values

    def _frame(self, offset: int, data: bytes) -> pl.DataFrame:
        """Columns `source`, `target`, `rtt`, the others by number, and any `beyond` the header."""
        names = [self._columns.roles.get(c, str(c)) for c in range(len(self._columns.names))]
        hosts = pl.Categorical(pl.Categories.random())
        schema = {name: hosts if name in ("source", "target") else pl.String() for name in names}
        plain = [pl.Float64()] if self._numbers.decimal == "point" else []
        for rtt_type in *plain, pl.String():
            with suppress(*CSV_ERRORS):
                frame = pl.read_csv(
                    data,
                    has_header=False,
                    separator=self._table.separator,
                    comment_prefix="#" if b"#" in data else None,
                    schema=schema | {"rtt": rtt_type, "beyond": pl.String()},
                    truncate_ragged_lines=True,
                    missing_columns="insert",
                    extra_columns="ignore",
                )
                if self._columns.source is None:
                    return frame.with_columns(source=pl.lit(self._host).cast(hosts))
                return frame
        line = self._table.line_of(max(offset, self._table.text.find('"', offset)))
        raise InputError(f"A quote on line {line} or later is not closed, or is inside a cell.")

    def _numbered(self, hosts: pl.Series) -> Ints:
        hosts = hosts.fill_null("") if hosts.has_nulls() else hosts
        distinct = hosts.unique(maintain_order=True)
        codes = distinct.to_physical().to_numpy()
        numbers = np.zeros(int(codes.max(initial=0)) + 1, dtype=np.int32)
        numbers[codes] = self._hosts.add(distinct.to_list())
        return numbers.take(hosts.to_physical().to_numpy())

    def _values(self, cells: pl.Series, offset: int) -> Floats:
        if cells.dtype == pl.Float64:
            return self._numbers.accept(cells.to_numpy(writable=True))
        values, unreadable = self._numbers.parse(cells)
        if len(unreadable):
            column, cell = self._columns.rtt, cells[int(unreadable[0])].strip()
            rows = self._table.rows(offset)
            found = (row.offset for row in rows if row.cells[column : column + 1] == [cell])
            raise not_a_number(self._table.line_of(next(found, offset)), column, cell)
        return values

    def _failures(self, frame: pl.DataFrame) -> Ints:
        tests = [
            pl.col(str(column)).str.strip_chars().str.contains(f"(?i){_OUTCOMES[fold(name)]}")
            for column, name in enumerate(self._columns.names)
            if fold(name) in _OUTCOMES and column not in self._columns.roles
        ]
        failed = frame.select(pl.any_horizontal(False, *tests)).to_series().arg_true().to_numpy()
        self._failed += len(failed)
        return failed

    def _too_many_cells(self, offset: int) -> InputError:
        width = len(self._columns.names)
        rows = (row for row in self._table.rows(offset) if not row.is_comment)
        offset = next((row.offset for row in rows if row.filled_width > width), offset)
        return InputError(
            f"Line {self._table.line_of(offset)} has more than the {width} cells of the lines "
            "above. Put quotes around cells that contain the separator."
        )
