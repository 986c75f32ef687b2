"""Global Network Positioning (Ng and Zhang): landmarks first, then each host against them.

Both steps minimise squared relative error. With landmark weights they minimise squared error
times the hosts that each landmark stands for (clustering paper, section 4).
"""

import numpy as np

from netsuit.methods.landmarks import landmark_view, trust_in
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats
from netsuit.network.links import LinkList, Links
from netsuit.numerics.descent import ROOMY_DIMENSION, descend
from netsuit.numerics.models import Coordinates
from netsuit.numerics.spectrum import classical_points
from netsuit.numerics.trilateration import locate

# The landmarks start from classical scaling, shaken by each of these shares of the median RTT.
SHAKES = np.array([0.02, 0.26, 0.5])
TOLERANCE = 1e-5


def fit(links: Links, settings: Settings) -> Coordinates:
    landmarks, sizes = settings.landmarks.hosts, settings.landmarks.weights
    measured, filled, placed = landmark_view(links, landmarks)
    trust = trust_in(measured)
    if sizes is None:
        weights = trust / np.where(filled > 0, filled, np.inf) ** 2
        between = weights[landmarks]
    else:
        weights = trust * sizes
        between = weights[landmarks] * sizes[:, None]

    anchors = _place_landmarks(filled[landmarks], between, settings)
    points = locate(anchors, filled, weights)
    points[landmarks] = anchors
    return Coordinates(np.where(placed[:, None], points, np.nan))


def _place_landmarks(rtt: Floats, weights: Floats, settings: Settings) -> Floats:
    start = classical_points(rtt, settings.dimension)
    sizes = SHAKES if settings.dimension < ROOMY_DIMENSION else SHAKES[:1]
    shakes = np.random.default_rng(settings.seed).normal(size=(len(sizes), *start.shape))
    shakes *= sizes[:, None, None] * np.median(rtt)
    pairs = np.nonzero(np.triu(rtt))
    links = LinkList(len(rtt), pairs[0], pairs[1], rtt[pairs])
    return descend(links, start + shakes, weights=weights[pairs], tolerance=TOLERANCE).points


METHOD = Method("gnp", "GNP", fit, uses_landmarks=True)
