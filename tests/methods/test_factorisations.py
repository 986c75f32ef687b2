import json
from itertools import product

import numpy as np
import pytest
from scipy.optimize import nnls

from netsuit.methods import dmfsgd, phoenix
from netsuit.methods.factors import RANK, References
from netsuit.methods.method import Landmarks, Settings
from netsuit.network.links import LinkMatrix
from netsuit.numerics.scores import error_percentiles
from tests.networks import as_rtt, everything, internet, only, with_gaps

SETTINGS = Settings(dimension=RANK, landmarks=Landmarks(np.arange(0)), seed=0)
both = pytest.mark.parametrize("method", [phoenix.METHOD, dmfsgd.METHOD], ids=lambda m: m.key)


@pytest.mark.parametrize("seed", range(20))
def test_phoenix_solves_its_ridge_regression_as_scipy_does(seed):
    rng = np.random.default_rng(seed)
    references, rtt = rng.uniform(0, 8, (1 + 2 * seed, RANK)), rng.uniform(0, 200, 1 + 2 * seed)
    references[:, 0] = 8 - rtt / 25
    ridge = np.sqrt(phoenix.RIDGE) * np.eye(RANK)
    expected, _ = nnls(np.vstack([references, ridge]), np.pad(rtt, (0, RANK)))

    vector = rng.integers(2, size=RANK).astype(float)
    phoenix.solve_non_negative(references.T @ references, references.T @ rtt, vector)

    assert vector == pytest.approx(expected, abs=1e-8)


def phoenix_step(vector, others, rtt):
    errors = np.abs(others @ vector - rtt)
    typical = np.median(errors)
    roots = np.sqrt(np.minimum(1, typical / errors) * (errors <= phoenix.OUTLIER_RATIO * typical))
    ridge = np.sqrt(phoenix.RIDGE) * np.eye(RANK)
    return nnls(np.vstack([roots[:, None] * others, ridge]), np.pad(roots * rtt, (0, RANK)))[0]


def dmfsgd_step(vector, others, rtt):
    def loss(point):
        return np.abs(rtt - others @ point).sum() + dmfsgd.RIDGE * point @ point

    descent = np.sign(rtt - others @ vector) @ others - dmfsgd.RIDGE * vector
    for halvings in range(dmfsgd.HALVINGS):
        trial = np.maximum(0, vector + dmfsgd.RATE / 2**halvings * descent)
        if loss(trial) < loss(vector) + dmfsgd.SLACK_MS:
            break
    return trial


@pytest.mark.parametrize("hosts", [3, 17, 18, 60])
def test_their_steps_are_those_of_the_papers(hosts):
    partners = LinkMatrix(internet(hosts)).listed().partners
    references, turns = References.of(partners), np.arange(hosts)
    start = np.random.default_rng(hosts).uniform(0, 8, (hosts + 1, 2 * RANK)).astype(np.float32)
    start[-1] = 0
    by_phoenix, by_dmfsgd, axes = start.copy(), start.copy(), references.room()

    phoenix._round(references, by_phoenix, turns, axes)
    work = axes, np.zeros_like(axes[:, 0]), np.zeros(RANK, np.float32)
    dmfsgd._epoch(references, by_dmfsgd, turns, dmfsgd.RATE, work)

    for step, found in (phoenix_step, by_phoenix), (dmfsgd_step, by_dmfsgd):
        vectors = start.astype(float).reshape(-1, 2, RANK)
        for host, side in product(turns, (0, 1)):
            own = slice(*partners.starts[host : host + 2])
            others = vectors[partners.hosts[own], 1 - side]
            vectors[host, side] = step(vectors[host, side], others, partners.rtt[own])
        np.testing.assert_allclose(found, vectors.reshape(found.shape), atol=0.02)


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
