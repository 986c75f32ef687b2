"""The geometric models' residuals on measured links, carried over to similar pairs.

If host k is a neighbour of host j, the residual of the link (i, k) probably holds for the pair
(i, j) too. A residual is √measured - √estimate: midway between a difference and a ratio, so that it
carries over to other distances. Each link has two, one for each of the BASES: the consensus, and
the Euclidean model, which overfits least.
"""

from typing import NamedTuple

import numpy as np

from netsuit.methods.predictor.ensembles import EUCLIDEAN, Ensembles
from netsuit.methods.predictor.neighbours import PROFILE_AXES, Neighbours
from netsuit.network.arrays import Floats, Ints, row_blocks
from netsuit.network.links import LinkList
from netsuit.numerics.parallel import in_parallel, kernel

BASES = 2
# Where two neighbourhoods have next to no links between them, their mean residual shrinks to zero.
PRIOR_WEIGHT = 3e-4
# A link counts half if its residual is this many times the median one.
HALF_WEIGHT_RESIDUAL = 2
NEAREST, REASSIGNMENTS = 3, 2
# Of a narrow and a wide smoothing kernel, over distances between profiles.
SQUARED_BANDWIDTHS = (0.003, 0.08)
# A bound on the work for one pair.
MAX_PARTNERS = 512
LINKS_PER_TASK = 16_384


class Residuals(NamedTuple):
    """An *entry* is one direction of a link. Those of host i lie at `starts[i]:starts[i + 1]`."""

    starts: Ints  # (hosts + 1,)
    partners: Ints  # (entries,): the host at the far end
    rtt: Floats  # (entries,)
    values: Floats  # (BASES, entries)


class BetweenCells(NamedTuple):
    """For each pair of cells, of the links from the neighbours of one to those of the other."""

    mean: Floats  # (BASES, cells, cells): their weighted mean residual
    weight: Floats  # (cells, cells): their total weight
    spread: Floats  # (cells, cells): the standard deviation of their Euclidean residuals


class NearTarget(NamedTuple):
    """Of a host's links to the partners whose profiles are nearest to its target's."""

    residuals: Floats  # (BASES, NEAREST, pairs)
    rtt: Floats  # (NEAREST, pairs)
    distances: Floats  # (NEAREST, pairs): from the partner's profile to the target's
    smoothed: Floats  # (BASES, bandwidths, pairs): the weighted mean residual of all partners
    sizes: Floats  # (bandwidths, pairs): the weighted mean |residual| of the consensus
    weights: Floats  # (bandwidths, pairs): the total weight, where the nearest partner has 1


def find_residuals(links: LinkList, ensembles: Ensembles) -> Residuals:
    def of_links(part: slice) -> Floats:
        ends = links.first[part], links.second[part]
        bases = [ensembles.consensus(*ends), ensembles.estimate(EUCLIDEAN, *ends)]
        return np.sqrt(links.rtt[part]) - np.sqrt(bases)

    values = np.hstack(in_parallel(of_links, row_blocks(max(len(links), 1), LINKS_PER_TASK)))
    partners = links.partners
    return Residuals(
        partners.starts,
        partners.hosts.astype(np.int32),
        partners.rtt,
        values.take(partners.links, axis=1),
    )


def between_cells(residuals: Residuals, neighbours: Neighbours) -> BetweenCells:
    consensus, euclidean = residuals.values
    total, means = _cell_means(residuals, neighbours, consensus, euclidean, euclidean**2)
    variance = means[2] - means[1] ** 2
    return BetweenCells(means[:BASES].copy(), total, np.sqrt(np.maximum(variance, 0)))


def _cell_means(
    residuals: Residuals, neighbours: Neighbours, *values: Floats
) -> tuple[Floats, Floats]:
    """The total weight as (cells, cells), and the weighted mean of each of `values` likewise."""
    cells, weights = neighbours.cells, neighbours.weights
    count, trust = weights.shape[0], link_weights(residuals.values[0])
    # The place of each entry in a flattened (cells, cells).
    places = cells.repeat(np.diff(residuals.starts)) * count + cells[residuals.partners]

    def weighted_sums(of_entries: Floats) -> Floats:
        sums = np.bincount(places, of_entries, count**2).astype(np.float32)
        return weights @ (weights @ sums.reshape(count, count)).T

    total, *sums = in_parallel(weighted_sums, [trust, *(trust * each for each in values)])
    total += PRIOR_WEIGHT
    return total, np.array(sums) / total


def link_weights(residuals: Floats) -> Floats:
    """Low for outliers, whose cause is seldom shared by the neighbours."""
    sizes = np.abs(residuals)
    typical = np.median(sizes) if len(sizes) else 0
    return 1 / (1 + sizes / np.float32(HALF_WEIGHT_RESIDUAL * typical + 1e-6))


def with_better_cells(residuals: Residuals, neighbours: Neighbours) -> Neighbours:
    """Move each host to the neighbouring cell whose mean residuals are most like its own.

    Profiles come from the geometric models, which blur sites that are near but routed differently.
    """
    hosts, count = len(neighbours.cells), neighbours.weights.shape[0]
    choices = neighbours.weights.indices.reshape(count, -1)[neighbours.cells]
    for _ in range(REASSIGNMENTS if hosts > count else 0):
        _, (euclidean,) = _cell_means(residuals, neighbours, residuals.values[1])
        cells = _best_cells(residuals, neighbours.cells, choices, euclidean)
        neighbours = neighbours._replace(cells=cells)
    return neighbours


@kernel
def _best_cells(residuals: Residuals, cells: Ints, choices: Ints, means: Floats) -> Ints:
    """`choices` is (hosts, NEIGHBOURS), and `means` is symmetric, as (cells, cells)."""
    best, misfits = cells.copy(), np.empty(choices.shape[1], np.float32)
    for host in range(len(cells)):
        misfits[:] = 0
        for entry in range(residuals.starts[host], residuals.starts[host + 1]):
            own, typical = residuals.values[1, entry], means[cells[residuals.partners[entry]]]
            for choice in range(len(misfits)):
                misfits[choice] += abs(own - typical[choices[host, choice]])
        best[host] = choices[host, misfits.argmin()]
    return best


@kernel
def near_target(
    residuals: Residuals, profiles: Floats, hosts: Ints, targets: Ints, order: Ints
) -> NearTarget:
    """Visits the pairs in `order`, which is fastest if it sorts `hosts`."""
    pairs, bandwidths = len(hosts), len(SQUARED_BANDWIDTHS)
    found = NearTarget(
        np.zeros((BASES, NEAREST, pairs), np.float32),
        np.ones((NEAREST, pairs), np.float32),
        np.ones((NEAREST, pairs), np.float32),
        np.zeros((BASES, bandwidths, pairs), np.float32),
        np.ones((bandwidths, pairs), np.float32),
        np.ones((bandwidths, pairs), np.float32),
    )
    squares = np.empty(MAX_PARTNERS, np.float32)  # From each partner's profile to the target's.
    # The profiles of the partners of `gathered`, a column each, so that the sums vectorise.
    columns, gathered = np.empty((PROFILE_AXES, MAX_PARTNERS), np.float32), -1
    for pair in order:
        start = residuals.starts[hosts[pair]]
        count = min(residuals.starts[hosts[pair] + 1] - start, MAX_PARTNERS)
        if not count:
            continue
        if hosts[pair] != gathered:
            gathered = hosts[pair]
            _gather(profiles, residuals.partners[start : start + count], columns)
        squares[:count] = 0
        for axis in range(PROFILE_AXES):
            own, others = profiles[targets[pair], axis], columns[axis]
            for partner in range(count):
                squares[partner] += (own - others[partner]) * (own - others[partner])
        nearest = _three_smallest(squares, count)
        for rank in range(NEAREST):
            entry = start + nearest[rank]
            found.residuals[0, rank, pair] = residuals.values[0, entry]
            found.residuals[1, rank, pair] = residuals.values[1, entry]
            found.rtt[rank, pair] = residuals.rtt[entry]
            found.distances[rank, pair] = np.sqrt(squares[nearest[rank]])
        of_consensus, of_euclidean = residuals.values[0, start:], residuals.values[1, start:]
        for band in range(bandwidths):
            width = np.float32(SQUARED_BANDWIDTHS[band])
            peak = squares[nearest[0]] + width
            total = consensus = euclidean = size = np.float32(0)
            for partner in range(count):
                weight = peak / (squares[partner] + width)
                weight *= weight
                total += weight
                consensus += weight * of_consensus[partner]
                euclidean += weight * of_euclidean[partner]
                size += weight * abs(of_consensus[partner])
            found.smoothed[0, band, pair] = consensus / total
            found.smoothed[1, band, pair] = euclidean / total
            found.sizes[band, pair], found.weights[band, pair] = size / total, total
    return found


@kernel
def _gather(profiles: Floats, hosts: Ints, columns: Floats) -> None:
    for column in range(len(hosts)):
        for axis in range(PROFILE_AXES):
            columns[axis, column] = profiles[hosts[column], axis]


@kernel
def _three_smallest(values: Floats, count: int) -> tuple[int, int, int]:
    """Their positions among the first `count`. With fewer than three, the last one repeats."""
    first = second = third = 0
    least = middle = most = np.inf
    for index in range(count):
        value = values[index]
        if value < least:
            first, second, third, least, middle, most = index, first, second, value, least, middle
        elif value < middle:
            second, third, middle, most = index, second, value, middle
        elif value < most:
            third, most = index, value
    return first, second, third
