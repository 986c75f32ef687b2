"""Bytes to text."""

from bs4.dammit import UnicodeDammit

from netsuit.errors import InputError


def decode(data: bytes) -> str:
    """Text with Unix line ends and no NULs, from UTF-8, UTF-16 or Windows-1252."""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    text = text.replace("\0", "")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise InputError("The file is empty.")
    return text
