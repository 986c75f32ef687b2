"""What a set of links says about any pair: candidate RTTs, and features by which to weigh them."""

from typing import NamedTuple

import numpy as np

from netsuit.methods.predictor.blender import Features
from netsuit.methods.predictor.ensembles import (
    EUCLIDEAN,
    HUBS,
    MANHATTAN,
    Ensembles,
    consensus_of,
    fit_ensembles,
    interquartile_mean,
)
from netsuit.methods.predictor.neighbours import find_neighbours, squared_distances
from netsuit.methods.predictor.residuals import (
    BetweenCells,
    Residuals,
    between_cells,
    find_residuals,
    near_target,
    with_better_cells,
)
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList

# The ranks, among the sixteen members of an ensemble, that serve as candidates.
OUTER_RANKS, HUB_RANKS = [1, 14], [0, 2, 5, 8, 10, 13, 15]
# Residuals are added to √RTT. The sum is at least this share of √consensus.
MIN_ROOT_SHARE = 0.3
# In a host's mean |log error|, no link counts for more than this.
MAX_LOG_ERROR = 0.3
# How many rows `host_features` has, and which hold the mean and the shortest of a host's links.
HOST_FEATURES, MEAN_RTT, SHORTEST_RTT = 6, 2, 3
# How many rows `Embedding.features` gives the blender: candidates, and all inputs.
CANDIDATES, INPUTS = 42, 73
# The candidates and the other inputs both end in 13 rows for each host, which a view can swap.
VIEWS = np.array([np.r_[:INPUTS], np.r_[:16, 29:42, 16:29, 42:47, 60:73, 47:60]])
# A kind of pair is the class of its lesser degree, and whether the other is twice that or more.
DEGREE_CLASSES = (2, 3, 5, 9, 17)


class Embedding(NamedTuple):
    """All that is fitted to one set of links."""

    ensembles: Ensembles
    profiles: Floats  # (hosts, PROFILE_AXES)
    cells: Ints  # (hosts,)
    residuals: Residuals
    between: BetweenCells
    host_features: Floats  # (HOST_FEATURES, hosts)

    def features(self, first: Ints, second: Ints) -> Features:
        """Two views of each pair: one from its first host, and one from its second."""
        first, second = first.astype(int), second.astype(int)
        euclidean, manhattan, hubs = (
            self.ensembles.members(each, first, second) for each in (EUCLIDEAN, MANHATTAN, HUBS)
        )
        means = np.array([interquartile_mean(each) for each in (euclidean, manhattan, hubs)])
        consensus = consensus_of(means[MANHATTAN], means[HUBS])
        roots = np.sqrt([consensus, means[EUCLIDEAN]])

        def corrected(residuals: Floats) -> Floats:
            """Each base plus each of its residuals: (BASES, k, pairs) to (BASES * k, pairs)."""
            sums = roots[:, None] + residuals
            np.maximum(sums, MIN_ROOT_SHARE * roots[0], out=sums)
            return np.square(sums, out=sums).reshape(len(sums) * sums.shape[1], -1)

        profiles, cells = self.profiles, self.cells
        between = BetweenCells(*(table[..., cells[first], cells[second]] for table in self.between))
        ranked = euclidean[OUTER_RANKS], manhattan[OUTER_RANKS], hubs[HUB_RANKS]
        candidates = [means, *ranked, corrected(between.mean[:, None])]
        context = [
            consensus,
            np.sqrt(squared_distances(profiles, first, second)),
            (hubs[-3] - hubs[2]) / consensus,
            np.sqrt(between.weight),
            between.spread,
        ]
        for host, target in (first, second), (second, first):
            near = near_target(self.residuals, profiles, host, target)
            candidates += corrected(near.residuals), corrected(near.smoothed), near.rtt
            context += near.distances, near.sizes, near.weights, self.host_features.take(host, 1)
        return Features.of(consensus, candidates, context, self._kinds(first, second), VIEWS)

    def _kinds(self, first: Ints, second: Ints) -> Ints:
        starts, ends = self.residuals.starts, np.array([first, second])
        degrees = starts[ends + 1] - starts[ends]
        lesser, greater = degrees.min(axis=0), degrees.max(axis=0)
        return 2 * np.digitize(lesser, DEGREE_CLASSES) + (greater >= 2 * lesser)


def embed(links: LinkList, updates_per_host: int, rng: np.random.Generator) -> Embedding:
    ensembles = fit_ensembles(links, updates_per_host, rng)
    neighbours, residuals = find_neighbours(ensembles, rng), find_residuals(links, ensembles)
    neighbours = with_better_cells(residuals, neighbours)
    between, of_hosts = between_cells(residuals, neighbours), _host_features(residuals, ensembles)
    return Embedding(ensembles, neighbours.profiles, neighbours.cells, residuals, between, of_hosts)


def _host_features(residuals: Residuals, ensembles: Ensembles) -> Floats:
    """(HOST_FEATURES, hosts): how well the consensus fits each host, and what its links are."""
    degrees, rtt = np.diff(residuals.starts), residuals.rtt

    def per_host(reduce: np.ufunc, values: Floats) -> Floats:
        reduced = np.zeros(len(degrees))
        reduced[degrees > 0] = reduce.reduceat(values, residuals.starts[:-1][degrees > 0])
        return reduced

    def mean(values: Floats) -> Floats:
        return per_host(np.add, values) / np.maximum(degrees, 1)

    log_errors = -2 * np.log(np.maximum(1 - residuals.values[0] / np.sqrt(rtt), 1e-6))
    roughness, bias = mean(np.minimum(np.abs(log_errors), MAX_LOG_ERROR)), np.exp(mean(log_errors))
    heights = ensembles.euclidean[:, -1].mean(axis=1)
    rows = [roughness, bias, mean(rtt), per_host(np.minimum, rtt), heights, degrees]
    return np.array(rows, np.float32)
