import json

import pandas as pd
import pytest

import netsuit
from netsuit.network.errors import AmbiguousInputError, InputError
from tests.needs import ROOT
from tests.readers.files import (
    NAMES,
    RTT,
    as_bytes,
    assert_network,
    bare,
    frame,
    lines,
    note,
    pairs,
)

IDS = ("7", "12", "30", "41")
GROUPS = ("Europe", "America", "Europe", "Africa")
BY_ID = pairs(names=IDS).to_csv(index=False)
ROWS = list(zip(IDS, NAMES, GROUPS, strict=True))


@pytest.mark.parametrize(
    ("content", "hosts", "groups"),
    [
        (bare(RTT), "\n".join(NAMES), ()),
        (bare(RTT), lines(zip(NAMES, GROUPS, strict=True)), GROUPS),
        (bare(RTT), lines(reversed(list(enumerate(NAMES)))), ()),
        (bare(RTT), lines(enumerate(NAMES), " "), ()),
        (bare(RTT), lines(enumerate(NAMES, 1), " "), ()),
        (bare(RTT), lines([("id", "name", "site"), *ROWS]), GROUPS),
        (BY_ID, lines([("99", "Unused", "Asia"), *ROWS[::-1]], ";"), GROUPS),
        (BY_ID, lines([("region", "name", "id"), *(row[::-1] for row in ROWS)]), GROUPS),
        (pairs().to_csv(index=False), lines(zip(NAMES, GROUPS, strict=True)), GROUPS),
    ],
)
def test_names_and_groups_replace_ids(load, content, hosts, groups):
    reading = load(content, hosts)
    assert_network(reading)
    assert (reading.network.names, reading.network.groups) == (NAMES, groups)


@pytest.mark.parametrize(("in_rtts", "in_table"), [("", ".example.net"), (".example.net", "")])
def test_either_side_may_leave_out_the_domain(load, in_rtts, in_table):
    names = tuple(name + in_rtts for name in "abcd")
    table = lines([("host", "region"), *zip([n + in_table for n in "abcd"], GROUPS, strict=True)])
    network = load(pairs(names=names).to_csv(index=False), table).network
    assert (network.names, network.groups) == (names, GROUPS)


def test_a_short_name_that_fits_two_hosts_describes_neither(load):
    names = "a.eu.net", "a.us.net", "b.eu.net", "c.eu.net"
    reading = load(pairs(names=names).to_csv(index=False), "host,region\na,x\nb,y\nc,y\n")
    assert reading.network.groups == ("", "", "y", "y")
    assert note(reading, "does not list").examples == names[:2]


def test_unlisted_hosts_keep_their_ids_and_names_stay_unique(load):
    reading = load(BY_ID, "id,name\n7,twin\n12,twin\n30,c\n")
    assert reading.network.names == ("twin", "twin (2)", "c", "41")
    assert note(reading, "does not list").examples == ("41",)


@pytest.mark.parametrize("host", ["7", "Oslo", "OSLO"])
def test_a_host_is_left_out_by_name_or_id(load, host):
    matrix = load(BY_ID, lines(ROWS), exclude=[host]).network
    assert (matrix.names, matrix.groups) == (NAMES[1:], GROUPS[1:])


@pytest.mark.parametrize("content", [bare(RTT), BY_ID])
def test_a_file_that_matches_nothing_is_refused(load, content):
    with pytest.raises(InputError, match=r"^hosts: Its 3 rows do not match the 4 hosts"):
        load(content, "\n".join(NAMES[:3]))


def table(*columns, header=None, separator=","):
    return lines([*([header.split(",")] if header else []), *zip(*columns, strict=True)], separator)


ADDRESSES = [f"10.0.0.{number}" for number in range(4)]
GROUP_FILES = [
    table(NAMES, GROUPS, ["ops"] * 4, header="host,az,owner"),
    table(NAMES, ["ops"] * 4, GROUPS, header="Node,owner,availability_zone"),
    table(NAMES, ADDRESSES, GROUPS, header="hostname,ip,Standort"),
    table(NAMES, GROUPS, header="host,city"),
    table([name.upper() for name in NAMES], GROUPS, header="host,group"),
    "Our sites\n" + table(NAMES, [1.5] * 4, GROUPS, header="name,lat,region", separator=";"),
    table(NAMES, GROUPS, ["ops"] * 4),
    table(NAMES, ADDRESSES, GROUPS),
    json.dumps(dict(zip(NAMES, GROUPS, strict=True))),
    json.dumps([{"name": name, "zone": zone} for name, zone in zip(NAMES, GROUPS, strict=True)]),
]


@pytest.mark.parametrize("hosts", GROUP_FILES)
def test_groups_never_replace_names_however_the_file_is_given(load, hosts):
    matrix = frame().to_csv()
    for reading in load(matrix, hosts), load({"groups": hosts, "rtt": matrix}):
        assert (reading.network.names, reading.network.groups) == (NAMES, GROUPS)
        assert reading.inspection.groups == {"Europe": 2, "America": 1, "Africa": 1}


def test_names_and_groups_may_come_from_two_files(load):
    names, groups = table(IDS, NAMES, header="id,name"), table(NAMES, "1122", header="host,rack")
    matrix = load({"rtt": BY_ID, "names": names, "racks": groups}).network
    assert (matrix.names, matrix.groups) == (NAMES, tuple("1122"))


def test_numbers_that_may_be_racks_or_rtts_need_a_header(load):
    with pytest.raises(InputError, match=r"racks\.csv: .*Nothing says"):
        load({"rtt.csv": frame().to_csv(), "racks.csv": table(NAMES, "1122")})


def test_a_list_of_hosts_alone_has_no_rtts(load):
    with pytest.raises(InputError, match="list of hosts"):
        load(table(NAMES, "1122", "3456", header="host,rack,cores"))


def test_the_sheet_and_the_column_are_named_and_the_column_can_be_chosen(load):
    def write(file):
        with pd.ExcelWriter(file) as book:
            pd.DataFrame({"name": ["Read me"]}).to_excel(book, sheet_name="About", index=False)
            sites = pd.DataFrame({"host": NAMES, "az": GROUPS, "owner": list("aabb")})
            sites.to_excel(book, sheet_name="Sites", index=False)

    content, hosts = frame().to_csv(), as_bytes(write)
    assert note(load(content, hosts), "Groups").examples == ("hosts, sheet Sites, column az",)
    assert load(content, hosts, group_column="owner").network.groups == tuple("aabb")
    with pytest.raises(AmbiguousInputError, match="'team'") as error:
        load(content, hosts, group_column="team")
    assert error.value.choices == ("host", "az", "owner")


def test_the_catalog_of_consul_names_addresses(load):
    lab = ROOT / "tests/fixtures/lab"
    paths = [*lab.glob("fping/*"), lab / "catalog-nodes.json"]
    names = load({path.name: path.read_bytes() for path in paths}).network.names
    assert sorted(names) == [f"node{number:02}" for number in range(1, 15)]


def test_hosts_that_differ_in_case_within_a_matrix_stay_apart(load):
    names = ("db", "DB", "a", "b")
    content = frame(names=names).to_csv()
    matrix = load({"1": content, "2": content}, table(names, GROUPS), exclude=["A"]).network
    assert (matrix.names, matrix.groups) == (("db", "DB", "b"), ("Europe", "America", "Africa"))


def test_spellings_of_a_group_are_one_group(load):
    hosts = lines([("host", "region"), *zip(NAMES, ("Europe", "US", "EUROPE", "us"), strict=True)])
    assert load(frame().to_csv(), hosts=hosts).inspection.groups == {"Europe": 2, "US": 2}


@pytest.mark.parametrize(("entry", "kept"), [("Oslo", "Oslo"), ("oslo", "Oslo"), ("./Oslo", "NA")])
def test_a_host_wins_over_a_file_of_its_name(tmp_path, monkeypatch, entry, kept):
    monkeypatch.chdir(tmp_path)
    (tmp_path / entry).write_text("host\nNA\n")
    assert [*netsuit.place(RTT, names=NAMES, sites=1, keep=entry).sites] == [kept]


@pytest.mark.parametrize("header", ["name,ip", "ip,name", "name,whatever", ""])
def test_a_file_of_hosts_joins_two_identifiers_of_a_host(load, header):
    addresses = {"a": "10.9.0.1", "b": "10.9.0.2", "c": "10.9.0.3", "d": "10.9.0.4"}
    rows = "".join(f"{a},{addresses[b]},5\n" for a in "abc" for b in "abcd")
    listed = (row if header.startswith("name") else row[::-1] for row in addresses.items())
    network = load(f"source,target,rtt_ms\n{rows}", lines([[header], *listed])).network
    assert sorted(network.names) == [*"abcd"]
    assert len(network.links) == 6
    assert network.hosts[network.hosts.find("10.9.0.2")].name == "b"


def test_locations_are_kept_where_they_are_degrees(load):
    hosts = "name;Latitude;Longitude\na;59,9;10,7\nb;;\nc;120;30\n"
    reading = load("source,target,rtt_ms\na,b,5\na,c,6\nb,c,7\n", hosts)
    assert [host.location for host in reading.network.hosts] == [(59.9, 10.7), None, None]
    assert note(reading, "no latitude").examples == ("120, 30",)


@pytest.mark.parametrize(
    "hosts",
    [
        '{"count": 2, "results": [{"code": "a", "zone": "x"}, {"code": "b", "zone": "y"}]}',
        '{"a": {"zone": "x"}, "b": {"zone": "y"}}',
    ],
)
def test_json_may_hold_the_hosts_under_a_key_or_by_their_names(load, hosts):
    assert load("from,to,rtt_ms\na,b,5\na,c,6\nb,c,7\n", hosts).network.groups == ("x", "y", "")
