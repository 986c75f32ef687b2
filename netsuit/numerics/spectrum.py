"""Eigenvalues of the doubly centred squared distances, B = -1/2 J D² J."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from netsuit.network.arrays import Floats, Ints, widened
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.numerics.parallel import bare_kernel, by_rows, in_parallel, per_row

# Up to this many hosts a full decomposition is as quick as Lanczos iteration.
DENSE_HOSTS = 300
# Up to this many, finding all eigenvalues is as quick as finding the leading ones and estimating
# the sum of the others, from so many random vectors in so many steps.
EXACT_HOSTS, LEADING, VECTORS, STEPS = 1000, 32, 32, 12
# With fewer hosts, a product takes less time than handing its parts to threads.
SPLIT_HOSTS, MAX_PARTS = 2000, 8
# For diagnostics, which run in single precision: enough for the three digits that tables show.
ROUGH = 1e-3
# Eigenvalues this far below the largest are rounding noise, in double and single precision.
NOISE, SINGLE_NOISE = 1e-11, 1e-6
# A complete part of a matrix with gaps says nothing about the whole below this many hosts,
# or this share of them.
MIN_COMPLETE_HOSTS, MIN_COMPLETE_SHARE = 8, 0.5
# Nor if it has no chain of measurements to nearly all the others.
MIN_JOINED_SHARE = 0.9


class Estimate(NamedTuple):
    """A share, which is unlikely to be off by more than `error`."""

    share: float
    error: float


@dataclass(frozen=True, eq=False)
class Spectrum:
    """All eigenvalues, with their signs, largest magnitude first.

    With an `estimate` of the negative share, there are only the LEADING and the most negative.
    """

    eigenvalues: Floats
    estimate: Estimate | None = None

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Spectrum:
        estimate = arrays.get("negative-share")
        return cls(arrays["eigenvalues"], None if estimate is None else Estimate(*estimate))

    def arrays(self) -> dict[str, np.ndarray]:
        estimate = {"negative-share": np.array(self.estimate)} if self.estimate else {}
        return {"eigenvalues": self.eigenvalues} | estimate

    @property
    def scree(self) -> Floats:
        return self.eigenvalues / abs(self.eigenvalues[0])

    @property
    def negative_share(self) -> float:
        if self.estimate:
            return self.estimate.share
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
    if len(gram) <= EXACT_HOSTS:
        return Spectrum(_by_magnitude(np.linalg.eigvalsh(gram), NOISE))
    single, unit = _in_single(gram)
    leading, vectors = leading_eigenpairs(single, LEADING, "magnitude", ROUGH)
    values = leading
    if leading.min() > 0:
        values = np.append(leading, leading_eigenpairs(single, 1, "smallest", ROUGH)[0])
    values = _by_magnitude(values.astype(float), SINGLE_NOISE)
    share, error = _negative_share(single, leading, vectors)
    # With no negative eigenvalue above the noise, what was summed is noise too.
    estimate = Estimate(share, error) if values.min() < 0 else Estimate(0, share + error)
    return Spectrum(values * unit, estimate)


def _by_magnitude(values: Floats, noise: float) -> Floats:
    values = np.where(np.abs(values) < noise * np.abs(values).max(), 0, values)
    return values[np.argsort(-np.abs(values), kind="stable")]


def _in_single(gram: Floats) -> tuple[Floats, float]:
    """B in single precision, and in multiples of its trace, so that no square overflows."""
    unit = float(gram.trace())
    return per_row(lambda rows: (gram[rows] / unit).astype(np.float32), len(gram)), unit


def _negative_share(gram: Floats, leading: Floats, vectors: Floats) -> Estimate:
    """Sums the eigenvalues beyond the `leading` by stochastic block Lanczos quadrature.

    For a vector z of random signs, z' f(B) z has the mean Σ f(λ) (Ubaru, Chen and Saad, 2017).
    """

    def deflated(block: Floats) -> Floats:
        return block - vectors @ (vectors.T @ block)

    def product(block: Floats) -> Floats:
        return deflated(np.vstack(by_rows(lambda rows: gram[rows] @ block, len(gram), 320)))

    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (len(gram), VECTORS))
    basis, start = np.linalg.qr(deflated(signs))
    band, behind = np.zeros(((STEPS + 1) * VECTORS, STEPS * VECTORS)), np.zeros_like(basis)
    for first in range(0, STEPS * VECTORS, VECTORS):
        image = product(basis) - behind
        diagonal = basis.T @ image
        onward, below = np.linalg.qr(image - basis @ diagonal)
        band[first : first + 2 * VECTORS, first : first + VECTORS] = np.vstack([diagonal, below])
        basis, behind = onward, basis @ below.T

    trace = gram.trace(dtype=float)

    def shares(steps: int) -> Floats:
        """One for each random vector."""
        nodes, rotation = np.linalg.eigh(band[: steps * VECTORS, : steps * VECTORS])
        weights = (start.T @ rotation[:VECTORS]) ** 2
        negative = weights @ np.maximum(-nodes, 0) + np.maximum(-leading, 0).sum()
        # The trace is known, and a vector's error in that predicts its error here.
        miss = weights @ nodes + leading.sum() - trace
        negative -= miss * np.cov(negative, miss)[0, 1] / (miss.var(ddof=1) or 1)
        return negative / (trace + 2 * negative)

    # Successive steps tend to lie on either side of the limit.
    before, last = in_parallel(shares, [STEPS - 1, STEPS])
    error = 3 * last.std(ddof=1) / math.sqrt(VECTORS) + abs(last.mean() - before.mean())
    return Estimate(max(0.0, float(np.mean([before, last]))), float(error))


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
    size, symmetric = len(symmetric), np.ascontiguousarray(symmetric)
    count = min(MAX_PARTS, size // SPLIT_HOSTS * 2) or 1
    parts = list(pairwise((size * np.sqrt(np.linspace(0, 1, count + 1))).astype(int)))

    def product(vector: Floats) -> Floats:
        sums = np.zeros((count, size), symmetric.dtype)
        in_parallel(
            lambda part: _add_rows(symmetric, vector, *parts[part], sums[part]), range(count)
        )
        return sums.sum(axis=0)

    return LinearOperator(symmetric.shape, product, dtype=symmetric.dtype)


@bare_kernel
def _add_rows(symmetric: Floats, vector: Floats, start: int, stop: int, out: Floats) -> None:
    """What these rows add to the product, up to the diagonal, and their mirror images."""
    zero = symmetric.dtype.type(0)
    # Four rows at a time share the reading and writing of both vectors.
    fours = stop - (stop - start) % 4
    for row in range(start, fours, 4):
        a, b, c, d = symmetric[row], symmetric[row + 1], symmetric[row + 2], symmetric[row + 3]
        w, x, y, z = vector[row], vector[row + 1], vector[row + 2], vector[row + 3]
        p = q = r = s = zero
        for k in range(row):
            v = vector[k]
            p, q, r, s = p + a[k] * v, q + b[k] * v, r + c[k] * v, s + d[k] * v
            out[k] += a[k] * w + b[k] * x + c[k] * y + d[k] * z
        for k, total in enumerate((p, q, r, s), row):
            out[k] += total + a[k] * w + b[k] * x + c[k] * y + d[k] * z
    for row in range(fours, stop):
        for k in range(row):
            out[row] += symmetric[row, k] * vector[k]
            out[k] += symmetric[row, k] * vector[row]
        out[row] += symmetric[row, row] * vector[row]


def negative_weights(gram: Floats, leading: int = 5) -> Floats:
    """Each host's share of the `leading` negative eigenvalues, by its weight in their vectors."""
    values, vectors = leading_eigenpairs(_in_single(gram)[0], leading, "smallest", ROUGH)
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
