"""The papers' results, on the synthetic networks that they describe.

S is the suitability paper, and C the clustering paper.
"""

from statistics import mode

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import netsuit
from netsuit.methods import gnp, virtual_landmarks
from netsuit.methods.landmarks import choose_landmarks, proportional_quotas
from netsuit.methods.method import Landmarks, Settings
from netsuit.network import synthetic
from netsuit.network.links import LinkMatrix
from netsuit.numerics.scores import error_percentiles, stress
from netsuit.numerics.spectrum import magnitude_changes, spectrum_of
from netsuit.studies.landmarks import run_trial
from tests.networks import as_rtt, from_points, internet

each_seed = pytest.mark.parametrize("seed", range(4))


def network(**recipe):
    return as_rtt(netsuit.generate(**recipe)[1])


def peak(rtt, leading=24):
    return 2 + magnitude_changes(rtt, leading)[2:].argmax()


@each_seed
@pytest.mark.parametrize("dimension", [2, 4, 8])
def test_s_figure_1_noise_keeps_the_leading_eigenvalues_and_adds_small_negative_ones(
    dimension, seed
):
    exact, little, more = (
        spectrum_of(LinkMatrix(network(dimension=dimension, noise=noise, seed=seed)))
        for noise in (0, 0.05, 0.1)
    )
    assert np.abs(exact.scree[dimension:]).max() < 1e-5
    assert exact.scree[:dimension].min() > 0.3
    np.testing.assert_allclose(more.scree[:dimension], exact.scree[:dimension], atol=0.02)
    assert 1e-3 < little.largest_negative_ratio < more.largest_negative_ratio < 0.1


@each_seed
@pytest.mark.parametrize("clusters", [2, 5, 11])
def test_c_theorem_1_tight_clusters_give_as_many_dominant_singular_values(clusters, seed):
    rng = np.random.default_rng(seed)
    points = np.repeat(rng.random((clusters, 3)), rng.integers(12, 30, clusters), axis=0)
    assert peak(from_points(points)) == clusters


@each_seed
def test_c_theorem_2_proportional_landmarks_beat_equal_numbers(seed):
    sizes = np.array([32, 16, 4, 4, 4])
    labels = np.repeat(np.arange(5), sizes)
    centres = np.random.default_rng(seed).random((5, 4)) * 100
    rtt = as_rtt(squareform(pdist(centres))[np.ix_(labels, labels)] + 1e-3)
    starts = np.cumsum(sizes) - sizes

    def fitted_stress(quotas, weights=None):
        hosts = np.concatenate(
            [start + np.arange(k) for start, k in zip(starts, quotas, strict=True)]
        )
        landmarks = Landmarks(hosts, np.ones(len(hosts)) if weights is None else weights)
        return stress(LinkMatrix(rtt), gnp.fit(LinkMatrix(rtt), Settings(2, landmarks, seed)))

    proportional = fitted_stress(proportional_quotas(sizes, 15))
    assert proportional < fitted_stress([3] * 5)
    assert fitted_stress([1] * 5, sizes.astype(float)) < fitted_stress([1] * 5)


@each_seed
def test_c_figure_1_clusters_rescue_virtual_landmarks_in_high_dimensions(seed):
    def median_error(kind, dimension):
        rtt, rng = network(kind=kind, dimension=dimension, seed=seed), np.random.default_rng(seed)
        draws = [Landmarks(rng.choice(360, 18, replace=False)) for _ in range(5)]
        fits = [
            virtual_landmarks.fit(LinkMatrix(rtt), Settings(dimension + 1, draw, 0))
            for draw in draws
        ]
        return np.mean([error_percentiles(LinkMatrix(rtt), fit)[50] for fit in fits])

    assert median_error("cube", 8) > 2 * max(median_error("cube", 2), median_error("clusters", 8))


@each_seed
@pytest.mark.parametrize("clusters", [6, 12, 18])
def test_c_figure_3_the_magnitude_change_peaks_at_the_number_of_clusters(clusters, seed):
    assert peak(network(kind="clusters", dimension=8, clusters=clusters, seed=seed)) == clusters


@pytest.mark.parametrize("systems", [6, 12, 18])
def test_c_figure_3_on_as_topologies_the_usual_peak_is_the_number_of_ases(systems):
    # Not in every seed: a cycle of four ASes alone can make the distances between ASes singular.
    assert mode(peak(network(kind="as", clusters=systems, seed=s)) for s in range(20)) == systems


@each_seed
def test_c_figure_4_cluster_landmarks_are_better_and_steadier_until_random_ones_catch_up(seed):
    rtt, rng = network(kind="as", seed=seed), np.random.default_rng(seed)
    degrees, labels = LinkMatrix(rtt).degrees, np.arange(360) // 60

    def p90s(strategy, count):
        draws = [choose_landmarks(strategy, degrees, labels, count, rng) for _ in range(20)]
        return run_trial(LinkMatrix(rtt), strategy, draws, 6).errors[:, 90]

    per_cluster, few, many = p90s("per-cluster", 6), p90s("random", 6), p90s("random", 30)
    assert per_cluster.mean() < few.mean()
    assert np.ptp(per_cluster) < np.ptp(few)
    assert abs(many.mean() - per_cluster.mean()) < abs(few.mean() - per_cluster.mean())


def test_quotas_follow_size_but_leave_no_cluster_out():
    assert list(proportional_quotas(np.array([60, 30, 10]), 10)) == [6, 3, 1]
    assert list(proportional_quotas(np.array([200, 3, 2]), 5)) == [3, 1, 1]
    assert list(proportional_quotas(np.array([3, 2]), 9)) == [3, 2]


def test_the_studies_can_say_yes_and_no():
    real = netsuit.analyze(internet(150), only="tiv-free,dimensions").summary
    assert real["tiv_free_embeds_better"] is True
    assert real["four_dimensions_suffice"] is True

    deep = netsuit.analyze(network(hosts=120, dimension=8), only="tiv-free,dimensions")
    assert deep.summary["four_dimensions_suffice"] is False
    assert deep.summary["useful_dimension"] == 8
    assert "cannot be tested" in deep.sections["tiv-free"].finding

    blocks = as_rtt(squareform(pdist(np.random.default_rng(0).random((80, 2)) * 99, "cityblock")))
    summary = netsuit.analyze(blocks, only="dimensions", dimension=2).summary
    assert summary["other_norms_do_not_help"] is False


def test_hierarchical_routing_violates_triangles_only_across_ases():
    rtt = synthetic.autonomous_systems(120, 12, np.random.default_rng(0))[1]
    whole, inside = (
        netsuit.analyze(r, only="suitability", unit="ms") for r in (rtt, rtt[:10, :10])
    )
    assert whole.summary["tiv_fraction"] > 0 == inside.summary["tiv_fraction"]
