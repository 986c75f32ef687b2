"""Which files without a measurement stand for a snapshot, and not for one source within one."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

import numpy as np

from netsuit.network.arrays import Floats, Ints

# The files of one snapshot are dated within so many times their usual spread, or so many seconds.
_SPREADS, _LEAST_REACH = 3, 30
# With no snapshot to go by.
_REACH_ALONE = 3600


def outage_times(silent: Floats, stamps: Floats, snapshot: Ints, starts: Floats) -> Floats:
    """When outages began: the `silent` files' dates that are near no other file's.

    The files with measurements have the dates `stamps`, and each begins in a `snapshot` of those
    that begin at `starts`.
    """
    reach: float = _REACH_ALONE
    if len(starts):
        earliest = np.full(len(starts), np.inf)
        np.minimum.at(earliest, snapshot, stamps)
        reach = max(_LEAST_REACH, _SPREADS * float((stamps - earliest[snapshot]).max()))
        reach = min(reach, float(np.diff(starts).min(initial=np.inf)) / 2)
    taken = np.r_[-np.inf, np.sort(np.r_[stamps, starts]), np.inf]
    silent = np.unique(silent)
    after = taken.searchsorted(silent)
    apart = silent[np.minimum(silent - taken[after - 1], taken[after] - silent) > reach]
    return apart[np.diff(apart, prepend=-np.inf) > reach]


def named_alike(silent: Iterable[str], measured: Sequence[str]) -> set[str]:
    """Those that could be named as the `measured` files are. An empty `errors.log` is not."""
    patterns = set(map(_pattern, measured))
    if len(patterns) == len(measured) > 1:
        # Such as monday.csv and tuesday.csv.
        suffixes = {PurePosixPath(name).suffix for name in measured}
        return {name for name in silent if PurePosixPath(name).suffix in suffixes}
    return {name for name in silent if _pattern(name) in patterns}


def _pattern(name: str) -> str:
    return re.sub(r"\d+", "0", PurePosixPath(name).name)
