"""Keeping a model, asking it and adding hosts to it, as users do."""

import csv
import io
import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import netsuit
from netsuit.methods.predictor.storage import LAYOUT, VERSION
from netsuit.network.hosts import Hosts
from tests.networks import csv_bytes
from tests.test_cli import run

# Each was saved by a release, beside the answers that it gave. Never change one.
RELEASED = Path(__file__).parent / "fixtures" / "models"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With a complete mesh of 24 hosts and its model."""
    folder = tmp_path_factory.mktemp("models")
    (folder / "mesh.csv").write_bytes(csv_bytes())
    assert run("predict", folder / "mesh.csv", "--save-model", folder / "model").exit_code == 0
    return folder


@pytest.fixture
def file(tmp_path):
    def write(content, name="given.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def rows_of(result):
    assert result.exit_code == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_a_saved_model_answers_as_the_fit_did(folder):
    fitted, loaded = (
        netsuit.predict(folder / "mesh.csv").model,
        netsuit.load_model(folder / "model"),
    )
    assert loaded.estimate("asia-01", "brazil-01") == fitted.estimate("asia-01", "brazil-01")
    one, other = (m.with_host("new", {"asia-02": 9}) for m in (fitted, loaded))
    assert one.estimate("new", "brazil-01") == other.estimate("brazil-01", "new")


@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_saved_model_returns_what_was_measured(tmp_path, share):
    names, rtt = netsuit.generate(kind="internet", hosts=40)
    known = np.triu(np.random.default_rng(0).random(rtt.shape) < share, 1)
    given = np.where(known | known.T, rtt, np.nan)
    fitted = netsuit.predict(given, names=names)
    fitted.model.with_host("new", {names[3]: 7.25}).save(tmp_path / "model")
    model = netsuit.load_model(tmp_path / "model")
    assert model.estimate(names[3], "new") == (7.25, 7.25, 7.25)
    for first, second in np.argwhere(~np.tri(40, dtype=bool))[::13]:
        found = model.estimate(names[first], names[second])
        assert found.measured == known[first, second]
        assert found.rtt_ms == pytest.approx(fitted.rtt[first, second], rel=1e-3)
    assert np.array_equal(netsuit.predict(model=model).measured[:40, :40], given, equal_nan=True)


def test_the_nearest_host_of_a_complete_network_is_the_measured_one():
    names, rtt = netsuit.generate(kind="internet", hosts=30)
    model, rtt = netsuit.predict(rtt, names=names).model, np.where(rtt > 0, rtt, np.inf)
    assert [model.nearest(name) for name in names] == [names[at] for at in rtt.argmin(axis=1)]
    assert model.nearest(names[0], among=names[20:]) == names[20 + rtt[0, 20:].argmin()]
    assert model.nearest(names[0], among=names[:1]) is None


@pytest.mark.parametrize("pings", ["new,asia-01,9\n", "new,asia-01,9\nnew,us-east-01,190\n"])
def test_one_hosts_pings_place_it(folder, file, tmp_path, pings):
    given = file(f"source,target,rtt_ms\n{pings}")
    result = run("predict", given, "--model", folder / "model")
    rows = rows_of(result)
    assert [row["source"] for row in rows] == ["new"] * 24
    assert sum(row["kind"] == "measured" for row in rows) == pings.count("\n")
    assert min(rows, key=lambda row: float(row["rtt_ms"]))["target"].startswith("asia")
    assert "Placed new. Ping " in result.stderr

    run("predict", given, "--model", folder / "model", "--save-model", tmp_path / "grown")
    asked = run("predict", "--model", tmp_path / "grown", "--ask", file("new,brazil-01\n"))
    assert rows_of(asked) == [row for row in rows if row["target"] == "brazil-01"]


@pytest.mark.parametrize(
    "wanted",
    [
        "source,target\nbrazil-01,asia-02\nasia-01,us-east-01\n",
        '\N{BOM}From;To;Why\r\nBRAZIL-01;asia-02;x\r\n\r\n"asia-01";us-east-01;y\r\n',
        "brazil-01 asia-02\nasia-01 us-east-01",
    ],
)
def test_ask_lists_the_wanted_pairs_in_their_order(folder, file, wanted):
    rows = rows_of(run("predict", folder / "mesh.csv", "--ask", file(wanted)))
    assert [(row["source"], row["target"], row["kind"]) for row in rows] == [
        ("brazil-01", "asia-02", "measured"),
        ("asia-01", "us-east-01", "measured"),
    ]


def test_what_cannot_be_done_is_refused_with_the_cause(folder, file, tmp_path, monkeypatch):
    mesh, model, out = folder / "mesh.csv", folder / "model", tmp_path / "out"
    strangers = file("source,target,rtt_ms\noslo,lima,180\n")
    monkeypatch.setattr("netsuit.report.exports.completed.MAX_MATRIX_HOSTS", 23)
    for cause, arguments in {
        "Say what to write": [mesh],
        "Give measurements": ["--out", out],
        "pass it as --ask": [mesh, "--out", out],
        "too many pairs": [mesh, "--pairs", out],
        "No host is called “oslo”": [mesh, "--ask", strangers],
        "“oslo” has no RTT to a host": [strangers, "--model", model],
        "none to place": [mesh, "--model", model],
        "Only the method netsuit": [mesh, "--method", "vivaldi", "--save-model", out],
        "is an input file": ["--model", model, "--save-model", model],
    }.items():
        result = run("predict", *arguments)
        assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
        assert not out.exists()


def as_npz(arrays):
    np.savez(content := io.BytesIO(), **arrays)
    return content.getvalue()


def test_a_foreign_or_broken_file_is_no_model(folder, file):
    whole = (folder / "model").read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 3] ^= 1
    pickled = as_npz({"names": np.array([{}]), "version": np.array(1)})
    foreign = as_npz({"weights": np.ones(3)})
    for content in (
        b"",
        csv_bytes(),
        pickle.dumps({}),
        foreign,
        pickled,
        whole[:-99],
        bytes(flipped),
        whole.replace(b"25, 16), }", b"25, 16), ("),
    ):
        with pytest.raises(netsuit.InputError, match="damaged, or was not saved by netsuit"):
            netsuit.load_model(file(content))


def test_every_array_is_checked_before_it_is_used(folder, file):
    netsuit.load_model(folder / "model").with_host("new", {"asia-01": 9}).save(path := file(""))
    arrays = dict(np.load(path))
    assert arrays.keys() == {"hosts", "absent", "measured", *LAYOUT}
    with pytest.raises(netsuit.InputError, match=f"has format {VERSION + 1}"):
        netsuit.load_model(file(as_npz({"version": np.array(VERSION + 1)})))
    for name, array in arrays.items():
        wrong = [array[None], array.astype("S")]
        if array.ndim and name != "references":
            wrong.append(array[..., 1:])
        if array.dtype.kind == "f":
            wrong.append(array * np.nan)
        if name in ("numbers", "residuals-starts") or (name in LAYOUT and LAYOUT[name].below):
            wrong += [array + 10**6, array - 10**6]
        for damaged in wrong:
            with pytest.raises(netsuit.InputError, match="damaged"):
                netsuit.load_model(file(as_npz(arrays | {name: damaged})))


@pytest.mark.parametrize("version", range(1, VERSION))
def test_an_earlier_model_answers_as_it_did(version, tmp_path):
    then = json.loads((RELEASED / f"version-{version}.json").read_text())
    model = netsuit.load_model(RELEASED / f"version-{version}.npz")
    model.save(tmp_path / "again")
    for each in model, netsuit.load_model(tmp_path / "again"):
        grown = each.with_host("new", then["pings"])
        for source, target, *estimate in then["estimates"] + then["placed"]:
            assert grown.estimate(source, target) == pytest.approx(estimate, rel=1e-4)


def test_the_names_of_version_1_are_checked(file):
    arrays = dict(np.load(RELEASED / "version-1.npz"))
    names = arrays.pop("names")
    for wrong in names[1:], names[None], names.astype("S"), names[:1].repeat(len(names)), None:
        with pytest.raises(netsuit.InputError, match="damaged"):
            netsuit.load_model(file(as_npz(arrays if wrong is None else arrays | {"names": wrong})))


def test_a_model_keeps_its_hosts_whole_so_pings_by_address_find_them(folder, file, tmp_path):
    model = netsuit.load_model(folder / "model")
    known = Hosts(
        tuple(
            host._replace(
                aliases=[f"10.0.0.{n}"], group="Zürich", location=[47.4, n] if n else None
            )
            for n, host in enumerate(model.hosts)
        )
    )
    replace(model, hosts=known).save(path := tmp_path / "model")
    assert netsuit.load_model(path).hosts.rows == known.rows
    pings = file("source,target,rtt_ms\nnew,10.0.0.3,9\n")
    rows = rows_of(run("predict", pings, "--model", path))
    assert [row["target"] for row in rows if row["kind"] == "measured"] == [model.names[3]]


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("names", 5),
        ("names", None),
        ("aliases", "10.0.0.1"),
        ("aliases", [1]),
        ("groups", ["a"]),
        ("locations", [1]),
        ("locations", ["1", "2"]),
        ("locations", [91, 0]),
        ("locations", [0, float("nan")]),
    ],
)
def test_the_hosts_are_checked(folder, file, column, cell):
    arrays = dict(np.load(folder / "model"))
    columns = json.loads(arrays["hosts"].tobytes())
    cells = [cell] * len(columns["names"])
    for wrong in columns | {column: cells}, columns | {"groups": ["a"]}, {"groups": cells}, cells:
        hosts = np.frombuffer(json.dumps(wrong).encode(), np.uint8)
        with pytest.raises(netsuit.InputError, match="hosts are missing or wrong"):
            netsuit.load_model(file(as_npz(arrays | {"hosts": hosts})))
