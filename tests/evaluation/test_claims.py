import numpy as np
import pytest

from netsuit.evaluation.claims import MARGIN, Enough, RankedShares, all_hold, is_as_good, is_lower


@pytest.mark.parametrize(
    ("values", "than", "expected"),
    [
        ([0.5, 1.0, 2.0], [0.6, 1.2, 2.4], True),
        ([0.6, 1.2, 2.4], [0.5, 1.0, 2.0], False),
        ([0.5, 1.0, 2.0], [2.4, 1.2, 0.6], "unclear"),
        ([1.0] * 19 + [1e6], [2.0] * 20, True),
        (1e-6, 1e-3, "unclear"),
        (0.99, 1, "unclear"),
        (0.9, 1, True),
        (np.nan, 1, None),
    ],
)
def test_a_claim_rests_on_paired_draws(values, than, expected):
    assert is_lower(np.array(values), np.array(than)) == expected


@pytest.mark.parametrize("gain", [0, MARGIN, 0.1])
def test_true_and_false_hardly_ever_swap_even_on_the_border(gain):
    noise = np.random.default_rng(0).lognormal(0, 0.15, (1000, 2, 16))
    marks = [is_lower(one * (1 - gain), other) for one, other in noise]
    assert marks.count(True) * marks.count(False) / len(marks) ** 2 < 2e-4


def test_as_good_means_within_a_tenth():
    ones = np.ones(5)
    assert [is_as_good(ones, ones * each) for each in (2, 0.95, 0.9, 0.8)] == [
        True,
        True,
        "unclear",
        False,
    ]
    assert [all_hold([True, mark]) for mark in (True, "unclear", False)] == [True, "unclear", False]


@pytest.mark.parametrize(
    ("hits", "totals", "first", "stands_out"),
    [
        ([1, 300, 100], [1, 1000, 1000], 1, True),
        ([1, 0], [5000, 5000], 0, False),
        ([67_000, 66_000], [100_000, 100_000], 0, False),
        ([0, 0, 9], [0, 0, 9], 2, False),
    ],
)
def test_shares_are_ranked_by_their_evidence(hits, totals, first, stands_out):
    ranked = RankedShares.of(hits / np.where(totals, totals, np.nan), np.array(totals))
    assert (ranked.order[0], ranked.stands_out) == (first, stands_out)


def test_advice_spans_the_settings_that_cannot_be_told_apart():
    errors = {1: [9, 9, 9], 2: [1.0, 1.1, 1.2], 3: [1.02, 1.03, 1.02], 4: [1, 1, 1]}
    enough = Enough.of({setting: np.array(draws, float) for setting, draws in errors.items()})
    assert enough == (2, 3)
    assert [enough.is_at_most(limit) for limit in (1, 2, 3)] == [False, "unclear", True]
