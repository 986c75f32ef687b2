"""The Euclidean embedding with the least stress over all measured pairs."""

from netsuit.methods import classical
from netsuit.methods.method import Method
from netsuit.network.arrays import Floats
from netsuit.numerics.models import Coordinates
from netsuit.numerics.stress_fit import fit_points


def embed(rtt: Floats, dimension: int) -> Coordinates:
    return refine(rtt, classical.embed(rtt, dimension).points)


def refine(rtt: Floats, classical_points: Floats) -> Coordinates:
    return Coordinates(fit_points(rtt, classical_points)[0])


METHOD = Method("least_squares", "Least squares", lambda rtt, s: embed(rtt, s.dimension))
