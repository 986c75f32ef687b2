"""Which hosts have the same routes.

A host's *profile* is its estimated RTTs to some random hosts, reduced to their principal axes. Its
*neighbours* are the hosts with the nearest profiles, itself among them.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from netsuit.methods.predictor.ensembles import Ensembles
from netsuit.network.arrays import Floats, Ints, row_blocks
from netsuit.numerics.parallel import in_parallel

PROFILE_TARGETS, PROFILE_AXES, PROFILE_POWER = 96, 16, 0.6
NEIGHBOURS = 24
# A neighbour's weight falls to a quarter at this distance. Two random hosts are about 1 apart.
WEIGHT_RADIUS = 0.1
# An exact search in 16-D is close to quadratic. In a network larger than this, a neighbour may be
# up to 1 + SEARCH_SLACK times as far as the true one.
EXACT_HOSTS, SEARCH_SLACK = 2000, 0.5
HOSTS_PER_TASK = 1024


class Neighbours(NamedTuple):
    profiles: Floats  # (hosts, PROFILE_AXES)
    hosts: Ints  # (hosts, NEIGHBOURS), nearest first
    weights: Floats  # (hosts, NEIGHBOURS)


def find_neighbours(ensembles: Ensembles, rng: np.random.Generator) -> Neighbours:
    profiles = _profiles(ensembles, rng)
    tree, count = KDTree(profiles), len(profiles)
    ranks, slack = np.arange(min(NEIGHBOURS, count)) + 1, SEARCH_SLACK * (count > EXACT_HOSTS)
    found = in_parallel(
        lambda rows: tree.query(profiles[rows], ranks, slack), row_blocks(count, HOSTS_PER_TASK)
    )
    distances, hosts = map(np.vstack, zip(*found, strict=True))
    weights = (1 + (distances / WEIGHT_RADIUS) ** 2) ** -2
    return Neighbours(profiles, hosts.astype(np.int32), weights.astype(np.float32))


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
