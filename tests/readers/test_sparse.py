import tracemalloc

import numpy as np
import pytest

from netsuit.network import links
from netsuit.network.links import LinkList, LinkMatrix
from tests.readers.files import read_array


def pair_list(sources, targets, values):
    rows = zip(sources, targets, values, strict=True)
    return "source,target,rtt_ms\n" + "".join(f"h{i},h{j},{ms}\n" for i, j, ms in rows)


@pytest.mark.parametrize(
    ("samples", "directions"), [("median", "mean"), ("min", "max"), ("mean", "min")]
)
def test_a_list_and_a_matrix_are_cleaned_alike(load, monkeypatch, samples, directions):
    rng = np.random.default_rng(0)
    # Two islands, with repeats, both directions, pings of a host to itself, failures and outliers.
    ends = rng.integers(0, 30, (2, 2000)) + 30 * rng.integers(0, 2, 2000)
    values = rng.choice([0, 3000, 1], 2000, p=[0.05, 0.02, 0.93]) * rng.uniform(1, 3, 2000)
    text = pair_list(*ends, values) + "silent,h0,0\n"
    options = {"samples": samples, "directions": directions, "exclude": ["h7"]}
    matrix = load(text, **options)
    monkeypatch.setattr(links, "ALWAYS_MATRIX_HOSTS", 0)
    monkeypatch.setattr(links, "DENSE_SHARE", 100)
    listed = load(text, **options)

    assert isinstance(matrix.network.links, LinkMatrix)
    assert isinstance(listed.network.links, LinkList)
    assert listed.inspection == matrix.inspection
    np.testing.assert_equal(listed.network.links.arrays(), matrix.network.links.listed().arrays())


def test_a_sparse_matrix_gives_the_same_list_as_its_pairs(load):
    hosts = np.arange(2100)
    rtt = np.full((len(hosts), len(hosts)), np.nan)
    rtt[hosts[:-1], hosts[1:]] = 1 + hosts[1:] % 7
    from_pairs = load(pair_list(hosts[:-1], hosts[1:], 1 + hosts[1:] % 7)).network.links
    assert isinstance(from_pairs, LinkList)
    np.testing.assert_equal(read_array(rtt).network.links.arrays(), from_pairs.arrays())


def test_many_hosts_take_no_square_of_memory(load):
    hosts = np.arange(50_000)
    text = pair_list(hosts, np.roll(hosts, 1), 1 + hosts % 7)
    tracemalloc.start()
    try:
        network = load(text).network
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1000 * len(hosts)
    last_two = np.array([network.names.index(name) for name in ("h49998", "h49999")])
    assert network.links.between(*last_two) == 1 + 49_999 % 7
