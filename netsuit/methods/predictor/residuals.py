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
from netsuit.numerics import lanes
from netsuit.numerics.lanes import LANES, aligned_zeros, load, store
from netsuit.numerics.parallel import bare_kernel, in_parallel, kernel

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


def near_target(residuals: Residuals, profiles: Floats, hosts: Ints, targets: Ints) -> NearTarget:
    pairs, bandwidths = len(hosts), len(SQUARED_BANDWIDTHS)
    found = NearTarget(
        np.zeros((BASES, NEAREST, pairs), np.float32),
        np.ones((NEAREST, pairs), np.float32),
        np.ones((NEAREST, pairs), np.float32),
        np.zeros((BASES, bandwidths, pairs), np.float32),
        np.ones((bandwidths, pairs), np.float32),
        np.ones((bandwidths, pairs), np.float32),
    )
    room = _Partners(
        np.empty(LANES, np.intp),
        aligned_zeros(MAX_PARTNERS // LANES, PROFILE_AXES),
        *np.empty((4, MAX_PARTNERS), np.float32),
    )
    _near_target(residuals, profiles, hosts, targets, hosts.argsort(), room, found)
    return found


class _Partners(NamedTuple):
    """Room for those of one host, a partner in each lane."""

    hosts: Ints  # (LANES,): of one row
    profiles: Floats  # (rows, PROFILE_AXES, LANES)
    consensus: Floats  # (MAX_PARTNERS,): the link's residual from that base
    euclidean: Floats  # (MAX_PARTNERS,)
    spare: Floats  # (MAX_PARTNERS,): infinite in a lane with no partner, and else 0
    squares: Floats  # (MAX_PARTNERS,): of the distance to the target's profile


@bare_kernel
def _near_target(
    residuals: Residuals,
    profiles: Floats,
    hosts: Ints,
    targets: Ints,
    order: Ints,
    own: _Partners,
    found: NearTarget,
) -> None:
    """Visits the pairs in `order`, which is fastest if it sorts `hosts`."""
    gathered = -1
    for pair in order:
        start = residuals.starts[hosts[pair]]
        count = min(residuals.starts[hosts[pair] + 1] - start, MAX_PARTNERS)
        if not count:
            continue
        if hosts[pair] != gathered:
            gathered = hosts[pair]
            _gather(residuals, profiles, start, count, own)
        rows, least = -(-count // LANES), lanes.filled(np.inf)
        for row in range(rows):
            squares = load(own.spare, row)
            for axis in range(PROFILE_AXES):
                gap = load(own.profiles, row * PROFILE_AXES + axis) - profiles[targets[pair], axis]
                squares += gap * gap
            store(own.squares, row, squares)
            least = lanes.minimum(least, squares)
        # None of the nearest is farther than this, so few others need a closer look.
        bound = lanes.lane(lanes.ascending(least), NEAREST - 1)
        nearest = _three_smallest(own.squares[:count], bound)
        for rank in range(NEAREST):
            found.residuals[0, rank, pair] = own.consensus[nearest[rank]]
            found.residuals[1, rank, pair] = own.euclidean[nearest[rank]]
            found.rtt[rank, pair] = residuals.rtt[start + nearest[rank]]
            found.distances[rank, pair] = np.sqrt(own.squares[nearest[rank]])
        for band in range(len(SQUARED_BANDWIDTHS)):
            width = np.float32(SQUARED_BANDWIDTHS[band])
            peak = own.squares[nearest[0]] + width
            weights = consensus = euclidean = sizes = lanes.filled(0)
            for row in range(rows):
                weight = peak / (load(own.squares, row) + width)
                weight *= weight
                weights += weight
                consensus += weight * load(own.consensus, row)
                euclidean += weight * load(own.euclidean, row)
                sizes += weight * lanes.copysign(load(own.consensus, row), 1)
            found.weights[band, pair] = total = lanes.total(weights)
            found.smoothed[0, band, pair] = lanes.total(consensus) / total
            found.smoothed[1, band, pair] = lanes.total(euclidean) / total
            found.sizes[band, pair] = lanes.total(sizes) / total


@bare_kernel
def _gather(residuals: Residuals, profiles: Floats, start: int, count: int, own: _Partners) -> None:
    for row in range(-(-count // LANES)):
        for lane in range(LANES):
            place = row * LANES + lane
            entry = np.uint64(start + min(place, count - 1))
            own.hosts[lane] = residuals.partners[entry]
            own.consensus[place] = residuals.values[0, entry]
            own.euclidean[place] = residuals.values[1, entry]
            own.spare[place] = 0 if place < count else np.inf
        lanes.transpose(profiles, own.hosts, own.profiles[row])


@bare_kernel
def _three_smallest(values: Floats, bound: float) -> tuple[int, int, int]:
    """Their positions, given a `bound` on them. With fewer than three, the first fills the rest."""
    first = second = third = 0
    least = middle = most = np.inf
    for index in range(len(values)):
        value = values[index]
        if value > bound:
            continue
        if value < least:
            first, second, third, least, middle, most = index, first, second, value, least, middle
        elif value < middle:
            second, third, middle, most = index, second, value, middle
        elif value < most:
            third, most = index, value
    return first, second, third
