import numpy as np
from scipy.sparse.csgraph import shortest_path

from netsuit.numerics.routes import fill_with_routes
from netsuit.numerics.sampling import sample_partners
from tests.networks import each_form, from_points, internet, with_gaps


def test_gaps_get_real_routes_and_measurements_stay():
    rtt = with_gaps(from_points(np.random.default_rng(0).random((90, 2))), 0.9)
    filled, shortest = fill_with_routes(rtt), shortest_path(np.nan_to_num(rtt))
    np.testing.assert_array_equal(filled[rtt > 0], rtt[rtt > 0])
    np.testing.assert_array_equal(filled, filled.T)
    assert (filled >= shortest - 1e-6).all()
    assert filled.sum() < 1.02 * shortest.sum()


def test_hosts_with_no_route_get_the_longest_rtt():
    rtt = internet(10)
    rtt[:5, 5:] = rtt[5:, :5] = np.nan
    assert (fill_with_routes(rtt)[:5, 5:] == np.nanmax(rtt)).all()


@each_form
def test_partners_are_distinct_and_measured_while_any_are_left(form):
    rtt = with_gaps(internet(40), 0.75)
    sample = sample_partners(form(rtt), 10, np.random.default_rng(0))
    for row, rtts, targets in zip(rtt, sample.rtt, sample.targets, strict=True):
        known = min(10, np.count_nonzero(row > 0))
        assert len(set(targets[:known])) == np.count_nonzero(rtts > 0) == known
        assert list(rtts[:known]) == list(row[targets[:known]])
