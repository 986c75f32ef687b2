"""Counted notes, which keep the user's own words apart from the text."""

from collections.abc import Iterable, Sequence
from itertools import islice

from netsuit.network.inspection import Note
from netsuit.readers.names import tidy

MAX_EXAMPLES = 5


def note(text: str, examples: Iterable[str] = (), *, suspicious: bool = False) -> Note:
    shown = tuple(map(tidy, islice(examples, MAX_EXAMPLES)))
    return Note(text=text, examples=shown, suspicious=suspicious)


def counted(what: str, found: int | Sequence[str], *, suspicious: bool = False) -> list[Note]:
    """A note that counts what was found, or no note if nothing was."""
    count, examples = (found, ()) if isinstance(found, int) else (len(found), found)
    return [note(f"{what}: {count:,}.", examples, suspicious=suspicious)] if count else []
