"""Findings on networks that tempt them to say too much."""

import re

import numpy as np
import pytest
from scipy.spatial.distance import squareform

import netsuit
from netsuit.report.document.words import percent
from netsuit.report.exports.publishing import latex
from tests.networks import as_rtt, from_points, internet, only, with_gaps


def cube(hosts, dimension):
    return from_points(np.random.default_rng(0).random((hosts, dimension)) * 99)


def star():
    access = np.geomspace(1, 40, 30)
    return as_rtt(access[:, None] + access)


def racks():
    """Four racks of 15 hosts, 30 µs apart within one and 80 µs between two."""
    rack, noise = np.arange(60) // 15, np.random.default_rng(0).lognormal(0, 0.1, 1770)
    return as_rtt((0.03 + 0.05 * (rack[:, None] != rack)) * squareform(noise))


def test_one_triple_makes_no_host_the_worst():
    rtt = internet(40)
    rtt[0, 3:] = rtt[3:, 0] = np.nan
    rtt[0, 1] = rtt[1, 0] = 2000
    report = netsuit.analyze(rtt, only="suitability,hurting")
    hosts = report.table("tiv-hosts")
    assert hosts["Share violating (fraction)"][hosts["Host"].index("1")] == 1
    assert "1" not in (hosts["Host"][0], report.table("worst-hosts")["Host"][0])
    assert not [action for action in report.sections["hurting"].actions if "Check" in action.text]


def test_one_violation_makes_nothing_stand_out():
    rtt = as_rtt(np.full((20, 20), 10))
    rtt[0, 1] = rtt[1, 0] = 15
    rtt[0, 2] = rtt[2, 0] = 4
    report = netsuit.analyze(rtt, only="suitability,hurting")
    for key in ("tiv-bands", "tiv-hosts", "worst-hosts"):
        assert report.block(key).finding.startswith("No ")
    assert "only 1 pair" in report.block("relay-savings").finding


def test_an_eigenvalue_off_the_chart_is_said_to_be():
    noise = squareform(np.random.default_rng(0).lognormal(0, 0.1, 1770))
    report = netsuit.analyze(as_rtt(50 * noise), only="suitability")
    assert "beyond those drawn" in report.block("scree").finding


def test_a_share_of_pairs_names_the_measured_ones():
    report = netsuit.analyze(with_gaps(internet(40), 0.5), only="suitability")
    finding = report.sections["suitability"].finding
    assert f"of the {report.summary['measured_pairs']} measured pairs" in finding
    assert "with or without heights" in finding


@pytest.mark.parametrize("rtt", [racks(), star(), as_rtt(np.ones((30, 30)))])
def test_the_misfit_of_coordinates_is_no_bad_route(rtt):
    assert netsuit.analyze(rtt, only="hurting", unit="ms").block("slow-links").type == "remark"


def test_a_slow_link_is_found_though_no_relay_beats_it():
    rtt = racks()
    rtt[:2, 2:15] = rtt[2:15, :2] = 0.03
    rtt[0, 1] = rtt[1, 0] = 0.059
    report = netsuit.analyze(rtt, only="hurting", unit="ms")
    slow, relays = (
        list(zip(table["From"], table["To"], strict=True))
        for table in map(report.table, ("slow-links", "relays"))
    )
    assert ("1", "2") in set(slow) - set(relays)


def test_the_figures_of_an_action_stand_in_its_evidence():
    rtt = internet(40)
    rtt[0, 1:20] = rtt[1:20, 0] = rtt[0, 1:20] + 300
    section = netsuit.analyze(rtt, only="hurting").sections["hurting"]
    assert len(section.actions) == 2
    for action in section.actions:
        one, other = re.findall(r"[\d,.]+\sms", action.text)
        assert one in section.block(action.block).finding
        assert other in section.block(action.block).finding


def test_landmarks_are_compared_as_in_the_paper_and_told_as_drawn():
    report = netsuit.analyze(internet(80), only="landmarks")
    for key in ("landmark-p50", "landmark-p70", "landmark-p90"):
        (bars,) = (chart := report.block(key)).series
        assert [name.split()[-1] for name in bars.x[:3]] == ["cluster", "random", "random"]
        assert re.findall(r"[\d,.]+%", chart.finding) == [percent(bars.y[at]) for at in (0, 1, -1)]
    assert "did not test" in report.block("landmark-weights").finding


@pytest.mark.parametrize("rtt", [internet(5), with_gaps(internet(70), 0.35), star()])
def test_a_claim_that_cannot_be_tested_says_why(rtt):
    report = netsuit.analyze(rtt, only="lat,tiv-free,locality,dimensions,landmarks", unit="ms")
    text = " ".join(each.finding for each in (*report.sections.values(), *report.blocks.values()))
    assert set(re.findall(r"cannot be tested(.)", text)) == {":"}


def test_parts_of_an_even_network_are_not_called_clusters():
    report = netsuit.analyze(as_rtt(np.ones((30, 30))), only="clustering,lat,dimensions", unit="ms")
    assert report.sections["clustering"].figures[0].label == "Parts"
    assert "closest" not in report.block("cluster-rtts").finding
    assert "no real clusters" in report.block("lat-gain").finding
    assert report.summary["within_clusters_is_worse"] is None


def test_advice_says_when_more_dimensions_than_were_tried_may_help():
    section = netsuit.analyze(cube(60, 16), only="dimensions").sections["dimensions"]
    assert "No more than 10 were tried" in section.finding
    assert section.figures[0].hint == "more may help"
    assert "up to 10-D" in section.block("dimension-worth").finding


def test_landmarks_are_not_advised_without_a_word_of_errors_that_remain():
    assert "Even so" in netsuit.analyze(star(), only="landmarks").sections["landmarks"].finding


def test_a_set_of_landmarks_gets_a_figure_only_from_enough_pairs():
    few, many = (
        netsuit.analyze(internet(hosts), only="landmarks").block("recommended-landmarks").finding
        for hosts in (12, 80)
    )
    assert "%" not in few
    assert many.count("%") == 2


def test_no_violation_is_not_taken_for_a_geometry():
    bent, flat = (
        netsuit.analyze(rtt, only="suitability").sections["suitability"].finding
        for rtt in (star(), cube(30, 3))
    )
    assert "negative eigenvalues" in bent
    assert "negative eigenvalues" not in flat


def test_the_rounding_of_an_exact_fit_is_no_result():
    report = netsuit.analyze(cube(60, 3), only="embedding,lat")
    assert "reaches 0 in 7-D" in report.block("errors").finding
    assert "5 methods, LAT cuts the stress by over 2% for 2," in report.block("lat-errors").finding
    sites = np.eye(3).repeat(20, axis=0) * 99 + np.random.default_rng(0).random((60, 3)) * 20
    report = netsuit.analyze(from_points(sites), only="locality")
    assert report.summary["clusters_are_less_euclidean"] is False


def test_a_close_fit_to_a_chain_proves_nothing():
    hosts = np.arange(60)
    chain = only(internet(60), np.abs(hosts[:, None] - hosts) == 1)
    report = netsuit.analyze(chain, only="embedding,lat,hurting")
    assert "proves little" in report.sections["embedding"].finding
    assert "cannot be told" in report.block("slow-links").finding
    assert "no test of the claim" in report.block("lat-headline").finding


def test_equal_singular_values_have_no_largest_drop():
    report = netsuit.analyze(as_rtt(np.ones((30, 30))), only="clustering", unit="ms")
    assert "no drop" in report.block("magnitude-change").finding


def test_a_free_set_in_part_of_a_network_is_not_called_most_of_it():
    rtt = cube(40, 3)
    rtt[0, 1] = rtt[1, 0] = 500
    rtt[30:, :20] = rtt[:20, 30:] = np.nan
    section = netsuit.analyze(rtt, only="tiv-free").sections["tiv-free"]
    assert "This uses the 30 of 40 hosts" in section.finding


def test_the_table_of_cluster_pairs_needs_no_unicode_in_latex():
    report = netsuit.analyze(internet(24), only="dimensions")
    assert latex(report.table("good-share-table")).isascii()
