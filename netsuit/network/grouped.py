"""Statistics by group."""

import numpy as np
import polars as pl

from netsuit.network.arrays import Floats, Ints


def medians(groups: Ints, values: Floats, count: int) -> Floats:
    """The median of the values in each of `count` groups, or NaN."""
    groups = groups.astype(np.min_scalar_type(count))  # Narrow keys are grouped faster.
    found = pl.DataFrame({"group": groups, "value": values}).group_by("group").median()
    result = np.full(count, np.nan)
    result[found["group"].to_numpy()] = found["value"].to_numpy()
    return result
