"""Line ends and padding of large tables. NumPy is ten times as fast at this as `str.replace`."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from netsuit.readers.text import unix_lines

Bytes = NDArray[np.uint8]

_SPACE, _LF, _CR = b" \n\r"
# Small enough to stay in the cache.
_CHUNK_SIZE = 2**17
_UNIT_APART = re.compile(r" ms\b(?<=\d ms)")


def with_line_feeds(text: str) -> str:
    """Lines that end in LF or CRLF, both of which the parsers take as they are."""
    if "\r" not in text:
        return text
    lone = (((chunk[:-1] == _CR) & (chunk[1:] != _LF)).any() for chunk in _chunks(text))
    return unix_lines(text) if any(lone) else text


def with_single_spaces(text: str) -> str:
    """Cells parted by one space, with none at either end of a line or before a cell's `ms`."""
    for space in filter(text.__contains__, "\t\xa0"):
        text = text.replace(space, " ")
    if any(map(_is_padded, _chunks(text))):
        text = "".join(str(_squeezed(chunk).data, "utf-8") for chunk in _chunks(text))
    return _UNIT_APART.sub("ms", text) if " ms" in text[:_CHUNK_SIZE] else text


def _chunks(text: str) -> Iterator[Bytes]:
    """Whole lines."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _CHUNK_SIZE) + 1 or len(text)
        yield np.frombuffer(text[start:end].encode(errors="replace"), np.uint8)
        start = end


def _is_padded(lines: Bytes) -> bool:
    gaps, spaces = lines <= _SPACE, lines == _SPACE
    beside_gap = (spaces[1:] & gaps[:-1]) | (spaces[:-1] & gaps[1:])
    return bool(spaces[0] or spaces[-1] or beside_gap.any())


def _squeezed(lines: Bytes) -> Bytes:
    before_cell = np.append(lines[1:] > _SPACE, False)
    lines = lines.compress((lines != _SPACE) | before_cell)
    # Of each run of spaces the last is left, also at the start of a line.
    indents = (lines == _SPACE) & np.append(True, lines[:-1] == _LF)
    return lines[~indents] if indents.any() else lines
