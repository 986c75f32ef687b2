import json

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.test import Client

import netsuit
from analyses import reports
from analyses.jobs import scheduling
from netsuit.report.verdict import verdict
from tests.networks import consul_dump, csv_bytes


@pytest.fixture
def halfway(start, work):
    """The grades and the core analyses are done, and the methods have not been compared."""
    report = start()
    work(6)
    return report


@pytest.mark.parametrize("cancelled", [False, True])
def test_an_unfinished_report_says_so_everywhere(client, api, owner, halfway, cancelled):
    url = halfway.get_absolute_url()
    shared = reports.share(owner, halfway, 1, hide_names=True).get_absolute_url()
    if cancelled:
        client.post(f"{url}cancel/")

    for response in (client.get(url), client.get(f"{url}report.html"), Client().get(shared)):
        page = response.getvalue().decode()
        assert "It lacks Methods, Bad routes" in page
    assert "This report is unfinished" in client.get(f"{url}lookup/").text

    for response in (client.get(f"{url}report.json"), api.get(f"/api/v1{url}results")):
        document = json.loads(response.getvalue())
        assert document["unfinished"][:2] == ["methods", "hurting"]


def test_a_verdict_is_shown_only_when_nothing_can_overturn_it(api, owner, work):
    dump = json.dumps(
        consul_dump(netsuit.generate(kind="internet", hosts=24)[0], np.eye(24))
    ).encode()
    setup = reports.Setup(start=True, own_inputs={"consul": ContentFile(dump, "dump.json")})
    report = reports.create(owner, [ContentFile(csv_bytes(), "rtt.csv")], setup)
    shown = []
    while (answer := api.get(f"/api/v1/reports/{report.pk}").json())["state"] == "running":
        shown.append(answer["verdict"] and answer["verdict"]["headline"])
        work(1)
    assert set(shown) == {None, "Your Consul coordinates will mislead you on this network"}


def test_a_later_rule_changes_no_stored_verdict(client, api, finished, monkeypatch):
    before = api.get(f"/api/v1/reports/{finished.pk}").json()["verdict"]
    monkeypatch.setattr(verdict, "_headline", lambda *_: "A new rule")
    client.post(f"{finished.get_absolute_url()}retry/")
    assert api.get(f"/api/v1/reports/{finished.pk}").json()["verdict"] == before


def test_an_older_report_gets_an_analysis_that_it_lacks(api, halfway, work):
    api.post(f"/api/v1/reports/{halfway.pk}/cancel")
    halfway.jobs.filter(key="grades").delete()
    api.post(f"/api/v1/reports/{halfway.pk}/retry")
    work()
    assert api.get(f"/api/v1/reports/{halfway.pk}").json()["state"] == "done"
    assert halfway.jobs.get(key="grades").done


def test_a_comparison_marks_the_side_that_is_unfinished(client, finished, halfway):
    url = f"{halfway.get_absolute_url()}compare/{finished.pk}/"
    page = client.post(url, follow=True).text
    assert page.count(">Unfinished<") == 1


def test_a_cancelled_report_can_be_continued(client, api, halfway, work):
    url = halfway.get_absolute_url()
    assert ">Continue<" not in client.get(url).text
    assert ">Continue<" in client.post(f"{url}cancel/", follow=True).text
    assert api.post(f"/api/v1{url}retry").json()["state"] == "running"
    work()

    page = client.get(url).text
    assert "is unfinished" not in page
    document = json.loads(client.get(f"{url}report.json").getvalue())
    assert (document["unfinished"], document["verdict"]["all_pairs"]) == ([], True)


def test_a_verdict_does_not_outlive_the_dump_that_it_graded(owner, finished, work):
    names = netsuit.generate(kind="internet", hosts=24)[0]
    from_dump = []
    for ending in (work, lambda: scheduling.cancel(finished)):
        dump = ContentFile(json.dumps(consul_dump(names, np.eye(24))).encode(), "dump.json")
        reports.add_own_input(owner, finished, "consul", dump)
        ending()
        finished.refresh_from_db()
        from_dump.append(finished.verdict["from_dump"])
    assert from_dump == [True, False]
