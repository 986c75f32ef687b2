"""Landmark methods over several draws of landmarks, on the pairs that they never saw."""

from collections.abc import Sequence

import numpy as np

from netsuit.methods.method import Landmarks, Method, Settings
from netsuit.network.arrays import Floats
from netsuit.network.links import Links
from netsuit.numerics import scores
from netsuit.numerics.models import Coordinates


def fit_draws(
    links: Links, method: Method[Coordinates], draws: Sequence[Landmarks], dimension: int, seed: int
) -> list[Coordinates]:
    return [method.fit(links, Settings(dimension, landmarks, seed)) for landmarks in draws]


def unseen_errors(links: Links, fits: Sequence[Coordinates], draws: Sequence[Landmarks]) -> Floats:
    """(draws, 101): percentiles of relative error over the links without a landmark."""
    return np.array(
        [
            scores.error_percentiles(links.apart_from(landmarks.hosts), fit)
            for fit, landmarks in zip(fits, draws, strict=True)
        ]
    )
