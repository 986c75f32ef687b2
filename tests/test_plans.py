"""Plans of probes, as users ask for them."""

from collections import Counter

import numpy as np
import pytest

import netsuit
from tests.test_cli import run


@pytest.mark.parametrize("hosts", [2, 3, 4, 9, 10, 41, 200])
@pytest.mark.parametrize("probes", [1, 4, 20])
def test_a_first_plan_is_balanced_and_joins_all_hosts(hosts, probes):
    names = [f"h{host}" for host in range(hosts)]
    plan, each = netsuit.plan(names=names, probes=probes, seed=hosts), min(probes, hosts - 1)
    for ends in zip(*plan, strict=True):
        assert Counter(ends) == dict.fromkeys(names, each)
    assert len(set(plan)) == len(plan)
    assert len({frozenset(probe) for probe in plan}) == min(len(plan), hosts * (hosts - 1) // 2)
    reached = {names[0]}
    for _ in names:
        reached |= {target for source, target in plan if source in reached}
    assert reached == set(names)


@pytest.mark.parametrize(
    "listing",
    [
        "oslo\nparis\nrome\n",
        "\ufeff# hosts\r\noslo\r\n\r\nparis\r\nrome\r\noslo",
        "region,host\nn,oslo\nw,paris\nw,rome\n",
    ],
)
def test_a_list_of_hosts_gives_rows_that_a_shell_reads(tmp_path, listing):
    (path := tmp_path / "hosts.txt").write_text(listing, newline="")
    result = run("plan", path, "--probes", 1)
    header, *rows = result.stdout_bytes.decode().removesuffix("\n").split("\n")
    assert header == "source,target"
    assert sorted(",".join(rows).split(",")) == sorted(["oslo", "paris", "rome"] * 2)
    assert run("plan", "--hosts", path, "--probes", 1).stdout == result.stdout
    assert "needs measurements" in run("plan", path, "--goal", "nearest").stderr


@pytest.fixture(scope="module")
def world():
    names, rtt = netsuit.generate(kind="internet", hosts=200, seed=3)
    known = np.triu(np.random.default_rng(0).random(rtt.shape) < 0.12, 1)
    return list(names), np.where(rtt > 0, rtt, np.nan), known | known.T


def planned(world, goal):
    names, rtt, known = world
    chosen = np.zeros(rtt.shape, int)
    for probe in netsuit.plan(np.where(known, rtt, np.nan), names=names, goal=goal, probes=4):
        chosen[tuple(map(names.index, probe))] += 1
    return chosen


@pytest.mark.parametrize("goal", ["accuracy", "nearest"])
def test_a_further_plan_keeps_to_its_budget_and_to_gaps(world, goal):
    chosen = planned(world, goal)
    assert chosen.sum(axis=1).max() == 4
    assert chosen.sum() > 0.85 * 4 * len(chosen)
    assert (chosen + chosen.T + world[2] + np.eye(len(chosen))).max() == 1


def test_the_plan_finds_nearer_hosts_than_vivaldi_does(world):
    _, rtt, known = world

    def loss(chosen):
        return np.mean(
            np.nanmin(np.where(known | chosen | chosen.T, rtt, np.nan), 1) - np.nanmin(rtt, 1)
        )

    estimates = netsuit.predict(np.where(known, rtt, np.nan), method="vivaldi").rtt
    ranks = np.where(known | np.isnan(rtt), np.inf, estimates).argsort(axis=1).argsort(axis=1)
    assert loss(planned(world, "nearest") > 0) < loss(ranks < 4)


def test_only_hosts_that_sent_pings_are_asked_to(tmp_path, world):
    names, rtt, _ = world
    rows = (
        f"{names[i]},{names[j]},{rtt[i, j]}\n"
        for i in range(10)
        for j in range(10, 60)
        if (i + j) % 3
    )
    (path := tmp_path / "probers.csv").write_text("source,target,rtt_ms\n" + "".join(rows))
    for goal in "accuracy", "nearest":
        sources = {probe.source for probe in netsuit.plan(path, goal=goal)}
        assert set() < sources <= set(names[:10])


def test_a_complete_network_needs_no_plan(world):
    with pytest.raises(netsuit.InputError, match="nothing to plan"):
        netsuit.plan(world[1][:10, :10])
