from dataclasses import replace

import numpy as np
import pytest

import netsuit
from netsuit.evaluation import outcomes
from netsuit.evaluation.grading import grade
from netsuit.evaluation.outcomes import Outcome
from netsuit.evaluation.uses import USES, Scale
from netsuit.methods import vivaldi
from netsuit.network.links import LinkMatrix
from netsuit.report.document.schema import Score, Scorecard, Section
from netsuit.report.pages.overview import overview
from netsuit.report.verdict.verdict import verdict
from tests.needs import ROOT
from tests.networks import as_rtt, everything, from_points, internet, only, with_gaps

LAB = ROOT / "tests/fixtures/lab"
FIGURES = "serf_p90_error", "serf_nearest_p90_ms", "serf_failover_p90_ms"


def judge(rtt, **options):
    return netsuit.analyze(rtt, only="grades", unit="ms", **options)


def figures(rtt, **options):
    summary = judge(rtt, **options).summary
    return np.array([summary[key] for key in FIGURES])


def geometry(hosts, dimension=3):
    return from_points(np.random.default_rng(0).random((hosts, dimension)) * 99)


def noise(hosts):
    return np.triu(np.random.default_rng(0).lognormal(3, 1, (hosts, hosts)), 1)


@pytest.mark.parametrize(("rtt", "level"), [(geometry(60), "good"), (noise(150), "poor")])
def test_each_use_is_graded_for_consul_and_for_the_best_coordinates(rtt, level):
    found = judge(rtt).verdict
    assert [(use.serf, use.coordinates) for use in found.uses] == [((level,), (level,))] * 3
    assert found.level == level


def test_the_verdict_outlives_the_seed_and_the_order_of_hosts():
    rtt, verdicts = internet(50), []
    for seed in range(3):
        order = np.random.default_rng(seed).permutation(50)
        verdicts.append(judge(rtt[np.ix_(order, order)], seed=seed).verdict)
    assert len({each.headline for each in verdicts}) == 1
    for use in zip(*(each.uses for each in verdicts), strict=True):
        assert set.intersection(*(set(each.serf) for each in use))


def test_consuls_figures_are_those_of_every_pair_and_every_candidate():
    rtt, others, runs = internet(60), ~np.eye(60, dtype=bool), []
    for seed in range(40):
        (coordinates,) = vivaldi.simulate(LinkMatrix(rtt), seed, [1000])
        true, said = (each[others].reshape(60, 59) for each in (rtt, everything(coordinates, 60)))
        gaps = np.abs(np.take_along_axis(true, said.argsort(), 1) - np.sort(true))
        errors = np.abs(true - said) / np.minimum(true, said)
        runs.append([np.quantile(each, 0.9) for each in (errors, gaps[:, 0], gaps[:, :5].mean(1))])
    np.testing.assert_allclose(figures(rtt), np.mean(runs, axis=0), rtol=0.12)


def test_a_sample_of_pairs_leaves_every_host_its_candidates(monkeypatch):
    whole = figures(internet(120))
    monkeypatch.setattr(outcomes, "MAX_SCORED_PAIRS", 2000)
    sampled = figures(internet(120))
    np.testing.assert_array_equal(sampled[1:], whole[1:])
    assert sampled[0] == pytest.approx(whole[0], rel=0.1)


@pytest.mark.parametrize("seed", range(2))
def test_gaps_are_extrapolated_to_all_pairs_and_said_to_lean(seed):
    rtt = internet(200, seed)
    report = judge(with_gaps(rtt, 0.85, seed))
    # The measured pairs alone give a quarter less.
    assert report.summary["serf_median_error"] == pytest.approx(
        judge(rtt).summary["serf_median_error"], rel=0.12
    )
    assert "lean low" in report.verdict.reasons[0]


@pytest.mark.parametrize("hosts", [3, 5, 9])
def test_a_small_complete_network_gets_real_grades(hosts):
    assert all(use.serf and use.coordinates for use in judge(internet(hosts)).verdict.uses)
    assert judge(noise(hosts + 3)).verdict.uses[0].level != "good"


@pytest.mark.parametrize(
    ("losses", "expected"),
    [
        ([1.0, 1.1, 0.9], ("good",)),
        ([2.0, 2.01, 1.99], ("good", "mixed")),
        ([1.5, 2.5, 3.5], ("good", "mixed")),
        ([30, 31, 32], ("poor",)),
        ([0, 1, 20], ()),
        ([np.nan] * 3, ()),
    ],
)
def test_a_grade_rests_on_the_spread_over_draws(losses, expected):
    runs = Outcome(np.ones((3, 25, 101)) * np.array(losses)[:, None, None])
    assert grade(runs, "nearest", Scale(mean_ms=100, near_ms=10, tolerance_ms=None)) == expected


def test_a_limit_that_only_extrapolation_crosses_is_borderline():
    measured, expected = (Outcome(np.full((3, 25, 101), ms)) for ms in (8.0, 12.0))
    scale = Scale(mean_ms=100, near_ms=10, tolerance_ms=None)
    assert grade(expected, "nearest", scale) == ("poor",)
    assert grade(expected, "nearest", scale, measured) == ("mixed", "poor")


@pytest.mark.parametrize(
    ("grades", "level", "headline"),
    [
        ("good good good/mixed", "mixed", "but not for ordering failover targets"),
        ("mixed/poor mixed/poor good", "poor", "but not for estimating RTTs or picking"),
        ("mixed/poor mixed/poor mixed", "poor", "will mislead you"),
        ("good good good", "good", "will work"),
        ("- poor -", "poor", "fall short for picking the nearest host; the rest cannot be judged"),
    ],
)
def test_a_borderline_grade_counts_as_the_worse(grades, level, headline):
    grades = [tuple(each.split("/")) * (each != "-") for each in grades.split()]
    scores = [Score(method="", grade=each, median=1, p90=2) for each in grades]
    card = Scorecard(given="", block="", scores=dict(zip(USES, scores, strict=True)))
    summary = {"mean_rtt_ms": 100, "tolerance_ms": None}
    found = verdict({"grades": Section(finding="", summary=summary, scorecards={"serf": card})})
    assert [use.level for use in found.uses] == [(each or ["unknown"])[-1] for each in grades]
    assert found.level == level
    assert headline in found.headline


@pytest.mark.parametrize(("hosts", "gaps"), [(9, 0.5), (60, 0.9), (200, 0.93), (40, 1)])
def test_too_few_pairs_give_no_grade_and_say_how_many_would(hosts, gaps):
    report = judge(with_gaps(geometry(hosts), gaps))
    assert not any(use.serf or use.coordinates for use in report.verdict.uses)
    assert report.verdict.level == "unknown"
    assert report.actions[0].text.startswith(f"Measure each host to {6 if hosts == 9 else 24} ")


def test_pairs_that_nothing_joins_are_not_vouched_for():
    rtt = geometry(60)
    rtt[:30, 30:] = rtt[30:, :30] = np.nan
    assert "2 sets with no measurement between them" in " ".join(judge(rtt).verdict.reasons)


def test_any_choice_of_analyses_gives_the_same_verdict():
    rtt = internet(30)
    assert netsuit.analyze(rtt, only="suitability").verdict == judge(rtt).verdict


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


@pytest.mark.parametrize("rtt", [as_rtt(np.ones((12, 12))), noise(40) / 1e5])
def test_a_choice_hardly_matters_where_a_random_pick_is_as_good(rtt):
    report = judge(rtt)
    _, nearest, failover = report.verdict.uses
    assert nearest.serf == failover.serf == ("good",)
    assert report.verdict.headline.endswith("and the choice of host hardly matters")
    assert overview(report).grid.rows[1][1][0].grade == "Hardly matters"
    assert ("not made for RTTs under" in " ".join(report.verdict.reasons)) == (np.nanmax(rtt) < 1)


def test_a_random_pick_loses_what_the_average_partner_does():
    rtt = internet(80)
    report = judge(rtt)
    losses = (rtt - np.nanmin(rtt, axis=1, keepdims=True))[rtt > 0]
    random = report.sections["grades"].scorecards["random"].scores["nearest"]
    assert random.p90 == pytest.approx(np.quantile(losses, 0.9), rel=0.05)
    assert "random" not in " ".join(report.verdict.reasons)
    assert not any(use.hardly_matters for use in report.verdict.uses)


def test_a_real_dump_is_the_one_graded_and_its_offset_is_explained():
    report = netsuit.analyze(
        sorted(LAB.glob("fping/*")),
        hosts=LAB / "names.csv",
        consul=LAB / "coordinate-nodes.json",
        only="consul",
    )
    assert [use.serf for use in report.verdict.uses] == [("poor",), ("good",), ("good",)]
    assert report.verdict.headline.startswith("Your Consul coordinates misjudge RTTs, and the")
    assert "about 0.348\N{NO-BREAK SPACE}ms too long" in report.verdict.reasons[1]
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


def test_one_gap_among_five_hosts_is_counted():
    rtt = internet(5)
    rtt[0, 1] = rtt[1, 0] = np.nan
    assert "only 9 of the 10 pairs were measured" in judge(rtt).verdict.reasons[0]


def test_hosts_that_were_hardly_measured_are_not_vouched_for():
    in_mesh, is_hub = np.arange(60) < 32, np.arange(60) == 0
    rtt = only(geometry(60), in_mesh[:, None] & in_mesh | is_hub[:, None] | is_hub)
    assert "One host in ten has at most 1 measured pair," in " ".join(judge(rtt).verdict.reasons)


def test_rtts_that_consul_ignores_are_named_and_no_idle_probing_is_advised():
    report = judge(internet(30) * 1e4, max_rtt=1e9)
    assert "Consul ignores RTTs over 10" in " ".join(report.verdict.reasons)
    assert not report.actions


def test_grades_of_format_2_are_described_as_they_were_reached():
    report = netsuit.analyze(internet(30), only="methods")
    assert "harder test" in overview(report).panels[-1].card.finding
    untested = {"serf_nearest_grade": "good", "serf_nearest_p90_ms": None}
    stored = {
        key: section.model_copy(update={"format": 2, "summary": section.summary | untested})
        for key, section in report.sections.items()
    }
    older = replace(report, sections=stored, verdict=verdict(stored))
    assert "harder test" not in overview(older).panels[-1].card.finding
    assert "so alike" in older.verdict.uses[1].answer
