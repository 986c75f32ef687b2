"""A list and a matrix of the same links answer alike, and as plain NumPy does."""

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from netsuit.network.errors import NotApplicableError
from netsuit.network.links import LinkList, Links
from tests.networks import each_form, internet, with_gaps


def rng():
    return np.random.default_rng(0)


@each_form
@pytest.mark.parametrize(("hosts", "gaps"), [(3, 0), (30, 0.5), (450, 0.9)])
def test_every_view_shows_the_same_links(form, hosts, gaps):
    rtt = with_gaps(internet(hosts), gaps)
    links, some = form(rtt), rng().permutation(hosts)[: 2 * hosts // 3]
    first, second = rng().integers(hosts, size=(2, 99))
    apart = rtt.copy()
    apart[some] = apart[:, some] = np.nan

    assert (links.hosts, len(links)) == (hosts, (rtt > 0).sum() / 2)
    np.testing.assert_array_equal(links.degrees, (rtt > 0).sum(axis=1))
    np.testing.assert_array_equal(links.listed().matrix, rtt)
    np.testing.assert_array_equal(Links.from_arrays(hosts, links.arrays()).matrix, rtt)
    np.testing.assert_array_equal(links.among(some).matrix, rtt[np.ix_(some, some)])
    np.testing.assert_array_equal(links.apart_from(some).matrix, apart)
    np.testing.assert_array_equal(links.between(first, second), rtt[first, second])
    np.testing.assert_array_equal(links.to(some), rtt[:, some])
    np.testing.assert_array_equal(links.table(some[:9], some), rtt[np.ix_(some[:9], some)])
    others = np.setdiff1d(np.arange(hosts), some)
    assert np.nansum(links.across(some, others)) == pytest.approx(np.nansum(rtt[some][:, others]))

    pair_rtts = links.pair_rtts()
    ends = links.ends(np.arange(len(pair_rtts)))
    np.testing.assert_array_equal(rtt[ends], pair_rtts)
    np.testing.assert_array_equal(links.pairwise(np.add, np.arange(hosts)), sum(ends))
    np.testing.assert_allclose(links.host_sums(np.nan_to_num(pair_rtts)), np.nansum(rtt, axis=1))

    weights = rng().random(hosts)
    blocks = map(links.rows, links.row_blocks())
    sums = [np.nansum(rows.rtt * rows.of_targets(weights), axis=1) for rows in blocks]
    np.testing.assert_allclose(np.concatenate(sums), np.nan_to_num(rtt) @ weights)


@each_form
@pytest.mark.parametrize("share", [0.001, 0.003, 0.7])
def test_islands_are_the_connected_components(form, share):
    kept = np.triu(rng().random((600, 600)) < share, 1)
    expected = connected_components(kept, directed=False)[1]
    islands = form(np.where(kept | kept.T, 1, np.nan)).components
    np.testing.assert_array_equal(islands[:, None] == islands, expected[:, None] == expected)


@each_form
def test_thinning_spares_hosts_with_few_links(form):
    rtt = internet(200)
    rtt[0, 6:] = rtt[6:, 0] = np.nan
    degrees = form(rtt).thinned(20, rng()).degrees
    assert degrees[0] == 5
    assert degrees.mean() == pytest.approx(20, rel=0.1)


def test_a_landmark_of_a_huge_network_costs_no_square():
    hosts = 100_000
    star = LinkList(hosts, np.zeros(hosts - 1, int), np.arange(1, hosts), np.ones(hosts - 1))
    assert sum(star.rows(rows).rtt.size for rows in star.row_blocks()) < 3 * hosts
    assert star.in_best_form() is star
    with pytest.raises(NotApplicableError, match="10,000 hosts"):
        _ = star.matrix


@pytest.mark.parametrize("count", [0, 500, 3000, 200_000])
def test_components_are_numbered_as_scipy_has_them(count):
    first, second = np.sort(np.random.default_rng(count).integers(5000, size=(2, count)), axis=0)
    graph = coo_array((np.ones(count), (first, second)), shape=(5000, 5000))
    found = LinkList(5000, first, second, np.ones(count)).components
    np.testing.assert_array_equal(found, connected_components(graph, directed=False)[1])


def test_only_a_component_without_odd_cycles_has_sides():
    chain, triangle = [(0, 1), (1, 2), (2, 3)], [(4, 5), (5, 6), (4, 6)]
    links = LinkList(7, *np.transpose(chain + triangle), np.ones(6))
    assert links.sides().tolist() == [-1, 1, -1, 1, 0, 0, 0]
