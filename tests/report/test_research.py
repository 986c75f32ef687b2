import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from pylatexenc.latex2text import LatexNodes2Text
from pylatexenc.latexwalker import LatexWalker
from scipy.stats import ttest_rel

import netsuit
from netsuit.cli.commands import main
from netsuit.evaluation.benchmark import Benchmark, Candidate, Entry
from netsuit.evaluation.outcomes import Outcome
from netsuit.methods import vivaldi
from netsuit.network.options import Options
from netsuit.report.exports.formats import block_csv
from netsuit.report.exports.publishing import export
from tests.events.worlds import add
from tests.needs import ROOT, need_program
from tests.networks import csv_bytes, internet, with_gaps

AWKWARD = ["[a]", "50%_&_#1", "$x^2$", "back\\slash{", "*<b>|", "=1+1", "Zürich"]
NAMES = [*AWKWARD, *(f"h{number}" for number in range(17))]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def rows(report):
    return report.frame("leaderboard").set_index("Method")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "report.json"
    report = netsuit.analyze(internet(24), names=NAMES, only="suitability,clustering")
    path.write_text(report.to_json())
    return path


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rtt.csv").write_bytes(csv_bytes())
    for example in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/research.md").read_text(), re.S
    ):
        exec(example, {})
    assert re.search(r"Relay +0\.\d+.*9 +internet", capsys.readouterr().out, re.S)


def test_own_methods_see_no_held_out_value_and_their_failures_get_a_row():
    rtt, given = internet(30), []

    def oracle(seen):
        given.append(seen.copy())
        seen[:] = 0
        return rtt

    broken = {
        "ZeroDivisionError": lambda seen: 1 / 0,
        "shape": lambda seen: seen[:3],
        "NaN": lambda seen: seen,
        "negative": lambda seen: -rtt,
        "ValueError": lambda seen: "text",
        "{host:99}": lambda seen: {}["{host:99}"],
    }
    report = netsuit.analyze(rtt, only="methods", methods={"Oracle": oracle, **broken})

    board = rows(report)
    assert (board.index[0], board["p90 error (fraction)"].iloc[0]) == ("Oracle", 0)
    assert board["Beats the next"].iloc[0] == "clearly"
    assert "Oracle" in report.table("unseen-cdf")["Series"]
    assert [cause for cause in broken if cause not in board.loc[cause, "Failure"]] == []
    benchmark = Benchmark(netsuit.read(rtt).network.links, Options(), near_ms=0)
    for split in benchmark.splits(range(3)):
        (seen,) = (each for each in given if np.array_equal(each, split.probed.matrix, True))
        assert np.isnan(seen[split.unseen.first, split.unseen.second]).all()


def test_estimates_from_files_are_scored_on_their_own_draws_alone(tmp_path):
    matrix, splits, mine = tmp_path / "rtt.csv", tmp_path / "splits", tmp_path / "mine"
    matrix.write_bytes(csv_bytes())
    splits.mkdir(), mine.mkdir()
    assert run("splits", matrix, "--out", splits, "--draws", 2).exit_code == 0

    def typical(seen):
        return np.full(seen.shape, np.nanmedian(seen))

    for path in splits.iterdir():
        np.savetxt(mine / path.name, typical(np.loadtxt(path, delimiter=",")), delimiter=",")

    def board(*more):
        options = "--only", "methods", "--draws", 2, "--estimates", mine, "--json", "-"
        report = json.loads(run("analyze", matrix, *options, *more).stdout)
        return report["sections"]["methods"]["blocks"]["leaderboard"]["columns"]

    direct = netsuit.analyze(matrix, only="methods", draws=2, methods={str(mine): typical})
    assert board() == direct.table("leaderboard")
    assert "same input and options" in board("--seed", 1)["Failure"][-1]


@pytest.mark.parametrize("seed", range(8))
def test_a_clear_lead_is_one_that_a_paired_t_test_finds(seed):
    rng = np.random.default_rng(seed)
    errors = rng.uniform(1, 2, 5) + rng.normal([[0], [0.1]], 0.06, (2, 5))
    one, other = (
        Entry(Candidate(vivaldi.METHOD), Outcome(np.ones((5, 25, 101)) * each[:, None, None]))
        for each in errors
    )
    assert one.is_clearly_ahead_of(other) == (ttest_rel(*errors, alternative="less").pvalue < 0.025)


def test_data_sets_side_by_side_keep_their_own_figures():
    networks = {"{host:7}": internet(30), "<b>gaps": with_gaps(internet(40), 0.5)}
    reports = {t: netsuit.analyze(r, only="suitability,embedding") for t, r in networks.items()}
    together = netsuit.side_by_side(reports)
    errors = together.frame("errors").groupby("Data set")["Stress"].apply(list)
    assert dict(errors) == {t: report.table("errors")["Stress"] for t, report in reports.items()}
    assert [trace.name for trace in together.figure("scree").data] == ["{host:7}"]
    assert [trace.name for trace in together.figure("error-cdf").data][1] == "&lt;b&gt;gaps"
    with pytest.raises(netsuit.InputError, match="embedding"):
        netsuit.side_by_side(reports | {"part": netsuit.analyze(internet(9), only="suitability")})


def test_an_exported_table_parses_as_latex_and_keeps_awkward_names(saved, tmp_path):
    assert run("export", saved, "members", "--out", tmp_path / "t.tex").exit_code == 0
    text = (tmp_path / "t.tex").read_text()
    (table, _), *_ = LatexWalker(text, tolerant_parsing=False).get_latex_nodes()
    assert table.environmentname == "tabular"
    lines = text.splitlines()[4:-2]
    assert not [line for line in lines if line.startswith(("[", "*"))]
    cells = [re.split(r"(?<!\\)&", line) for line in lines]
    assert {len(row) for row in cells} == {2}
    names = {LatexNodes2Text().latex_to_text(row[0]).strip() for row in cells}
    assert {name.replace("ˆ", "^") for name in names} >= set(NAMES) - {"*<b>|"}
    assert r"{*}\textless{}b\textgreater{}\textbar{} &" in text


def test_a_heatmap_has_a_table(saved, tmp_path):
    assert run("export", saved, "rtt-heatmap", "--out", tmp_path / "t.csv").exit_code == 0
    again = netsuit.read(tmp_path / "t.csv").network
    order = [NAMES.index(name.lstrip("'")) for name in again.names]
    np.testing.assert_allclose(again.rtt, internet(24)[np.ix_(order, order)], rtol=0.005)


def test_a_chart_is_exported_with_its_names_as_text(saved, tmp_path):
    need_program("chromium")
    assert run("export", saved, "rtt-heatmap", "--out", tmp_path / "c.svg").exit_code == 0
    assert set(ElementTree.parse(tmp_path / "c.svg").getroot().itertext()) >= set(AWKWARD)


@pytest.mark.parametrize(
    ("key", "name", "cause"),
    [("nope", "t.csv", "scree"), ("members", "t.svg", "as SVG"), ("scree", "t.doc", ".tex")],
)
def test_a_wrong_export_names_its_cause(saved, tmp_path, key, name, cause):
    result = run("export", saved, key, "--out", tmp_path / name)
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert not (tmp_path / name).exists()


def test_every_table_and_chart_of_a_series_is_exported_as_a_table(tmp_path):
    stack = np.array([with_gaps(internet(24), 0.05)] * 5)
    add(stack[3:], [2], 30)
    lines = (f"{t},h{a},h{b},{stack[t, a, b]}\n" for t, a, b in np.argwhere(stack > 0))
    (tmp_path / "rtt.csv").write_text("time,source,target,rtt_ms\n" + "".join(lines))
    report = netsuit.analyze(tmp_path / "rtt.csv")
    (saved := tmp_path / "report.json").write_text(report.to_json())
    assert report.table("events")["hosts"] == ["h2"]
    for key in (key for key, block in report.blocks.items() if block.type != "remark"):
        assert export(saved, key, "csv").decode() == block_csv(report.block(key), report.naming)
        assert export(saved, key, "tex").isascii()
    assert run("export", saved, "events", "--out", tmp_path / "e.svg").stderr.endswith("as SVG.\n")


def test_results_show_briefly_in_a_notebook_and_keep_names_as_text():
    rtt = with_gaps(internet(24), 0.3)
    prediction = netsuit.predict(rtt, names=NAMES)
    report = netsuit.analyze(rtt, names=NAMES, only="grades,hurting")
    assert max(len(repr(each)) for each in (report, prediction, prediction.model)) < 200
    assert "picking the nearest host" in report._repr_html_()
    assert "&lt;b&gt;" in prediction._repr_html_()
    assert max(len(each._repr_html_()) for each in (report, prediction)) < 2000
