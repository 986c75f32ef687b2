"""What a cell holds, and columns of cells to numbers, whatever their decimal mark or unit."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto

import numpy as np
import polars as pl

from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.network.names import tidy
from netsuit.readers.quantities import OTHER_UNITS
from netsuit.readers.units import UNITS, convert

_MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", "−", ".", "?", "*", "x", "×", "/", "\\n", "∞"}
    | {"na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "nil", "none", "missing", "no data"}
    | {"inf", "+inf", "-inf", "infinity", "-infinity", "self", "unknown", "undefined"}
    | {"timeout", "timed out", "fail", "failed", "error", "lost", "loss", "unreachable", "down"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
YES, _NO = ["true", "t", "yes", "y"], ["false", "f", "no", "n"]
_UNIT_PATTERN = "|".join(UNITS)
# The spread in "12.3 ± 0.4 ms".
_SPREAD_PATTERN = r" ?(?:±|\+/-) ?[\d.,]+"
_NUMBER = re.compile(
    rf"[-+−~]?[.,]?\d[\d.,']*( \d{{3}}\b[\d.,]*)*(e[-+]?\d+)?"
    rf"({_SPREAD_PATTERN})? ?({_UNIT_PATTERN})?"
)
_ADDRESS = re.compile(r"\d+(\.\d+){3}|\d\d?\.\d\d?\.\d+")
_OTHER = re.compile(
    rf"[-+]?\d[\d.,]* ?(%|{OTHER_UNITS})|\d{{4}}([-/])\d\d\2\d\d([t ][\d:.,+z -]*(utc)?)?"
    r"|(\d\d?[/.]\d\d?[/.]\d{4} )?\d\d?:\d\d:\d\d([.,]\d+)?( [ap]m)?|\d\d?/\d\d?/\d{4}( [\d:]+)?"
)
_UNIT = re.compile(rf"[(\[]?({_UNIT_PATTERN})[)\]]?")
_DIGITS = re.compile(r"\d[\d.,]*")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_MARKS = ("point", "comma")


class Kind(Enum):
    BLANK = auto()
    NUMBER = auto()
    WORD = auto()
    # A date, a time of day or a figure in km, % or the like: neither an RTT nor a host.
    OTHER = auto()


def plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip(' "').lower()


def kind_of(cell: str) -> Kind:
    if cell.replace(".", "", 1).isdecimal():
        return Kind.NUMBER
    cell = plain(cell)
    if cell in _MISSING:
        return Kind.BLANK
    if _NUMBER.fullmatch(cell) and not _ADDRESS.fullmatch(cell):
        return Kind.NUMBER
    return Kind.OTHER if _OTHER.fullmatch(cell) else Kind.WORD


def unit_of(cell: str) -> str | None:
    """The unit, if the cell holds nothing else."""
    match = _UNIT.fullmatch(plain(cell))
    return UNITS[match[1]] if match else None


class NumberParser:
    """Parses the cells of one quantity, and learns their unit on the way."""

    def __init__(self, decimal: str, unit: str | None = None) -> None:
        self.decimal = decimal
        self._header_unit = unit
        self._cell_unit: str | None = None
        self._cell_units: set[str] = set()
        self._has_bare_numbers = False

    def parse(self, cells: pl.Series) -> tuple[Floats, Ints]:
        """The values, NaN where there is none, and the positions of unreadable cells."""
        simple = cells
        if self.decimal == "comma":
            simple = cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
        numbers = simple.cast(pl.Float64, strict=False)
        values = self.accept(numbers.to_numpy(writable=True))
        odd = (numbers.is_null() & (cells != "")).arg_true().to_numpy()
        if not len(odd):
            return values, odd
        values[odd], unreadable = self._parse_odd(cells.gather(odd))
        return values, odd[unreadable]

    def parse_loosely(self, cells: pl.Series) -> Floats:
        """For a figure beside the RTT. Yes is 1 and no is 0, and other words are unknown."""
        values, unreadable = self.parse(cells.str.strip_chars_end("% "))
        answers = cells.gather(unreadable).str.strip_chars().str.to_lowercase()
        values[unreadable[answers.is_in(YES).to_numpy()]] = 1
        values[unreadable[answers.is_in(_NO).to_numpy()]] = 0
        return values

    def accept(self, values: Floats) -> Floats:
        """Take note of plain numbers that a faster parser has read."""
        self._has_bare_numbers = self._has_bare_numbers or bool((values > 0).any())
        return values

    def unit(self) -> str | None:
        """The unit of everything that `parse` returned."""
        if self._has_bare_numbers and not self._header_unit and self._cell_units - {"ms"}:
            raise InputError(
                f"Some cells give a unit ({', '.join(sorted(self._cell_units))}) and others give "
                "none. Write the unit in all cells or in none."
            )
        return self._header_unit or self._cell_unit

    def _parse_odd(self, cells: pl.Series) -> tuple[Floats, Ints]:
        mark, group = (",", "[. ']") if self.decimal == "comma" else (r"\.", "[, ']")
        digits = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{3}})+|\d*)(?:{mark}\d*)?"
        number = rf"(?<number>[-+]?{digits}(?:e[-+]?\d+)?)"
        pattern = rf"^~?{number}(?:{_SPREAD_PATTERN})? ?(?<unit>{_UNIT_PATTERN})?$"
        cells = cells.str.normalize("NFKC").str.strip_chars(' \t"').str.to_lowercase()
        parts = cells.str.replace("−", "-").str.extract_groups(pattern).struct.unnest()
        spelled = parts["number"].str.replace_all(group, "").str.replace(",", ".")
        numbers = spelled.cast(pl.Float64, strict=False)
        values = numbers.to_numpy(writable=True)
        self.accept(values[parts["unit"].is_null().to_numpy()])
        for spelling in parts["unit"].filter(numbers > 0).drop_nulls().unique(maintain_order=True):
            unit = UNITS[spelling]
            self._cell_units.add(unit)
            self._cell_unit = self._cell_unit or self._header_unit or unit
            tagged = parts["unit"].eq_missing(spelling).to_numpy()
            values[tagged] = convert(values[tagged], unit, to=self._cell_unit)
        return values, np.flatnonzero(numbers.is_null() & ~cells.is_in(list(_MISSING)))


def not_a_number(line: int, column: int, cell: str) -> InputError:
    return InputError(
        f"Line {line}, column {column + 1} holds '{tidy(cell)}', which is not an RTT. Write a "
        "number with the same decimal mark as the others, or leave the cell empty."
    )


def decimal_mark(sample: Iterable[str], separator: str) -> str:
    numbers = _DIGITS.findall("\t".join(sample))
    marked = [number for number in numbers if not number.isdecimal()]
    for number in marked:
        if not _EITHER_WAY.fullmatch(number):
            last = max(".,", key=number.rfind)
            is_decimal = number.count(last) == 1
            return "comma" if (last == ",") == is_decimal else "point"
    # Every marked number looks like 1,234 or 1.234. Semicolons go with decimal commas.
    with_comma = [number for number in marked if "," in number]
    has_whole_numbers = any(number.isdecimal() and number.strip("0") for number in numbers)
    if with_comma and separator == ";":
        return "comma"
    if with_comma or (marked and separator == ";" and has_whole_numbers):
        raise AmbiguousInputError(
            f"'{(with_comma or marked)[0]}' may have a decimal mark or a thousands separator. "
            "Say which decimal mark the file uses.",
            "decimal",
            _MARKS,
        )
    return "point"
