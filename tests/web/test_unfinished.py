import json

import pytest
from django.test import Client

from analyses import reports


@pytest.fixture
def halfway(start, work):
    """The core analyses are done, and the methods have not been compared."""
    report = start()
    work(5)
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
        assert "First look: " in page
        assert "Verdict: " not in page
    assert "This report is unfinished" in client.get(f"{url}lookup/").text
    assert "First look: Coordinates" in client.get("/").text

    for response in (client.get(f"{url}report.json"), api.get(f"/api/v1{url}results")):
        document = json.loads(response.getvalue())
        assert document["unfinished"][:2] == ["methods", "hurting"]
        assert document["verdict"]["first_look"]
    assert api.get(f"/api/v1/reports/{halfway.pk}").json()["verdict"]["first_look"]


def test_a_comparison_marks_the_side_that_is_unfinished(client, finished, halfway):
    url = f"{halfway.get_absolute_url()}compare/{finished.pk}/"
    page = client.post(url, follow=True).text
    assert (page.count("First look: "), page.count(">Unfinished<")) == (1, 1)


def test_a_cancelled_report_can_be_continued(client, api, halfway, work):
    url = halfway.get_absolute_url()
    assert ">Continue<" not in client.get(url).text
    assert ">Continue<" in client.post(f"{url}cancel/", follow=True).text
    assert api.post(f"/api/v1{url}retry").json()["state"] == "running"
    work()

    page = client.get(url).text
    assert "Verdict: " in page
    assert "is unfinished" not in page
    document = json.loads(client.get(f"{url}report.json").getvalue())
    assert (document["unfinished"], document["verdict"]["first_look"]) == ([], False)
