import json

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import smacof

import netsuit
from netsuit.methods import EMBEDDINGS, classical, gnp, least_squares, virtual_landmarks
from netsuit.methods.lat import with_lat
from netsuit.methods.method import Landmarks, Settings
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import LinkList, LinkMatrix
from netsuit.numerics.models import Coordinates
from netsuit.numerics.scores import stress
from tests.networks import each_form, from_points, internet, with_gaps


def settings(dimension, landmarks):
    return Settings(dimension, Landmarks(np.array(landmarks)), seed=0)


@pytest.mark.parametrize("method", [classical.METHOD, gnp.METHOD, least_squares.METHOD])
@each_form
def test_euclidean_networks_are_recovered(form, method):
    rtt = from_points(np.random.default_rng(1).random((70, 3)) * 100)
    assert stress(form(rtt), method.fit(form(rtt), settings(3, range(12)))) < 1e-3


@each_form
def test_least_squares_recovers_pairs_that_it_did_not_see(form):
    rtt = from_points(np.random.default_rng(1).random((100, 3)) * 100)
    assert stress(form(rtt), least_squares.embed(form(with_gaps(rtt, 0.7)), 3)) < 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_least_squares_is_no_worse_than_smacof_from_the_same_start(seed):
    rtt = internet(120, seed)
    start = classical.embed(LinkMatrix(rtt), 7).points
    points, _ = smacof(np.nan_to_num(rtt), n_components=7, init=start, n_init=1)
    assert stress(LinkMatrix(rtt), least_squares.embed(LinkMatrix(rtt), 7)) <= stress(
        LinkMatrix(rtt), Coordinates(points)
    )


@pytest.mark.parametrize("seed", range(3))
def test_gnp_is_no_worse_than_downhill_simplex(seed):
    rtt, landmarks = internet(18, seed), np.arange(0, 18, 3)
    between = squareform(rtt[np.ix_(landmarks, landmarks)], checks=False)
    points = gnp.fit(LinkMatrix(rtt), settings(2, landmarks)).points
    anchors = points[landmarks]

    def landmark_objective(flat):
        return ((pdist(flat.reshape(-1, 2)) / between - 1) ** 2).sum()

    def host_objective(point, host):
        return ((np.linalg.norm(anchors - point, axis=1) / rtt[host, landmarks] - 1) ** 2).sum()

    start = np.random.default_rng(seed).normal(0, 50, 12)
    simplex = minimize(landmark_objective, start, method="Nelder-Mead", options={"maxfev": 9000})
    assert landmark_objective(anchors) <= simplex.fun * 1.001
    others = np.setdiff1d(np.arange(18), landmarks)
    ours = sum(host_objective(points[host], host) for host in others)
    theirs = sum(minimize(host_objective, start[:2], host, "Nelder-Mead").fun for host in others)
    assert ours <= theirs * 1.001


def test_virtual_landmarks_equals_the_papers_formula():
    rtt, landmarks = internet(50), np.arange(0, 50, 5)
    to_landmarks = np.nan_to_num(rtt)[:, landmarks]
    points = to_landmarks @ np.linalg.svd(to_landmarks[landmarks])[0][:, :4]
    unscaled, measured = pdist(points[landmarks]), squareform(to_landmarks[landmarks])
    expected = pdist(points) * (unscaled @ measured) / (unscaled @ unscaled)
    found = virtual_landmarks.fit(LinkMatrix(rtt), settings(4, landmarks))
    np.testing.assert_allclose(pdist(found.points), expected)


@pytest.mark.parametrize("method", [m for m in EMBEDDINGS if m.uses_landmarks])
def test_landmark_methods_see_only_the_landmarks(method):
    rtt, landmarks = with_gaps(internet(40), 0.2), np.arange(0, 40, 4)
    altered = np.where(LinkMatrix(rtt).apart_from(landmarks).matrix > 0, rtt * 3, rtt)
    first, second = (
        method.fit(LinkMatrix(each), settings(3, landmarks)).points for each in (rtt, altered)
    )
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("method", [m for m in EMBEDDINGS if m.uses_landmarks])
def test_landmark_methods_say_why_they_cannot_apply(method):
    with pytest.raises(NotApplicableError, match="most hosts"):
        method.fit(LinkMatrix(with_gaps(internet(60), 1)), settings(2, range(4)))


@pytest.mark.parametrize("method", EMBEDDINGS)
def test_the_unit_changes_nothing(method):
    rtt, chosen = with_gaps(internet(40), 0.1), settings(3, range(0, 40, 4))
    stresses = [
        stress(LinkMatrix(rtt * unit), method.fit(LinkMatrix(rtt * unit), chosen))
        for unit in (1, 1e-6)
    ]
    assert stresses[0] == pytest.approx(stresses[1], rel=0.01)


@pytest.mark.parametrize("name", ["PlanetLabData_1.xz", "aws.csv", "king128.top"])
def test_reference_stresses_of_real_networks(shared, name):
    cases = json.loads((shared / "data/expected.json").read_text())
    expected = next(case["stress"] for case in cases if case["file"] == name)
    rtt = netsuit.read(shared / "data" / name).network.rtt
    found = {}
    for dimension, plain in virtual_landmarks.fit_dimensions(LinkMatrix(rtt), [2, 7]).items():
        found[f"classical_{dimension}d"] = stress(
            LinkMatrix(rtt), classical.embed(LinkMatrix(rtt), dimension)
        )
        found[f"vl_all_{dimension}d"] = stress(LinkMatrix(rtt), plain)
        found[f"vl_all_{dimension}d_lat"] = stress(
            LinkMatrix(rtt), with_lat(LinkMatrix(rtt), plain)
        )
    assert found == pytest.approx(expected, abs=1e-5)


def test_least_squares_needs_no_matrix_for_a_large_sparse_network():
    rng = np.random.default_rng(0)
    truth = Coordinates(rng.random((2400, 3)) * 100)
    pairs = np.unique(np.sort(rng.integers(2400, size=(50_000, 2))), axis=0)
    first, second = pairs[pairs[:, 0] < pairs[:, 1]].T
    links = LinkList(2400, first, second, truth.pairs(first, second))
    seen = rng.random(len(links)) < 0.9
    assert stress(links.only(~seen), least_squares.embed(links.only(seen), 7)) < 0.02
