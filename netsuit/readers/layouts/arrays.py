"""Arrays and data frames."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netsuit.network import limits
from netsuit.network.arrays import Floats
from netsuit.network.errors import InputError
from netsuit.network.read_options import ReadOptions
from netsuit.readers.documents import check_unpacked_size
from netsuit.readers.layouts import axes
from netsuit.readers.layouts.tabular import read_table
from netsuit.readers.measurements import Measurements
from netsuit.readers.names import check_matrix_size, numbered
from netsuit.readers.tables.table import Table

Shape = tuple[int, ...]


def read_in_memory(values: Any, names: Sequence[str] | None, options: ReadOptions) -> Measurements:
    if hasattr(values, "columns") and hasattr(values, "index"):
        return _read_frame(values, names, options)
    array = _floats(values)
    if array.ndim == 3 and names is None:
        return read_stored(array, "NumPy", options)
    if array.ndim != 2 or not axes.is_square(array):
        raise InputError(f"The RTTs must be a square matrix, but their shape is {array.shape}.")
    given = None if names is None else [str(name) for name in names]
    return axes.on_one_axis(array, given, "from an array")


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


def check_shape(shape: Shape) -> None:
    if len(shape) > 1:
        check_matrix_size(sorted(shape)[-2])
    check_unpacked_size(8 * math.prod(shape))


def read_stored(array: NDArray[Any], kind: str, options: ReadOptions) -> Measurements:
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
        found.labelled = False
        found.samples.time = np.arange(len(slices), dtype=float)[:, None, None]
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
        check_shape(array.shape)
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
