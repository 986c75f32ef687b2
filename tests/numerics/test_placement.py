from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from netsuit.numerics.placement.center import Center
from netsuit.numerics.placement.cover import Cover
from netsuit.numerics.placement.median import Median
from netsuit.numerics.placement.quorum import Quorum
from netsuit.numerics.placement.search import BARRED, CHOSEN, Budget, Rules, best_move


def rtts(rng, hosts):
    """Geometric, formless, or full of ties."""
    points = rng.random((hosts, 2))
    rtt = [
        100 * cdist(points, points) * rng.lognormal(0, 0.2, (hosts, hosts)),
        rng.uniform(1, 100, (hosts, hosts)),
        rng.integers(1, 4, (hosts, hosts)).astype(float),
    ][rng.integers(3)]
    return np.triu(rtt, 1) + np.triu(rtt, 1).T


def some_rules(rng, candidates, counts):
    while True:
        spread = rng.random() < 0.5
        groups = rng.integers(0, 8, candidates) if spread else np.arange(candidates)
        states = rng.choice([BARRED, 0, CHOSEN], candidates, p=[0.1, 0.84, 0.06]).astype(np.int8)
        rules = Rules(int(rng.choice(counts)), states, groups)
        if len(set(groups[rules.kept])) == len(rules.kept) <= rules.count <= rules.most:
            return rules


def obeys(rules, sites):
    allowed = set(rules.kept) <= set(sites) and BARRED not in rules.states[list(sites)]
    is_spread = max(Counter(rules.groups[list(sites)]).values()) <= rules.per_group
    return allowed and is_spread and len(set(sites)) == rules.count


def choices(rules):
    everything = combinations(range(len(rules.states)), rules.count)
    return [list(sites) for sites in everything if obeys(rules, sites)]


def problem(kind, seed, candidates=12):
    """An objective, its cost straight from the definition, and rules."""
    rng = np.random.default_rng(seed)
    square = rtts(rng, 3 * candidates)
    rtt = np.ascontiguousarray(square[:candidates, rng.integers(candidates + 1) :])
    weights = rng.dirichlet(np.ones(rtt.shape[1]))
    reach = rtt @ weights

    def write(alive, count):
        return min(reach[one] + sorted(square[one, alive])[count // 2] for one in alive)

    def writes(sites):
        losses = (write([s for s in sites if s != lost], len(sites)) for lost in sites)
        return max(losses), write(sites, len(sites))

    def writes_without_groups(sites):
        rests = ([s for s in sites if groups[s] != groups[lost]] for lost in sites)
        return max(write(rest, len(sites)) for rest in rests), write(sites, len(sites))

    among, within = square[:candidates, :candidates].copy(), np.quantile(rtt, rng.uniform(0.1, 0.4))
    while kind == "groups":
        rules, groups = some_rules(rng, candidates, [3, 5, 6, 7]), rng.integers(0, 5, candidates)
        rules = replace(rules, groups=groups, per_group=(rules.count - 1) // 2)
        if choices(rules):
            return Quorum(among, reach, domains=groups), writes_without_groups, rules
    objective, cost = {
        "mean": (Median.of(rtt, weights), lambda sites: (rtt[sites].min(axis=0) @ weights,)),
        "worst": (Center(Median.of(rtt, weights)), lambda sites: (rtt[sites].min(axis=0).max(),)),
        "cover": (
            Cover(Median.of(rtt, weights), within),
            lambda sites: ((rtt[sites].min(axis=0) > within) @ weights,),
        ),
        "replicas": (Quorum(among, reach), writes),
        "reckless": (Quorum(among, reach, reckless=True), lambda sites: writes(sites)[::-1]),
    }[kind]
    counts = [3, 4, 5, 7] if isinstance(objective, Quorum) else [1, 2, 3, 4, 6]
    return objective, cost, some_rules(rng, candidates, counts)


KINDS = ["mean", "worst", "cover", "replicas", "reckless", "groups"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_choice_is_that_of_brute_force(kind):
    for seed in range(60):
        objective, cost, rules = problem(kind, seed)
        best, found = min(map(cost, choices(rules))), objective.solve(rules, Budget())
        assert obeys(rules, found.sites), seed
        assert cost(list(found.sites)) == pytest.approx(best), seed
        assert found.cost[: len(best)] == pytest.approx(best), seed
        assert found.optimal, seed


@pytest.mark.parametrize("kind", KINDS)
def test_a_search_cut_short_obeys_the_rules_and_has_a_true_bound(kind):
    unproved = 0
    for seed in range(40):
        objective, cost, rules = problem(kind, seed)
        best = min(map(cost, choices(rules)))[0]
        for budget in (Budget(deadline=0), Budget(work=2e5), Budget(work=2e7)):
            found = objective.solve(rules, budget)
            assert obeys(rules, found.sites), seed
            assert found.bound <= best * (1 + 1e-9), seed
            assert found.cost[0] == pytest.approx(cost(list(found.sites))[0]), seed
            unproved += not found.optimal
    assert unproved


@pytest.mark.parametrize("kind", KINDS)
def test_the_best_move_is_that_of_brute_force(kind):
    for seed in range(20):
        objective, cost, rules = problem(kind, seed)
        allowed = choices(rules)
        sites = allowed[seed % len(allowed)]
        for leaving in set(sites) - set(rules.kept):
            moves = [each for each in allowed if set(sites) - set(each) == {leaving}]
            move = best_move(objective, rules, np.array(sites), leaving)
            assert bool(move) == bool(moves)
            if moves:
                assert cost(list(move.sites)) == pytest.approx(min(map(cost, moves)))


@pytest.mark.parametrize("work", [np.inf, 2e5])
def test_the_fewest_sites_are_those_of_brute_force(work):
    for seed in range(60):
        cover, cost, rules = problem("cover", seed, candidates=10)
        rules, left_out = replace(rules, count=rules.most), [0, 0.05, 0.3][seed % 3]
        counts = range(max(1, len(rules.kept)), rules.most + 1)
        enough = (
            n for n in counts if min(map(cost, choices(replace(rules, count=n))))[0] <= left_out
        )
        fewest, found = next(enough, None), cover.fewest(rules, left_out, Budget(work=work))
        if found:
            assert obeys(replace(rules, count=len(found.sites)), found.sites), seed
            assert cost(list(found.sites))[0] <= left_out, seed
            assert found.bound <= fewest <= len(found.sites), seed
        if work == np.inf:
            assert (found and (found.bound, len(found.sites))) == (fewest and (fewest, fewest)), (
                seed
            )


def test_branching_closes_the_gap_that_prices_leave():
    """Formless RTTs are the hard case: the relaxation is weak, and swap search gets stuck."""
    rng = np.random.default_rng(0)
    everything = np.array(list(combinations(range(24), 4)))
    rules = Rules(4, np.zeros(24, np.int8), np.arange(24))
    for _ in range(15):
        rtt, weights = rng.uniform(1, 100, (24, 60)), np.full(60, 1 / 60)
        found = Median.of(rtt, weights).solve(rules, Budget())
        assert found.bound == pytest.approx(rtt[everything].min(axis=1).mean(axis=1).min())
        assert found.optimal


def test_a_write_names_its_leader_and_the_follower_that_it_waits_for():
    places = np.array([0.0, 10, 30, 70, 150])
    quorum = Quorum(np.abs(places[:, None] - places), np.array([9.0, 5, 4, 50, 50]))
    assert quorum.write(np.arange(5)) == (25, 1, 2)
    assert quorum.write(np.arange(5), lost=1) == (44, 2, 3)
