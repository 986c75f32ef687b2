"""Types of arrays, and the blocks of rows in which large ones are handled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
# A cell or a mean of Floats may be a float32, which is no `float`.
Real = float | np.floating[Any]

# Cells in one block of rows: a few float64 copies of it stay in a core's own cache.
BLOCK_CELLS = 160_000


def row_blocks(hosts: int, rows: int | None = None) -> list[slice]:
    """Blocks depend on the size alone, so that results do not depend on the core count."""
    rows = rows or max(1, BLOCK_CELLS // hosts)
    return [slice(start, min(start + rows, hosts)) for start in range(0, hosts, rows)]


def pair_keys(first: Ints, second: Ints, hosts: int) -> Ints:
    """One number for each pair, in either order. `np.divmod` by `hosts` gives its ends back."""
    return np.minimum(first, second, dtype=np.int64) * hosts + np.maximum(first, second)


def pairs_of(square: np.ndarray) -> np.ndarray:
    """The cells above the diagonal, row by row."""
    return np.concatenate([row[host + 1 :] for host, row in enumerate(square)])


def pair_ends(positions: Ints, hosts: int) -> tuple[Ints, Ints]:
    """The row and the column of these positions in `pairs_of` a square."""
    starts = np.concatenate([[0], np.arange(hosts - 1, 0, -1).cumsum()])
    first = starts.searchsorted(positions, side="right") - 1
    return first, positions - starts[first] + first + 1


def submatrix(square: np.ndarray, hosts: Ints) -> np.ndarray:
    """The rows and columns of `hosts`; `square` itself if that is all of them in order."""
    if np.array_equal(hosts, np.arange(len(square))):
        return square
    return square[np.ix_(hosts, hosts)]


def widened(points: Floats, dimension: int) -> Floats:
    """In double precision, with axes of zeros added. `np.pad` takes ten times as long for few."""
    wider = np.zeros((len(points), dimension))
    wider[:, : points.shape[1]] = points
    return wider
