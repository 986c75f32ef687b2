"""Ways to estimate RTTs. Each is one file, and one line in a list here."""

from netsuit.methods import (
    classical,
    dmfsgd,
    gnp,
    heights,
    ides,
    least_squares,
    phoenix,
    predictor,
    virtual_landmarks,
    vivaldi,
)
from netsuit.methods.method import Method
from netsuit.numerics.models import Model

# Euclidean points, as in the papers.
EMBEDDINGS = (
    classical.METHOD,
    virtual_landmarks.METHOD,
    virtual_landmarks.ALL_HOSTS_METHOD,
    gnp.METHOD,
    least_squares.METHOD,
)
# What the verdict means by coordinates.
COORDINATES: tuple[Method[Model], ...] = (*EMBEDDINGS, heights.METHOD, vivaldi.METHOD)
METHODS: tuple[Method[Model], ...] = (
    *COORDINATES,
    ides.METHOD,
    phoenix.METHOD,
    dmfsgd.METHOD,
    predictor.METHOD,
)
