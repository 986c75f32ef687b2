import csv

import numpy as np
import pytest
from click.testing import CliRunner

import netsuit
from netsuit.cli.commands import main
from netsuit.network.limits import MAX_UNBUILT
from tests.networks import with_gaps
from tests.places import World, world

NETWORK = world(32)


@pytest.fixture
def files(tmp_path):
    network = World(NETWORK.locations, with_gaps(NETWORK.rtt, 0.2))
    return network.files(tmp_path, "pole,-89,0", "nowhere,,", built=30)


def unbuilt(network):
    return network.with_unbuilt.names[len(network) :]


def predict(*arguments):
    result = CliRunner().invoke(main, ["predict", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    rows = csv.DictReader(result.stdout.lstrip("\N{BOM}").splitlines())
    return {(row["source"], row["target"]): row for row in rows}, result.stderr


def test_located_rows_with_no_rtt_are_sites_and_have_no_history(files):
    network = netsuit.read(**files).network
    assert unbuilt(network) == ("h30", "h31", "pole")
    assert network.history.hosts.names == network.names
    assert unbuilt(netsuit.read(**files, exclude=["pole", "h3"]).network) == ("h30", "h31")


def test_a_blank_row_of_a_matrix_is_a_site(tmp_path):
    rtt = NETWORK.rtt.copy()
    rtt[4] = rtt[:, 4] = np.nan
    network = netsuit.read(**World(NETWORK.locations, rtt).files(tmp_path, "new,1,2")).network
    assert unbuilt(network) == ("new", "h4")
    assert network.samples.direction(4, 5).rtt == pytest.approx(rtt[5, 6])


def test_a_directory_of_hosts_gives_no_sites(tmp_path):
    more = (f"probe{number},1,2" for number in range(MAX_UNBUILT + 1))
    reading = netsuit.read(**NETWORK.files(tmp_path, *more))
    assert not reading.network.unbuilt
    assert any("ignored as they are more than" in note.text for note in reading.inspection.notes)


def test_hosts_that_are_lost_or_down_never_return_as_sites(tmp_path):
    files, lines = NETWORK.files(tmp_path), ["time,source,target,rtt_ms,sent,received"]
    for day in range(1, 7):
        for a, b in np.argwhere(NETWORK.rtt[:31, :31] > 0):
            answers = 30 not in (a, b) and not (day > 3 and 7 in (a, b))
            rtt = NETWORK.rtt[a, b] if answers else ""
            lines.append(f"2026-01-0{day},h{a},h{b},{rtt},3,{3 * answers}")
    files["data"].write_text("\n".join(lines))
    network = netsuit.read(**files).network
    assert (unbuilt(network), network.absent.names) == (("h31",), ("h7", "h30"))
    assert network.history.hosts.names[-2:] == ("h7", "h30")
    netsuit.predict(**files).model.save(tmp_path / "model.npz")
    again = netsuit.predict(model=tmp_path / "model.npz", hosts=files["hosts"])
    assert {"h7", "h30"}.isdisjoint(again.names)


def test_the_command_marks_estimates_and_says_how_good_they_are(files, tmp_path):
    (wanted := tmp_path / "wanted.csv").write_text("h30,h0\nh30,h31\npole,h0\nh0,h1\n")
    rows, said = predict(files["data"], "--hosts", files["hosts"], "--ask", wanted)
    kinds = [row["kind"] for row in rows.values()]
    assert kinds == ["estimated from location"] * 2 + ["unknown", "measured"]
    assert float(rows["h30", "h31"]["rtt_ms"]) == pytest.approx(NETWORK.rtt[30, 31], rel=0.2)
    assert "h30 and h31 are not built yet" in said
    assert "30 measured hosts had a typical error of" in said
    assert "cannot tell the RTTs of pole. No located host is within" in said


def test_a_saved_model_keeps_its_sites_until_pings_take_over(files, tmp_path):
    prediction = netsuit.predict(**files)
    prediction.model.save(path := tmp_path / "model.npz")
    model = netsuit.load_model(path)
    before = model.estimate("h30", "h1")
    assert not before.measured
    assert before.rtt_ms == pytest.approx(prediction.rtt[30, 1], rel=2e-3)
    assert model.nearest("h30", ["h0", "h1", "h2", "pole"]) == "h0"
    assert np.isnan(model.estimate("pole", "h1")).all()

    # Its access link turns out to be slow, which no location could tell.
    pinged = model.with_host("h30", {f"h{n}": NETWORK.rtt[30, n] + 60 for n in range(3, 12)})
    assert pinged.estimate("h30", "h3").measured
    assert pinged.estimate("h30", "h1").rtt_ms > before.rtt_ms + 30
    assert pinged.is_unbuilt.tolist()[30:] == [False, True, True]
    with pytest.raises(netsuit.InputError, match="has no RTT to a host that the model knows"):
        model.with_host("h30", {"h31": 100})


def test_sites_can_be_added_to_a_saved_model(files, tmp_path):
    model = netsuit.predict(**files).model
    model.save(path := tmp_path / "model.npz")
    (more := tmp_path / "more.csv").write_text("name,lat,lng\nBern,46.9,7.4\n")
    rows, said = predict("--model", path, "--hosts", more)
    assert {source for source, _ in rows} == {"Bern"}
    assert "Bern" in said
    expected = model.with_site("Bern", 46.9, 7.4).estimate("Bern", "h1").rtt_ms
    assert float(rows["Bern", "h1"]["rtt_ms"]) == pytest.approx(expected, rel=1e-3)
    for name, latitude in ("h1", 0), ("Bern", 95), ("Bern", np.nan):
        with pytest.raises(netsuit.InputError):
            model.with_site(name, latitude, 0)
