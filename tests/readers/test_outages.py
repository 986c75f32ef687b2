"""A snapshot with no data stays a snapshot, and reads alone as it does in its series."""

import json
from datetime import UTC, datetime
from itertools import permutations

import numpy as np
import pytest

from netsuit import library, readers
from netsuit.network.errors import InputError
from netsuit.network.read_options import ReadOptions

HOSTS = ["oslo", "paris", "rome", "lima"]
MARCH = datetime(2026, 3, 1, tzinfo=UTC).timestamp()
DAY = 86_400
SSH_ERROR = "ssh: connect to host 192.0.2.7 port 22: Connection timed out\n"
HEADER = "source,target,rtt_ms\n"


@pytest.fixture
def read(tmp_path):
    def read(files, outage=False, **options):
        sources = []
        for number, (name, text) in enumerate(files.items()):
            (path := tmp_path / str(number)).write_text(text)
            sources.append(readers.Source(name, path))
        return readers.read(sources, ReadOptions(**options), outage=outage)

    return read


def pair_list(rtt=20, hosts=HOSTS):
    return HEADER + "".join(f"{one},{other},{rtt}\n" for one, other in permutations(hosts, 2))


def matrix(cell=20, diagonal="", corner=""):
    rows = ([one, *(diagonal if one == other else cell for other in HOSTS)] for one in HOSTS)
    return "".join(",".join(map(str, row)) + "\n" for row in ([corner, *HOSTS], *rows))


def fping(source, rtts="20.1 20.2"):
    return "".join(f"{target} : {rtts}\n" for target in HOSTS if target != source)


def ping(source, time):
    return "".join(
        f"PING {target} (192.0.2.{number}) 56(84) bytes of data.\n"
        + "".join(
            f"[{time + n}] 64 bytes from 192.0.2.{number}: icmp_seq={n + 1} ttl=55 time=20.0 ms\n"
            for n in range(5)
        )
        for number, target in enumerate(HOSTS)
        if target != source
    )


def answer(*series):
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": series}})


def probes(points, name="probe_duration_seconds"):
    return [
        {"metric": {"__name__": name, "source": one, "target": other}, "values": points(other)}
        for one, other in permutations(HOSTS, 2)
    ]


def with_rtts(found):
    """For each snapshot, whether it has any."""
    numbers = found.samples.where(found.samples.rtt > 0).snapshot
    return (np.bincount(numbers, minlength=len(found.snapshots.times)) > 0).tolist()


FAILURES = {
    "empty": (pair_list(), ""),
    "blank lines": (pair_list(), "\n" * 9),
    "ssh": (pair_list(), SSH_ERROR),
    "host key": (pair_list(), "Warning: something nasty!\nHost key verification failed.\n"),
    "header": (pair_list(), HEADER),
    "timeouts": (pair_list(), pair_list("timeout")),
    "timeouts with no header": (pair_list()[len(HEADER) :], pair_list("timeout")[len(HEADER) :]),
    "blank rows": (pair_list(), pair_list("")),
    "blank matrix": (matrix(), matrix("")),
    "matrix with a corner": (matrix(), matrix("NA", corner="host")),
    "matrix with a diagonal": (matrix(), matrix("", diagonal=0)),
    "matrix of timeouts": (matrix(), matrix("timeout")),
    "header of a matrix": (matrix(), matrix().splitlines()[0]),
    "bare matrix": ("0,20,30\n20,0,40\n30,40,0\n", "nan,nan,nan\n" * 3),
    "bare commas": ("0,20,30\n20,0,40\n30,40,0\n", ",,\n" * 3),
    "prometheus": (pair_list(), answer()),
    "json": (pair_list(), "[]"),
}


@pytest.mark.parametrize("name", ["2026-03-0{}.csv", "night{}.csv", "run{}/rtt.csv"])
@pytest.mark.parametrize("failure", FAILURES)
def test_a_file_with_no_data_is_a_snapshot(read, name, failure):
    good, bad = FAILURES[failure]
    pattern = [False, True, False, True, True, False, False]
    found = read({name.format(n): good if up else bad for n, up in enumerate(pattern, 1)})
    assert with_rtts(found) == pattern
    alone = read({name.format(3): bad}, outage=True)
    assert not (alone.samples.rtt > 0).any()
    expected = MARCH + 2 * DAY if "2026" in name else None
    assert alone.began == alone.facts["measured_at"] == expected
    np.testing.assert_equal(found.snapshots.times[2], expected or np.nan)


@pytest.mark.parametrize("name", ["2026-03-0{}/{}.txt", "run{}/{}.txt", "{1}-2026-03-0{0}.txt"])
@pytest.mark.parametrize("pattern", ["01110", "10", "01", "1001"])
@pytest.mark.parametrize("failed", ["", SSH_ERROR, fping("", "- -")], ids=["empty", "ssh", "lost"])
def test_a_night_of_failed_files_is_one_snapshot(read, name, pattern, failed):
    files = {
        name.format(night, host): fping(host) if up == "1" else failed
        for night, up in enumerate(pattern, 1)
        for host in HOSTS
    }
    files[name.format(pattern.index("1") + 1, "rome")] = failed
    found = read(files)
    assert with_rtts(found) == [up == "1" for up in pattern]
    assert sorted(found.hosts.names) == sorted(HOSTS)


@pytest.mark.parametrize("good", [pair_list(), matrix()])
def test_one_snapshot_and_an_outage_are_a_series(read, good):
    assert with_rtts(read({"day1.csv": good, "day2.csv": ""})) == [True, False]
    assert with_rtts(read({"b/rtt.csv": "", "a/rtt.csv": good})) == [False, True]


@pytest.mark.parametrize(
    "files",
    [
        {f"node{n}.txt": fping(host) for n, host in enumerate(HOSTS)} | {"node9.txt": ""},
        {"rtt.csv": pair_list(), "errors.log": ""},
        {f"rack1/{host}.txt": fping(host) for host in HOSTS} | {"rack2/bern.txt": ""},
        {f"{host}-2026-03-01T020001.txt": fping(host) for host in HOSTS}
        | {"bern-2026-03-01T020004.txt": ""},
    ],
)
def test_an_empty_file_among_the_sources_is_no_snapshot(read, files):
    assert read(files).snapshots is None


def test_an_empty_log_beside_each_night_is_no_snapshot(read):
    files = {f"night{n}.csv": pair_list() for n in range(3)} | {"night1.log": ""}
    assert with_rtts(read(files)) == [True] * 3


def test_an_undated_outage_keeps_the_dates_of_the_others(read):
    def night(day):
        return answer(*probes(lambda _: [[MARCH + day * DAY, "0.02"]]))

    found = read({"1.json": night(0), "2.json": answer(), "3.json": night(2)})
    np.testing.assert_equal(found.snapshots.times, [MARCH, np.nan, MARCH + 2 * DAY])


@pytest.mark.parametrize(("rule", "expected"), [("files", "1001"), ("day", "101")])
def test_outages_follow_the_option(read, rule, expected):
    files = {"2026-03-01": pair_list(), "2026-03-02T0100": "", "2026-03-02T1300": ""}
    files["2026-03-03"] = pair_list()
    assert with_rtts(read(files, snapshots=rule)) == [up == "1" for up in expected]
    assert read(files, snapshots="none").snapshots is None


def test_a_blank_matrix_of_a_stack_is_a_snapshot():
    stack = np.full((5, 4, 4), 20.0)
    stack[[0, 4]] = np.nan
    assert with_rtts(readers.read_array(stack, None, ReadOptions())) == [0, 1, 1, 1, 0]
    assert len(readers.read_array(stack[0], HOSTS, ReadOptions(), outage=True).hosts) == 4


def test_a_blank_row_of_grafana_is_a_snapshot(read):
    text = "Time,a -> b,b -> c,c -> a\n2026-03-01,5,6,7\n2026-03-02,,,\n2026-03-03,5,6,7\n"
    assert with_rtts(read({"rtt.csv": text})) == [True, False, True]


def test_nights_with_one_source_left_are_still_a_series(read):
    files = {
        f"run{night}/{host}.txt": fping(host) if night == 0 or host == "oslo" else ""
        for night in range(6)
        for host in HOSTS
    }
    assert with_rtts(read(files)) == [True] * 6


@pytest.mark.parametrize("name", ["2026-03-0{}.csv", "night{}.csv"])
def test_half_of_the_hosts_may_be_replaced_each_night(read, name):
    pods = [f"pod-{number}" for number in range(30)]
    files = {name.format(n + 1): pair_list(hosts=pods[3 * n : 3 * n + 6]) for n in range(8)}
    assert with_rtts(read(files)) == [True] * 8


def test_each_snapshot_may_probe_other_pairs(read):
    rng = np.random.default_rng(0)
    rows = (
        f"{MARCH + 3600 * hour},h{one},h{other},20\n"
        for hour in range(30)
        for one, other in rng.permutation(100)[:40].reshape(-1, 2)
    )
    assert with_rtts(read({"rtt.csv": "time," + HEADER + "".join(rows)})) == [True] * 30


def test_a_night_alone_has_the_time_and_the_names_that_it_has_in_the_series(read):
    def night(day):
        times = {host: MARCH + day * DAY + 50_000 + 2 * n for n, host in enumerate(HOSTS)}
        files = {f"{host}-2026-03-0{day + 1}.txt": ping(host, times[host]) for host in HOSTS}
        first, *others = files
        lost = "PING rome (192.0.2.2)\n--- rome ping statistics ---\n5 packets sent, 0 received,\n"
        return files | [{}, {first: lost}, dict.fromkeys(others, ""), dict.fromkeys(files, "")][day]

    whole = read({name: text for day in range(4) for name, text in night(day).items()})
    nights = [read(night(day), outage=True) for day in range(4)]
    assert [each.began for each in nights] == whole.snapshots.times.tolist()
    assert [each.snapshots for each in nights] == [None] * 4
    assert [set(each.hosts.names) for each in nights] == [set(HOSTS)] * 3 + [set()]


@pytest.mark.parametrize("name", ["{}.txt", "fping_{}_2026-03-01.txt"])
@pytest.mark.parametrize("domain", ["", ".example.com"])
def test_the_last_host_left_keeps_its_name(read, name, domain):
    files = {name.format(host): "" for host in HOSTS}
    files[name.format("oslo")] = fping("oslo").replace(" :", f"{domain} :")
    assert read(files, outage=True).hosts.names == tuple(host + domain for host in HOSTS)


@pytest.mark.parametrize("folder", ["2026-03-01", "2026/03/01"])
def test_a_folder_alone_keeps_its_date(tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True)
    for host in HOSTS:
        (tmp_path / folder / f"{host}.txt").write_text(fping(host))
    reading = library.read(sorted((tmp_path / folder).iterdir()))
    assert reading.inspection.measured_at.timestamp() == MARCH


def test_options_that_name_hosts_or_rows_do_not_refuse_an_outage(read):
    files = {"oslo.txt": SSH_ERROR, "hosts.csv": "host,region\noslo,eu\nlima,sa\n"}
    found = read(files, outage=True, exclude=["rome"], select="af=4", snapshots="day")
    assert (len(found.hosts), len(found.samples), found.began) == (0, 0, None)
    with pytest.raises(InputError, match="only an error: ssh: connect"):
        read(files)


@pytest.mark.parametrize(
    "garbage",
    [
        "%PDF-1.7 and so on",
        "item,price_usd\napple,3.5\npear,4.5\nplum,2.5\n",
        "Dear all,\n\nthe meeting is put off until further notice.\n",
        "item,colour,remark\napple,red,\nplum,blue,\ncherry,red,\n",
        "a,b,c\n0,20,x7\n20,0,40\n30,40,0\nConnection to oslo closed.\n",
    ],
)
@pytest.mark.parametrize("others", [{}, {"oslo.txt": ""}])
def test_garbage_is_no_outage(read, garbage, others):
    with pytest.raises(InputError, match="tonight"):
        read({"tonight": garbage} | others, outage=True)


def test_probe_success_marks_failed_pings(read):
    rtts = probes(lambda target: [[MARCH, "5" if target == "rome" else "0.02"]])
    success = probes(lambda target: [[MARCH, str(int(target != "rome"))]], "probe_success")
    samples = read({"rtt.json": answer(*rtts[:-1], *success)}).samples
    assert (samples.sent.sum(), samples.received.sum(), np.nanmax(samples.rtt)) == (12, 9, 20)


@pytest.mark.parametrize("packets", [[], [{"x": "*"}], [{"error": "unreachable"}], None])
def test_atlas_marks_failed_pings_by_minus_one(read, packets):
    result = {"prb_id": 1, "type": "ping", "dst_addr": "192.0.2.1", "avg": -1, "result": packets}
    samples = read({"rtt.json": json.dumps([result])}, outage=True).samples
    assert (samples.sent.tolist(), samples.received.tolist()) == ([1], [0])


def test_goldpinger_keeps_its_hosts_through_rollouts(read):
    def night(day):
        # The pods' addresses move from node to node.
        pods = {
            f"pod-{day}-{n}": {"HostIP": f"10.0.0.{n}", "PodIP": f"10.9.0.{(n + day) % 4}"}
            for n in range(4)
        }
        results = {pod: ips | {"OK": True, "response-time-ms": 20} for pod, ips in pods.items()}
        reports = {pod: ips | {"response": {"podResults": results}} for pod, ips in pods.items()}
        return json.dumps({"responses": reports})

    found = read({f"{day}.json": night(day) for day in range(30)})
    assert found.hosts.names == tuple(f"10.0.0.{n}" for n in range(4))
    assert with_rtts(found) == [True] * 30
    assert found.hosts.number("pod-29-2") == 2
    assert len(found.hosts[0].aliases) <= 10
