"""Landmark methods on the pairs that they never saw."""

from netsuit.methods.method import Landmarks, Method, Settings
from netsuit.network.arrays import Floats
from netsuit.network.links import Links
from netsuit.numerics import scores
from netsuit.numerics.models import Model


def unseen_errors(
    links: Links, method: Method[Model], landmarks: Landmarks, dimension: int
) -> Floats:
    """Percentiles of relative error over the links without a landmark."""
    fit = method.fit(links, Settings(dimension, landmarks, seed=0))
    return scores.error_percentiles(links.apart_from(landmarks.hosts), fit)
