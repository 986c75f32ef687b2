"""Heights and IDES, on networks where they must be exact."""

import numpy as np
import pytest

import netsuit
from netsuit.methods import heights, ides
from netsuit.methods.method import Landmarks, Settings
from netsuit.network.links import LinkList, LinkMatrix
from netsuit.numerics.scores import error_percentiles, stress
from tests.networks import as_rtt, each_form, everything, from_points, internet, only, with_gaps

SETTINGS = Settings(3, Landmarks(np.arange(16)), seed=0)
ACCESS = np.random.default_rng(0).exponential(10, 3000) + 0.5
POINTS = np.random.default_rng(1).random((80, 3)) * 99


def star(hosts):
    return as_rtt(ACCESS[:hosts, None] + ACCESS[:hosts])


@each_form
@pytest.mark.parametrize("core", [0, from_points(POINTS)], ids=["star", "geometry"])
def test_heights_recover_access_delays_and_unseen_pairs(form, core):
    rtt = star(80) + core
    model = heights.fit(form(with_gaps(rtt, 0.5)), SETTINGS)
    assert stress(form(rtt), model) < 1e-3
    np.testing.assert_allclose(model.terms, ACCESS[:80], atol=0.1)


def test_heights_need_no_matrix_for_a_large_sparse_network():
    pairs = np.unique(np.sort(np.random.default_rng(0).integers(3000, size=(30_000, 2))), axis=0)
    first, second = pairs[pairs[:, 0] < pairs[:, 1]].T
    links = LinkList(3000, first, second, ACCESS[first] + ACCESS[second])
    np.testing.assert_allclose(heights.fit(links, SETTINGS).terms, ACCESS, atol=0.1)
    assert "matrix" not in vars(links)


@pytest.mark.parametrize("hosts", [30, 120])
def test_a_star_is_graded_good_for_the_best_coordinates(hosts):
    verdict = netsuit.analyze(star(hosts), only="grades").verdict
    assert [use.coordinates for use in verdict.uses] == [("good",)] * 3


@each_form
def test_ides_is_exact_on_a_matrix_of_low_rank_from_the_landmarks_alone(form):
    rtt, is_landmark = from_points(POINTS) ** 2, np.arange(80) < 16  # Rank 5, and far from metric.
    model = ides.fit(form(only(rtt, is_landmark[:, None] | is_landmark)), SETTINGS)
    assert error_percentiles(form(rtt), model)[100] < 1e-6


def test_ides_is_exact_on_the_ring_of_its_paper_which_no_coordinates_fit():
    ring = LinkMatrix(as_rtt([[0, 1, 1, 2], [1, 0, 2, 1], [1, 2, 0, 1], [2, 1, 1, 0]]))
    assert stress(ring, ides.fit(ring, Settings(3, Landmarks(np.arange(4)), 0))) < 1e-9


@pytest.mark.parametrize("method", [heights, ides])
def test_estimates_are_positive_follow_the_unit_and_skip_an_unmeasured_host(method):
    rtt = with_gaps(internet(60), 0.2)
    rtt[40] = rtt[:, 40] = np.nan
    in_ms, scaled = (
        everything(method.fit(LinkMatrix(rtt * unit), SETTINGS), 60) for unit in (1, 2**-20)
    )
    assert np.flatnonzero(np.isnan(in_ms[0])).tolist() == [40]
    assert np.nanmin(as_rtt(in_ms)) > 0
    np.testing.assert_allclose(in_ms, scaled * 2**20, rtol=1e-3)
