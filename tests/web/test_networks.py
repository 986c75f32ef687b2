import re
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

import netsuit
from analyses import files, packs, quotas, reports, snapshots
from analyses.jobs import scheduling, sweeping, updating
from analyses.models import Dataset, Job, NamedNetwork, Pack, Report, Snapshot
from analyses.standing import Standing
from tests.events.worlds import add, nightly, quiet
from tests.web.people import confirm, form_data

SLOWER = "h3 got 30\N{NO-BREAK SPACE}ms slower on 3 Mar"
PAGE, API = "/networks/mesh/", "/api/v1/networks/mesh"
NO_REPLIES = "time,source,target,rtt_ms,sent,received\n" + "".join(
    f"2026-03-09T02:00:00Z,h{host},h{host + 1},,5,0\n" for host in range(3)
)


@pytest.fixture
def stack():
    stack = quiet(8, 12, noise=0.0002)
    add(stack[2:], [3], 30)
    return stack


@pytest.fixture
def night(stack):
    return lambda day: nightly(stack[[day]]).replace("03-01", f"03-0{day + 1}")


@pytest.fixture
def upload(api, work, night, monkeypatch):
    """One night of the stack, or any text. It is read, and not analysed."""
    monkeypatch.setattr(reports, "plan", lambda inputs: [])

    def post(day, by=api, **fields):
        text, title = (day, "Text") if isinstance(day, str) else (night(day), f"Night {day}")
        data = {"files": SimpleUploadedFile("rtt.csv", text.encode()), "title": title}
        response = by.post("/api/v1/reports", data | {"network": "mesh"} | fields)
        work()
        return Report.objects.get(pk=response.json()["id"])

    return post


@pytest.fixture
def send(api, work, night):
    """The same, as only a snapshot."""

    def post(*days):
        for day in days:
            text = day if isinstance(day, str) else night(day)
            response = api.post(
                f"{API}/snapshots", {"files": SimpleUploadedFile("x", text.encode())}
            )
            assert response.status_code == 202
            work()
        return api.get(API).json()

    return post


@pytest.fixture
def replayed(monkeypatch):
    """The snapshots that the detector has been given."""
    given, add = [], updating.Watcher.add
    monkeypatch.setattr(
        updating.Watcher, "add", lambda w, s: given.append(s.moment.day) or add(w, s)
    )
    return given


def undated(text):
    return re.sub(r"(?m)^[^,]*,", "", text)


def kinds(answer):
    return [fault["kind"] for fault in answer["faults"]]


def member(team, role):
    user, theirs = User.objects.create(username=role), Client()
    team.memberships.create(user=user, role=role)
    theirs.force_login(user)
    return user, theirs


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
    assert Job.objects.exclude(network=None).count() == 1


def test_the_page_leads_with_the_open_faults_and_links_to_their_hosts(client, send):
    send(0, 1)
    assert "No open fault" in client.get(PAGE).text
    send(2)
    page = client.get(PAGE).text
    assert page.index("1 open fault") < page.index(SLOWER) < page.index("Changes")
    assert page.count(f'href="{PAGE}lookup/?host=h3"') == 2


def test_the_home_page_has_a_networks_faults_and_its_latest_verdict(client, finished, upload, work):
    nights = {day: upload(day) for day in (0, 3, 2, 1)}
    for day, report in nights.items():
        verdict = finished.verdict | {"headline": f"The verdict of night {day}"}
        Report.objects.filter(pk=report.pk).update(verdict=verdict)
    client.post(f"{nights[0].get_absolute_url()}again/")
    work()
    page = client.get("/").text
    assert [f"verdict of night {day}" in page for day in range(4)] == [False, False, False, True]
    assert all(text in page for text in ("1 open fault", SLOWER, "Not started", "rtt.csv"))
    assert "Night 1" not in page
    assert "Night 1" in client.get("/?q=night").text
    assert [SLOWER in client.get(f"/?q={q}").text for q in ("MES", "night")] == [True, False]


def test_the_home_page_turns_from_networks_to_reports(client, upload, monkeypatch):
    monkeypatch.setattr("analyses.views.listing.PAGE_SIZE", 2)
    for day, network in enumerate(["a", "b", "c", "", ""]):
        upload(day, network=network)
    pages = [client.get(f"/?page={number}").text for number in (1, 2, 3)]
    titles = [re.findall(r'class="title"[^>]*>([^<]+)', page) for page in pages]
    assert titles == [["a", "b"], ["c", "Night 4"], ["Night 3"]]


def test_only_a_snapshot_is_kept_of_such_an_upload(owner, send, stored_files):
    answer = send(0, 1, 2)
    assert (answer["snapshots"], answer["reports"], kinds(answer)) == (3, [], ["host-slower"])
    assert (Report.objects.count(), Dataset.objects.count(), Job.objects.count()) == (0, 0, 1)
    assert quotas.stored_bytes(owner) == sum(path.stat().st_size for path in stored_files())


def test_the_preview_can_keep_only_a_snapshot(client, night, work):
    url = client.post("/upload/", {"pasted": night(0)}).url
    work()
    assert "Name the network" in client.post(f"{url}configure/", {"snapshot": ""}, follow=True).text
    assert client.post(f"{url}configure/", {"snapshot": "", "network": "mesh"}).url == PAGE
    work()
    assert (Snapshot.objects.count(), Report.objects.count()) == (1, 0)


def test_an_upload_goes_on_from_the_last_and_an_older_night_replays(send, replayed):
    send(0, 2, 3)
    assert replayed == [1, 3, 4]
    send(1, 4)
    assert replayed[3:] == [1, 2, 3, 4, 5]


def test_a_long_replay_takes_turns_while_the_metrics_stay(api, send, work, night, monkeypatch):
    expected = send(0, 2, 3, 4)["faults"][0]["id"]
    monkeypatch.setattr(updating, "TURN_SECONDS", 0)
    api.post(f"{API}/snapshots", {"files": SimpleUploadedFile("x", night(1).encode())})
    work(3)
    assert api.get(API).json().items() >= {"state": "running", "changes": None}.items()
    assert expected in api.get(f"{API}/metrics").text
    work()
    answer = api.get(API).json()
    assert (answer["changes"]["snapshots"], answer["faults"][0]["id"]) == (5, expected)


def test_a_damaged_state_costs_a_replay(send, stored_files):
    send(0, 1)
    [state] = [path for path in stored_files() if path.name == updating.STATE_FILE]
    state.write_bytes(b"damaged")
    assert kinds(send(2)) == ["host-slower"]


def test_the_same_night_twice_is_one_snapshot_with_its_date(send, night, stack, replayed):
    header, *rows = night(2).splitlines()
    answer = send(0, 1, 2, "\n".join([header, *rows[::-1]]), undated(night(2)), nightly(stack[:4]))
    assert (answer["snapshots"], replayed) == (4, [1, 2, 3, 4])
    assert SLOWER in answer["changes"]["finding"]


def test_a_night_that_takes_minutes_is_the_same_alone_as_in_a_series(send, stack):
    header, *rows = (
        text := nightly(stack[:3]).replace("02:00:00Z,h5", "02:07:00Z,h5")
    ).splitlines()
    alone = "\n".join([header, *(row for row in rows if "03-03" in row)])
    assert send(alone, text)["snapshots"] == 3


def test_of_two_uploads_for_one_moment_the_later_counts_until_it_is_deleted(
    api, upload, night, work
):
    upload(0), upload(1), upload(2)
    corrected = upload(night(1).replace("03-02", "03-03"))
    assert kinds(api.get(API).json()) == []
    reports.delete(corrected)
    work()
    assert kinds(api.get(API).json()) == ["host-slower"]


@pytest.mark.parametrize("text", ["", NO_REPLIES], ids=["no data", "no replies"])
def test_an_upload_without_replies_is_an_outage(api, client, upload, text):
    upload(0), upload(1)
    report = upload(text)
    assert api.get(f"/api/v1/reports/{report.pk}").json()["state"] == "outage"
    assert "An outage of mesh" in client.get(report.get_absolute_url()).text
    answer = api.get(API).json()
    assert (kinds(answer), answer["left_out"]) == (["network-lost"], [])

    alone = upload(text, network="")
    assert api.get(f"/api/v1/reports/{alone.pk}").json()["state"] == "failed"


def test_two_empty_uploads_are_two_snapshots(api, send):
    assert send(0, 1, "", "")["snapshots"] == 4
    assert 'kind="network-lost"' in api.get(f"{API}/metrics?for=2").text


def test_the_preview_can_record_an_outage(api, client, send, work):
    send(0, 1)
    url = client.post("/upload/", {"pasted": NO_REPLIES}).url
    work()
    assert "Record an outage" in client.get(url).text
    client.post(f"{url}configure/", {"snapshot": "", "network": "mesh"})
    work()
    assert kinds(api.get(API).json()) == ["network-lost"]


def test_an_upload_that_gives_no_snapshot_says_why(client, send, night):
    unlabelled = "0,5,6\n5,0,7\n6,7,0\n"
    answer = send(0, "a,b\nc,d\n", night(1).replace("2026", "2099"), unlabelled)
    reasons = [each["reason"] for each in answer["left_out"]]
    assert (answer["snapshots"], answer["state"], len(reasons)) == (1, "done", 3)
    assert "cannot be matched" in reasons[0]
    assert reasons[1] in client.get(PAGE).text
    assert "after its upload" in reasons[1]
    url = f"/reports/{answer['left_out'][0]['report']}/"
    assert "This is no snapshot of mesh" in client.get(url).text
    assert (
        client.post(f"{url}configure/", {"snapshot": "", "network": "lab"}).url == "/networks/lab/"
    )


def test_the_metrics_take_a_least_size_and_a_least_number_of_snapshots(api, send):
    assert 'netsuit_faults{network="mesh"} 0' in (send(0) and api.get(f"{API}/metrics").text)
    send(1, 2, 3)
    for query, faults in {"": 1, "ms=20&for=2": 1, "ms=40": 0, "for=3": 0}.items():
        response = api.get(f"{API}/metrics?{query}")
        assert f'netsuit_faults{{network="mesh"}} {faults}\n' in response.text
    assert 'timestamp_seconds{network="mesh"} 1772589600\n' in response.text
    assert response["Content-Type"].startswith("text/plain; version=0.0.4")
    assert {api.get(f"{API}/metrics?{q}").status_code for q in ("for=0", "ms=nan")} == {422}


def test_an_accepted_fault_stays_accepted_through_replays(api, client, send, work):
    [fault] = send(0, 3, 4)["faults"]
    client.post(f"{PAGE}accept/", {"event": fault["id"]})
    work()
    assert "No open fault" in client.get(PAGE).text
    # Night 2 moves the event's beginning, and so changes its id.
    for day in 5, 1, 2:
        answer = send(day)
        assert (kinds(answer), answer["changes"]["events"][0]["accepted"]) == ([], True)
    for day in 5, 6:
        client.post(f"{PAGE}snapshots/{Snapshot.objects.get(moment__day=day).pk}/delete/")
        work()
        assert kinds(api.get(API).json()) == []
    assert kinds(send(6)) == []
    assert api.post(f"{API}/events/{fault['id']}/accept").status_code == 400


def test_an_outage_cannot_be_accepted(api, client, send, stack):
    stack[2:] = np.nan
    [fault] = send(0, 1, 2)["faults"]
    assert (fault["kind"], ">Accept<" in client.get(PAGE).text) == ("network-lost", False)
    assert "new normal" in api.post(f"{API}/events/{fault['id']}/accept").text


def test_the_api_retires_a_lost_host(api, send, stack, work):
    stack[:] = stack[0]
    add(stack[2:], [5], np.nan)
    [fault] = send(0, 1, 2)["faults"]
    assert api.post(f"{API}/events/{fault['id']}/accept").json()["state"] == "running"
    work()
    assert (fault["kind"], kinds(send(3))) == ("host-lost", [])


@pytest.mark.parametrize("pack", [3, 50])
def test_look_up_has_all_snapshots_whether_or_not_they_are_packed(
    client, send, stack, monkeypatch, pack, work
):
    monkeypatch.setattr(packs, "FULL_SNAPSHOTS", pack)
    add(stack[:3], [11], np.nan)
    send(0, 1, 2, 4, 5, 6, 7, 3, NO_REPLIES)
    assert Pack.objects.count() == 9 // pack

    def history(query):
        rows = client.get(f"{PAGE}lookup/history.csv?{query}").getvalue().decode().splitlines()
        return [float(row.rpartition(",")[2] or "nan") for row in rows[1:]]

    assert history("host=h3&other=H1")[:8] == pytest.approx(stack[:, 3, 1], rel=1e-3)
    assert history("host=h3")[:8] == pytest.approx(np.nanmedian(stack[:, 3], axis=1), rel=1e-3)
    assert "h11 was probed in 5 of 9 snapshots" in client.get(f"{PAGE}lookup/?host=h11").text
    assert "Lost pings" in client.get(f"{PAGE}lookup/?host=h0&other=h1").text
    assert "No host is called" in client.get(f"{PAGE}lookup/?host=nobody").text

    client.post(f"{PAGE}snapshots/{Snapshot.objects.first().pk}/delete/")
    assert history("host=h3&other=h1")[:7] == pytest.approx(stack[1:, 3, 1], rel=1e-3)


def test_an_owner_renames_and_moves_a_network_with_all_that_it_has(
    api, client, owner, team, upload, send
):
    upload(0), send(1, 2), upload(0, network="taken")
    form = form_data(client.get(f"{PAGE}manage/"))
    assert "already" in client.post(f"{PAGE}manage/", form | {"name": "taken"}).text
    moved = client.post(f"{PAGE}manage/", form | {"name": "wan", "team": team.pk}).url
    editor, theirs = member(team, "editor")
    assert moved == f"/teams/{team.pk}/networks/wan/"
    assert all(text in theirs.get(moved).text for text in (SLOWER, "Night 0"))
    assert client.get(PAGE).status_code == 404
    assert "networks first" in client.post(f"/teams/{team.pk}/delete/", follow=True).text

    link = reports.share(editor, team.reports.get(), 1, hide_names=False)
    form = form_data(client.get(f"{moved}manage/"))
    confirm(client, client.post(f"{moved}manage/", form | {"team": ""}))
    assert {theirs.get(url).status_code for url in (moved, link.get_absolute_url())} == {404}
    changes = {"name": "mesh", "team": "Edge"}
    answer = api.patch("/api/v1/networks/wan", changes, content_type="application/json").json()
    assert answer["url"].endswith(f"/teams/{team.pk}/networks/mesh/")


def test_deleting_a_network_leaves_nothing(client, owner, upload, send, stored_files, monkeypatch):
    monkeypatch.setattr(packs, "FULL_SNAPSHOTS", 2)
    upload(0), send(1, 2, "a,b\nc,d\n")
    question = client.post(f"{PAGE}delete/")
    assert all(text in question.text for text in ("2 reports", "3 snapshots"))
    confirm(client, question)
    assert (stored_files(), quotas.stored_bytes(owner), Job.objects.count()) == ([], 0, 0)


@pytest.mark.parametrize("whole", [False, True])
def test_deleting_during_an_update_leaves_nothing(api, upload, stored_files, monkeypatch, whole):
    write = snapshots.write

    def delete_and_write(*arguments):
        api.delete(API if whole else f"/api/v1/reports/{Report.objects.first().pk}")
        return write(*arguments)

    upload(0)
    monkeypatch.setattr(snapshots, "write", delete_and_write)
    with pytest.raises(Report.DoesNotExist):
        upload(1)
    assert sum("/snapshots/" in str(path) for path in stored_files()) == (not whole)
    assert stored_files() == [] if whole else api.get(API).json()["state"] == "done"


def test_snapshots_outlive_the_reports_that_an_owner_does_not_keep(api, client, upload, work):
    nights = [upload(day) for day in range(4)]
    form = form_data(client.get(f"{PAGE}manage/"))
    question = client.post(f"{PAGE}manage/", form | {"keep_reports": 2})
    assert "This deletes 2 reports" in question.text
    confirm(client, question)
    work()
    assert api.get(API).json()["reports"] == [str(each.pk) for each in nights[2:]]
    upload(4), upload("")
    assert [each.title for each in Report.objects.all()] == ["Text", "Night 4", "Night 3"]
    assert Snapshot.objects.count() == 6
    assert SLOWER in client.get(PAGE).text


def test_many_reports_are_deleted_at_once_with_or_without_their_snapshots(client, upload, work):
    for day in range(5):
        upload(day)
    confirm(client, client.post(f"{PAGE}prune/", {"before": "2026-03-04"}))
    assert (Report.objects.count(), Snapshot.objects.count()) == (2, 5)
    confirm(client, client.post(f"{PAGE}prune/", {"before": "2026-03-03", "snapshots": "on"}))
    work()
    assert (Report.objects.count(), Snapshot.objects.count()) == (2, 3)
    assert "Nothing changed" in client.get(PAGE).text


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
    assert sum("/snapshots/" in str(path) for path in stored_files()) == 1
    client.post(f"{nights[1].get_absolute_url()}delete/")
    assert (NamedNetwork.objects.count(), stored_files()) == (0, [])


def test_a_network_ends_at_the_edge_of_its_team(client, owner, team, upload, work):
    nights = [upload(night, team="Edge") for night in range(3)]
    upload(3)
    _, theirs = member(team, "viewer")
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


def test_a_failed_update_says_so_and_an_editor_can_try_again(
    api, client, team, upload, work, monkeypatch
):
    upload(0, team="Edge")
    with monkeypatch.context() as patch:
        patch.setattr(updating.Watcher, "add", lambda *_: 1 / 0)
        upload(2, team="Edge")
    address, (_, viewer) = f"/teams/{team.pk}/networks/mesh/", member(team, "viewer")
    assert "ZeroDivisionError" in api.get(f"{API}?team=Edge").json()["error"]
    assert ["Try again" in each.get(address).text for each in (client, viewer)] == [True, False]
    client.post(address)
    work()
    assert SLOWER in viewer.get(address).text


def test_a_request_survives_the_update_that_replaces_its_result(send):
    send(0, 1)
    standing = Standing(NamedNetwork.objects.get())
    send(2)
    assert standing.result.changes.snapshots == 3


def test_an_update_clears_what_a_killed_attempt_wrote(api, send, work, stored_files):
    send(0, 1)
    before, network = len(stored_files()), NamedNetwork.objects.get()
    files.save_text(snapshots.new_path(network), "")
    files.save_text(f"{Pack(network=network).folder}/rows.npy", "")
    scheduling.ask_for_update(network.pk)
    network.jobs.filter(state="queued").update(attempt=1)
    work()
    assert len(stored_files()) == before


def test_the_sweep_finds_a_reading_that_its_network_never_heard_of(api, upload, work, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("analyses.jobs.running.offer_snapshots", lambda report_id: None)
        upload(0)
    assert api.get(API).json()["state"] == "running"
    assert api.get(f"{API}/metrics").status_code == 503
    sweeping.resume_networks()
    work()
    assert api.get(API).json()["snapshots"] == 1


def test_a_report_on_a_series_says_that_a_host_was_lost(api, client, upload, stack):
    add(stack[5:], [5], np.nan)
    report = upload(nightly(stack))
    for query in "host=h5", "host=h1&other=h5":
        page = client.get(f"{report.get_absolute_url()}lookup/?{query}").text
        assert all(text in page for text in ("h5 was lost", "In 5 snapshots"))
    pair = api.get(f"/api/v1/reports/{report.pk}/pair?source=h1&target=h5")
    assert "h5 was lost" in pair.json()["detail"]


def test_no_request_or_update_makes_more_queries_as_the_network_grows(
    api, client, upload, send, stack, monkeypatch
):
    def hourly(hours):
        rows = nightly(stack[[3]]).splitlines(keepends=True)
        times = (np.datetime64("2026-04-01T00:00:00") + np.timedelta64(hour, "h") for hour in hours)
        return rows[0] + "".join(f"{time}{row[19:]}" for time in times for row in rows[1:])

    def costs(hour):
        pages = "/", PAGE, f"{PAGE}snapshots/", f"{PAGE}lookup/?host=h3"
        steps = [partial(send, hourly([hour])), partial(upload, hourly([hour + 1]))]
        steps += [partial(client.get, page) for page in pages]
        for step in *steps, partial(api.get, API), partial(api.get, f"{API}/metrics"):
            with CaptureQueriesContext(connection) as queries:
                step()
            yield len(queries)

    monkeypatch.setattr("analyses.views.networks.PAGE_SIZE", 2)
    upload(0), upload(1), upload(2)
    few = list(costs(0))
    for hour in range(2, 8):
        upload(hourly([hour]))
    send(hourly(range(8, 420)))
    monkeypatch.setattr(snapshots, "read", Mock(wraps=snapshots.read))
    assert list(costs(420)) == few
    assert snapshots.read.call_count < packs.FULL_SNAPSHOTS
    assert api.get(API).json()["changes"]["snapshots"] == 425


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
    assert "In 8 snapshots it ran from" in client.get(f"{report['url']}lookup/?a=3&b=1").text


def test_a_network_shows_the_grades_of_the_overview_and_marks_older_ones(client, finished, work):
    reports.name_network(finished, "mesh")
    work()
    finished.verdict["uses"][0] |= {"serf": ["good", "mixed"], "level": "mixed"}
    finished.verdict["uses"][1] |= {"serf": ["good"], "level": "good", "hardly_matters": True}
    finished.verdict["uses"][2] |= {"serf": [], "level": "poor"}
    for all_pairs in (True, False):
        verdict = finished.verdict | {"all_pairs": all_pairs}
        Report.objects.update(verdict=verdict)
        page = client.get("/networks/mesh/").text
        assert ("earlier release" in page) != all_pairs
    for words in ("RTTs: good to mixed", "host: hardly matters", "targets: poor"):
        assert words in page
