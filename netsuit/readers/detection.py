"""Which reader a file needs, going by its content. What holds no RTTs is refused by name."""

import re
from collections.abc import Callable
from itertools import chain, islice
from typing import Any

from netsuit.network.errors import EmptyFileError, InputError, NoRttsError
from netsuit.network.hosts import as_in_dns
from netsuit.network.names import tidy
from netsuit.network.read_options import ReadOptions
from netsuit.readers.documents import Document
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
from netsuit.readers.times import doubts_about_name
from netsuit.readers.tools import fping, goldpinger, mtr, p2psim, ping, prometheus, ripe_atlas

_START_SIZE = 8192
_AS_TABLE = "Give the RTTs as CSV, JSON, Parquet, .xlsx or .npy."
_AS_PATHS = (
    "Its edges are the delays of links, not RTTs between hosts. Compute the paths, or measure "
    "inside the simulation, and give a matrix or rows of source, target and RTT."
)
_AS_QUERY = (
    "It holds one exporter's counters. Save an answer of Prometheus to /api/v1/query instead."
)
_AS_DUMP = "Coordinates are no measurements. Give measured RTTs, and add this as the Consul dump."

_BY_FIRST_BYTES = {
    rb"\x80[\x02-\x05]": "a Python pickle, which could run code when opened",
    rb"%PDF": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "an image",
    rb"\x89HDF": "an HDF5 file",
    rb"7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd": "an archive other than zip, tar, gz, xz or bz2",
    rb"version https://git-lfs": "a Git LFS pointer, not the data that it points to",
}
_BY_SIGNATURE = [
    (r"<graphml\b", "a graph in GraphML", _AS_PATHS),
    (r"<gexf\b", "a graph in GEXF", _AS_PATHS),
    (r"<(topology|model)>\s*<(vertices|emulators)", "a ModelNet topology", _AS_PATHS),
    (r"\A\s*<(?i:!doctype|html|\?xml)", "a web page or XML", _AS_TABLE),
    (r"^ *graph\s*\[\s", "a graph in GML", _AS_PATHS),
    (r"^(strict )?(di)?graph( \S+)?\s*\{", "a graph in Graphviz's DOT", _AS_PATHS),
    (r"\ATopology: \( *\d+ Nodes", "a BRITE topology", _AS_PATHS),
    (r"^# TYPE \w+ [a-z]+ *$|^\w+\{\w+=\".*\} \S", "a Prometheus /metrics page", _AS_QUERY),
    (r'"Coord":\s*\{\s*"(Vec|Adjustment)"', "a dump of Consul's coordinates", _AS_DUMP),
    (r"^HOST: .*Loss%|\AMtr_Version,", "mtr's report as text", "Run mtr with --json."),
    (r"^traceroute6? to .* hops max", "the output of traceroute", "Use ping or mtr --json."),
]
# Lines that no table has: the keywords of programs, and calls.
_STATEMENT = re.compile(
    r"^ *(#\s*(include|define|ifn?def) |import [\w.\"(]|from \S+ import |(def|class) \w+[(:]"
    r"|[\w.]+\(\w+, [^()\n]*\);?$|.*\) ?\{$)",
    re.M,
)
# What ssh, curl, the shell or the tool itself print instead of a measurement.
_FAILURE = re.compile(
    r"^(\S*/|-)?(ssh\w*|kex_\w+|client_loop|scp|curl|wget|sudo|timeout|(ba|da|z)?sh|f?ping6?|mtr): "
    r"|^(Connection (to|closed|reset|timed)|Host key verification|Timeout, server) "
    r"|(^|: )(Permission denied|Name or service not known|Temporary failure in name resolution"
    r"|Network is unreachable|No route to host|command not found)"
)


def read_document(document: Document, options: ReadOptions) -> Measurements:
    found = _read(document, options)
    if not len(found.samples):
        raise EmptyFileError("No RTTs were found: the file has no pings.")
    found.file = document.name
    found.notes += doubts_about_name(document.name) if found.samples.time is None else []
    if not found.samples.source.any():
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
    for magic, what in _BY_FIRST_BYTES.items():
        if re.match(magic, start):
            raise InputError(f"This is {what}. {_AS_TABLE}")
    text = document.text()
    try:
        return _read_text(text, options, document.host)
    except InputError as error:
        _check_failure(text, has_figures=not isinstance(error, NoRttsError))
        raise


def _check_failure(text: str, *, has_figures: bool) -> None:
    """A table that cannot be read is no outage, even with an error message below it."""
    if len(text) > _START_SIZE:
        return
    lines = [line for line in text.splitlines() if line.strip()]
    if not lines:
        raise EmptyFileError("The file is empty, or all but empty.")
    errors = [*filter(_FAILURE.search, lines)]
    if len(errors) >= (len(lines) if has_figures else 1):
        raise EmptyFileError(f"No RTTs were found, only an error: {tidy(errors[0])}")


def _read_text(text: str, options: ReadOptions, host: str) -> Measurements:
    start = unix_lines(text[:_START_SIZE])
    for signature, what, advice in _BY_SIGNATURE:
        if re.search(signature, start, re.M):
            raise InputError(f"This is {what}. {advice}")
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
    if len(_STATEMENT.findall(start)) > 1:
        raise NoRttsError(f"No RTTs were found: this is source code. {_AS_TABLE}")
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
