"""Eigenvalues of the doubly centred squared distances, B = -1/2 J D² J."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import blas
from scipy.sparse.linalg import LinearOperator, eigsh

from netsuit.network.arrays import Floats, Ints, widened
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.numerics import banded
from netsuit.numerics.parallel import by_rows, per_row

# Up to this many hosts a full decomposition is as quick as Lanczos iteration.
DENSE_HOSTS = 300
# For diagnostics, which run in single precision: enough for the three digits that tables show.
ROUGH = 1e-3
# Eigenvalues this far below the largest are rounding noise, in double and single precision.
NOISE, SINGLE_NOISE = 1e-11, 1e-6
# A complete part of a matrix with gaps says nothing about the whole below this many hosts,
# or this share of them.
MIN_COMPLETE_HOSTS, MIN_COMPLETE_SHARE = 8, 0.5
# Nor if it has no chain of measurements to nearly all the others.
MIN_JOINED_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Spectrum:
    """All eigenvalues, with their signs, largest magnitude first."""

    eigenvalues: Floats

    @property
    def scree(self) -> Floats:
        return self.eigenvalues / abs(self.eigenvalues[0])

    @property
    def negative_share(self) -> float:
        return float(np.maximum(-self.scree, 0).sum() / np.abs(self.scree).sum())

    @property
    def largest_negative_ratio(self) -> float:
        return max(0.0, -float(self.scree.min()))


def complete_hosts(links: Links) -> Ints:
    """Drop the host with most gaps until none is left; return the hosts that remain."""
    needed = min(links.hosts, max(MIN_COMPLETE_HOSTS, MIN_COMPLETE_SHARE * links.hosts))
    kept, gaps = np.full(links.hosts, links.suits_matrix), links.hosts - 1 - links.degrees
    while gaps.max() > 0 and kept.sum() >= needed:
        worst = gaps.argmax()
        kept[worst] = False
        gaps -= np.isnan(links.matrix[worst])
        gaps[worst] = 0
    if kept.sum() < needed:
        raise NotApplicableError(
            f"Eigenvalues need hosts that all measured each other, and too few of the "
            f"{links.hosts:,} hosts do to describe the network."
        )
    if np.mean(links.joins(int(kept.argmax()), np.arange(links.hosts))) < MIN_JOINED_SHARE:
        raise NotApplicableError(
            "The hosts form separate sets with no measurement between them, and the eigenvalues of "
            "one set do not describe the others."
        )
    return np.flatnonzero(kept)


def gram_matrix(distances: Floats) -> Floats:
    """B for a complete matrix, whose diagonal may be NaN."""
    gram = np.empty(distances.shape)

    def square(rows: slice) -> Floats:
        block = np.square(distances[rows], out=gram[rows], dtype=np.float64)
        np.fill_diagonal(block[:, rows], 0)
        return block.mean(axis=1)

    means = per_row(square, len(gram))

    def centre(rows: slice) -> None:
        gram[rows] -= means[rows, None] + (means - means.mean())
        gram[rows] *= -0.5

    by_rows(centre, len(gram))
    return gram


def spectrum(gram: Floats) -> Spectrum:
    """`gram` is overwritten."""
    values = banded.eigenvalues(gram)
    values[np.abs(values) < NOISE * np.abs(values).max()] = 0
    return Spectrum(values[np.argsort(-np.abs(values), kind="stable")])


def spectrum_of(links: Links) -> Spectrum:
    """The spectrum of the hosts that all measured each other."""
    return spectrum(gram_matrix(links.among(complete_hosts(links)).matrix))


def leading_eigenpairs(
    symmetric: Floats | LinearOperator,
    count: int,
    by: Literal["largest", "smallest", "magnitude"],
    residual: float = 1e-4,
) -> tuple[Floats, Floats]:
    """Up to `count` eigenvalues in the order `by`, and their vectors, with fixed signs.

    Vectors are good to the relative `residual`, and eigenvalues to about its square.
    """
    if isinstance(symmetric, np.ndarray) and len(symmetric) <= max(DENSE_HOSTS, 4 * count):
        values, vectors = np.linalg.eigh(symmetric)  # Unlike SciPy's, it releases the GIL.
    else:
        which: Literal["LA", "SA", "LM"]
        which = "LA" if by == "largest" else "SA" if by == "smallest" else "LM"
        operator = _by_one_triangle(symmetric) if isinstance(symmetric, np.ndarray) else symmetric
        values, vectors = eigsh(operator, count, which=which, tol=residual, rng=0)
    rank = {"largest": -values, "smallest": values, "magnitude": -np.abs(values)}[by]
    order = np.argsort(rank, kind="stable")[:count]
    values, vectors = values[order], vectors[:, order]
    peaks = vectors[np.abs(vectors).argmax(axis=0), np.arange(len(order))]
    return values, vectors * np.sign(peaks)


def _by_one_triangle(symmetric: Floats) -> LinearOperator:
    """Products are bound by memory, and this reads half as much."""
    product = blas.get_blas_funcs("symv", dtype=symmetric.dtype)
    column_major = np.asfortranarray(symmetric.T)
    return LinearOperator(
        symmetric.shape, lambda x: product(1, column_major, x), dtype=symmetric.dtype
    )


def negative_weights(gram: Floats, leading: int = 5) -> Floats:
    """Each host's share of the `leading` negative eigenvalues, by its weight in their vectors."""
    values, vectors = leading_eigenpairs(gram.astype(np.float32), leading, "smallest", ROUGH)
    weights = vectors**2 @ np.maximum(-values, 0)
    return weights / (weights.sum() or 1)


def ratio_without(gram: Floats, host: int) -> float:
    """`largest_negative_ratio` of the other hosts, whose B is this one's, centred on them."""
    # The rows of B sum to zero, so the others' centre lies opposite the host.
    shift = gram[host] / (len(gram) - 1)
    offsets = shift + shift[host] / (2 * (len(gram) - 1))
    reduced = per_row(
        lambda rows: (gram[rows] + offsets[rows, None] + offsets).astype("f4"), len(gram)
    )
    reduced[host] = reduced[:, host] = 0
    (lowest,), _ = leading_eigenpairs(reduced, 1, "smallest", ROUGH)
    (highest,), _ = leading_eigenpairs(reduced, 1, "largest", ROUGH)
    return max(0.0, float(-lowest / max(highest, -lowest)))


def classical_points(distances: Floats, dimension: int) -> Floats:
    """Coordinates from the largest positive eigenvalues; axes beyond those are zero."""
    values, vectors = leading_eigenpairs(gram_matrix(distances), dimension, "largest")
    return widened(vectors * np.sqrt(np.maximum(values, 0)), dimension)


def magnitude_changes(distances: Floats, count: int) -> Floats:
    """r(i) for i < `count`: each singular value of D over the next (clustering paper, eq. 3)."""
    values, _ = leading_eigenpairs(
        np.fmax(distances, 0, dtype=np.float32), count, "magnitude", ROUGH
    )
    singular = np.maximum(np.abs(values), SINGLE_NOISE * abs(values[0]))
    return np.concatenate([[1], singular[:-1] / singular[1:]])
