"""What one cell holds: a number, a sign that there is none, a word, or something else."""

import re
import unicodedata
from enum import Enum, auto

from netsuit.readers.quantities import OTHER_UNITS
from netsuit.readers.units import UNITS

MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", "−", ".", "?", "*", "x", "×", "/", "\\n", "∞"}
    | {"na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "nil", "none", "missing", "no data"}
    | {"inf", "+inf", "-inf", "infinity", "-infinity", "self", "unknown", "undefined"}
    | {"timeout", "timed out", "fail", "failed", "error", "lost", "loss", "unreachable", "down"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
UNIT_PATTERN = "|".join(UNITS)
# The spread in "12.3 ± 0.4 ms".
SPREAD_PATTERN = r" ?(?:±|\+/-) ?[\d.,]+"
_NUMBER = re.compile(
    rf"[-+−~]?[.,]?\d[\d.,']*( \d{{3}}\b[\d.,]*)*(e[-+]?\d+)?({SPREAD_PATTERN})? ?({UNIT_PATTERN})?"
)
_ADDRESS = re.compile(r"\d+(\.\d+){3}|\d\d?\.\d\d?\.\d+")
_OTHER = re.compile(
    rf"[-+]?\d[\d.,]* ?(%|{OTHER_UNITS})|\d{{4}}([-/])\d\d\2\d\d([t ][\d:.,+z -]*(utc)?)?"
    r"|(\d\d?[/.]\d\d?[/.]\d{4} )?\d\d?:\d\d:\d\d([.,]\d+)?( [ap]m)?|\d\d?/\d\d?/\d{4}( [\d:]+)?"
)
_UNIT = re.compile(rf"[(\[]?({UNIT_PATTERN})[)\]]?")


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
    if cell in MISSING:
        return Kind.BLANK
    if _NUMBER.fullmatch(cell) and not _ADDRESS.fullmatch(cell):
        return Kind.NUMBER
    return Kind.OTHER if _OTHER.fullmatch(cell) else Kind.WORD


def unit_of(cell: str) -> str | None:
    """The unit, if the cell holds nothing else."""
    match = _UNIT.fullmatch(plain(cell))
    return UNITS[match[1]] if match else None
