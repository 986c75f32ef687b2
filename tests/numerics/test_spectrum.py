import numpy as np
import pytest

from netsuit.network.errors import NotApplicableError
from netsuit.network.links import LinkMatrix
from netsuit.numerics import banded
from netsuit.numerics import spectrum as spectra
from tests.networks import from_points, internet, with_gaps


@pytest.mark.parametrize(("hosts", "dimension"), [(12, 1), (60, 4), (350, 8)])
def test_theorem_1_points_give_back_their_dimension_and_distances(hosts, dimension):
    rtt = from_points(np.random.default_rng(hosts).random((hosts, dimension)))
    eigenvalues = spectra.spectrum_of(LinkMatrix(rtt)).eigenvalues
    assert (eigenvalues[:dimension] > 0).all()
    assert (eigenvalues[dimension:] == 0).all()
    np.testing.assert_allclose(
        from_points(spectra.classical_points(rtt, dimension)), rtt, atol=1e-5
    )


@pytest.mark.parametrize("hosts", [40, 400])
def test_spectrum_equals_the_textbook_formula(hosts):
    rtt = internet(hosts)
    centring = np.eye(hosts) - 1 / hosts
    values = np.linalg.eigvalsh(-0.5 * centring @ np.nan_to_num(rtt) ** 2 @ centring)
    ratio = -values.min() / np.abs(values).max()

    spectrum = spectra.spectrum_of(LinkMatrix(rtt))

    np.testing.assert_allclose(np.sort(spectrum.eigenvalues), values, atol=1e-9 * values.max())
    assert spectrum.negative_share == pytest.approx(-values[values < 0].sum() / abs(values).sum())
    assert spectrum.largest_negative_ratio == pytest.approx(ratio)
    without = spectra.spectrum_of(LinkMatrix(rtt[1:, 1:])).largest_negative_ratio
    assert spectra.ratio_without(spectra.gram_matrix(rtt), 0) == pytest.approx(without, 1e-5)


def test_a_host_with_faulty_measurements_carries_the_negative_eigenvalues():
    rtt = from_points(np.random.default_rng(0).random((80, 3)))
    rtt[17, 20::2] = rtt[20::2, 17] = 5
    assert spectra.negative_weights(spectra.gram_matrix(rtt)).argmax() == 17


def test_the_hosts_with_most_gaps_are_dropped_first():
    rtt = internet(20)
    for a, b in [(3, 4), (3, 9), (3, 11), (15, 4), (15, 0)]:
        rtt[a, b] = rtt[b, a] = np.nan
    assert set(range(20)) - set(spectra.complete_hosts(LinkMatrix(rtt))) == {3, 15}


def test_a_sparse_matrix_has_no_spectrum():
    with pytest.raises(NotApplicableError, match="of the 50 hosts"):
        spectra.complete_hosts(LinkMatrix(with_gaps(internet(50), 0.8)))


def test_magnitude_changes_are_ratios_of_singular_values():
    rtt = internet(320)
    singular = np.linalg.svd(np.nan_to_num(rtt), compute_uv=False)
    changes = spectra.magnitude_changes(rtt, 10)
    np.testing.assert_allclose(changes, [1, *singular[:9] / singular[1:10]], rtol=1e-4)


@pytest.mark.parametrize("size", [1, 3, 33, 34, 64, 70, 129, 300])
@pytest.mark.parametrize("rank", [2, None])
def test_the_band_reduction_gives_lapacks_eigenvalues(size, rank):
    left, right = np.random.default_rng(size).normal(size=(2, size, rank or size))
    symmetric = left @ right.T + right @ left.T
    expected = np.linalg.eigvalsh(symmetric)
    np.testing.assert_allclose(banded.eigenvalues(symmetric), expected, atol=1e-13 * size**1.5)
