import pytest

from netsuit.network.errors import InputError
from netsuit.network.hosts import Hosts
from netsuit.readers.pasted_pings import parse_pings

HOSTS = Hosts.named(["East US", "East US 2", "Texas South US 3", "oslo", "lima", "10.0.0.7"])
PING = """$ ping -c 2 oslo.example.net
PING oslo.example.net (10.0.0.1) 56(84) bytes of data.
64 bytes from 10.0.0.1: icmp_seq=1 ttl=57 time=12.0 ms
64 bytes from 10.0.0.1: icmp_seq=2 ttl=57 time=14.0 ms

--- oslo.example.net ping statistics ---
2 packets transmitted, 2 received, 0% packet loss, time 1001ms
rtt min/avg/max/mdev = 12.0/13.0/14.0/1.0 ms
"""


@pytest.mark.parametrize(
    ("text", "rtts", "unanswered"),
    [
        ("East US 2 15\nEast US 2 ms", {"East US 2": 15, "East US": 2}, []),
        (
            "oslo 12,5 ms\nlima,80,25\nEast US 2, 7",
            {"oslo": 12.5, "lima": 80.25, "East US 2": 7},
            [],
        ),
        ("oslo,12\noslo;14\noslo : 19", {"oslo": 14}, []),
        (PING + "lima 80", {"oslo.example.net": 13, "lima": 80}, []),
        (PING.replace("oslo", "web").replace("0.0.1", "0.0.7"), {"10.0.0.7": 13}, []),
        ("oslo : 12.0 - 14.0\r\nlima : - - -", {"oslo": 13}, ["lima"]),
        ("oslo : xmt/rcv/%loss = 3/3/0%, min/avg/max = 11.0/12.0/13.0", {"oslo": 12}, []),
    ],
)
def test_pings_as_people_paste_them(text, rtts, unanswered):
    assert parse_pings(text, HOSTS) == (rtts, unanswered)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("East US 2", "“East US 2” names a host"),
        ("South US 3", "“South US 3” names a host"),
        ("East US 2,15", "comma .* is unclear"),
        ("oslo 1,200", "comma .* is unclear"),
        ("lima : - -", "None of those pings"),
        ("kyiv 3\noslo fast", "No host is called “kyiv”.* “oslo fast” is not"),
        ("kyiv : 3.0 4.0", "No host is called “kyiv”"),
        ("oslo 1\n" * 2001, "at most 2,000 lines"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_unclear_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_pings(text, HOSTS)
