import json
import re

import numpy as np
import pytest

import netsuit
from netsuit import pipeline
from netsuit.network.options import Options
from netsuit.numerics import spectrum
from netsuit.report.document.schema import Heatmap, Plot, Section, Table
from netsuit.report.exports import formats
from netsuit.report.pages import display
from netsuit.report.registry import ANALYSES, merged, plan
from netsuit.studies.methods import Scope
from tests.networks import as_rtt, from_points, internet, with_gaps


def star():
    rtt = np.full((14, 14), np.nan)
    rtt[0, 1:] = rtt[1:, 0] = np.arange(1, 14)
    return rtt


def islands():
    rtt = internet(24)
    rtt[:12, 12:] = rtt[12:, :12] = np.nan
    return rtt


def couples():
    return as_rtt(np.kron(np.diag([5, 7, 9, 30]), np.ones((2, 2))))


AWKWARD = {
    "three hosts": internet(3),
    "four hosts": internet(4),
    "nine hosts": internet(9),
    "cloud table": internet(13),
    "all equal": as_rtt(np.full((12, 12), 5)),
    "a line": from_points(np.arange(15.0)[:, None]),
    "a ring": with_gaps(internet(30), 1),
    "a star": star(),
    "two islands": islands(),
    "couples": couples(),
    "sparse": with_gaps(internet(70), 0.85),
    "nanoseconds": internet(20) * 1e-6,
}


@pytest.mark.parametrize("name", AWKWARD)
def test_any_network_gives_a_whole_report_that_reads_well(name):
    report = netsuit.analyze(AWKWARD[name], unit="ms")

    assert list(report.sections) == [analysis.key for analysis in plan()]
    sentences = [report.verdict.headline, *report.verdict.reasons]
    sentences += [use.answer for use in report.verdict.uses]
    for section in report.sections.values():
        stored = Section.model_validate_json(section.model_dump_json())
        assert stored == section
        shown = display.show(stored.preview(), report.naming)
        sentences += [shown.finding, *(card.finding for card in shown.cards)]
        for block in stored.blocks:
            if isinstance(block, Plot | Heatmap):
                assert report.figure(block.key).data
            if isinstance(block, Table | Plot | Heatmap):
                assert formats.block_csv(block, report.naming)
    assert [s for s in sentences if re.search(r"\b(nan|inf|None)\b|[{}]|(?<!\d)–", s)] == []
    assert json.loads(report.to_json())["summary"] == report.summary


@pytest.mark.parametrize(
    "options",
    [
        {"dimension": 1, "clusters": 50, "landmarks": 2, "lat_sample": 1},
        {"dimension": 32, "clusters": 2, "landmarks": 200, "lat_sample": 1000},
        {"landmark_strategy": "per-cluster"},
        {"landmark_strategy": "proportional"},
        {"landmark_strategy": "weighted"},
    ],
)
def test_options_at_their_limits_adapt_to_the_network(options):
    summary = netsuit.analyze(internet(16), **options).summary
    assert summary["dimension"] < 16
    assert 2 <= summary["landmarks"] <= 16


def test_the_same_seed_gives_the_same_report_and_another_does_not():
    first, again, other = (netsuit.analyze(internet(40), seed=seed).to_json() for seed in (1, 1, 2))
    assert first == again
    assert json.loads(first)["summary"] != json.loads(other)["summary"]


def test_only_gives_the_wanted_sections_unchanged():
    whole, part = (netsuit.analyze(internet(30), only=only) for only in (None, "lat"))
    assert part.sections == {key: whole.sections[key] for key in ("grades", "lat")}


def test_the_keys_of_blocks_and_figures_are_unique():
    report = netsuit.analyze(internet(40))
    names = [name for section in report.sections.values() for name in section.summary]
    assert len(set(names)) == len(names)
    assert merged({"a": {"n": 1}, "b": {"n": 2}}) == {"n": 1, "b.n": 2}
    keys = [block.key for section in report.sections.values() for block in section.blocks]
    assert len({*keys, *ANALYSES}) == len(keys) + len(ANALYSES)


@pytest.mark.parametrize("only", ["suitability", "suitability,embedding"])
def test_the_verdict_tells_a_geometry_from_noise(only):
    rng = np.random.default_rng(0)
    noise = np.triu(rng.lognormal(3, 1, (60, 60)), 1)
    assert netsuit.analyze(from_points(rng.random((60, 3)) * 99), only=only).verdict.level == "good"
    assert netsuit.analyze(noise, only=only).verdict.level == "poor"


def test_a_close_fit_to_very_few_pairs_is_no_verdict():
    assert netsuit.analyze(AWKWARD["a ring"], only="embedding").verdict.level == "unknown"


def test_bands_follow_the_scale_of_the_network():
    internet_bands, lan_bands = (
        netsuit.analyze(internet(60) * scale, only="suitability", unit="ms").table("tiv-bands")
        for scale in (1, 0.001)
    )
    assert "25–50" in internet_bands["RTT of the pair"]
    assert "0.025–0.05" in lan_bands["RTT of the pair"]
    assert internet_bands["Triangles that violate (fraction)"][0] > 0


@pytest.mark.parametrize("bad", [{"only": "nope"}, {"dimension": 0}, {"colour": 1}, {"unit": "h"}])
def test_bad_options_are_input_errors(bad):
    with pytest.raises(netsuit.InputError, match=r"nope|dimension|colour|unit"):
        netsuit.analyze(internet(5), **bad)


def test_side_by_side_the_analyses_give_what_they_give_in_turn(monkeypatch):
    rtt = with_gaps(internet(40), 0.2)
    together = netsuit.analyze(rtt).to_json()
    monkeypatch.setattr(pipeline, "SIDE_BY_SIDE_HOSTS", 0)
    assert netsuit.analyze(rtt).to_json() == together


def test_a_failure_reaches_the_caller_past_the_analyses_that_wait_for_it():
    def progress(analysis, *_):
        if analysis.key == "clustering":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        netsuit.analyze(internet(20), progress=progress)


@pytest.mark.parametrize(
    ("hosts", "options", "expected"),
    [
        (300, {}, Scope(slow_rivals=True, curves=True, draws=3)),
        (300, {"draws": 2}, Scope(slow_rivals=True, curves=True, draws=2)),
        (600, {}, Scope(slow_rivals=True, curves=True, draws=1)),
        (600, {"draws": 20}, Scope(slow_rivals=True, curves=True, draws=12)),
        (2000, {}, Scope(slow_rivals=True, curves=False, draws=1)),
        (2000, {"draw_hosts": 2000}, Scope(slow_rivals=True, curves=True, draws=3)),
        (10_000, {}, Scope(slow_rivals=False, curves=False, draws=1)),
    ],
)
def test_draws_too_sparse_to_sample_share_a_budget_of_work(hosts, options, expected):
    assert Scope.of(hosts, Options(**options)) == expected


def test_an_estimated_share_is_labelled_wherever_it_is_shown(monkeypatch):
    only = "suitability,tiv-free,locality"
    exact = netsuit.analyze(internet(150), only=only)
    monkeypatch.setattr(spectrum, "EXACT_HOSTS", 100)
    rough = netsuit.analyze(internet(150), only=only)

    miss = abs(rough.summary["negative_share"] - exact.summary["negative_share"])
    assert miss <= rough.summary["negative_share_error"]
    assert "negative_share_error" not in exact.summary
    for key in "suitability", "tiv-free":
        assert "(estimated, ±" in rough.sections[key].model_dump_json()
        assert "(estimated, ±" not in exact.sections[key].model_dump_json()
    assert rough.sections["locality"].finding == exact.sections["locality"].finding


def test_analyses_go_on_from_those_of_a_release_that_left_no_scores(monkeypatch):
    expected, run = netsuit.analyze(internet(30), only="lat,positions").to_json(), pipeline.run

    def as_before(analysis, context):
        result = run(analysis, context)
        kept = {k: a for k, a in result.arrays.items() if not k.startswith(("score-", "lat-"))}
        return pipeline.Result(result.section, kept)

    monkeypatch.setattr(pipeline, "run", as_before)
    assert netsuit.analyze(internet(30), only="lat,positions").to_json() == expected
