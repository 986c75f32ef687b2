import numpy as np
import pytest

from netsuit.methods import vivaldi
from netsuit.network.links import LinkMatrix
from netsuit.numerics.scores import error_percentiles
from tests.networks import as_rtt, everything, from_points, internet, with_gaps

# From Serf's own code: the sample, then x0, x1, error, adjustment and height after it.
SERF_RUN = [
    (0.080, [0.007399995974, -0.00346666478, 0.4708333333, 0.0005601666667, 0.001259999309]),
    (0.070, [0.005357517431, -0.006189960776, 0.4365002619, 0.001030124017, 0.001464245848]),
    (0.300, [0.003758248076, -0.008322309527, 0.4004328739, 0.001429447158, 0.001624171217]),
]


def test_updates_match_a_run_of_serf():
    agents = vivaldi.new_agents(2)
    agents.points[:2, :3] = [0.01, 0, 0], [0.04, 0.04, 0]
    agents.heights[:2] = 0.001, 0.002
    agents.errors[:2] = 0.5, 0.25
    agents.adjustments[1] = 0.001

    samples = []
    for sample, expected in SERF_RUN:
        samples.append(sample)
        median = sorted(samples)[len(samples) // 2]
        vivaldi.observe(agents, np.array([1, -1]), np.array([median, 0]), np.zeros(2))
        state = [*agents.points[0, :2], agents.errors[0], agents.adjustments[0], agents.heights[0]]
        assert state == pytest.approx(expected, abs=1e-8)


def test_samples_above_ten_seconds_are_rejected():
    (coordinates,) = vivaldi.simulate(LinkMatrix(as_rtt(np.full((3, 3), 10_001))), 0, [5])
    assert not coordinates.points.any()


def test_an_adjustment_counts_only_while_the_estimate_stays_positive():
    points = np.array([[0.0, 0], [3, 4], [0, 1], [np.nan, np.nan]])
    coordinates = vivaldi.SerfCoordinates(points, np.ones(4), np.array([0.5, 1, -9, 0]))
    assert coordinates.rows(np.array([0]))[0, 1:] == pytest.approx([8.5, 3, np.nan], nan_ok=True)


def test_it_converges_on_an_exact_geometry():
    rtt = from_points(np.random.default_rng(0).uniform(0, 100, (40, 3)))
    snapshots = vivaldi.simulate(LinkMatrix(rtt), 0, [5, 50, 1000])
    early, middle, late = (
        error_percentiles(LinkMatrix(rtt), snapshot)[50] for snapshot in snapshots
    )
    assert early > middle > late
    assert late < 0.01


def test_a_snapshot_does_not_depend_on_the_others():
    rtt = with_gaps(internet(30), 0.5)
    (alone,), (among, _) = (
        vivaldi.simulate(LinkMatrix(rtt), 3, [40]),
        vivaldi.simulate(LinkMatrix(rtt), 3, [40, 7]),
    )
    np.testing.assert_array_equal(everything(alone, 30), everything(among, 30))


@pytest.mark.parametrize("height", [False, True])
@pytest.mark.parametrize("adjustment", [False, True])
def test_height_and_adjustment_can_be_turned_off(height, adjustment):
    (fitted,) = vivaldi.simulate(
        LinkMatrix(internet(20)), 0, [30], height=height, adjustment=adjustment
    )
    assert (fitted.heights.any(), fitted.adjustments.any()) == (height, adjustment)


def test_a_host_with_no_measurement_has_no_estimate():
    rtt = internet(10)
    rtt[4] = rtt[:, 4] = np.nan
    estimates = everything(vivaldi.simulate(LinkMatrix(rtt), 0, [30])[0], 10)
    assert np.flatnonzero(np.isnan(estimates[0])).tolist() == [4]
