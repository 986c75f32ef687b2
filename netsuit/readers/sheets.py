"""Picking one of the sheets, arrays or tables in a file."""

from collections.abc import Sequence

from netsuit.errors import AmbiguousInputError, InputError
from netsuit.read_options import ReadOptions
from netsuit.readers.names import listed


def choose_sheet(choices: Sequence[str], options: ReadOptions, what: str) -> str:
    if not choices:
        raise InputError(f"No {what} holds a table of RTTs.")
    if options.sheet is None:
        if len(choices) == 1:
            return choices[0]
        problem = f"Several {what}s hold numbers."
    else:
        loosely = [
            name for name in choices if name.strip().lower() == options.sheet.strip().lower()
        ]
        if loosely:
            return options.sheet if options.sheet in choices else loosely[0]
        problem = f"There is no {what} {listed([options.sheet])} with RTTs."
    raise AmbiguousInputError(f"{problem} Choose one of {listed(choices)}.", "sheet", choices)
