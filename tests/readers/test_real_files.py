"""Whole files with known answers: our own awkward ones, and published ones where present."""

import json

import pytest

from netsuit.network.errors import InputError
from netsuit.network.read_options import ReadOptions
from netsuit.readers import Source
from tests.needs import ROOT
from tests.readers.files import read

CASES = ROOT / "tests/fixtures/cases"


def cases_in(folder):
    return json.loads((folder / "expected.json").read_text())


def check(folder, case):
    """A case has the right figures or, failing that, a word that the refusal must hold."""
    path, arguments = folder / case["file"], case.get("args", [])
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    flags = zip(arguments[::2], arguments[1::2], strict=True)
    options = ReadOptions(**{flag[2:].replace("-", "_"): value for flag, value in flags})
    hosts = Source("hosts", folder / case["host_file"]) if "host_file" in case else None
    if "summary" not in case:
        # Without their own names, which might hold the word.
        with pytest.raises(InputError, match=case["refused"]):
            read([Source("file", file) for file in files], options)
        return
    reading = read([Source(file.name, file) for file in files], options, hosts)
    for figure in {"hosts", "measured_pairs", "median_rtt_ms"} & case["summary"].keys():
        expected = pytest.approx(case["summary"][figure], rel=1e-5)
        assert getattr(reading.inspection, figure) == expected, case["file"]
    if "hosts" in case:
        assert list(reading.network.names) == case["hosts"]
        assert reading.inspection.groups == {"Europe": 4, "Asia": 4, "America": 4}


@pytest.mark.parametrize("case", cases_in(CASES), ids=lambda case: case["about"])
def test_awkward_files(case):
    check(CASES, case)


def test_published_files(shared):
    for case in cases_in(shared / "data"):
        check(shared / "data", case)


def test_a_published_list_of_servers_names_the_hosts(shared):
    pings, servers = (
        Source(name, shared / "data" / f"wondernetwork-{name}")
        for name in ("pings.csv.xz", "servers.csv")
    )
    matrix = read([pings], hosts=servers).network
    assert len(set(matrix.names)) == 250
    assert matrix.groups[matrix.names.index("Melbourne")] == "Australia"
