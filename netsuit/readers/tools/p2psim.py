"""A p2psim topology: a preamble, then a line `i,j value` for each pair."""

import re

from netsuit.network.errors import InputError
from netsuit.network.inspection import note
from netsuit.network.read_options import ReadOptions
from netsuit.readers.layouts.tabular import read_table
from netsuit.readers.measurements import Measurements
from netsuit.readers.tables.text_table import TextTable

_PAIR = re.compile(r"^ *\d+,\d+[ \t]+-?[\d.]+\s*$", re.M)
_PREAMBLE = re.compile(r"^(topology \w+|node \d+\s*$)", re.M)


def is_p2psim(start: str) -> bool:
    only_pairs = len(_PAIR.findall(start)) >= max(3, start.count("\n") - 1)
    return only_pairs or bool(_PREAMBLE.search(start))


def read_p2psim(text: str, options: ReadOptions) -> Measurements:
    first = _PAIR.search(text)
    if not first:
        raise InputError("This p2psim topology has no RTTs, that is no lines such as '1,2 42'.")
    # Blank lines in place of the preamble keep the line numbers of messages true.
    pairs = "\n" * text.count("\n", 0, first.start()) + text[first.start() :].replace(",", " ")
    columns = {"source_column": "1", "target_column": "2", "rtt_column": "3"}
    found = read_table(TextTable.from_text(pairs), options.model_copy(update=columns))
    found.layout, found.choices, found.chosen = "p2psim topology", {}, {}
    if _PREAMBLE.search(text, 0, first.start()):
        kept = "p2psim applies these values as one-way delays. They were taken as they stand."
        found.notes.append(note(kept))
    return found
