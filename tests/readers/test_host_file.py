import pytest

from netsuit.errors import InputError
from tests.readers.files import NAMES, RTT, assert_network, bare, lines, note, pairs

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
    assert (reading.matrix.names, reading.matrix.groups) == (NAMES, groups)


def test_unlisted_hosts_keep_their_ids_and_names_stay_unique(load):
    reading = load(BY_ID, "id,name\n7,twin\n12,twin\n30,c\n")
    assert reading.matrix.names == ("twin", "twin (2)", "c", "41")
    assert note(reading, "does not list").examples == ("41",)


@pytest.mark.parametrize("host", ["7", "Oslo"])
def test_a_host_is_left_out_by_name_or_id(load, host):
    matrix = load(BY_ID, lines(ROWS), exclude=[host]).matrix
    assert (matrix.names, matrix.groups) == (NAMES[1:], GROUPS[1:])


@pytest.mark.parametrize("content", [bare(RTT), BY_ID])
def test_a_file_that_matches_nothing_is_refused(load, content):
    with pytest.raises(InputError, match=r"^hosts: Its 3 rows do not match the 4 hosts"):
        load(content, "\n".join(NAMES[:3]))
