import pytest
from django.core.files.base import ContentFile

import netsuit
from analyses import reports
from tests.places import world


@pytest.fixture
def located(owner, work):
    network = world(19)
    hosts = ContentFile(network.hosts_csv().encode(), "hosts.csv")
    rtts = ContentFile(network.rtt_csv(18).encode(), "rtt.csv")
    report = reports.create(owner, [rtts], reports.Setup(start=True, hosts_file=hosts))
    work()
    return report


def test_a_located_report_answers_for_unbuilt_sites(located, client, api, tmp_path):
    base = located.get_absolute_url()
    assert "Sites that are not built yet" in client.get(f"{base}analysis/geography/").text
    assert "h18 is not built yet" in client.get(f"{base}lookup/?host=h18").text
    for typed, answer in {
        "48.1, 11.6": "From its location alone",
        "41.9° N 87.6° W": "typical error of",
        "h18": "From its location alone",
        "-89, 0": "cannot tell from this location",
        "100, 0": "Give a latitude from",
        "<b>Paris": "“&lt;b&gt;Paris” is not a latitude",
    }.items():
        assert answer in client.post(f"{base}add-host/", {"location": typed}, follow=True).text
    assert (
        "From 1 ping"
        in client.post(f"{base}add-host/", {"location": "h18", "pings": "h1 9"}, follow=True).text
    )

    def ask(**body):
        url = f"/api/v1/reports/{located.pk}/new-host"
        return api.post(url, body, content_type="application/json")

    found = ask(location=[48.1, 11.6]).json()
    assert (found["location_test"]["hosts"], len(found["rtts"])) == (18, 18)
    assert ask(location=[48.1, 11.6], pings={"h1": 9}).json()["location_test"] is None
    assert ask(location=[-89, 0]).status_code == ask().status_code == 400

    (path := tmp_path / "model.npz").write_bytes(client.get(f"{base}model.npz").getvalue())
    assert netsuit.load_model(path).estimate("h18", "h0").rtt_ms > 0


def test_a_report_without_locations_has_no_geography(finished, client):
    assert "geography" not in client.get(finished.get_absolute_url()).text
    assert 'name="location"' not in client.get(f"{finished.get_absolute_url()}add-host/").text
