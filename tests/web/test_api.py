import io
import os
import re
import subprocess

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from analyses.models import ApiToken, Report, Team
from tests.needs import ROOT, need_program
from tests.networks import csv_bytes, internet

REPORTS = "/api/v1/reports"


def upload(api, content=None, **fields):
    return api.post(
        REPORTS, {"files": SimpleUploadedFile("rtt.csv", content or csv_bytes()), **fields}
    )


def test_upload_poll_fetch_look_up_and_share(api, work, owner):
    Team.objects.create(name="Edge").memberships.create(user=owner, role="editor")
    created = upload(api, title="Nightly", team="Edge", dimension=3, exclude=["asia-01", "asia-02"])
    assert (created.status_code, created.json()["state"]) == (201, "running")
    url = f"{REPORTS}/{created.json()['id']}"
    assert api.get(f"{url}/results").status_code == 400
    work()

    report = api.get(url).json()
    assert (report["state"], report["title"], report["team"]) == ("done", "Nightly", "Edge")
    assert (report["summary"]["hosts"], report["summary"]["dimension"]) == (22, 3)
    assert api.get(f"{url}/results").json()["verdict"] == report["verdict"]
    assert api.get(REPORTS).json() == [report]

    pair = api.get(f"{url}/pair", {"source": "us-east-01", "target": "us-east-02"}).json()
    assert pair["measured_ms"] == internet(24)[0, 1]
    assert pair["low_ms"] <= pair["estimate_ms"] <= pair["high_ms"]
    assert api.get(f"{url}/pair", {"source": "us-east-01", "target": "nope"}).status_code == 400

    link = api.post(f"{url}/links", {"hide_names": True}, content_type="application/json").json()
    assert link["expires"]
    assert "Shared report" in Client().get(link["url"]).text
    api.delete(f"{url}/links/{link['id']}")
    assert Client().get(link["url"]).status_code == 404


def test_an_ambiguous_file_names_the_option(api, work):
    text = io.BytesIO()
    np.savetxt(text, internet(8) / 1000)
    url = f"{REPORTS}/{upload(api, text.getvalue()).json()['id']}"
    work()
    report = api.get(url).json()
    assert (report["state"], report["question"]["option"]) == ("needs input", "unit")


@pytest.mark.parametrize(
    "fields",
    [{"units": "s"}, {"unit": "h"}, {"team": "Nope"}, {"hosts": "hosts.csv"}, {"seed": -1}],
)
def test_bad_fields_are_refused_and_nothing_is_kept(api, fields, stored_files):
    response = upload(api, **fields)
    assert response.status_code in (400, 422)
    assert next(iter(fields)) in response.text
    assert stored_files() == []


def test_a_revoked_token_stops_working(api, client, owner):
    client.post(f"/account/tokens/{owner.api_tokens.get().pk}/revoke/")
    assert api.get(REPORTS).status_code == 401


def test_the_limit_on_queued_jobs(api, settings, stored_files, sent):
    settings.USER_MAX_JOBS = 15
    first, refused = upload(api), upload(api)
    assert refused.status_code == 429
    assert "limit is 15" in refused.json()["detail"]
    assert (Report.objects.count(), len(stored_files()), len(sent)) == (1, 1, 1)
    api.post(f"{REPORTS}/{first.json()['id']}/cancel")
    assert upload(api).status_code == 201


def test_the_limit_on_stored_bytes_counts_results(api, client, finished, settings):
    settings.USER_MAX_BYTES = 10 * len(csv_bytes())
    assert "Delete some reports" in upload(api).json()["detail"]
    assert "Delete some" in client.post(f"{finished.get_absolute_url()}again/", follow=True).text
    api.delete(f"{REPORTS}/{finished.pk}")
    assert upload(api).status_code == 201


def test_the_nightly_script_prints_why_it_was_refused(live_server, owner, settings, tmp_path):
    need_program("curl"), need_program("jq")
    settings.USER_MAX_JOBS = 1
    (tmp_path / "rtt.csv").write_bytes(csv_bytes())
    script = re.search(r"```sh\n(#!/bin/sh.*?)```", (ROOT / "docs/api.md").read_text(), re.S)[1]
    token = ApiToken.issue(user=owner, name="cron")
    env = os.environ | {"NETSUIT_URL": live_server.url, "NETSUIT_TOKEN": token}
    run = subprocess.run(["sh", "-c", script], cwd=tmp_path, env=env, capture_output=True)
    assert (run.returncode, run.stdout) == (1, b"")
    assert b"the limit is 1 for each user" in run.stderr
