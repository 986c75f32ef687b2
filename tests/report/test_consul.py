import csv
import io
import json

import numpy as np
import pytest

import netsuit
from netsuit.methods.consul import dump_model
from netsuit.network.consul import check_dump, match_hosts, read_dump
from netsuit.network.hosts import Hosts
from netsuit.report.pages.overview import overview
from netsuit.report.registry import OWN_INPUTS
from tests.needs import ROOT
from tests.networks import consul_dump, from_points, internet, with_gaps

LAB = ROOT / "tests/fixtures/lab"
POINTS = np.random.default_rng(0).random((20, 3)) * 80
NAMES = [f"node{i}" for i in range(20)]


@pytest.fixture
def analyze(tmp_path):
    def run(dump, encoding="utf-8", names=NAMES):
        path = tmp_path / "nodes.json"
        path.write_text(dump if isinstance(dump, str) else json.dumps(dump), encoding)
        return netsuit.analyze(from_points(POINTS) + 3, names=names, consul=path, only="consul")

    return run


def all_estimates(nodes, hosts):
    return dump_model(nodes, match_hosts(Hosts.named(hosts), nodes), len(hosts)).rows(slice(None))


def as_file(dump):
    return io.BytesIO(json.dumps(dump).encode())


def test_estimates_equal_those_of_consul_rtt():
    nodes = OWN_INPUTS["consul"].read_path(LAB / "coordinate-nodes.json")
    hosts = [node.name for node in nodes]
    estimate = all_estimates(nodes, hosts)
    rows = list(csv.DictReader((LAB / "consul-rtt.csv").read_text().splitlines()))
    ours = [estimate[hosts.index(row["source"]), hosts.index(row["target"])] for row in rows]
    assert [f"{rtt:.3f}" for rtt in ours] == [row["rtt_ms"] for row in rows]
    assert len(rows) == 13


@pytest.mark.parametrize(("coordinates", "pairs"), [("nodes", 91), ("datacenters", 3)])
def test_the_catalog_matches_nodes_by_address(tmp_path, coordinates, pairs):
    answers = (LAB / f"{name}.json" for name in (f"coordinate-{coordinates}", "catalog-nodes"))
    (tmp_path / "dump").write_bytes(b"".join(path.read_bytes() for path in answers))
    report = netsuit.analyze(sorted(LAB.glob("fping/*")), consul=tmp_path / "dump", only="consul")
    assert report.summary["consul_pairs"] == pairs


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_exact_coordinates_have_no_error(analyze, encoding):
    report = analyze(consul_dump(NAMES, POINTS), encoding)
    assert report.summary["consul_pairs"] == 190
    assert report.summary["consul_p90_error"] < 1e-6
    assert report.sections["consul"].finding.startswith("Your Consul coordinates are accurate. ")


def test_the_worst_node_and_the_unmatched_are_listed(analyze):
    dump = consul_dump(["stranger", *NAMES[1:]], POINTS)
    dump[7]["Coord"]["Height"] = 0.1
    report = analyze(dump)
    assert report.table("consul-nodes")["Node"][0] == "node7"
    assert report.table("consul-nodes")["Bias (ms)"][0] == pytest.approx(99, abs=0.01)
    assert report.table("consul-strangers") == {"Node": ["stranger"]}
    assert report.table("consul-absent") == {"Host": ["node0"]}


def test_one_misplaced_node_does_not_hide_behind_the_others(analyze):
    dump = consul_dump(NAMES, POINTS)
    dump[7]["Coord"]["Height"] = 0.08
    assert "except for 1 host" in analyze(dump).sections["consul"].finding


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"Height": -0.01}, "negative"),
        ({"Vec": [0.01, 0.02]}, "2 dimensions"),
        ({"Vec": [0.01, float("nan"), 0]}, "NaN"),
        ({"Adjustment": None}, "NaN"),
        ({"Error": float("inf")}, "endless"),
    ],
)
def test_a_broken_coordinate_is_named_and_the_rest_are_scored(analyze, change, fault):
    dump = consul_dump(NAMES, POINTS)
    dump[0]["Coord"] |= change
    report = analyze(dump)
    assert report.sections["consul"].finding.startswith(
        "The dump has a broken coordinate for 1 node."
    )
    assert "covers 19 of the 20 hosts" in report.verdict.reasons[0]
    assert report.table("consul-broken")["Node"] == ["node0"]
    assert fault in report.table("consul-broken")["Fault"][0]
    assert report.summary["consul_pairs"] == 19 * 18 // 2


@pytest.mark.parametrize("order", [1, -1])
def test_servers_are_compared_in_the_default_segment_and_clients_in_their_own(order):
    in_alpha = POINTS[:8] + 500
    alpha = consul_dump(NAMES[:8], in_alpha, Segment="alpha")
    # Nodes 6 and 7 are servers, in both segments. In alpha they are wrong about each other only.
    alpha[6]["Coord"]["Adjustment"] = alpha[7]["Coord"]["Adjustment"] = 0.0105
    nodes = read_dump(as_file((alpha + consul_dump(NAMES[6:], POINTS[6:]))[::order]))
    estimate = all_estimates(nodes, NAMES)
    extra = estimate - (from_points(POINTS) + 3)
    np.testing.assert_allclose(extra[[6, 0, 0, 7], [7, 6, 1, 19]], [0, 10, 0, 0], atol=1e-3)
    assert np.isnan(estimate[:6, 8:]).all()


def test_data_centres_are_as_far_apart_as_the_median_of_their_servers(analyze):
    def servers(point):
        return consul_dump(["a", "b", "c", "d", "lost"], [*[point] * 4, point + 900])

    dump = [
        {"Datacenter": name, "AreaID": "WAN", "Coordinates": servers(point)}
        for name, point in zip(NAMES, POINTS, strict=True)
    ]
    summary = analyze(dump).summary
    assert (summary["consul_pairs"], round(summary["consul_p90_error"], 5)) == (190, 0)


def test_two_matched_hosts_are_too_few_to_judge_and_the_overview_says_so(analyze):
    report = analyze(consul_dump(NAMES[:2], POINTS[:2]))
    assert "covers 2 of the 20 hosts and 1 measured pair, which is too little" in " ".join(
        overview(report).reasons
    )
    assert not report.verdict.from_dump


def test_a_good_dump_of_a_few_hosts_leaves_a_bad_verdict_as_it_was(tmp_path):
    rtt = np.random.default_rng(0).lognormal(3, 1, (60, 60))
    rtt[:12, :12] = from_points(POINTS[:12]) + 3
    (tmp_path / "dump").write_text(json.dumps(consul_dump(NAMES[:12], POINTS[:12])))
    names = [f"node{i}" for i in range(60)]
    plain, report = (
        netsuit.analyze(rtt, names=names, only="grades", consul=dump)
        for dump in (None, tmp_path / "dump")
    )
    assert (report.verdict.level, report.verdict.headline) == ("poor", plain.verdict.headline)
    assert [(use.serf, use.dump) for use in report.verdict.uses] == [(("poor",), ("good",))] * 3
    assert overview(report).grid.columns[1].hint == "your dump, 12 of 60 hosts"
    assert report.actions == plain.actions


def test_picks_that_are_no_better_than_chance_are_called_so(analyze):
    scrambled = np.random.default_rng(1).permutation(POINTS)
    assert (
        "no better than a random pick" in analyze(consul_dump(NAMES, scrambled)).verdict.reasons[1]
    )


def test_a_bad_dump_of_a_few_hosts_is_not_hidden_by_a_good_verdict(analyze):
    found = analyze(consul_dump(NAMES[:12], POINTS[8:])).verdict
    assert found.level == "mixed"
    assert found.headline.endswith("but yours fall short on the hosts of your dump")


@pytest.mark.parametrize(("gaps", "are_choices_graded"), [(0.5, True), (0.9, False)])
def test_gaps_leave_a_dumps_errors_as_measured(tmp_path, gaps, are_choices_graded):
    points = np.random.default_rng(0).random((80, 3)) * 80
    names, said = [f"n{i}" for i in range(80)], from_points(points) + 3
    noise = np.triu(np.random.default_rng(1).normal(0, 0.05, (80, 80)))
    rtt = with_gaps(said * np.exp(noise + noise.T), gaps)
    (tmp_path / "dump").write_text(json.dumps(consul_dump(names, points)))
    report = netsuit.analyze(rtt, names=names, only="consul", consul=tmp_path / "dump")
    errors = np.abs(rtt - said) / np.minimum(rtt, said)
    assert report.summary["consul_median_error"] == pytest.approx(np.nanmedian(errors), rel=1e-4)
    estimate, *choices = report.verdict.uses
    assert estimate.serf == ("good",)
    assert [bool(use.serf) for use in choices] == [are_choices_graded] * 2


def test_no_match_says_why(analyze):
    dump = consul_dump(["a", "b"], POINTS[:2])
    assert "names of Consul's nodes" in analyze(dump).sections["consul"].finding
    check_dump(as_file(dump), netsuit.read(internet(3), names=["a", "b", "c"]).network)
    with pytest.raises(netsuit.InputError, match="matches no pair"):
        check_dump(as_file(dump), netsuit.read(internet(3), names=["a", "c", "d"]).network)


@pytest.mark.parametrize(
    ("dump", "message"),
    [
        pytest.param("{", "not JSON", id="cut"),
        pytest.param("[" * 10**5, "not JSON", id="deep"),
        pytest.param({}, "not a list", id="object"),
        pytest.param([], "ACL token", id="empty"),
        pytest.param([{"Node": "a"}], "Entry 1, Coord", id="no coordinate"),
    ],
)
def test_a_bad_dump_gets_a_message(analyze, dump, message):
    with pytest.raises(netsuit.InputError, match=message):
        analyze(dump)


@pytest.mark.parametrize(
    ("hosts", "nodes", "matches"),
    [
        (["db", "Web", "WEB"], ["DB", "web", "WEB"], {"DB": 0, "WEB": 2}),
        (["db.example.com", "web"], ["db", "web.node.consul"], {"db": 0, "web.node.consul": 1}),
        (["db.eu", "db.us", "web.eu", "10.0.0.1"], ["db", "web.us", "10"], {}),
    ],
)
def test_names_match_only_where_that_is_unambiguous(hosts, nodes, matches):
    assert match_hosts(
        Hosts.named(hosts), read_dump(as_file(consul_dump(nodes, POINTS[: len(nodes)])))
    ) == (matches)


def test_a_borderline_dump_counts_as_the_worse_everywhere(analyze):
    dump = consul_dump(NAMES[:12], POINTS[:12] * 1.1)
    for node in dump:
        node["Coord"]["Height"] *= 1.1
    report = analyze(dump)
    assert report.verdict.uses[0].dump == ("good", "mixed")
    assert report.verdict.level == "mixed"
    assert overview(report).grid.rows[0][1][1].level == "mixed"
    assert "give a rough guide" in report.sections["consul"].finding


def test_errors_at_the_tolerance_are_borderline(tmp_path):
    (tmp_path / "dump").write_text(json.dumps(consul_dump(NAMES, POINTS / 100)))
    rtt = from_points(POINTS) / 100 + 1  # The dump adds 3 ms.
    report = netsuit.analyze(
        rtt, names=NAMES, consul=tmp_path / "dump", only="consul", tolerance_ms=2
    )
    assert report.verdict.uses[0].serf == ("good", "mixed")


@pytest.mark.parametrize(
    ("size", "said"),
    [(10, "no estimate for 100 pairs across segments"), (2, "10 measured pairs, which is too")],
)
def test_pairs_across_segments_are_not_vouched_for(analyze, size, said):
    dump = consul_dump(NAMES, POINTS)
    report = analyze([node | {"Segment": str(at // size)} for at, node in enumerate(dump)])
    assert said in " ".join(report.verdict.reasons)
    assert "Hosts need the names" not in report.sections["consul"].finding
