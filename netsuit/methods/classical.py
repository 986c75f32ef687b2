"""Classical scaling: exact for Euclidean distances (suitability paper, Theorem 1)."""

from netsuit.methods.method import Method
from netsuit.network.arrays import Floats
from netsuit.numerics.models import Coordinates
from netsuit.numerics.routes import fill_with_routes
from netsuit.numerics.spectrum import classical_points


def embed(rtt: Floats, dimension: int) -> Coordinates:
    return Coordinates(classical_points(fill_with_routes(rtt), dimension))


METHOD = Method("classical", "Classical scaling", lambda rtt, s: embed(rtt, s.dimension))
