"""JSON and JSON lines. A long list is parsed as it is used, as its objects dwarf its text."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from pydantic_core import from_json

from netsuit.network import limits
from netsuit.network.errors import InputError
from netsuit.readers.documents import too_large

_START = re.compile(r'\s*((```|//)[^\n]*+\s*+)*(\{\s*["}/]|\[\s*[\[{\]/])')
_FENCE = re.compile(r"^```.*", re.M)
_LIST_OF_CONTAINERS = re.compile(r"\s*\[\s*(?=[\[{])")
_AFTER_ITEM = re.compile(r"\s*(?:(?P<more>,)|\])\s*")
_SPACE = re.compile(r"\s*")
# Enough items of a list to tell its layout by.
_FIRST_ITEMS = 200


def is_json(start: str) -> bool:
    return bool(_START.match(start))


@contextmanager
def parsed_json(text: str) -> Iterator[tuple[Any, Iterator[Any]]]:
    """The document, or if it is a list or several documents, the first items and then the rest."""
    if len(text) > limits.MAX_JSON_BYTES:
        raise too_large("The JSON", limits.MAX_JSON_BYTES, "Split it, or convert it to CSV.")
    items = _items(_FENCE.sub("", text) if "```" in text else text)
    try:
        first = list(islice(items, _FIRST_ITEMS))
        yield first[0] if len(first) == 1 else first, items
    except RecursionError:
        raise InputError("The JSON is nested too deeply.") from None


def records_in(nodes: Iterable[Any]) -> Iterator[Any]:
    """The output of tools, out of the lists that it was downloaded and collected in."""
    for node in nodes:
        inner = node.get("results") if isinstance(node, dict) else node
        if isinstance(node, dict) and node and all(map(str.isdecimal, node)):
            # Atlas's `/latest/` has a list for each probe.
            inner = list(node.values())
        yield from records_in(inner) if isinstance(inner, list) else [node]


def _items(text: str) -> Iterator[Any]:
    if text.startswith("{", position := _end_of_space(text, 0)):
        # This parser keeps one copy of each name, which halves the size of a large object.
        with suppress(ValueError):
            yield from_json(text)
            return
    decode = json.JSONDecoder().raw_decode
    try:
        while position < len(text):
            opening = _LIST_OF_CONTAINERS.match(text, position)
            item, position = decode(text, opening.end() if opening else position)
            yield item
            while opening:
                if not (after := _AFTER_ITEM.match(text, position)):
                    raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
                position = after.end()
                if not after["more"]:
                    break
                item, position = decode(text, position)
                yield item
            position = _end_of_space(text, position)
    except ValueError as error:
        raise InputError(f"The JSON is not valid: {error}.") from None


def _end_of_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
