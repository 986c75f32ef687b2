"""What parts the lines and the cells of text. NumPy is ten times as fast here as `str.replace`."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from netsuit.readers.text import unix_lines

Bytes = NDArray[np.uint8]

_SPACE, _LF, _CR = b" \n\r"
# Small enough to stay in the cache.
_CHUNK_SIZE = 2**17
_UNIT_APART = re.compile(r" ms\b(?<=\d ms)")
# Two or more spaces, between columns whose cells have single spaces inside.
WIDE_GAP = "  "

_SAMPLE_LINES = 60
_SAMPLE_WIDTH = 2000
_QUOTED = re.compile(r'"[^"]*"')
_DECIMAL_COMMA = re.compile(r"(?<!\S)-?\d+,\d+(?!\S)")
_NUMBERS_ABUT = re.compile(r"\d [\d-]")
_SPACE_IN_NAME = re.compile(r"[^\W\d] [^\W\d]")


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


def find_separator(lines: Iterable[str]) -> str:
    """The first of tab, semicolon, bar and comma that most lines have, else spaces.

    `csv.Sniffer` is misled by decimal commas and title rows.
    """
    sample = [
        _QUOTED.sub("0", _start_of(line)) for line in islice(lines, _SAMPLE_LINES) if line.strip()
    ]
    # Titles are at the top, so the lower half of the sample is the table itself.
    sample = sample[len(sample) // 2 :]
    for separator in "\t;|,":
        having = sum(separator in _bare(line, separator) for line in sample)
        if having and 2 * having >= len(sample):
            return separator
    lines_with_gaps = all(
        "  " in line.strip() and not _NUMBERS_ABUT.search(line) for line in sample
    )
    return WIDE_GAP if lines_with_gaps and any(map(_SPACE_IN_NAME.search, sample)) else " "


def _start_of(line: str) -> str:
    return line if len(line) <= _SAMPLE_WIDTH else line[:_SAMPLE_WIDTH].rsplit(" ", 1)[0]


def _bare(line: str, separator: str) -> str:
    """The line without the commas of numbers that stand between spaces."""
    return _DECIMAL_COMMA.sub("", line) if separator == "," and " " in line.strip() else line
