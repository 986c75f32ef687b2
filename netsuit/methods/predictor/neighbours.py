"""Which hosts have the same routes.

A host's *profile* is its estimated RTTs to some random hosts, reduced to their principal axes.
Hosts with like profiles form a *cell*: in a small network each host is one, and in a large one
each joins the nearest of MAX_CELLS random hosts. So cells have more links as the network grows,
although its links get sparser. A cell's *nearest neighbours* are cells too, itself among them.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from netsuit.methods.predictor.ensembles import Ensembles
from netsuit.network.arrays import Floats, Ints, row_blocks
from netsuit.numerics.lanes import LANES
from netsuit.numerics.parallel import in_parallel

PROFILE_TARGETS, PROFILE_AXES, PROFILE_POWER = 96, LANES, 0.5
MAX_CELLS, NEIGHBOURS = 1000, 24
# A neighbour's weight falls to a quarter at this distance, where two random hosts are about 1
# apart.
RADIUS = 0.04
HOSTS_PER_TASK = 1024


class Neighbours(NamedTuple):
    profiles: Floats  # (hosts, PROFILE_AXES)
    cells: Ints  # (hosts,)
    weights: csr_array  # (cells, cells): a row has the weights of that cell's neighbours


def find_neighbours(ensembles: Ensembles, rng: np.random.Generator) -> Neighbours:
    profiles = _profiles(ensembles, rng)
    hosts = len(profiles)
    centres, cells = profiles, np.arange(hosts)
    if hosts > MAX_CELLS:
        centres = rng.permutation(profiles)[:MAX_CELLS]
        for rows in row_blocks(hosts, HOSTS_PER_TASK):
            cells[rows] = _all_squared_distances(profiles[rows], centres).argmin(axis=1)
    squares, count = _all_squared_distances(centres, centres), min(NEIGHBOURS, hosts)
    nearest = squares.argpartition(count - 1)[:, :count]
    weights = (1 + np.take_along_axis(squares, nearest, 1) / RADIUS**2) ** -2
    by_row = weights.ravel(), nearest.ravel(), count * np.arange(len(centres) + 1)
    return Neighbours(profiles, cells, csr_array(by_row, shape=squares.shape))


def squared_distances(profiles: Floats, first: Ints, second: Ints) -> Floats:
    gaps = profiles.take(first, 0) - profiles.take(second, 0)
    return np.einsum("pa,pa->p", gaps, gaps)


def _all_squared_distances(some: Floats, others: Floats) -> Floats:
    return (some**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * some @ others.T


def _profiles(ensembles: Ensembles, rng: np.random.Generator) -> Floats:
    count = len(ensembles.hubs)
    targets = np.resize(rng.permutation(count), PROFILE_TARGETS)

    def to_targets(rows: slice) -> Floats:
        hosts = np.arange(rows.start, rows.stop)
        return ensembles.consensus(hosts.repeat(len(targets)), np.tile(targets, len(hosts)))

    rtt = np.concatenate(in_parallel(to_targets, row_blocks(count, HOSTS_PER_TASK)))
    rows = rtt.reshape(count, -1).astype(float) ** PROFILE_POWER
    # Hosts that differ only in the delay of their access links share their routes.
    rows -= rows.mean(axis=1, keepdims=True)
    rows -= rows.mean(axis=0)
    profiles = rows @ np.linalg.eigh(rows.T @ rows).eigenvectors[:, -PROFILE_AXES:]
    return (profiles / (np.sqrt(2 * np.sum(profiles**2) / count) or 1)).astype(np.float32)
