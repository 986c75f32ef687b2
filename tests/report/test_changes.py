import json

import numpy as np
import pytest
from click.testing import CliRunner

import netsuit
from netsuit import pipeline
from netsuit.cli.commands import main
from netsuit.report.document.naming import Naming
from netsuit.report.exports.changes import Changes
from tests.events.worlds import REGIONS, add, nightly, quiet

NAMES = ["Paris", "Tokyo", *(f"h{number}" for number in range(2, 21))]


def plain(text):
    return text.replace("\N{NO-BREAK SPACE}", " ")


@pytest.fixture
def saved(tmp_path):
    def save(stack, name="nights.csv"):
        (tmp_path / name).write_text(nightly(stack, NAMES if len(stack[0]) == len(NAMES) else None))
        return tmp_path / name

    return save


def slower_paris(stack):
    add(stack, [0], 30)


def paris_mostly_lost(stack):
    add(stack, [0], np.nan, range(3, 21))


def slow_pair(stack):
    stack[:, 0, 1] = stack[:, 1, 0] = 273


CASES = {
    slower_paris: "Paris got 30 ms slower",
    paris_mostly_lost: "Paris lost most of its pairs",
    slow_pair: "Paris to Tokyo went from 92 ms to 273 ms",
    lambda stack: add(stack, [0], np.nan): "Paris lost all of its pairs",
    lambda stack: np.add(stack, 20, out=stack): "The whole network got 20 ms slower",
}


def planted(fault, snapshots, start):
    stack = quiet(snapshots, len(NAMES), noise=0)
    stack[:, 0, 1] = stack[:, 1, 0] = 92
    fault(stack[start:])
    return stack


@pytest.mark.parametrize(("fault", "sentence"), CASES.items(), ids=CASES.values())
def test_a_series_and_a_comparison_name_the_same_cause(saved, fault, sentence):
    stack = planted(fault, 10, 8)
    found = netsuit.changes(saved(stack))
    assert plain(found.finding) == f"{sentence} on 9 Mar, and that still holds."

    networks = [netsuit.read(saved(stack[[night]])).network for night in (0, -1)]
    result = pipeline.compare(networks)
    compared = Changes.of(result.section, Naming(result.arrays["names"].tolist()))
    assert plain(compared.finding) == f"{sentence}."
    assert compared.events[0].hosts == found.events[0].hosts


def test_a_quiet_series_says_so(saved):
    report = netsuit.analyze(saved(quiet(10, 21, noise=0.03)), only="changes,staleness")
    assert report.sections["changes"].finding.startswith("Nothing changed in 10 snapshots")
    assert report.sections["staleness"].finding.startswith(
        "Estimates did not go stale within 9 days"
    )
    assert not report.actions


def test_groups_name_the_sides_where_they_fit(saved, tmp_path):
    stack = quiet(6)
    add(stack[2:4], range(0, 40, 4), 40, range(1, 40, 4))
    add(stack[5:], range(2, 22, 4), 25)
    regions = ["Europe", "Asia", "Africa", "Oceania"]
    hosts = tmp_path / "hosts.csv"
    hosts.write_text("host,region\n" + "".join(f"h{h},{regions[h % REGIONS]}\n" for h in range(40)))
    crowd, route = netsuit.changes(saved(stack), hosts=hosts).events
    assert crowd.sentence.startswith("5 hosts (h2, h6, …) got")
    assert "between Europe and Asia" in route.sentence.replace("Asia and Europe", "Europe and Asia")
    assert route.sentence.endswith("slower on 3 Mar, and that ended on 5 Mar.")
    assert sorted(map(len, route.sides)) == [10, 10]


def test_a_lasting_fault_is_something_to_do_and_has_its_chart(saved):
    stack = planted(slower_paris, 10, 6)
    add(stack[3:4], [1], 50)
    report = netsuit.analyze(saved(stack), only="changes")
    [action] = report.actions
    assert plain(action.text).startswith("Paris got 30 ms slower on 7 Mar")
    before, after, _ = report.block("events").events[0].chart.series
    assert after.y[6] - before.y[5] == pytest.approx(30, abs=0.01)
    cells = report.figure("hosts-over-time").data[0].z
    assert np.round(cells[:2]).tolist() == [[0] * 6 + [30] * 4, [0, 0, 0, 50] + [0] * 6]


def test_a_network_that_keeps_moving_goes_stale(saved):
    stack, rng = quiet(17, 40), np.random.default_rng(0)
    for night in range(4, 17, 4):
        for host in rng.choice(40, 8, replace=False):
            add(stack[night:], [host], 60)
    section = netsuit.analyze(saved(stack), only="staleness").sections["staleness"]
    assert section.summary["measure_every_snapshots"] == 3
    assert section.finding.startswith("Measure again after 3 days.")


def test_too_few_pairs_give_no_advice_on_staleness(saved):
    section = netsuit.analyze(saved(quiet(4, 4)), only="staleness").sections["staleness"]
    assert section.finding.startswith("Too few pairs")


@pytest.mark.parametrize(
    ("fault", "nights", "ms", "status"),
    [
        (slower_paris, slice(9, None), 25, 1),
        (slower_paris, slice(4, None), 25, 1),
        (slower_paris, slice(9, None), 35, 0),
        (slower_paris, slice(4, 9), 25, 0),
        (slower_paris, slice(0, 4), 25, 0),
        (paris_mostly_lost, slice(9, None), 1000, 1),
    ],
)
def test_the_command_fails_on_a_fault_in_the_latest_snapshot(saved, fault, nights, ms, status):
    stack = quiet(10, len(NAMES))
    fault(stack[nights])
    arguments = ["changes", str(saved(stack)), "--json", "-", "--fail-on-ms", str(ms)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    [event] = json.loads(result.stdout)["events"]
    line = f"{event['sentence']} [{event['id']}]"
    assert (result.exit_code, result.stderr.strip()) == (status, line * status)
    assert event["at"] == f"2026-03-{(nights.start or nights.stop) + 1:02}T02:00:00Z"


def test_a_fault_waits_for_its_snapshots_and_holds_until_it_is_accepted(saved, tmp_path):
    stack, metrics = planted(slower_paris, 9, 4), tmp_path / "netsuit.prom"
    metrics.touch()
    watch = ["changes", "--state", str(tmp_path / "state"), "--fail-on-ms", "20", "--for", "2"]

    def run(*more):
        result = CliRunner().invoke(main, [*watch, "--prometheus", str(metrics), *map(str, more)])
        return result.exit_code, result.output

    def night(number):
        only = np.where(np.arange(9)[:, None, None] == number, stack, np.nan)
        return run(saved(only))

    assert [night(number) for number in range(5)] == [(0, "")] * 5
    (status, line), (_, again) = night(5), night(6)
    assert (status, again) == (1, line)
    assert "netsuit_faults 1\n" in metrics.read_text()
    assert run("--accept", line.split("[")[1][:8]) == (0, "")
    assert "netsuit_faults 0\n" in metrics.read_text()
    assert [night(7), night(8)] == [(0, "")] * 2


def test_a_lost_host_is_not_part_of_the_present(saved):
    path = saved(planted(lambda stack: add(stack, [0], np.nan), 6, 4))
    report = netsuit.analyze(path, only="changes")
    assert report.naming.text(report.sections["changes"].finding).startswith(
        "Paris lost all of its pairs"
    )
    assert json.loads(report.to_json())["hosts"] == NAMES[1:]
    assert any("lost" in n.text and n.examples == ("Paris",) for n in report.inspection.notes)
    assert "Paris" not in json.loads(netsuit.place(path, sites=20).to_json())["sites"]


def test_in_an_outage_the_network_is_as_it_last_was(saved):
    (path := saved(planted(slower_paris, 6, 2))).write_text(
        path.read_text() + "2026-03-07T02:00:00Z,Paris,Tokyo,timeout\n"
    )
    reading = netsuit.read(path)
    assert reading.network.rtt[0, 1] == pytest.approx(122)
    assert any("as it last was" in note.text for note in reading.inspection.notes)


def test_after_a_drift_the_present_has_the_latest_level(saved):
    stack = planted(lambda stack: None, 25, 0)
    for night in range(5, 25):
        add(stack[night:], [0], 5)
    assert netsuit.read(saved(stack)).network.rtt[0, 1] == pytest.approx(192, abs=15)


def test_one_snapshot_has_no_changes_to_tell(saved):
    for call in netsuit.changes, lambda path: netsuit.analyze(path, only="changes"):
        with pytest.raises(netsuit.InputError, match="one snapshot"):
            call(saved(quiet(1)))
