import json

import numpy as np
import pytest

import netsuit
from netsuit import pipeline
from netsuit.network.hosts import Host, Hosts
from tests.networks import internet

HOSTS = Hosts(
    (
        Host("133"),
        Host("33"),
        Host("7"),
        Host("Paris", ["10.0.2.25"], "Europe", (48.9, 2.4)),
        Host("Paris-2"),
        Host("host 7"),
        Host("web-1.example.org"),
        Host("Europe (Frankfurt) eu-central-1"),
        Host("db"),
        Host("DB"),
    )
)


@pytest.mark.parametrize(
    ("name", "leeway", "found"),
    [
        ("PARIS.", "spelling", [3]),
        ("10.0.2.25", "spelling", [3]),
        ("DB", "spelling", [9]),
        ("Db", "spelling", [8, 9]),
        ("web-1", "spelling", []),
        ("web-1", "short", [6]),
        ("paris.example.org", "short", [3]),
        ("web-1.example.com", "short", []),
        ("Host 33", "short", [1]),
        ("Host 7", "short", [5]),
        ("frankfurt", "short", []),
        ("frankfurt", "part", [7]),
        ("ari", "part", [3, 4]),
        ("13", "part", []),
        ("10.0.2.2", "part", []),
        ("", "part", []),
    ],
)
def test_a_name_fits_as_its_leeway_allows(name, leeway, found):
    assert HOSTS.matches(name, leeway) == found


def test_a_subset_and_the_stored_form_keep_every_attribute():
    stored = Hosts.from_columns(json.loads(json.dumps(HOSTS.among([3, 0]).to_columns())))
    assert stored.rows == (Host("Paris", ["10.0.2.25"], "Europe", [48.9, 2.4]), Host("133", []))


def test_another_table_joins_by_name_and_alias_but_not_by_a_reused_address():
    others = (Host("Db"), Host("10.0.2.25", ["x"]), Host("new", ["10.0.2.25"]), Host("db"))
    joined, numbers = HOSTS.with_those_of(Hosts(others))
    assert numbers.tolist() == [10, 3, 11, 8]
    assert joined[3].aliases == ("10.0.2.25", "x")


def test_two_claims_on_one_host_match_neither():
    assert HOSTS.numbers_of(Hosts.named(["PARIS", "paris"])).tolist() == [-1, -1]


def test_every_feature_takes_the_same_names():
    rtt, names = internet(12), [f"h{i}" for i in range(11)] + ["Europe (Frankfurt)"]
    before, after = (netsuit.read(rtt, names=n).network for n in (names, [*map(str.upper, names)]))
    assert pipeline.compare([before, after]).section.summary["events"] == 0
    assert netsuit.place(rtt, names=names, sites=1, candidates="frankfurt").sites == names[-1:]
    assert netsuit.place(rtt, sites=1, candidates="Host 5").sites == ["5"]
    assert "5" not in netsuit.read(rtt, exclude=["Host 5"]).network.names
    model = netsuit.predict(rtt, names=names).model
    assert model.estimate("H0", "H1") == model.estimate("h0", "h1")
    assert np.isfinite(model.with_host("new", {"H0": 5}).estimate("NEW", "h1").rtt_ms)
