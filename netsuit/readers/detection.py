"""Which reader a file needs, going by its content."""

from collections.abc import Callable
from itertools import chain, islice
from typing import Any

from netsuit.network.hosts import as_in_dns
from netsuit.network.names import tidy
from netsuit.network.read_options import ReadOptions
from netsuit.readers.documents import Document
from netsuit.readers.foreign import refuse_foreign_bytes, refuse_foreign_text, refuse_source_code
from netsuit.readers.layouts.arrays import is_mat, read_mat, read_npy, read_npz
from netsuit.readers.layouts.containers import (
    read_json_table,
    read_page,
    read_parquet,
    read_workbook,
)
from netsuit.readers.layouts.tabular import read_table
from netsuit.readers.measurements import Measurements
from netsuit.readers.quantities import settle_quantity
from netsuit.readers.tables.json_text import is_json, parsed_json, records_in
from netsuit.readers.tables.text_table import TextTable
from netsuit.readers.text import unix_lines
from netsuit.readers.tools import fping, goldpinger, mtr, p2psim, ping, prometheus, ripe_atlas

_START_SIZE = 8192


def read_document(document: Document, options: ReadOptions) -> Measurements:
    found = _read(document, options)
    found.file = document.name
    if len(found.samples) and not found.samples.source.any():
        source, *targets = found.names
        if source == tidy(document.host) or source in found.aliases:
            # In `oslo-paris.txt` with pings of paris alone, the source is oslo.
            own_target = as_in_dns(targets[0]) if len(targets) == 1 else None
            found.aliases[source] = [a for a in document.host_aliases if as_in_dns(a) != own_target]
    settle_quantity(found, options)
    return found


def _read(document: Document, options: ReadOptions) -> Measurements:
    start = document.read(64)
    if start.startswith(b"\x93NUMPY"):
        return read_npy(document, options)
    if is_mat(start):
        return read_mat(document, options)
    if start.startswith(b"PAR1"):
        return read_parquet(document, options)
    if start.startswith(b"PK\3\4") and document.name.lower().endswith(".npz"):
        return read_npz(document, options)
    if document.is_spreadsheet:
        return read_workbook(document, options)
    refuse_foreign_bytes(start)
    return _read_text(document.text(), options, document.host)


def _read_text(text: str, options: ReadOptions, host: str) -> Measurements:
    start = unix_lines(text[:_START_SIZE])
    refuse_foreign_text(start)
    if fping.JSON_LINE.search(start):
        # Warnings from standard error may stand between the lines.
        return _read_json("\n".join(fping.JSON_LINE.findall(unix_lines(text))), options, host)
    if is_json(start):
        return _read_json(text, options, host)
    if fping.is_fping(start):
        return fping.read_fping(unix_lines(text), host)
    if ping.is_ping(start):
        return ping.read_ping(unix_lines(text), host)
    if p2psim.is_p2psim(start):
        return p2psim.read_p2psim(unix_lines(text), options)
    if found := read_page(text, options, host):
        return found
    refuse_source_code(start)
    return read_table(TextTable.from_text(text), options, host)


def _read_json(text: str, options: ReadOptions, host: str) -> Measurements:
    tools: dict[Callable[[Any], bool], Callable[[Any], Measurements]] = {
        ripe_atlas.is_atlas: ripe_atlas.read_atlas,
        goldpinger.is_goldpinger: lambda records: goldpinger.read_goldpinger(records, host),
        prometheus.is_prometheus: lambda records: prometheus.read_prometheus(
            records, options, host
        ),
        fping.is_fping_json: lambda records: fping.read_fping_json(records, host),
        mtr.is_mtr: mtr.read_mtr,
    }
    with parsed_json(text) as (start, rest):
        sample = list(islice(records_in([start]), 2))
        for is_its, read in tools.items():
            if any(map(is_its, sample)):
                return read(records_in(chain([start], rest)))
        return read_json_table(start, rest, options, host)
