import csv
import json
import resource
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from netsuit.cli.commands import OUT_OF_MEMORY, main
from netsuit.report.exports.formats import matrix_csv
from tests.networks import as_rtt, csv_bytes, from_points, internet, with_gaps

SUMMARY = {
    "hosts", "measured_pairs", "median_rtt_ms", "tiv_fraction", "detour_fraction", "stress_floor",
    "negative_share", "largest_negative_ratio",
}  # fmt: skip


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def matrix(tmp_path):
    (tmp_path / "rtt.csv").write_bytes(csv_bytes())
    return tmp_path / "rtt.csv"


def test_analyze_prints_the_verdict_and_writes_json(matrix, tmp_path):
    result = run(
        "analyze", matrix, "--only", "suitability,embedding", "--json", tmp_path / "r.json"
    )
    report = json.loads((tmp_path / "r.json").read_text())
    assert result.stdout.startswith(report["verdict"]["headline"])
    assert "Embedding: done" in result.stderr
    assert set(report["summary"]) >= SUMMARY


@pytest.mark.parametrize(
    ("level", "rtt", "codes"),
    [
        ("good", from_points(np.random.default_rng(0).random((30, 2)) * 99), [0, 0]),
        ("mixed", as_rtt(np.random.default_rng(0).lognormal(-5, 1, (20, 20))), [0, 1]),
        ("poor", as_rtt(np.random.default_rng(0).lognormal(3, 1, (30, 30))), [1, 1]),
        ("unknown", with_gaps(internet(20), 1), [1, 1]),
    ],
)
def test_fail_on_exits_with_1_and_still_reports(level, rtt, codes, tmp_path):
    names = [f"h{number}" for number in range(len(rtt))]
    (tmp_path / "rtt.csv").write_text("".join(matrix_csv(names, rtt)))
    for limit, code in zip(("poor", "mixed"), codes, strict=True):
        options = "--only", "suitability", "--fail-on", limit, "--json", "-"
        result = run("analyze", tmp_path / "rtt.csv", *options)
        assert (result.exit_code, json.loads(result.stdout)["verdict"]["level"]) == (code, level)
        assert "Picking the nearest host" in result.stderr


def test_analyze_says_which_columns_it_read(tmp_path):
    (tmp_path / "rtt.csv").write_text("from,to,min,avg\na,b,9,10\na,c,11,12\nb,c,13,14\n")
    assert "RTT column: avg" in run("analyze", tmp_path / "rtt.csv", "--only", "suitability").stdout


def test_json_on_stdout_is_alone_there(matrix):
    result = run("analyze", matrix, "--only", "clustering", "--exclude", "asia-01", "--json", "-")
    assert json.loads(result.stdout)["summary"]["hosts"] == 23


def test_inspect_prints_the_findings(matrix):
    inspection = json.loads(run("inspect", matrix).stdout)
    assert (inspection["hosts"], inspection["measured_share"], inspection["unit"]) == (24, 1, "ms")


def test_an_ambiguous_file_exits_2_naming_the_flag(tmp_path):
    np.savetxt(tmp_path / "seconds.txt", internet(8) / 1000)
    result = run("analyze", tmp_path / "seconds.txt")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "--unit" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "nope"], "no analysis called"),
        (["--dimension", "0"], "dimension"),
        (["--json", "/no/such/folder/r.json"], "no folder"),
    ],
)
def test_bad_arguments_exit_2(matrix, arguments, message):
    result = run("analyze", matrix, *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_an_input_is_never_overwritten(matrix):
    assert run("analyze", "--json", matrix, matrix).exit_code == 2
    assert matrix.read_bytes() == csv_bytes()


def run_limited(limit, size, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "netsuit", *arguments],
        preexec_fn=lambda: resource.setrlimit(limit, (size, size)),
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    "command", [["predict", "--out"], ["analyze", "--only", "clustering", "--html"]]
)
def test_an_output_that_fails_midway_leaves_the_earlier_file(command, matrix, tmp_path):
    out = tmp_path / "out"
    run(*command, out, matrix)
    earlier = out.read_bytes()
    result = run_limited(resource.RLIMIT_FSIZE, len(earlier) // 2, *command, out, matrix)
    assert f"Could not write {out}" in result.stderr
    assert out.read_bytes() == earlier
    assert set(tmp_path.iterdir()) == {matrix, out}


def test_an_output_keeps_its_mode_and_its_links_and_may_be_a_device(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    run("generate", "--out", link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o600)
    command = [sys.executable, "-m", "netsuit", "generate", "--out", "/dev/stdout"]
    assert subprocess.check_output(command) == target.read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="macOS does not enforce the limit")
def test_running_out_of_memory_is_a_message(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # Each thread takes buffers at import.
    result = run_limited(resource.RLIMIT_DATA, 2**29, "generate", "--hosts", "10000")
    assert (result.returncode, result.stderr) == (1, f"netsuit: {OUT_OF_MEMORY}\n")


def test_real_files_give_their_reference_figures(shared):
    check = subprocess.run(
        [sys.executable, shared / "tools/check.py", "files"], capture_output=True
    )
    assert check.returncode == 0, check.stdout


@pytest.mark.parametrize("kind", ["cube", "clusters", "as", "internet"])
@pytest.mark.parametrize("hosts", [3, 40])
def test_generate_is_seeded_and_reads_back(kind, hosts, tmp_path):
    arguments = ["generate", "--kind", kind, "--hosts", hosts, "--noise", 0.1]
    run(*arguments, "--out", tmp_path / "g.csv")
    assert run(*arguments).stdout_bytes == (tmp_path / "g.csv").read_bytes()
    assert run(*arguments, "--seed", 1).stdout_bytes != (tmp_path / "g.csv").read_bytes()
    inspection = json.loads(run("inspect", tmp_path / "g.csv").stdout)
    assert (inspection["hosts"], inspection["measured_share"]) == (hosts, 1)


def test_predict_says_that_it_left_out_a_lost_host(tmp_path):
    rows = (
        f"2026-01-0{day}T02:00:00Z,h{a},h{b},{0 if day > 3 and b == 7 else 10 + a + b}\n"
        for day in range(1, 7)
        for b in range(8)
        for a in range(b)
    )
    (tmp_path / "in.csv").write_text("time,source,target,rtt_ms\n" + "".join(rows))
    result = run("predict", tmp_path / "in.csv", "--out", "-")
    assert "h7" not in result.stdout
    assert "lost or have left, and so are left out: 1." in result.stderr


def test_predict_writes_the_labelled_matrix_in_input_order(tmp_path):
    names = list("qwertyuiopas")
    (tmp_path / "in.csv").write_text("".join(matrix_csv(names, with_gaps(internet(12), 0.3))))
    result = run("predict", tmp_path / "in.csv", "--out", "-", "--pairs", tmp_path / "pairs.csv")
    header, *rows = csv.reader(result.stdout.splitlines())
    assert header[1:] == [row[0] for row in rows] == names
    assert all(all(row) for row in rows)
    assert "estimated" in (tmp_path / "pairs.csv").read_text()
    assert "phoenix" in run("predict", tmp_path / "in.csv", "--out", "-", "--method", "x").stderr


def test_files_with_different_columns_are_refused_rather_than_asked_about_for_ever(tmp_path):
    for column in ("took", "spent"):
        (tmp_path / column).write_text(f"src,dst,{column},size\na,b,5,1\nb,c,6,1\na,c,7,1\n")
    result = run("inspect", tmp_path / "took", tmp_path / "spent", "--rtt-column", "took")
    assert "same sheets and columns" in result.stderr
    assert "--rtt-column" not in result.stderr
