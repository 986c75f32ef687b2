import numpy as np
import pytest
from scipy.optimize import least_squares

from netsuit.network.links import LinkMatrix
from netsuit.numerics.descent import descend
from netsuit.numerics.trilateration import locate
from tests.networks import internet, with_gaps


@pytest.mark.parametrize(
    ("dimension", "p", "height"), [(2, 2, 0), (3, 2, 5), (17, 2, 0), (2, 3, 0)]
)
def test_scipy_finds_the_same_loss_and_cannot_lower_it(dimension, p, height):
    links, rng = LinkMatrix(with_gaps(internet(14), 0.1)).listed(), np.random.default_rng(0)
    weights, start = rng.uniform(1, 9, len(links)), rng.normal(0, 30, (14, dimension))
    fit = descend(links, start, np.full(14, height), weights=weights, p=p, tolerance=1e-6)

    def residuals(flat):
        points, heights = flat[14:].reshape(14, -1), flat[:14] ** 2 * bool(height)
        distances = np.linalg.norm(links.pairwise(np.subtract, points), p, axis=1)
        return np.sqrt(weights) * (distances + links.pairwise(np.add, heights) - links.rtt)

    found = np.append(np.sqrt(fit.heights), fit.points)
    assert fit.loss == pytest.approx((residuals(found) ** 2).sum(), rel=1e-3)
    assert fit.loss <= 1.01 * 2 * least_squares(residuals, found, max_nfev=20).cost


@pytest.mark.parametrize(("hosts", "dimension"), [(1, 2), (37, 3), (700, 9)])
def test_hosts_are_located_exactly_among_enough_anchors(hosts, dimension):
    rng = np.random.default_rng(0)
    anchors, points = rng.normal(0, 50, (40, dimension)), rng.normal(0, 20, (hosts, dimension))
    rtt = np.linalg.norm(points[:, None] - anchors, axis=2)
    np.testing.assert_allclose(locate(anchors, rtt, np.ones(rtt.shape)), points, atol=1e-2)
