import numpy as np
import pytest

from netsuit.evaluation.outcomes import Scorer
from netsuit.evaluation.splits import Split
from netsuit.methods import METHODS
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import LinkMatrix
from netsuit.numerics.models import Dense
from tests.networks import as_list, internet, only, with_gaps


def draw(rtt, probes=8):
    return Split.draw(LinkMatrix(rtt).listed(), probes, 4, np.random.default_rng(0))


def landmark_rows(rtt, count):
    is_landmark = np.arange(len(rtt)) < count
    return only(rtt, is_landmark[:, None] | is_landmark)


DESIGNS = {
    "complete": internet(200),
    "gaps": with_gaps(internet(200), 0.2),
    "small": internet(21),
    "landmark rows": landmark_rows(internet(200), 20),
}


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("probes", [8, 32])
def test_no_held_out_value_reaches_a_fit(name, probes):
    rtt = DESIGNS[name]
    split = draw(rtt, probes)
    altered = draw(np.where(split.unseen.matrix > 0, 5000 - rtt, rtt), probes)
    assert altered.unseen.rtt.min() > split.unseen.rtt.max()
    assert np.median(split.unseen.degrees[split.tested]) >= 5
    for method in METHODS:
        np.testing.assert_array_equal(split.given_to(method).rtt, altered.given_to(method).rtt)


@pytest.mark.parametrize("name", ["complete", "gaps"])
def test_both_kinds_of_method_get_the_same_budget(name):
    split = draw(DESIGNS[name])
    assert len(split.probed) == pytest.approx(8 * 200, rel=0.1)
    assert len(split.to_landmarks) == pytest.approx(8 * 200, rel=0.1)


def test_a_smaller_budget_takes_some_of_the_same_probes_and_is_scored_on_the_same_pairs():
    split = draw(DESIGNS["complete"], probes=16)
    fewer = split.with_fewer(0.5, np.random.default_rng(0))
    assert fewer.unseen is split.unseen
    for method in METHODS:
        some, more = fewer.given_to(method), split.given_to(method)
        assert len(some) == pytest.approx(len(more) / 2, rel=0.15)
        np.testing.assert_array_equal(more.between(some.first, some.second), some.rtt)


def test_a_sparse_network_keeps_its_probes():
    split = draw(with_gaps(internet(400), 0.85), probes=32)
    assert len(split.probed) > 0.7 * (len(split.probed) + len(split.unseen))
    with pytest.raises(NotApplicableError, match="landmarks"):
        split.given_to(next(method for method in METHODS if method.uses_landmarks))


def test_the_costs_of_choices_equal_a_plain_loop():
    rtt, guess = with_gaps(internet(40), 0.2), internet(40, seed=1)
    picks = [row[row > 0][np.argsort(g[row > 0])] for row, g in zip(rtt, guess, strict=True)]
    links = as_list(rtt)

    found = Scorer(links, near_ms=40).outcome(Dense(guess))

    for probed in (1, 3, 20):
        losses = [row[:probed].min() - row.min() for row in picks]
        assert found.shortlist_ms[probed - 1, 90] == pytest.approx(np.percentile(losses, 90))
    gaps = [np.abs(row - np.sort(row))[:5].mean() for row in picks]
    assert found.failover_ms[50] == pytest.approx(np.median(gaps))
    near = np.triu(rtt <= 40)
    errors = np.abs(rtt - guess) / np.minimum(rtt, guess)
    assert found.near_errors[50] == pytest.approx(np.median(errors[near]), rel=1e-5)
    assert found.errors_ms[50] == pytest.approx(np.nanmedian(np.abs(rtt - guess)), rel=1e-5)


def test_a_choice_among_two_is_not_scored():
    ring = as_list(with_gaps(internet(30), 1))
    found = Scorer(ring, near_ms=40, min_candidates=4).outcome(Dense(ring.matrix))
    assert found.errors[90] == 0
    assert np.isnan(found.nearest_ms).all()
