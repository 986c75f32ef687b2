import csv
import io

import numpy as np
import pytest
from django.contrib.auth.models import User

from analyses.models import Report, Team
from netsuit.network import synthetic
from netsuit.report.exports import matrix_csv


@pytest.fixture
def compared(client, finished, start, work):
    """Later, one host has moved to another region, one is gone, and the order differs."""
    names, rtt = synthetic.internet(24, np.random.default_rng(0))
    moved, neighbour = names.index("europe-01"), names.index("asia-01")
    rtt[moved] = rtt[:, moved] = rtt[neighbour] + 1
    kept = np.arange(22, -1, -1)
    later = start("".join(matrix_csv([names[i] for i in kept], rtt[np.ix_(kept, kept)])).encode())
    work(4)
    client.post(f"{later.get_absolute_url()}cancel/")  # A comparison needs no more.
    url = client.post(f"{later.get_absolute_url()}compare/{finished.pk}/").url
    work()
    return url


def test_the_comparison_finds_what_changed(client, compared):
    def rows(key):
        text = client.get(f"{compared}{key}.csv").getvalue().decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))

    assert "23 hosts and 253 pairs in common" in client.get(compared).text
    assert len(rows("changed-pairs")) == 22
    assert all("europe-01" in row.values() for row in rows("changed-pairs"))
    assert "europe-01" in [row["Host"] for row in rows("changed-clusters")]
    assert rows("unshared-hosts") == [{"Host": "brazil-02", "Is": "gone"}]
    assert rows("key-figures")[0] == {"Figure": "Hosts", "Before": "24", "After": "23"}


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
    assert "pairs in common" in client.post(compared, follow=True).text

    later = Report.objects.exclude(pk=finished.pk).get()
    page = client.post(f"{finished.get_absolute_url()}compare/{later.pk}/", follow=True).text
    assert "the limits of owner" in page
    assert "You store" not in page
