"""Which columns of a pair list hold the source, the target and the RTT."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from netsuit.network.errors import AmbiguousInputError, InputError, NoRttsError
from netsuit.network.inspection import Note, note
from netsuit.network.names import fold, listed
from netsuit.network.read_options import ReadOptions
from netsuit.readers.layouts.column_names import (
    host_candidates,
    names_figure,
    names_rtt,
    names_time,
    rtt_candidates,
    rules_out_rtt,
)
from netsuit.readers.measurements import Measurements
from netsuit.readers.names import column_titles, find_column, words
from netsuit.readers.quantities import DELAYS, names_other_quantity
from netsuit.readers.tables.cells import Kind
from netsuit.readers.tables.outline import Outline

_DATE = re.compile(
    r"^\d{4}([-/.])\d\d?\1\d\d?(?![\d.])|^\d\d?([-/.])\d\d?\2\d{4}\b|\w{3} .*\b20\d\d\b"
)
_CLOCK = re.compile(r"\d\d?(:\d\d){1,2}([.,]\d+)?( ?[ap]m)?", re.I)
_FIGURE_COLUMNS = {"metric", "statistic", "stat", "percentile", "quantile", "measure", "variable"}
_VAGUE_COLUMNS = {"type", "kind", "field", "name", "key", "metricname", "parameter", "measurement"}
_UNIX_TIME = re.compile(r"\d{10}")


@dataclass(frozen=True)
class PairColumns:
    """Positions in the table. Without a source column, the file is named after its source."""

    names: list[str]
    source: int | None
    target: int
    rtt: int
    notes: list[Note]
    # True if the hosts' columns were picked only for being the two with text.
    guessed: bool
    # No column, one, or that of the date and that of the time of day.
    times: list[int]
    # The columns that mark each row as, say, an average RTT or a loss.
    figures: list[int]

    @property
    def roles(self) -> dict[int, str]:
        source = {} if self.source is None else {self.source: "source"}
        return source | {self.target: "target", self.rtt: "rtt"}


def names_pairs(cells: Sequence[str], options: ReadOptions) -> bool:
    """Whether `cells` could be the header of a pair list."""
    asked = {options.source_column, options.target_column, options.rtt_column} - {None}
    if asked and {fold(name or "") for name in asked} <= set(map(fold, cells)):
        return True
    sources, targets = host_candidates(cells)
    return bool(targets) and bool(sources or rtt_candidates(cells))


def find_columns(outline: Outline, options: ReadOptions) -> PairColumns:
    header = outline.header
    cells = header.cells[: header.filled_width] if header else [""] * outline.width
    if header and _has_row_numbers(outline, len(cells)):
        cells = ["", *cells]
    if len(cells) > outline.width:
        # Between spaces, `rtt (us)` is two cells.
        cells = re.sub(r"\t(?=[(\[])", " ", "\t".join(cells)).split("\t")
    names = column_titles(cells)
    rtt = _given(names, options, "rtt_column")
    source, target, notes = _host_columns(names, outline, options)
    others = [column for column in range(len(names)) if column not in (source, target)]
    if rtt is None:
        rtt, guess = _rtt_column(names, others, outline)
        notes += guess
    if len({source, target, rtt}) < 3:
        option = "target_column" if source == target else "rtt_column"
        raise _ask("Source, target and RTT must be three different columns.", option, names)
    given = options.source_column or options.target_column
    named = given or (header and all(host_candidates(names)))
    guessed = not named and source in outline.columns_of(Kind.WORD)
    times = _time_columns(names, [column for column in others if column != rtt], outline, options)
    figures = [c for c in others if c != rtt and _labels_figures(names[c], outline.cells(c))]
    return PairColumns(names, source, target, rtt, notes, guessed, times, figures)


def _labels_figures(name: str, cells: list[str]) -> bool:
    """Whether the column says which figure each row holds. A `type` may be anything else too."""
    is_vague = fold(name) in _VAGUE_COLUMNS
    return fold(name) in _FIGURE_COLUMNS or (is_vague and any(map(_names_measure, set(cells))))


def _names_measure(label: str) -> bool:
    return bool(DELAYS.intersection(words(label))) or names_other_quantity(label)


def _time_columns(
    names: list[str], others: list[int], outline: Outline, options: ReadOptions
) -> list[int]:
    if (given := _given(names, options, "time_column")) is not None:
        if given not in others:
            raise _ask("The time needs a column of its own.", "time_column", names)
        return [given]
    first = {c: next(filter(None, outline.cells(c)), "").strip() for c in others}
    dates = [column for column in others if _DATE.search(first[column])]
    clocks = [column for column in others if _CLOCK.fullmatch(first[column])]
    named = [column for column in others if names_time(names[column]) and first[column]]
    named.sort(key=lambda column: (column not in dates, not _UNIX_TIME.match(first[column])))
    if dates and clocks and ":" not in first[dates[0]]:
        return [dates[0], clocks[0]]
    return (named or dates)[:1]


def confirm_hosts(found: Measurements, columns: PairColumns, outline: Outline, host: str) -> None:
    """Two columns of text hold hosts if they share a name, or if the file is one source's."""
    sources = np.flatnonzero(np.bincount(found.samples.source))
    if np.isin(found.samples.target, sources).any():
        return
    if len(sources) == 1 and (not outline.header or fold(found.names[sources[0]]) in fold(host)):
        return
    both = listed(columns.names[column] for column in list(columns.roles)[:2])
    if found.unit or names_rtt(columns.names[columns.rtt]) or outline.has_fractions(columns.rtt):
        problem = f"The columns {both} share no name, so it is unclear which one names the targets."
        raise _ask(problem, "target_column", columns.names)
    raise NoRttsError(
        f"No RTTs were found: the columns {both} share no host. If the rows are pairs of hosts, "
        "give them the header source,target,rtt."
    )


def _has_row_numbers(outline: Outline, header_width: int) -> bool:
    """R numbers the rows, and gives that column no cell in the header."""
    numbers = {row.first for row in outline.filled if row.filled_width == header_width + 1}
    return len(numbers) == len(outline.filled) and all(map(str.isdecimal, numbers))


def _given(names: list[str], options: ReadOptions, option: str) -> int | None:
    """The column that the user gave, by name or by number."""
    if (wanted := getattr(options, option)) is None:
        return None
    if (column := find_column(wanted, names)) is None:
        raise _ask(f"There is no column {listed([wanted])}.", option, names)
    return column


def _host_columns(
    names: list[str], outline: Outline, options: ReadOptions
) -> tuple[int | None, int, list[Note]]:
    source = _given(names, options, "source_column")
    target = _given(names, options, "target_column")
    # Fractions are figures, whatever their column is called.
    host_names = ["" if outline.has_fractions(c) else name for c, name in enumerate(names)]
    sources, targets = host_candidates(host_names) if outline.header else ([], [])
    sources = sources if source is None else [source]
    targets = targets if target is None else [target]
    text = [column for column in outline.columns_of(Kind.WORD) if column < len(names)]
    if len(sources) == len(targets) == 1:
        return sources[0], targets[0], []
    if not sources and len(lone := targets or text) == 1:
        others = [name for column, name in enumerate(names) if column not in lone]
        each_once = len(set(outline.cells(lone[0]))) == len(outline.filled)
        has_rtts = each_once and rtt_candidates(others)
        if has_rtts or len(others) == 1 or all(map(names_figure, others)):
            return None, lone[0], [note("Each file's name was taken as its source host.")]

    unnamed = text if len(text) == 2 else [0, 1] if not outline.header and not text else []
    if unnamed and not outline.header and not sources and not targets:
        return unnamed[0], unnamed[1], []
    if unnamed and {*sources} <= {unnamed[0]} and {*targets} <= {unnamed[1]}:
        guess = "No names tell source from target, so the two columns of hosts were taken in order."
        return unnamed[0], unnamed[1], [note(guess, [names[column] for column in unnamed])]
    role = "source" if len(sources) != 1 else "target"
    problem = f"This is not an RTT matrix, and it is unclear which column names the {role} host."
    raise _ask(problem, f"{role}_column", names)


def _rtt_column(names: list[str], others: list[int], outline: Outline) -> tuple[int, list[Note]]:
    text = outline.columns_of(Kind.WORD) + outline.columns_of(Kind.OTHER)
    others = [column for column in others if column not in text]
    named = [others[index] for index in rtt_candidates([names[column] for column in others])]
    # In `Ping,Time`, the first counts the pings.
    times = [column for column in others if fold(names[column]) == "time"]
    if any(map(outline.has_fractions, times)) and [fold(names[c]) for c in named] == ["ping"]:
        named = list(filter(outline.has_fractions, named))
    if len(named) == 1:
        return named[0], []
    numeric = [column for column in outline.columns_of(Kind.NUMBER) if column in others]
    if len(numeric) == 1 and not outline.header:
        return numeric[0], []
    if len(numeric) == 1 and not rules_out_rtt(names[numeric[0]]):
        guess = "No column is named as an RTT, so the only column of numbers was read."
        return numeric[0], [note(guess, [names[numeric[0]]], suspicious=True)]
    if numeric and all(names_other_quantity(names[column]) for column in numeric):
        raise InputError(
            f"No column holds RTTs: the numbers are {listed(names[column] for column in numeric)}."
        )
    raise _ask("It is unclear which column holds the RTT.", "rtt_column", names)


def _ask(problem: str, option: str, names: list[str]) -> AmbiguousInputError:
    return AmbiguousInputError(f"{problem} The columns are {listed(names)}.", option, names)
