"""The names of columns and of hosts, as files have them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address

from netsuit.network.errors import InputError
from netsuit.network.limits import MAX_HOSTS, MAX_MATRIX_HOSTS, MIN_HOSTS
from netsuit.network.names import fold, tidy

_WORDS = re.compile(r"RTTs?|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_RUN_TOGETHER = re.compile(r"\b(avg|mean|median|med|min|max)?(rtt|latency|delay|ping)([mun]s)?\b")
_ARROWS = "<->", "-->", "->", "=>", "→", "↔", " to "
_JOINERS = " - ", "_to_", "-to-", "__", *"|,;:/>-_ "


def as_address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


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


def split_pairs(names: Sequence[str]) -> list[list[str]] | None:
    """Source and target, if each of `names` is a pair such as `oslo -> paris` or `1-2`."""
    for mark in *_ARROWS, *_JOINERS:
        if len(names) >= MIN_HOSTS and all(name.count(mark) == 1 for name in names):
            pairs = [[end.strip() for end in name.split(mark)] for name in names]
            sources, targets = map(set, zip(*pairs, strict=True))
            # Hosts such as `eu-1` have such marks too, but their halves form no mesh.
            is_mesh = sources & targets and len(sources | targets) <= len(pairs)
            if mark in _ARROWS or (is_mesh and all(one != other for one, other in pairs)):
                return pairs
    return None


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
