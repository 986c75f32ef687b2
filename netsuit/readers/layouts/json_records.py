"""The records and the nested maps of JSON, as tables."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from types import NoneType
from typing import Any

import numpy as np

from netsuit.network.errors import InputError
from netsuit.network.hosts import as_in_dns
from netsuit.network.inspection import counted
from netsuit.network.limits import MAX_MATRIX_HOSTS
from netsuit.network.samples import Samples
from netsuit.readers.documents import parsing
from netsuit.readers.layouts.column_names import names_rtt
from netsuit.readers.layouts.json_sources import Record
from netsuit.readers.measurements import NOBODY, HostIndex, Measurements
from netsuit.readers.names import check_host_count, check_matrix_size
from netsuit.readers.tables.table import Table

_MAX_FIELDS = 200
# The name for the cells of a map. It passes for an RTT, but leaves open whether it is one way.
MAP_CELL = "latency"


def read_map(node: Record) -> Table | Measurements:
    rows = {source: row for source, row in node.items() if isinstance(row, dict)}
    check_host_count(len(rows))
    kinds = {kind for row in rows.values() for kind in set(map(type, row.values()))}
    if kinds <= {float, int, NoneType}:
        return _read_numbers(rows)
    pairs = ((source, target, cell) for source, row in rows.items() for target, cell in row.items())
    if not kinds & {dict, list}:
        return Table.from_rows(chain([("source", "target", MAP_CELL)], pairs))
    return record_table(
        (cell if isinstance(cell, dict) else {MAP_CELL: cell})
        | {"source": source, "target": target}
        for source, target, cell in pairs
        if cell is not None
    )


def _read_numbers(rows: dict[str, Record]) -> Measurements:
    """A map of plain numbers needs no detour through text."""
    hosts = HostIndex(as_in_dns)
    sources = np.repeat(hosts.add(rows), [len(row) for row in rows.values()])
    targets = hosts.add(chain.from_iterable(rows.values()))
    with parsing("JSON"):
        values = np.concatenate([np.array([*row.values()], float) for row in rows.values()])
    found = Measurements("JSON map", hosts.names, Samples(sources, targets, values))
    found.keep((sources != NOBODY) & (targets != NOBODY))
    found.notes += counted("Other spellings of a host's name, merged", hosts.respelled)
    return found


def record_table(records: Iterable[Any]) -> Table:
    """A header and a row for each record, or for each sample if the RTT is a list."""
    fields: dict[str, None] = {}
    body = Table.from_rows(_record_rows(items_of(dict, records), fields))
    return Table(Table.from_rows([fields]).text + body.text, body.separator)


def _record_rows(records: Iterable[Record], fields: dict[str, None]) -> Iterator[Iterable[Any]]:
    """Adds to `fields` as it meets them. The rows of a matrix get all of them from the start."""
    flat = map(flattened, records)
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


def flattened(record: Record, prefix: str = "") -> Record:
    if not prefix and dict not in map(type, record.values()):
        return record
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def items_of(kind: type, items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        if not isinstance(item, kind):
            raise InputError("The items of this JSON list are not all of one kind.")
        yield item
