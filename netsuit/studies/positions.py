"""The coordinates of every method, with their heights and LAT terms, for use elsewhere.

It is apart from Embedding, whose speed the fits of heights and of Vivaldi would spoil.
"""

from dataclasses import dataclass

import numpy as np

from netsuit.methods import COORDINATES, EMBEDDINGS, filling, heights, vivaldi
from netsuit.methods.lat import Adjusted, with_lat
from netsuit.methods.method import Method
from netsuit.methods.vivaldi import SerfCoordinates
from netsuit.network.arrays import Floats
from netsuit.numerics.models import Coordinates, Model
from netsuit.numerics.parallel import in_parallel
from netsuit.numerics.scores import Errors
from netsuit.studies.context import Context

SERF_DIMENSION = vivaldi.DIMENSION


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
    links, arrays, fits = context.links.compact(), context.arrays, []
    context.progress(0, "Fitting heights and Vivaldi")
    others = [method for method in COORDINATES if method not in EMBEDDINGS]
    fitted = in_parallel(lambda method: filling.fit(context.links, method, context.options), others)
    # Embedding says why a method has no points.
    models: dict[Method[Model], Model] = {
        method: Coordinates(arrays[name])
        for method in EMBEDDINGS
        if (name := f"points-{method.key}") in arrays
    } | dict(zip(others, fitted, strict=True))
    context.progress(0.5, "Scoring every pair")
    # Embedding and LAT have left these for their methods, unless an earlier release ran them.
    left = "score", "lat-score", "lat-terms"
    for method, model in models.items():
        plain, full, terms = (arrays.get(f"{name}-{method.key}") for name in left)
        adjusted = with_lat(links, model) if terms is None else Adjusted(model, terms)
        errors = Errors.of(links, model, plain), Errors.of(links, adjusted, full)
        fits.append(Fit(method.label, _in_serf_form(model), adjusted.terms, *errors))
    # A page shows only the first rows, and Dimensions advises heights.
    fits.sort(key=lambda fit: fit.label != heights.METHOD.label)
    return Positions(context.dimension, bool(np.ptp(links.components)), fits)


def _in_serf_form(model: Model) -> SerfCoordinates:
    match model:
        case SerfCoordinates():
            return model
        case Adjusted(plain=Coordinates(points), terms=terms):
            return SerfCoordinates(points, terms, np.zeros(len(points)))
        case Coordinates(points):
            return SerfCoordinates(points, *np.zeros((2, len(points))))
    raise TypeError(f"{type(model).__name__} has no coordinates")
