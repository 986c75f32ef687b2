"""Columns of cells to numbers, whatever their decimal mark, digit grouping or unit."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.network.names import tidy
from netsuit.network.read_options import ReadOptions
from netsuit.readers.tables.cells import MISSING, SPREAD_PATTERN, UNIT_PATTERN
from netsuit.readers.units import UNITS, convert

_DIGITS = re.compile(r"\d[\d.,]*")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_MARKS = ("point", "comma")


class NumberParser:
    """Parses the RTT cells of one table, and learns their unit on the way."""

    def __init__(
        self, sample: Iterable[str], separator: str, unit: str | None, options: ReadOptions
    ) -> None:
        self.decimal = options.decimal or _decimal_mark(sample, separator)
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
        pattern = rf"^~?{number}(?:{SPREAD_PATTERN})? ?(?<unit>{UNIT_PATTERN})?$"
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
        return values, np.flatnonzero(numbers.is_null() & ~cells.is_in(list(MISSING)))


def not_a_number(line: int, column: int, cell: str) -> InputError:
    return InputError(
        f"Line {line}, column {column + 1} holds '{tidy(cell)}', which is not an RTT. Write a "
        "number with the same decimal mark as the others, or leave the cell empty."
    )


def _decimal_mark(sample: Iterable[str], separator: str) -> str:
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
