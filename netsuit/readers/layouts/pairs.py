"""A table with a row for each measurement: source, target, RTT and perhaps more."""

from contextlib import suppress

import numpy as np
import polars as pl

from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import InputError
from netsuit.network.hosts import as_in_dns
from netsuit.network.inspection import counted, note
from netsuit.network.names import listed
from netsuit.network.read_options import ReadOptions
from netsuit.network.samples import Samples
from netsuit.readers.layouts.column_names import names_rtt, names_unit, rtt_candidates
from netsuit.readers.layouts.outcomes import failures
from netsuit.readers.layouts.pair_columns import PairColumns, confirm_hosts, find_columns
from netsuit.readers.measurements import NOBODY, HostIndex, Measurements
from netsuit.readers.quantities import names_other_quantity
from netsuit.readers.tables.cells import unit_of
from netsuit.readers.tables.numbers import NumberParser, not_a_number
from netsuit.readers.tables.outline import Outline
from netsuit.readers.tables.table import CSV_ERRORS, Table
from netsuit.readers.times import parse_times
from netsuit.readers.units import unit_in_name


def read_pairs(table: Table, outline: Outline, options: ReadOptions, host: str) -> Measurements:
    """`host` is the source of every measurement if no column gives one."""
    columns = find_columns(outline, options)
    unit, unit_notes = outline.declared_unit()
    rtt_name = columns.names[columns.rtt]
    if named_unit := unit_in_name(rtt_name):
        unit, unit_notes = named_unit, []
    sample = [row.cells[columns.rtt] for row in outline.body if row.width > columns.rtt]
    numbers = NumberParser(sample, table.separator, unit, options)

    found = _PairParser(table, columns, numbers, host).parse(outline.body[0].offset)
    found.layout += "" if outline.header else ", no header"
    found.unit = numbers.unit() or found.unit
    if columns.guessed:
        confirm_hosts(found, columns, outline, host)
    found.titles.insert(0, rtt_name)
    found.guessed = columns.source is None and not (found.unit or names_rtt(rtt_name))
    found.notes += outline.notes() + unit_notes + columns.notes
    for column, role in columns.roles.items():
        found.offer(f"{role}_column", columns.names, columns.names[column])
    if found.samples.time is not None:
        found.offer("time_column", columns.names, columns.names[columns.times[0]])
    return found


class _PairParser:
    """Parses block by block, so that too many hosts are noticed before much is held."""

    def __init__(
        self, table: Table, columns: PairColumns, numbers: NumberParser, host: str
    ) -> None:
        self._table, self._columns, self._numbers, self._host = table, columns, numbers, host
        self._hosts = HostIndex(as_in_dns)
        self._spellings = pl.Enum([])
        self._host_numbers: Ints = np.empty(0, dtype=np.int32)
        self._unnamed = self._comments = self._foreign = 0
        self._others = {
            str(c): name for c, name in enumerate(columns.names) if c not in columns.roles
        }
        self._unit_columns = [column for column, name in self._others.items() if names_unit(name)]
        self._units: set[str] = set()
        self._figures: list[pl.Series] = []
        # Runs of equal times, as rows of one time mostly stand together.
        self._times: list[pl.Series] = []

    def parse(self, offset: int) -> Measurements:
        blocks = [self._parse_block(*block) for block in self._table.blocks(offset)]
        samples, _ = Samples.joined(blocks)
        found = Measurements("Pair list", self._hosts.names, samples, self._unit())
        found.titles = sorted(self._units)
        if self._unnamed > len(samples):
            raise InputError(
                "Most rows lack a source or a target. Name both in each row, with no merged cells."
            )
        what = "Rows without a source or a target, skipped"
        found.notes += counted(what, self._unnamed, suspicious=True)
        found.notes += counted("Other spellings of a host's name, merged", self._hosts.respelled)
        found.notes += counted("Comment lines skipped among the rows", self._comments)
        if self._times and len(runs := pl.concat(self._times).struct.unnest()):
            seconds, notes = parse_times(runs["value"])
            found.samples.time = None if seconds is None else seconds.repeat(runs["len"].to_numpy())
            found.notes += notes
        if self._figures:
            self._keep_best_figure(found)
        found.notes += counted("Rows of other figures, skipped", self._foreign)
        return found

    def _keep_best_figure(self, found: Measurements) -> None:
        """Rows are chosen by their label as columns are by their name."""
        labels = pl.concat(self._figures)
        names = sorted(labels.unique())
        best = [names[index] for index in rtt_candidates(names)] or names
        if best != names:
            found.keep(labels.is_in(best).to_numpy())
        found.titles += best
        self._foreign += len(labels) - len(found.samples)
        if len(best) > 1:
            what = "Different statistics in the rows, all read as samples of the RTT"
            found.notes += counted(what, best, suspicious=True)
        elif len(names) > 1:
            text = "Different statistics in the rows, of which only the first here was read."
            found.notes.append(note(text, dict.fromkeys(best + names)))

    def _parse_block(self, offset: int, data: bytes) -> Samples:
        frame = self._frame(offset, data)
        if (frame["beyond"].drop_nulls().str.strip_chars() != "").any():
            raise self._too_many_cells(offset)
        if frame["rtt"].dtype == pl.String:
            # Files that were joined together repeat their header.
            frame = frame.filter(pl.col("rtt").ne_missing(self._columns.names[self._columns.rtt]))
        if frame["target"].has_nulls():
            frame = frame.filter(pl.col("target").is_not_null() | pl.col("rtt").is_not_null())
        if self._columns.figures:
            frame = self._without_other_figures(frame)
        sources, targets = self._numbered(frame)
        named = (sources != NOBODY) & (targets != NOBODY)
        if not named.all():
            self._unnamed += int(np.count_nonzero(~named))
            frame, sources, targets = frame.filter(named), sources[named], targets[named]
        values = self._values(frame["rtt"], offset)
        samples = Samples(sources, targets, values)
        if len(failed := self._failures(frame)):
            values[failed] = np.nan
            samples.sent, samples.received = np.ones((2, len(values)))
            samples.received[failed] = 0
        if columns := [str(column) for column in self._columns.times]:
            times = pl.concat_str(columns, separator=" ") if columns[1:] else pl.col(columns)
            self._times.append(frame.select(times).to_series().rle())
        if self._columns.figures:
            self._figures.append(frame["figure"])
        for column in self._unit_columns:
            self._units.update(frame[column].drop_nulls().unique())
        self._comments += data.count(b"\n#") if b"#" in data else 0
        return samples

    def _frame(self, offset: int, data: bytes) -> pl.DataFrame:
        """Columns `source`, `target`, `rtt`, the others by number, and any `beyond` the header."""
        names = [self._columns.roles.get(c, str(c)) for c in range(len(self._columns.names))]
        schema = dict.fromkeys(names, pl.String())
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
                    return frame.with_columns(source=pl.lit(self._host))
                return frame
        line = self._table.line_of(max(offset, self._table.text.find('"', offset)))
        raise InputError(f"A quote on line {line} or later is not closed, or is inside a cell.")

    def _without_other_figures(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Losses and the like go before parsing, as their cells may be no plain numbers."""
        labels = pl.concat_str(map(str, self._columns.figures), separator=" ", ignore_nulls=True)
        frame = frame.with_columns(figure=labels)
        others = list(filter(names_other_quantity, frame["figure"].unique()))
        is_other = frame["figure"].is_in(others)
        self._foreign += int(is_other.sum())
        return frame.filter(~is_other)

    def _numbered(self, frame: pl.DataFrame) -> tuple[Ints, Ints]:
        """Looking up known spellings takes a third of the time of building categories."""
        hosts = frame.select(pl.col("source", "target").fill_null(""))
        codes = hosts.cast(self._spellings, strict=False)
        if any(end.has_nulls() for end in codes):
            unknown = pl.concat(end.filter(codes[end.name].is_null()) for end in hosts)
            new = unknown.unique(maintain_order=True)
            self._host_numbers = np.append(self._host_numbers, self._hosts.add(new.to_list()))
            self._spellings = pl.Enum(pl.concat([self._spellings.categories, new]))
            codes = hosts.cast(self._spellings)
        sources, targets = (self._host_numbers.take(end.to_physical().to_numpy()) for end in codes)
        return sources, targets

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
        marks = (failures(name, frame[column]) for column, name in self._others.items())
        failed = pl.any_horizontal(False, *(mark for mark in marks if mark is not None))
        return pl.select(failed).to_series().arg_true().to_numpy()

    def _unit(self) -> str | None:
        units = {unit for unit in map(unit_of, self._units) if unit}
        if len(units) > 1:
            raise InputError(f"The rows differ in unit: {listed(sorted(units))}. Use one for all.")
        return units.pop() if units else None

    def _too_many_cells(self, offset: int) -> InputError:
        width = len(self._columns.names)
        rows = (row for row in self._table.rows(offset) if not row.is_comment)
        offset = next((row.offset for row in rows if row.filled_width > width), offset)
        return InputError(
            f"Line {self._table.line_of(offset)} has more than the {width} cells of the lines "
            "above. Put quotes around cells that contain the separator."
        )
