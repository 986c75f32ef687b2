"""Finds the tables in JSON: nested maps, records and rows, however they are wrapped."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from types import NoneType
from typing import Any

import numpy as np
import polars as pl

from netsuit.network.errors import InputError, NoRttsError
from netsuit.network.limits import MAX_MATRIX_HOSTS
from netsuit.network.names import fold
from netsuit.readers.documents import parsing
from netsuit.readers.names import check_host_count, check_matrix_size, split_pairs
from netsuit.readers.roles import UNNAMED_RTT, names_pairs, names_rtt, role_of
from netsuit.readers.tables.cells import Kind, kind_of
from netsuit.readers.tables.text_table import TextTable

Record = dict[str, Any]

_MAX_DEPTH = 4
_MAX_FIELDS, _MAX_SOURCE_FIELDS = 200, 20
_SAMPLE = 50
_NAME_KEYS = ("columns", "names", "hosts", "labels", "nodes", "regions", "sites", "locations")
_DESCRIPTION_KEYS = {"title", "description", "metric", "type", "kind", "measure", "comment"}


@dataclass(frozen=True)
class JsonTable:
    keys: tuple[str, ...]
    layout: str
    cells: Callable[[], TextTable]
    unit: str
    # Lists of hosts and other tables of numbers often stand beside the RTTs.
    doubtful: bool = False
    captions: tuple[str, ...] = ()

    def table(self) -> TextTable:
        return replace(self.cells(), titles=self.keys[::-1], captions=self.captions, unit=self.unit)


def json_tables(document: Any, rest: Iterable[Any], wanted: str | None) -> dict[str, JsonTable]:
    """By their keys. If `document` is the start of a long list, `rest` has its other items."""
    if isinstance(document, list) and not _are_rows(document):
        document, rest = [*document, *rest], ()
    captions = tuple(text for key, text in _remarks(document) if fold(key) in _DESCRIPTION_KEYS)
    tables = {
        ".".join(table.keys) or "top level": replace(table, captions=captions)
        for table in _tables_in(document, (), {}, "", rest)
    }
    if not tables:
        raise NoRttsError(
            "No RTTs were found in this JSON. Give a map {source: {target: RTT}}, a list of "
            "records with source, target and RTT, or a list of rows."
        )
    return {path: t for path, t in tables.items() if not t.doubtful or path == wanted} or tables


def _tables_in(
    node: Any, path: tuple[str, ...], parent: Record, unit: str, rest: Iterable[Any] = ()
) -> Iterator[JsonTable]:
    unit = next((text for key, text in _remarks(node) if role_of(key) == "unit"), unit)
    node = _as_records(_by_source(node) or node)
    table = partial(JsonTable, path, unit=unit)
    if isinstance(node, dict) and _has_cells(node) and (pairs := split_pairs([*node])):
        yield table("JSON map", partial(_cell_table, pairs, node.values()))
    elif _is_map(node):
        yield table("JSON map", partial(_map_table, node))
    elif _is_list_of(list, node) and any(map(_has_number, node[:_SAMPLE])):
        rows = chain(_labelled_rows(node, parent), _items_of(list, rest))
        yield table("JSON rows", partial(TextTable.from_rows, rows))
    elif _is_list_of(dict, node) and any(map(_is_measurement, node[:_SAMPLE])):
        fields = list(_flattened(node[0]))
        doubtful = not names_pairs(fields) and not any(map(names_rtt, fields))
        yield table("JSON records", partial(record_table, chain(node, rest)), doubtful=doubtful)
    elif isinstance(node, dict) and _is_columns(node):
        rows = chain([node], zip(*node.values(), strict=True))
        yield table("JSON columns", partial(TextTable.from_rows, rows))
    elif not path and _is_one_source(node):
        yield table(
            "JSON map", lambda: TextTable.from_rows([("target", UNNAMED_RTT), *node.items()])
        )
    elif isinstance(node, dict) and len(path) < _MAX_DEPTH:
        for key, child in islice(node.items(), _MAX_FIELDS):
            yield from _tables_in(child, (*path, key), node, unit)
    elif isinstance(node, list) and len(node) == 1 and len(path) < _MAX_DEPTH:
        yield from _tables_in(node[0], (*path, "0"), parent, unit)


def _has_cells(node: Record) -> bool:
    """Whether its values are figures of one pair each, and not rows of RTTs by target."""
    first = next(iter(node.values()), None)
    return not isinstance(first, dict) or any(map(names_rtt, first))


def _remarks(node: Any) -> Iterator[tuple[str, str]]:
    """The fields of text in an object and in its metadata."""
    for fields in (node, node.get("metadata"), node.get("meta")) if isinstance(node, dict) else ():
        for key, value in fields.items() if isinstance(fields, dict) else ():
            if isinstance(value, str):
                yield key, value


def _are_rows(items: list[Any]) -> bool:
    """Whether each is a row of a table, and not a source with RTTs nested in it."""
    if _is_list_of(dict, items):
        return not _by_source(items) and any(map(_is_measurement, items[:_SAMPLE]))
    return _is_list_of(list, items)


def _as_records(node: Any) -> Any:
    """From `{source: [record]}`, or pandas' `{column: {row: cell}}` and `{row: record}`."""
    if isinstance(node, dict) and _is_list_of(list, [*node.values()]):
        records = [*chain(*node.values())]
        if _is_list_of(dict, records) and node.keys() & map(str, records[0].values()):
            return [{"source": key} | record for key, row in node.items() for record in row]
    if not isinstance(node, dict) or not _is_list_of(dict, inner := list(node.values())):
        return node

    def are_columns(keys: Record, rows: Record) -> bool:
        numbered = all(map(str.isdecimal, rows))
        return numbered and len(keys) < _MAX_FIELDS and names_pairs(list(keys))

    if are_columns(node, inner[0]):
        return [{key: column.get(row) for key, column in node.items()} for row in inner[0]]
    return inner if are_columns(inner[0], node) and _is_measurement(inner[0]) else node


def _is_list_of(kind: type, node: Any) -> bool:
    return isinstance(node, list) and len(node) > 1 and all(isinstance(one, kind) for one in node)


def _has_number(values: Iterable[Any]) -> bool:
    scalars = (value for value in values if not isinstance(value, dict | list))
    return any(kind_of(str(value)) is Kind.NUMBER for value in scalars)


def _is_measurement(record: Record) -> bool:
    """Lists of hosts often stand beside the RTTs, and have fewer fields or no numbers."""
    fields = _flattened(record)
    return any(map(names_rtt, fields)) or (len(fields) > 2 and _has_number(fields.values()))


def _is_columns(node: Record) -> bool:
    columns = list(node.values())
    are_lists = _is_list_of(list, columns) and len({len(column) for column in columns}) == 1
    return are_lists and not any(isinstance(v, dict | list) for c in columns for v in c[:1])


def _is_one_source(node: Any) -> bool:
    """Whether `node` is `{target: RTT}`, from a file that is named after the source."""
    values = list(node.values()) if isinstance(node, dict) else []
    return len(values) > 1 and all(isinstance(value, int | float | None) for value in values)


def _is_map(node: Any) -> bool:
    """Whether the keys of `node` are sources, and not the names of several tables."""
    if not isinstance(node, dict):
        return False
    rows = [row for row in node.values() if isinstance(row, dict)]
    if len(rows) < 2 or 2 * len(rows) < len(node):
        return False
    if any(target in node for row in rows[:_SAMPLE] for target in row):
        return True
    cells = [cell for row in rows[:_SAMPLE] for cell in islice(row.values(), _SAMPLE)]
    nested = [cell for cell in cells if isinstance(cell, dict)]
    if nested:
        return all(any(map(names_rtt, cell)) for cell in nested)
    return sum(_has_number(row.values()) for row in rows[:_SAMPLE]) > 1


def _labelled_rows(rows: list[list[Any]], parent: Record) -> Iterable[Iterable[Any]]:
    """Rows under the names that a neighbouring key gives, as in pandas' `split` layout."""
    lists = {fold(key): value for key, value in parent.items() if isinstance(value, list)}
    width = max(map(len, rows))
    fitting = [lists[key] for key in _NAME_KEYS if len(lists.get(key, ())) == width]
    texts = [one for one in lists.values() if len(one) == width and _is_list_of(str, one)]
    if not (fitting := fitting or (texts if len(texts) == 1 else [])):
        return rows
    top = [
        name.get("name", name.get("id")) if isinstance(name, dict) else name for name in fitting[0]
    ]
    if len(rows) != width or isinstance(rows[0][0] if rows[0] else None, str):
        return [top, *rows]
    left = lists["index"] if len(lists.get("index", ())) == len(rows) else top
    return [["host", *top], *([name, *row] for name, row in zip(left, rows, strict=True))]


def _by_source(node: Any) -> Record | None:
    """`{source: its RTTs}`, from `[{"name": source, "rtts": …}]` or `{source: {"rtts": …}}`."""
    for sources in _namings(node):
        for field in list(next(iter(sources.values())))[:_MAX_SOURCE_FIELDS]:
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
    for field in list(objects[0])[:_MAX_SOURCE_FIELDS]:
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


def _map_table(node: Record) -> TextTable:
    rows = {source: row for source, row in node.items() if isinstance(row, dict)}
    check_host_count(len(rows))
    cells = [cell for row in rows.values() for cell in row.values()]
    if not set(map(type, cells)) <= {float, int, NoneType}:
        return _cell_table(((source, target) for source in rows for target in rows[source]), cells)
    # Polars writes plain numbers several times as fast.
    with parsing("JSON"):
        sources = np.repeat(np.arange(len(rows)), [len(row) for row in rows.values()])
        ends = {"source": pl.Series([*rows])[sources], "target": [*chain(*rows.values())]}
        frame = pl.DataFrame(ends | {UNNAMED_RTT: np.array(cells, float)})
    return TextTable(frame.write_csv(separator="\t", quote_style="non_numeric"), "\t")


def _cell_table(pairs: Iterable[Sequence[str]], cells: Iterable[Any]) -> TextTable:
    """A cell is an RTT, a list of samples, or a record of figures."""
    return record_table(
        (cell if isinstance(cell, dict) else {UNNAMED_RTT: cell})
        | {"source": source, "target": target}
        for (source, target), cell in zip(pairs, cells, strict=True)
        if cell is not None
    )


def record_table(records: Iterable[Any]) -> TextTable:
    """A header and a row for each record, or for each sample if the RTT is a list."""
    fields: dict[str, None] = {}
    body = TextTable.from_rows(_record_rows(_items_of(dict, records), fields))
    return TextTable(TextTable.from_rows([fields]).text + body.text, body.separator)


def _record_rows(records: Iterable[Record], fields: dict[str, None]) -> Iterator[Iterable[Any]]:
    """Adds to `fields` as it meets them. The rows of a matrix get all of them from the start."""
    flat = map(_flattened, records)
    first = list(islice(flat, MAX_MATRIX_HOSTS + 1))
    fields |= dict.fromkeys(chain.from_iterable(first))
    check_matrix_size(len(fields))
    widest = max(_MAX_FIELDS, 4 * sum(map(len, first)) // max(1, len(first)))
    for record in chain(first, flat):
        if not record.keys() <= fields.keys():
            fields |= dict.fromkeys(record)
        if len(fields) > widest:
            raise InputError("The JSON records have too few fields in common to be a table.")
        if list not in map(type, record.values()):
            yield map(record.get, fields)
            continue
        lists = [key for key, value in record.items() if isinstance(value, list)]
        samples = next((key for key in lists if names_rtt(key) or key == "samples"), None)
        for sample in record[samples] if samples else [None]:
            yield map((record | dict.fromkeys(lists) | {samples: sample}).get, fields)


def _flattened(record: Record, prefix: str = "") -> Record:
    if not prefix and dict not in map(type, record.values()):
        return record
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _items_of(kind: type, items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        if not isinstance(item, kind):
            raise InputError("The items of this JSON list are not all of one kind.")
        yield item
