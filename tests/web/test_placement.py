import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

import netsuit
from analyses import reports
from analyses.results import Results
from netsuit.network.options import Options
from netsuit.network.placement import Question
from netsuit.network.read_options import ReadOptions
from tests.networks import csv_bytes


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


def test_the_api_reads_no_file_of_the_server(api, finished, tmp_path):
    (tmp_path / "clients.csv").write_text("asia-01,1\n")
    question = {"sites": 1, "clients": str(tmp_path / "clients.csv")}
    answer = api.post(f"/api/v1/reports/{finished.pk}/placement", question, "application/json")
    assert "No host is called" in answer.json()["detail"]


def test_the_form_keeps_the_question_and_a_refused_one_keeps_the_answer(client, page, work):
    clients = SimpleUploadedFile("clients.csv", b"host,weight\nasia-01,3\nasia-02,1\n")
    client.post(f"{page}sites/", {"sites": 1, "clients_file": clients})
    work()
    shown = client.get(page).content.decode()
    assert "With a site at asia-01" in shown
    assert "asia-01=3\nasia-02=1" in shown
    refused = client.post(f"{page}sites/", {"sites": 1, "keep": "asia-01\nasia-02"})
    assert "That is 2 hosts" in refused.context["form"].errors["keep"][0]
    assert "With a site at asia-01" in refused.content.decode()


def test_a_question_that_no_longer_fits_fails_alone_and_hides_its_names(finished, owner, work):
    reports.place(owner, finished, Question(sites=1, keep="asia-01"))
    again = reports.analyse_again(owner, finished)
    setup = reports.Setup(ReadOptions(exclude=("asia-01",)), Options(), start=True)
    reports.configure(owner, again, setup)
    work()
    assert Results(again).unfinished == ("sites",)
    assert "asia-01" in again.jobs.get(key="sites").error
    link = reports.share(owner, again, 1, hide_names=True).get_absolute_url()
    for path in ("placement/", "status.json", "report.json"):
        assert b"asia" not in Client().get(link + path).getvalue()
