import numpy as np
import pytest

from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.network.grouped import median
from netsuit.network.read_options import ReadOptions
from tests.readers.files import NAMES, RTT, assert_network, frame, note, pairs, read_array

ASYMMETRIC = [[7, 10, 0, np.inf], [30, 0, 40, -1], [50, 40, 0, np.nan], [0, 0, 0, 0]]


def cleaned(values, names=None, **options):
    return read_array(values, names, ReadOptions(**options))


def test_every_step_is_counted():
    reading = cleaned(ASYMMETRIC, list("abcd"))
    assert_network(reading, np.array([[0, 20, 50], [20, 0, 40], [50, 40, 0]]), list("abc"))
    counts = {"Zero": 6, "Blank": 1, "itself": 1, "differ": 1, "one direction": 1, "dropped": 1}
    for words, count in counts.items():
        assert note(reading, words).text.endswith(f": {count}.")
    assert note(reading, "dropped").examples == ("d",)


def test_the_findings_describe_the_matrix():
    inspection = cleaned(ASYMMETRIC).inspection
    assert (inspection.hosts, inspection.measured_pairs, inspection.measured_share) == (3, 3, 1)
    assert (inspection.min_rtt_ms, inspection.median_rtt_ms, inspection.max_rtt_ms) == (20, 40, 50)
    assert inspection.asymmetry == 0.5
    assert inspection.corner_ms[0] == (None, 20, 50)
    assert cleaned(np.triu(RTT)).inspection.asymmetry is None


@pytest.mark.parametrize(
    ("directions", "combine"),
    [("min", np.fmin), ("max", np.fmax), ("mean", lambda a, b: (a + b) / 2)],
)
def test_directions_are_combined_across_a_large_matrix(directions, combine):
    rtt = np.random.default_rng(0).uniform(1, 300, (300, 300))
    np.fill_diagonal(rtt, np.nan)
    reading = cleaned(rtt, directions=directions)
    np.testing.assert_array_equal(reading.network.rtt, combine(rtt, rtt.T))
    assert reading.inspection.median_rtt_ms == np.nanmedian(reading.network.rtt)


@pytest.mark.parametrize("factor", [1e-3, 1e3])
@pytest.mark.parametrize("max_rtt", [None, 190_000])
def test_an_implausible_median_needs_a_unit(factor, max_rtt):
    with pytest.raises(AmbiguousInputError, match="unit") as error:
        cleaned(RTT * factor, max_rtt=max_rtt)
    assert (error.value.option, error.value.choices) == ("unit", ("s", "ms", "us", "ns"))


def test_decimal_values_survive():
    tenths = np.array([[0, 1, 3], [1, 0, 2], [3, 2, 0]])
    assert cleaned((tenths / 10).astype("f4"), unit="ms").network.rtt[0, 1:].tolist() == [0.1, 0.3]
    assert cleaned(tenths * 100, unit="us").network.rtt[0, 1:].tolist() == [0.1, 0.3]


def test_slow_values_stay_unless_removed():
    assert note(cleaned(RTT * 2, NAMES), "slower").examples == ("São Paulo – NA: 2,641 ms",)
    assert_network(cleaned(RTT, NAMES, max_rtt=1000), np.where(RTT > 1000, 0, RTT))


def test_oddities_are_flagged():
    islands = np.kron(np.eye(2), RTT)
    assert note(cleaned(islands), "Separate").examples == ("1", "5")
    assert note(cleaned(np.where(islands, islands, 9999) / 10), "timeout").suspicious
    assert note(cleaned(RTT, ["db-1", "a", "b", "DB_1"]), "case").examples == ("DB_1", "db-1")


def test_hosts_can_be_left_out():
    assert_network(cleaned(RTT, NAMES, exclude=["Oslo"]), RTT[1:, 1:], NAMES[1:])
    with pytest.raises(InputError, match="Cannot leave out 'Olso'"):
        cleaned(RTT, NAMES, exclude=["Olso"])


@pytest.mark.parametrize("data", [frame().iloc[::-1], frame().reset_index(drop=True), pairs()])
def test_a_data_frame_keeps_its_labels(data):
    assert_network(cleaned(data))


def test_the_callers_array_is_left_alone():
    values = RTT.copy()
    cleaned(values, unit="us")
    np.testing.assert_array_equal(values, RTT)


@pytest.mark.parametrize(
    ("values", "names"),
    [(RTT[0], None), (RTT[:3], None), ([[1, 2], [3]], None), ("a", None), (RTT, ["a"])],
)
def test_a_bad_array_is_an_input_error(values, names):
    with pytest.raises(InputError):
        cleaned(values, names)


@pytest.mark.parametrize("size", [1, 2, 7, 100, 59_999, 60_000])
@pytest.mark.parametrize("kind", ["random", "tied", "periodic"])
def test_the_median_is_exact_even_where_its_sample_misleads(size, kind):
    values = np.random.default_rng(size).random(size)
    values = {"random": values, "tied": values.round(1), "periodic": values + np.arange(size) % 3}
    assert median(values[kind]) == np.median(values[kind])
