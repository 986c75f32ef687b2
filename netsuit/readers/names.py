"""Host and column names: safe to show, comparable and unique."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address

from netsuit.network.errors import InputError
from netsuit.network.limits import MAX_HOSTS, MAX_MATRIX_HOSTS, MAX_NAME_LENGTH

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
_WORDS = re.compile(r"RTTs?|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_RUN_TOGETHER = re.compile(r"\b(avg|mean|median|med|min|max)?(rtt|latency|delay|ping)([mun]s)?\b")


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


def fold(name: str) -> str:
    """What is left of a name without its letter case and punctuation."""
    plain = _PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", name).casefold())
    return _IDLE_GAP.sub("", plain)


def as_in_dns(name: str) -> str:
    """Host names are the same whatever their letter case, and with or without a final dot."""
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def as_address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def finder(names: Sequence[str]) -> Callable[[str], int | None]:
    """Finds the first position of a name: as spelled, or else in its only other spelling."""
    exact = {name: position for position, name in reversed(list(enumerate(names)))}
    spellings = Counter(map(as_in_dns, exact))
    loose = {key: exact[name] for name in exact if spellings[key := as_in_dns(name)] == 1}
    return lambda name: exact[name] if name in exact else loose.get(as_in_dns(name))


def words(name: str) -> list[str]:
    """The lower-case words of a column name such as `avgRtt_ms` or `avgrtt`."""
    found = " ".join(_WORDS.findall(unicodedata.normalize("NFKC", name))).lower()
    return _RUN_TOGETHER.sub(r"\1 \2 \3", found).split()


def find_column(wanted: str, names: Sequence[str]) -> int | None:
    """The column that a user means, by name or by number from 1."""
    if wanted in names:
        return names.index(wanted)
    loosely = (c for c, name in enumerate(names) if fold(wanted) in (fold(name), str(c + 1)))
    return next(loosely, None)


def column_titles(header: Iterable[str]) -> list[str]:
    return made_unique(tidy(cell) or f"column {number}" for number, cell in enumerate(header, 1))


def numbered(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def made_unique(names: Iterable[str]) -> list[str]:
    taken: dict[str, int] = {}
    for name in names:
        candidate = name
        while candidate in taken:
            taken[name] += 1
            candidate = f"{name} ({taken[name]})"
        taken[candidate] = 1
    return list(taken)


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names for a message."""
    quoted = [f"'{tidy(name)}'" for name in names]
    return ", ".join(quoted[:most]) + (", …" if len(quoted) > most else "")


def check_host_count(count: int) -> None:
    if count > MAX_HOSTS:
        raise InputError(
            f"There are more than {MAX_HOSTS:,} hosts, which is the limit. Use a sample of them."
        )


def check_matrix_size(hosts: int) -> None:
    if hosts > MAX_MATRIX_HOSTS:
        raise InputError(
            f"There are more than {MAX_MATRIX_HOSTS:,} hosts, which is the limit for a matrix. Use "
            f"a sample of them, or a list of pairs, which may have {MAX_HOSTS:,}."
        )
