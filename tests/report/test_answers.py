import csv
import io

import numpy as np
import pytest

import netsuit
from netsuit.methods.filling import fill
from netsuit.network.estimates import Intervals, from_matrices, no_estimates
from netsuit.network.links import LinkMatrix
from netsuit.report.answers.lookup import Lookup
from tests.networks import from_points, internet, with_gaps


def test_relays_equal_brute_force():
    rtt = with_gaps(internet(40), 0.1)
    relays = netsuit.analyze(rtt, only="hurting").table("relays")
    savings = rtt - np.fmin.reduce(rtt[:, :, None] + rtt, axis=1)
    expected = sorted(savings[np.triu(savings > 1e-9)], reverse=True)
    np.testing.assert_allclose(relays["Saved (ms)"], expected, atol=1e-4)
    a, b, via = (np.array(relays[end], int) - 1 for end in ("From", "To", "Through"))
    np.testing.assert_allclose(rtt[a, via] + rtt[via, b], relays["Relayed (ms)"], rtol=1e-5)


def test_one_bad_link_tops_the_tables():
    rtt = internet(40)
    rtt[3, 30] = rtt[30, 3] = 900
    report = netsuit.analyze(rtt, only="hurting")
    for key in ("relays", "slow-links"):
        assert (report.table(key)["From"][0], report.table(key)["To"][0]) == ("4", "31")


def test_the_plan_lists_distinct_unmeasured_pairs_within_the_budget():
    rtt = with_gaps(internet(40), 0.5)
    plan = netsuit.analyze(rtt, only="gaps", plan_budget=25).table("measure-next")
    pairs = {
        frozenset((int(a) - 1, int(b) - 1)) for a, b in zip(plan["From"], plan["To"], strict=True)
    }
    assert len(pairs) == 25
    assert all(np.isnan(rtt[tuple(pair)]) for pair in pairs)


@pytest.mark.parametrize("method", ["netsuit", "vivaldi", "least_squares+lat"])
def test_predict_keeps_measurements_and_marks_estimates(method):
    truth = internet(110)
    rtt = with_gaps(truth, 0.5)
    completed = netsuit.predict(rtt, method=method)
    gaps = np.isnan(rtt) & (truth > 0)

    np.testing.assert_array_equal(completed.rtt[~gaps], np.nan_to_num(rtt)[~gaps])
    np.testing.assert_array_equal(completed.rtt, completed.rtt.T)
    assert np.median(np.abs(completed.rtt / truth - 1)[gaps]) < 0.15
    rows = list(csv.DictReader(io.StringIO("".join(completed.pairs_csv()))))
    assert len(rows) == 110 * 109 // 2
    for row in rows:
        pair = int(row["source"]) - 1, int(row["target"]) - 1
        assert row["kind"] == ("estimated" if gaps[pair] else "measured")
        assert float(row["rtt_ms"]) == completed.rtt[pair]
        if method == "netsuit" and gaps[pair]:
            assert float(row["low_ms"]) <= float(row["rtt_ms"]) <= float(row["high_ms"])
        else:
            assert row["low_ms"] == ""


def test_storing_never_narrows_an_interval():
    ratios = 1 + np.geomspace(1e-6, 5, 45)
    exact = Intervals(np.full(45, 8.0), 8 / ratios, 8 * ratios)
    stored = from_matrices(fill(lambda *_: exact, np.ones((10, 10), bool)))(*np.triu_indices(10, 1))
    assert np.all((stored.low <= exact.low) & (stored.high >= exact.high))
    np.testing.assert_allclose(stored, exact, rtol=1e-3)


def test_a_tie_is_no_relay():
    rtt = np.array([[np.nan, 0.1, 0.8], [0.1, np.nan, 0.7], [0.8, 0.7, np.nan]])
    assert Lookup(LinkMatrix(rtt), no_estimates, {}).pairs(0, [2])[0].relay is None
    rtt[0, 2] = rtt[2, 0] = np.nan
    assert Lookup(LinkMatrix(rtt), no_estimates, {}).pairs(0, [2])[0].relay_ms == 0.8


@pytest.mark.parametrize("gaps", [0.5, 0.9])
def test_gaps_grow_no_clusters(gaps):
    rtt = with_gaps(from_points(np.random.default_rng(0).random((200, 3)) * 99), gaps)
    finding = netsuit.analyze(rtt, only="clustering").sections["clustering"].finding
    assert finding.startswith("The hosts have no ")


def test_figures_of_triangles_are_bounds_with_gaps_and_null_with_no_triangle():
    sparse, ring = (
        netsuit.analyze(with_gaps(internet(60), g), only="suitability") for g in (0.7, 1)
    )
    assert sparse.sections["suitability"].finding.startswith("At least ")
    assert [ring.summary[key] for key in ("detour_fraction", "stress_floor")] == [None, None]


def test_one_island_has_no_spectrum_that_speaks_for_all():
    rtt = internet(40)
    rtt[:28, 28:] = rtt[28:, :28] = np.nan
    assert netsuit.analyze(rtt, only="suitability").summary["negative_share"] is None


def test_a_geometry_has_no_slow_link_and_no_cluster():
    rtt = from_points(np.random.default_rng(0).random((150, 2)) * 99)
    report = netsuit.analyze(rtt, only="clustering,hurting")
    assert report.block("slow-links").type == "remark"
    assert "no real clusters" in report.sections["clustering"].finding


def test_pairs_between_islands_get_no_estimate():
    rtt = with_gaps(internet(24), 0.1)
    rtt[:12, 12:] = rtt[12:, :12] = np.nan
    filled = netsuit.predict(rtt).rtt
    assert np.isnan(filled[:12, 12:]).all()
    assert np.isnan(filled).sum() == 2 * 144
    assert "joins 144 pairs" in netsuit.analyze(rtt, only="gaps").sections["gaps"].finding
