import json
import re

import numpy as np
import pytest

import netsuit
from netsuit.report.charts import world as world_map
from tests.networks import only, with_gaps
from tests.places import World, haversine, world


@pytest.fixture
def analysed(tmp_path):
    def analyse(network, *more, built=None):
        report = netsuit.analyze(**network.files(tmp_path, *more, built=built), only="geography")
        section = json.loads(report.to_json())["sections"]["geography"]
        said = " ".join(part["finding"] for part in (section, *section["blocks"].values()))
        assert not re.search(r"\b(nan|inf|None)\b|–|\{", said)
        assert "Geography" in netsuit.to_html(report)
        return report, said

    return analyse


def test_it_names_the_misplaced_the_long_routes_and_the_unbuilt(analysed):
    locations, rtt = network = world(41)
    locations[3], locations[5] = locations[4], np.nan
    rtt[6, 9] = rtt[9, 6] = 700
    report, said = analysed(network, "pole,-89,0", built=40)
    assert report.table("misplaced")["Host"] == ["h3"]
    assert "The RTTs of h3 beat light" in said
    assert "leaves out 1 host with no location" in said
    first = {heading: cells[0] for heading, cells in report.table("longest-routes").items()}
    assert (first["From"], first["To"]) == ("h6", "h9")
    assert first["Distance (km)"] == pytest.approx(haversine(locations)[6, 9], abs=1)
    assert report.table("unbuilt")["Its RTTs"] == ["estimated", "cannot tell"]
    drawn = report.table("world-map")
    at = drawn["Host"].index("h40")
    assert drawn["Series"][at] == "Not built"
    assert [drawn["Latitude"][at], drawn["Longitude"][at]] == pytest.approx(locations[40], abs=1e-3)
    assert report.figure("world-map").layout.shapes[0].path.startswith("M")


def test_it_runs_only_with_locations(tmp_path):
    files = world(9).files(tmp_path)
    with pytest.raises(netsuit.InputError, match="No measured host has a location"):
        netsuit.analyze(files["data"], only="geography")


def test_gaps_are_filled_for_the_test(analysed):
    locations, rtt = world(60)
    report, _ = analysed(World(locations, with_gaps(rtt, 0.7)))
    assert report.table("misplaced")["Host"] == []
    assert report.summary["location_median_error"] < 0.1


@pytest.mark.parametrize("degrees", [0, 0.03])
def test_one_city_tells_only_of_itself(analysed, degrees):
    network = world(12, centres=[(52.37, 4.9)], degrees=degrees)
    report, said = analysed(network, "next door,52.3,4.95", "Berlin,52.5,13.4")
    assert "too alike in length to tell" in said
    assert "swapped" not in said
    assert report.table("unbuilt")["Its RTTs"] == ["estimated", "cannot tell"]


@pytest.mark.parametrize("located", [1, 2, 3])
def test_a_few_located_hosts_cannot_tell(analysed, located):
    network = world(12)
    network.locations[located:] = np.nan
    report, said = analysed(network, "new,48,10")
    assert "Too few measured hosts have a location" in said
    assert report.table("unbuilt")["Its RTTs"] == ["cannot tell"]


def test_swapped_columns_are_noticed(analysed, tmp_path):
    locations, rtt = world(30, [(65, -20), (62, 30), (60, 75)], degrees=3)
    assert "swapped" not in analysed(World(locations, rtt))[1]
    assert "seem to be swapped" in analysed(World(locations[:, ::-1], rtt))[1]
    locations, rtt = world(30)
    notes = netsuit.read(**World(locations[:, ::-1], rtt).files(tmp_path)).inspection.notes
    assert any("seem to be swapped" in note.text for note in notes)


def test_rtts_that_all_beat_light_discredit_the_locations(analysed):
    locations, rtt = world(20)
    report, said = analysed(World(locations, rtt / 30), "new,48,10")
    assert "the locations cannot be trusted" in said
    assert report.table("unbuilt")["Its RTTs"] == ["cannot tell"]


def test_the_date_line_parts_nothing(analysed):
    report, _ = analysed(world(30, centres=[(-20, 180)]), "new,-20,-179.9")
    assert report.table("misplaced")["Host"] == []
    assert report.table("unbuilt")["Its RTTs"] == ["estimated"]
    assert np.ptp(report.figure("world-map").layout.xaxis.range) < 45
    assert min(report.table("world-map")["Longitude"]) < -170


def test_the_land_lies_where_it_should():
    def is_land(east, north):
        path = world_map.layout([east], [north], -180)["shapes"][0]["path"]
        crossings = 0
        for ring in re.findall("M(.*?)Z", path):
            x, y = np.array([point.split(",") for point in ring.split("L")], float).T
            x2, y2 = np.roll(x, 1), np.roll(y, 1)
            cut = (y > north) != (y2 > north)
            crossings += np.sum(x[cut] + (x2 - x)[cut] * (north - y[cut]) / (y2 - y)[cut] > east)
        return crossings % 2 == 1

    assert all(is_land(*place) for place in [(2.3, 48.9), (134, -24), (-100, 40), (-177, 67)])
    assert not any(is_land(*place) for place in [(-30, 30), (180, 0), (80, -20)])


def test_placement_weighs_unbuilt_sites_and_marks_them(tmp_path):
    network = world(30)
    files = network.files(tmp_path, "hub,48,10", "pole,-89,0")
    europe = [f"h{host}" for host in range(0, 30, 3)]
    placed = netsuit.place(**files, sites=1, clients=europe, candidates=["h1", "hub", "pole"])
    assert placed.sites == ["hub"]
    for words in "hub is not built yet", "typical error of", "leaves out pole":
        assert words in placed.finding
    assert placed.summary["low_ms"] < placed.summary["mean_ms"] < placed.summary["high_ms"]
    assert set(placed.report.table("sites-clients")["Basis"]) == {"estimated from location"}
    assert placed.report.table("sites-map")["Series"][-1] == "hub (not built)"
    assert placed.report.block("sites-map").mark == "world"
    with pytest.raises(netsuit.InputError, match=r"keep: “pole” has no RTT.*cannot tell"):
        netsuit.place(**files, sites=2, keep="pole")


def test_unbuilt_sites_are_clients_only_by_name(tmp_path):
    files = world(32).files(tmp_path, built=30)
    assert len(netsuit.place(**files, sites=2).report.table("sites-clients")["Client"]) == 30
    placed = netsuit.place(**files, replicas=3, clients="h30,h1", keep="h31")
    assert "h31" in placed.sites
    assert "h30 and h31 are not built yet" in placed.finding


def test_a_rectangle_keeps_its_sides_and_few_locations_keep_the_plain_map(tmp_path):
    locations, rtt = world(46)
    is_server = np.arange(46) < 6
    locations[20:45] = np.nan
    files = World(locations, only(rtt, is_server[:, None] != is_server)).files(tmp_path, built=45)
    placed = netsuit.place(**files, sites=2, keep="h45")
    assert len(placed.report.table("sites-clients")["Client"]) == 39
    assert placed.report.block("sites-map").mark == "map"
