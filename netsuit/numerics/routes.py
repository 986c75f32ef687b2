"""Stand-ins for missing RTTs, for methods that need a full matrix. Never scored or reported."""

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.numerics.parallel import by_rows, kernel

# A route starts at one of the host's nearest landmarks, and has a bounded number of hops.
FIRST_HOPS = 32
MAX_HOPS = 16


def fill_with_routes(to_landmarks: Floats, landmarks: Ints | None = None) -> Floats:
    """Fill each gap with a short route over measured pairs, and the diagonal with zero.

    `to_landmarks` has a row for each host and a column for each of `landmarks` (by default, all
    hosts). Routes pass through landmarks alone. Where there is none, the longest RTT stands in.
    """
    hosts, columns = to_landmarks.shape
    landmarks = np.arange(hosts) if landmarks is None else landmarks
    filled = np.array(to_landmarks, dtype=np.float64, order="C")
    filled[landmarks, np.arange(columns)] = 0
    gaps = np.isnan(filled)
    if not gaps.any():
        return filled

    longest = filled.max(where=~gaps, initial=0)
    filled[gaps] = np.inf
    hops = min(FIRST_HOPS, columns)
    nearest = np.concatenate(
        by_rows(lambda rows: filled[rows].argpartition(hops - 1)[:, :hops].copy(), hosts)
    )
    first_legs = np.take_along_axis(filled, nearest, axis=1)
    for _ in range(MAX_HOPS):
        onward = filled[landmarks].astype(np.float32)
        reached = by_rows(
            lambda rows: _extend(nearest[rows], first_legs[rows], onward, gaps[rows], filled[rows]),  # noqa: B023
            hosts,
        )
        if not any(reached):
            break
    filled[np.isinf(filled)] = longest
    # Routes were found from each end separately.
    between = filled if columns == hosts and (np.diff(landmarks) > 0).all() else filled[landmarks]
    filled[landmarks] = np.minimum(between, between.T)
    return filled


@kernel
def _extend(nearest: Ints, first_legs: Floats, onward: Floats, gaps: Ints, filled: Floats) -> int:
    """Shorten the routes in `filled` by one more hop; count the gaps reached for the first time."""
    reached = 0
    best = np.empty(filled.shape[1], np.float32)
    for host in range(len(filled)):
        best[:] = np.inf
        for hop in range(nearest.shape[1]):
            first_leg, rest = np.float32(first_legs[host, hop]), onward[nearest[host, hop]]
            for column in range(len(best)):
                route = first_leg + rest[column]
                best[column] = route if route < best[column] else best[column]
        for column in range(len(best)):
            if gaps[host, column] and best[column] < filled[host, column]:
                reached += np.isinf(filled[host, column])
                filled[host, column] = best[column]
    return reached
