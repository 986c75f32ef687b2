import gzip
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from netsuit.network import limits
from netsuit.network.errors import InputError
from netsuit.network.limits import MAX_HOSTS, MAX_MATRIX_HOSTS
from tests.readers.files import RTT, as_bytes, bare


def two_distant_cells(file):
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 2)


def cells_without_references(file):
    rows = "<row>" + "<c/>" * 9000 + "</row>" + "<row><c/></row>" * 9000
    with zipfile.ZipFile(file, "w") as book:
        book.writestr("[Content_Types].xml", "")
        book.writestr("xl/workbook.xml", "")
        book.writestr("xl/any.name", f"<sheetData>{rows}</sheetData>")


def only_a_header(file):
    header = {"descr": "<f8", "fortran_order": False, "shape": (90_000, 90_000)}
    np.lib.format.write_array_header_1_0(file, header)


def one_long_name_many_times(file):
    names = pl.repeat("x" * 10**5, 10**5, dtype=pl.Categorical).alias("source")
    pl.select(names, target=pl.lit("y"), rtt=1).write_parquet(file)


TOO_MUCH = {
    "columns": (lambda: "1," * 2 * MAX_MATRIX_HOSTS, "10,000 hosts"),
    "rows": (lambda: "1.5,2.5,3.5\n" * 2 * MAX_MATRIX_HOSTS, "10,000 hosts"),
    "pairs": (lambda: "".join(f"a{i},b{i},5\n" for i in range(MAX_HOSTS)), "100,000 hosts"),
    "array": (lambda: as_bytes(only_a_header), "10,000 hosts"),
    "sheet": (lambda: as_bytes(two_distant_cells), "cells"),
    "bare cells": (lambda: as_bytes(cells_without_references), "cells"),
    "parquet": (lambda: as_bytes(one_long_name_many_times), "limit"),
    "nesting": (lambda: "[" * 100_000, "nested too deeply"),
    "archives": (lambda: gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"")))), "nested"),
}


@pytest.mark.parametrize(("content", "message"), TOO_MUCH.values(), ids=TOO_MUCH)
def test_input_past_a_limit_is_refused(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content())


def test_an_archive_that_expands_hugely_is_refused_in_little_memory(load, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 128 * limits.MIB)
    bomb = gzip.compress(bytes(limits.MIB)) * 4096
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="limit of 128 MiB"):
            load(bomb)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 64 * limits.MIB


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_FILES", 2), ("MAX_UPLOAD_BYTES", 50), ("MAX_UNPACKED_BYTES", 200)]
)
def test_the_files_of_a_data_set_share_the_limits(load, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="limit"):
        load(dict.fromkeys("abc", bare(RTT)))


def test_reading_imports_no_library_that_only_some_formats_need():
    script = "import sys, netsuit.readers; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"scipy", "pandas", "fastexcel"}.intersection(imported)
