"""Views and jobs in one process. Messages pile up in a list until a test calls `work`."""

import shutil

import pytest
from django.contrib.auth.models import User
from django.core import serializers
from django.core.files.base import ContentFile
from django.test import Client

from analyses import broker, reports
from analyses.jobs import running
from analyses.models import ApiToken, Report, Team
from tests.networks import csv_bytes
from tests.web.people import secret


@pytest.fixture(autouse=True)
def sent(transactional_db, settings, tmp_path, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "files"
    job_ids = []
    monkeypatch.setattr(broker, "send", lambda job_id, queue: job_ids.append(job_id) or True)
    return job_ids


@pytest.fixture
def work(sent):
    def run(jobs=1000):
        for _ in range(jobs):
            if sent:
                running.run(sent.pop(0), abandon=lambda: None)

    return run


@pytest.fixture
def owner():
    return User.objects.create_user("owner", password="correct horse battery")


@pytest.fixture
def client(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture
def api(owner):
    token = ApiToken.issue(user=owner, name="test")
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})


@pytest.fixture
def team(client, owner):
    """Owned by `owner`, who becomes an administrator."""
    User.objects.filter(pk=owner.pk).update(is_superuser=True)
    client.post("/teams/new/", {"name": "Edge"})
    return Team.objects.get()


@pytest.fixture
def invite(client, team):
    return lambda role: secret(
        client.post(f"/teams/{team.pk}/invite/", {"role": role}, follow=True)
    )


@pytest.fixture
def start(owner):
    def begin(content=None, name="rtt.csv", user=owner):
        file = ContentFile(content or csv_bytes(), name)
        return reports.create(user, [file], reports.Setup(start=True))

    return begin


@pytest.fixture(scope="session")
def snapshot(tmp_path_factory):
    return tmp_path_factory.mktemp("finished")


@pytest.fixture
def finished(owner, start, work, snapshot, settings):
    """A finished report. It is analysed once, and restored for each later test."""
    rows = snapshot / "rows.json"
    if rows.exists():
        shutil.copytree(snapshot / "files", settings.MEDIA_ROOT, dirs_exist_ok=True)
        for row in serializers.deserialize("json", rows.read_text()):
            if hasattr(row.object, "owner_id"):
                row.object.owner = owner
            row.save()
    else:
        report = start()
        work()
        report.refresh_from_db()
        objects = [report.dataset, *report.dataset.uploads.all(), report, *report.jobs.all()]
        shutil.copytree(settings.MEDIA_ROOT, snapshot / "files")
        rows.write_text(serializers.serialize("json", objects))
    return Report.objects.get()


@pytest.fixture
def stored_files(settings):
    return lambda: [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]
