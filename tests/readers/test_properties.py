import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netsuit.network.errors import InputError
from netsuit.network.limits import MIN_HOSTS
from tests.readers.files import BARE, LABELLED, NAMES, RTT, assert_network, read_files

QUICK = settings(derandomize=True, deadline=None, database=None, max_examples=12)
HOSTS = ["a", "b", "NA", "New York", "São Paulo", "東京", "10.0.0.1", "eu-west-1", "node1", "node2"]
HOSTS += ["client", "server", "rack 7", "::1"]
SAMPLES = [write(RTT, NAMES) for write in LABELLED.values()] + [w(RTT) for w in BARE.values()]
PIECES = [*'\n\n\n,,,;\t "#|[]{}:-.0123', "12.5", "a", "b", "ms", "NA", "source", "target", "rtt"]


@st.composite
def networks(draw):
    """Symmetric RTTs with gaps. A chain of measurements keeps every host in."""
    names = draw(st.lists(st.sampled_from(HOSTS), min_size=3, max_size=7, unique=True))
    rtt = np.zeros((len(names), len(names)))
    hundredths = st.integers(100, 99_999).map(lambda number: number / 100)
    for i, j in np.argwhere(np.tri(len(names), k=-1)):
        gap = i - j > 1 and draw(st.integers(0, 4)) == 4
        rtt[i, j] = rtt[j, i] = np.nan if gap else draw(hundredths)
    return rtt, names


def load(content, **options):
    with tempfile.TemporaryDirectory() as folder:
        return read_files(Path(folder), content, **options)


def assert_matrix_or_input_error(content):
    with suppress(InputError):
        matrix = load(content, unit="ms").network
        assert len(set(matrix.names)) == len(matrix.rtt) >= MIN_HOSTS
        np.testing.assert_array_equal(matrix.rtt, matrix.rtt.T)
        assert np.isnan(matrix.rtt.diagonal()).all()
        assert (np.nanmin(matrix.rtt, axis=1) > 0).all()
        assert not np.isinf(matrix.rtt).any()


@pytest.mark.parametrize("layout", LABELLED)
@QUICK
@given(networks())
def test_a_labelled_network_reads_back(layout, network):
    assert_network(load(LABELLED[layout](*network)), *network)


@pytest.mark.parametrize("layout", BARE)
@QUICK
@given(networks())
def test_a_bare_network_reads_back(layout, network):
    rtt, _ = network
    assert_network(load(BARE[layout](rtt)), rtt, None)


@settings(QUICK, max_examples=400)
@given(st.binary(max_size=200) | st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_arbitrary_input_gives_a_matrix_or_an_input_error(content):
    assert_matrix_or_input_error(content)


@settings(QUICK, max_examples=500)
@given(st.sampled_from(SAMPLES), st.floats(0, 1), st.integers(0, 30), st.sampled_from(PIECES))
def test_a_damaged_file_gives_a_matrix_or_an_input_error(sample, where, cut, piece):
    data = sample.encode() if isinstance(sample, str) else sample
    start = int(where * len(data))
    assert_matrix_or_input_error(data[:start] + piece.encode() + data[start + cut :])
