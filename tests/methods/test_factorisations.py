import json

import numpy as np
import pytest
from scipy.optimize import nnls

from netsuit.methods import dmfsgd, phoenix
from netsuit.methods.factors import RANK
from netsuit.methods.method import Landmarks, Settings
from netsuit.network.links import LinkMatrix
from netsuit.numerics.scores import error_percentiles
from tests.networks import as_rtt, everything, internet, only, with_gaps

SETTINGS = Settings(dimension=RANK, landmarks=Landmarks(np.arange(0)), seed=0)
both = pytest.mark.parametrize("method", [phoenix.METHOD, dmfsgd.METHOD], ids=lambda m: m.key)


def test_phoenix_solves_its_ridge_regression_as_scipy_does():
    rng = np.random.default_rng(0)
    references, rtt = rng.uniform(0, 8, (32, RANK)), rng.uniform(0, 200, 32)
    references[:, 0] = 8 - rtt / 25
    ridge = np.sqrt(phoenix.RIDGE) * np.eye(RANK)
    expected, _ = nnls(np.vstack([references, ridge]), np.pad(rtt, (0, RANK)))

    vector = np.ones(RANK)
    phoenix.solve_non_negative(references.T @ references, references.T @ rtt, vector)

    assert expected.min() == 0
    assert vector == pytest.approx(expected, abs=1e-3)


@both
def test_a_matrix_of_low_rank_is_completed(method):
    vectors = np.random.default_rng(0).uniform(1, 10, (80, 3))
    rtt = as_rtt(vectors @ vectors.T)
    probed = with_gaps(rtt, 0.5)
    assert (
        error_percentiles(
            LinkMatrix(only(rtt, np.isnan(probed))), method.fit(LinkMatrix(probed), SETTINGS)
        )[90]
        < 0.05
    )


@both
def test_estimates_are_symmetric_and_follow_the_unit(method):
    rtt = with_gaps(internet(30), 0.3)
    in_ms, scaled = (
        everything(method.fit(LinkMatrix(rtt * scale), SETTINGS), 30) for scale in (1, 2**-20)
    )
    np.testing.assert_allclose(in_ms, in_ms.T)
    np.testing.assert_allclose(in_ms, scaled * 2**20)


@both
def test_a_host_with_no_measurement_has_no_estimate(method):
    rtt = internet(10)
    rtt[4] = rtt[:, 4] = np.nan
    estimates = everything(method.fit(LinkMatrix(rtt), SETTINGS), 10)
    assert np.flatnonzero(np.isnan(estimates[0])).tolist() == [4]


@both
@pytest.mark.parametrize("name", ["planetlab490", "wonder250", "ripe721"])
def test_they_are_as_accurate_as_their_authors_code(shared, method, name):
    authors = json.loads((shared / "accuracy/peers.json").read_text())[name][method.key]
    with np.load(shared / f"accuracy/{name}.npz") as data:
        rtt, probed = data["rtt_ms"].astype(float), data["probed"]

    errors = error_percentiles(
        LinkMatrix(only(rtt, ~probed)), method.fit(LinkMatrix(only(rtt, probed)), SETTINGS)
    )

    assert errors[50] <= 1.1 * authors["median"]
    assert errors[90] <= 1.1 * authors["p90"]
