import numpy as np
import pytest
from scipy.optimize import minimize

from netsuit.methods import from_location
from netsuit.methods.distances import find_misplaced, fit_line
from netsuit.network.estimates import Intervals, no_estimates
from netsuit.network.links import LinkMatrix
from netsuit.network.locations import kilometres, nearest, unit_vectors
from tests.networks import each_form, only, with_gaps
from tests.places import haversine, world


def fit(locations, rtt, built):
    links = LinkMatrix(rtt[:built, :built].copy())
    return from_location.fit(locations, links, no_estimates, np.arange(built, len(locations)))


def grid(some, others):
    return (each.ravel() for each in np.meshgrid(some, others, indexing="ij"))


def test_distances_and_neighbours_match_the_haversine_formula():
    locations = np.random.default_rng(0).uniform((-90, -180), (90, 180), (150, 2))
    places, km = unit_vectors(locations), haversine(locations)
    assert kilometres(places[:, None], places) == pytest.approx(km, abs=1e-3)
    assert from_location._kilometres(places[0], places.T.copy()) == pytest.approx(km[0], abs=1e-3)
    found, apart = nearest(places, places, 3, beyond_km=900)
    beyond = np.where(km > 900, km, np.inf)
    assert (found == beyond.argsort(axis=1)[:, :3]).all()
    assert apart == pytest.approx(np.sort(beyond)[:, :3])


def test_the_interquartile_mean_is_that_of_values_repeated_by_weight():
    rng = np.random.default_rng(0)
    values, counts = rng.normal(size=(20, 8)).round(1), rng.multinomial(40, np.ones(8) / 8, 20)
    repeated = np.sort([v.repeat(c) for v, c in zip(values, counts, strict=True)])
    middle, scatter = from_location.middle_and_scatter(values.T.copy(), 1.0 * counts.T.copy())
    assert middle == pytest.approx(repeated[:, 10:30].mean(axis=1))
    assert scatter == pytest.approx(np.abs(repeated - middle[:, None]).mean(axis=1))


def test_the_line_has_about_the_least_relative_error():
    rng = np.random.default_rng(0)
    km = rng.uniform(0, 9000, 500)
    rtt = (5 + km / 60) * rng.lognormal(0, 0.3, 500)

    def error(line):
        return np.mean(np.abs(line[0] + line[1] * km - rtt) / rtt)

    assert error(fit_line(km, rtt)) < 1.002 * minimize(error, [5, 0.02], method="Nelder-Mead").fun


@pytest.mark.parametrize("gaps", [0, 0.5])
@pytest.mark.parametrize("target", [0, 41], ids=["host", "site"])
def test_an_estimate_follows_the_recipe(target, gaps):
    locations, rtt = world(42)
    links, km = LinkMatrix(with_gaps(rtt[:40, :40], gaps)), haversine(locations)
    model = from_location.fit(
        locations, links, lambda *ends: Intervals(*[rtt[ends]] * 3), np.array([40, 41])
    )
    near = km[:, :40].argsort()
    own, others = grid(near[40, :8], [0]) if target == 0 else grid(near[40, :4], near[41, :4])
    base_ms, slope = model.distances.line
    moved = np.nan_to_num(rtt, nan=base_ms)[own, others] + slope * (
        km[40, target] - km[own, others]
    )
    weights = ((km[40, own] + 200) * (km[target, others] + 200)) ** -1.5
    logs = np.sort(np.log(moved).repeat(np.rint(1e5 * weights / weights.sum()).astype(int)))
    found = model.intervals(np.array([40, target]), np.array([target, 40]))
    assert found.estimate == pytest.approx(np.exp(logs[25_000:75_000].mean()), rel=1e-4)


@pytest.mark.parametrize("targets", ["located", "unlocated", "sites"])
def test_intervals_hold_and_the_test_foretells_the_error(targets):
    inside, ratios = [], []
    for seed in range(4):
        locations, rtt = world(150, seed=seed)
        km, ends = (
            haversine(locations),
            {"located": (20, 120), "unlocated": (0, 20), "sites": (120, 150)},
        )
        locations[:20] = np.nan
        model = fit(locations, rtt, 120)
        first, second = grid(model.unbuilt.told, np.arange(*ends[targets]))
        estimate, low, high = model.intervals(first, second)
        told, true = estimate > 0, rtt[first, second]
        assert told.mean() > 0.9
        assert (low[told] < high[told]).all()
        assert targets == "unlocated" or (low >= km[first, second] / 100 - 1e-6)[told].all()
        inside.append(np.mean(((low <= true) & (true <= high))[told]))
        errors = np.abs(estimate - true) / np.minimum(estimate, true)
        ratios.append(np.nanmedian(errors) / model.test.median_error)
        assert model.test.median_error < model.test.line_median_error / 2
    # Two sites have the margins of one, and more spread, so theirs may be wide.
    assert 0.72 < np.mean(inside) < (0.95 if targets == "sites" else 0.88)
    assert targets != "located" or 0.8 < np.mean(ratios) < 1.25


def test_hosts_that_share_cities_do_not_flatter_the_test():
    """Each has a twin, which says all about it and nothing about a new city."""
    locations, rtt = world(30)
    twins = np.arange(30).repeat(2)
    doubled = np.nan_to_num(rtt, nan=0.3)[np.ix_(twins, twins)]
    np.fill_diagonal(doubled, np.nan)
    error = fit(locations[twins], doubled, 60).test.median_error
    assert error > 0.8 * fit(locations, rtt, 30).test.median_error


def test_one_outpost_does_not_vouch_for_the_whole_globe():
    locations, rtt = world(33, centres=[(48, 10)] * 30 + [(-34, 151), (47, 8), (-12, -77)])
    assert fit(locations, rtt, 31).unbuilt.told.tolist() == [31]


@each_form
def test_moved_hosts_are_blamed_and_not_their_partners(form):
    locations, rtt = world(60)
    assert not len(find_misplaced(unit_vectors(locations), form(rtt))[0])
    locations[[3, 7]] = locations[[4, 8]]
    misplaced, undecided = find_misplaced(unit_vectors(locations), form(rtt))
    assert (sorted(misplaced), undecided) == ([3, 7], 0)


@each_form
def test_a_server_is_not_blamed_for_its_misplaced_clients(form):
    locations, rtt = world(126)
    is_server, moved = np.arange(126) < 6, np.arange(6, 36, 3)
    locations[moved] = locations[moved + 1]
    links = form(only(rtt, is_server[:, None] != is_server))
    assert sorted(find_misplaced(unit_vectors(locations), links)[0]) == moved.tolist()


def test_a_single_pair_blames_neither_end():
    locations, rtt = world(30)
    rtt[0, 1] = rtt[1, 0] = 1
    misplaced, undecided = find_misplaced(unit_vectors(locations), LinkMatrix(rtt))
    assert (len(misplaced), undecided) == (0, 1)


def test_a_misplaced_host_is_no_neighbour():
    locations, rtt = world(61)
    locations[1] = locations[60]
    model = fit(locations, rtt, 60)
    assert model.unbuilt.nearest[0] != 1
    found = model.intervals(*grid([60], np.arange(60))).estimate
    assert np.median(np.abs(np.log(found / rtt[60, :60]))) < 0.1


def test_a_large_sparse_network_fills_its_gaps_with_coordinates(monkeypatch):
    monkeypatch.setattr(from_location, "MAX_PREDICTED_HOSTS", 100)
    locations, rtt = world(160)
    model = fit(locations, with_gaps(rtt, 0.8), 150)
    first, second = grid(model.unbuilt.told, np.arange(150))
    errors = np.abs(np.log(model.intervals(first, second).estimate / rtt[first, second]))
    assert np.median(errors) < model.test.line_median_error / 2
