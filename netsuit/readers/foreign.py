"""Files that people try although they hold no table of RTTs. Each is refused by its name."""

import re

from netsuit.network.errors import InputError, NoRttsError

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


def refuse_foreign_bytes(start: bytes) -> None:
    for magic, what in _BY_FIRST_BYTES.items():
        if re.match(magic, start):
            raise InputError(f"This is {what}. {_AS_TABLE}")


def refuse_foreign_text(start: str) -> None:
    for signature, what, advice in _BY_SIGNATURE:
        if re.search(signature, start, re.M):
            raise InputError(f"This is {what}. {advice}")


def refuse_source_code(start: str) -> None:
    if len(_STATEMENT.findall(start)) > 1:
        raise NoRttsError(f"No RTTs were found: this is source code. {_AS_TABLE}")
