import json
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from netsuit.methods.predictor import blender, ensembles, evidence, plan_probes, predict
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import LinkMatrix
from netsuit.numerics import parallel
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
def gathered(network):
    return network[2].links, network[2].evidence[0]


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
        (ensembles.STRAIGHT, lambda a, b: np.linalg.norm(a - b, axis=1)),
        (ensembles.GRID, lambda a, b: np.abs(a - b).sum(axis=1)),
        (ensembles.HUBS, lambda a, b: ((a + b) ** -16).sum(axis=1) ** (-1 / 16)),
    ],
)
def test_each_member_follows_its_formula(model, formula):
    positions = np.random.default_rng(0).uniform(0.1, 2, (6, 9, ensembles.LANES))
    first, second = np.triu_indices(6, 1)
    one, other = positions[first], positions[second]
    expected = formula(one[:, :-1], other[:, :-1]) + one[:, -1] + other[:, -1]

    estimates = ensembles.Ensemble(model, positions.astype(np.float32)).estimates(first, second)

    np.testing.assert_allclose(estimates, np.sort(expected), rtol=1e-4)


def test_the_nearest_partners_are_those_of_brute_force(gathered):
    links, found = gathered
    first, second = np.random.default_rng(1).integers(HOSTS, size=(2, 50))

    _, measured, _ = evidence._around_target(found.misses, found.profiles, first, second)

    for host, target, nearest in zip(first, second, measured.T, strict=True):
        own = links.owners == host
        gaps = found.profiles[links.partners.hosts[own]] - found.profiles[target]
        order = np.linalg.norm(gaps, axis=1).argsort()
        assert nearest == pytest.approx(links.partners.rtt[own][order[: evidence.NEAREST]])


def test_misses_between_lookalikes_are_those_of_a_matrix_product(gathered):
    links, found = gathered
    likeness, misses = np.zeros((2, HOSTS, HOSTS))
    np.put_along_axis(likeness, found.lookalikes, found.likeness, axis=1)
    misses[links.owners, links.partners.hosts] = found.misses.roots[0]
    weights = likeness @ (misses != 0) @ likeness.T + evidence.WEIGHT_OF_NO_MISS
    pairs = np.divmod(np.arange(HOSTS**2), HOSTS)

    means, _ = evidence._around_both(found.misses, found.lookalikes, found.likeness, *pairs)

    expected = likeness @ misses @ likeness.T / weights
    np.testing.assert_allclose(means[0, 0], expected.ravel(), atol=1e-6)


def test_the_blenders_gradients_match_finite_differences(monkeypatch):
    monkeypatch.setattr(blender, "MARGIN_WEIGHT", 0)
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in [(5, 5), (4, 6), (6, 5)]]
    network = blender.Blender(np.zeros(1), np.ones(1), layers, 1)
    features, candidates, targets = (rng.normal(size=shape) for shape in [(4, 9), (3, 9), 9])

    def loss():
        estimates = blender._mix(blender._forward(layers, features)[-1], candidates)[0]
        sizes = np.hypot(estimates - targets, blender.SMOOTHING)
        return blender.OUTLIER * np.log1p(sizes / blender.OUTLIER).sum()

    slopes, before = blender._gradients(network, features, candidates, targets), loss()
    for layer, slope in zip(layers, slopes, strict=True):
        for cell in product(*map(range, layer.shape)):
            layer[cell] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slope[cell], abs=1e-4)
            layer[cell] -= 1e-7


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
        scaled = predict(LinkMatrix(probed * 1e-6), 0)
    np.testing.assert_allclose(everything(scaled, HOSTS) * 1e6, everything(prediction, HOSTS))


def test_the_interval_holds_about_four_unseen_pairs_in_five(network):
    assert 0.75 <= coverage(*network) <= 0.85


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
    "twelve orders of magnitude": internet(20) ** 6,
}


@pytest.mark.parametrize("name", AWKWARD)
def test_any_network_gets_positive_estimates_inside_their_intervals(name):
    rtt = AWKWARD[name]
    prediction = predict(LinkMatrix(rtt), 0)
    estimate, low, high = prediction.intervals(*np.triu_indices(len(rtt)))

    assert np.all((low > 0) & (low <= estimate) & (estimate <= high) & np.isfinite(high))
    assert (
        len(plan_probes(LinkMatrix(rtt), prediction, 10**6, 0)[0])
        == np.triu(np.isnan(rtt), 1).sum()
    )


def test_hosts_that_nothing_joins_get_the_range_of_all_rtts():
    rtt = AWKWARD["two islands"]
    answers = predict(LinkMatrix(rtt), 0).intervals(np.array([0]), np.array([20]))
    expected = np.nanquantile(rtt[np.triu_indices(len(rtt))], [0.5, 0.1, 0.9])
    assert np.concatenate(answers) == pytest.approx(expected)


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

    assert np.all(gmean(serf / ours) >= [2.3, 3])
    assert np.all(gmean(best / ours) >= [1.35, 1.6])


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
