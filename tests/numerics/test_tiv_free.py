from itertools import combinations

import numpy as np
import pytest

import netsuit
from netsuit.network.links import LinkMatrix
from netsuit.numerics import tiv_free
from netsuit.numerics.triangles import census, to_ticks
from tests.networks import internet, with_gaps


def violates(whole, *triple):
    a, b, c = sorted(whole[i, j] for i, j in combinations(triple, 2))
    return not c <= a + b


def is_free(whole, hosts):
    return not any(violates(whole, *triple) for triple in combinations(hosts, 3))


def algo_2_as_written(whole):
    hosts = range(len(whole))

    def allowed(chosen):
        return [c for c in hosts if c not in chosen and is_free(whole, [*chosen, c])]

    chosen = list(max(combinations(hosts, 2), key=lambda pair: len(allowed(pair))))
    while left := allowed(chosen):

        def ruled_out(c):
            return sum(any(violates(whole, a, c, d) for a in chosen) for d in left if d != c)

        chosen.append(min(left, key=ruled_out))
    return sorted(chosen)


@pytest.mark.parametrize("unit", [0.1, 1 / 3])
@pytest.mark.parametrize("seed", range(4))
def test_every_set_is_free_and_the_greedy_ones_cannot_grow(seed, unit):
    whole = np.ceil(internet(32, seed) / 4)
    ticks, rng = to_ticks(whole * unit), np.random.default_rng(seed)
    subset, ordered = tiv_free.random_subsets(ticks, rng), tiv_free.random_order(ticks, rng)
    links = LinkMatrix(whole * unit)
    greedy = tiv_free.fewest_conflicts(ticks, *links.ends(census(links).violations.argmin()))

    assert list(greedy) == algo_2_as_written(whole)
    for found in (subset, ordered, greedy):
        assert len(set(found)) == len(found) >= 3
        assert is_free(whole, found)
    for found in (ordered, greedy):
        assert not any(is_free(whole, [*found, c]) for c in set(range(32)) - set(found))


def test_the_reported_set_is_free_and_fully_measured():
    whole = np.ceil(with_gaps(internet(120), 0.005))
    names = netsuit.analyze(whole, only="tiv-free").table("tiv-free-hosts")["Host"]
    assert len(names) > 10
    assert is_free(whole, [int(name) - 1 for name in names])
