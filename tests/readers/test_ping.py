"""ping, fping and mtr, with one file for each source."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import netsuit
from netsuit.network.errors import InputError
from netsuit.readers.tools.fping import read_fping, read_fping_json
from netsuit.readers.tools.ping import read_ping
from tests.needs import ROOT, missing, need_program
from tests.readers.files import RTT, assert_network, note

HOSTS = ["ash", "birch", "cedar", "dogwood"]
ADDRESSES = [f"192.0.2.{number}" for number in range(1, 5)]
OUTPUTS = {
    "linux": """PING {name} ({ip}) 56(84) bytes of data.
64 bytes from edge.example.net ({ip}): icmp_seq=1 ttl=55 time={rtt} ms
64 bytes from edge.example.net ({ip}): icmp_seq=1 ttl=55 time=4000 ms (DUP!)
From 192.0.2.99 icmp_seq=2 Destination Host Unreachable

--- {name} ping statistics ---
2 packets transmitted, 1 received, +1 duplicates, +1 errors, 50% packet loss, time 2003ms
rtt min/avg/max/mdev = {rtt}/3000.000/4000.000/0.082 ms, pipe 2
""",
    "linux -q": """PING {name} ({ip}) 56(84) bytes of data.

--- {name} ping statistics ---
3 packets transmitted, 3 received, 0% packet loss, time 2003ms
rtt min/avg/max/mdev = 1.000/{rtt}/4000.000/0.082 ms
""",
    "linux -D, cut short": """PING {name}(edge.example.net ({ip})) 56 data bytes
[1700000000.123456] 64 bytes from {ip}: icmp_seq=1 ttl=55 time={rtt} ms
""",
    "macos": """PING {name} ({ip}): 56 data bytes
Request timeout for icmp_seq 0
64 bytes from {ip}: icmp_seq=1 ttl=55 time={rtt} ms

--- {name} ping statistics ---
2 packets transmitted, 1 packets received, 50.0% packet loss
round-trip min/avg/max/stddev = {rtt}/{rtt}/{rtt}/nan ms
""",
    "busybox -q": """--- {name} ping statistics ---
1 packets transmitted, 1 packets received, 0% packet loss
round-trip min/avg/max = 1.0/{rtt}/4000.0 ms
""",
    "windows": """\r
Pinging {name} [{ip}] with 32 bytes of data:\r
Reply from {ip}: bytes=32 time={rtt}ms TTL=55\r
Reply from 192.0.2.99: Destination host unreachable.\r
\r
Ping statistics for {ip}:\r
    Packets: Sent = 2, Received = 2, Lost = 0 (0% loss),\r
""",
    "macos ping6": """PING6(56=40+8+8 bytes) 2001:db8::99 --> ::ffff:{ip}
16 bytes from ::ffff:{ip}, icmp_seq=0 hlim=55 time={rtt} ms

--- {name} ping6 statistics ---
1 packets transmitted, 1 packets received, 0.0% packet loss
round-trip min/avg/max/std-dev = {rtt}/{rtt}/{rtt}/0.000 ms
""",
    "french": """PING {name} ({ip}) 56(84) octets de données.
64 octets de {name} ({ip})\xa0: icmp_seq=1 ttl=55 temps={rtt} ms

--- statistiques ping {name} ---
1 paquets transmis, 1 reçus, 0% packet loss, time 0ms
rtt min/moy/max/mdev = 1,0/2,0/3,0/0,000 ms
""",
    "chinese": """PING {name} ({ip}) 56(84) 字节的数据。
64 字节，来自 {ip}: icmp_seq=1 ttl=55 时间={rtt} 毫秒

--- {name} ping 统计 ---
已发送 1 个包， 已接收 1 个包, 0% packet loss, time 0ms
""",
    "german windows": """Ping wird ausgeführt für {name} [{ip}] mit 32 Bytes Daten:\r
Antwort von {ip}: Bytes=32 Zeit={rtt}ms TTL=55\r
\r
Ping-Statistik für {ip}:\r
    Pakete: Gesendet = 1, Empfangen = 1, Verloren = 0\r
    (0% Verlust),\r
Ca. Zeitangaben in Millisek.:\r
    Minimum = 1ms, Maximum = 3ms, Mittelwert = 2ms\r
""",
    "target behind": "1.0/{rtt}/4000.0/0.3:{name}\n",
    "target in front": "{name}: rtt min/avg/max/mdev = 1.0/{rtt}/4000.0/0.3 ms\n",
    "both in front": "2024-05-01,{source},{name},1.0/{rtt}/4000.0/0.3\n",
    "fping -A -n": "{name} ({ip}) : {rtt} -\n",
    "fping -D": "[1700000000.12345] {name} : [0], 64 bytes, {rtt} ms (1 avg, 0% loss)\n",
    "fping -e": "{name} is alive ({rtt} ms)\ngone is unreachable\n",
    "fping -a -e": "{name} ({rtt} ms)\n",
    "fping -J -C": '{{"vSum": {{"host": "{name} ({ip})", "values": [null, {rtt}]}}}}\n',
    "fping -J -c": "gone: Name or service not known\n"
    '{{"resp": {{"host": "{name}", "rtt": {rtt}}}}}\n'
    '{{"summary": {{"host": "{name}", "rttAvg": 9}}}}\n{{"stats": {{"rttAvg": 9}}}}\n',
}


def output(style, source, targets=range(4)):
    fields = (
        {"source": HOSTS[source], "name": HOSTS[to], "ip": ADDRESSES[to], "rtt": RTT[source, to]}
        for to in targets
        if to != source
    )
    return "".join(OUTPUTS[style].format(**one) for one in fields)


@pytest.mark.parametrize("style", OUTPUTS)
def test_each_style_of_output(load, style):
    assert_network(load({f"{HOSTS[i]}.txt": output(style, i) for i in range(4)}), names=HOSTS)


@pytest.mark.parametrize("style", ["linux", "windows", "fping -A -n", "fping -J -C"])
@pytest.mark.parametrize(
    "file_names", [ADDRESSES, [h.upper() for h in HOSTS], [f"{h}.example.com" for h in HOSTS]]
)
def test_a_file_may_have_another_name_of_its_source(load, style, file_names):
    reading = load({f"{name}.txt": output(style, i) for i, name in enumerate(file_names)})
    assert (reading.inspection.hosts, reading.inspection.measured_pairs) == (4, 6)


def test_one_file_for_each_pair(load):
    files = {f"{HOSTS[i]}-to-{HOSTS[j]}": output("linux", i, [j]) for i, j in np.argwhere(RTT)}
    assert_network(load(files), names=HOSTS)


def test_runs_at_the_same_time_may_mix_their_lines(load):
    def mixed(source):
        runs = [output("linux", source, [to]).split("\n", 1) for to in range(4) if to != source]
        return "\n".join(part for parts in zip(*runs, strict=True) for part in parts)

    assert_network(load({HOSTS[i]: mixed(i) for i in range(4)}), names=HOSTS)


def test_each_host_finds_itself_at_the_same_loopback_address(load):
    files = {h: f"{h} (127.0.1.1) : 0.1\n" + output("fping -A -n", i) for i, h in enumerate(HOSTS)}
    assert_network(load(files), names=HOSTS)


@pytest.mark.parametrize("content", ["", "\n", "ssh: connect to host ash port 22: No route\n"])
def test_a_host_that_was_down_is_named(load, content):
    files = {f"{HOSTS[i]}.txt": output("fping -A -n", i) for i in range(4)} | {"ash.txt": content}
    reading = load(files)
    assert_network(reading, names=HOSTS)
    assert note(reading, "were down").examples == ("ash.txt",)
    assert note(reading, "were down").suspicious


def mtr(source, target, last):
    hubs = [{"count": 1, "host": "gateway", "Loss%": 0.0, "Avg": 0.5}, {"count": 2, **last}]
    return json.dumps({"report": {"mtr": {"src": source, "dst": target}, "hubs": hubs}}, indent=2)


def test_mtr_counts_only_a_last_hop_that_is_the_target(load):
    def reports(i):
        arrived = (
            mtr(HOSTS[i], ADDRESSES[j], {"host": ADDRESSES[j], "Avg": RTT[i, j]}) for j in range(4)
        )
        lost = (
            mtr(HOSTS[i], ADDRESSES[i - 1], {"host": hop, "Avg": 3}) for hop in ("???", "10.0.0.1")
        )
        return "\n".join([*arrived, *lost])

    assert_network(load({f"{ADDRESSES[i]}.json": reports(i) for i in range(4)}), names=ADDRESSES)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a is alive\nb is alive\n", "-C 5"),
        ("Pinging b with 32 bytes of data:\nReply from b: bytes=32 time<1ms TTL=64\n", "1 ms"),
        ("Ответ от 192.0.2.1: число байт=32 время=14мс TTL=117\n", "LC_ALL=C"),
        ("1.0/2.0/3.0/0.1\n" * 3, "needs its target"),
    ],
)
def test_output_without_usable_times_says_why(load, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(content)


@pytest.mark.parametrize(
    "command",
    [
        "fping -q -C 2 -p 20 -S {source} {targets}",
        "fping -C 2 -p 20 -D -s -S {source} {targets}",
        "fping -q -c 2 -p 20 -o -S {source} {targets}",
        "fping -e -S {source} {targets}",
        "for to in {targets}; do ping -n -c 1 -I {source} $to; done",
        "for to in {targets}; do mtr --json -n -c 1 -G 0.05 -a {source} $to; done",
    ],
)
def test_real_tools_on_loopback(load, command):
    need_program(re.search("f?ping|mtr", command)[0])
    hosts = ["127.0.0.1", "127.0.0.2", "127.0.0.3"]
    scripts = {host: command.format(source=host, targets=" ".join(hosts)) for host in hosts}
    files = {
        host: subprocess.check_output(script, shell=True, stderr=subprocess.STDOUT)
        for host, script in scripts.items()
    }
    # mtr names the source after the machine, which is the same for all.
    files = {
        host: text.replace(b'"src": "', f'"src": "{host}-'.encode()) for host, text in files.items()
    }
    reading = load(files)
    assert reading.network.names == tuple(hosts)
    assert (reading.inspection.measured_pairs, reading.inspection.unit_declared) == (3, True)


def test_the_recipe_of_the_manual_keeps_slow_replies(tmp_path):
    need_program("fping")
    isolated = [need_program("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*isolated, "ip", "tuntap", "add", "mode", "tun"]).returncode:
        missing("a network namespace with a TUN device")
    manual = (ROOT / "docs/measuring.md").read_text()
    recipe = re.search(r"```sh\n(.*?)netsuit analyze", manual, re.S)[1]
    (tmp_path / "hosts.txt").write_text("\n".join(ADDRESSES))
    (tmp_path / "ssh").write_text('#!/bin/sh\nshift\nexec "$@"\n')
    (tmp_path / "ssh").chmod(0o755)
    script = f'PATH="{tmp_path}:{Path(sys.executable).parent}:$PATH"\n{recipe}'
    network = ROOT / "tests/readers/slow_network.py"
    subprocess.run([*isolated, sys.executable, network, script], cwd=tmp_path, check=True)
    inspection = netsuit.read(sorted(tmp_path.glob("rtt/*.txt"))).inspection
    assert inspection.measured_pairs == 6
    assert inspection.min_rtt_ms >= 700


def test_an_mtr_report_without_its_source_is_refused_by_name(load):
    with pytest.raises(InputError, match="mtr lacks its 'src'"):
        load(mtr(None, "paris", {"host": "paris", "Avg": 3}))


def rows(found):
    """RTT, jitter, sent, received and time."""
    columns = (
        getattr(found.samples, name) for name in ("rtt", "jitter", "sent", "received", "time")
    )
    filled = [np.full(len(found.samples), np.nan) if each is None else each for each in columns]
    return [tuple(None if np.isnan(cell) else cell for cell in row) for row in np.transpose(filled)]


T = 1_772_330_400
START = "PING b (192.0.2.2) 56(84) bytes of data.\n"
REPLY = "64 bytes from 192.0.2.2: icmp_seq={} ttl=55 time=5.0 ms\n"
END = "--- b ping statistics ---\n{} packets transmitted, {} received, 1% packet loss, time 9ms\n"
STATISTICS = "rtt min/avg/max/mdev = 4.0/5.0/6.0/0.25 ms\n"
WINDOWS = """Pinging 2001:db8::2 with 32 bytes of data:
Reply from 2001:db8::2: time<1ms
Reply from 2001:db8::2: time=2ms
Reply from 2001:db8::9: Destination host unreachable.
Ping statistics for 2001:db8::2:
    Packets: Sent = 3, Received = 3, Lost = 0 (0% loss),
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (START + END.format(100_000, 99_000) + STATISTICS, [(5, 0.25, 100_000, 99_000, None)]),
        (START + END.format(10_000, 0), [(None, None, 10_000, 0, None)]),
        (
            START + REPLY.format(1) + REPLY.format(2) + END.format(5, 2) + STATISTICS,
            [(5, 0.25, 1, 1, None)] * 2 + [(None, None, 3, 0, None)],
        ),
        (
            f"{START}[{T}.0] {REPLY.format(1)}[{T + 4}.0] {REPLY.format(5)}",
            [(5, None, 1, 1, T), (5, None, 1, 1, T + 4), (None, None, 3, 0, T + 2)],
        ),
        (
            f"{START}[{T}.0] no answer yet for icmp_seq=1\n{END.format(2, 0)}",
            [(None, None, 2, 0, T)],
        ),
        (WINDOWS, [(None, None, 1, 1, None), (2, None, 1, 1, None), (None, None, 1, 0, None)]),
        ("4.0/5.0/6.0/0.25:b\n", [(5, 0.25, 1, 1, None)]),
    ],
)
def test_ping_keeps_counts_jitter_and_times(text, expected):
    found = read_ping(text, "a")
    assert (rows(found), len(found.names)) == (expected, 2)


TOTAL = "b : xmt/rcv/%loss = {}/{}/1%, min/avg/max = 4/5/6\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TOTAL.format(10_000, 9000), [(5, None, 10_000, 9000, None)]),
        (TOTAL.format(3, 4).replace("loss", "return"), [(5, None, 3, 3, None)]),
        ("b : xmt/rcv/%loss = 5/0/100%\n", [(None, None, 5, 0, None)]),
        (
            f"[{T}.0] b : [0], 64 bytes, 4.5 ms (4.5 avg, 0% loss)\n"
            f"[{T + 1}.0] b : [1], timed out (4.5 avg, 50% loss)\n\nb : 4.5 -\n",
            [(4.5, None, 1, 1, T), (None, None, 1, 0, T + 1)],
        ),
        (
            "[2026-03-01T03:00:00+0100] b : [0], 84 bytes, 4.5 ms (4.5 avg)\n" + TOTAL.format(3, 1),
            [(4.5, None, 1, 1, T), (None, None, 2, 0, T)],
        ),
        (
            ("[02:00:00]\n" + TOTAL.format(10, 9)) * 2 + TOTAL.format(20, 18),
            [(5, None, 10, 9, None)] * 2,
        ),
    ],
)
def test_fping_counts_each_ping_once(text, expected):
    assert rows(read_fping(text, "a")) == expected


def test_fping_json_keeps_counts_and_times():
    fields = {"host": "b", "xmt": 10, "rcv": 9, "rttAvg": 5}
    records = [{"intSum": fields | {"time": T}}, {"summary": fields}]
    assert rows(read_fping_json(records, "a")) == [(5, None, 10, 9, T)]


def test_mtr_keeps_counts_and_jitter(load):
    figures = {"Snt": 10, "Loss%": 20.0, "Avg": 5, "StDev": 0.5}
    reports = [mtr(one, to, {"host": to, **figures}) for one in HOSTS for to in HOSTS if to != one]
    assert load("".join(reports)).network.samples.direction(0, 1) == (5, 0.5, 10, 0.2)


@pytest.mark.parametrize(("target", "hop"), [("down", "192.0.2.253"), ("dogwood", "transit")])
def test_mtr_gives_no_host_the_rtt_of_a_router(load, target, hop):
    def reports(i):
        last = [{"host": ADDRESSES[j], "Avg": RTT[i, j]} for j in range(4)]
        arrived = "".join(map(mtr, [HOSTS[i]] * 4, HOSTS, last, strict=False)).replace(
            "gateway", "transit"
        )
        return arrived + mtr(HOSTS[i], target, {"host": hop, "Avg": 3}) * (i < 3)

    reading = load({f"{HOSTS[i]}.json": reports(i) for i in range(4)})
    assert_network(reading, names=HOSTS)
    assert note(reading, "seem to be routers").examples == (f"{hop} for {target}",)
    assert note(reading, "Failed pings").text.endswith(": 3.")
