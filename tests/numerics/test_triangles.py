from fractions import Fraction
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.spatial.distance import squareform

from netsuit.methods import heights, least_squares
from netsuit.methods.method import Settings
from netsuit.network.links import LinkList, LinkMatrix
from netsuit.numerics.scores import stress
from netsuit.numerics.triangles import TILE, census, to_ticks
from tests.networks import as_rtt, each_form, internet, with_gaps


def as_square(found, pair_values):
    square = np.zeros((found.links.hosts,) * 2)
    square[found.links.ends(np.arange(len(pair_values)))] = pair_values
    return square + square.T


def brute_force(whole):
    """On whole numbers, where floats are exact."""
    triangles, violations, saving = np.zeros((3, *whole.shape))
    squares = 0
    for triple in combinations(range(len(whole)), 3):
        a, b, c = sorted(whole[i, j] for i, j in combinations(triple, 2))
        if not np.isnan(a + b + c):
            squares += max(0, c - a - b) ** 2
            for i, j, k in permutations(triple):
                triangles[i, j] += 1
                violations[i, j] += c > a + b
                saving[i, j] = max(saving[i, j], whole[i, j] - whole[i, k] - whole[k, j])
    return triangles, violations, saving, squares


@pytest.mark.parametrize("unit", [1, 0.1, 1e-6, 1e3, 1 / 3, np.pi])
@pytest.mark.parametrize(("hosts", "gaps"), [(3, 0), (19, 0), (21, 0.03), (35, 0.5)])
@each_form
def test_census_equals_brute_force_with_gaps_and_ties_in_any_unit(form, hosts, gaps, unit):
    sides = np.random.default_rng(hosts).integers(1, 9, hosts * (hosts - 1) // 2)
    whole = with_gaps(as_rtt(squareform(sides)), gaps)
    triangles, violations, saving, squares = brute_force(whole)

    found = census(form(whole * unit))

    np.testing.assert_array_equal(as_square(found, found.triangles), triangles)
    np.testing.assert_array_equal(as_square(found, found.violations), violations)
    np.testing.assert_allclose(as_square(found, found.saving_ms), saving * unit, rtol=1e-6)
    assert found.squared_excess == pytest.approx(squares * unit**2, rel=1e-5)


@pytest.mark.parametrize("hosts", [64, 65, 200])
@each_form
def test_blocks_of_rows_lose_no_triple(form, hosts):
    whole = with_gaps(np.ceil(internet(hosts) / 5), 0.1)
    detours = whole[:, :, None] + whole
    long = whole[:, None, :] > detours
    found = census(form(whole / 10))
    np.testing.assert_array_equal(
        as_square(found, found.triangles), (detours + whole[:, None, :] > 0).sum(axis=1)
    )
    np.testing.assert_array_equal(
        as_square(found, found.violations), long.sum(1) + long.sum(2) + long.sum(2).T
    )
    best = np.fmax(whole - np.fmin.reduce(detours, axis=1), 0)
    np.testing.assert_allclose(as_square(found, found.saving_ms), best / 10, rtol=1e-6)


@pytest.mark.parametrize(
    ("hosts", "gaps", "unit"), [(TILE, 0, 1), (TILE + 1, 0, np.pi), (2 * TILE + 5, 0.7, 1)]
)
def test_the_tiles_of_a_matrix_agree_with_a_list(hosts, gaps, unit):
    links = LinkMatrix(with_gaps(np.ceil(internet(hosts) / 5), gaps) * unit)
    tiled, listed = census(links), census(links.listed())
    for name in "triangles", "violations", "saving_ms":
        np.testing.assert_allclose(*(as_square(c, getattr(c, name)) for c in (tiled, listed)), 1e-6)
    assert tiled.squared_excess == pytest.approx(listed.squared_excess, rel=1e-6)


@pytest.mark.parametrize(
    ("sides", "violates"),
    [
        (("0.1", "0.2", "0.3"), False),
        (("0.1", "0.7", "0.8"), False),
        (("1/3", "1/3", "2/3"), False),
        (("100", "200", "300.000001"), True),
        (("100", "200", "300.000000001"), True),
    ],
)
@each_form
def test_only_a_strictly_longer_side_violates(form, sides, violates):
    rtt = as_rtt(squareform([float(Fraction(side)) for side in sides]))
    assert census(form(rtt)).violating_triples == violates


@each_form
def test_a_huge_outlier_does_not_blur_short_rtts(form):
    rtt = as_rtt(squareform([0.001, 0.002, 9e6, 0.0031, 9e6, 9e6]))
    assert to_ticks(rtt).values.dtype == np.int64
    assert census(form(rtt)).violating_triples == 1


def test_no_measured_triple_has_no_fraction():
    assert census(LinkMatrix(as_rtt(squareform([1, 1, np.nan])))).tiv_fraction is None


def test_theorem_3_is_tight_on_one_triangle():
    rtt = as_rtt(squareform([1, 2, 6]))
    floor = census(LinkMatrix(rtt)).stress_floor()
    assert floor == pytest.approx(np.sqrt(3 / 41))
    assert stress(LinkMatrix(rtt), least_squares.embed(LinkMatrix(rtt), 2)) == pytest.approx(
        floor, rel=1e-3
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_theorem_3_no_embedding_goes_below_the_floor(seed, gaps):
    rtt = with_gaps(internet(30, seed), gaps)
    links = LinkMatrix(rtt)
    fits = least_squares.embed(links, 20), heights.fit(links, Settings(7, None, seed))
    assert 0 < census(links).stress_floor() <= min(stress(links, fit) for fit in fits)


def test_counts_beyond_sixteen_bits_do_not_wrap():
    others = np.arange(2, 70_002)
    first, second = np.r_[0, others * 0, others * 0 + 1], np.r_[1, others, others]
    found = census(LinkList(70_002, first, second, np.r_[5.0, np.ones(140_000)]))
    assert found.triples == found.violating_triples == 70_000
