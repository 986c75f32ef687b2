import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from netsuit.network.links import LinkMatrix
from netsuit.numerics.minkowski import MinkowskiPoints, fit_minkowski
from netsuit.numerics.scores import stress
from tests.networks import as_rtt


@pytest.mark.parametrize("p", [0.5, 1, 2, 3])
def test_points_of_a_norm_are_recovered_under_it(p):
    rng = np.random.default_rng(0)
    points = rng.random((40, 2)) * 100
    rtt = as_rtt(squareform(pdist(points, "minkowski", p=p)))
    start = points + rng.normal(0, 4, points.shape)
    assert stress(LinkMatrix(rtt), MinkowskiPoints(points, p)) < 1e-12
    assert (
        stress(LinkMatrix(rtt), fit_minkowski(LinkMatrix(rtt).listed(), start, p))
        < stress(LinkMatrix(rtt), MinkowskiPoints(start, p)) / 3
    )
