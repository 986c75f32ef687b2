import json
import re

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile

import netsuit
from analyses import reports
from analyses.results import NO_MODEL, Results
from netsuit.network import links
from netsuit.report.exports.formats import matrix_csv
from netsuit.report.registry import plan
from tests.needs import ROOT
from tests.networks import consul_dump, internet, with_gaps


def test_every_analysis_has_a_page(client, finished):
    for analysis in plan():
        path = f"analysis/{analysis.key}/"
        assert analysis.question in client.get(finished.get_absolute_url() + path).text


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "click a cell"),
        ("a=0", "us-east-01 was measured to 23 hosts"),
        ("a=0&b=0", "us-east-01 was measured"),
        ("a=0&b=1", "us-east-01 to us-east-02 takes"),
        ("host=BRAZIL-01&other=asia-02", "80%: "),
        ("host=asia", "fits 5 hosts"),
        ("host=brazil-01&other=asia", 'href="?host=brazil-01&amp;other=asia-04"'),
        ("host=nope", "No host is called"),
        ("a=99&b=-1", "click a cell"),
    ],
)
def test_lookup(client, finished, query, expected):
    assert expected in client.get(f"{finished.get_absolute_url()}lookup/?{query}").text


def test_lookup_shows_each_direction_with_its_lost_pings(client, owner, work):
    lines = {
        "a": "b : 10 12 14 -\nc : 20 20 20 20\nd : - - - -\n",
        "b": "a : 30 30 30 30\nc : 25 25 25 25\n",
    }
    sent = [ContentFile(text.encode(), f"{host}.txt") for host, text in lines.items()]
    report = reports.create(owner, sent, reports.Setup(start=True))
    work(1)
    page = client.get(f"{report.get_absolute_url()}lookup/?host=a&other=b")
    rows = [
        [cell.text.split()[0] for cell in row] for row in page.context["shown"].cards[0].table.rows
    ]
    assert rows == [["a", "12", "2", "4", "25%"], ["b", "30", "0", "4", "0%"]]
    stored = Results(report).network
    assert stored.silent.names == ("d",)
    assert stored.samples.direction(0, 3)[2:] == (4, 1)


def test_lookup_lists_a_bounded_number_of_names(client, start, work):
    chain = "from,to,rtt_ms\n" + "".join(f"n{i},n{i + 1},5\n" for i in range(1100))
    url = start(chain.encode()).get_absolute_url()
    work(1)
    page = client.get(f"{url}lookup/?host=n").text
    assert "fits 1,101 hosts" in page
    assert len(set(re.findall(r"\bn\d+\b", page))) == 30


def test_lookup_shows_what_consul_rtt_prints(client, owner, work):
    def file(path):
        return ContentFile(path.read_bytes(), path.name)

    lab = ROOT / "tests/fixtures/lab"
    dump = {"consul": file(lab / "coordinate-nodes.json")}
    setup = reports.Setup(start=True, hosts_file=file(lab / "names.csv"), own_inputs=dump)
    report = reports.create(owner, list(map(file, sorted(lab.glob("fping/*")))), setup)
    work(7)
    for line in (lab / "consul-rtt.csv").read_text().splitlines()[1:]:
        source, target, ms = line.split(",")
        page = client.get(f"{report.get_absolute_url()}lookup/", {"host": target, "other": source})
        shown = {each.label: each.value for each in page.context["shown"].figures}
        assert float(shown["Consul's estimate"].split()[0]) == pytest.approx(float(ms), abs=0.006)


def test_the_filled_matrix_is_that_of_the_library(client, start, work):
    rtt, names = with_gaps(internet(14), 0.3), [f"h{i}" for i in range(14)]
    url = start("".join(matrix_csv(names, rtt)).encode()).get_absolute_url()
    work()
    completed = netsuit.predict(rtt, names=names)
    for name, lines in {"matrix": completed.matrix_csv(), "pairs": completed.pairs_csv()}.items():
        assert client.get(f"{url}full-{name}.csv").getvalue().decode("utf-8-sig") == "".join(lines)


def test_plans_and_nearest_hosts_are_those_of_the_library(client, api, start, work):
    rtt, names = with_gaps(internet(30), 0.6), [f"h{i}" for i in range(30)]
    url = start("".join(matrix_csv(names, rtt)).encode()).get_absolute_url()
    work()
    assert "plan-accuracy.csv" in client.get(f"{url}analysis/gaps/").text
    header, *rows = client.get(f"{url}plan-nearest.csv").getvalue().decode("utf-8-sig").split()
    planned = netsuit.plan(rtt, names=names, goal="nearest")
    assert (header, set(rows)) == ("source,target", set(map(",".join, planned)))
    model = netsuit.predict(rtt, names=names).model
    for among in [], names[20:]:
        found = api.get(f"/api/v1{url}nearest", {"host": "h3", "among": among}).json()
        assert found["target"] == model.nearest("h3", among or None)
    assert api.get(f"/api/v1{url}nearest", {"host": "h3", "among": "h3"}).status_code == 400


def test_a_new_host_gets_the_same_answer_from_page_api_and_downloaded_model(
    client, api, finished, tmp_path
):
    url, pings = finished.get_absolute_url(), {"asia-01": 12.0, "us-east-02": 180.5}
    answer = api.post(f"/api/v1{url}new-host", {"pings": pings}, "application/json").json()
    for source, path in (client, f"{url}model.npz"), (api, f"/api/v1{url}model"):
        (tmp_path / "model").write_bytes(source.get(path).getvalue())
        model = netsuit.load_model(tmp_path / "model").with_host("new", pings)
        assert answer["next_ping"] == model.next_ping("new")
    assert len(answer["rtts"]) == 24
    for row in answer["rtts"]:
        assert row["measured_ms"] == pings.get(row["host"])
        if row["host"] not in pings:
            found = [row[key] for key in ("estimate_ms", "low_ms", "high_ms")]
            assert found == pytest.approx(model.estimate("new", row["host"]), rel=1e-3)

    typed = {"pings": "ASIA-01, 12 ms\r\n\r\nus-east-02\t180.5\r\n"}
    assert (
        f"ping {answer['next_ping']} next"
        in client.post(f"{url}add-host/", typed, follow=True).text
    )
    table = client.post(f"{url}add-host/", typed | {"download": ""}).getvalue().decode()
    assert [line.split(",")[0] for line in table.splitlines()[1:]] == [
        row["host"] for row in answer["rtts"]
    ]


def test_hosts_that_a_new_one_cannot_reach_are_named(client, api, start, work, monkeypatch):
    monkeypatch.setattr("analyses.reports.plan", lambda inputs: plan(["gaps"]))
    pairs = (
        f"{side}{a},{side}{b},{10 + a + b}\n" for side in "xy" for a in range(4) for b in range(a)
    )
    url = start(("source,target,rtt_ms\n" + "".join(pairs)).encode()).get_absolute_url()
    work()
    page = client.post(f"{url}add-host/", {"pings": "x1 : 9.0 9.2\nx2 : - -"}, follow=True).text
    assert "the table leaves out 4 hosts" in page
    assert "The pings to x2 gave no RTT" in page
    answer = api.post(f"/api/v1{url}new-host", {"pings": {"x1": 9}}, "application/json").json()
    assert sorted(answer["unreached"]) == ["y0", "y1", "y2", "y3"]


def test_pings_that_cannot_be_used_are_refused_with_the_cause(client, api, finished):
    url = finished.get_absolute_url()
    for typed, cause in {
        "asia-01 fast": "not a host followed by its RTT",
        "asia-01 -4": "not a host followed by its RTT",
        "asia 12": "fits 5 hosts",
        "asia-01 12\nASIA-01 90": "Two names stand for “asia-01”",
        "<b>x 12": "No host is called “&lt;b&gt;x”",
        "asia-01 0": "positive RTT",
        "": "positive RTT",
        "".join(f"h{host} 5\n" for host in range(101)): "at most 100 hosts",
    }.items():
        assert cause in client.post(f"{url}add-host/", {"pings": typed}).text
    for pings in {}, {"oslo": 4}, {"asia-01": -1}, {"asia-01": 1e300}:
        assert (
            api.post(f"/api/v1{url}new-host", {"pings": pings}, "application/json").status_code
            == 400
        )
    finished.jobs.filter(key="gaps").update(arrays=["estimates", "below", "above"])
    assert NO_MODEL in client.get(f"{url}add-host/").text
    assert client.get(f"{url}model.npz").status_code == 404


def test_a_large_sparse_report_answers_from_its_model(client, api, start, work, monkeypatch):
    monkeypatch.setattr(links, "ALWAYS_MATRIX_HOSTS", 10)
    monkeypatch.setattr(links, "DENSE_SHARE", 0.9)
    rtt = with_gaps(internet(40), 0.6)
    pairs = "".join(f"h{a},h{b},{rtt[a, b]}\n" for a, b in np.argwhere(rtt > 0))
    report = start(f"source,target,rtt_ms\n{pairs}".encode())
    work()
    url, results = report.get_absolute_url(), Results(report)
    assert "estimates" not in results.arrays

    lines = client.get(f"{url}full-pairs.csv").getvalue().decode().splitlines()
    assert len(lines) == 1 + 40 * 39 // 2
    source, target, estimate, _, low, _ = next(x for x in lines if "estimated" in x).split(",")
    pair = api.get(f"/api/v1{url}pair", {"source": source, "target": target}).json()
    assert (pair["estimate_ms"], pair["low_ms"]) == pytest.approx(
        (float(estimate), float(low)), rel=1e-3
    )
    assert "Nearest hosts" in client.get(f"{url}lookup/?a=0").text
    zoom = client.get(f"{url}gaps/estimate-heatmap/zoom.json?top=0&bottom=40&left=0&right=40")
    cells = np.array(zoom.json()["data"][0]["z"], float)
    assert np.isnan(cells).sum() == 40 + (rtt > 0).sum()

    monkeypatch.setattr("netsuit.report.exports.completed.MAX_MATRIX_HOSTS", 39)
    assert "--ask" in client.get(f"{url}full-matrix.csv").text


@pytest.fixture
def add_dump(client, finished, work):
    def add(content, name="nodes.json"):
        if not isinstance(content, str):
            content = json.dumps(consul_dump(content, np.zeros((len(content), 2))))
        dump = SimpleUploadedFile(name, content.encode())
        form = f"{finished.get_absolute_url()}analysis/consul/input/"
        page = client.post(form, {"file": dump}).url
        work()
        return client.get(page).text

    return add


def test_a_consul_dump_is_added_to_a_finished_report_and_a_wrong_file_replaces_nothing(
    finished, add_dump
):
    hosts = Results(finished).naming.hosts
    assert "covers 24 of the 24 hosts" in add_dump(hosts)
    for content, refusal in (
        ("<html>", "not JSON"),
        (["oslo", "lima"], "matches no pair"),
        (hosts[:3], "covers 3 hosts, and the file that it would replace covers 24"),
    ):
        page = add_dump(content)
        assert refusal in page
        assert "covers 24 of the 24 hosts" in page
    assert finished.jobs.get(key="consul").attempt == 1
    assert "Added new.json in place of nodes.json" in add_dump(hosts[1:], "new.json")


@pytest.mark.parametrize("through", ["page", "api"])
def test_removing_a_dump_brings_back_the_simulated_verdict(
    client, api, finished, add_dump, stored_files, through
):
    url, before = finished.get_absolute_url(), set(stored_files())
    add_dump(Results(finished).naming.hosts)
    assert api.get(f"/api/v1{url[:-1]}").json()["verdict"]["from_dump"]
    assert f'href="{url}analysis/consul/#consul-scores"' in client.get(url).text

    finished.jobs.filter(key="consul").update(state="running")
    assert api.delete(f"/api/v1{url}consul").status_code == 400
    finished.jobs.filter(key="consul").update(state="done")
    if through == "page":
        page = client.post(f"{url}analysis/consul/input/", {"remove": ""}, follow=True)
        assert "Removed nodes.json" in page.text
    else:
        assert api.delete(f"/api/v1{url}consul").json()["verdict"] == finished.verdict

    assert api.get(f"/api/v1{url[:-1]}").json()["verdict"] == finished.verdict
    assert set(stored_files()) == before


def test_nothing_is_known_of_hosts_that_no_measurements_join(client, api, start, work):
    rtt, names = with_gaps(internet(16), 0.2), [f"h{i}" for i in range(16)]
    rtt[:8, 8:] = rtt[8:, :8] = np.nan
    url = start("".join(matrix_csv(names, rtt)).encode()).get_absolute_url()

    for jobs in (5, 99):  # With coordinates alone, and then with estimates.
        work(jobs)
        page = client.get(f"{url}lookup/?a=0&b=8").text
        assert "Nothing is known of the RTT from h0 to h8" in page
        assert 'class="value"' not in page
        pair = api.get(f"/api/v1{url}pair", {"source": "h0", "target": "h8"}).json()
        assert {key for key, value in pair.items() if value} == {"source", "target"}
        assert "By coordinates" in client.get(f"{url}lookup/?a=0&b=7").text

    matrix = client.get(f"{url}full-matrix.csv").getvalue().decode().splitlines()
    filled = np.genfromtxt(matrix[1:], delimiter=",")[:, 1:]
    island = np.arange(16) < 8
    for full in (filled, *(netsuit.predict(rtt, method=m).rtt for m in ("netsuit", "vivaldi"))):
        np.testing.assert_array_equal(np.isnan(full), island[:, None] != island)
    assert len(client.get(f"{url}full-pairs.csv").getvalue().splitlines()) == 1 + 2 * 28


def test_grades_that_an_older_report_got_later_give_its_figures(finished):
    grades = finished.jobs.get(key="grades")
    finished.jobs.filter(key="methods").update(summary={"serf_p90_error": 9.0})
    finished.jobs.filter(key="grades").update(id=10**6)
    assert Results(finished).summary["serf_p90_error"] == grades.summary["serf_p90_error"]
