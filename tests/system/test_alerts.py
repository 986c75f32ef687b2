"""The rules of docs/alerts.yml, with the real Prometheus, Alertmanager and node_exporter."""

import json
import subprocess
import time

import pytest
import requests
import yaml

import netsuit
from tests.events.worlds import add, quiet
from tests.needs import ROOT, need_program
from tests.services import (
    NETSUIT,
    alert_receiver,
    alertmanager,
    node_exporter,
    prometheus,
    wait_for,
)

RULES = ROOT / "docs/alerts.yml"
ODD_NAME = 'say "hi" \\n to\\\nrøme'
NOW = int(time.time())
SOURCE = {"job": "node", "instance": "monitor:9100"}


def promtool(*arguments, **run):
    command = [need_program("promtool"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, **run)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def watch(folder, stack, hours):
    """The metrics after some `hours` of a stack that ends now. Host 2 has the odd name."""
    names = [ODD_NAME if host == 2 else f"h{host}" for host in range(stack.shape[1])]
    rows = [
        {"time": NOW - 3600 * (len(stack) - 1 - hour), "source": one, "target": other}
        | {"rtt_ms": stack[hour, i, j]}
        for hour in hours
        for i, one in enumerate(names)
        for j, other in enumerate(names)
        if stack[hour, i, j] > 0
    ]
    (folder / "rtt.json").write_text(json.dumps(rows))
    command = [NETSUIT, "changes", "rtt.json", "--state", "state", "--fail-on-ms", "20"]
    command += ["--for", "2", "--prometheus", "netsuit.prom"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert not done.stderr
    return (folder / "netsuit.prom").read_text()


def test_a_receiver_gets_a_planted_fault_and_later_its_end(tmp_path):
    stack = quiet(12, 8)
    add(stack[8:10], [2], 60)
    with (
        alert_receiver() as receiver,
        alertmanager(tmp_path, receiver.url) as manager,
        node_exporter(tmp_path) as exporter,
    ):
        config = {
            "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
            "rule_files": [str(RULES)],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [manager.address]}]}]},
            "scrape_configs": [
                {"job_name": "node", "static_configs": [{"targets": [exporter.address]}]}
            ],
        }
        # An alert that is raised before Alertmanager is discovered would wait for a minute.
        with prometheus(tmp_path, config, "--rules.alert.resend-delay=1s") as server:
            metrics = watch(tmp_path, stack, range(10))
            promtool("check", "metrics", input=metrics)
            assert "node_textfile_scrape_error 0" in requests.get(f"{exporter.url}/metrics").text
            [fault, *_] = wait_for(lambda: receiver.alerts, "the fault", 60)
            assert fault["status"] == "firing"
            assert fault["labels"]["alertname"] == "NetsuitFault"
            summary = fault["annotations"]["summary"]
            assert summary.startswith(f"host-slower: {' '.join(ODD_NAME.split())}"), summary
            assert float(summary.split(", by ")[1].removesuffix("ms")) == pytest.approx(60, abs=5)

            promtool("check", "metrics", input=watch(tmp_path, stack, range(10, 12)))
            wait_for(lambda: receiver.alerts[-1]["status"] == "resolved", "its end", 60)
            raised = requests.get(f"{server.url}/api/v1/alerts").json()["data"]["alerts"]
    assert raised == []
    assert [alert["labels"] for alert in receiver.alerts] == [fault["labels"]] * 2


def test_any_name_reaches_prometheus_as_it_is(tmp_path):
    stack = quiet(10, 8)
    add(stack[8:], [2], 60)
    found = netsuit.changes(stack)
    # The readers would take the line break out.
    found.events = [event.model_copy(update={"hosts": [ODD_NAME]}) for event in found.events]
    metrics = found.to_prometheus(network=ODD_NAME)
    promtool("check", "metrics", input=metrics)
    (tmp_path / "netsuit.prom").write_text(metrics)
    with node_exporter(tmp_path) as exporter:
        exported = requests.get(f"{exporter.url}/metrics").text
    [line] = [line for line in exported.splitlines() if line.startswith("netsuit_fault{")]
    for label in "hosts", "network":
        assert f"{label}={json.dumps(ODD_NAME, ensure_ascii=False)}" in line


def series(name, values, **labels):
    quoted = (f"{key}={json.dumps(value)}" for key, value in (SOURCE | labels).items())
    return {"series": f"{name}{{{','.join(quoted)}}}", "values": values}


@pytest.fixture
def check_rule(tmp_path):
    def check(name, inputs, expected):
        """`inputs` have a value a minute. `expected` has the labels and summaries by minute."""
        [rule] = [
            r for r in yaml.safe_load(RULES.read_text())["groups"][0]["rules"] if r["alert"] == name
        ]
        description = rule["annotations"]["description"]
        cases = [
            {
                "eval_time": f"{minute}m",
                "alertname": name,
                "exp_alerts": [
                    {
                        "exp_labels": rule["labels"] | labels,
                        "exp_annotations": {
                            "summary": summary,
                            "description": description.replace(
                                "{{ $labels.id }}", labels.get("id", "")
                            ),
                        },
                    }
                    for labels, summary in alerts
                ],
            }
            for minute, alerts in expected.items()
        ]
        test = {"interval": "1m", "input_series": inputs, "alert_rule_test": cases}
        (tmp_path / "test.yml").write_text(
            json.dumps({"rule_files": [str(RULES)], "tests": [test]})
        )
        return promtool("test", "rules", tmp_path / "test.yml")

    return check


def test_the_rules_are_valid():
    assert "3 rules found" in promtool("check", "rules", "--lint-fatal", RULES)


def test_a_fault_keeps_its_labels_when_it_spreads_and_when_a_scrape_fails(check_rule):
    fault = {"id": "7", "network": ODD_NAME}
    first = fault | {"kind": "host-lossy", "hosts": ODD_NAME, "direction": "inbound"}
    later = fault | {"kind": "host-lost", "hosts": "oslo, rome"}
    inputs = [
        series("up", "1 1 1 0 0 1 1"),
        series("netsuit_fault", "_ 1 stale", **first),
        series("netsuit_fault_loss_ratio", "_ 0.4 stale", **first),
        series("netsuit_fault", "_ _ 1 stale _ 1 stale", **later),
    ]
    labels = SOURCE | fault
    expected = {
        0: [],
        1: [(labels, f"host-lossy: {ODD_NAME} (inbound), 40% lost")],
        2: [(labels, "host-lost: oslo, rome")],
        4: [(labels, "The fault held when monitor:9100 was last scraped.")],
        5: [(labels, "host-lost: oslo, rome")],
        6: [],
    }
    assert "SUCCESS" in check_rule("NetsuitFault", inputs, expected)


def test_measurements_that_dry_up_raise_an_alert(check_rule):
    inputs = [series("netsuit_last_snapshot_timestamp_seconds", f"{-49 * 3600}+0x120")]
    expected = {0: [], 120: [(SOURCE, "The latest snapshot is 2d 3h 0m 0s old.")]}
    assert "SUCCESS" in check_rule("NetsuitMeasurementsStale", inputs, expected)


def test_absent_metrics_raise_an_alert(check_rule):
    summary = "Prometheus gets no metrics from netsuit"
    assert "SUCCESS" in check_rule("NetsuitMetricsAbsent", [], {5: [], 20: [({}, f"{summary}.")]})
    inputs = [
        series("netsuit_faults", "0+0x60", network="lan"),
        series("netsuit_faults", "0+0x20 stale", network="wan"),
    ]
    expected = {30: [], 40: [(SOURCE | {"network": "wan"}, f"{summary} at monitor:9100.")]}
    assert "SUCCESS" in check_rule("NetsuitMetricsAbsent", inputs, expected)
