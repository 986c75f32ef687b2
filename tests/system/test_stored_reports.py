"""Data folders that released versions wrote. Add one for each new format; never change one.

Each holds a finished report of a synthetic network, with groups, gaps and a Consul dump, and
beside it the JSON report that its version served. From format 2 on it is of a series, and has a
model and both kinds of placement. From format 3 on it has lost pings, aliases and locations.

networks-format-2 has three networks of one name and a comparison, and what the API served of one.
networks-format-3 has one with bare snapshots and an accepted fault, and its next snapshot.
"""

import html
import json
import re
import sqlite3
import tarfile
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg
import pytest

import netsuit
from tests import services
from tests.services import Visitor, wait_for

FOLDER = Path(__file__).parent.parent / "fixtures"
FIXTURES = sorted(FOLDER.glob("format-*.tar.xz"))


def has_all_of(served, stored):
    """A later release may add fields."""
    if isinstance(stored, dict):
        return all(key in served and has_all_of(served[key], stored[key]) for key in stored)
    if isinstance(stored, list):
        return len(served) == len(stored) and all(map(has_all_of, served, stored, strict=True))
    return served == stored


def judgement(verdict):
    uses = [(use["name"], use["level"], use["worst_tenth"]) for use in verdict["uses"]]
    return verdict["level"], verdict["headline"], verdict["figures"], uses


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_stored_report_opens_whole(fixture, tmp_path):
    with tarfile.open(fixture) as archive:
        archive.extractall(tmp_path, filter="data")
    stored = json.loads((tmp_path / "report.json").read_text())

    with services.web(tmp_path) as web:
        visitor = Visitor(web.link)
        url = web.url + re.search(r'href="(/reports/[^/]+/)"', visitor.get(web.url).text)[1]
        report = visitor.finish(url)
        assert report["summary"].items() >= stored["summary"].items()
        assert report["hosts"] == stored["hosts"]
        assert judgement(report["verdict"]) == judgement(stored["verdict"])
        for key, section in stored["sections"].items():
            blocks = report["sections"][key]["blocks"]
            assert list(blocks) == list(section["blocks"])
            for name, block in section["blocks"].items():
                assert has_all_of(blocks[name], block), (key, name)

        placements = "sites", "replicas"
        pages = [
            f"{'placement' if k in placements else 'analysis'}/{k}/" for k in stored["sections"]
        ]
        pages += ["", "input/", "report.html", "lookup/?a=0&b=1", "full-pairs.csv", "files/1/"]
        pages += ["embedding/error-heatmap/zoom.json?top=0&bottom=5&left=0&right=5"]
        assert {page: visitor.get(url + page).status_code for page in pages} == dict.fromkeys(
            pages, 200
        )
        first, verdict = html.unescape(visitor.get(url).text), report["verdict"]
        said = [verdict["headline"], *verdict["reasons"], *verdict["rules"]]
        for use in verdict["uses"]:
            older = [use["answer"], *use["worst_tenth"], *use["worst_tenth"].values()]
            said += use["figures"].values() if stored["format"] > 1 else older
        assert [text for text in said if text not in first] == []
        assert ("“Analyse again” would grade Consul as it runs" in first) == (stored["format"] < 3)
        if stored["format"] > 1:
            model = tmp_path / "model.npz"
            model.write_bytes(visitor.get(f"{url}model.npz").content)
            placed = netsuit.load_model(model).with_host("new", {stored["hosts"][0]: 5})
            assert placed.estimate("new", stored["hosts"][1]).rtt_ms > 0
        shared = re.search(r"/shared/[\w-]+/", visitor.get(f"{url}share/").text)[0]
        assert "Host 1" in Visitor(web.url + shared).get(f"{web.url}{shared}lookup/?a=0").text


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_stored_networks_open_whole_and_get_their_snapshots(database, tmp_path):
    with tarfile.open(FOLDER / "networks-format-2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    served = json.loads((tmp_path / "served.json").read_text())
    stored, settings = served["network"], {}
    [event] = stored["changes"]["events"]

    with ExitStack() as stack:
        if database == "postgres":
            settings["database_url"] = stack.enter_context(services.postgres()).url
            copy_to_postgres(tmp_path, settings["database_url"])
        web = stack.enter_context(services.web(tmp_path, **settings))
        visitor = Visitor(web.link)
        api, page = visitor.api(), f"{web.url}/teams/1/networks/mesh/"

        def check():
            answer = api.get(f"{web.url}/api/v1/networks/mesh?team=Edge").json()
            [found] = answer["changes"]["events"]
            assert found.items() >= event.items()
            assert answer["faults"] == [found]
            for url in web.url, page, f"{page}events.csv":
                assert event["sentence"] in visitor.get(url).text
            assert "h3 got 30" in visitor.get(web.url + served["comparison"]).text
            assert "A network with 1 report" in visitor.get(f"{web.url}/networks/mesh/").text
            return answer

        check()
        with services.worker(tmp_path, **settings):
            wait_for(lambda: "data-refresh" not in visitor.get(web.url).text, "the updates")
        assert check()["reports"] == stored["reports"]
        assert "in 4 of 4 snapshots" in visitor.get(f"{page}lookup/?host=h3").text
        assert not list(tmp_path.glob("data/files/reports/*/network-*"))


def copy_to_postgres(folder, url):
    """With the tables of format 2."""
    env = services.environment(folder, database_url=url)
    services.manage(env, "migrate", "auth")
    services.manage(env, "migrate", "analyses", "0006")
    with (
        closing(sqlite3.connect(folder / "data/netsuit.sqlite3")) as old,
        psycopg.connect(url) as new,
    ):
        wanted = "type = 'table' AND (name LIKE 'analyses%' OR name = 'auth_user')"
        for (table,) in old.execute(f"SELECT name FROM sqlite_master WHERE {wanted}").fetchall():
            rows = old.execute(f"SELECT * FROM {table}")
            columns = ", ".join(f'"{column[0]}"' for column in rows.description)
            with new.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        new.execute("SELECT setval(oid, 1000) FROM pg_class WHERE relkind = 'S'")


def test_a_stored_series_becomes_the_snapshots_of_its_network(tmp_path):
    with tarfile.open(FOLDER / "format-2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    stored = json.loads((tmp_path / "report.json").read_text())
    with services.serving(tmp_path) as server:
        visitor = Visitor(server.link)
        url = server.url + re.search(r'href="(/reports/[^/]+/)"', visitor.get(server.url).text)[1]
        visitor.submit(f"{url}manage/", {"title": "rtt.csv", "network": "wan"})
        api, network = visitor.api(), f"{server.url}/api/v1/networks/wan"
        wait_for(lambda: api.get(network).json()["state"] == "done", "the update")
        found = api.get(network).json()["changes"]
        earlier = api.get(url.replace("/reports", "/api/v1/reports") + "changes").json()
    assert found["snapshots"] == stored["summary"]["snapshots"]
    assert [(e["kind"], e["hosts"]) for e in found["events"]] == [
        (e["kind"], e["hosts"]) for e in earlier["events"]
    ]


def test_a_stored_network_goes_on_from_its_snapshots_and_accepted_faults(tmp_path):
    with tarfile.open(FOLDER / "networks-format-3.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    served = json.loads((tmp_path / "served.json").read_text())
    with services.serving(tmp_path) as server:
        visitor = Visitor(server.link)
        api, network = visitor.api(), f"{server.url}/api/v1/networks/mesh"
        assert has_all_of(api.get(network).json(), served["network"])
        assert set(api.get(f"{network}/metrics").text.splitlines()) >= set(
            served["metrics"].splitlines()
        )
        assert (
            "in 13 of 13 snapshots"
            in visitor.get(f"{server.url}/networks/mesh/lookup/?host=h3").text
        )
        api.post(f"{network}/snapshots", files={"files": served["next"]}).raise_for_status()
        wait_for(lambda: api.get(network).json()["state"] == "done", "the update")
        [fault], [before] = api.get(network).json()["faults"], served["network"]["faults"]
    assert (fault["id"], fault["held"]) == (before["id"], before["held"] + 1)
