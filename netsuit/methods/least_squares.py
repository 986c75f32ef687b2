"""The Euclidean embedding with the least stress over all measured pairs."""

import numpy as np

from netsuit.methods import classical
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats
from netsuit.network.links import LinkList, Links, remembered
from netsuit.numerics.models import Coordinates
from netsuit.numerics.stress_fit import fit_list, fit_matrix


def fit(links: Links, settings: Settings) -> Coordinates:
    return embed(links, settings.dimension)


@remembered
def embed(links: Links, dimension: int) -> Coordinates:
    """From classical scaling, or from a small random cloud where that would cost too much."""
    if links.suits_matrix:
        return refine(links, classical.embed(links, dimension).points)
    spread = np.nanmedian(links.pair_rtts()) / 10
    return refine(links, np.random.default_rng(0).normal(0, spread, (links.hosts, dimension)))


def refine(links: Links, start: Floats) -> Coordinates:
    if isinstance(links := links.compact(), LinkList):
        return Coordinates(fit_list(links, start))
    return Coordinates(fit_matrix(links.matrix, start))


METHOD = Method("least_squares", "Least squares", fit)
