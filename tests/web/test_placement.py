import numpy as np
import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

import netsuit
from analyses import kept_files, reports
from analyses.results import Results
from netsuit.methods import predictor
from netsuit.network.options import Options
from netsuit.network.placement import Question
from netsuit.network.read_options import ReadOptions
from netsuit.report.registry import ANALYSES
from netsuit.studies import gaps
from tests.networks import csv_bytes, internet, with_gaps
from tests.web.people import form_data

FORM = "#placement form"


@pytest.fixture
def page(finished):
    return f"{finished.get_absolute_url()}placement/"


def test_both_answers_stand_with_one_report_and_equal_the_librarys(api, finished, work, tmp_path):
    (tmp_path / "rtt.csv").write_bytes(csv_bytes())
    route = f"/api/v1/reports/{finished.pk}/placement"
    assert api.get(f"{route}/sites").status_code == 400
    questions = {
        "sites": {"sites": 2, "clients": {"asia-01": 3, "asia-02": 1}},
        "replicas": {"replicas": 3},
    }
    for question in ({"sites": 5}, *questions.values()):
        assert api.post(route, question, "application/json").json()["state"] == "running"
        work()
    for key, question in questions.items():
        expected = netsuit.place(tmp_path / "rtt.csv", **question).to_dict()
        assert api.get(f"{route}/{key}").json() == expected
    assert finished.own_inputs.count() == 2


@pytest.mark.parametrize("stored", ["estimates", "model-version"])
def test_placement_reuses_what_gaps_stored(api, start, work, tmp_path, monkeypatch, stored):
    if stored == "model-version":
        monkeypatch.setattr(gaps, "_matrices", lambda *_: {})
    np.savetxt(path := tmp_path / "rtt.csv", with_gaps(internet(40), 0.6), delimiter=",")
    report = start(path.read_bytes())
    work()
    assert stored in Results(report).arrays
    questions = {"sites": 3, "replicas": 3}.items()
    expected = {key: netsuit.place(path, **{key: count}).to_dict() for key, count in questions}
    monkeypatch.delattr(predictor, "predict")
    route = f"/api/v1/reports/{report.pk}/placement"
    for key, count in questions:
        api.post(route, {key: count}, "application/json")
        work()
        assert api.get(f"{route}/{key}").json() == expected[key]


def test_the_api_reads_no_file_of_the_server(api, finished, tmp_path):
    (tmp_path / "clients.csv").write_text("asia-01,1\n")
    question = {"sites": 1, "clients": str(tmp_path / "clients.csv")}
    answer = api.post(f"/api/v1/reports/{finished.pk}/placement", question, "application/json")
    assert "No host is called" in answer.json()["detail"]


def ask(client, page, data, file=None):
    files = {"clients_file": SimpleUploadedFile("clients.csv", file)} if file else {}
    return client.post(f"{page}sites/", data | files)


def saved(report):
    return Results(report).own_input("sites")


def test_the_form_keeps_the_question_and_a_refused_one_marks_the_answer_as_old(client, page, work):
    assert "<details open>" not in client.get(page).text
    ask(client, page, {"sites": 1}, b"host,weight\nasia-01,3\nasia-02,1\n")
    work()
    shown = client.get(page).text
    assert "With a site at asia-01" in shown
    assert "asia-01=3\nasia-02=1" in shown
    assert "<details open>" in shown
    assert "Old answer" not in shown
    refused = ask(client, page, {"sites": 1, "keep": "asia-01\nasia-02"})
    assert "That is 2 hosts" in refused.context["form"].errors["keep"][0]
    assert "With a site at asia-01" in refused.text.partition("Old answer")[2]


def test_a_file_of_clients_outlasts_refusals_until_it_is_unticked(client, page, finished):
    refused = ask(client, page, {"sites": 1, "current": "typo"}, b"asia-01,3\n")
    refused = ask(client, page, form_data(refused, FORM))
    corrected = form_data(refused, FORM) | {"current": "asia-02"}
    ask(client, page, corrected)
    assert saved(finished).clients == ("asia-01=3",)
    ask(client, page, corrected, b"asia-03\n")
    assert saved(finished).clients == ("asia-03",)
    del corrected["clients_file_kept"]
    ask(client, page, corrected)
    assert saved(finished).clients == ()


def test_a_file_that_could_not_be_kept_is_asked_for_again(client, page, monkeypatch):
    monkeypatch.setattr(kept_files, "MAX_PACKED_BYTES", 10)
    refused = ask(client, page, {"sites": 0}, b"asia-01\n")
    for _ in range(2):
        refused = ask(client, page, form_data(refused, FORM) | {"sites": 1})
        assert "clients.csv could not be kept" in refused.text


def test_typed_clients_are_added_to_a_files_but_none_twice(client, page, finished):
    ask(client, page, {"sites": 1, "clients": "asia-02=2"}, b"region,host,weight\nx,asia-01,3\n")
    assert saved(finished).clients == ("asia-02=2", "asia-01=3")
    refused = ask(client, page, {"sites": 1, "clients": "ASIA-01=3"}, b"asia-01,3\n")
    assert "“asia-01” is both in clients.csv and in Clients" in refused.text


@pytest.mark.parametrize(
    ("data", "file", "expected"),
    [
        (
            {"sites": 0, "clients": "oslo, lima", "current": "kyiv", "time_limit": "soon"},
            b"# traffic\nhost,weight\n\nasia-01,3\ndoha,1\nasia-02,many\n",
            {
                "sites": ["This must be"],
                "clients": ["“oslo”", "“lima”"],
                "clients_file": ["clients.csv, row 5: No host", "clients.csv, row 6: The weight"],
                "current": ["“kyiv”"],
                "time_limit": ["number"],
            },
        ),
        (
            {"sites": 1, "keep": "asia-01,asia-02", "spread": "on", "current": "kyiv"},
            None,
            {"keep": ["2 hosts"], "spread": ["no groups"], "current": ["“kyiv”"]},
        ),
        ({}, None, {"sites": ["or a target RTT"]}),
        ({"share": 0.9}, None, {"within": ["Give the RTT"]}),
        (
            {"sites": 3, "within": 50, "share": 0.9, "objective": "worst"},
            None,
            {"sites": ["Clear this"], "objective": ["mean"]},
        ),
    ],
)
def test_all_mistakes_show_at_once_each_at_its_field(client, page, data, file, expected):
    errors = ask(client, page, data, file).context["form"].errors
    assert errors.keys() == expected.keys()
    for field, parts in expected.items():
        assert all(part in error for part, error in zip(parts, errors[field], strict=True))


def test_each_question_has_its_own_goals(client, page, finished, work):
    own = ask(client, page, {"within": 50, "share": 0.9, "survive": "group"}).url
    work()
    assert saved(finished) == Question(within=50, share=0.9)
    assert client.get(own).context["shown"]
    form = client.post(f"{page}replicas/", {"replicas": 3, "survive": "group"}).context["form"]
    assert form.fields.keys() & {"survive", "within", "share", "sites"} == {"survive"}
    assert "no groups" in form.errors["survive"][0]


def test_a_question_that_no_longer_fits_is_dropped_and_hides_its_names(
    client, api, finished, owner, work, monkeypatch
):
    reports.place(owner, finished, Question(sites=1, current="asia-01"))
    again = reports.analyse_again(owner, finished)
    monkeypatch.setattr(reports, "plan", lambda inputs: [ANALYSES[key] for key in inputs])
    setup = reports.Setup(ReadOptions(exclude=("asia-01",)), Options(), start=True)
    reports.configure(owner, again, setup)
    work()
    described, url = api.get(f"/api/v1/reports/{again.pk}").json(), again.get_absolute_url()
    assert described["state"] == "done"
    assert "Today's sites: No host is called “asia-01”" in described["dropped_questions"]["sites"]
    assert "question about sites was dropped" in client.get(url).text
    assert (saved(again), saved(finished).current) == (None, ("asia-01",))
    link = reports.share(owner, again, 1, hide_names=True).get_absolute_url()
    for path in ("", "placement/", "status.json", "report.json"):
        assert b"asia" not in Client().get(link + path).getvalue()
    client.post(f"{url}placement/sites/", {"remove": ""})
    assert "was dropped" not in client.get(url).text


def test_a_question_is_no_original_file_and_can_be_removed(client, api, page, finished, work):
    for remove in (
        lambda: ask(client, page, {"remove": ""}),
        lambda: api.delete(f"/api/v1/reports/{finished.pk}/placement/sites"),
    ):
        own = ask(client, page, {"sites": 1}).url
        work()
        assert "sites.json" not in client.get(f"{finished.get_absolute_url()}manage/").text
        remove()
        assert "Your question has been removed" in client.get(own).text
        assert not finished.jobs.filter(key="sites").exists()
        assert finished.dataset.uploads.count() == 1


def test_whoever_asked_first_is_told_of_the_replacement(client, api, page, finished, team, work):
    team.memberships.create(user=(other := User.objects.create_user("bob")), role="editor")
    reports.move(finished.owner, finished, team)
    (bob := Client()).force_login(other)
    route = f"/api/v1/reports/{finished.pk}/placement"
    asked = api.post(route, {"sites": 3}, "application/json").json()["question_id"]
    work()
    assert api.get(f"{route}/sites?question_id={asked}").status_code == 200
    first, second = ask(client, page, {"sites": 1}).url, ask(bob, page, {"sites": 2}).url
    work()
    assert "by a later one from bob" in client.get(first).text
    assert "was replaced" not in bob.get(second).text
    late = api.get(f"{route}/sites?question_id={asked}")
    assert (late.status_code, "replaced by one from bob" in late.json()["detail"]) == (409, True)


def test_long_searches_keep_no_small_upload_waiting(finished, owner, start, sent):
    reports.place(owner, finished, Question(sites=2, time_limit=600))
    reports.place(owner, finished, Question(replicas=3, time_limit=600))
    assert start().jobs.get(key="read").pk in sent
    reports.place(owner, finished, Question(sites=2))
    queues = dict(finished.jobs.filter(state="queued").values_list("key", "queue"))
    assert queues == {"sites": "small", "replicas": "large"}
