"""Spectral clustering (Ng, Jordan and Weiss) on the measured pairs, with outliers set aside."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.linalg import qr

from netsuit.network.arrays import Bools, Floats, Ints, submatrix
from netsuit.numerics.parallel import by_rows, per_host
from netsuit.numerics.spectrum import ROUGH, leading_eigenpairs

OUTLIER = -1
MAX_AUTOMATIC_CLUSTERS = 20
OUTLIER_NEIGHBOUR = 8
# Among counts whose silhouettes are this close to the best, the largest says most.
SILHOUETTE_TIE = 0.01


@dataclass(frozen=True, eq=False)
class Clustering:
    """`labels` counts clusters from 0, largest first, and is OUTLIER for hosts set aside."""

    labels: Ints
    silhouette: float
    silhouettes: dict[int, float]
    outlier_threshold_ms: float


def members(labels: Ints) -> list[Ints]:
    return [np.flatnonzero(labels == cluster) for cluster in range(labels.max() + 1)]


def same_cluster(labels: Ints) -> Bools:
    return (labels[:, None] == labels) & (labels != OUTLIER)


def different_clusters(labels: Ints) -> Bools:
    inside = labels != OUTLIER
    return (labels[:, None] != labels) & inside[:, None] & inside


def cluster(rtt: Floats, count: int | None = None) -> Clustering:
    """Find up to `count` clusters, or the number with the best silhouette."""
    neighbour, local_scale, median = per_host(lambda rows: _nearness(rtt[rows]), len(rtt)).T
    lower, upper = np.quantile(neighbour, [0.25, 0.75])
    threshold = float(max(upper + 3 * (upper - lower), np.median(median)))
    inside = np.flatnonzero(neighbour <= threshold)
    core = submatrix(rtt, inside)

    most = max(2, min(MAX_AUTOMATIC_CLUSTERS, len(inside) // 3))
    counts = [min(count, len(inside))] if count else list(range(2, most + 1))
    _, vectors = leading_eigenpairs(
        _affinity(core, local_scale[inside]), counts[-1], "largest", ROUGH
    )
    partitions = [_partition(vectors[:, :k]) for k in counts]
    scores = silhouettes(core, partitions)
    chosen = np.flatnonzero(scores >= scores.max() - SILHOUETTE_TIE)[-1]

    labels = np.full(len(rtt), OUTLIER)
    labels[inside] = partitions[chosen]
    by_count = dict(zip(counts, scores.tolist(), strict=True))
    return Clustering(labels, float(scores[chosen]), by_count, threshold)


def _nearness(rows: Floats) -> Floats:
    """For each host, the RTT to its 8th nearest, to the nearest tenth, and its median RTT."""
    ordered = np.sort(rows, axis=1)
    degrees = np.count_nonzero(ordered > 0, axis=1)
    tenth = np.maximum(degrees // 10, 1)
    places = np.column_stack([np.minimum(tenth, OUTLIER_NEIGHBOUR), tenth, (degrees + 1) // 2])
    return np.take_along_axis(ordered, places - 1, axis=1)


def _affinity(rtt: Floats, local_scale: Floats) -> Floats:
    """Normalised Gaussian affinities, with each host's own scale. Unmeasured pairs have none."""
    hosts = len(rtt)
    # A rack of co-located hosts would otherwise be cut off from the region around it.
    widths = np.sqrt(np.maximum(local_scale, np.median(local_scale))).astype(np.float32)
    affinity = np.empty(rtt.shape, np.float32)

    def gaussian(rows: slice) -> Floats:
        scaled = rtt[rows].astype(np.float32) / (widths[rows, None] * widths)
        # fmin also replaces NaN, and keeps clear of slow subnormal numbers.
        np.exp(-0.5 * np.fmin(scaled, 8) ** 2, out=affinity[rows])
        return affinity[rows].sum(axis=1)

    degrees = per_host(gaussian, hosts)
    # A faint link between all hosts stops stragglers from becoming clusters of their own.
    faint = 0.05 * degrees.mean()
    norms = 1 / np.sqrt(degrees + faint)

    def normalise(rows: slice) -> None:
        affinity[rows] += faint / hosts
        affinity[rows] *= norms[rows, None] * norms

    by_rows(normalise, hosts)
    return affinity


def _partition(vectors: Floats) -> Ints:
    """k-means on the unit sphere, from the most nearly orthogonal rows. Largest cluster first."""
    directions = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    seeds = qr(vectors.T, mode="r", pivoting=True)[-1][: vectors.shape[1]]
    with warnings.catch_warnings(action="ignore"):  # An empty cluster is simply dropped.
        _, labels = kmeans2(directions, directions[seeds], iter=20, minit="matrix")
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def silhouettes(rtt: Floats, partitions: list[Ints]) -> Floats:
    """The mean silhouette of each partition, from mean RTTs over measured pairs."""
    indicators = [np.eye(labels.max() + 1, dtype=np.float32)[labels] for labels in partitions]
    stacked = np.hstack(indicators)

    def mean_rtts(rows: slice) -> Floats:
        measured = np.fmax(rtt[rows], 0, dtype=np.float32)
        pairs = np.sign(measured) @ stacked
        means = np.full(pairs.shape, np.inf, np.float32)
        return np.divide(measured @ stacked, pairs, out=means, where=pairs > 0)

    ends = np.cumsum([indicator.shape[1] for indicator in indicators])
    to_clusters = np.split(per_host(mean_rtts, len(rtt)), ends[:-1], axis=1)
    scores = []
    for indicator, means in zip(indicators, to_clusters, strict=True):
        own, other = means[indicator > 0], np.where(indicator > 0, np.inf, means).min(axis=1)
        known = np.isfinite(own) & np.isfinite(other)
        own, other = own[known], other[known]
        scores.append(((other - own) / np.maximum(own, other)).sum() / len(rtt))
    return np.array(scores, dtype=float)


def cluster_order(rtt: Floats, labels: Ints) -> Ints:
    """Hosts by cluster, the most central of each first; outliers last."""

    def remoteness(rows: slice) -> Floats:
        near = (labels[rows, None] == labels) & (rtt[rows] > 0)
        return rtt[rows].sum(axis=1, where=near) / np.maximum(near.sum(axis=1), 1)

    return np.lexsort((per_host(remoteness, len(rtt)), labels, labels == OUTLIER))
