import json
from functools import partial
from itertools import combinations, count

import numpy as np
import pandas as pd
import pytest

import netsuit
from netsuit.network import placement
from netsuit.numerics.placement import cover
from tests.networks import csv_bytes, from_points, internet, with_gaps
from tests.test_cli import run

NAMES = [f"h{host}" for host in range(14)]
RTT = internet(14)
FULL = np.nan_to_num(RTT)


def place(rtt=RTT, **question):
    return netsuit.place(rtt, names=NAMES[: len(rtt)], unit="ms", **question)


def numbers(names):
    return sorted(map(NAMES.index, names))


def mean(sites):
    return FULL[list(sites)].min(axis=0).mean()


@pytest.fixture
def files(tmp_path):
    """RTTs, and hosts in the groups g0 to g3."""
    (tmp_path / "rtt.csv").write_bytes(csv_bytes(14, names=NAMES))
    groups = "".join(f"{name},g{host % 4}\n" for host, name in enumerate(NAMES))
    (tmp_path / "hosts.csv").write_text(f"host,region\n{groups}")
    return {"data": tmp_path / "rtt.csv", "hosts": tmp_path / "hosts.csv"}


def test_the_answer_its_runner_up_the_curve_and_each_loss_are_those_of_brute_force():
    placed = place(sites=3)
    best, second = sorted(map(mean, combinations(range(14), 3)))[:2]
    assert placed.summary["mean_ms"] == pytest.approx(best) == mean(numbers(placed.sites))
    assert placed.summary["optimal"]
    table = placed.report.table
    assert table("sites-runners-up")["Mean RTT (ms)"][1] == pytest.approx(second, 1e-5)
    curve = [min(map(mean, combinations(range(14), count))) for count in range(1, 6)]
    assert table("sites-curve")["Mean RTT (ms)"][:5] == pytest.approx(curve, 1e-5)
    left = [mean(numbers({*placed.sites} - {lost})) for lost in table("sites-losses")["Lost"]]
    assert table("sites-losses")["Mean RTT of all (ms)"] == pytest.approx(left, 1e-5)


@pytest.mark.parametrize("within", [25, 60, 90])
def test_a_target_is_met_as_by_brute_force(within):
    def share(sites):
        return (FULL[list(sites)].min(axis=0) <= within).mean()

    best = {count: max(map(share, combinations(range(14), count))) for count in range(1, 15)}
    placed = place(within=within, share=0.85)
    assert len(placed.sites) == min(count for count in best if best[count] >= 0.85)
    assert placed.summary["share_within"] == pytest.approx(share(numbers(placed.sites)))
    assert placed.summary["optimal"]
    assert (
        "fewest sites that bring 85% of the clients" in placed.report.block("sites-chosen").finding
    )
    placed = place(within=within, sites=2, current="h0")
    assert placed.summary["share_within"] == pytest.approx(best[2])
    assert placed.summary["share_current"] == pytest.approx(share([0]))
    beyond = np.flatnonzero(FULL[numbers(placed.sites)].min(axis=0) > within).tolist()
    assert numbers(placed.report.table("sites-left-out")["Client"]) == beyond
    assert placed.report.block("sites-curve").series[0].y[:3] == pytest.approx(
        [best[1], best[2], best[3]], 1e-5
    )


def test_a_target_is_put_in_terms_of_the_question():
    weighted = place(within=25, share=0.5, clients={"h0": 9, "h1": 1, "h2": 1})
    assert "of the clients' weight is within" in weighted.finding
    kept = place(within=1000, keep="h0,h1")
    assert "No fewer than these 2 meet the target under your constraints" in kept.finding


@pytest.mark.parametrize("within", [25, 60])
def test_runners_up_for_the_fewest_sites_meet_the_target(within):
    block = place(within=within, share=0.85).report.block("sites-runners-up")
    assert block.finding == "No other choice was found." or max(block.columns[1].values) <= 0.15


def test_ignoring_failures_lifts_the_limit_on_a_group(files):
    def write(sites):
        return min(FULL[a].mean() + np.sort(FULL[a, list(sites)])[1] for a in sites)

    best = min(combinations(range(14), 3), key=write)
    groups = "".join(f"{name},g{host * (host not in best)}\n" for host, name in enumerate(NAMES))
    files["hosts"].write_text(f"host,region\n{groups}")
    report = netsuit.place(**files, replicas=3, survive="group").report
    assert report.table("replicas-reckless")["Normally (ms)"][1] == pytest.approx(write(best), 1e-4)
    assert "lose its majority" in report.block("replicas-reckless").finding


def test_a_chosen_host_with_few_measurements_is_pointed_out():
    rtt = RTT.copy()
    rtt[0, 3:] = rtt[3:, 0] = np.nan
    assert "few RTTs of h0 were measured" in place(rtt, sites=14).finding
    assert "Beware" not in place(rtt, sites=14, keep="h0").finding


def test_a_target_that_no_choice_meets_is_refused():
    with pytest.raises(netsuit.InputError, match="Even with a site at every candidate"):
        place(within=1, candidates=NAMES[:3])


def test_replicas_outlast_the_loss_of_a_group_as_by_brute_force(files):
    def write(leader, alive):
        return FULL[leader].mean() + sorted(FULL[leader, alive])[2]

    def after_loss(sites):
        rests = [[s for s in sites if s % 4 != lost % 4] for lost in sites]
        return max(min(write(s, rest) for s in rest) if rest[2:] else np.inf for rest in rests)

    placed = netsuit.place(**files, replicas=5, survive="group", current="h0,h4,h8")
    sites = numbers(placed.sites)
    assert placed.summary["after_loss_ms"] == pytest.approx(
        min(map(after_loss, combinations(range(14), 5))), 1e-4
    )
    assert placed.summary["worst_leader_ms"] == pytest.approx(
        max(write(s, sites) for s in sites), 1e-4
    )
    assert f"move the leader to {placed.leader}:" in placed.finding
    assert sorted(placed.report.table("replicas-losses")["Lost"]) == sorted(
        {f"g{s % 4}" for s in sites}
    )
    assert "can leave no majority" in placed.report.block("replicas-current").finding
    with pytest.raises(
        netsuit.InputError, match=r"can spare 2 in a group.*2 groups then hold only 4"
    ):
        netsuit.place(**files, replicas=5, survive="group", candidates="g0,g1")


@pytest.mark.parametrize("question", [{"sites": 3}, {"replicas": 3}, {"within": 60, "share": 0.7}])
def test_every_table_marks_its_estimates(question):
    placed = place(with_gaps(RTT, 0.4), current=NAMES[:3], **question)
    for block in placed.report.sections[placed.key].blocks:
        if block.type == "table" and not block.key.endswith("pings"):
            assert any(column.label.startswith("Basis") for column in block.columns), block.key


def test_without_a_time_limit_no_search_looks_at_the_clock(monkeypatch):
    questions = {"sites": 4, "objective": "worst"}, {"within": 40}, {"replicas": 5}
    calm = [place(**question).to_json() for question in questions]
    monkeypatch.setattr("time.monotonic", partial(next, count(step=1000.0)))
    assert [place(**question).to_json() for question in questions] == calm


def test_todays_sites_are_scored_and_need_not_be_candidates():
    placed = place(sites=2, current="h0,h1", candidates=NAMES[2:])
    move = min(mean([stays, new]) for stays in (0, 1) for new in range(2, 14))
    costs = placed.report.table("sites-current")["Mean RTT (ms)"]
    assert costs[1:] == pytest.approx([mean([0, 1]), move], 1e-5)
    assert not {"h0", "h1"} & {*placed.sites}


def test_groups_weights_keep_and_spread_reach_the_search(files):
    placed = netsuit.place(**files, sites=3, clients="g0=3,h1=1", keep="H5", spread=True)
    weights = np.array([0.75 * (host % 4 == 0) + (host == 1) for host in range(14)]) / 4
    allowed = [s for s in combinations(range(14), 3) if 5 in s and len({h % 4 for h in s}) == 3]
    best = min(FULL[list(sites)].min(axis=0) @ weights for sites in allowed)
    assert tuple(numbers(placed.sites)) in allowed
    assert placed.summary["mean_ms"] == pytest.approx(best, 1e-4)


@pytest.mark.parametrize(
    "text",
    [
        "host,weight\nh1,3\nh2,1\n",
        "\ufeffClient;Weight\r\nh1;0.75\r\nh2;0.25\r\nh3;0\r\n",
        "h1\t3\nh2\t1",
        "weight,host,note\n3,h1,a\n1,h2,b\n",
        "region,host,weight\nh5,h1,3\nh6,h2,1\n",
        "site,name,client,weight\nh5,h7,h1,3\nh6,h8,h2,1\n",
        "requests,host\n3,h1\n1,h2\n",
        '{"h1": 1.5, "h2": 0.5}',
    ],
)
def test_a_file_of_clients_as_people_save_it(tmp_path, text):
    (tmp_path / "clients.csv").write_text(text)
    placed = place(sites=1, clients=tmp_path / "clients.csv")
    assert placed.summary["mean_ms"] == pytest.approx((FULL[:, [1, 2]] @ [0.75, 0.25]).min())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("host,weight\nh1,3\n\nh99,1\n,2\n", "clients.csv, row 4: No host.* row 5: It names no"),
        ("from,to,weight\nh1,h2,3\n", "clients.csv: List one host"),
        ("host,hits,misses\nh1,2,3\n", "clients.csv: List one host"),
        ("weight\n", "clients.csv: List one host"),
    ],
)
def test_a_file_of_clients_is_refused_by_its_name_and_row(tmp_path, text, message):
    (tmp_path / "clients.csv").write_text(text)
    with pytest.raises(netsuit.InputError, match=message):
        place(sites=1, clients=tmp_path / "clients.csv")


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({}, "either sites or replicas"),
        ({"replicas": 2}, "replicas: .* 3"),
        ({"replicas": 3, "objective": "worst"}, "for sites alone"),
        ({"sites": 15}, "candidates: 15 sites .* there are 14"),
        ({"sites": 1, "keep": "h1,h2"}, "keep: That is 2 hosts"),
        ({"sites": 5, "spread": True}, "spread: 5 sites .* in 4"),
        ({"sites": 2, "spread": True, "keep": "h0,h4"}, "spread: It allows one in “g0”"),
        ({"sites": 2, "spread": True, "hosts": None}, "spread: The hosts have no groups"),
        ({"sites": 2, "clients": "h133"}, "clients: No host .* “h133”. Did you mean “h13”"),
        ({"sites": 2, "clients": {"h1": "1,5"}}, "clients: The weight of “h1” is “1,5”"),
        ({"sites": 2, "clients": {"h1": 0}}, "clients: Name at least one"),
        ({"replicas": 3, "current": "h1"}, "current: Give 3 to 15"),
    ],
)
def test_an_impossible_question_is_refused_by_its_constraint(files, question, message):
    with pytest.raises(netsuit.InputError, match=message):
        netsuit.place(**files | question)


def test_too_many_pairs_are_refused_with_advice(monkeypatch):
    monkeypatch.setattr(placement, "MAX_PLACEMENT_PAIRS", 100)
    with pytest.raises(netsuit.InputError, match=r"need 196 RTTs.*Name fewer candidates"):
        place(sites=2)
    assert place(sites=2, candidates=NAMES[:7]).summary["optimal"]


@pytest.mark.parametrize("objective", ["mean", "worst"])
def test_no_client_is_placed_across_islands(objective):
    east = np.arange(14) < 11
    rtt = np.where(east[:, None] == east, RTT, np.nan)
    placed = place(rtt, sites=2, objective=objective, clients={"h0": 1e6, "h9": 1e6, "h12": 1})
    assert sorted(east[numbers(placed.sites)]) == [False, True]
    assert "no site of which anything is known" in placed.report.block("sites-losses").finding
    assert placed.report.table("sites-curve")["Sites"][0] == 2
    for question in ({"sites": 1}, {"replicas": 3}, {"sites": 2, "candidates": "h0,h1"}):
        with pytest.raises(netsuit.InputError, match="measurement"):
            place(rtt, **question)


@pytest.mark.parametrize("by_highs", [False, True])
def test_a_target_leaves_no_island_without_a_site(monkeypatch, by_highs):
    def share(sites):
        served = np.fmin.reduce((rtt * (1 - np.eye(14)))[list(sites)])
        return 0 if np.isnan(served).any() else (served <= 25).mean()

    monkeypatch.setattr(cover, "FIRST_PART" if by_highs else "PAIR_WORK", 0 if by_highs else np.inf)
    rtt = FULL.copy()
    rtt[:12, 12:] = rtt[12:, :12] = np.nan
    rtt[12, 13] = rtt[13, 12] = 100
    best = {count: max(map(share, combinations(range(14), count))) for count in range(1, 9)}
    assert place(rtt, within=25, sites=2).summary["share_within"] == pytest.approx(best[2])
    fewest = place(rtt, within=25, share=0.4)
    assert len(fewest.sites) == min(count for count in best if best[count] >= 0.4)
    assert fewest.summary["optimal"]


def test_a_rectangle_is_clients_by_servers():
    frame = pd.DataFrame(FULL[4:, :4], index=NAMES[4:], columns=NAMES[:4])
    placed = netsuit.place(frame, unit="ms", sites=2)
    best = min(FULL[4:, sites].min(axis=1).mean() for sites in combinations(range(4), 2))
    assert placed.summary["low_ms"] == placed.summary["high_ms"] == pytest.approx(best)
    turned = netsuit.place(frame, unit="ms", sites=1, candidates=NAMES[4:])
    assert turned.summary["mean_ms"] == pytest.approx(FULL[4:, :4].mean(axis=1).min())


@pytest.mark.parametrize(
    "question", [{"sites": 2}, {"sites": 2, "objective": "worst"}, {"replicas": 3}]
)
def test_gaps_give_a_range_and_pings_of_unmeasured_pairs(question):
    rtt = with_gaps(RTT, 0.6)
    placed = place(rtt, **question)
    figures = placed.summary
    assert figures["low_ms"] <= figures["lower_bound_ms"] <= figures["high_ms"]
    assert figures["low_ms"] < figures["high_ms"]
    pings = placed.report.table(f"{placed.key}-pings")
    pairs = {tuple(numbers(pair)) for pair in zip(pings["From"], pings["To"], strict=True)}
    assert len(pairs) == len(pings["From"]) > 0
    assert all(np.isnan(rtt[pair]) for pair in pairs)
    if placed.key == "sites":
        clients = placed.report.table("sites-clients")
        for *pair, basis in zip(clients["Client"], clients["Site"], clients["Basis"], strict=True):
            gap = pair[0] != pair[1] and np.isnan(rtt[tuple(numbers(pair))])
            assert (basis == "estimated") == gap


def test_replicas_that_share_a_site_are_pointed_out():
    placed = place(from_points([[0], [0.5], [1], [40], [90]]), replicas=3)
    assert numbers(placed.sites) == [0, 1, 2]
    assert "probably share a site" in placed.finding
    assert {*placed.report.table("replicas-losses")["Majority without its site"]} == {"lost"}


def test_ignoring_failures_has_its_gain_and_its_risk():
    # The pair at 0 and 3 writes in 3 ms, but is 50 ms from any third. The trio needs 10 or 20.
    rtt = from_points([[0], [3], [100], [110], [120], [53]])
    placed = place(rtt, replicas=3, clients="h0,h4")
    table = placed.report.table("replicas-reckless")
    assert (placed.summary["after_loss_ms"], placed.summary["write_ms"]) == (80, 70)
    assert table["Normally (ms)"] == [70, 63]
    assert table["After the worst loss (ms)"] == [80, 113]


def test_an_answer_cut_short_gives_its_gap_and_is_not_called_optimal():
    rtt = np.random.default_rng(0).uniform(10, 100, (120, 120))
    placed = netsuit.place(rtt, unit="ms", sites=12, time_limit=0.001)
    assert not placed.summary["optimal"]
    assert 0 < placed.summary["lower_bound_ms"] < placed.summary["mean_ms"]
    assert "unproved" in placed.finding


@pytest.mark.parametrize(
    "question", [{"sites": 1}, {"sites": 3}, {"sites": 3, "objective": "worst"}, {"replicas": 3}]
)
def test_three_hosts_at_equal_distances(question):
    assert place(np.full((3, 3), 5.0), **question).summary["optimal"]


def test_the_command_prints_the_answer_and_keeps_its_inputs(files, tmp_path):
    (clients := tmp_path / "clients.csv").write_text("h1,3\nh2,1\n")
    question = "place", files["data"], "--hosts", files["hosts"], "--clients", clients, "--spread"
    result = run(*question, "--replicas", 3, "--json", "-")
    answer = json.loads(result.stdout)
    assert answer["leader"] == answer["sites"][0]
    assert len({host % 4 for host in numbers(answer["sites"])}) == 3
    assert "If a replica is lost" in result.stderr
    assert run(*question, "--sites", 1, "--json", clients).exit_code == 2
    assert clients.read_text() == "h1,3\nh2,1\n"
