"""Bytes to text."""

from io import IncrementalNewlineDecoder
from typing import Any

from bs4.dammit import UnicodeDammit

from netsuit.network.errors import EmptyFileError

# Tried in turn, after any byte-order mark. The last accepts all bytes.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_SHORTEST_TABLE = 5


def decode(buffer: Any) -> str:
    """Text with no NULs, from bytes or a memory map."""
    if len(buffer) < _SHORTEST_TABLE:
        raise EmptyFileError("The file is empty, or all but empty.")
    text = UnicodeDammit(buffer, user_encodings=_ENCODINGS).unicode_markup or ""
    # Looking for a character is several times as fast as replacing none.
    return text.replace("\0", "") if "\0" in text else text


def unix_lines(text: str) -> str:
    if "\r" not in text:
        return text
    return IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
