"""Which reader a file needs, going by its content."""

import re

from netsuit.errors import InputError
from netsuit.read_options import ReadOptions
from netsuit.readers.documents import Document
from netsuit.readers.layouts.arrays import read_mat, read_npy, read_npz
from netsuit.readers.layouts.fping import is_fping, read_fping
from netsuit.readers.layouts.json_text import is_json, read_json
from netsuit.readers.layouts.p2psim import is_p2psim, read_p2psim
from netsuit.readers.layouts.page import read_page
from netsuit.readers.layouts.tabular import read_table
from netsuit.readers.measurements import Measurements
from netsuit.readers.tables.table import Table

_UNSUPPORTED = {
    rb"\x80[\x02-\x05]": "a Python pickle, which could run code when opened",
    rb"%PDF": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "an image",
    rb"\x89HDF": "an HDF5 file",
    rb"PAR1": "a Parquet file",
    rb"7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd": "an archive other than zip, tar, gz, xz or bz2",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer, not the data that it points to",
}


def read_document(document: Document, options: ReadOptions) -> Measurements:
    start = document.read(64)
    if start.startswith(b"\x93NUMPY"):
        return read_npy(document, options)
    if start.startswith(b"MATLAB "):
        return read_mat(document, options)
    if start.startswith(b"PK\3\4") and document.name.lower().endswith(".npz"):
        return read_npz(document, options)
    if is_spreadsheet(document):
        from netsuit.readers.layouts.workbook import read_workbook

        return read_workbook(document, options)
    for magic, what in _UNSUPPORTED.items():
        if re.match(magic, start):
            raise InputError(f"This is {what}. Give the RTTs as CSV, JSON, .xlsx or .npy.")
    found = _read_text(document.text(), options, document.host)
    if found.names[:1] == [document.host] and not found.sources.any():
        found.aliases[document.host] = document.host_aliases
    return found


def is_spreadsheet(document: Document) -> bool:
    """Other zip files have been unpacked by now."""
    return document.read(4) in (b"PK\3\4", b"\xd0\xcf\x11\xe0")


def _read_text(text: str, options: ReadOptions, host: str) -> Measurements:
    start = text[:8192]
    if is_json(start):
        return read_json(text, options, host)
    if is_fping(start):
        return read_fping(text, host)
    if is_p2psim(start):
        return read_p2psim(text, options)
    if found := read_page(text, options, host):
        return found
    return read_table(Table.from_text(text), options, host)
