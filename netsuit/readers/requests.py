"""Reads what users ask of a model: the pairs that they want, and a new host's location."""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import cache

import numpy as np

from netsuit.network.arrays import Ints
from netsuit.network.errors import InputError
from netsuit.network.hosts import Hosts
from netsuit.network.names import tidy
from netsuit.readers.documents import Source, Unpacker, blaming
from netsuit.readers.tables.text_table import TextTable
from netsuit.readers.text import unix_lines

_DEGREES = r"([-+]?\d{1,3}(?:\.\d+)?) ?°? ?"
_LOCATION = re.compile(rf"\(?{_DEGREES}([NS]?)[ ,;]+{_DEGREES}([EW]?)\)?")


def read_pairs(source: Source, hosts: Hosts) -> tuple[Ints, Ints]:
    """The hosts in the first two columns of a table, which may have a header."""
    pairs = []
    with closing(Unpacker()) as unpacker:
        for document in unpacker.unpack([source]):
            with blaming(document.name):
                rows = TextTable.from_text(unix_lines(document.text())).rows()
                cells = [row.cells[:2] for row in rows if row.filled_width and not row.is_comment]
            has_header = len(cells) > 1 and not any(
                hosts.matches(tidy(c), "short") for c in cells[0]
            )
            pairs += cells[has_header:]
    return find_pairs(pairs, hosts)


def find_pairs(pairs: Iterable[Sequence[str]], hosts: Hosts) -> tuple[Ints, Ints]:
    number = cache(lambda name: hosts.find(tidy(str(name)), "short"))
    with blaming("A wanted pair"):
        found = [[number(name) for name in pair] for pair in pairs]
    if not found or any(len(pair) != 2 for pair in found):
        raise InputError("Give the wanted pairs one to a row, each as a source and a target.")
    first, second = np.array(found).T.copy()
    return first, second


def parse_location(text: str, hosts: Hosts) -> tuple[float, float]:
    """Latitude and longitude in degrees, as maps write them, or the name of a located host."""
    if found := _LOCATION.fullmatch(tidy(text).replace("−", "-").upper()):
        north, east = float(found[1]), float(found[3])
        return -abs(north) if found[2] == "S" else north, -abs(east) if found[4] == "W" else east
    # A part of a name would not do: "York" must not become New York in silence.
    if (host := hosts.number(text, "short")) is not None and (place := hosts[host].location):
        return place[0], place[1]
    raise InputError(
        f"“{tidy(text)}” is not a latitude and a longitude, such as 38.72, -9.14, nor the whole "
        "name of a host with a location."
    )
