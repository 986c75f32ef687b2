"""Virtual Landmarks (Tang and Crovella): principal axes of the RTTs to the landmarks."""

from collections.abc import Iterable

import numpy as np

from netsuit.methods.landmarks import landmark_view
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats, widened
from netsuit.network.links import LinkMatrix, Links
from netsuit.numerics.models import Coordinates, estimates_of
from netsuit.numerics.parallel import kernel, over_links
from netsuit.numerics.routes import fill_with_routes
from netsuit.numerics.spectrum import leading_eigenpairs


def fit(links: Links, settings: Settings) -> Coordinates:
    landmarks = settings.landmarks.hosts
    measured, filled, placed = landmark_view(links, landmarks)
    points = _project(filled, filled[landmarks], settings.dimension)
    scaled = points * _to_ms(LinkMatrix(measured[landmarks]), points[landmarks])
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
    first_axes = points[:, :dimension]
    return Coordinates(first_axes * _to_ms(links.compact(), first_axes))


def _project(to_landmarks: Floats, between_landmarks: Floats, dimension: int) -> Floats:
    # The singular vectors of a symmetric matrix are its eigenvectors.
    _, axes = leading_eigenpairs(between_landmarks, dimension, "magnitude")
    return widened(to_landmarks @ axes, dimension)


def _to_ms(links: Links, points: Floats) -> float:
    """The least-squares factor that fits the distances between `points` to the RTTs."""
    unscaled = Coordinates(points)
    sums = over_links(lambda rows: _products(rows.rtt, estimates_of(rows, unscaled)), links)
    fitted, squares = np.sum(sums, axis=0)
    return float(fitted / squares) if squares else 1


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
