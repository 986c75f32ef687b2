import numpy as np
import pytest

from netsuit.methods import METHODS
from netsuit.methods.held_out import Split
from netsuit.numerics.decisions import outcome
from netsuit.numerics.models import Dense
from tests.networks import everything, internet, with_gaps


def draw(rtt):
    return Split.draw(rtt, 8, 4, np.random.default_rng(0))


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.key)
def test_no_held_out_value_reaches_a_fit(method):
    rtt = with_gaps(internet(50), 0.05)
    split = draw(rtt)
    altered = draw(np.where(split.unseen > 0, 5000 - rtt, rtt))
    assert np.nanmin(altered.unseen) > np.nanmax(split.unseen)
    for estimate, again in zip(split.fit(method), altered.fit(method), strict=True):
        assert np.isfinite(everything(estimate, 50)[split.unseen > 0]).all()
        np.testing.assert_array_equal(everything(estimate, 50), everything(again, 50))


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_both_kinds_of_method_get_the_same_budget_and_neither_sees_a_scored_pair(gaps):
    split = draw(with_gaps(internet(200), gaps))
    probed, to_landmarks, unseen = split.probed > 0, split.to_landmarks > 0, split.unseen > 0
    assert probed.sum(axis=1).min() >= 8
    assert abs(probed.sum() - to_landmarks.sum()) <= 200
    assert not (unseen & (probed | to_landmarks)).any()


def test_the_costs_of_choices_equal_a_plain_loop():
    rtt, guess = with_gaps(internet(30), 0.2), internet(30, seed=1)
    picks = [row[row > 0][np.argsort(g[row > 0])] for row, g in zip(rtt, guess, strict=True)]

    found = outcome(rtt, Dense(guess), near_ms=40)

    for probed in (1, 3):
        losses = [row[:probed].min() - row.min() for row in picks]
        assert found.shortlist_ms[probed - 1, 90] == pytest.approx(np.percentile(losses, 90))
    gaps = [np.abs(row - np.sort(row))[:5].mean() for row in picks]
    assert found.failover_ms[50] == pytest.approx(np.median(gaps))
    near = np.triu(rtt <= 40)
    errors = np.abs(rtt - guess) / np.minimum(rtt, guess)
    assert found.near_errors[50] == pytest.approx(np.median(errors[near]), rel=1e-5)
    assert found.errors_ms[50] == pytest.approx(np.nanmedian(np.abs(rtt - guess)), rel=1e-5)
