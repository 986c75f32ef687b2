"""Data folders that released versions wrote. Add one for each new format; never change one.

Each holds a finished report of a synthetic network, with groups, gaps and a Consul dump, and
beside it the JSON report that its version served. From format 2 on it is of a series, and has a
model and both kinds of placement. From format 3 on it has lost pings, aliases and locations.
"""

import html
import json
import re
import tarfile
from pathlib import Path

import pytest

import netsuit
from tests import services
from tests.services import Visitor

FIXTURES = sorted((Path(__file__).parent.parent / "fixtures").glob("format-*.tar.xz"))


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
                assert blocks[name].items() >= block.items()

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
