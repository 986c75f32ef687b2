import numpy as np
import pytest
from scipy.spatial.distance import squareform

from netsuit.network.errors import NotApplicableError
from netsuit.network.links import LinkMatrix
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


def noisy(rtt, spread):
    rng = np.random.default_rng(1)
    return rtt * squareform(rng.lognormal(0, spread, len(rtt) * (len(rtt) - 1) // 2))


def with_dominant_host(rtt):
    rtt[7, 8::2] = rtt[8::2, 7] = 50 * np.nanmax(rtt)
    return rtt


LARGE = spectra.EXACT_HOSTS + 3
POINTS = np.random.default_rng(0).random((LARGE, 100))
KINDS = {
    "Euclidean, of low rank": lambda: from_points(POINTS[:, :3]),
    "Euclidean, of high rank": lambda: from_points(POINTS),
    "nearly Euclidean, of high rank": lambda: noisy(from_points(POINTS), 0.002),
    "noisy, in tiny units": lambda: 1e-6 * noisy(from_points(POINTS[:, :3]), 0.01),
    "like the Internet, in huge units": lambda: 1e9 * internet(LARGE),
    "with a dominant host": lambda: with_dominant_host(internet(LARGE)),
    "on a sphere": lambda: np.arccos(np.corrcoef(POINTS[:, :4])),
    "all equal": lambda: np.ones((LARGE, LARGE)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_large_spectrum_has_exact_ends_and_a_share_within_its_stated_error(kind):
    gram = spectra.gram_matrix(KINDS[kind]())
    values = np.linalg.eigvalsh(gram)
    exact = spectra.Spectrum(values[np.argsort(-np.abs(values))])

    found = spectra.Spectrum.from_arrays(spectra.spectrum(gram).arrays())

    assert abs(found.negative_share - exact.negative_share) <= found.estimate.error + 1e-9 < 0.005
    assert found.largest_negative_ratio == pytest.approx(exact.largest_negative_ratio, abs=1e-5)
    np.testing.assert_allclose(found.scree[:20], exact.scree[:20], atol=1e-5)
    assert (found.negative_share == 0) == kind.startswith(("Euclidean", "all"))


def test_stored_eigenvalues_with_no_estimate_are_all_of_them():
    spectrum = spectra.Spectrum.from_arrays({"eigenvalues": np.array([3.0, -1.0])})
    assert (spectrum.estimate, spectrum.negative_share) == (None, pytest.approx(0.25))


@pytest.mark.parametrize("split", [50, 150, 1000])
def test_products_in_any_number_of_parts_give_the_same_eigenvalues(split, monkeypatch):
    monkeypatch.setattr(spectra, "SPLIT_HOSTS", split)
    gram = spectra.gram_matrix(internet(331))
    values, _ = spectra.leading_eigenpairs(gram, 5, "smallest")
    np.testing.assert_allclose(values, np.linalg.eigvalsh(gram)[:5], rtol=1e-6)
