from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import squareform
from scipy.stats import kendalltau

from netsuit.network.links import LinkList
from netsuit.numerics import scores
from netsuit.numerics.models import Coordinates, Dense
from netsuit.numerics.pair_statistics import largest_pairs
from netsuit.numerics.percentiles import PERCENTS, percentiles
from netsuit.numerics.rank_loss import rank_losses
from tests.networks import as_rtt, each_form, everything, from_points, internet, with_gaps


@pytest.mark.parametrize("hosts", [9, 450])
@each_form
def test_stress_and_percentiles_equal_their_definitions(form, hosts):
    rtt = with_gaps(internet(hosts), 0.2)
    points = np.random.default_rng(0).normal(0, 50, (hosts, 3))
    points[2] = np.nan
    estimate = Coordinates(points)
    scored = np.triu(~np.isnan(rtt + from_points(points)))
    measured, estimated = rtt[scored], from_points(points)[scored]
    errors = abs(measured - estimated)

    assert scores.stress(form(rtt), estimate) == pytest.approx(
        np.sqrt(errors @ errors / (measured @ measured))
    )
    together = scores.score(form(rtt), estimate)
    assert together.stress == scores.stress(form(rtt), estimate)
    np.testing.assert_array_equal(together.errors, scores.pair_errors(form(rtt), estimate))
    for of_measured, base in [(False, np.minimum(measured, estimated)), (True, measured)]:
        np.testing.assert_allclose(
            scores.error_percentiles(form(rtt), estimate, of_measured=of_measured),
            np.percentile(errors / base, range(101)),
            rtol=1e-5,
        )


@pytest.mark.parametrize("seed", range(6))
@each_form
def test_rank_loss_equals_brute_force_with_gaps_and_ties(form, seed):
    rng, hosts = np.random.default_rng(seed), [12, 80][seed % 2]
    rtt, guess = (as_rtt(squareform(rng.integers(1, 12, hosts * (hosts - 1) // 2))) for _ in "ab")
    rtt = with_gaps(rtt, 0.15, seed)

    def loss(measured, estimated):
        pairs = [
            sorted(p, key=measured.item) for p in combinations(np.flatnonzero(measured > 0), 2)
        ]
        return np.mean(
            [measured[a] < measured[b] and estimated[a] >= estimated[b] for a, b in pairs]
        )

    np.testing.assert_allclose(
        rank_losses(form(rtt), [Dense(guess)])[0], list(map(loss, rtt, guess, strict=False))
    )


def test_rank_loss_of_a_long_row_follows_from_kendalls_tau():
    measured, estimated = np.random.default_rng(0).random((2, 1, 9000))
    star = LinkList(9001, np.zeros(9000, int), np.arange(1, 9001), measured[0])
    ((loss, *_),) = rank_losses(star, [Coordinates(np.r_[0, estimated[0]][:, None])])
    assert loss == pytest.approx((1 - kendalltau(measured[0], estimated[0]).statistic) / 2)


@each_form
def test_nearest_cost_is_the_measured_rtt_of_the_pick_over_the_best(form):
    rtt = with_gaps(internet(40), 0.3)
    estimate = Coordinates(np.random.default_rng(0).random((40, 2)))
    picks = np.nanargmin(everything(estimate, 40) + 0 * rtt, axis=1)
    expected = rtt[np.arange(40), picks] - np.nanmin(rtt, axis=1)

    costs = scores.score(form(rtt), estimate).nearest

    np.testing.assert_allclose(costs.ms, expected)
    assert costs.loss(20) == np.mean(expected > 20)
    assert scores.score(form(rtt), Dense(rtt)).nearest.loss() == 0


@each_form
@pytest.mark.parametrize("hosts", [30, 200])
def test_largest_pairs_are_the_largest_in_order(form, hosts):
    rtt = with_gaps(internet(hosts), 0.3)
    first, second = largest_pairs(form(rtt), form(rtt).pair_rtts(), 25)
    assert (first < second).all()
    assert list(rtt[first, second]) == sorted(rtt[np.triu(rtt > 0)], reverse=True)[:25]


@pytest.mark.parametrize("size", [1, 2, 999, 100_000, 300_001])
@pytest.mark.parametrize("kind", ["f4", "f8"])
def test_percentiles_equal_numpys_with_gaps_ties_and_signs(size, kind):
    rng = np.random.default_rng(size)
    values = (rng.normal(size=size) * 10.0 ** rng.integers(-3, 4, size)).round(3).astype(kind)
    values[1::7] = np.nan
    expected = np.nanpercentile(values.astype(float), PERCENTS)
    np.testing.assert_allclose(percentiles(values), expected, rtol=1e-6, atol=1e-9)
    assert np.isnan(percentiles(values * np.nan)).all()


def test_percentiles_of_a_part_are_those_of_that_part_alone():
    for size in 50, 300_000:
        values, where = np.random.default_rng(0).random((2, size))
        np.testing.assert_array_equal(
            percentiles(values, where < 0.3), percentiles(values[where < 0.3])
        )
