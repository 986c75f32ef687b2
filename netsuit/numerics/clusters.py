"""Spectral clustering (Ng, Jordan and Weiss) on the measured pairs, with outliers set aside."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator

from netsuit.network.arrays import Floats, Ints, Real
from netsuit.network.links import LinkList, Links, Rows
from netsuit.numerics.parallel import by_rows, in_parallel, kernel, per_host, per_row
from netsuit.numerics.percentiles import percentiles
from netsuit.numerics.spectrum import ROUGH, leading_eigenpairs

OUTLIER = -1
MAX_AUTOMATIC_CLUSTERS = 20
OUTLIER_NEIGHBOUR = 8
# Among counts whose silhouettes are this close to the best, the largest says most.
SILHOUETTE_TIE = 0.01
# A faint tie between all hosts stops stragglers from becoming clusters of their own.
FAINT_SHARE = 0.05
K_MEANS_STEPS = 20


@dataclass(frozen=True, eq=False)
class Partition:
    """`labels` counts clusters from 0, largest first, and is OUTLIER for hosts set aside."""

    labels: Ints
    silhouette: float
    silhouettes: dict[int, float]
    outlier_threshold_ms: float


def members(labels: Ints) -> list[Ints]:
    return [np.flatnonzero(labels == cluster) for cluster in range(labels.max() + 1)]


def medians_by_locality(links: Links, pair_values: Floats, labels: Ints) -> tuple[float, float]:
    """Of a pair array, within clusters and between them. Outliers are in neither."""
    inside = links.pairwise(np.logical_and, labels != OUTLIER)
    same = links.pairwise(np.equal, labels)
    within, between = (percentiles(pair_values, inside & each)[50] for each in (same, ~same))
    return within, between


def cluster(links: Links, count: int | None = None) -> Partition:
    """Find up to `count` clusters, or the number with the best silhouette."""
    neighbour, local_scale, median = per_host(_nearness, links).T
    lower, upper = np.quantile(neighbour, [0.25, 0.75])
    threshold = float(max(upper + 3 * (upper - lower), np.median(median)))
    inside = np.flatnonzero(neighbour <= threshold)
    core = links.among(inside).in_best_form()

    most = max(2, min(MAX_AUTOMATIC_CLUSTERS, len(inside) // 3))
    counts = [min(count, len(inside))] if count else list(range(2, most + 1))
    _, vectors = leading_eigenpairs(
        _affinity(core, local_scale[inside]), counts[-1], "largest", ROUGH
    )
    partitions = in_parallel(lambda k: _partition(vectors[:, :k]), counts)
    scores = silhouettes(core, partitions)
    chosen = np.flatnonzero(scores >= scores.max() - SILHOUETTE_TIE)[-1]

    labels = np.full(links.hosts, OUTLIER)
    labels[inside] = partitions[chosen]
    by_count = dict(zip(counts, scores.tolist(), strict=True))
    return Partition(labels, float(scores[chosen]), by_count, threshold)


def _nearness(rows: Rows) -> Floats:
    """For each host, the RTT to its 8th nearest, to the nearest tenth, and its median RTT."""
    ordered = np.sort(rows.rtt, axis=1)
    degrees = np.count_nonzero(ordered > 0, axis=1)
    tenth = np.maximum(degrees // 10, 1)
    places = np.column_stack([np.minimum(tenth, OUTLIER_NEIGHBOUR), tenth, (degrees + 1) // 2])
    return np.take_along_axis(ordered, places - 1, axis=1)


def _affinity(links: Links, local_scale: Floats) -> Floats | LinearOperator:
    """Normalised Gaussian affinities, with each host's own scale. Unmeasured pairs have none."""
    # A rack of co-located hosts would otherwise be cut off from the region around it.
    widths = np.sqrt(np.maximum(local_scale, np.median(local_scale))).astype(np.float32)
    if isinstance(links, LinkList):
        return _sparse_affinity(links, widths)
    rtt, hosts = links.matrix, links.hosts
    affinity = per_row(lambda rows: _gaussian(rtt[rows], widths[rows, None] * widths), hosts)
    faint, norms = _normalisers(affinity.sum(axis=1))

    def normalise(rows: slice) -> None:
        affinity[rows] += faint
        affinity[rows] *= norms[rows, None] * norms

    by_rows(normalise, hosts)
    return affinity


def _sparse_affinity(links: LinkList, widths: Floats) -> LinearOperator:
    partners = links.partners
    values = _gaussian(partners.rtt, widths[links.owners] * widths[partners.hosts])
    affinity = csr_array((values, partners.hosts, partners.starts), shape=(links.hosts,) * 2)
    faint, norms = _normalisers(affinity.sum(axis=1))

    def product(vector: Floats) -> Floats:
        scaled = norms * vector
        return norms * (affinity @ scaled + faint * scaled.sum())

    return LinearOperator(affinity.shape, product, dtype=np.float32)


def _gaussian(rtt: Floats, widths: Floats) -> Floats:
    # fmin also replaces NaN, and keeps clear of slow subnormal numbers.
    return np.exp(-0.5 * np.fmin(rtt.astype(np.float32) / widths, 8) ** 2)


def _normalisers(totals: Floats) -> tuple[Real, Floats]:
    """From each host's total affinity: what to add to every pair, and each host's factor."""
    faint = FAINT_SHARE * totals.mean()
    return faint / len(totals), 1 / np.sqrt(totals + faint)


def _partition(vectors: Floats) -> Ints:
    """k-means on the unit sphere, from the most nearly orthogonal rows. Largest cluster first."""
    directions = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    seeds = qr(vectors.T, mode="r", pivoting=True)[-1][: vectors.shape[1]]
    labels = _k_means(directions.T.copy(), directions[seeds])
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


@kernel
def _k_means(axes: Floats, centres: Floats) -> Ints:
    """Lloyd's steps, until no host moves. `axes` is (dimension, hosts). A cluster may end empty."""
    labels = _nearest(axes, centres)
    for _ in range(K_MEANS_STEPS - 1):
        sums, sizes = np.zeros(centres.shape), np.zeros(len(centres))
        for host, label in enumerate(labels):
            sizes[label] += 1
            for axis in range(len(axes)):
                sums[label, axis] += axes[axis, host]
        for label, size in enumerate(sizes):
            for axis in range(len(axes) if size else 0):
                centres[label, axis] = sums[label, axis] / size
        before, labels = labels, _nearest(axes, centres)
        if (labels == before).all():
            break
    return labels


@kernel
def _nearest(axes: Floats, centres: Floats) -> Ints:
    labels, least = np.zeros(axes.shape[1], np.int32), np.full(axes.shape[1], np.inf, axes.dtype)
    for label in range(len(centres)):
        squares = np.zeros(len(labels), axes.dtype)
        for axis, place in enumerate(centres[label]):
            for host in range(len(labels)):
                squares[host] += (axes[axis, host] - place) ** 2
        for host in range(len(labels)):
            labels[host] = label if squares[host] < least[host] else labels[host]
            least[host] = min(least[host], squares[host])
    return labels


def silhouettes(links: Links, partitions: list[Ints]) -> Floats:
    """The mean silhouette of each partition, from mean RTTs over measured pairs."""
    indicators = [np.eye(labels.max() + 1, dtype=np.float32)[labels] for labels in partitions]
    stacked = np.hstack(indicators)

    def by_cluster(rows: Rows, values: Floats) -> Floats:
        """(hosts of the rows, clusters of all partitions): the sums of `values`."""
        if rows.targets is None:
            return values @ stacked
        starts = np.arange(len(values) + 1) * values.shape[1]
        cells = values.ravel(), rows.targets.ravel(), starts
        return csr_array(cells, shape=(len(values), links.hosts)) @ stacked

    def mean_rtts(rows: Rows) -> Floats:
        measured = np.fmax(rows.rtt, 0, dtype=np.float32)
        pairs = by_cluster(rows, np.sign(measured))
        means = np.full(pairs.shape, np.inf, np.float32)
        return np.divide(by_cluster(rows, measured), pairs, out=means, where=pairs > 0)

    ends = np.cumsum([indicator.shape[1] for indicator in indicators])
    to_clusters = np.split(per_host(mean_rtts, links), ends[:-1], axis=1)
    scores = []
    for indicator, means in zip(indicators, to_clusters, strict=True):
        own, other = means[indicator > 0], np.where(indicator > 0, np.inf, means).min(axis=1)
        known = np.isfinite(own) & np.isfinite(other)
        own, other = own[known], other[known]
        scores.append(((other - own) / np.maximum(own, other)).sum() / links.hosts)
    return np.array(scores, dtype=float)


def cluster_order(links: Links, labels: Ints) -> Ints:
    """Hosts by cluster, the most central of each first; outliers last."""

    def remoteness(rows: Rows) -> Floats:
        near = (labels[rows.hosts, None] == rows.of_targets(labels)) & (rows.rtt > 0)
        counts = near.sum(axis=1)
        return rows.rtt.sum(axis=1, where=near) / np.where(counts, counts, np.nan)

    return np.lexsort((per_host(remoteness, links), labels, labels == OUTLIER))
