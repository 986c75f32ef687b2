"""Whatever the overview states stands, in the same words, in the block that it links to."""

import json
import re

import numpy as np
import pytest

import netsuit
from netsuit.report.pages import display
from netsuit.report.pages.overview import overview
from tests.needs import ROOT, need_shared
from tests.networks import as_rtt, consul_dump, internet, with_gaps

LAB = ROOT / "tests/fixtures/lab"
ONLY = "methods,hurting"
FIGURE = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?(?:%|\N{NO-BREAK SPACE}\w+)?")


def islands():
    rtt = internet(56)
    rtt[:28, 28:] = rtt[28:, :28] = np.nan
    return rtt


def bad_host():
    rtt = internet(40)
    rtt[7, 20:] = rtt[20:, 7] = 900
    return rtt


ACCESS = np.geomspace(1, 40, 20)
SYNTHETIC = {
    "three hosts": internet(3),
    "five hosts": internet(5),
    "equal": as_rtt(np.ones((12, 12))),
    "star": as_rtt(ACCESS[:, None] + ACCESS),
    "ring": with_gaps(internet(30), 1),
    "islands": islands(),
    "gaps": with_gaps(internet(70), 0.5),
    "a bad host": bad_host(),
    "microseconds": internet(30) / 3000,
}
REAL = {
    "aws.csv": {},
    "core-to-core.csv": {"unit": "ns"},
    "ripe-countries.csv.gz": {},
    "wondernetwork-pings.csv.xz": {},
}


def figures_in(report, section, key):
    card = display.card(report.sections[section].preview().block(key), report.naming)
    cells = [cell.text for row in card.table.rows for cell in row] if card.table else []
    return set(FIGURE.findall(" ".join([card.finding, *cells, *(e.sentence for e in card.events)])))


def check(report):
    for action in report.actions:
        stated = set(FIGURE.findall(action.text.replace("9 in 10", "")))
        assert stated - figures_in(report, action.section, action.block) == set(), action
    grid = overview(report).grid
    for at, column in enumerate(grid.columns):
        table = report.table(column.block)
        evidence = set(zip(table["Use"], table["Grade"], table["Worst tenth"], strict=True))
        for use, marks in grid.rows:
            if (mark := marks[at]).figure:
                assert (
                    use.text,
                    mark.grade.replace("Hardly matters", "Good"),
                    mark.figure,
                ) in evidence
    if "probe-budget" in report.blocks and report.block("probe-budget").type == "plot":
        board, curves = report.table("leaderboard"), report.frame("probe-budget").to_numpy()
        errors = dict(zip(board["Method"], board["p90 error (fraction)"], strict=True))
        for method, probes, error in curves:
            if probes == report.summary["probes"]:
                assert error == pytest.approx(errors[method], abs=1e-9, rel=1e-5)


@pytest.mark.parametrize("name", SYNTHETIC)
def test_degenerate_networks(name):
    check(netsuit.analyze(SYNTHETIC[name], only=ONLY, unit="ms"))


@pytest.mark.parametrize("name", REAL)
def test_real_networks(name):
    report = netsuit.analyze(need_shared() / "data" / name, only=ONLY, **REAL[name])
    assert report.actions
    check(report)


def test_a_real_dump():
    files, dump = sorted(LAB.glob("fping/*")), LAB / "coordinate-nodes.json"
    report = netsuit.analyze(files, hosts=LAB / "names.csv", consul=dump, only=ONLY)
    assert overview(report).panels[-1].section == "consul"
    check(report)


@pytest.mark.parametrize("covered", [12, 30])
def test_a_poor_dump_with_a_broken_node(tmp_path, covered):
    names = [f"n{chr(97 + i // 26)}{chr(97 + i % 26)}" for i in range(30)]
    dump = consul_dump(names[:covered], np.random.default_rng(0).random((covered, 3)) * 99)
    dump[0]["Coord"]["Height"] = -1
    (tmp_path / "dump").write_text(json.dumps(dump))
    report = netsuit.analyze(internet(30), names=names, consul=tmp_path / "dump", only=ONLY)
    assert {"consul-broken", "consul-shortlists" if covered == 30 else "shortlists"} <= {
        action.block for action in report.actions
    }
    check(report)


def test_a_series(tmp_path):
    rtt = internet(30)
    for day, hosts in enumerate([30, 30, 28, 28], 1):
        rows = [f"h{a},h{b},{rtt[a, b]}" for a in range(hosts) for b in range(a)]
        (tmp_path / f"2026-03-0{day}.csv").write_text("\n".join(["source,target,rtt_ms", *rows]))
    report = netsuit.analyze(sorted(tmp_path.glob("*.csv")), only="changes")
    assert "changes" in {action.section for action in report.actions}
    check(report)
