"""Picking one of the sheets, arrays or tables in a file."""

from collections.abc import Sequence

from netsuit.network.errors import AmbiguousInputError, NoRttsError
from netsuit.network.names import listed
from netsuit.network.read_options import ReadOptions
from netsuit.readers.quantities import names_other_quantity


def choose_sheet(choices: Sequence[str], options: ReadOptions, what: str) -> str:
    if not choices:
        raise NoRttsError(f"No {what} holds a table of RTTs.")
    if options.sheet is None:
        likely = [name for name in choices if not names_other_quantity(name)] or choices
        if len(likely) == 1:
            return likely[0]
        problem = f"Several {what}s hold numbers."
    else:
        loosely = [
            name for name in choices if name.strip().lower() == options.sheet.strip().lower()
        ]
        if loosely:
            return options.sheet if options.sheet in choices else loosely[0]
        problem = f"There is no {what} {listed([options.sheet])} with RTTs."
    raise AmbiguousInputError(f"{problem} Choose one of {listed(choices)}.", "sheet", choices)
