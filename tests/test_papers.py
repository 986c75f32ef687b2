"""The papers' results, on the synthetic networks that they describe.

S is the suitability paper, and C the clustering paper.
"""

import re
from statistics import mode

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import netsuit
from netsuit.evaluation.splits import unseen_errors
from netsuit.methods import gnp, virtual_landmarks
from netsuit.methods.landmarks import choose_landmarks, proportional_turns
from netsuit.methods.method import Landmarks, Settings
from netsuit.network import synthetic
from netsuit.network.links import LinkMatrix
from netsuit.numerics.scores import error_percentiles, stress
from netsuit.numerics.spectrum import magnitude_changes, spectrum_of
from tests.networks import as_rtt, from_points, internet, only, with_gaps

each_seed = pytest.mark.parametrize("seed", range(4))


def network(**recipe):
    return as_rtt(netsuit.generate(**recipe)[1])


def proportional_quotas(sizes, count):
    return np.bincount(proportional_turns(sizes, count))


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
        method = virtual_landmarks.METHOD
        return np.array([unseen_errors(LinkMatrix(rtt), method, draw, 6)[90] for draw in draws])

    per_cluster, few, many = p90s("per-cluster", 6), p90s("random", 6), p90s("random", 30)
    assert per_cluster.mean() < few.mean()
    assert np.ptp(per_cluster) < np.ptp(few)
    assert abs(many.mean() - per_cluster.mean()) < abs(few.mean() - per_cluster.mean())


def test_quotas_follow_size_but_leave_no_cluster_out():
    assert list(proportional_quotas(np.array([60, 30, 10]), 10)) == [6, 3, 1]
    assert list(proportional_quotas(np.array([200, 3, 2]), 5)) == [3, 1, 1]
    assert list(proportional_quotas(np.array([3, 2]), 9)) == [3, 2]


def test_the_first_proportional_landmarks_are_one_per_cluster_and_then_by_size():
    labels = np.repeat([0, 1, 2], [60, 30, 10])
    hosts = choose_landmarks(
        "proportional", np.ones(100), labels, 20, np.random.default_rng(0)
    ).hosts
    assert len(set(hosts)) == 20
    assert [list(np.bincount(labels[hosts[:n]])) for n in (3, 10)] == [[1, 1, 1], [6, 3, 1]]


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


STUDIES = "lat,tiv-free,locality,dimensions,landmarks"


def test_no_mark_swaps_with_the_seed_and_the_advice_overlaps():
    runs = [netsuit.analyze(internet(130), only=STUDIES, seed=seed).summary for seed in range(3)]
    marks = [{run[key] for run in runs} for key in runs[0] if isinstance(runs[0][key], bool | str)]
    assert len(marks) >= 12
    assert not any({True, False} <= each for each in marks)
    for least, most in [
        ("least_useful_dimension", "useful_dimension"),
        ("least_lat_probes", "enough_lat_probes"),
        ("least_landmarks", "recommended_landmarks"),
    ]:
        assert max(run[least] for run in runs) <= min(run[most] for run in runs)


def test_s_4_1_noise_inside_clusters_makes_them_the_less_euclidean_part():
    rng, labels = np.random.default_rng(0), np.arange(80) // 20
    exact = from_points(np.eye(4)[labels] * 100 + rng.normal(0, 5, (80, 4)))
    noisy = exact * np.where(labels[:, None] == labels, squareform(rng.lognormal(0, 0.5, 3160)), 1)
    report = netsuit.analyze(noisy, only="locality")
    assert list(report.sections["locality"].summary.values()) == [True] * 3
    assert report.figure("vl-error-heatmap")
    assert (
        netsuit.analyze(exact, only="locality").summary["clusters_are_less_euclidean"] is not True
    )


def test_no_claim_about_clusters_is_marked_where_there_are_none():
    even = from_points(np.random.default_rng(0).random((120, 5)) * 99)
    report = netsuit.analyze(even, only="clustering,locality")
    assert "no real clusters" in report.sections["clustering"].finding
    assert "cannot be tested" in report.sections["locality"].finding


@pytest.mark.parametrize("access", [np.full(30, 0.5), np.geomspace(1, 40, 30)], ids=["1ms", "star"])
def test_where_heights_are_exact_the_advice_agrees_with_the_grades(access):
    report = netsuit.analyze(as_rtt(access[:, None] + access), only=f"grades,{STUDIES}", unit="ms")
    assert [use.coordinates for use in report.verdict.uses] == [("good",)] * 3
    assert "use 1 dimension and a height. The paper" in report.sections["dimensions"].finding


HOSTS = np.arange(120)
TOO_LITTLE = {
    "a chain": only(internet(120), np.abs(HOSTS[:, None] - HOSTS) == 1),
    "one hub": only(internet(120), HOSTS[:, None] * HOSTS == 0),
    "few probes": with_gaps(internet(120), 0.88),
}


@pytest.mark.parametrize("name", TOO_LITTLE)
def test_too_little_to_judge_is_too_little_for_advice_or_marks(name):
    report = netsuit.analyze(TOO_LITTLE[name], only=f"grades,{STUDIES}")
    assert report.verdict.level == "unknown"
    for key in STUDIES.split(","):
        assert re.search(r"that cannot be tested: \w+ \w+", report.sections[key].finding)
        assert not re.search(r"\b[Uu]se \d", report.sections[key].finding)


@pytest.mark.parametrize(
    ("first", "measured", "has_landmarks"),
    [(24, np.logical_or, True), (24, np.not_equal, False), (60, np.equal, False)],
    ids=["landmark rows", "clients by servers", "two islands"],
)
def test_blocks_of_gaps_get_advice_but_no_marks_for_filled_matrices(first, measured, has_landmarks):
    rtt, side = from_points(np.random.default_rng(0).random((120, 3)) * 99), first > HOSTS
    summary = netsuit.analyze(only(rtt, measured(side[:, None], side)), only=STUDIES).summary
    assert summary["least_useful_dimension"] == 3
    assert ("recommended_landmarks" in summary) == has_landmarks
    for key in (
        "four_dimensions_suffice",
        "within_clusters_is_worse",
        "lat_2d_beats_plain_7d",
        "ten_lat_probes_suffice",
    ):
        assert summary[key] is None


def test_hierarchical_routing_violates_triangles_only_across_ases():
    rtt = synthetic.autonomous_systems(120, 12, np.random.default_rng(0))[1]
    whole, inside = (
        netsuit.analyze(r, only="suitability", unit="ms") for r in (rtt, rtt[:10, :10])
    )
    assert whole.summary["tiv_fraction"] > 0 == inside.summary["tiv_fraction"]
