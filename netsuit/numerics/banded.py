"""All eigenvalues of a large symmetric matrix, by way of a band (Bischof, Lang and Sun).

LAPACK's usual reduction reads the whole matrix for each column, and so waits for memory. This
one reads it twice for each BAND columns, in matrix products that split over plain threads. It is
as exact: every step is an orthogonal similarity.
"""

import numpy as np
from scipy.linalg import eigvals_banded
from scipy.linalg.lapack import dgeqrt

from netsuit.network.arrays import Floats, row_blocks
from netsuit.numerics.parallel import in_parallel

BAND = 32
ROWS_PER_TASK = 4 * BAND


def eigenvalues(symmetric: Floats) -> Floats:
    """In ascending order. `symmetric` is overwritten."""
    size = len(symmetric)
    for start in range(BAND, size - 1, BAND):
        _clear_panel(symmetric, start)
    band = np.zeros((min(BAND + 1, size), size))
    for offset, row in enumerate(band):
        row[: size - offset] = symmetric.diagonal(-offset)
    return eigvals_banded(band, lower=True, check_finite=False)


def _clear_panel(matrix: Floats, start: int) -> None:
    """Zero the BAND columns before `start`, below the band. Only the lower blocks stay valid."""
    panel, rest = matrix[start:, start - BAND : start], matrix[start:, start:]
    width = min(panel.shape)
    factored, mixing, _ = dgeqrt(width, np.asarray(panel, np.float64))
    panel[:width] = np.triu(factored[:width])
    reflectors = np.ascontiguousarray(factored[:, :width])
    reflectors[:width] = np.tril(reflectors[:width], -1) + np.eye(width)

    # The blocks keep their places in the matrix, so those on the diagonal stay whole.
    blocks = [b for b in row_blocks(len(matrix), ROWS_PER_TASK) if b.stop > start]
    blocks = [slice(max(b.start - start, 0), b.stop - start) for b in blocks]

    def product(rows: slice) -> Floats:
        left, below = rest[rows, : rows.stop], rest[rows.stop :, rows]
        return left @ reflectors[: rows.stop] + below.T @ reflectors[rows.stop :]

    image = np.concatenate(in_parallel(product, blocks)) @ mixing
    image -= reflectors @ (mixing.T @ (reflectors.T @ image) / 2)
    forward, backward = np.hstack([reflectors, image]), np.hstack([image, reflectors])

    def update(rows: slice) -> None:
        rest[rows, : rows.stop] -= forward[rows] @ backward[: rows.stop].T

    in_parallel(update, reversed(blocks))
