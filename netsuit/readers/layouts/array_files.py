"""NumPy and MATLAB files."""

import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from netsuit.network.errors import InputError
from netsuit.network.limits import MIN_HOSTS
from netsuit.network.read_options import ReadOptions
from netsuit.readers.documents import Document, parsing
from netsuit.readers.layouts.arrays import Shape, check_shape, read_stored
from netsuit.readers.measurements import Measurements
from netsuit.readers.sheets import choose_sheet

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


def read_npy(document: Document, options: ReadOptions) -> Measurements:
    with parsing("NumPy file"):
        array = _load_npy(document.file)
    return read_stored(array, "NumPy", options)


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
    return read_stored(array, "NumPy", options).from_sheet(choices, name)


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
        check_shape(shapes[name])
        array = _load_mat(document.file, name)
    return read_stored(array, "MATLAB", options).from_sheet(choices, name)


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
    check_shape(shape)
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
