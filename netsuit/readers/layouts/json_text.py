"""JSON and JSON lines, and which of the JSON layouts they hold."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from pydantic_core import from_json

from netsuit import limits
from netsuit.errors import InputError
from netsuit.read_options import ReadOptions
from netsuit.readers.documents import too_large
from netsuit.readers.layouts.goldpinger import is_goldpinger, read_goldpinger
from netsuit.readers.layouts.json_tables import read_json_table
from netsuit.readers.layouts.ripe_atlas import is_atlas, read_atlas
from netsuit.readers.measurements import Measurements

_START = re.compile(r'\s*((```|//)[^\n]*+\s*+)*(\{\s*["}/]|\[\s*[\[{\]/])')
_FENCE = re.compile(r"^```.*", re.M)
_TWO_DOCUMENTS = re.compile(r"\s*[\[{][^\n]*+(?<=[\]} ])\n\s*[\[{]")


def is_json(start: str) -> bool:
    return bool(_START.match(start))


def read_json(text: str, options: ReadOptions, host: str) -> Measurements:
    if len(text) > limits.MAX_JSON_BYTES:
        raise too_large("The JSON", limits.MAX_JSON_BYTES, "Split it, or convert it to CSV.")
    documents = _documents(_FENCE.sub("", text) if "```" in text else text)
    first = list(islice(documents, 2))
    sample, everything = list(islice(_records(first), 2)), chain(first, documents)
    if any(map(is_atlas, sample)):
        return read_atlas(_records(everything))
    if any(map(is_goldpinger, sample)):
        return read_goldpinger(_records(everything), host)
    return read_json_table(first[0] if len(first) == 1 else list(everything), options, host)


def _records(nodes: Iterable[Any]) -> Iterator[Any]:
    """The output of tools, out of the lists that it was downloaded and collected in."""
    for node in nodes:
        inner = node.get("results") if isinstance(node, dict) else node
        yield from _records(inner) if isinstance(inner, list) else [node]


def _documents(text: str) -> Iterator[Any]:
    """pydantic's parser accepts the NaN that Python writes, and limits the depth of nesting."""
    if not _TWO_DOCUMENTS.match(text):
        yield _parse(text, "The JSON")
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield _parse(line, f"The JSON on line {number}")


def _parse(text: str, what: str) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        problem = "is nested too deeply" if "recursion" in str(error) else f"is not valid: {error}"
        raise InputError(f"{what} {problem}.") from None
