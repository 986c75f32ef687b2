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
PRIOR_WEIGHT = 1e-4
NEAREST = 3
# Of a narrow and a wide smoothing kernel, over distances between profiles.
SQUARED_BANDWIDTHS = (0.003, 0.08)
# Bounds on the work for one pair.
MAX_PARTNERS, MAX_NEIGHBOUR_PARTNERS = 512, 96
LINKS_PER_TASK = 16_384


class Residuals(NamedTuple):
    """An *entry* is one direction of a link. Those of host i lie at `starts[i]:starts[i + 1]`."""

    starts: Ints  # (hosts + 1,)
    partners: Ints  # (entries,): the host at the far end
    rtt: Floats  # (entries,)
    values: Floats  # (BASES, entries)


class BetweenNeighbourhoods(NamedTuple):
    """Of the links from the neighbours of one host to those of the other."""

    mean: Floats  # (BASES, pairs): their weighted mean residual
    weight: Floats  # (pairs,): their total weight
    spread: Floats  # (pairs,): the standard deviation of their Euclidean residuals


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


@kernel
def between_neighbourhoods(
    residuals: Residuals, neighbours: Neighbours, first: Ints, second: Ints
) -> BetweenNeighbourhoods:
    """Fastest when pairs with the same first host follow each other."""
    mean = np.empty((BASES, len(first)), np.float32)
    weights, spread = np.empty(len(first), np.float32), np.empty(len(first), np.float32)
    # For each host, over its links to the neighbours of `summed`: Σ weight, Σ weight · residual
    # for each base, and Σ weight · (Euclidean residual)².
    sums, summed = np.zeros((len(neighbours.hosts), BASES + 2), np.float32), -1
    for pair in range(len(first)):
        if first[pair] != summed:
            if summed >= 0:
                _scatter(residuals, neighbours, summed, sums, np.float32(0))
            summed = first[pair]
            _scatter(residuals, neighbours, summed, sums, np.float32(1))
        total, consensus, euclidean, squares = PRIOR_WEIGHT, 0.0, 0.0, 0.0
        for rank in range(neighbours.hosts.shape[1]):
            other = neighbours.hosts[second[pair], rank]
            weight = neighbours.weights[second[pair], rank]
            total += weight * sums[other, 0]
            consensus += weight * sums[other, 1]
            euclidean += weight * sums[other, 2]
            squares += weight * sums[other, 3]
        mean[0, pair], mean[1, pair] = consensus / total, euclidean / total
        weights[pair] = total
        spread[pair] = np.sqrt(max(0.0, squares / total - (euclidean / total) ** 2))
    return BetweenNeighbourhoods(mean, weights, spread)


@kernel
def _scatter(
    residuals: Residuals, neighbours: Neighbours, host: int, sums: Floats, keep: np.float32
) -> None:
    """Add the links of the host's neighbours to their far ends' sums, and multiply by `keep`."""
    for rank in range(neighbours.hosts.shape[1]):
        neighbour, weight = neighbours.hosts[host, rank], neighbours.weights[host, rank]
        start, stop = residuals.starts[neighbour], residuals.starts[neighbour + 1]
        for entry in range(start, min(stop, start + MAX_NEIGHBOUR_PARTNERS)):
            other, euclidean = residuals.partners[entry], residuals.values[1, entry]
            terms = np.float32(1), residuals.values[0, entry], euclidean, euclidean * euclidean
            for term in range(len(terms)):
                sums[other, term] = keep * (sums[other, term] + weight * terms[term])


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
