"""Arrays in memory, and in NumPy and MATLAB files."""

import math
import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Mapping, Sequence
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import polars as pl
from numpy.lib import format as npy
from numpy.typing import NDArray

from netsuit.network import limits
from netsuit.network.arrays import Floats
from netsuit.network.errors import InputError
from netsuit.network.limits import MIN_HOSTS
from netsuit.network.read_options import ReadOptions
from netsuit.readers.documents import Document, parsing, too_large
from netsuit.readers.layouts import axes
from netsuit.readers.layouts.tabular import read_table
from netsuit.readers.measurements import Measurements
from netsuit.readers.names import check_matrix_size, numbered
from netsuit.readers.sheets import choose_sheet
from netsuit.readers.tables.table import Table

Shape = tuple[int, ...]

# Version 4 has no signature. It starts with five integers, in either byte order: a type, the rows,
# the columns, whether there is an imaginary part, and the length of the name.
_MAT_4 = re.compile(
    rb"[\0-\x34]\0{3}.{8}[\0\1]\0{3}[\2-\x40]\0{3}[A-Za-z]"
    rb"|\0\0[\3\4].{9}\0{3}[\0\1]\0{3}[\2-\x40][A-Za-z]",
    re.S,
)
_MAT_TO_NPY = """
import sys, numpy, scipy.io, scipy.sparse
array = scipy.io.loadmat(sys.stdin.buffer, variable_names=sys.argv[1:])[sys.argv[1]]
numpy.save(sys.stdout.buffer, array.toarray() if scipy.sparse.issparse(array) else array)
"""


def read_in_memory(values: Any, names: Sequence[str] | None, options: ReadOptions) -> Measurements:
    if hasattr(values, "columns") and hasattr(values, "index"):
        return _read_frame(values, names, options)
    array = _floats(values)
    if array.ndim == 3 and names is None:
        return _read_stored(array, "NumPy", options)
    if array.ndim != 2 or not axes.is_square(array):
        raise InputError(f"The RTTs must be a square matrix, but their shape is {array.shape}.")
    given = None if names is None else [str(name) for name in names]
    return axes.on_one_axis(array, given, "from an array")


def read_npy(document: Document, options: ReadOptions) -> Measurements:
    with parsing("NumPy file"):
        array = _load_npy(document.file)
    return _read_stored(array, "NumPy", options)


def read_npz(document: Document, options: ReadOptions) -> Measurements:
    with parsing("NumPy file"), zipfile.ZipFile(document.file) as archive:
        shapes = {}
        for member in archive.namelist():
            with archive.open(member) as file:
                shape, dtype = _npy_header(file)
            if dtype.kind in "fiu":
                shapes[member.removesuffix(".npy")] = shape
        choices = _matrices(shapes)
        name = choose_sheet(choices, options, "array")
        with archive.open(f"{name}.npy") as file:
            array = _load_npy(file)
    return _read_stored(array, "NumPy", options).from_sheet(choices, name)


def is_mat(start: bytes) -> bool:
    return start.startswith(b"MATLAB ") or bool(_MAT_4.match(start))


def read_mat(document: Document, options: ReadOptions) -> Measurements:
    from scipy.io import whosmat

    if document.read(10) == b"MATLAB 7.3":
        raise InputError("MATLAB 7.3 files are not read. Save the matrix with the option -v7.")
    # SciPy takes any open file, although its type stubs ask for a path.
    file: Any = document.file
    with parsing("MATLAB file"):
        shapes = {
            name: tuple(shape)
            for name, shape, kind in whosmat(file)
            if kind in ("double", "single", "sparse") or "int" in kind
        }
        choices = _matrices(shapes)
        name = choose_sheet(choices, options, "array")
        _check_shape(shapes[name])
        array = _load_mat(document.file, name)
    return _read_stored(array, "MATLAB", options).from_sheet(choices, name)


def _read_frame(frame: Any, names: Sequence[str] | None, options: ReadOptions) -> Measurements:
    if names is not None:
        return read_in_memory(frame.to_numpy(na_value=np.nan), names, options)
    rows, columns = [str(row) for row in frame.index], [str(column) for column in frame.columns]
    default_index = rows == [str(row) for row in range(len(rows))]
    if (default_index and len(rows) != len(columns)) or any(t.kind == "O" for t in frame.dtypes):
        text = frame.to_csv(sep="\t", index=not default_index, lineterminator="\n")
        return read_table(Table.parted_by("\t", text), options)
    values = _floats(frame.to_numpy(na_value=np.nan))
    if default_index:
        return axes.on_one_axis(values, columns, "from a data frame")
    return axes.on_both_axes(values, rows, columns)


def _npy_header(file: IO[bytes]) -> tuple[Shape, np.dtype[Any]]:
    file.seek(0)
    is_first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    return shape, dtype


def _load_npy(file: IO[bytes]) -> NDArray[Any]:
    shape, dtype = _npy_header(file)
    if dtype.kind not in "fiu":
        raise InputError("The array does not hold plain numbers. Save it as an array of floats.")
    _check_shape(shape)
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _load_mat(file: IO[bytes], name: str) -> NDArray[Any]:
    """One wrong byte can crash SciPy's parser, so it gets a process of its own."""
    with TemporaryFile() as converted:
        os.lseek(file.fileno(), 0, os.SEEK_SET)
        command = [sys.executable, "-P", "-c", _MAT_TO_NPY, name]
        subprocess.run(command, stdin=file, stdout=converted, stderr=subprocess.DEVNULL, check=True)
        return _load_npy(converted)


def _check_shape(shape: Shape) -> None:
    if len(shape) > 1:
        check_matrix_size(sorted(shape)[-2])
    if 8 * math.prod(shape) > limits.MAX_UNPACKED_BYTES:
        raise too_large("Unpacked, the array", limits.MAX_UNPACKED_BYTES)


def _matrices(shapes: Mapping[str, Shape]) -> list[str]:
    return [name for name, shape in shapes.items() if sum(n >= MIN_HOSTS for n in shape) >= 2]


def _read_stored(array: NDArray[Any], kind: str, options: ReadOptions) -> Measurements:
    """A square, a stack of squares over time, or rows of source, target and RTT."""
    values = _floats(array.squeeze())
    if values.ndim == 2 and axes.is_square(values):
        return axes.on_one_axis(values, None, f"{kind} array")
    if values.ndim == 2 and values.shape[1] == 3:
        rows = ([f"{source:.15g}", f"{target:.15g}", rtt] for source, target, rtt in values)
        return read_table(Table.from_rows(rows), options)
    if values.ndim == 3 and len(set(values.shape)) == 2 and values.shape[0] != values.shape[2]:
        slices = values if values.shape[1] == values.shape[2] else np.moveaxis(values, 2, 0)
        names = numbered(slices.shape[1])
        found = Measurements.from_grid(f"Time slices, {kind} array", names, names, slices)
        found.labelled, found.times = False, np.arange(len(slices), dtype=float)[:, None, None]
        return found
    raise InputError(
        f"The array has the shape {values.shape}, which is neither a square matrix nor a stack "
        "of them with one clear axis of time. Save the matrix alone."
    )


def _floats(values: Any) -> Floats:
    """A float64 copy. Narrower floats keep their decimal value, so that 0.1 stays 0.1."""
    try:
        array = np.ma.asarray(values)
        if array.dtype.kind not in "fiuO":
            raise TypeError
        _check_shape(array.shape)
        if array.dtype.kind == "f" and array.dtype.itemsize < 8:
            return _widened(array.filled(np.nan))
        return np.ascontiguousarray(np.ma.filled(array.astype(np.float64), np.nan))
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError):
        raise InputError("The RTTs must be real numbers, in rows of equal length.") from None


def _widened(array: Floats) -> Floats:
    narrow = array.astype(np.float32).ravel()
    wide = np.empty(narrow.shape)
    for start in range(0, len(narrow), limits.MIB):
        block = slice(start, start + limits.MIB)
        wide[block] = pl.Series(narrow[block]).cast(pl.String).cast(pl.Float64)
    return wide.reshape(array.shape)
