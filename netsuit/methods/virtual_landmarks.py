"""Virtual Landmarks (Tang and Crovella): principal axes of the RTTs to the landmarks."""

from collections.abc import Iterable

import numpy as np

from netsuit.methods.landmarks import landmark_view
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats, Ints, widened
from netsuit.network.links import Links
from netsuit.numerics.models import Coordinates
from netsuit.numerics.parallel import by_rows, kernel
from netsuit.numerics.routes import fill_with_routes
from netsuit.numerics.spectrum import leading_eigenpairs


def fit(links: Links, settings: Settings) -> Coordinates:
    landmarks = settings.landmarks.hosts
    measured, filled, placed = landmark_view(links, landmarks)
    points = _project(filled, filled[landmarks], settings.dimension)
    scaled = _in_ms(points, measured[landmarks], landmarks)
    return Coordinates(np.where(placed[:, None], scaled, np.nan))


def fit_all_hosts(links: Links, settings: Settings) -> Coordinates:
    return fit_dimensions(links, [settings.dimension])[settings.dimension]


def fit_dimensions(links: Links, dimensions: Iterable[int]) -> dict[int, Coordinates]:
    """With all hosts as landmarks."""
    filled, dimensions = fill_with_routes(links.matrix), list(dimensions)
    points = _project(filled, filled, max(dimensions))
    return {dimension: lowered(links, points, dimension) for dimension in dimensions}


def lowered(links: Links, points: Floats, dimension: int) -> Coordinates:
    """With all hosts as landmarks, it is the first axes of a higher dimension, rescaled."""
    return Coordinates(_in_ms(points[:, :dimension], links.matrix, np.arange(links.hosts)))


def _project(to_landmarks: Floats, between_landmarks: Floats, dimension: int) -> Floats:
    # The singular vectors of a symmetric matrix are its eigenvectors.
    _, axes = leading_eigenpairs(between_landmarks, dimension, "magnitude")
    return widened(to_landmarks @ axes, dimension)


def _in_ms(points: Floats, between: Floats, landmarks: Ints) -> Floats:
    """Scale by the least-squares factor that fits the RTTs `between` the landmarks."""
    unscaled = Coordinates(points[landmarks])
    sums = by_rows(lambda rows: _products(between[rows], unscaled.rows(rows)), len(landmarks))
    fitted, squares = np.sum(sums, axis=0)
    return points * (fitted / squares if squares else 1)


@kernel
def _products(measured: Floats, distances: Floats) -> tuple[float, float]:
    """Σ RTT × distance and Σ distance², over the measured cells."""
    fitted = squares = 0.0
    for row in range(len(measured)):
        for column in range(measured.shape[1]):
            rtt, distance = measured[row, column], distances[row, column]
            fitted += rtt * distance if rtt > 0 else 0.0
            squares += distance * distance if rtt > 0 else 0.0
    return fitted, squares


METHOD = Method("vl", "Virtual Landmarks", fit, uses_landmarks=True)
ALL_HOSTS_METHOD = Method(
    "vl_all", "Virtual Landmarks (all hosts)", fit_all_hosts, needs_matrix=True
)
