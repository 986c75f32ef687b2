"""The Euclidean embedding with the least stress over all measured pairs."""

from netsuit.matrix import Floats
from netsuit.methods import classical
from netsuit.methods.method import Method
from netsuit.numerics.estimates import Coordinates
from netsuit.numerics.stress_fit import fit_points


def embed(rtt: Floats, dimension: int) -> Coordinates:
    points, _ = fit_points(rtt, classical.embed(rtt, dimension).points)
    return Coordinates(points)


METHOD = Method("least_squares", "Least squares", lambda rtt, s: embed(rtt, s.dimension))
