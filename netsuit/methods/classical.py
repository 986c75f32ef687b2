"""Classical scaling: exact for Euclidean distances (suitability paper, Theorem 1)."""

from netsuit.methods.method import Method, Settings
from netsuit.network.links import Links, remembered
from netsuit.numerics.models import Coordinates
from netsuit.numerics.routes import fill_with_routes
from netsuit.numerics.spectrum import classical_points


@remembered
def embed(links: Links, dimension: int) -> Coordinates:
    distances = links.matrix if links.share == 1 else fill_with_routes(links.matrix)
    return Coordinates(classical_points(distances, dimension))


def fit(links: Links, settings: Settings) -> Coordinates:
    return embed(links, settings.dimension)


METHOD = Method("classical", "Classical scaling", fit, needs_matrix=True)
