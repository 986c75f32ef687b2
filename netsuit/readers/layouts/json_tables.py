"""Finds the tables in JSON: nested maps, records and rows, however they are wrapped."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any

from netsuit.network.errors import InputError, NoRttsError
from netsuit.network.names import fold
from netsuit.network.read_options import ReadOptions
from netsuit.readers.layouts.column_names import names_rtt, names_unit
from netsuit.readers.layouts.json_records import (
    MAP_CELL,
    flattened,
    items_of,
    read_map,
    record_table,
)
from netsuit.readers.layouts.json_sources import Record, by_source
from netsuit.readers.layouts.pair_columns import names_pairs
from netsuit.readers.layouts.tabular import read_table
from netsuit.readers.measurements import Measurements
from netsuit.readers.sheets import choose_sheet
from netsuit.readers.tables.cells import Kind, kind_of, unit_of
from netsuit.readers.tables.table import Table

Rows = Iterable[Iterable[Any]]

_MAX_DEPTH = 4
_MAX_FIELDS = 200
_SAMPLE = 50
_NAME_KEYS = ("columns", "names", "hosts", "labels", "nodes", "regions", "sites", "locations")
_DESCRIPTION_KEYS = {"title", "description", "metric", "type", "kind", "measure", "comment"}


@dataclass(frozen=True)
class _Candidate:
    keys: tuple[str, ...]
    layout: str
    content: Callable[[], Table | Measurements]
    # As the document spells it, which may be no unit of time.
    unit: str
    # Lists of hosts and other tables of numbers often stand beside the RTTs.
    doubtful: bool = False

    @property
    def path(self) -> str:
        return ".".join(self.keys) or "top level"


def read_json_table(
    document: Any, rest: Iterable[Any], options: ReadOptions, host: str
) -> Measurements:
    """If `document` is the start of a long list, `rest` has its other items."""
    if isinstance(document, list) and not _are_rows(document):
        document, rest = [*document, *rest], ()
    tables = list(_candidates(document, (), {}, "", rest))
    likely = [table for table in tables if not table.doubtful or table.path == options.sheet]
    candidates = {table.path: table for table in likely or tables}
    if not candidates:
        raise NoRttsError(
            "No RTTs were found in this JSON. Give a map {source: {target: RTT}}, a list of "
            "records with source, target and RTT, or a list of rows."
        )
    chosen = candidates[choose_sheet(list(candidates), options, "JSON key")]
    # Whatever the user's locale, JSON numbers have a decimal point.
    options = options.model_copy(update={"decimal": options.decimal or "point"})
    try:
        content = chosen.content()
        found = read_table(content, options, host) if isinstance(content, Table) else content
    except InputError as error:
        error.args = (str(error).replace("Line ", "As a table, line ", 1),)
        raise
    found.layout = chosen.layout
    found.unit = found.unit or unit_of(chosen.unit)
    # The columns of a map are made up here, so only the keys above it say what it holds.
    own_titles = [title for title in found.titles if title != MAP_CELL]
    found.titles = [*own_titles, chosen.unit, *reversed(chosen.keys)]
    found.captions = [text for key, text in _remarks(document) if fold(key) in _DESCRIPTION_KEYS]
    if len(candidates) > 1:
        found.offer("sheet", candidates, chosen.path)
    return found


def _candidates(
    node: Any, path: tuple[str, ...], parent: Record, unit: str, rest: Iterable[Any] = ()
) -> Iterator[_Candidate]:
    unit = _stated_unit(node) or unit
    node = _without_row_numbers(by_source(node) or node)
    table = partial(_Candidate, path, unit=unit)
    if _is_map(node):
        yield table("JSON map", partial(read_map, node))
    elif _is_map_of_lists(node):
        records = [{"source": key} | record for key, row in node.items() for record in row]
        yield table("JSON map", partial(record_table, records))
    elif _is_list_of(list, node) and any(map(_has_number, node[:_SAMPLE])):
        yield table(
            "JSON rows",
            lambda: Table.from_rows(chain(_labelled_rows(node, parent), items_of(list, rest))),
        )
    elif _is_list_of(dict, node) and any(map(_is_measurement, node[:_SAMPLE])):
        fields = list(flattened(node[0]))
        doubtful = not names_pairs(fields, ReadOptions()) and not any(map(names_rtt, fields))
        yield table("JSON records", partial(record_table, chain(node, rest)), doubtful=doubtful)
    elif isinstance(node, dict) and _is_columns(node):
        yield table(
            "JSON columns",
            partial(Table.from_rows, chain([node], zip(*node.values(), strict=True))),
        )
    elif not path and _is_one_source(node):
        yield table("JSON map", lambda: Table.from_rows([("target", MAP_CELL), *node.items()]))
    elif isinstance(node, dict) and len(path) < _MAX_DEPTH:
        for key, child in islice(node.items(), _MAX_FIELDS):
            yield from _candidates(child, (*path, key), node, unit)
    elif isinstance(node, list) and len(node) == 1 and len(path) < _MAX_DEPTH:
        yield from _candidates(node[0], (*path, "0"), parent, unit)


def _stated_unit(node: Any) -> str:
    return next((text for key, text in _remarks(node) if names_unit(key)), "")


def _remarks(node: Any) -> Iterator[tuple[str, str]]:
    """The fields of text in an object and in its metadata."""
    for fields in (node, node.get("metadata"), node.get("meta")) if isinstance(node, dict) else ():
        for key, value in fields.items() if isinstance(fields, dict) else ():
            if isinstance(value, str):
                yield key, value


def _are_rows(items: list[Any]) -> bool:
    """Whether each is a row of a table, and not a source with RTTs nested in it."""
    if _is_list_of(dict, items):
        return not by_source(items) and any(map(_is_measurement, items[:_SAMPLE]))
    return _is_list_of(list, items)


def _without_row_numbers(node: Any) -> Any:
    """pandas writes a pair list as `{column: {row: cell}}` or `{row: {column: cell}}`."""
    if not isinstance(node, dict) or not _is_list_of(dict, inner := list(node.values())):
        return node

    def are_columns(keys: Record, rows: Record) -> bool:
        numbered = all(map(str.isdecimal, rows))
        return numbered and len(keys) < _MAX_FIELDS and names_pairs(list(keys), ReadOptions())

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
    fields = flattened(record)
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


def _is_map_of_lists(node: Any) -> bool:
    """Whether each key is a source with a list of records, whose targets are keys too."""
    if not isinstance(node, dict) or not _is_list_of(list, list(node.values())):
        return False
    records = list(chain.from_iterable(node.values()))
    return _is_list_of(dict, records) and any(str(value) in node for value in records[0].values())


def _labelled_rows(rows: list[list[Any]], parent: Record) -> Rows:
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
