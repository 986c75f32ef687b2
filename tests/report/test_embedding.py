"""The sentences of Embedding, Gaps and Look up, against their tables and against brute force."""

from itertools import combinations

import numpy as np
import pytest

import netsuit
from netsuit.network.estimates import no_estimates
from netsuit.numerics import scores
from netsuit.report.answers.lookup import Lookup
from netsuit.report.document.words import duration, percent
from tests.networks import as_rtt, each_form, from_points, internet, only, with_gaps
from tests.report.test_pipeline import couples, islands, star


def embedded(rtt):
    return netsuit.analyze(rtt, unit="ms", only="embedding")


def finding(report, key):
    return report.naming.text(report.block(key).finding)


def with_loners():
    """Hosts 0 and 1 have one and two pairs, and those of host 1 fit no geometry."""
    rtt = with_gaps(internet(30), 0.2)
    rtt[:2] = rtt[:, :2] = np.nan
    near, far = np.unravel_index(np.nanargmax(rtt), rtt.shape)
    rtt[[0, 1, 1], [5, near, far]] = rtt[[5, near, far], [0, 1, 1]] = 1
    return rtt


def test_the_errors_of_each_host_match_brute_force():
    report = embedded(rtt := with_loners())
    points = report.frame("coordinates").query("Method == 'Least squares'").filter(regex="^x")
    estimated, table = from_points(points), report.frame("host-errors").set_index("Host")
    assert len(table) == len(rtt)
    for host, name in enumerate(report.naming.hosts):
        measured, guessed = (each[host, rtt[host] > 0] for each in (rtt, estimated))
        errors = np.abs(measured - guessed) / np.minimum(measured, guessed)
        swaps = [
            (measured[a] - measured[b]) * (guessed[a] - guessed[b]) < 0
            for a, b in combinations(range(len(measured)), 2)
        ]
        lost = measured[guessed.argmin()] - measured.min()
        choices = [np.mean(swaps), lost] if swaps else [np.nan] * 2
        expected = [len(measured), *np.percentile(errors, [50, 90]), *choices]
        np.testing.assert_allclose(table.loc[name], expected, rtol=1e-3, atol=1e-3)


@each_form
def test_host_errors_count_an_exact_pair_in_either_form(form):
    links = form(with_gaps(internet(20), 0.5))
    errors = links.with_values(np.floor(links.layer / 100))
    expected = np.nanpercentile(errors.matrix, [50, 90], axis=1)
    assert np.nanmin(errors.matrix) == 0
    np.testing.assert_allclose(scores.host_errors(errors), expected)


def test_a_host_with_two_pairs_is_not_called_the_worst():
    report = embedded(with_loners())
    hosts, pairs, medians, *_ = report.table("host-errors").values()
    assert (pairs[-2:], max(medians)) == ([2, 1], medians[-2])
    assert medians[:-2] == sorted(medians[:-2], reverse=True)
    said = (
        f"Host {hosts[0]} fares worst: its median error is {percent(medians[0])} over {pairs[0]} "
    )
    assert finding(report, "host-errors").startswith(said)


@pytest.mark.parametrize(
    ("rtt", "key", "said"),
    [
        (star(), "host-errors", "Too few hosts"),
        (internet(3), "host-errors", "Too few hosts"),
        (from_points(np.arange(15.0)[:, None]), "host-errors", "No host stands out"),
        (internet(5), "errors", "Too few pairs went unseen"),
        (internet(30), "errors", "Only the unseen columns"),
        (star(), "nearest-loss", "only among the hosts that it was measured to"),
        (couples(), "nearest-loss", "No host measured two others"),
        (as_rtt(np.full((12, 12), 5)), "rank-loss", "up to 50%"),
        (islands(), "map", "the distance means nothing"),
        (islands(), "coordinates", "the distance means nothing"),
    ],
)
def test_a_finding_says_no_more_than_the_network_shows(rtt, key, said):
    assert said in finding(embedded(rtt), key)


@pytest.mark.parametrize(("rtt", "who"), [(internet(5), "Nine in ten"), (islands(), "They")])
def test_the_loss_for_the_nearest_host_is_one_that_a_host_has(rtt, who):
    report = embedded(rtt)
    most = max(report.table("host-errors")["Nearest-host loss (ms)"])
    assert f"{who} lose at most {duration(most)}" in finding(report, "nearest-loss")


def test_intervals_that_nothing_could_test_are_not_said_to_hold_80_percent():
    hosts = np.arange(20)
    chain = only(internet(20), np.abs(hosts[:, None] - hosts) == 1)
    for rtt, is_tested in (star(), False), (chain, False), (with_gaps(internet(20), 0.3), True):
        gaps = netsuit.analyze(rtt, unit="ms", only="gaps").sections["gaps"]
        plan = gaps.block("measure-next")
        claims = "80%" in gaps.finding, "80%" in plan.method, "likely" in plan.finding
        assert claims == (is_tested,) * 3


@each_form
def test_no_relay_is_called_slower_where_there_is_none(form):
    triangle = from_points(np.eye(3))
    for rtt, said in (star(), "No host measured both ends."), (triangle, "No relay is faster."):
        assert Lookup(form(rtt), no_estimates, {}).pair_section(0, 1).finding.endswith(said)
