import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

from netsuit.network.links import LinkMatrix
from netsuit.numerics.clusters import OUTLIER, cluster, cluster_order, silhouettes
from tests.networks import each_form, from_points, internet, with_gaps


def planted(clusters, size, seed):
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(clusters), size)
    return from_points(rng.random((clusters, 8))[truth] + rng.random((len(truth), 8)) / 10), truth


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("clusters", "size", "gaps"), [(2, 6, 0), (3, 200, 0), (6, 60, 0), (12, 30, 0), (5, 80, 0.8)]
)
def test_planted_clusters_are_found_unaided(clusters, size, gaps, seed):
    rtt, truth = planted(clusters, size, seed)
    assert adjusted_rand_score(truth, cluster(LinkMatrix(with_gaps(rtt, gaps))).labels) == 1


def test_a_chosen_count_is_kept_and_the_largest_cluster_comes_first():
    sizes = np.bincount(cluster(LinkMatrix(internet(150)), 7).labels + 1)[1:]
    assert len(sizes) == 7
    assert (np.diff(sizes) <= 0).all()


@each_form
def test_a_far_host_is_set_aside_and_ordered_last(form):
    rtt, _ = planted(3, 30, 0)
    rtt[4] += 10
    rtt[:, 4] += 10
    labels = cluster(form(rtt)).labels
    assert list(np.flatnonzero(labels == OUTLIER)) == [4]
    order = cluster_order(form(rtt), labels)
    assert order[-1] == 4
    assert (np.diff(labels[order[:-1]]) >= 0).all()


@each_form
def test_silhouette_equals_scikit_learns(form):
    rtt, labels = internet(60), np.append(np.arange(59) // 15, 4)
    expected = silhouette_score(np.nan_to_num(rtt), labels, metric="precomputed")
    assert silhouettes(form(rtt), [labels])[0] == pytest.approx(expected, abs=1e-5)


def test_clusters_are_found_in_a_large_sparse_network():
    rtt, truth = planted(5, 450, 0)
    links = LinkMatrix(rtt).thinned(64, np.random.default_rng(0))
    assert not links.suits_matrix
    assert adjusted_rand_score(truth, cluster(links).labels) > 0.99
