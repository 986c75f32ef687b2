import csv
import io
import json
import re

import numpy as np
import pytest
from django.contrib.auth.models import User

from analyses import reports
from analyses.models import Job, Report, Team
from netsuit.network import synthetic
from netsuit.report.exports.formats import matrix_csv
from tests.events.worlds import nightly, quiet


@pytest.fixture
def compared(client, finished, start, work):
    """Later, one host has moved to another region, one is gone, and the order differs."""
    names, rtt = synthetic.internet(24, np.random.default_rng(0))
    moved, neighbour = names.index("europe-01"), names.index("asia-01")
    rtt[moved] = rtt[:, moved] = rtt[neighbour] + 1
    kept = np.arange(22, -1, -1)
    later = start("".join(matrix_csv([names[i] for i in kept], rtt[np.ix_(kept, kept)])).encode())
    work(1)
    client.post(f"{later.get_absolute_url()}cancel/")  # A comparison needs no more.
    url = client.post(f"{later.get_absolute_url()}compare/{finished.pk}/").url
    work()
    return url


def test_the_comparison_finds_what_changed(client, compared):
    def rows(key):
        text = client.get(f"{compared}{key}.csv").getvalue().decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))

    assert "brazil-02 lost all of its pairs." in client.get(compared).text
    assert len(rows("changed-pairs")) == 22
    assert all("europe-01" in row.values() for row in rows("changed-pairs"))
    lost, *others = sorted(rows("events"), key=lambda row: row["kind"] != "host-lost")
    assert lost["hosts"] == "brazil-02"
    assert others
    assert all("europe-01" in row["hosts"] for row in others)
    assert rows("key-figures")[0] == {"Figure": "Hosts", "Before": "24", "After": "23"}


def offered(client, report, other):
    """The report that would count as "after"."""
    page = client.get(f"{report.get_absolute_url()}compare/").text
    forms = re.findall(r'action="/reports/([^/]+)/compare/([^/]+)/"', page)
    [after] = [after for after, before in forms if str(other.pk) in (after, before)]
    return Report.objects.get(pk=after)


def test_before_is_what_was_measured_first_or_else_uploaded_first(client, start, work):
    def read(report):
        work(1)
        client.post(f"{report.get_absolute_url()}cancel/")
        work()
        return report

    text = nightly(quiet(1, 5))
    april, march = (read(start(text.replace("-03-", month).encode())) for month in ("-04-", "-03-"))
    assert offered(client, april, march) == offered(client, march, april) == april

    older, newer = read(start()), read(start())
    client.post(f"{older.get_absolute_url()}again/")
    again = read(Report.objects.first())
    Report.objects.update(started=True)
    assert offered(client, again, newer) == offered(client, newer, again) == newer


def test_before_and_after_can_be_swapped(client, compared, work):
    [swap] = re.findall(r'action="([^"]+)">.*Swap', client.get(compared).text)
    client.post(swap)
    work()
    assert "brazil-02 joined the network." in client.get(swap).text


def test_a_comparison_of_format_1_still_opens(client, compared):
    """It has no names of its own, and no events."""
    section = {"format": 1, "finding": "{host:0} changed most.", "blocks": []}
    Job.objects.exclude(other=None).update(arrays=[], preview=json.dumps(section))
    assert "brazil-01 changed most." in client.get(compared).text


def test_a_verdict_of_an_earlier_release_is_marked(client, compared, finished):
    assert "earlier release" not in client.get(compared).text
    Report.objects.filter(pk=finished.pk).update(verdict=finished.verdict | {"all_pairs": False})
    assert "earlier release" in client.get(compared).text


def test_a_comparison_is_no_part_of_the_report_and_goes_with_the_earlier_one(
    client, compared, finished, stored_files
):
    later = compared.partition("compare/")[0]
    assert str(finished.pk) not in client.get(f"{later}status.json").text
    client.post(f"{finished.get_absolute_url()}delete/")
    assert not any(str(finished.pk) in str(path) for path in stored_files())
    assert (client.get(later).status_code, client.get(compared).status_code) == (200, 404)


def test_deleting_a_data_set_removes_all_its_reports_and_files(
    client, finished, work, stored_files
):
    client.post(f"{finished.get_absolute_url()}again/")
    work()
    client.post(f"{finished.get_absolute_url()}delete/", {"dataset": ""})
    assert stored_files() == []


def test_a_viewer_is_told_whose_limit_stops_a_comparison(client, compared, finished, settings):
    viewer, team = User.objects.create(username="viewer"), Team.objects.create(name="Edge")
    team.memberships.create(user=viewer, role="viewer")
    Report.objects.update(team=team)
    settings.USER_MAX_BYTES = 1
    client.force_login(viewer)
    assert "brazil-02 lost" in client.post(compared, follow=True).text

    later = Report.objects.exclude(pk=finished.pk).get()
    page = client.post(f"{finished.get_absolute_url()}compare/{later.pk}/", follow=True).text
    assert "the limits of owner" in page
    assert "You store" not in page


def test_reports_side_by_side_are_those_that_the_user_may_see(client, finished, start, work):
    other = start(name="<i>other.csv")
    url = f"{finished.get_absolute_url()}side-by-side/"
    assert "has not been read" in client.get(url, {"with": other.pk}, follow=True).text
    assert "Choose from 2 to 10" in client.get(url, follow=True).text
    work(6)

    page = client.get(url, {"with": other.pk}).text
    assert "Scree plots" in page
    assert "<i>" not in page
    table = client.get(re.search(r'href="([^"]*errors\.csv[^"]*)"', page)[1]).getvalue().decode()
    assert table.count("GNP") == 2
    Report.objects.filter(pk=other.pk).update(owner=User.objects.create(username="stranger"))
    assert [client.get(url, {"with": each}).status_code for each in (other.pk, "x")] == [404] * 2


def test_unlabelled_matrices_must_be_of_one_size(client, start, work, monkeypatch):
    monkeypatch.setattr(reports, "plan", lambda inputs: [])

    def bare(hosts):
        rows = np.nan_to_num(quiet(1, hosts)[0])
        return start("".join(",".join(map(str, row)) + "\n" for row in rows).encode())

    first, others = bare(8), {"differ in size": bare(9), "names its": start(), "Before": bare(8)}
    work()
    for expected, other in others.items():
        url = f"{other.get_absolute_url()}compare/{first.pk}/"
        assert expected in client.post(url, follow=True).text
