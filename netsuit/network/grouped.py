"""Medians of many values, and by group."""

import numpy as np
import polars as pl

from netsuit.network.arrays import Floats, Ints

_SAMPLE = 20_000


def median(values: Floats) -> float:
    """Exact. A sample brackets it, so that few values need to be put in order."""
    sample = np.sort(values[:: len(values) // _SAMPLE + 1])
    low, high = sample[len(sample) * 48 // 100], sample[len(sample) * 52 // 100]
    lower = values < low
    inside = np.sort(values[~lower & (values <= high)])
    ranks = np.array([len(values) - 1, len(values)]) // 2 - np.count_nonzero(lower)
    is_bracketed = ranks[0] >= 0 and ranks[1] < len(inside)
    return float(inside[ranks].mean() if is_bracketed else np.median(values))


def medians(groups: Ints, values: Floats, count: int) -> Floats:
    """The median of the values in each of `count` groups, or NaN."""
    groups = groups.astype(np.min_scalar_type(count))  # Narrow keys are grouped faster.
    found = pl.DataFrame({"group": groups, "value": values}).group_by("group").median()
    result = np.full(count, np.nan)
    result[found["group"].to_numpy()] = found["value"].to_numpy()
    return result
