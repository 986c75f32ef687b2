"""A refused form comes back with all that was filled in."""

import pytest
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from analyses import networks, reports
from analyses.models import Team
from tests.networks import csv_bytes
from tests.web.people import form_data


@pytest.fixture
def draft(owner, work):
    report = reports.create(owner, [ContentFile(csv_bytes(), "rtt.csv")], reports.Setup())
    work()
    return report


@pytest.mark.parametrize("mistake", [{"dimension": "99"}, {"snapshot": ""}, {"start": ""}])
def test_the_preview_keeps_its_options_and_its_file(client, draft, work, settings, mistake):
    url, limit = f"{draft.get_absolute_url()}configure/", settings.USER_MAX_JOBS
    names = SimpleUploadedFile("names.csv", b"id,name\nus-east-01,Oslo\n")
    settings.USER_MAX_JOBS = 1
    refused = client.post(url, {"seed": "7", "exclude": "asia-01", "hosts": names} | mistake)
    assert refused.status_code == 400
    settings.USER_MAX_JOBS = limit
    client.post(url, form_data(refused) | {"dimension": "3"})
    work()
    draft.refresh_from_db()
    assert (draft.options["seed"], draft.read_options["exclude"]) == (7, ["asia-01"])
    assert "Oslo" in client.get(draft.get_absolute_url()).text


def test_the_home_page_keeps_a_table_and_a_recipe(client, settings):
    settings.USER_MAX_BYTES = 1
    refused = client.post("/upload/", {"pasted": "a,b,1"})
    assert form_data(refused)["pasted"] == "a,b,1"
    assert "pass your limit" in refused.text
    to_script = client.post("/upload/", {"pasted": "a,b,1"}, headers={"Accept": "application/json"})
    assert "pass your limit" in to_script.json()["detail"]
    refused = client.post("/", {"hosts": "17"})
    assert form_data(refused, "details[open] form")["hosts"] == "17"


def test_a_networks_forms_keep_their_fields(client, owner):
    url = networks_of(owner, "wan", "lan")[0].get_absolute_url()
    refused = client.post(f"{url}manage/", {"name": "lan", "keep_reports": "5"})
    assert "already" in refused.context["form"].errors["name"][0]
    assert form_data(refused).items() >= {"name": "lan", "keep_reports": "5"}.items()
    sent = {"before": "2001-02-03", "snapshots": "on"}
    refused = client.post(f"{url}prune/", sent)
    assert form_data(refused, "form[action$='prune/']").items() >= sent.items()
    assert form_data(refused, "form[action$='manage/']")["name"] == "wan"


@transaction.atomic
def networks_of(owner, *names):
    return [networks.called(name, owner, None) for name in names]


@pytest.mark.parametrize("name", ["EDGE", "équipe"])
def test_teams_differ_by_more_than_letter_case(client, team, name):
    Team.objects.create(name="Équipe")
    refused = client.post("/teams/new/", {"name": name})
    assert "already exists" in refused.text
    assert form_data(refused)["name"] == name


def test_a_tokens_name_is_kept(client):
    assert form_data(client.post("/account/tokens/", {"name": "x" * 81}))["name"] == "x" * 81


def test_the_ticks_for_side_by_side_are_kept(client, finished, start):
    ticked = f"with={finished.pk}&with={start().pk}"
    refused = client.get(f"{start().get_absolute_url()}side-by-side/?{ticked}", follow=True)
    assert f'value="{finished.pk}" form="together" checked' in refused.text
