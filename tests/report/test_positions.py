"""The download of coordinates, read as the manual says."""

import re

import numpy as np
import pytest
from click.testing import CliRunner

import netsuit
from netsuit.cli.commands import main
from netsuit.methods import COORDINATES
from tests.needs import ROOT
from tests.networks import as_rtt, from_points, internet, with_gaps

MANUAL = {}
exec(
    re.search(r"```python\n(import csv.*?)```", (ROOT / "docs/research.md").read_text(), re.S)[1],
    MANUAL,
)


def with_negative_sums():
    """Close twins in a bent network, whose terms are below zero and outweigh their distance."""
    rng = np.random.default_rng(0)
    twins = rng.random((15, 2)).repeat(2, axis=0) * 9 + rng.random((30, 2))
    return from_points(twins) ** 2 + 0.05


def with_stray_host():
    """The last host measured no landmark, so GNP cannot place it."""
    rtt = internet(40)
    rtt[38:, :38] = rtt[:38, 38:] = np.nan
    rtt[38, 0] = rtt[0, 38] = 30
    return rtt


def download(rtt, folder, **options):
    names = [f"host-{host}" for host in range(len(rtt))]
    report = netsuit.analyze(rtt, names=names, unit="ms", only="positions", **options)
    (folder / "report.json").write_text(report.to_json())
    arguments = "export", folder / "report.json", "all-coordinates", "--out", folder / "c.csv"
    assert CliRunner().invoke(main, list(map(str, arguments))).exit_code == 0
    return report, {
        each.label: MANUAL["load"](folder / "c.csv", each.label) for each in COORDINATES
    }


@pytest.mark.parametrize(
    "rtt",
    [with_gaps(internet(40), 0.2), with_negative_sums(), with_stray_host(), internet(30) * 1e-4],
    ids=["gaps", "negative sums", "stray host", "microseconds"],
)
def test_the_manual_rebuilds_every_reported_error_from_the_file(rtt, tmp_path):
    report, methods = download(rtt, tmp_path, dimension=2)
    reported = report.frame("coordinate-errors").set_index("Method")
    assert sorted(reported.index) == sorted(methods)
    for label, rows in methods.items():
        ends = [(f"host-{a}", f"host-{b}", rtt[a, b]) for a, b in np.argwhere(np.triu(rtt) > 0)]
        pairs = [(rows[a], rows[b], ms) for a, b, ms in ends if a in rows and b in rows]
        measured = np.array([ms for *_, ms in pairs])
        for lat, suffix in (False, ""), (True, " with LAT"):
            estimated = np.array([MANUAL["estimate_ms"](a, b, lat) for a, b, _ in pairs])
            misses = np.abs(estimated - measured)
            errors = misses / np.clip(estimated, measured * 1e-6, measured)
            rebuilt = {
                f"Stress{suffix}": np.linalg.norm(misses) / np.linalg.norm(measured),
                f"Median error{suffix} (fraction)": np.median(errors),
                f"p90 error{suffix} (fraction)": np.percentile(errors, 90),
            }
            assert rebuilt == pytest.approx(dict(reported.loc[label, list(rebuilt)]), rel=5e-4)


def test_the_awkward_networks_reach_both_fallbacks_and_leave_a_host_out(tmp_path):
    _, methods = download(with_negative_sums(), tmp_path, dimension=2)
    estimate = MANUAL["estimate_ms"]
    twins = [
        (methods["Vivaldi (Serf)"][f"host-{h}"], methods["Vivaldi (Serf)"][f"host-{h + 1}"])
        for h in range(0, 30, 2)
    ]
    assert any(
        estimate(a, b) == estimate(a | {"Adjustment (ms)": 0}, b | {"Adjustment (ms)": 0})
        for a, b in twins
    )
    assert any(estimate(a, b) == estimate(a, b, lat=True) for a, b in twins)
    assert "host-39" not in download(with_stray_host(), tmp_path)[1]["GNP"]


def test_two_dimensions_and_a_height_give_back_the_access_links(tmp_path):
    rng = np.random.default_rng(0)
    access = rng.uniform(5, 30, 40)
    rtt = as_rtt(from_points(rng.random((40, 2)) * 200) + access[:, None] + access)
    rows = download(rtt, tmp_path, dimension=2)[1]["Least squares with heights"].values()
    assert [float(row["Height (ms)"]) for row in rows] == pytest.approx(access, abs=0.5)
    assert {float(row[f"x{axis} (ms)"]) for row in rows for axis in range(3, 9)} == {0}


def test_the_download_has_the_errors_that_embedding_and_lat_report():
    report = netsuit.analyze(internet(30), only="embedding,lat,positions")
    own = report.table("coordinate-errors")
    for column in "Method", "Stress", "Median error (fraction)", "p90 error (fraction)":
        assert own[column][1:6] == report.table("errors")[column]
    assert own["Stress with LAT"][1:6] == report.table("lat-errors")["Stress"][1::3]
