import json
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path
from scipy.special import softmax
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import netsuit
from netsuit.methods.method import Landmarks, Settings
from netsuit.methods.predictor import (
    METHOD,
    blender,
    core,
    ensembles,
    from_arrays,
    layout,
    neighbours,
    perceptron,
    plan_probes,
    predict,
    residuals,
    schedule,
    sites,
)
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import LinkList, LinkMatrix
from netsuit.numerics import parallel
from netsuit.numerics.models import HasIntervals
from netsuit.numerics.sampling import sample_gaps
from netsuit.numerics.scores import error_percentiles
from tests.networks import as_rtt, everything, from_points, internet, only, with_gaps

HOSTS = 100


@pytest.fixture(scope="module", autouse=True)
def _one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def network():
    """All RTTs, the probed ones, and the prediction from those."""
    rtt = internet(HOSTS)
    probed = with_gaps(rtt, 0.75)
    return rtt, probed, predict(LinkMatrix(probed), 0)


@pytest.fixture(scope="module")
def embedding(network):
    return network[2].core.embedding


def coverage(rtt, probed, prediction):
    pairs = np.nonzero(np.triu((rtt > 0) & np.isnan(probed)))
    _, low, high = prediction.intervals(*pairs)
    return np.mean((low <= rtt[pairs]) & (rtt[pairs] <= high))


def unseen_errors(rtt, probed, prediction):
    return error_percentiles(LinkMatrix(only(rtt, np.isnan(probed))), prediction)[[50, 90]]


def without_pairs(rtt, some, others):
    rtt[some, others] = rtt[others, some] = np.nan
    return rtt


@pytest.mark.parametrize(
    ("model", "formula"),
    [
        (ensembles.EUCLIDEAN, lambda a, b: np.linalg.norm(a - b, axis=1)),
        (ensembles.MANHATTAN, lambda a, b: np.abs(a - b).sum(axis=1)),
        (ensembles.HUBS, lambda a, b: ((a + b) ** -16).sum(axis=1) ** (-1 / 16)),
    ],
)
def test_each_member_follows_its_formula(model, formula):
    positions = np.random.default_rng(0).uniform(0.1, 2, (6, 9, ensembles.LANES))
    first, second = np.triu_indices(6, 1)
    one, other = positions[first], positions[second]
    expected = formula(one[:, :-1], other[:, :-1]) + one[:, -1] + other[:, -1]

    estimates = ensembles.Ensembles(*[positions.astype(np.float32)] * 3).members(
        model, first, second
    )

    np.testing.assert_allclose(estimates.T, np.sort(expected), rtol=1e-4)


def test_the_nearest_partners_are_those_of_brute_force(embedding):
    first, second = np.random.default_rng(1).integers(HOSTS, size=(2, 50))
    links, profiles = embedding.residuals, embedding.profiles

    found = residuals.near_target(links, profiles, first, second)

    for host, target, nearest in zip(first, second, found.rtt.T, strict=True):
        own = slice(*links.starts[host : host + 2])
        order = np.linalg.norm(profiles[links.partners[own]] - profiles[target], axis=1).argsort()
        assert nearest == pytest.approx(links.rtt[own][order[: residuals.NEAREST]])


@pytest.mark.parametrize("partners", [1, 2, 3, 16, 17, 40])
def test_smoothed_residuals_are_weighted_means_over_all_partners(partners):
    rng = np.random.default_rng(partners)
    profiles = rng.integers(2, size=(partners + 1, 16)).astype(np.float32)  # With many ties.
    values = rng.normal(size=(2, partners)).astype(np.float32)
    starts, hosts = np.array([0, *[partners] * (partners + 1)]), np.arange(1, partners + 1)
    links = residuals.Residuals(starts, hosts.astype(np.int32), hosts.astype(np.float32), values)

    found = residuals.near_target(links, profiles, np.array([0]), np.array([0]))

    squares = np.square(profiles[1:] - profiles[0]).sum(axis=1)
    assert found.rtt[:partners, 0].tolist() == hosts[squares.argsort(kind="stable")][:3].tolist()
    for band, width in enumerate(residuals.SQUARED_BANDWIDTHS):
        expected = np.average(values, axis=1, weights=(squares + width) ** -2)
        assert found.smoothed[:, band, 0] == pytest.approx(expected, abs=1e-5)


def test_the_second_view_of_a_pair_is_the_first_of_its_reverse(embedding):
    first, second = np.random.default_rng(1).integers(HOSTS, size=(2, 50))
    there, back = embedding.features(first, second), embedding.features(second, first)
    np.testing.assert_allclose(there.inputs[there.views[1]], back.inputs, atol=1e-4)


def test_residuals_between_cells_are_weighted_means_over_their_links(embedding, monkeypatch):
    monkeypatch.setattr(neighbours, "MAX_CELLS", 40)
    found = neighbours.find_neighbours(embedding.ensembles, np.random.default_rng(0))
    links, weights = embedding.residuals, found.weights.toarray()
    sources = found.cells.repeat(np.diff(links.starts))

    means, _ = residuals.between_cells(links, found).mean

    for one, other in product(range(0, 40, 7), repeat=2):
        own = weights[one, sources] * weights[other, found.cells[links.partners]]
        own *= residuals.link_weights(links.values[0])
        expected = own @ links.values[0] / (own.sum() + residuals.PRIOR_WEIGHT)
        assert means[one, other] == pytest.approx(expected, abs=1e-5)


def test_a_schedule_has_each_link_once_and_no_host_twice_in_a_round(monkeypatch):
    monkeypatch.setattr(schedule, "MIN_BLOCKED_LINKS", 0)
    monkeypatch.setattr(schedule, "BLOCK_HOSTS", 9)
    links, seen = LinkMatrix(internet(63)).listed(), []
    for batches in schedule.schedule_links(links, np.random.default_rng(0)):
        hosts = np.concatenate([np.union1d(batch.first, batch.second) for batch in batches])
        assert len(hosts) == len(set(hosts))
        seen += [pair for b in batches for pair in zip(b.first[-1], b.second[-1], strict=True)]
    assert sorted(seen) == list(zip(links.first, links.second, strict=True))


def test_the_blenders_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    layers = perceptron.Layers(*(rng.normal(size=shape) for shape in [(5, 5), (4, 6), (6, 5)]))
    features, candidates, targets = (rng.normal(size=shape) for shape in [(5, 9), (3, 9), 9])
    features[-1] = 1

    def loss():
        units = features
        for layer in layers[:-1]:
            units = np.vstack([np.maximum(layer @ units, 0), features[-1]])
        shift, _, _, *scores = layers.output @ units
        estimates = (softmax(scores, axis=0) * candidates).sum(axis=0) + 0.1 * shift
        assert perceptron.answer(layers, features, candidates)[0] == pytest.approx(estimates, 1e-5)
        sizes = np.hypot(estimates - targets, perceptron.SMOOTHING)
        return perceptron.OUTLIER * np.log1p(sizes / perceptron.OUTLIER).sum()

    slopes, before = perceptron._gradients(layers, features, candidates, targets, 0), loss()
    for layer, slope in zip(layers, slopes, strict=True):
        for cell in product(*map(range, layer.shape)):
            layer[cell] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slope[cell], abs=1e-4)
            layer[cell] -= 1e-7


def test_the_blenders_inputs_are_the_arcsinh_of_their_standard_scores():
    rng = np.random.default_rng(0)
    inputs = (rng.standard_cauchy((5, 300)) ** 3).astype(np.float32)
    centres, scales = rng.uniform(0.1, 2, (2, 5, 1)).astype(np.float32)
    features = blender.Features(None, inputs, None, 2, None)
    scaled = blender.Blender(centres, scales, None).scaled(features)
    np.testing.assert_allclose(scaled[:-1], np.arcsinh((inputs - centres) / scales), 1e-5, 1e-6)
    np.testing.assert_allclose(scaled[-1], 1, 1e-6)


def test_rows_and_pairs_give_one_symmetric_matrix(network):
    prediction = network[2]
    square = everything(prediction, HOSTS)
    first, second = np.random.default_rng(0).integers(HOSTS, size=(2, 5000))

    np.testing.assert_allclose(square, square.T, rtol=1e-5)
    np.testing.assert_allclose(
        prediction.intervals(first, second)[0], square[first, second], rtol=1e-5
    )
    np.testing.assert_allclose(prediction.rows(np.array([7, 2])), square[[7, 2]], rtol=1e-5)
    assert [len(part) for part in prediction.intervals(first[:0], second[:0])] == [0, 0, 0]


def test_neither_the_unit_nor_the_cores_change_the_answer(network, monkeypatch):
    _, probed, prediction = network
    with ThreadPoolExecutor(parallel.CORES + 1) as pool:
        monkeypatch.setattr(parallel, "_pool", lambda _: pool)
        monkeypatch.setattr(parallel, "CORES", parallel.CORES + 1)
        scaled = predict(LinkMatrix(probed * 1e-6), 0)
        answers = everything(scaled, HOSTS) * 1e6
    monkeypatch.undo()
    np.testing.assert_allclose(answers, everything(prediction, HOSTS))


def test_the_interval_holds_about_four_unseen_pairs_in_five(network):
    assert 0.75 <= coverage(*network) <= 0.85


@pytest.mark.parametrize("shape", ["landmark rows", "rectangle"])
def test_the_interval_holds_where_no_link_is_like_the_gaps(shape):
    held, combine = [], np.not_equal if shape == "rectangle" else np.logical_or
    for seed in range(3):
        rtt, chosen = internet(150, seed), np.random.default_rng(seed).permutation(150) < 15
        probed = only(rtt, combine.outer(chosen, chosen))
        links = LinkMatrix(probed).listed()
        assert (layout.landmarks(links) == chosen).all()
        assert layout.sides(links).all() == (shape == "rectangle")
        held.append(coverage(rtt, probed, predict(links, 0)))
    assert 0.72 <= np.mean(held) <= 0.92


def test_a_fit_without_intervals_errs_about_as_little(network):
    rtt, probed, prediction = network
    quick = METHOD.fit(LinkMatrix(probed), Settings(8, Landmarks(np.arange(0)), seed=0))
    assert not isinstance(quick, HasIntervals)
    assert all(unseen_errors(rtt, probed, quick) < 1.1 * unseen_errors(rtt, probed, prediction))


def test_a_large_sparse_network_is_learnt_from_one_fit(monkeypatch):
    """Forty sites whose routes no geometry fits, in the cells and blocks of a large network."""
    monkeypatch.setattr(core, "AMPLE_LINKS", 50_000)
    rng, hosts = np.random.default_rng(0), 2500
    places, site = rng.uniform(0, 100, (40, 3)), rng.integers(40, size=hosts)
    detours = rng.lognormal(0, 0.2, (40, 40))
    paths = np.linalg.norm(places[:, None] - places, axis=2) * (detours + detours.T) + 10
    first, second = sample_gaps(LinkList(hosts, *np.zeros((3, 0), int)), 90_000, rng)
    rtt = paths[site[first], site[second]] * rng.lognormal(0, 0.02, len(first))
    shown = rng.random(len(rtt)) < 0.9

    prediction = predict(LinkList(hosts, first, second, rtt).only(shown), 0)

    (estimate, low, high), truth = prediction.intervals(first[~shown], second[~shown]), rtt[~shown]
    assert np.median(np.abs(estimate / truth - 1)) < 0.035
    assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.8, abs=0.04)


def with_newcomers(rtt, count, probes):
    """The last `count` hosts keep only so many links to the others."""
    rng, old = np.random.default_rng(0), len(rtt) - count
    kept = np.zeros(rtt.shape, bool)
    kept[:old, :old] = True
    for host in range(old, len(rtt)):
        kept[host, rng.choice(old, probes, replace=False)] = True
    return only(rtt, kept | kept.T)


@pytest.fixture(scope="module")
def mesh():
    """All RTTs of 200 hosts, and the model of the first 120."""
    order = np.random.default_rng(0).permutation(200)
    rtt = internet(200)[np.ix_(order, order)]
    return rtt, predict(LinkMatrix(rtt[:120, :120]), 0)


@pytest.mark.parametrize(("probes", "most_error"), [(1, 0.3), (4, 0.08), (12, 0.06)])
def test_newcomers_get_close_estimates_and_honest_intervals(mesh, probes, most_error):
    rtt, model = mesh
    probed = with_newcomers(rtt, 80, probes)
    grown = model.place(LinkMatrix(probed))
    assert unseen_errors(rtt, probed, grown)[0] < most_error
    assert 0.72 <= coverage(rtt, probed, grown) <= 0.88
    np.testing.assert_allclose(everything(grown, 120)[:, :120], everything(model, 120), rtol=1e-5)


def test_every_fit_places_the_hosts_with_few_links(mesh):
    probed = with_newcomers(mesh[0], 80, 4)
    prediction = predict(LinkMatrix(probed), 0)
    assert [prediction.was_placed(host) for host in range(200)] == [False] * 120 + [True] * 80
    assert unseen_errors(mesh[0], probed, prediction)[0] < 0.08


def test_the_advised_pings_beat_random_ones_and_add_to_earlier_ones(mesh):
    rtt, model = mesh
    probed, rng, errors = with_newcomers(rtt, 80, 1), np.random.default_rng(1), []
    new = np.arange(120, 200)
    for choose in (lambda ranked: ranked[0]), rng.choice:
        grown = model.place(LinkMatrix(probed))
        for _ in range(2):
            chosen = np.array([choose(grown.next_probes(host)) for host in new])
            grown = grown.place(LinkList(200, chosen, new, rtt[chosen, new]))
        assert len(grown.newcomers.probes(grown.numbers[199] - grown.core_size)) == 3
        errors.append(unseen_errors(rtt, probed, grown)[1])
    assert errors[0] < errors[1]


def test_sydney_is_not_taken_for_seoul_with_confidence(shared):
    network = netsuit.read(shared / "data/aws.csv").network
    sydney, seoul, *pinged = (
        next(host for host, name in enumerate(network.names) if place in name)
        for place in ("Sydney", "Seoul", "Virginia", "Oregon", "Frankfurt", "Singapore")
    )
    unpinged = np.setdiff1d(np.arange(len(network)), pinged)
    prediction = predict(LinkMatrix(without_pairs(network.rtt.copy(), sydney, unpinged)), 0)
    _, low, high = prediction.intervals(np.array([sydney]), np.array([seoul]))
    assert low < network.rtt[sydney, seoul] < high


def test_gaps_are_sampled_evenly_and_once():
    links = LinkMatrix(with_gaps(internet(60), 0.5))
    first, second = sample_gaps(links, 400, np.random.default_rng(0))
    assert len(set(zip(first, second, strict=True))) == len(first) == pytest.approx(400, rel=0.15)
    assert (first < second).all()
    assert np.isnan(links.between(first, second)).all()
    assert np.mean([first, second]) == pytest.approx(29.5, rel=0.1)


def test_an_exact_geometry_is_recovered():
    rtt = from_points(np.random.default_rng(0).uniform(0, 100, (60, 3)))
    probed = with_gaps(rtt, 0.6)
    assert unseen_errors(rtt, probed, predict(LinkMatrix(probed), 0))[1] < 0.01


def test_racks_are_recovered():
    rack = np.arange(64) // 8
    rtt = as_rtt(np.select([rack[:, None] == rack, rack[:, None] // 4 == rack // 4], [1, 3], 9))
    probed = with_gaps(rtt, 0.5)
    assert unseen_errors(rtt, probed, predict(LinkMatrix(probed), 0))[1] < 0.01


AWKWARD = {
    "three hosts": internet(3),
    "one pair": without_pairs(internet(3), 2, slice(None)),
    "all equal": as_rtt(np.full((12, 12), 5)),
    "a ring": with_gaps(internet(30), 1),
    "a star": without_pairs(internet(14), slice(1, None), slice(1, None)),
    "two islands": without_pairs(internet(24), slice(12), slice(12, None)),
    "an unmeasured host": without_pairs(internet(12), 4, slice(None)),
    "a leaf on a leaf": without_pairs(
        without_pairs(internet(16), 0, slice(2, None)), 1, slice(3, None)
    ),
    "twelve orders of magnitude": internet(20) ** 6,
}


@pytest.mark.parametrize("name", AWKWARD)
def test_any_network_gets_positive_estimates_inside_their_intervals(name):
    rtt = AWKWARD[name]
    prediction = predict(LinkMatrix(rtt), 0)
    estimate, low, high = prediction.intervals(*np.triu_indices(len(rtt)))

    assert np.all((low > 0) & (low <= estimate) & (estimate <= high) & np.isfinite(high))
    measured = int(np.argmax(LinkMatrix(rtt).degrees))
    ping = LinkList(len(rtt) + 1, np.array([measured]), np.array([len(rtt)]), np.array([5.0]))
    kept = from_arrays(prediction.place(ping).arrays())
    assert (kept.rows(np.array([len(rtt)])) > 0).all()
    assert (
        len(plan_probes(LinkMatrix(rtt), prediction, 10**6, 0)[0])
        == np.triu(np.isnan(rtt), 1).sum()
    )


def test_hosts_that_nothing_joins_get_the_range_of_all_rtts():
    rtt = AWKWARD["two islands"]
    answers = predict(LinkMatrix(rtt), 0).intervals(np.array([0]), np.array([20]))
    expected = np.nanquantile(rtt[np.triu_indices(len(rtt))], [0.5, 0.1, 0.9])
    assert np.concatenate(answers) == pytest.approx(expected)


def test_a_small_island_is_not_estimated_from_the_hosts_of_another():
    rtt = np.full((62, 62), np.nan)
    rtt[:40, :40] = internet(40)
    rtt[40, 41:61] = rtt[41:61, 40] = 0.5
    prediction = predict(LinkMatrix(rtt), 0)
    assert prediction.pairs(np.arange(41, 60), np.arange(42, 61)).max() < 5
    grown = prediction.place(LinkList(63, np.array([61]), np.array([62]), np.array([0.5])))
    assert not grown.was_placed(62)  # It probed a host that has no link.


WAN, LAN = 80, 12


def with_lan(uplinks, share=0.6):
    """All RTTs and the probed ones. A LAN lies 50 ms behind host 0, and so many hosts probe out."""
    rng, rtt = np.random.default_rng(0), np.pad(internet(WAN), (0, LAN))
    rtt[WAN:, :WAN] = (np.nan_to_num(rtt[0, :WAN]) + 50) * rng.lognormal(0, 0.01, (LAN, WAN))
    rtt[WAN:, WAN:] = rng.uniform(0.25, 0.35, (LAN, LAN))
    rtt = as_rtt(np.tril(rtt) + np.tril(rtt).T)
    probed = rng.random(rtt.shape) < 0.4
    probed[WAN + uplinks :] = False
    probed[WAN:, WAN:] = rng.random((LAN, LAN)) < share
    return rtt, only(rtt, np.tril(probed) | np.tril(probed).T)


@pytest.mark.parametrize("uplinks", [0, 1, LAN])
def test_a_lan_in_a_wide_area_network_keeps_its_own_scale(uplinks):
    rtt, probed = with_lan(uplinks)
    new = WAN + LAN - 2  # Two hosts join later, with one ping each.
    model = predict(LinkMatrix(probed[:new, :new]), 0)
    pings = np.array([WAN, WAN + 1]), np.array([new, new + 1])
    model = model.place(LinkList(len(rtt), *pings, rtt[pings]))

    pairs = tuple(WAN + ends for ends in np.triu_indices(LAN, 1))
    (estimate, low, high), truth = model.intervals(*pairs), rtt[pairs]

    assert np.abs(np.log2(estimate / truth)).max() < 2
    assert np.mean((low <= truth) & (truth <= high)) >= 0.8
    assert (high / low).max() < 10


def test_hosts_behind_a_gateway_are_as_far_from_the_rest_as_it_is():
    rtt, probed = with_lan(uplinks=1)
    estimates = predict(LinkMatrix(probed), 0).rows(slice(WAN + 1, None))[:, :WAN]
    assert np.median(estimates / rtt[WAN + 1 :, :WAN]) == pytest.approx(1, abs=0.15)


def test_the_interval_reaches_down_where_nothing_was_measured_within_a_site():
    _, probed = with_lan(uplinks=LAN, share=0)
    _, low, high = predict(LinkMatrix(probed), 0).intervals(*np.add(np.triu_indices(LAN, 1), WAN))
    assert np.median(low) < 1
    assert np.median(high) > 50  # Each host might as well have a slow uplink of its own.


def test_no_route_leads_through_an_anycast_address():
    rtt = internet(HOSTS)
    rtt[0, 1:] = rtt[1:, 0] = 1
    estimates = everything(predict(LinkMatrix(with_gaps(rtt, 0.6)), 0), HOSTS)
    assert np.mean(estimates < rtt / 3) < 0.01


def test_routes_are_the_shortest_ones_below_their_limit(network, embedding):
    _, probed, prediction = network
    first, second = np.triu_indices(HOSTS, 1)
    expected = shortest_path(np.nan_to_num(probed / prediction.unit_ms))[first, second]
    limits, anyone = np.full(len(first), 0.4), np.zeros(len(first), np.float32)

    route, shortest, longest = sites._routes(
        embedding.residuals, first, second, limits, np.ones(HOSTS, np.float32), anyone
    )

    found = expected < limits
    np.testing.assert_allclose(route, np.where(found, expected, np.inf), rtol=1e-5)
    assert ((shortest <= longest) & (longest <= route))[found].all()


def test_the_latest_ping_counts_however_many_came_before(mesh):
    rtt, model = mesh
    for probed in np.arange(32), np.array([50]):
        model = model.place(LinkList(121, probed, np.full_like(probed, 120), rtt[120, probed]))
    assert 50 not in model.next_probes(120)


def test_no_measurement_is_no_prediction():
    with pytest.raises(NotApplicableError):
        predict(LinkMatrix(np.full((4, 4), np.nan)), 0)


def test_thinning_bounds_the_links_but_spares_hosts_with_few():
    rtt = without_pairs(internet(200), 0, slice(6, None))
    links = LinkMatrix(rtt).thinned(20, np.random.default_rng(0))
    assert links.degrees[0] == 5
    assert links.degrees.mean() == pytest.approx(20, rel=0.1)


def test_a_plan_lists_distinct_unmeasured_pairs_best_first(network):
    _, probed, prediction = network
    short, long = (
        np.column_stack(plan_probes(LinkMatrix(probed), prediction, n, 0)) for n in (30, 300)
    )

    assert len({frozenset(pair) for pair in long if pair[0] != pair[1]}) == 300
    assert np.isnan(probed[*long.T]).all()
    np.testing.assert_array_equal(short, long[:30])


def test_a_plan_attends_to_a_new_host_without_spending_all_on_it(network):
    probed = without_pairs(network[1].copy(), 0, slice(None))
    first, _ = plan_probes(LinkMatrix(probed), predict(LinkMatrix(probed), 0), 2 * HOSTS, 0)
    assert 8 <= np.sum(first == 0) < 0.75 * HOSTS


@pytest.fixture(scope="module")
def real(shared):
    """For each real matrix: the peers' errors, all RTTs, the probed ones, and the prediction."""
    cases = []
    for name, peers in json.loads((shared / "accuracy/peers.json").read_text()).items():
        with np.load(shared / f"accuracy/{name}.npz") as data:
            rtt = data["rtt_ms"].astype(float)
            probed = only(rtt, data["probed"])
        errors = {key: np.array([peer["median"], peer["p90"]]) for key, peer in peers.items()}
        cases.append((errors, rtt, probed, predict(LinkMatrix(probed), 0)))
    return cases


def test_it_beats_the_peers_on_real_networks(real):
    ours = np.array([unseen_errors(*case) for _, *case in real])
    serf = np.array([peers["serf"] for peers, *_ in real])
    best = np.array([np.min(list(peers.values()), axis=0) for peers, *_ in real])

    assert np.all(gmean(serf / ours) >= [2.45, 3.05])
    assert np.all(gmean(best / ours) >= [1.48, 1.63])


def test_the_interval_is_honest_on_real_networks(real):
    assert [coverage(*case) for _, *case in real] == pytest.approx([0.8] * len(real), abs=0.05)


def test_a_plan_beats_random_probes_on_a_real_network(real):
    _, rtt, probed, prediction = min(real, key=lambda case: len(case[1]))
    budget = 8 * len(rtt)
    gaps = np.argwhere(np.triu((rtt > 0) & np.isnan(probed)))
    random = np.random.default_rng(0).permutation(gaps)[:budget].T
    outcomes, unseen = [], rtt.copy()
    for first, second in plan_probes(LinkMatrix(probed), prediction, budget, 0), random:
        more = probed.copy()
        more[first, second] = more[second, first] = rtt[first, second]
        outcomes.append(predict(LinkMatrix(more), 0))
        without_pairs(unseen, first, second)

    after_plan, after_random = (unseen_errors(unseen, probed, each)[1] for each in outcomes)

    assert after_plan < after_random
