import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

import netsuit
from analyses.models import Report
from analyses.results import Results
from tests.networks import csv_bytes, internet


def upload(client, work, *contents):
    files = [SimpleUploadedFile(f"{i}.csv", content) for i, content in enumerate(contents)]
    url = client.post("/upload/", {"files": files}).url
    work()
    return url


def test_an_upload_is_previewed_and_waits_for_a_click(client, work):
    url = upload(client, work, csv_bytes())
    assert "Does this look right?" in client.get(url).text
    assert [job.key for job in Report.objects.get().jobs.all()] == ["read"]

    client.post(f"{url}configure/", {"start": ""})
    work(2)
    assert "Scree plot" in client.get(f"{url}analysis/suitability/").text
    assert "Each dot is a host" not in client.get(url).text
    work(5)
    assert "Each dot is a host" in client.get(url).text


def test_the_page_gives_the_same_report_as_the_library(client, finished, tmp_path):
    (tmp_path / "rtt.csv").write_bytes(csv_bytes())
    served = json.loads(client.get(f"{finished.get_absolute_url()}report.json").getvalue())
    assert served == json.loads(netsuit.analyze(tmp_path / "rtt.csv").to_json())


def test_an_ambiguous_unit_is_asked_for_without_a_new_upload(client, work):
    text = io.BytesIO()
    np.savetxt(text, internet(8) / 1000)
    url = upload(client, work, text.getvalue())
    assert "One question first" in client.get(url).text

    client.post(f"{url}configure/", {"unit": "s", "exclude": "2\r\n3"})
    work()
    inspection = Results(Report.objects.get()).inspection
    assert (inspection.unit, inspection.hosts) == ("s", 6)


def test_a_correction_that_fails_can_be_corrected_again(client, work):
    url = upload(client, work, csv_bytes())
    client.post(f"{url}configure/", {"exclude": "nobody", "start": ""})
    work()
    assert "nobody" in client.get(url).text
    client.post(f"{url}configure/", {"start": ""})
    work(5)
    assert "Each dot is a host" in client.get(url).text


def test_a_file_of_host_names_replaces_ids(client, work):
    text = io.BytesIO()
    np.savetxt(text, internet(4))
    url = upload(client, work, text.getvalue())
    names = SimpleUploadedFile("names.csv", b"id,name\n1,Oslo\n2,Lima\n3,Kyiv\n4,Doha\n")
    client.post(f"{url}configure/", {"hosts": names})
    work()
    assert "Lima" in client.get(url).text


def test_a_bad_file_gets_a_message(client, work):
    page = client.get(upload(client, work, b"a,b\nnothing,here\n")).text
    assert "could not be read" in page
    assert "Traceback" not in page


def test_a_pasted_table_and_several_files_are_data_sets(client, work):
    client.post("/upload/", {"pasted": csv_bytes().decode()})
    upload(client, work, csv_bytes(seed=1), csv_bytes(seed=2))
    assert [Results(report).inspection.hosts for report in Report.objects.all()] == [24, 24]


def test_an_option_out_of_range_is_refused_at_its_field(client, work):
    response = client.post(f"{upload(client, work, csv_bytes())}configure/", {"dimension": "99"})
    assert response.status_code == 400
    assert "less than or equal to 32" in response.text


@pytest.mark.parametrize(
    "mistake",
    [{"exclude": "nobody"}, {"max_rtt": "0.001"}, {"hosts": SimpleUploadedFile("h.csv", b"a\n")}],
    ids=lambda mistake: next(iter(mistake)),
)
def test_a_mistaken_correction_is_shown_at_its_field(client, work, mistake):
    url = upload(client, work, csv_bytes())
    client.post(f"{url}configure/", {"unit": "ms", **mistake})
    work()
    page = BeautifulSoup(client.get(url).text, "html.parser")
    (marked,) = page.select("details[open] [aria-invalid]")
    assert marked["name"] in mistake
    assert marked.parent.select_one(".errorlist").text == Report.objects.get().jobs.get().error
    assert "could not be read" not in page.text


def test_a_started_report_never_changes(client, finished):
    client.post(f"{finished.get_absolute_url()}configure/", {"dimension": "2", "start": ""})
    assert Report.objects.get().options == finished.options
    assert all(job.done for job in finished.jobs.all())


def test_analysing_again_shares_the_files_until_the_last_report_goes(
    client, finished, work, stored_files
):
    first = finished.get_absolute_url()
    second = client.post(f"{first}again/").url
    client.post(f"{first}delete/")
    client.post(f"{second}configure/", {"dimension": "3", "start": ""})
    work(5)
    assert Results(Report.objects.get()).summary["dimension"] == 3
    client.post(f"{second}delete/")
    assert stored_files() == []


def test_home_offers_a_synthetic_sample_while_it_is_empty(client, work):
    assert "Analyse the sample" in client.get("/").text
    client.post("/", {"kind": "internet", "hosts": "160"})
    work(2)
    page = client.get("/").text
    assert "Analyse the sample" not in page
    assert "Synthetic" in page
    assert "160 hosts" in page


def test_rename_and_search(client, finished):
    client.post(f"{finished.get_absolute_url()}manage/", {"title": "Frankfurt mesh"})
    assert "Frankfurt mesh" in client.get("/?q=furt").text
    assert "Frankfurt mesh" not in client.get("/?q=paris").text


@pytest.mark.parametrize("query", ["überprüfung", "STRASSE", "u\N{COMBINING DIAERESIS}ber"])
def test_search_ignores_case_in_any_alphabet(client, start, query):
    start(name="Überprüfung Hauptstraße")
    assert "Hauptstraße" in client.get("/", {"q": query}).text


def test_a_table_downloads_whole(client, finished):
    response = client.get(f"{finished.get_absolute_url()}embedding/coordinates.csv")
    rows = list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))
    assert len(rows) == 5 * 24
    assert rows[0]["Host"] == "us-east-01"


def test_coordinates_with_heights_are_in_the_download_menu_and_the_api(client, api, finished):
    link = f"{finished.get_absolute_url()}positions/all-coordinates.csv"
    assert f'href="{link}"' in client.get(finished.get_absolute_url()).text
    rows = list(csv.DictReader(io.StringIO(client.get(link).getvalue().decode("utf-8-sig"))))
    results = json.loads(api.get(f"/api/v1/reports/{finished.pk}/results").getvalue())
    columns = results["sections"]["positions"]["blocks"]["all-coordinates"]["columns"]
    assert (len(rows), rows[0]["Host"]) == (7 * 24, "us-east-01")
    assert [float(row["Height (ms)"]) for row in rows] == columns["Height (ms)"]

    finished.jobs.filter(key="positions").delete()  # As in a report of an earlier version.
    assert link not in client.get(finished.get_absolute_url()).text


def test_the_original_downloads_unchanged(client, finished):
    url = f"{finished.get_absolute_url()}files/{finished.dataset.uploads.get().pk}/"
    assert client.get(url).getvalue() == csv_bytes()


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("clustering/rtt-heatmap/zoom.json?top=0&bottom=3&left=1&right=5", 200),
        ("clustering/rtt-heatmap/zoom.json?top=0&bottom=99&left=1&right=5", 400),
        ("clustering/rtt-heatmap/zoom.json?top=x", 400),
        ("clustering/members/zoom.json", 404),
        ("clustering/rtt-heatmap.csv", 200),
        ("read/rtt.csv", 404),
        ("analysis/nope/", 404),
    ],
)
def test_odd_addresses_get_an_answer(client, finished, path, status):
    assert client.get(finished.get_absolute_url() + path).status_code == status


def test_the_migrations_match_the_models():
    output = io.StringIO()
    call_command("makemigrations", "--check", "--dry-run", stdout=output)
    assert "No changes" in output.getvalue()


def test_pages_may_load_only_what_netsuit_serves(client):
    assert client.get("/").headers["Content-Security-Policy"] == (
        "default-src 'none'; script-src 'self'; connect-src 'self'; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )


def test_the_web_process_imports_no_heavy_library():
    script = (
        "import sys, django; django.setup();"
        "import analyses.admission, analyses.urls, netsuit.site.webserver; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"scipy", "sklearn", "numba", "polars"}.isdisjoint(modules)


def test_columns_can_be_corrected_after_a_failed_read(client, work):
    url = upload(client, work, b"src,dst,rtt,took\na,b,0,5\nb,c,0,6\na,c,0,7\n")
    assert 'name="rtt_column"' in client.get(url).text
    client.post(f"{url}configure/", {"rtt_column": "took"})
    work()
    assert Results(Report.objects.get()).inspection.median_rtt_ms == 6


def test_a_file_of_hosts_goes_when_no_report_uses_it(client, finished, work, stored_files):
    def attach(url):
        client.post(f"{url}configure/", {"hosts": SimpleUploadedFile("hosts.csv", b"a\n")})
        return sum("datasets" in path.parts for path in stored_files()) - 1

    again = client.post(f"{finished.get_absolute_url()}again/").url
    assert [attach(finished.get_absolute_url()), attach(again), attach(again)] == [0, 1, 1]
    client.post(f"{again}delete/")
    assert attach(finished.get_absolute_url()) == 0


def test_each_change_to_a_report_says_that_it_was_made(client, start):
    url = start().get_absolute_url()
    for path in ("cancel/", "retry/", "manage/", "share/", "share/0/revoke/", "delete/"):
        page = client.post(url + path, {"title": "Mesh"}, follow=True)
        assert [message.level_tag for message in page.context["messages"]] == ["success"], path


def test_a_refresh_in_the_background_uses_up_no_message(client):
    client.post("/account/tokens/", {"name": "cron"})
    client.get("/", headers={"X-Background": "1"})
    assert "shown only once" in client.get("/account/").text
