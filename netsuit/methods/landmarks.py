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
    """The strategies of the clustering paper, section 4. One per cluster ignores `count`."""
    if strategy == "random":
        return random_landmarks(degrees, count, rng)
    clusters = members(labels)
    sizes = np.array([len(hosts) for hosts in clusters])
    quotas = proportional_quotas(sizes, count) if strategy == "proportional" else np.sign(sizes)
    drawn = [_draw(hosts, degrees, k, rng) for hosts, k in zip(clusters, quotas, strict=True) if k]
    return Landmarks(np.concatenate(drawn), sizes.astype(float) if strategy == "weighted" else None)


def proportional_quotas(sizes: Ints, count: int) -> Ints:
    """Share out `count` by size (Sainte-Laguë), after one for each cluster while they last."""
    quotas = np.zeros_like(sizes)
    for _ in range(min(count, sizes.sum())):
        claims = np.where(quotas < sizes, sizes / (2 * quotas + 1), 0)
        quotas[np.argmax(claims + sizes.sum() * (quotas == 0))] += 1
    return quotas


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
