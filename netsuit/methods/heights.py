"""Vivaldi's model, a point and a height for each host, fitted by least squares.

What it gains over Vivaldi is lost by Vivaldi's optimiser, and not by its model.
"""

from collections.abc import Iterable

import numpy as np

from netsuit.methods.lat import Adjusted
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats
from netsuit.network.links import LinkList, Links
from netsuit.numerics.descent import ROOMY_DIMENSION, descend
from netsuit.numerics.models import Coordinates

# More partners than this cost time and no longer move a host.
MAX_PARTNERS = 256
FIRST_SPREAD = 0.25
# Of the median RTT. A height of zero would never grow again.
LEAST_HEIGHT = 0.002


def fit(links: Links, settings: Settings) -> Adjusted:
    is_dense = len(links) > links.hosts * MAX_PARTNERS / 2
    rng = np.random.default_rng(settings.seed)
    given = links.thinned(MAX_PARTNERS, rng) if is_dense else links.listed()
    return fit_dimensions(given, [settings.dimension], rng)[settings.dimension]


def fit_dimensions(
    links: LinkList, dimensions: Iterable[int], rng: np.random.Generator
) -> dict[int, Adjusted]:
    """Each fit starts from the principal axes of the next higher one."""
    # Long RTTs would otherwise drown the short ones, on which relative error turns.
    weights = 1 / links.rtt
    wanted, median = sorted(dimensions), np.median(links.rtt)
    highest = max(ROOMY_DIMENSION, *wanted)
    # Heights go first, and the points spread only as far as those leave something to explain.
    _, heights, loss = descend(links, np.zeros((links.hosts, 1)), np.full(links.hosts, median / 2))
    spread = FIRST_SPREAD * np.sqrt(loss / len(links))
    points: Floats = rng.normal(0, spread, (links.hosts, highest))
    fits = {}
    for dimension in sorted({highest, *wanted}, reverse=True):
        points = points - points.mean(axis=0)
        axes = np.linalg.eigh(points.T @ points).eigenvectors[:, -dimension:]
        heights = np.fmax(heights, LEAST_HEIGHT * median)
        points, heights, _ = descend(links, points @ axes, heights, weights=weights)
        placed = np.where(links.degrees[:, None] > 0, points, np.nan)
        fits[dimension] = Adjusted(Coordinates(placed), heights)
    return {dimension: fits[dimension] for dimension in wanted}


METHOD = Method("heights", "Least squares with heights", fit)
