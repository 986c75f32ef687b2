"""Seeded synthetic networks, as (n, n) arrays of RTTs in ms with a zero diagonal."""

import numpy as np

from netsuit.matrix import Floats

# (name, share of hosts, position in ms of RTT, spread in ms)
REGIONS = (
    ("us-east", 0.26, (0, 0, 0), 7),
    ("us-west", 0.18, (-62, 8, 0), 6),
    ("europe", 0.28, (84, 10, 0), 8),
    ("asia", 0.18, (-40, 120, 90), 14),
    ("brazil", 0.10, (20, -105, 20), 8),
)


def distances(points: Floats) -> Floats:
    return np.sqrt(sum((axis[:, None] - axis) ** 2 for axis in points.T))


def symmetric(square: Floats) -> Floats:
    upper = np.triu(square, 1)
    return upper + upper.T


def internet(hosts: int, rng: np.random.Generator) -> tuple[list[str], Floats]:
    """Five regions, with access links, providers that peer badly, and uneven routes."""
    names, shares, centres, spreads = map(np.array, zip(*REGIONS, strict=True))
    region = np.searchsorted(np.cumsum(shares), (np.arange(hosts) + 0.5) / hosts)
    points = centres[region] + rng.normal(size=(hosts, 3)) * spreads[region, None]
    provider = 3 * region + rng.integers(0, 3, hosts)
    size = (3 * len(REGIONS),) * 2
    detours = symmetric(rng.exponential(22, size) * (rng.random(size) < 0.35))
    access = rng.exponential(1.5, hosts)
    rtt = distances(points) * symmetric(rng.lognormal(0.05, 0.04, (hosts, hosts)))
    rtt += detours[np.ix_(provider, provider)] + access[:, None] + access
    numbers = np.arange(hosts) - np.searchsorted(region, region) + 1
    labels = [f"{name}-{number:02}" for name, number in zip(names[region], numbers, strict=True)]
    return labels, symmetric(rtt).round(2)
