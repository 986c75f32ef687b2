"""JSON that describes each source in an object of its own, with its RTTs in one of the fields."""

from collections.abc import Iterator
from typing import Any

from netsuit.readers.layouts.column_names import names_rtt

Record = dict[str, Any]

_MAX_FIELDS = 20


def by_source(node: Any) -> Record | None:
    """`{source: its RTTs}`, from `[{"name": source, "rtts": …}]` or `{source: {"rtts": …}}`."""
    for sources in _namings(node):
        for field in list(next(iter(sources.values())))[:_MAX_FIELDS]:
            rows = {name: source.get(field) for name, source in sources.items()}
            if field not in sources and (found := _with_targets(rows, field)):
                return found
    return None


def _namings(node: Any) -> Iterator[dict[str, Record]]:
    """The objects of `node` under their keys, or under each field that tells them apart."""
    objects = list(node.values()) if isinstance(node, dict) else node
    if not isinstance(objects, list) or len(objects) < 3:
        return
    if not all(isinstance(one, dict) for one in objects):
        return
    if not any(isinstance(value, dict | list) for value in objects[0].values()):
        return
    if isinstance(node, dict):
        yield node
        return
    for field in list(objects[0])[:_MAX_FIELDS]:
        if all(isinstance(one.get(field), str | int) for one in objects):
            named = {str(one[field]): one for one in objects}
            if len(named) == len(objects):
                yield named


def _with_targets(rows: Record, field: str) -> Record | None:
    """`rows`, if they mention the sources again, or have one RTT for each."""
    first = next(iter(rows.values()))
    if not first or not all(isinstance(row, type(first)) for row in rows.values()):
        return None
    if isinstance(first, dict):
        return rows if rows.keys() & first.keys() else None
    if not isinstance(first, list):
        return None
    if isinstance(first[0], dict):
        return rows if rows.keys() & map(str, first[0].values()) else None
    if names_rtt(field) and all(len(row) == len(rows) for row in rows.values()):
        return {name: dict(zip(rows, row, strict=True)) for name, row in rows.items()}
    return None
