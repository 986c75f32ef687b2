"""The coordinates of every method, with their heights and LAT terms, for use elsewhere.

It is apart from Embedding, whose speed the fits of heights and of Vivaldi would spoil.
"""

from dataclasses import dataclass

import numpy as np

from netsuit.methods import COORDINATES, EMBEDDINGS, filling, heights, vivaldi
from netsuit.methods.lat import Adjusted, with_lat
from netsuit.methods.vivaldi import SerfCoordinates
from netsuit.network.arrays import Floats
from netsuit.network.links import Links
from netsuit.numerics import scores
from netsuit.numerics.models import Coordinates, Model
from netsuit.numerics.percentiles import percentiles
from netsuit.studies.context import Context

SERF_DIMENSION = vivaldi.DIMENSION


@dataclass(frozen=True)
class Errors:
    stress: float
    median: float
    p90: float


@dataclass(frozen=True, eq=False)
class Fit:
    """One method's `coordinates`, in Serf's form with zeros for what the method lacks."""

    label: str
    coordinates: SerfCoordinates
    lat_terms: Floats
    plain: Errors
    with_lat: Errors


@dataclass(frozen=True, eq=False)
class Positions:
    dimension: int
    is_disconnected: bool
    fits: list[Fit]


def compute(context: Context) -> Positions:
    links, fits = context.links, []
    for position, method in enumerate(COORDINATES):
        context.progress(position / len(COORDINATES), f"Fitting: {method.label}")
        model: Model
        if method not in EMBEDDINGS:
            model = filling.fit(links, method, context.options)
        elif (name := f"points-{method.key}") in context.arrays:
            model = Coordinates(context.arrays[name])
        else:
            continue  # Embedding says why it cannot apply.
        adjusted = with_lat(links, model)
        errors = _errors(links, model), _errors(links, adjusted)
        fits.append(Fit(method.label, _in_serf_form(model), adjusted.terms, *errors))
    # A page shows only the first rows, and Dimensions advises heights.
    fits.sort(key=lambda fit: fit.label != heights.METHOD.label)
    return Positions(context.dimension, bool(np.ptp(links.components)), fits)


def _errors(links: Links, model: Model) -> Errors:
    score = scores.score(links, model)
    return Errors(score.stress, *percentiles(score.errors)[[50, 90]])


def _in_serf_form(model: Model) -> SerfCoordinates:
    match model:
        case SerfCoordinates():
            return model
        case Adjusted(plain=Coordinates(points), terms=terms):
            return SerfCoordinates(points, terms, np.zeros(len(points)))
        case Coordinates(points):
            return SerfCoordinates(points, *np.zeros((2, len(points))))
    raise TypeError(f"{type(model).__name__} has no coordinates")
