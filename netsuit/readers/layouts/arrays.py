"""Arrays of numbers, in memory or in NumPy and MATLAB files."""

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
from netsuit.readers.documents import Document, check_unpacked_size, parsing
from netsuit.readers.layouts import axes
from netsuit.readers.layouts.tabular import read_table
from netsuit.readers.measurements import Measurements
from netsuit.readers.names import check_matrix_size
from netsuit.readers.quantities import choose_sheet
from netsuit.readers.roles import names_pairs, names_rtt
from netsuit.readers.tables.frames import frame_table, row_names
from netsuit.readers.tables.text_table import TextTable

Shape = tuple[int, ...]

_WIDEST_PAIR_LIST = 50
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
    """An array, or a data frame of pandas or Polars."""
    values = values.collect() if isinstance(values, pl.LazyFrame) else values
    if hasattr(values, "columns") and hasattr(values, "dtypes") and names is None:
        return _read_frame(values, options)
    array = _floats(values)
    given = None if names is None else [str(name) for name in names]
    if array.ndim == 3:
        return _read_array(array, "NumPy", options, given)
    if array.ndim != 2 or not axes.is_square(array):
        raise InputError(f"The RTTs must be a square matrix, but their shape is {array.shape}.")
    return axes.on_one_axis(array, given, "from an array")


def _read_frame(frame: Any, options: ReadOptions) -> Measurements:
    """A matrix of plain numbers needs no detour through text."""
    rows, columns = row_names(frame), [str(column) for column in frame.columns]
    is_polars = isinstance(frame, pl.DataFrame)
    is_numeric = all(t.is_numeric() if is_polars else t.kind in "fiu" for t in frame.dtypes)
    lists_pairs = (
        len(columns) < _WIDEST_PAIR_LIST and names_pairs(columns) and any(map(names_rtt, columns))
    )
    if not is_numeric or lists_pairs or (rows is None and len(frame) != len(columns)):
        return read_table(frame_table(frame), options)
    if rows is None:
        # Polars calls the columns of an array `column_0` and so on.
        is_bare = columns == [f"column_{number}" for number in range(len(columns))]
        return axes.on_one_axis(_floats(frame), None if is_bare else columns, "from a data frame")
    return axes.on_both_axes(_floats(frame), rows, columns)


def _check_shape(shape: Shape) -> None:
    if len(shape) > 1:
        check_matrix_size(sorted(shape)[-2])
    check_unpacked_size(8 * math.prod(shape))


def _read_array(
    array: NDArray[Any], kind: str, options: ReadOptions, names: list[str] | None = None
) -> Measurements:
    """A square, a stack of squares over time, or rows of source, target and RTT."""
    values = _floats(array.squeeze())
    if values.ndim == 2 and axes.is_square(values):
        return axes.on_one_axis(values, names, f"{kind} array")
    if values.ndim == 2 and values.shape[1] == 3:
        rows = ([f"{source:.15g}", f"{target:.15g}", rtt] for source, target, rtt in values)
        return read_table(TextTable.from_rows(rows), options)
    if values.ndim == 3 and len(set(values.shape)) == 2 and values.shape[0] != values.shape[2]:
        slices = values if values.shape[1] == values.shape[2] else np.moveaxis(values, 2, 0)
        found = axes.on_one_axis(slices[0], names, "")
        found.layout, found.samples.rtt = f"Time slices, {kind} array", slices
        found.samples.time = np.arange(len(slices), dtype=float)[:, None, None]
        return found
    raise InputError(
        f"The array has the shape {values.shape}, which is neither a square matrix nor a stack "
        "of them with one clear axis of time. Save the matrix alone."
    )


def _floats(values: Any) -> Floats:
    """A float64 copy. Narrower floats keep their decimal value, so that 0.1 stays 0.1."""
    try:
        is_pandas = hasattr(values, "iloc")
        array = np.ma.asarray(values.to_numpy(na_value=np.nan) if is_pandas else values)
        if array.dtype.kind not in "fiuO":
            raise TypeError
        _check_shape(array.shape)
        if array.dtype.kind == "f" and array.dtype.itemsize < 8:
            return _widened(array.filled(np.nan))
        return np.ascontiguousarray(np.ma.filled(array.astype(np.float64), np.nan))
    except InputError:
        raise
    except TypeError, ValueError, OverflowError:
        raise InputError("The RTTs must be real numbers, in rows of equal length.") from None


def _widened(array: Floats) -> Floats:
    narrow = array.astype(np.float32).ravel()
    wide = np.empty(narrow.shape)
    for start in range(0, len(narrow), limits.MIB):
        block = slice(start, start + limits.MIB)
        wide[block] = pl.Series(narrow[block]).cast(pl.String).cast(pl.Float64)
    return wide.reshape(array.shape)


def read_npy(document: Document, options: ReadOptions) -> Measurements:
    with parsing("NumPy file"):
        array = _load_npy(document.file)
    return _read_array(array, "NumPy", options)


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
    return _read_array(array, "NumPy", options).from_sheet(choices, name)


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
    return _read_array(array, "MATLAB", options).from_sheet(choices, name)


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


def _matrices(shapes: Mapping[str, Shape]) -> list[str]:
    return [name for name, shape in shapes.items() if sum(n >= MIN_HOSTS for n in shape) >= 2]
