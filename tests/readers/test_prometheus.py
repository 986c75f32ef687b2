import json

import numpy as np
import pytest

from netsuit.network.errors import AmbiguousInputError, InputError
from tests.needs import ROOT
from tests.readers.files import RTT, assert_network, note

HOSTS = ["a", "b", "c", "d"]
BLACKBOX = "probe_icmp_duration_seconds"
DNS = "probe_dns_duration_seconds"


def series(source="source", target="instance", factor=1, name=BLACKBOX, port="", **labels):
    named = {"__name__": name} if name else {}
    return [
        {
            "metric": {source: HOSTS[i] + port, target: HOSTS[j], **named, **labels},
            "value": [1.7e9, str(RTT[i, j] * factor / 1000)],
        }
        for i, j in np.argwhere(RTT)
    ]


def answer(result):
    return json.dumps({"status": "success", "data": {"resultType": "vector", "result": result}})


@pytest.mark.parametrize(
    "result",
    [
        series(),
        series("instance", "target", port=":9115", job="ping"),
        series("instance", "host", port=":9374", ip="192.0.2.1"),
        series("src_node", "dst_node", instance="exporter:9115"),
        series(phase="setup", factor=3) + series(phase="rtt") + series(phase="resolve", factor=2),
        series(phase="tls", factor=3) + series(phase="connect"),
        series(name=DNS, phase="connect", factor=0.01) + series(name=DNS, phase="request"),
        series(name="probe_success", factor=2) + series() + series(name="rtt_seconds_sum"),
        series(name="rtt_seconds", quantile="0.99", factor=2)
        + series(name="rtt_seconds", quantile="0.5"),
        series(name="ping_rtt_best_seconds", factor=0.5) + series(name="ping_rtt_mean_seconds"),
    ],
)
def test_hosts_and_rtts_are_found_among_labels_and_metrics(load, result):
    assert_network(load(answer(result)), names=HOSTS)
    assert_network(load(json.dumps(result, indent=1)), names=HOSTS)


def test_a_real_range_gives_the_median_of_each_direction(load):
    content = (ROOT / "tests/fixtures/lab/prometheus/blackbox-range.json").read_text()
    directed = np.zeros((4, 4))
    for one in json.loads(content)["data"]["result"]:
        source, target = (int(one["metric"][end][-1]) - 1 for end in ("source", "instance"))
        directed[source, target] = 1000 * np.median([float(value) for _, value in one["values"]])
    np.fill_diagonal(directed, 0)
    reading = load(content, snapshots="none")
    assert_network(reading, (directed + directed.T) / 2, [f"10.77.0.{n}" for n in "1234"])


def test_failed_probes_are_no_measurements(load):
    failed = series(factor=0)[:2] + series(factor=float("nan"))[:1]
    reading = load(answer(series() + failed))
    assert_network(reading, names=HOSTS)
    assert note(reading, "Failed").text.endswith(": 3.")


def test_labels_are_asked_for_where_their_names_say_nothing(load):
    content = answer(series("job", "instance"))
    with pytest.raises(AmbiguousInputError, match="label") as error:
        load(content)
    assert (error.value.option, error.value.choices) == ("source_column", ("job",))
    assert_network(load(content, source_column="job"), names=HOSTS)


def test_a_figure_without_a_name_needs_its_unit(load):
    with pytest.raises(AmbiguousInputError, match="unit"):
        load(answer(series(name="")))
    assert_network(load(answer(series(name="")), unit="s"), names=HOSTS)


def test_one_prometheus_for_each_source(load):
    files = {
        f"{host}.json": answer(
            [
                one | {"metric": {"__name__": BLACKBOX, "instance": one["metric"]["instance"]}}
                for one in series()
                if one["metric"]["source"] == host
            ]
        )
        for host in HOSTS
    }
    assert_network(load(files), names=HOSTS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (answer([]), "no series"),
        (answer(series(phase="setup")), "setup.*no RTTs"),
        (answer(series(name="smokeping_response_duration_seconds_bucket", le="1")), "no RTTs"),
        (answer(series(name=DNS, phase="connect")), "no RTTs"),
        (answer(series(name="", le="1")), "no RTTs"),
        (answer(series(name="probe_success")), "no RTTs"),
        ('{"status": "error", "errorType": "bad_data", "error": "parse error"}', "parse error"),
    ],
    ids=lambda value: value[:20],
)
def test_an_answer_without_rtts_says_why(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_series_that_differ_in_a_label_are_not_pooled(load):
    icmp, http = series(protocol="icmp"), series(protocol="http", factor=3)
    for content in answer(icmp + http), {"1": answer(icmp), "2": answer(http)}:
        with pytest.raises(AmbiguousInputError, match="protocol") as error:
            load(content)
        assert "protocol=icmp" in error.value.choices
        assert_network(load(content, select="protocol=icmp"), names=HOSTS)


def test_a_metric_or_a_phase_can_be_chosen(load):
    http = {"name": "probe_http_duration_seconds"}
    phases = series(**http, phase="connect", factor=2) + series(**http, phase="tls", factor=4)
    content = answer(series(phase="rtt") + phases)
    assert_network(load(content, sheet=f"{BLACKBOX} rtt"), names=HOSTS)
    assert_network(load(answer(phases), select="phase=tls"), 4 * RTT, HOSTS)


@pytest.mark.parametrize("flag", [{"warnings": ["store 2 is down"]}, {"isPartial": True}])
def test_an_incomplete_answer_gets_a_warning(load, flag):
    found = note(load(json.dumps(json.loads(answer(series())) | flag)), "incomplete")
    assert found.suspicious
    assert found.examples in (("store 2 is down",), ("isPartial",))


def test_a_native_histogram_gives_its_sum_over_its_count(load):
    def point(one, count, earlier=0):
        total = earlier + count * float(one["value"][1])
        return [1.7e9 + count, {"count": str(count), "sum": str(total)}]

    # The slow replies from before the start of a range do not count.
    ranges = [one | {"histograms": [point(one, 4, 9), point(one, 8, 9)]} for one in series()]
    assert_network(load(answer(ranges)), names=HOSTS)
    counters = [{"metric": one["metric"], "histogram": point(one, 4)} for one in series()]
    with pytest.raises(InputError, match="Query its rate"):
        load(answer(counters))
    rates = [one | {"metric": {**one["metric"]}} for one in counters]
    for one in rates:
        del one["metric"]["__name__"]
    assert_network(load(answer(rates), unit="s"), names=HOSTS)


def test_the_export_of_victoriametrics(load):
    lines = (
        {"metric": one["metric"], "values": [float(one["value"][1])], "timestamps": [1.7e12]}
        for one in series()
    )
    reading = load("\n".join(map(json.dumps, lines)))
    assert_network(reading, names=HOSTS)
    assert reading.inspection.measured_at.timestamp() == 1.7e9
