"""Arrays as fields of the watch, which a state file keeps beside the JSON that refers to them."""

from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

# Smaller arrays stand in the JSON, as a member of an archive costs more than they do.
_INLINE = 256


def _stored(array: np.ndarray, info: SerializationInfo) -> Any:
    if array.size <= _INLINE:
        return {"dtype": array.dtype.str, "shape": array.shape, "values": array.ravel().tolist()}
    assert info.context is not None
    # Snapshots that probe the same directions share those arrays.
    return info.context.setdefault(id(array), (len(info.context), array))[0]


def _loaded(stored: Any, info: ValidationInfo) -> np.ndarray:
    if isinstance(stored, dict):
        return np.array(stored["values"], stored["dtype"]).reshape(stored["shape"])
    assert info.context is not None
    return np.asarray(info.context[str(stored)])


Array = Annotated[np.ndarray, PlainValidator(_loaded), PlainSerializer(_stored)]


def nothing() -> np.ndarray:
    return np.empty(0, int)


def median(values: np.ndarray) -> float:
    """Of those that are not NaN, or NaN. `np.nanmedian` takes ten times as long for a few."""
    values = np.sort(values[~np.isnan(values)])
    count = len(values)
    return float(values[(count - 1) // 2] + values[count // 2]) / 2 if count else np.nan


def row_medians(table: np.ndarray) -> np.ndarray:
    """The same for each row, of which there is at least one cell."""
    table, rows = np.sort(table), np.arange(len(table))
    counts = np.count_nonzero(~np.isnan(table), axis=1)
    return (table[rows, (counts - 1) // 2] + table[rows, counts // 2]) / 2


def sample(values: np.ndarray) -> np.ndarray:
    """The same few thousand positions of all arrays of one length."""
    return values[:: len(values) // 8192 * 2 + 1]


def deviation(offsets: np.ndarray) -> float:
    """That of normal noise, by its lower quartile, which holds even if most values changed.

    A few values may be small by luck, so they get a margin.
    """
    sizes = np.sort(abs(offsets[~np.isnan(offsets)]))
    if not (count := len(sizes)):
        return 0.0
    return float(sizes[(count - 1) // 4] / 0.32 * (1 + 2 / np.sqrt(count)))
