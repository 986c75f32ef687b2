import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

import netsuit
from analyses import reports
from analyses.jobs import scheduling
from analyses.models import Job, Report
from tests.events.worlds import add, nightly, quiet

SLOWER = "h3 got 30\N{NO-BREAK SPACE}ms slower on 3 Mar"


@pytest.fixture
def stack():
    stack = quiet(4, 12, noise=0)
    add(stack[2:], [3], 30)
    return stack


@pytest.fixture
def upload(api, work, stack, monkeypatch):
    """One night of the stack. It is read, and not analysed."""
    monkeypatch.setattr(reports, "plan", lambda inputs: [])

    def post(night, **fields):
        text = nightly(stack[[night]]).replace("03-01", f"03-0{night + 1}")
        data = {"files": SimpleUploadedFile("rtt.csv", text.encode()), "title": f"Night {night}"}
        response = api.post("/api/v1/reports", data | {"network": "mesh"} | fields)
        work()
        return Report.objects.get(pk=response.json()["id"])

    return post


def test_a_network_has_the_events_of_its_reports_in_the_order_of_measurement(client, api, upload):
    nights = {night: upload(night) for night in (0, 2, 3, 1)}
    answer = api.get("/api/v1/networks/mesh").json()
    assert answer["reports"] == [str(nights[night].pk) for night in range(4)]
    assert (answer["state"], answer["changes"]["finding"]) == (
        "done",
        f"{SLOWER}, and that still holds.",
    )
    assert SLOWER in client.get(answer["url"]).text
    assert "host-slower" in client.get("/networks/mesh/events.csv").getvalue().decode()
    assert Job.objects.exclude(other=None).count() == 1


def test_the_home_page_lists_a_network_once(client, upload):
    upload(0), upload(1), upload(2, network=""), upload(3, network="")
    page = client.get("/").text
    assert [f"Night {night}" in page for night in range(4)] == [False, True, True, True]
    assert "2 reports" in page
    assert "Night 0" in client.get("/?q=night").text


def test_deleting_a_report_leaves_the_rest_whole(client, upload, work, stored_files):
    nights = [upload(night) for night in range(4)]
    for night, expected in (
        (2, "slower on 4 Mar"),
        (3, "Nothing changed"),
        (0, "a second measurement"),
    ):
        client.post(f"{nights[night].get_absolute_url()}delete/")
        assert SLOWER not in client.get("/networks/mesh/").text
        work()
        assert expected in client.get("/networks/mesh/").text
    assert not any("network-" in str(path) for path in stored_files())


def test_a_network_ends_at_the_edge_of_its_team(client, owner, team, upload, work):
    nights = [upload(night, team="Edge") for night in range(3)]
    upload(3)
    viewer, theirs = User.objects.create(username="viewer"), Client()
    team.memberships.create(user=viewer, role="viewer")
    theirs.force_login(viewer)
    address = f"/teams/{team.pk}/networks/mesh/"
    assert SLOWER in theirs.get(address).text

    reports.move(owner, nights[2], None)
    for _ in range(2):
        page = theirs.get(address).text
        assert not any(text in page for text in (SLOWER, "Night 2", "Night 3"))
        work()
    assert theirs.get("/networks/mesh/").status_code == 404
    assert "Night 2" in client.get("/networks/mesh/").text


def test_a_share_link_tells_nothing_of_the_network(owner, upload):
    earlier, later = upload(0), upload(2)
    link = reports.share(owner, later, 1, hide_names=False).get_absolute_url()
    for path in "", "status.json", "report.json", "lookup/?a=3":
        served = Client().get(link + path).getvalue().decode()
        assert not any(text in served for text in ("mesh", "network-", str(earlier.pk), SLOWER))


def test_forms_name_the_network_and_a_second_report_is_no_second_snapshot(
    client, api, upload, work
):
    first, second = upload(0), upload(2, network="")
    manage = f"{second.get_absolute_url()}manage/"
    assert "Use letters" in client.post(manage, {"title": "x", "network": "a/b"}).text
    client.post(manage, {"title": "x", "network": "mesh"})
    again = client.post(f"{first.get_absolute_url()}again/").url
    work()
    client.post(f"{again}configure/", {"start": "", "network": "mesh", "initial-network": "mesh"})
    work()
    answer = api.get("/api/v1/networks/mesh").json()
    assert answer["reports"] == [again.split("/")[2], str(second.pk)]
    assert answer["changes"]["finding"] == f"{SLOWER}."


def test_cancelled_events_can_be_asked_for_again(client, upload, work):
    upload(0)
    later = upload(2, network="")
    reports.name_network(later, "mesh")
    scheduling.cancel(later)
    assert "cancelled" in client.get("/networks/mesh/").text
    client.post("/networks/mesh/")
    work()
    assert SLOWER in client.get("/networks/mesh/").text


def test_a_viewer_cannot_ask_for_the_events_again(client, team, upload):
    upload(0, team="Edge")
    later = upload(2, team="Edge", network="")
    reports.name_network(later, "mesh")
    scheduling.cancel(later)
    address = f"/teams/{team.pk}/networks/mesh/"
    assert "Continue" in client.get(address).text

    team.memberships.update(role="viewer")
    assert "Continue" not in client.get(address).text
    assert client.post(address).status_code == 403
    assert Job.objects.exclude(other=None).get().state == "cancelled"


@pytest.mark.parametrize("limit", ["USER_MAX_JOBS", "USER_MAX_BYTES"])
def test_events_wait_while_the_latest_reports_owner_is_at_a_limit(
    client, api, team, upload, work, settings, limit
):
    nights = [upload(night, team="Edge") for night in range(4)]
    editor, theirs = User.objects.create(username="editor"), Client()
    team.memberships.create(user=editor, role="editor")
    theirs.force_login(editor)
    address, usual = f"/teams/{team.pk}/networks/mesh/", getattr(settings, limit)
    setattr(settings, limit, 0)

    assert "limit" not in client.post(address, follow=True).text  # They are there already.
    reports.delete(nights[0])
    assert api.get("/api/v1/networks/mesh?team=Edge").json()["state"] == "outdated"
    assert "the limits of owner" in theirs.post(address, follow=True).text
    assert not Job.objects.exclude(other=None).exists()

    setattr(settings, limit, usual)
    theirs.post(address)
    work()
    assert SLOWER in theirs.get(address).text


def test_a_series_gives_the_api_the_events_of_the_library(
    client, api, work, stack, tmp_path, monkeypatch
):
    monkeypatch.setattr(reports, "plan", lambda inputs: [])
    (path := tmp_path / "nights.csv").write_text(nightly(stack))
    with path.open() as file:
        report = api.post("/api/v1/reports", {"files": file}).json()
    work()
    expected = netsuit.changes(path).model_dump(mode="json")
    assert api.get(f"/api/v1/reports/{report['id']}/changes").json() == expected
    assert SLOWER in client.get(f"{report['url']}analysis/changes/").text
    assert "In 4 snapshots it ran from" in client.get(f"{report['url']}lookup/?a=3&b=1").text


def test_a_network_shows_the_grades_of_the_overview_and_marks_older_ones(client, finished):
    finished.verdict["uses"][0] |= {"serf": ["good", "mixed"], "level": "mixed"}
    finished.verdict["uses"][1] |= {"serf": ["good"], "level": "good", "hardly_matters": True}
    finished.verdict["uses"][2] |= {"serf": [], "level": "poor"}
    for all_pairs in (True, False):
        verdict = finished.verdict | {"all_pairs": all_pairs}
        Report.objects.update(network="mesh", verdict=verdict)
        page = client.get("/networks/mesh/").text
        assert ("earlier release" in page) != all_pairs
    for words in ("RTTs: good to mixed", "host: hardly matters", "targets: poor"):
        assert words in page
