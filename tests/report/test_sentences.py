"""Findings on networks that tempt them to say too much."""

import numpy as np

import netsuit
from netsuit.report.publishing import latex
from tests.networks import as_rtt, from_points, internet, only


def cube(hosts, dimension):
    return from_points(np.random.default_rng(0).random((hosts, dimension)) * 99)


def star():
    access = np.geomspace(1, 40, 30)
    return as_rtt(access[:, None] + access)


def test_advice_says_when_more_dimensions_than_were_tried_may_help():
    section = netsuit.analyze(cube(60, 16), only="dimensions").sections["dimensions"]
    assert "No more than 10 were tried" in section.finding
    assert "up to 10-D" in section.block("dimension-worth").finding


def test_landmarks_are_not_advised_without_a_word_of_errors_that_remain():
    assert "Even so" in netsuit.analyze(star(), only="landmarks").sections["landmarks"].finding


def test_a_set_of_landmarks_gets_a_figure_only_from_enough_pairs():
    few, many = (
        netsuit.analyze(internet(hosts), only="landmarks").block("recommended-landmarks").finding
        for hosts in (12, 80)
    )
    assert "%" not in few
    assert "%" in many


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
    assert "the stress of 2 of the 5 methods" in report.block("lat-errors").finding
    sites = np.eye(3).repeat(20, axis=0) * 99 + np.random.default_rng(0).random((60, 3)) * 20
    report = netsuit.analyze(from_points(sites), only="locality")
    assert report.summary["clusters_are_less_euclidean"] is False


def test_a_close_fit_to_a_chain_proves_nothing():
    hosts = np.arange(60)
    chain = only(internet(60), np.abs(hosts[:, None] - hosts) == 1)
    report = netsuit.analyze(chain, only="embedding,lat")
    assert "proves little" in report.sections["embedding"].finding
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
