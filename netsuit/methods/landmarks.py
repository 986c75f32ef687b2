"""Choosing landmarks, and what landmark methods may see."""

import numpy as np

from netsuit.methods.method import Landmarks
from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.network.options import LandmarkStrategy
from netsuit.numerics.clusters import members
from netsuit.numerics.routes import fill_with_routes

# A landmark needs nearly as many measurements as the best-measured candidates.
WELL_MEASURED = 0.9
# A route that stands in for a missing RTT only keeps the host from drifting off.
ROUTE_WEIGHT = 0.01


def random_landmarks(degrees: Ints, count: int, rng: np.random.Generator) -> Landmarks:
    return Landmarks(np.sort(_draw(np.arange(len(degrees)), degrees, count, rng)))


def choose_landmarks(
    strategy: LandmarkStrategy, degrees: Ints, labels: Ints, count: int, rng: np.random.Generator
) -> Landmarks:
    """The strategies of the clustering paper, section 4. One per cluster ignores `count`.

    The first few of a proportional choice are themselves one.
    """
    if strategy == "random":
        return random_landmarks(degrees, count, rng)
    clusters = members(labels)
    sizes = np.array([len(hosts) for hosts in clusters])
    turns = (
        proportional_turns(sizes, count) if strategy == "proportional" else np.arange(len(sizes))
    )
    chosen = np.empty(len(turns), np.intp)
    for label, quota in zip(*np.unique(turns, return_counts=True), strict=True):
        chosen[turns == label] = _draw(clusters[label], degrees, quota, rng)
    return Landmarks(chosen, sizes.astype(float) if strategy == "weighted" else None)


def proportional_turns(sizes: Ints, count: int) -> Ints:
    """The cluster of each landmark in turn: one for each, and then by size (Sainte-Laguë)."""
    clusters, taken = np.nonzero(np.arange(count) < sizes[:, None])
    return clusters[np.lexsort((-sizes[clusters] / (2 * taken + 1), taken > 0))[:count]]


def _draw(hosts: Ints, degrees: Ints, count: int, rng: np.random.Generator) -> Ints:
    count = min(count, len(hosts))
    needed = WELL_MEASURED * np.sort(degrees[hosts])[-count]
    return rng.choice(hosts[degrees[hosts] >= needed], count, replace=False)


def landmark_view(links: Links, landmarks: Ints) -> tuple[Floats, Floats, Bools]:
    """(hosts, landmarks) RTTs, the same with gaps filled, and which hosts measured any."""
    measured = links.to(landmarks)
    placed = np.count_nonzero(measured > 0, axis=1) > 0
    if len(landmarks) < 2 or not placed[landmarks].any():
        raise NotApplicableError("it needs at least two landmarks that measured each other")
    if placed.mean() < 0.5:
        raise NotApplicableError("most hosts measured none of the landmarks")
    return measured, fill_with_routes(measured, landmarks), placed


def trust_in(measured: Floats) -> Floats:
    """The weight of each filled RTT of a `landmark_view`."""
    return np.where(measured > 0, 1, ROUTE_WEIGHT)
