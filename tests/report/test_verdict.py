import numpy as np
import pytest

import netsuit
from netsuit.evaluation.grading import grade, is_settled
from netsuit.evaluation.outcomes import Outcome
from netsuit.evaluation.uses import Scale
from tests.needs import ROOT
from tests.networks import as_rtt, from_points, internet, only, with_gaps

LAB = ROOT / "tests/fixtures/lab"


def judge(rtt, **options):
    return netsuit.analyze(rtt, only="grades", unit="ms", **options)


def geometry(hosts, dimension=3):
    return from_points(np.random.default_rng(0).random((hosts, dimension)) * 99)


def noise(hosts):
    return np.triu(np.random.default_rng(0).lognormal(3, 1, (hosts, hosts)), 1)


@pytest.mark.parametrize(("rtt", "level"), [(geometry(60), "good"), (noise(60), "poor")])
def test_each_use_is_graded_for_consul_and_for_the_best_coordinates(rtt, level):
    verdict = judge(rtt).verdict
    assert [(use.serf, use.coordinates) for use in verdict.uses] == [((level,), (level,))] * 3
    assert verdict.level == level


def test_the_verdict_outlives_the_seed_and_the_order_of_hosts():
    rtt, verdicts = internet(50), []
    for seed in range(3):
        order = np.random.default_rng(seed).permutation(50)
        verdicts.append(judge(rtt[np.ix_(order, order)], seed=seed).verdict)
    assert len({verdict.headline for verdict in verdicts}) == 1
    for use in zip(*(verdict.uses for verdict in verdicts), strict=True):
        assert set.intersection(*(set(each.serf) for each in use))


@pytest.mark.parametrize(
    ("losses", "expected", "settled"),
    [
        ([1.0, 1.1, 0.9], ("good",), True),
        ([2.0, 2.01, 1.99], ("good", "mixed"), True),
        ([1.5, 2.5, 3.5], ("good", "mixed"), False),
        ([30, 31, 32], ("poor",), True),
        ([0, 1, 20], (), False),
        ([np.nan] * 3, (), True),
    ],
)
def test_a_grade_rests_on_the_spread_over_draws(losses, expected, settled):
    runs = Outcome(np.ones((3, 25, 101)) * np.array(losses)[:, None, None])
    scale = Scale(mean_ms=100, near_ms=10, tolerance_ms=None)
    assert grade(runs, "nearest", scale) == expected
    assert is_settled(runs, "nearest", scale) == settled


@pytest.mark.parametrize(("hosts", "gaps"), [(9, 0), (13, 0), (60, 0.9), (200, 0.93), (40, 1)])
def test_a_geometry_is_not_blamed_for_too_few_pairs(hosts, gaps):
    report = judge(with_gaps(geometry(hosts), gaps))
    assert {use.level for use in report.verdict.uses} <= {"good", "unknown"}
    if report.verdict.level == "unknown":
        assert ("few hosts" in report.verdict.headline) == (not gaps)
        assert report.actions[0].text.startswith("Measure each" if gaps else "With so few hosts")


def test_landmark_methods_compete_on_landmark_rows():
    is_landmark = np.arange(120) < 20
    rows = only(geometry(120), is_landmark[:, None] | is_landmark)
    board = netsuit.analyze(rows, only="methods").table("leaderboard")
    assert dict(zip(board["Method"], board["Median error (fraction)"], strict=True))["GNP"] < 0.02


def test_a_loss_counts_only_above_the_floor_or_the_tolerance():
    def levels(rtt, **options):
        return [use.level for use in judge(rtt, **options).verdict.uses]

    assert levels(noise(40) / 1000)[1:] == ["good", "good"]
    assert levels(noise(40) / 1000, tolerance_ms=0.001) == ["poor"] * 3
    assert levels(noise(40), tolerance_ms=500) == ["good"] * 3


def test_equal_rtts_cost_nothing_whatever_is_picked():
    _, nearest, failover = judge(as_rtt(np.ones((12, 12)))).verdict.uses
    assert nearest.serf == failover.serf == ("good",)


def test_a_real_dump_is_the_one_graded_and_its_offset_is_explained():
    report = netsuit.analyze(
        sorted(LAB.glob("fping/*")),
        hosts=LAB / "names.csv",
        consul=LAB / "coordinate-nodes.json",
        only="consul",
    )
    assert [use.serf for use in report.verdict.uses] == [("poor",), ("good",), ("good",)]
    assert report.verdict.headline.startswith("Your Consul coordinates are good for picking")
    assert "about 0.348\N{NO-BREAK SPACE}ms too long" in report.verdict.reasons[0]
    assert [action.section for action in report.actions] == ["consul"]


def test_actions_come_in_order_of_gain_and_point_at_evidence():
    rtt = internet(60)
    rtt[7, 30:50] = rtt[30:50, 7] = 900
    report = netsuit.analyze(rtt, only="methods,hurting")
    texts = [action.text for action in report.actions]
    assert [text.split()[0] for text in texts].index("Check") < len(texts) - 1 <= 4
    assert any(text.startswith("Check Host 8:") for text in texts)
    assert texts[-1].startswith("Relay Host 8 to ")
    for action in report.actions:
        assert report.sections[action.section].block(action.block)
