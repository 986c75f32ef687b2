"""Delimited text as rows. Every other kind of table is written as this, and read through it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Self

import polars as pl

from netsuit.network.errors import InputError
from netsuit.network.limits import MAX_MATRIX_HOSTS, MIB
from netsuit.readers.names import check_matrix_size
from netsuit.readers.tables.cells import Kind, kind_of
from netsuit.readers.tables.markdown import without_frame
from netsuit.readers.tables.spacing import (
    WIDE_GAP,
    find_separator,
    with_line_feeds,
    with_single_spaces,
)
from netsuit.readers.text import unix_lines

# polars panics on some stray quotes, and a panic is no PolarsError.
CSV_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)

_LINE = re.compile(r"[^\n]+")
_HEAD_ROWS = range(6, 200)
_HEAD_CELLS = 10_000
_SPARE_COLUMNS = 16
_BATCH_ROWS = 200
_BLOCK_SIZE = 8 * MIB
# "#N/A" is a value, and "#," starts a header.
COMMENT = re.compile(r"\s*(#(?![,;\t]|N/A|[A-Z/0]+[!?])|%|//|```)[#%\s]*")

_SAMPLE_SIZE = 2**20
_NUMBERED = re.compile(r"#\d+")
_NUMERIC_LINE = re.compile(r"^\d", re.M)


@dataclass(frozen=True)
class Row:
    """Cells stay joined by tabs until they are needed, as most rows go to a parser in bulk."""

    offset: int
    text: str
    is_comment: bool = False

    @cached_property
    def cells(self) -> list[str]:
        return [cell.strip() for cell in self.text.split("\t")]

    @cached_property
    def kinds(self) -> list[Kind]:
        return [kind_of(cell) for cell in self.cells]

    @cached_property
    def width(self) -> int:
        return self.text.count("\t") + 1

    @cached_property
    def filled_width(self) -> int:
        """The width without empty cells at the end."""
        filled = self.text.rstrip()
        return self.width - self.text.count("\t", len(filled)) if filled else 0

    def cells_of(self, kind: Kind) -> list[str]:
        return [cell for cell, its in zip(self.cells, self.kinds, strict=True) if its is kind]

    @property
    def first(self) -> str:
        return self.text.partition("\t")[0].strip()


@dataclass(frozen=True)
class TextTable:
    text: str
    separator: str
    # What the file says around the table: names such as its sheet's, the nearest first, remarks,
    # and a unit as it is spelled there.
    titles: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()
    unit: str = ""

    @classmethod
    def from_text(cls, text: str) -> Self:
        text = with_line_feeds(text)
        lines = (line[0].rstrip("\r") for line in _LINE.finditer(text) if not _is_remark(line[0]))
        separator = find_separator(lines)
        if separator == WIDE_GAP:
            return cls.parted_by("\t", re.sub(" {2,}", "\t", re.sub("(?m)^ +", "", text)))
        if separator == "|":
            text = without_frame(unix_lines(text))
        return cls.parted_by(separator, with_single_spaces(text) if separator == " " else text)

    @classmethod
    def parted_by(cls, separator: str, text: str) -> Self:
        return cls(_with_names_quoted(text, separator), separator)

    @classmethod
    def from_rows(cls, rows: Iterable[Iterable[object]]) -> Self:
        return cls("".join(_as_text(iter(rows))), "\t")

    @classmethod
    def from_frame(cls, frame: pl.DataFrame, *, header: bool = True) -> Self:
        text = frame.write_csv(include_header=header, separator="\t") if frame.width else ""
        return cls.parted_by("\t", text.replace("\r", " "))

    @cached_property
    def head(self) -> list[Row]:
        """Enough of the first rows to tell the layout by, with the comments among them."""
        head: list[Row] = []
        rows = cells = 0
        for row in self.rows():
            head.append(row)
            if not row.is_comment and row.filled_width:
                rows += 1
                cells += row.width
            enough = rows >= _HEAD_ROWS.start and cells > _HEAD_CELLS
            if enough or rows == _HEAD_ROWS.stop or len(head) > 2 * MAX_MATRIX_HOSTS:
                break
        return head

    @property
    def has_numbers(self) -> bool:
        return sum(Kind.NUMBER in row.kinds for row in self.head) >= 2

    def rows(self, offset: int = 0) -> Iterator[Row]:
        lines = _LINE.finditer(self.text, offset)
        for match in lines:
            line = match[0].removesuffix("\r")
            if comment := COMMENT.match(line):
                yield Row(match.start(), self._tabbed(line[comment.end() :]), is_comment=True)
            elif '"' in line:
                cells = self._unquoted(match, lines)
                yield self._checked(Row(match.start(), "\t".join(cells)))
            elif line.strip(" "):
                yield self._checked(Row(match.start(), self._tabbed(line)))

    def blocks(self, offset: int) -> Iterator[tuple[int, bytes]]:
        """Whole rows in UTF-8, a block at a time, each with its offset."""
        text, last = self.text, len(self.text)
        while last > offset and text[last - 1] in "\r\n":
            last -= 1
        while offset < last:
            end = text.find("\n", offset + _BLOCK_SIZE, last) + 1 or last
            if text.find('"', offset, end) >= 0 and text.count('"', offset, end) % 2:
                # The line ended inside quotes.
                end = text.find("\n", max(text.find('"', end), end), last) + 1 or last
            yield offset, text[offset:end].encode(errors="replace")
            offset = end

    def line_of(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def _tabbed(self, line: str) -> str:
        if self.separator == "\t":
            return line
        return line.replace("\t", " ").replace(self.separator, "\t")

    def _unquoted(self, first: re.Match[str], rest: Iterator[re.Match[str]]) -> list[str]:
        lines = (line[0].removesuffix("\r") + "\n" for line in chain([first], rest))
        try:
            cells = next(csv.reader(lines, delimiter=self.separator, skipinitialspace=True))
        except csv.Error:
            line = self.line_of(first.start())
            raise InputError(f"Line {line} opens a quote that is never closed.") from None
        return [cell.replace("\t", " ").replace("\n", " ") for cell in cells]

    @staticmethod
    def _checked(row: Row) -> Row:
        check_matrix_size(row.width - _SPARE_COLUMNS)
        return row


def _as_text(rows: Iterator[Iterable[object]]) -> Iterator[str]:
    """In batches, as a buffer of short lines takes several times their size."""
    for first in rows:
        text = io.StringIO()
        # Quotes keep a name that starts with # from passing for a comment.
        writer = csv.writer(text, delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(chain([first], islice(rows, _BATCH_ROWS)))
        yield text.getvalue().replace("\r", " ")


def _is_remark(line: str) -> bool:
    """Before the separator is known, `#1` may be a name."""
    return bool(COMMENT.match(line)) and not line[1:2].isdecimal()


def _with_names_quoted(text: str, separator: str) -> str:
    """Put quotes around a name such as `#1` where it starts a line."""
    sample = text[:_SAMPLE_SIZE]
    if "#" not in text and "%" not in sample and "//" not in sample:
        return text
    gap = re.escape(separator)
    marked = rf"(?:#|%|//)[^\s{gap}\"][^\n{gap}\"]*"
    later_cells = {cell.strip() for cell in re.findall(rf"{gap} *({marked})", sample)}
    # Among numbers, `#1,2,30` is a row that was commented out.
    numeric = 2 * len(_NUMERIC_LINE.findall(sample)) > sample.count("\n")
    has_numbered_names = not numeric or any(map(_NUMBERED.fullmatch, later_cells))

    def quoted(line_start: re.Match[str]) -> str:
        cell = line_start[1].strip()
        is_name = cell in later_cells or (has_numbered_names and _NUMBERED.fullmatch(cell))
        return f'\n"{cell}"' if is_name else line_start[0]

    return re.sub(rf"\n *({marked})(?={gap})", quoted, f"\n{text}")[1:]
