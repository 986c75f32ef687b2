"""The user's words, made safe to show and to compare."""

import re
import unicodedata
from collections.abc import Iterable

from netsuit.network.limits import MAX_NAME_LENGTH

_PLAIN = re.compile(rf"[\w.:-]{{1,{MAX_NAME_LENGTH}}}", re.ASCII)
_COLOUR_CODES = re.compile(r"\x1b\[[\d;]*m")
# Spaces, controls, direction overrides, surrogates and other characters that cannot be seen.
_GAPS = re.compile(
    r"[\s\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff"
    r"\ufeff\ufffe\uffff]+"
)
# Some parsers leave the quotes on a cell that has a space before it.
_STILL_QUOTED = re.compile(r' "(.*)" ?')
# The apostrophe that keeps a spreadsheet from running a name as a formula.
_FORMULA_GUARD = re.compile(r"^' ?(?=[-=+@＝＋－＠])")
_PUNCTUATION = re.compile(r"[\W_]+")
# Gaps between digits count: 10.1.11.1 is not 10.11.1.1.
_IDLE_GAP = re.compile(r"(?<!\d) | (?!\d)")


def tidy(name: str) -> str:
    """`name` on one line, without control characters, and of a length that fits a page."""
    if _PLAIN.fullmatch(name):
        return name
    name = _GAPS.sub(" ", _COLOUR_CODES.sub("", name))
    if quoted := _STILL_QUOTED.fullmatch(name):
        name = quoted[1].replace('""', '"')
    name = unicodedata.normalize("NFC", _FORMULA_GUARD.sub("", name.strip()))
    if len(name) <= MAX_NAME_LENGTH:
        return name
    # Long names often differ only at their ends.
    half = MAX_NAME_LENGTH // 2
    return f"{name[: half - 1]}…{name[-half:]}"


def caseless(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def fold(name: str) -> str:
    """What is left of a name without its letter case and punctuation."""
    plain = _PUNCTUATION.sub(" ", caseless(name))
    return _IDLE_GAP.sub("", plain)


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names for a message."""
    quoted = [f"'{tidy(name)}'" for name in names]
    return ", ".join(quoted[:most]) + (", …" if len(quoted) > most else "")


def natural_order(name: str) -> tuple[list[str | int], str]:
    """`day2` comes before `day10`."""
    pieces = re.split(r"(\d+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name
