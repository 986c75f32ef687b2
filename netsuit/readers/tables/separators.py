"""Which character parts the cells. `csv.Sniffer` is misled by decimal commas and title rows."""

import re
from collections.abc import Iterable
from itertools import islice

# Two or more spaces, between columns whose cells have single spaces inside.
WIDE_GAP = "  "

_SAMPLE_LINES = 60
_SAMPLE_WIDTH = 2000
_QUOTED = re.compile(r'"[^"]*"')
_DECIMAL_COMMA = re.compile(r"(?<!\S)-?\d+,\d+(?!\S)")
_NUMBERS_ABUT = re.compile(r"\d [\d-]")
_SPACE_IN_NAME = re.compile(r"[^\W\d] [^\W\d]")


def find_separator(lines: Iterable[str]) -> str:
    """The first of tab, semicolon, bar and comma that most lines have, else spaces."""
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
