"""A table with a row for each measurement, to samples. Each column is read as its role says."""

from contextlib import suppress
from dataclasses import fields

import numpy as np
import polars as pl

from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import InputError, NoRttsError
from netsuit.network.hosts import as_in_dns
from netsuit.network.inspection import counted, note
from netsuit.network.names import fold, listed
from netsuit.network.read_options import ReadOptions
from netsuit.network.samples import Samples
from netsuit.readers import roles
from netsuit.readers.layouts.losses import count_pings, say_failure
from netsuit.readers.layouts.pair_columns import PairColumns, find_columns
from netsuit.readers.measurements import NOBODY, HostIndex, Measurements
from netsuit.readers.quantities import names_other_quantity, stated_unit
from netsuit.readers.tables.cells import NumberParser, decimal_mark, not_a_number, unit_of
from netsuit.readers.tables.outline import Outline
from netsuit.readers.tables.text_table import CSV_ERRORS, TextTable
from netsuit.readers.times import parse_times
from netsuit.readers.units import convert, unit_in_name

_FIGURES = [c.name for c in fields(Samples) if c.name in roles.ROLES and c.name != "time"]
# A column with more values holds remarks or serial numbers, which would be costly to keep.
_MAX_LABEL_VALUES, _LABEL_SAMPLE = 1000, 100_000


def read_pairs(table: TextTable, outline: Outline, options: ReadOptions, host: str) -> Measurements:
    """`host` is the source of every measurement if no column gives one."""
    columns = find_columns(outline, options)
    [rtt] = columns.having("rtt")
    # Where the RTTs are whole numbers, only the other figures show the decimal mark.
    figures = (cell for name in columns.having(*_FIGURES, "loss") for cell in columns.cells(name))
    sample = [*columns.cells(rtt), *(cell for cell in figures if not cell.isdecimal())]
    decimal = options.decimal or decimal_mark(sample, table.separator)
    numbers = NumberParser(decimal, unit_in_name(rtt) or outline.unit)

    found, cells = _RowParser(table, columns, numbers, host).parse()
    found.titles = [rtt] if rtt != roles.UNNAMED_RTT else []
    _check_hosts(found, columns, cells, host)
    _find_unit(found, numbers, [cells[name] for name in columns.having("unit")])
    _add_labels(found, columns, cells, options.select or "")
    durations = _add_figures(found, columns, cells, decimal)
    if statistics := [cells[name] for name in columns.having("statistic")]:
        _keep_best_statistic(found, pl.DataFrame(statistics), options.select or "")
    # The unit in which the RTTs will be read.
    stated = unit_of(table.unit) or stated_unit([*found.titles, *table.titles], table.captions)
    for role, unit in durations.items():
        convert(getattr(found.samples, role), unit, found.unit or stated or options.unit or "ms")

    found.guessed = not (columns.having("source") or found.unit or roles.names_rtt(rtt))
    found.layout += "" if outline.header else ", no header"
    found.notes += columns.notes
    for role in ("source", "target", "rtt", "time") if rtt != roles.UNNAMED_RTT else ():
        if (names := columns.having(role)) and getattr(found.samples, role) is not None:
            found.offer(f"{role}_column", dict.fromkeys(columns.choices(role) + names), names[0])
    return found


def _check_hosts(found: Measurements, columns: PairColumns, cells: pl.DataFrame, host: str) -> None:
    """Ask where the rows speak against the columns that were taken for hosts."""
    for name, role in columns.behind_addresses.items():
        ends = pl.DataFrame({"host": getattr(found.samples, role), "id": cells[name]}).drop_nulls()
        if len(shared := ends.unique().filter(pl.col("host").is_duplicated())["host"].sort()):
            problem = (
                f"Several values of {listed([name])} share the address "
                f"{listed([found.names[shared[0]]])}, so it is unclear which names the {role}."
            )
            raise columns.ask(problem, role, [name, *columns.having(role)])
    if not columns.guessed:
        return
    # Two columns of text hold hosts if they share a name, or if the file is one source's.
    sources = np.flatnonzero(np.bincount(found.samples.source))
    is_own = len(sources) == 1 and (
        not columns.outline.header or fold(found.names[sources[0]]) in fold(host)
    )
    if is_own or np.isin(found.samples.target, sources).any():
        return
    both, [rtt] = columns.having("source", "target"), columns.having("rtt")
    problem = f"columns {listed(both)} share no name"
    if unit_in_name(rtt) or roles.names_rtt(rtt) or columns.has_fractions(rtt):
        raise columns.ask(f"The {problem}, so it is unclear which has the targets.", "target", both)
    raise NoRttsError(
        f"No RTTs were found: the {problem}. If the rows are pairs of hosts, give them the header "
        "source,target,rtt."
    )


def _find_unit(found: Measurements, numbers: NumberParser, unit_columns: list[pl.Series]) -> None:
    spelled = sorted({cell for cells in unit_columns for cell in cells.drop_nulls().unique()})
    if len(units := {unit for unit in map(unit_of, spelled) if unit}) > 1:
        raise InputError(f"The rows differ in unit: {listed(sorted(units))}. Use one for all.")
    found.unit = numbers.unit() or next(iter(units), None)
    found.titles += spelled


def _add_labels(
    found: Measurements, columns: PairColumns, cells: pl.DataFrame, select: str
) -> None:
    for name in columns.having("label", "run", "statistic", "size"):
        values = cells[name].head(_LABEL_SAMPLE).drop_nulls().unique(maintain_order=True)
        # A sweep over sizes times one kind of ping, so it is no reason to stop and ask.
        if columns.role[name] == "size" and len(values) > 1 and fold(name) not in fold(select):
            text = "Pings of several sizes were pooled. To read one size, select its rows."
            found.notes.append(note(text, (f"{name}={v}" for v in values[:3]), suspicious=True))
        elif len(values) <= _MAX_LABEL_VALUES:
            found.labels[name] = cells[name].cast(pl.Categorical)


def _add_figures(
    found: Measurements, columns: PairColumns, cells: pl.DataFrame, decimal: str
) -> dict[str, str]:
    """Fill the samples' further columns. Returns the unit of each duration that states its own."""
    samples, units = found.samples, {}
    # So far, only RTT cells such as `timeout` tell of failures.
    failed = np.zeros(len(samples), bool) if samples.received is None else samples.received == 0
    for role in _FIGURES:
        for name in columns.having(role)[:1]:
            numbers = NumberParser(decimal, unit_in_name(name))
            setattr(samples, role, numbers.parse_loosely(cells[name]))
            if roles.ROLES[role].is_duration and (unit := numbers.unit()):
                units[role] = unit
    found.notes += count_pings(samples, failed, columns, cells, decimal)
    return units


def _keep_best_statistic(found: Measurements, columns: pl.DataFrame, select: str) -> None:
    """Rows are chosen by their label as columns are by their name, unless the user chose."""
    cells = columns.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
    names = sorted(cells.unique())
    terms = (term.partition("=") for term in select.split(","))
    chosen = {
        value.strip() for label, _, value in terms if fold(label) in map(fold, columns.columns)
    }
    wanted = [name for name in names if chosen & {name, *name.split()}] or names
    best = [wanted[index] for index in roles.rtt_candidates(wanted)] or wanted
    found.keep(cells.is_in(best).to_numpy())
    found.titles += best
    if best != names:
        text = "Different statistics in the rows, of which only the first here was read."
        found.notes.append(note(text, dict.fromkeys(best + names)))


class _RowParser:
    """Parses block by block, so that too many hosts are noticed before much is held."""

    def __init__(
        self, table: TextTable, columns: PairColumns, numbers: NumberParser, host: str
    ) -> None:
        self._table, self._columns, self._numbers, self._host = table, columns, numbers, host
        [self._rtt], [self._target] = columns.having("rtt"), columns.having("target")
        self._hosts = HostIndex(as_in_dns)
        self._spellings = pl.Enum([])
        self._host_numbers: Ints = np.empty(0, dtype=np.int32)
        self._unnamed = self._comments = self._foreign = 0
        # Runs of equal times, as rows of one time mostly stand together.
        self._times: list[pl.Series] = []

    def parse(self) -> tuple[Measurements, pl.DataFrame]:
        """With hosts, RTTs and times, and as text the cells of the columns with other roles."""
        blocks = self._table.blocks(self._columns.outline.body[0].offset)
        parts, cells = zip(*(self._parse_block(*block) for block in blocks), strict=True)
        samples, _ = Samples.joined(parts)
        if self._unnamed > len(samples):
            raise InputError(
                "Most rows lack a source or a target. Name both in each row, with no merged cells."
            )
        found = Measurements("Pair list", self._hosts.names, samples)
        if self._times and len(runs := pl.concat(self._times).struct.unnest()):
            seconds, found.notes = parse_times(runs["value"])
            samples.time = None if seconds is None else seconds.repeat(runs["len"].to_numpy())
        what = "Rows without a source or a target, skipped"
        found.notes += counted(what, self._unnamed, suspicious=True)
        found.notes += counted("Other spellings of a host's name, merged", self._hosts.respelled)
        found.notes += counted("Comment lines skipped among the rows", self._comments)
        found.notes += counted("Rows of other figures, skipped", self._foreign)
        return found, pl.concat(cells)

    def _parse_block(self, offset: int, data: bytes) -> tuple[Samples, pl.DataFrame]:
        columns, frame = self._columns, self._frame(offset, data)
        if frame[self._rtt].dtype == pl.String:
            # Files that were joined together repeat their header.
            frame = frame.filter(frame[self._rtt].ne_missing(self._rtt))
        if frame[self._target].has_nulls():
            frame = frame.filter(frame[self._target].is_not_null() | frame[self._rtt].is_not_null())
        for name in columns.having("statistic"):
            # Losses and the like go before parsing, as their cells may be no plain numbers.
            others = [*filter(names_other_quantity, frame[name].drop_nulls().unique())]
            is_other = frame[name].is_in(others).fill_null(False)
            self._foreign += int(is_other.sum())
            frame = frame.filter(~is_other)
        sources, targets = self._numbered(frame)
        named = (sources != NOBODY) & (targets != NOBODY)
        if not named.all():
            self._unnamed += int(np.count_nonzero(~named))
            frame, sources, targets = frame.filter(named), sources[named], targets[named]
        if times := [frame[name] for name in columns.having("time")]:
            self._times.append((times[0] + " " + times[1] if times[1:] else times[0]).rle())
        self._comments += data.count(b"\n#") if b"#" in data else 0
        rtts = frame[self._rtt]
        samples = Samples(sources, targets, self._values(rtts, offset))
        if (
            rtts.dtype == pl.String
            and (failed := say_failure(rtts.set(pl.Series(samples.rtt > 0), None))).any()
        ):
            samples.received = np.where(failed, 0, np.nan)
        kept = {*columns.having(*roles.ROLES.keys() - {"time"}), *columns.behind_addresses}
        return samples, pl.DataFrame([frame[name] for name in sorted(kept)])

    def _frame(self, offset: int, data: bytes) -> pl.DataFrame:
        # No column has an empty name, so that can stand for any cells beyond the header.
        names = [*self._columns.names, ""]
        plain = [pl.Float64()] if self._numbers.decimal == "point" else []
        for rtt_type in *plain, pl.String():
            with suppress(*CSV_ERRORS):
                frame = pl.read_csv(
                    data,
                    has_header=False,
                    separator=self._table.separator,
                    comment_prefix="#" if b"#" in data else None,
                    schema={
                        str(column): rtt_type if name == self._rtt else pl.String()
                        for column, name in enumerate(names)
                    },
                    truncate_ragged_lines=True,
                    missing_columns="insert",
                    extra_columns="ignore",
                )
                frame.columns = names
                if (frame[""].drop_nulls().str.strip_chars() != "").any():
                    raise self._too_many_cells(offset)
                return frame
        line = self._table.line_of(max(offset, self._table.text.find('"', offset)))
        raise InputError(f"A quote on line {line} or later is not closed, or is inside a cell.")

    def _numbered(self, frame: pl.DataFrame) -> tuple[Ints, Ints]:
        """Looking up known spellings takes a third of the time of building categories."""
        named = [frame[name] for name in self._columns.having("source")]
        source = named[0] if named else pl.repeat(self._host, len(frame), eager=True)
        hosts = pl.DataFrame({"source": source, "target": frame[self._target]}).fill_null("")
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
            column, cell = self._columns.names.index(self._rtt), cells[int(unreadable[0])].strip()
            rows = self._table.rows(offset)
            found = (row.offset for row in rows if row.cells[column : column + 1] == [cell])
            raise not_a_number(self._table.line_of(next(found, offset)), column, cell)
        return values

    def _too_many_cells(self, offset: int) -> InputError:
        width = len(self._columns.names)
        rows = (row for row in self._table.rows(offset) if not row.is_comment)
        offset = next((row.offset for row in rows if row.filled_width > width), offset)
        return InputError(
            f"Line {self._table.line_of(offset)} has more than the {width} cells of the lines "
            "above. Put quotes around cells that contain the separator."
        )
