"""Gives each column of a pair list its role, and asks where that is not evident."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from netsuit.network.errors import AmbiguousInputError, InputError, NoRttsError
from netsuit.network.inspection import Note, note
from netsuit.network.names import fold, listed
from netsuit.network.read_options import ReadOptions
from netsuit.readers import roles
from netsuit.readers.names import column_titles, find_column, words
from netsuit.readers.quantities import DELAYS, names_other_quantity
from netsuit.readers.tables.cells import Kind
from netsuit.readers.tables.outline import Outline

_DATE = re.compile(
    r"^\d{4}([-/.])\d\d?\1\d\d?(?![\d.])|^\d\d?([-/.])\d\d?\2\d{4}\b|\w{3} .*\b20\d\d\b"
)
_CLOCK = re.compile(r"\d\d?(:\d\d){1,2}([.,]\d+)?( ?[ap]m)?", re.I)
_UNIX_TIME_DIGITS = 10
_MAIN = "source", "target", "rtt"
_PINGS = "sent", "received", "lost", "loss", "jitter"


@dataclass
class PairColumns:
    """Columns go by their `names`. Without a source column, the file is named after its source."""

    outline: Outline
    names: list[str]
    # Source, target, rtt, time, or one of `roles.ROLES`. Columns of no use have none.
    role: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    # True if the hosts' columns were picked only for being the two with text.
    guessed: bool = False
    # Columns of names or ids that may tell apart the sources or the targets behind one address.
    behind_addresses: dict[str, str] = field(default_factory=dict)

    def having(self, *wanted: str) -> list[str]:
        return [name for name, role in self.role.items() if role in wanted]

    def cells(self, name: str) -> list[str]:
        return self.outline.cells(self.names.index(name))

    def holding(self, *kinds: Kind) -> list[str]:
        return [name for c, name in enumerate(self.names) if self.outline.kind(c) in kinds]

    def has_fractions(self, name: str) -> bool:
        return self.outline.has_fractions(self.names.index(name))

    def choices(self, role: str) -> list[str]:
        """The columns that could have the role."""
        if role == "rtt":
            numbers = self.holding(Kind.NUMBER, Kind.BLANK)
            return [
                name
                for name in numbers
                if not names_other_quantity(name) and roles.role_of(name) not in _PINGS
            ]
        if role == "time":
            return [name for name in self.names if self.role.get(name) not in _MAIN]
        cells = self.holding(Kind.WORD, Kind.NUMBER)
        return [name for name in cells if not self.has_fractions(name) or role == fold(name)]

    def ask(self, problem: str, role: str, choices: Iterable[str] | None = None) -> InputError:
        if choices is None:
            choices = (name for name in self.choices(role) if self.role.get(name, role) == role)
        if free := [*choices]:
            return AmbiguousInputError(
                f"{problem} It may be {listed(free)}.", f"{role}_column", free
            )
        return NoRttsError(f"No RTTs were found. {problem} The columns are {listed(self.names)}.")


def find_columns(outline: Outline, options: ReadOptions) -> PairColumns:
    # Polars takes a name that starts with ^ for a pattern.
    columns = PairColumns(outline, column_titles(cell.lstrip("^") for cell in _headings(outline)))
    for role in *_MAIN, "time":
        if (wanted := getattr(options, f"{role}_column")) is None:
            continue
        if (column := find_column(wanted, columns.names)) is None:
            raise columns.ask(f"There is no column {listed([wanted])}.", role)
        if columns.role.setdefault(columns.names[column], role) != role:
            raise columns.ask("Source, target, RTT and time each need a column of their own.", role)
    _find_hosts(columns)
    if not columns.having("rtt"):
        columns.role[_rtt_column(columns)] = "rtt"
    if not columns.having("time"):
        columns.role |= dict.fromkeys(_time_columns(columns), "time")
    for name in _free(columns, columns.names):
        if other := _other_role(columns, name):
            columns.role[name] = other
    return columns


def _headings(outline: Outline) -> list[str]:
    if not outline.header:
        return [""] * outline.width
    cells = outline.header.cells[: outline.header.filled_width]
    numbers = {row.first for row in outline.filled if row.filled_width == len(cells) + 1}
    if len(numbers) == len(outline.filled) and all(map(str.isdecimal, numbers)):
        # R numbers the rows, and gives that column no cell in the header.
        return ["", *cells]
    if len(cells) > outline.width:
        # Between spaces, `rtt (us)` is two cells.
        return "\t".join(cells).replace("\t(", " (").replace("\t[", " [").split("\t")
    return cells


def _free(columns: PairColumns, names: Iterable[str]) -> list[str]:
    return [name for name in names if name not in columns.role]


def _find_hosts(columns: PairColumns) -> None:
    names, has_header = columns.names, bool(columns.outline.header)
    possible = _free(columns, columns.choices("source") + columns.choices("target"))
    # A host may be called NA, so a column that looks blank may hold hosts.
    possible += _free(columns, columns.holding(Kind.BLANK))
    given = columns.having("source", "target")
    named = roles.host_candidates(
        [n if has_header and n in possible + given else "" for n in names]
    )
    sources, targets = (
        columns.having(role) or _free(columns, (names[column] for column in found))
        for role, found in zip(("source", "target"), named, strict=True)
    )
    text = columns.holding(Kind.WORD)
    two = text if has_header or text else names[:2]
    lone = targets or _free(columns, text)
    if len(sources) == len(targets) == 1 and sources != targets:
        for role, name in ("source", sources[0]), ("target", targets[0]):
            others = [] if name in given else roles.behind_address(names, names.index(name))
            columns.behind_addresses |= {names[other]: role for other in others}
            columns.role[name] = role
    elif not sources and len(lone) == 1 and _lists_targets(columns, lone[0]):
        columns.role[lone[0]] = "target"
        columns.notes.append(note("Each file's name was taken as its source host."))
    elif len(two) == 2 and {*sources} <= {two[0]} and {*targets} <= {two[1]}:
        columns.role |= {two[0]: "source", two[1]: "target"}
        columns.guessed = bool(text) and not given
        guess = "No names tell source from target, so the two columns of hosts were taken in order."
        columns.notes += [note(guess, two)] if has_header else []
    else:
        role, rivals = ("source", sources) if len(sources) != 1 else ("target", targets)
        if not rivals or rivals == sources == targets:
            taken = targets if role == "source" else sources
            rivals = [n for n in _free(columns, columns.choices(role)) if [n] != taken]
            rivals = [n for n in rivals if roles.role_of(n) in (None, "kind")]
            rivals = [n for n in rivals if n in text or not roles.names_rtt(n)]
        problem = (
            f"This is not an RTT matrix, and it is unclear which column names the {role} host."
        )
        raise columns.ask(problem, role, rivals)


def _lists_targets(columns: PairColumns, target: str) -> bool:
    """Whether no other column could be the source."""
    others = [name for name in columns.names if name != target]
    each_once = len(set(columns.cells(target))) == len(columns.outline.filled)
    are_figures = all(roles.names_figure(name) or roles.role_of(name) in _PINGS for name in others)
    return len(others) == 1 or are_figures or bool(each_once and roles.rtt_candidates(others))


def _rtt_column(columns: PairColumns) -> str:
    possible = _free(columns, columns.holding(Kind.NUMBER, Kind.BLANK))
    named = [possible[index] for index in roles.rtt_candidates(possible)]
    # In `Ping,Time`, the first counts the pings.
    if any(fold(name) == "time" and columns.has_fractions(name) for name in possible):
        named = [name for name in named if fold(name) != "ping" or columns.has_fractions(name)]
    if len(named) == 1:
        return named[0]
    numbers = _free(columns, columns.holding(Kind.NUMBER))
    if len(numbers) == 1 and not roles.rules_out_rtt(numbers[0]):
        guess = "No column is named as an RTT, so the only column of numbers was read."
        columns.notes += [note(guess, numbers, suspicious=True)] if columns.outline.header else []
        return numbers[0]
    if numbers and all(map(names_other_quantity, numbers)):
        raise InputError(f"No column holds RTTs: the numbers are {listed(numbers)}.")
    raise columns.ask("It is unclear which column holds the RTT.", "rtt")


def _time_columns(columns: PairColumns) -> list[str]:
    """None, one, or that of the date and that of the time of day."""
    first = {n: next(filter(None, columns.cells(n)), "") for n in _free(columns, columns.names)}
    dates = [name for name, cell in first.items() if _DATE.search(cell)]
    clocks = [name for name, cell in first.items() if _CLOCK.fullmatch(cell)]
    if dates and clocks and ":" not in first[dates[0]]:
        return [dates[0], clocks[0]]
    named = [n for n, cell in first.items() if cell and roles.role_of(n) in ("time", "timestamp")]
    named.sort(key=lambda name: (name not in dates, len(first[name]) < _UNIX_TIME_DIGITS))
    return (named or dates)[:1]


def _other_role(columns: PairColumns, name: str) -> str | None:
    role = roles.role_of(name)
    if role == "kind":
        cells = set(columns.cells(name))
        is_measure = any(DELAYS & {*words(cell)} or names_other_quantity(cell) for cell in cells)
        return "statistic" if is_measure else "label"
    if role in ("jitter", "sent", "loss") and name in columns.holding(Kind.WORD):
        return "label"
    if role:
        return None if role in ("time", "timestamp") else role
    return "label" if name in columns.holding(Kind.WORD, Kind.BLANK) else None
