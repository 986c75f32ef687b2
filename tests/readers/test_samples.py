"""What reading keeps, beyond one RTT for each pair."""

import numpy as np
import pytest

from netsuit.network.errors import AmbiguousInputError
from netsuit.network.samples import Samples
from tests.networks import internet
from tests.readers.files import lines, note, read_array

PAIRS = [("a", "b", 10), ("a", "c", 20), ("b", "c", 30)]


def test_a_matrix_stays_dense_and_keeps_both_directions():
    rtt = internet(300)
    symmetric = read_array(rtt).network
    assert symmetric.samples.rtt is symmetric.rtt
    assert set(symmetric.samples.columns) == {"source", "target", "rtt"}
    rtt[290, 280] += 10  # In the last tile.
    network = read_array(rtt).network
    np.testing.assert_array_equal(network.samples.rtt, rtt)
    np.testing.assert_allclose(network.rtt, (rtt + rtt.T) / 2)


def test_tables_join_as_a_stack_or_as_a_list():
    def grid(hosts, ms, **more):
        return Samples(hosts[:, None], hosts[None, :], np.full((2, 2), ms), **more)

    hosts = np.arange(2)
    stack, starts = Samples.joined([grid(hosts, ms, time=np.array(ms)) for ms in (1.0, 2.0)])
    assert (stack.rtt.shape, stack.time.shape, starts.tolist()) == ((2, 2, 2), (2, 1, 1), [0, 1, 2])
    counted = Samples(hosts[:1], hosts[1:], np.array([5.0]), sent=np.ones(1), received=np.ones(1))
    listed, starts = Samples.joined([grid(hosts[::-1], 3.0), counted])
    assert starts.tolist() == [0, 4, 5]
    assert listed.direction(0, 1)[::2] == (4, 1)


def test_samples_follow_their_hosts_when_some_are_dropped(load):
    rows = [("gone", "a", 1), ("down", "a", ""), *PAIRS, ("c", "a", 22)]
    network = load(lines([("source", "target", "rtt_ms"), *rows]), exclude=["gone"]).network
    assert (network.names, network.silent.names) == (("a", "b", "c"), ("down",))
    assert [network.samples.direction(*ends).rtt for ends in ((0, 2), (2, 0))] == [20, 22]
    assert np.count_nonzero(network.samples.rtt > 0) == 4


@pytest.mark.parametrize("offset", [0, 4, 25, -300])
def test_a_clock_offset_leaves_the_sum_of_one_way_delays(load, offset):
    rows = [(a, b, ms / 2 + offset * (a == "a")) for a, b, ms in PAIRS]
    rows += [(b, a, ms / 2 - offset * (a == "a")) for a, b, ms in PAIRS]
    network = load(lines([("source", "target", "one_way_ms"), *rows])).network
    np.testing.assert_allclose(network.rtt[[0, 0, 1], [1, 2, 2]], [10, 20, 30])
    assert network.samples.rtt.min() > 0


def test_a_negative_delay_is_missing_if_it_is_a_mark_or_has_no_way_back(load):
    rows = [("source", "target", "one_way_ms"), *PAIRS, ("a", "d", 5)]
    marked = load(lines([*rows, ("b", "a", -1), ("d", "a", -1)]))
    assert marked.network.rtt[0, 1] == 20
    lone = load(lines([*rows, ("b", "d", -2.5)]))
    assert np.isnan(lone.network.rtt[1, 3])
    assert note(lone, "no way back").suspicious


def by_kind(kinds):
    rows = [(*pair[:2], pair[2] * times, *kind) for kind, times in kinds.items() for pair in PAIRS]
    return lines([("source", "target", "rtt_ms", "protocol", "path"), *rows])


def test_kinds_of_measurement_are_asked_about_until_one_is_left(load):
    text = by_kind({("icmp", "x"): 1, ("http", "x"): 3, ("icmp", '"y,z"'): 2})
    with pytest.raises(AmbiguousInputError, match="differ in 'protocol'") as first:
        load(text)
    assert first.value.choices == ("protocol=http", "protocol=icmp", "protocol=*")
    with pytest.raises(AmbiguousInputError, match="differ in 'path'") as second:
        load(text, select="protocol=icmp")
    medians = [load(text, select=each).inspection.median_rtt_ms for each in second.value.choices]
    assert medians == [20, 40, 30]


def test_labels_that_change_nothing_draw_no_question(load):
    assert load(by_kind({("icmp", "x"): 1, ("udp", "x"): 1.01})).inspection.hosts == 3


def test_a_label_is_selected_across_files(load):
    files = {kind: by_kind({(kind, "x"): times}) for kind, times in (("icmp", 1), ("http", 3))}
    with pytest.raises(AmbiguousInputError, match="protocol"):
        load(files)
    assert load(files, select="Protocol=http").inspection.median_rtt_ms == 60
    for wrong in "protocol=quic", "colour=red", "icmp":
        with pytest.raises(AmbiguousInputError):
            load(files, select=wrong)


def test_times_are_not_ignored_in_silence(load):
    rows = lines([("source", "target", "rtt_ms"), *PAIRS])
    reading = load({"2026-03-01.csv": rows, "2026-03-02.csv": rows, "extra.csv": rows})
    assert note(reading, "without times").examples == ("extra.csv",)
