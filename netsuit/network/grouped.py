"""Medians of many values, and by group, for code that must not wait for numba."""

import numpy as np
lazy import polars as pl

from netsuit.network.arrays import Floats, Ints


def median(values: Floats) -> float:
    """What `np.median` gives, several times faster. Polars' own differs in the last bit."""
    middle = [pl.Series(values).quantile(0.5, side) for side in ("lower", "higher")]
    return float(np.array(middle, values.dtype).mean())


def medians(groups: Ints, values: Floats, count: int) -> Floats:
    """The median of the values in each of `count` groups, or NaN."""
    groups = groups.astype(np.min_scalar_type(count))  # Narrow keys are grouped faster.
    found = pl.DataFrame({"group": groups, "value": values}).group_by("group").median()
    result = np.full(count, np.nan)
    result[found["group"].to_numpy()] = found["value"].to_numpy()
    return result
