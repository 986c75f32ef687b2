"""Tables drawn with bars: Markdown, and the output of databases and terminals."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from netsuit.network.names import tidy
from netsuit.readers.names import made_unique
from netsuit.readers.text import unix_lines

_BOX = str.maketrans("│┃║─━═┌┬┐├┼┤└┴┘┏┳┓┡╇┩╭╮╰╯", "|||---" + "+" * 19)
_FRAME = re.compile(r"^(?=.*[-=]{2})[ |:+=-]+$|^ *\||\| *$", re.M)
_RULE_WITH_BARS = re.compile(r"^(?=.*--)(?=.*\|)[ |:-]+$", re.M)
# From a line with bars, over any more of them, rules and empty lines.
_BARRED_LINES = re.compile(r"^[^|\n]*+\|.*+(?:\n(?:[^|\n]*+\|.*+|[ +=-]*+$))*+", re.M)
_EMPHASIS = re.compile(r"(\*\*|`)([^|\n*`]++)\1")
_SAMPLE_SIZE = 2**16
_CAPTION_LINES = 3
_MAX_TABLES = 1000


@dataclass(frozen=True)
class Drawing:
    """One table of a page, and the lines of prose since the table before."""

    lines: re.Match[str]
    prose: list[str]

    @property
    def title(self) -> str:
        headings = [line for line in self.prose if line.startswith("#")]
        return tidy((headings or self.prose or ["Table"])[-1].strip("# "))

    @cached_property
    def cells(self) -> str:
        return without_frame(self.lines[0])

    def text(self) -> str:
        """The cells on the lines where the page has them, below any captions."""
        captions = [f"# {line}\n" for line in self.prose[-_CAPTION_LINES:]]
        above = self.lines.string.count("\n", 0, self.lines.start()) - len(captions)
        return "\n" * above + "".join(captions) + self.cells


def drawings(page: str) -> dict[str, Drawing]:
    """The tables of a page by title, or none if it is plain delimited text."""
    start = page[:_SAMPLE_SIZE]
    if "│" not in start and not ("|" in start and _RULE_WITH_BARS.search(unix_lines(start))):
        return {}
    page = unix_lines(page).translate(_BOX)
    found: list[Drawing] = []
    for lines in islice(_BARRED_LINES.finditer(page), _MAX_TABLES):
        between = page[found[-1].lines.end() if found else 0 : lines.start()]
        found.append(Drawing(lines, [line for line in between.split("\n") if line.strip("` ")]))
    return dict(zip(made_unique(drawing.title for drawing in found), found, strict=True))


def without_frame(text: str) -> str:
    return _FRAME.sub("", _EMPHASIS.sub(r"\2", text))
