"""Global Network Positioning (Ng and Zhang): landmarks first, then each host against them.

Both steps minimise squared relative error. With landmark weights they minimise squared error
times the hosts that each landmark stands for (clustering paper, section 4).
"""

import numpy as np

from netsuit.methods.landmarks import landmark_view, trust_in
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats
from netsuit.network.links import LinkList, Links
from netsuit.numerics.descent import descend
from netsuit.numerics.models import Coordinates
from netsuit.numerics.spectrum import classical_points
from netsuit.numerics.trilateration import locate

LANDMARK_STARTS, TOLERANCE = 3, 1e-5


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
    shakes = np.random.default_rng(settings.seed).normal(size=(LANDMARK_STARTS, *start.shape))
    shakes *= np.linspace(0.02, 0.5, LANDMARK_STARTS)[:, None, None] * np.median(rtt)
    pairs = np.nonzero(np.triu(rtt))
    links = LinkList(len(rtt), pairs[0], pairs[1], rtt[pairs])
    fits = [descend(links, start + s, weights=weights[pairs], tolerance=TOLERANCE) for s in shakes]
    return min(fits, key=lambda fit: fit.loss).points


METHOD = Method("gnp", "GNP", fit, uses_landmarks=True)
