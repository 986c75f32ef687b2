"""The output of measuring tools and simulators."""

import json

import numpy as np
import pytest

from netsuit.network.errors import AmbiguousInputError, InputError
from tests.readers.files import RTT, assert_network, bare, note

ADDRESSES = [f"192.0.2.{number}" for number in range(1, 5)]
DIRECTIONS = [(i, j) for i in range(4) for j in range(4) if i != j]


def test_fping_files_are_named_after_their_source(load):
    files = {
        f"run/{source}.txt": "ICMP Host Unreachable from 192.0.2.9 for ICMP Echo sent to x\n"
        + "".join(f"{to}  : {rtt} - {rtt}\n" for to, rtt in zip(ADDRESSES, row, strict=True))
        for source, row in zip(ADDRESSES, RTT, strict=True)
    }
    reading = load(files)
    assert_network(reading, names=ADDRESSES)
    assert reading.inspection.layout == "fping output (4 files)"
    assert note(reading, "Failed pings").text.endswith(": 12.")


def atlas_ping(i, j):
    replies = [{"rtt": RTT[i, j]}, {"x": "*"}, {"rtt": 999, "dup": 1}]
    ends = {"from": ADDRESSES[i], "src_addr": "10.0.0.2", "dst_addr": ADDRESSES[j]}
    return {"type": "ping", "prb_id": 6000 + i, "msm_id": j, "result": replies, **ends}


@pytest.mark.parametrize("write", [json.dumps, lambda results: "\n".join(map(json.dumps, results))])
def test_ripe_atlas_anchors_are_both_probes_and_targets(load, write):
    traceroute = atlas_ping(0, 1) | {"type": "traceroute", "result": [{"rtt": 1}]}
    reading = load(write([traceroute, *(atlas_ping(*ends) for ends in DIRECTIONS)]))
    assert_network(reading, names=ADDRESSES)
    assert note(reading, "other than pings").text.endswith(": 1.")


def goldpinger(ping):
    responses = {
        f"pod-{i}": {
            "OK": True,
            "response": {"podResults": {f"pod-{j}": ping(i, j) for j in range(4)}},
        }
        for i in range(4)
    }
    return json.dumps({"responses": responses | {"pod-9": {"OK": False, "error": "down"}}})


def test_goldpinger_timeouts_are_no_measurements(load):
    def ping(i, j):
        return {"OK": i != 0, "response-time-ms": RTT[i, j] if i else 300}

    assert_network(load(goldpinger(ping)), names=[f"pod-{i}" for i in range(4)])
    with pytest.raises(InputError, match="12 failed"):
        load(goldpinger(lambda i, j: ping(0, j)))


def test_p2psim_topology(load):
    preamble = "topology E2EGraph 4\nloss_rate 0\n\n" + "".join(f"node {i + 1}\n" for i in range(4))
    body = "".join(f"{i + 1},{j + 1} {RTT[i, j]}\n" for i, j in DIRECTIONS if i < j)
    assert_network(load(preamble + body), names=None)
    assert note(load(preamble + body), "one-way")
    assert_network(load(body), names=None)


def test_the_king_layout_needs_its_unit(load):
    rtt = RTT.copy()
    rtt[0, 1] = rtt[1, 0] = np.nan
    content = bare(np.nan_to_num(rtt * 1000, nan=-1).astype(int), sep=" ").replace("\n", " \n")
    with pytest.raises(AmbiguousInputError, match="unit"):
        load(content)
    assert_network(load(content, unit="us"), rtt, None)


def test_ripe_atlas_anchors_are_matched_across_files(load):
    files = {
        f"{target}.json": json.dumps([atlas_ping(i, j) for i, j in DIRECTIONS if j == target])
        for target in range(4)
    }
    assert_network(load(files), names=ADDRESSES)
    assert_network(load("\n".join(files.values())), names=ADDRESSES)


@pytest.mark.parametrize(
    ("line", "end"),
    [
        ("{} : {}\n", "gone: Name or service not known\n\n" + "       4 targets\n" * 12),
        ("{} : [0], 64 bytes, {} ms (1 avg, 0% loss)\n", "192.0.2.1 : [1], timed out (NaN avg)\n"),
    ],
)
def test_fping_with_other_flags_in_files_with_longer_names(load, line, end):
    files = {
        f"fping_{source}_2024-05.log": "".join(map(line.format, ADDRESSES, row, strict=False)) + end
        for source, row in zip(ADDRESSES, RTT, strict=True)
    }
    reading = load(files)
    assert_network(reading, names=ADDRESSES)
    assert note(reading, "matched to targets").text.endswith(": 4.")


def test_goldpinger_check_of_each_pod(load):
    reports = json.loads(goldpinger(lambda i, j: {"OK": True, "response-time-ms": RTT[i, j]}))
    pods = [f"pod-{i}" for i in range(4)]
    files = {f"{pod}.json": json.dumps(reports["responses"][pod]["response"]) for pod in pods}
    assert_network(load(files), names=pods)


def test_a_source_is_not_taken_for_a_target_with_part_of_its_name(load):
    files = {f"{name}.txt": "oslo : 5\nrome : 6\nbern : 7\n" for name in ("oslo", "rome-backup")}
    assert "rome-backup" in load(files).network.names


def test_ripe_atlas_probes_behind_one_address_stay_apart(load):
    anchors = [atlas_ping(i, j) | {"src_addr": ADDRESSES[i]} for i, j in DIRECTIONS]
    files = {"anchors": anchors} | {str(n): [atlas_ping(0, 1) | {"prb_id": n}] for n in (7, 8)}
    reading = load({name: json.dumps(results) for name, results in files.items()})
    assert sorted(reading.network.names) == [*ADDRESSES, "probe 7", "probe 8"]
    assert reading.inspection.measured_pairs == 8


def test_ripe_atlas_is_read_over_one_version_of_ip(load):
    addresses = [f"2001:db8::{number}" for number in range(4)]
    ipv6 = [
        atlas_ping(i, j)
        | {"from": addresses[i], "dst_addr": addresses[j], "result": [{"rtt": 2 * RTT[i, j]}]}
        for i, j in DIRECTIONS
    ]
    files = {"6": json.dumps(ipv6), "4": json.dumps([atlas_ping(*ends) for ends in DIRECTIONS])}
    assert_network(load(files), names=ADDRESSES)
    assert note(load(files), "IPv6, left out").text.endswith(": 12.")
    assert_network(load(files, ip_version="6"), 2 * RTT, addresses)
    assert_network(load(files["6"]), 2 * RTT, addresses)


def test_goldpinger_says_when_whole_ms_are_too_coarse(load):
    def notes(ms):
        reading = load(goldpinger(lambda i, j: {"OK": True, "response-time-ms": ms + i}))
        return " ".join(found.text for found in reading.inspection.notes)

    assert "too coarse" in notes(1)
    assert "too coarse" not in notes(40)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('<?xml version="1.0"?>\n<graphml><graph/></graphml>', "GraphML"),
        ('<?xml version="1.0"?>\n<topology>\n <vertices>', "ModelNet"),
        ('Creator "me"\ngraph\n[\n node [ id 0 ]\n]', "GML"),
        ("digraph G {\n a -> b [weight=3]\n}", "DOT"),
        ('rtt_seconds{to="a"} 0.1\nrtt_seconds{to="b"} 0.2\n', "Prometheus"),
        ('[{"Datacenter": "a", "Coordinates": [{"Node": "n", "Coord": {"Vec": [1]}}]}]', "Consul"),
        ("Start: today\nHOST: a   Loss%   Snt\n 1.|-- gateway 0.0% 10\n", "mtr"),
        (
            "Minutes\n\nWe met at 10 in room 4.\nItem 2 was put off until May, and 3 dropped.\n",
            "No RTTs",
        ),
    ],
    ids=lambda value: value[:12],
)
def test_other_formats_are_refused_by_name(load, content, name):
    with pytest.raises(InputError, match=name) as error:
        load(content)
    assert not isinstance(error.value, AmbiguousInputError)


def test_fping_statistics_that_a_spreadsheet_has_quoted(load):
    line = '"{} : xmt/rcv/%loss = 3/3/0%"," outage(ms) = 0"," min/avg/max = 1/{}/2000"\n'
    files = {
        f"{source}.txt": "".join(map(line.format, ADDRESSES, row, strict=False))
        for source, row in zip(ADDRESSES, RTT, strict=True)
    }
    assert_network(load(files), names=ADDRESSES)


def test_atlas_results_with_numbers_as_text(load):
    results = [
        {"prb_id": str(i), "from": ADDRESSES[i], "dst_addr": ADDRESSES[j], "type": "ping"}
        | {"result": [{"rtt": str(RTT[i, j])}]}
        for i, j in DIRECTIONS
    ]
    assert_network(load(json.dumps(results)), names=ADDRESSES)


def test_goldpinger_keeps_its_time_and_the_pings_too_fast_to_time(load):
    def ping(i, j):
        stamp = {"OK": (i, j) != (1, 0), "PingTime": f"2026-03-01T02:00:0{j}.000Z"}
        return stamp | ({"response-time-ms": RTT[i, j]} if i else {})

    reading = load(goldpinger(ping))
    samples = reading.network.samples
    assert (samples.sent.sum(), samples.received.sum()) == (12, 11)
    assert reading.inspection.measured_at.isoformat() == "2026-03-01T02:00:03+00:00"
    assert note(reading, "under 1 ms").text.endswith(": 3.")
    assert not any("Blank" in each.text for each in reading.inspection.notes)


def test_atlas_results_without_their_packets_keep_the_counts(load):
    results = [
        atlas_ping(i, j) | {"result": None, "avg": RTT[i, j], "sent": 3, "rcvd": 2}
        for i, j in DIRECTIONS
    ]
    assert load(json.dumps(results)).network.samples.direction(0, 1)[2:] == (3, 1 / 3)


def test_a_handful_of_distinct_values_gets_a_warning(load):
    rtt = np.random.default_rng(0).uniform(5, 300, (20, 20))
    rtt = np.triu(rtt, 1) + np.triu(rtt, 1).T
    buckets = 2 ** np.ceil(np.log2(rtt + 1e-9)) * (rtt > 0)
    assert note(load(bare(buckets)), "distinct RTTs").suspicious
    assert note(load(bare(5 * (rtt > 0))), "the same RTT")
    for fine in rtt.round(), (rtt / 60 + 50).round() * (rtt > 0):
        assert not any(each.suspicious for each in load(bare(fine)).inspection.notes)
