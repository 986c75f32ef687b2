import numpy as np
import pandas as pd
import polars as pl
import pytest

import netsuit
from netsuit import readers
from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.network.read_options import ReadOptions
from netsuit.readers.tables import text_table
from tests.readers.files import NAMES, RTT, assert_network, lines, note, pairs

CSV = pairs().to_csv(index=False)


@pytest.mark.parametrize(
    "header",
    [
        "src,dst,latency",
        "From,To,Ping (ms)",
        "sourceHost,destinationHost,avgRtt",
        "city1,city2,delay",
        "node_a,node_b,ms",
        "0,1,2",
        "von,nach,Laufzeit",
        "# source,target,rtt",
        "Report of May\nsource,target,rtt\n,,ms",
    ],
)
def test_columns_are_found_under_many_names(load, header):
    assert_network(load(CSV.replace("source,target,rtt", header)))


def test_the_best_statistic_and_the_most_specific_hosts_are_read(load):
    wide = pairs().rename(columns={"source": "src_host", "target": "dst_host", "rtt": "rtt_p50"})
    wide = wide.assign(src_region="eu", dst_region="us", rtt_min=1, rtt_avg=2, rtt_count=3)
    reading = load(wide.iloc[:, ::-1].to_csv(index=False))
    assert_network(reading)
    assert reading.inspection.chosen["rtt_column"] == "rtt_p50"
    assert "rtt_min" in reading.inspection.choices["rtt_column"]


def test_an_unclear_rtt_column_is_asked_about(load):
    content = pairs().rename(columns={"rtt": "time"}).assign(size=64).to_csv(index=False)
    with pytest.raises(AmbiguousInputError, match="RTT") as error:
        load(content)
    assert (error.value.option, error.value.choices) == ("rtt_column", ("time", "size"))
    assert_network(load(content, rtt_column="time"))
    assert_network(load(content, rtt_column="3"))
    with pytest.raises(AmbiguousInputError, match="no column 'speed'"):
        load(content, rtt_column="speed")


def test_unclear_host_columns_are_asked_about(load):
    content = pairs().set_axis(["p", "q", "rtt"], axis=1).assign(tool="ping").to_csv(index=False)
    with pytest.raises(AmbiguousInputError) as error:
        load(content)
    assert error.value.option == "source_column"
    assert_network(load(content, source_column="p", target_column="q"))


def test_a_column_that_is_no_rtt_is_not_taken_for_one(load):
    with pytest.raises(AmbiguousInputError):
        load(CSV.replace("rtt", "size"))


@pytest.mark.parametrize("hosts", [3, 4])
def test_the_meridian_layout(load, hosts):
    rows = [(i, j, int(RTT[i, j] * 1000)) for i in range(hosts) for j in range(i + 1, hosts)]
    reading = load(lines(rows, "\t"), unit="us")
    assert_network(reading, RTT[:hosts, :hosts], [str(host) for host in range(hosts)])


@pytest.mark.parametrize(("samples", "expected"), [("median", 20), ("min", 10), ("mean", 40)])
def test_repeated_samples(load, samples, expected):
    content = "src,dst,rtt\na,b,90\na,b,10\na,b,0\na,b,20\nb,c,5\nc,a,5\n"
    assert load(content, samples=samples).network.rtt[0, 1] == expected


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("ok", "true", "False"),
        ("status", "ok", "timeout"),
        ("loss", 0, "100%"),
        ("is_success", "t", "f"),
        ("packet_loss_pct", 1, 100.0),
        ("loss_rate", 0, 1.0),
        ("timeout", 0, 1),
        ("packets_received", 3, 0),
        ("status_code", 200, 504),
    ],
)
def test_a_failed_ping_is_no_measurement(load, column, good, bad):
    content = pairs().assign(**{column: good}).to_csv(index=False) + f"Oslo,NA,5000,{bad}\n"
    reading = load(content)
    assert_network(reading)
    assert note(reading, "Failed pings").text.endswith(": 1.")


def test_files_joined_together_with_comments_and_totals(load):
    assert_network(load(f"{CSV}\n# second run\n{CSV}Total,,99\n"))


def test_one_host_in_several_spellings(load):
    reading = load(CSV.replace("NA,Oslo", "NA, OSLO."))
    assert_network(reading)
    assert note(reading, "spellings").examples == ("OSLO.",)


@pytest.mark.parametrize("header", [["target", "rtt"], ["host", "rtt"], False])
def test_one_file_for_each_source(load, header):
    files = {
        f"{name}.csv": rows[["target", "rtt"]].to_csv(index=False, header=header)
        for name, rows in pairs().groupby("source")
    }
    assert_network(load(files))


def test_blocks_do_not_end_inside_quotes(load, monkeypatch):
    monkeypatch.setattr(text_table, "_BLOCK_SIZE", 3)
    assert_network(load(CSV.replace("São Paulo", '"São\nPaulo"')))


def test_the_unit_in_the_header(load):
    assert_network(load(pairs(RTT * 1000).to_csv(index=False).replace("rtt", "rtt_us")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV.replace("210.5", "slow", 1), "Line 2, column 3 holds 'slow'"),
        (CSV.replace("31.25", "31,25"), "Line 3 has more than the 3 cells"),
        (pairs(RTT * (np.arange(4) == 0)).to_csv(index=False), "same target"),
        (pairs().query(f"source == '{NAMES[0]}'").to_csv(index=False), "same source"),
    ],
)
def test_a_bad_list_is_refused_with_the_reason(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize(
    "header",
    [
        ("srcip", "dstip", "avgrtt"),
        ("sending_region", "receiving_region", "milliseconds"),
        ("orig", "dest", "avgLat"),
        ("row", "col", "duration_ms"),
        ("src", "dst", "rtt_min"),
    ],
)
def test_columns_are_found_among_others(load, header):
    others = {"proto": "icmp", "rtt_p10": 1, "maxrtt": 9, "ping_timeout": 1, "one_way_delay": 2}
    table = pairs().set_axis(header, axis=1).assign(**others)
    assert_network(load(table.iloc[:, ::-1].to_csv(index=False)))


def test_a_column_of_units(load):
    content = pairs(RTT * 1000).assign(unit="us").to_csv(index=False)
    assert_network(load(content))
    with pytest.raises(InputError, match="differ in unit"):
        load(content + "Oslo,NA,3,s\n")


def test_rows_of_different_statistics_are_flagged(load):
    reading = load(pairs().assign(metric="p50").to_csv(index=False) + "Oslo,NA,900,p99\n")
    assert note(reading, "Different statistics").examples == ("p50", "p99")
    assert_network(reading)


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        ("stat", ["avg", "min", "max", "count"]),
        ("quantile", [0.5, 0.9, 0.99]),
        ("type", ["rtt", "loss"]),
        ("_field", ["rtt", "owd", "cpu"]),
    ],
)
def test_of_rows_with_different_figures_the_best_rtt_is_read(load, column, labels):
    rows = [pairs(RTT * k).assign(**{column: label}) for k, label in enumerate(labels, 1)]
    table = pd.concat(rows[::-1]).rename(columns={"rtt": "value"})
    assert_network(load(table.to_csv(index=False), rtt_column="value"))


@pytest.mark.parametrize("header", ["ping_no,time", "rtt_sum,rtt_count", "dns_latency,rtt_min"])
def test_a_name_that_only_mentions_rtts_does_not_win(load, header):
    with pytest.raises(AmbiguousInputError) as error:
        load(pairs().assign(more=3).to_csv(index=False).replace("rtt,more", header))
    assert error.value.option == "rtt_column"


def test_merged_cells_of_sources_are_refused(load):
    merged = pairs().assign(source=lambda rows: rows.source.mask(rows.source.duplicated()))
    with pytest.raises(InputError, match="merged cells"):
        load(merged.to_csv(index=False))


def test_r_leaves_the_row_numbers_out_of_the_header(load):
    assert_network(load(pairs().to_csv(sep=" ", index_label=False)))


@pytest.mark.parametrize("sizes", ["4", "4 12"])
def test_a_list_may_start_with_its_size(load, sizes):
    rows = pairs(names="1234").to_csv(sep=" ", index=False, header=False)
    assert_network(load(f"{sizes}\n{rows}"), names=None)


def test_medians_of_any_number_of_samples(load):
    rng = np.random.default_rng(0)
    samples = pairs().sample(60, replace=True, random_state=rng).assign(rtt=rng.uniform(1, 99, 60))
    medians = samples.pivot_table("rtt", "source", "target", "median")
    medians = medians.reindex(index=NAMES, columns=NAMES).to_numpy()
    assert_network(load(samples.to_csv(index=False), directions="min"), np.fmin(medians, medians.T))


def test_times_and_fractions_are_no_hosts(load):
    others = {"when": "2024-05-01 12:00:00", "client": [0.5, 0.25, 1.5], "share": "31%"}
    files = {
        f"{name}.csv": rows[["target", "rtt"]]
        .assign(**others)
        .to_csv(index=False)
        .replace("target", "city")
        for name, rows in pairs().groupby("source")
    }
    assert_network(load(files))


@pytest.mark.parametrize(
    "header", ["Source  Target   Avg  Max\n==========\n", "# src dst avg max\n"]
)
def test_a_header_with_spaces_above_rows_with_tabs(load, header):
    assert_network(
        load(header + pairs().assign(max=2000).to_csv(sep="\t", index=False, header=False))
    )


def test_a_column_of_remarks_is_not_taken_for_hosts(load):
    files = {
        f"{source}.csv": rows.drop(columns="source")
        .assign(review="checked")
        .to_csv(index=False, header=["city", "average", "review"])
        for source, rows in pairs().groupby("source")
    }
    with pytest.raises(AmbiguousInputError, match="share no name") as error:
        load(files)
    assert error.value.option == "target_column"
    assert_network(load(files, target_column="city"))


def test_one_sources_file_needs_no_header(load):
    files = {
        f"{number}.csv": rows.to_csv(index=False, header=False)
        for number, (_, rows) in enumerate(pairs(names="abcd").groupby("source"))
    }
    assert_network(load(files), names="abcd")


def test_racks_and_slots_are_no_pairs(load):
    racks = lines((name, f"rack{number % 2}", number + 1) for number, name in enumerate(NAMES))
    with pytest.raises(InputError, match="No RTTs were found"):
        load(racks)
    assert_network(load({"rtt.csv": CSV, "racks.csv": racks}))


@pytest.mark.parametrize(
    "line",
    [
        "Jan  4 11:00:0{0} web{0} sshd[10{0}]: Accepted key for root from 10.0.0.{0} port 400{0}",
        '10.0.0.{0} - - [04/Jan/2027:11:00:0{0} +0000] "GET /a HTTP/1.1" 200 51{0} "-" "curl/8"',
        "counter_{0} 1{0}",
        '{{"level": "info", "service": "web{0}", "msg": "done", "duration_ms": 1{0}.5}}',
        '{{"level": 30, "time": 170000000{0}, "pid": 12, "hostname": "web{0}", "msg": "up"}}',
        "plot(x{0}, y{0}, {0}, 2)",
        "def f{0}(a, b, 1):\n    return a, b, {0}",
    ],
)
def test_logs_and_programs_hold_no_rtts(load, line):
    with pytest.raises(InputError, match="No RTTs were found"):
        load("\n".join(map(line.format, range(9))))


def test_a_log_of_pings_is_read(load):
    assert_network(
        load(pairs().assign(level="info", msg="ok").to_json(orient="records", lines=True))
    )


@pytest.mark.parametrize("unit", ["km", "Mbps", "MB/s", "%"])
def test_a_column_named_by_another_unit_alone_is_refused(load, unit):
    with pytest.raises(InputError, match="No column holds RTTs"):
        load(CSV.replace("rtt", unit))


@pytest.fixture
def measured(tmp_path):
    """The samples of three pairs, with further columns."""

    def read(rtt="rtt_ms", rtts=(10, 20, 30), options=None, **columns):
        table = pd.DataFrame({"source": [*"abc"], "target": [*"bca"], rtt: rtts, **columns})
        table.to_csv(path := tmp_path / "pings.csv", index=False)
        return readers.read([readers.Source("pings", path)], ReadOptions(**options or {}))

    return read


@pytest.mark.parametrize(
    ("columns", "sent", "received"),
    [
        ({"sent": 10, "rcvd": [10, 7, 0], "loss": [0, 30, 100]}, 10, [10, 7, 0]),
        ({"packets_sent": 10, "lost": [0, 3, 10]}, 10, [10, 7, 0]),
        ({"sent": 10, "loss_pct": [0, 30, 100]}, 10, [10, 7, 0]),
        ({"packet_loss": ["0%", "0.5%", "1%"]}, 1, [1, 0.995, 0.99]),
        ({"sent": 50, "lost": ["0%", "20%", "100%"]}, 50, [50, 40, 0]),
        ({"sent": 50, "success": ["100%", "80%", "0%"]}, 50, [50, 40, 0]),
        ({"loss": [0, 25, 100]}, 1, [1, 0.75, 0]),
        ({"loss_ratio": [0, 0.25, 0.5]}, 1, [1, 0.75, 0.5]),
        ({"loss": [0, 0.25, 1], "rtts": [10, 20, None]}, 1, [1, 0.75, 0]),
        ({"error": ["no error", "NOERROR", "timed out"]}, 1, [1, 1, 0]),
        ({"error": ["<nil>", "OK", "connection reset"]}, 1, [1, 1, 0]),
        ({"error": ["-", "0.2 ms", "EOF"]}, 1, [1, 1, 0]),
        ({"state": ["County Down", "up", "host is down"]}, 1, [1, 1, 0]),
        ({"rtts": [10, 20, "timeout"]}, 1, [1, 1, 0]),
        ({"sent": 5, "received": [5, 4, None], "rtts": [10, 20, "timeout"]}, 5, [5, 4, 0]),
        ({"ok": [True, True, False]}, 1, [1, 1, 0]),
    ],
)
def test_pings_sent_and_received_are_kept(measured, columns, sent, received):
    samples = measured(**columns).samples
    np.testing.assert_allclose(samples.sent, sent)
    np.testing.assert_allclose(samples.received, received)
    np.testing.assert_array_equal(np.isnan(samples.rtt), np.equal(received, 0))


@pytest.mark.parametrize("columns", [{"loss": [0, 0.5, 0.1]}, {"sent": 5, "loss": [0, 1, 2]}])
def test_a_loss_of_unclear_scale_is_not_guessed(measured, columns):
    found = measured(**columns)
    assert found.samples.received is None
    assert [note.examples for note in found.notes if note.suspicious] == [("loss",)]


def test_times_of_sending_are_no_counts(measured):
    assert measured(sent=1772323200, received=1772323201).samples.sent is None


@pytest.mark.parametrize(
    "columns",
    [
        {"mdev": 2},
        {"jitter_us": 2000},
        {"rtt": "rtt_us", "rtt_stddev": 2000},
        {"rtt": "rtt_us", "jitter": "2 ms"},
        {"rtt": "rtt", "jitter_ms": 2, "options": {"unit": "us"}},
    ],
)
def test_jitter_is_kept_in_its_own_unit(measured, columns):
    np.testing.assert_allclose(measured(**columns).samples.jitter, 2)


@pytest.mark.parametrize(
    ("column", "fast", "slow"),
    [("protocol", "icmp", "http"), ("af", 4, 6), ("metric", "icmp_rtt", "http_rtt")],
)
def test_kinds_of_measurement_are_not_pooled(load, column, fast, slow):
    kinds = pairs().assign(**{column: fast}), pairs(RTT * 3).assign(**{column: slow})
    content = pd.concat(kinds).to_csv(index=False)
    with pytest.raises(AmbiguousInputError) as error:
        load(content)
    assert error.value.option == "select"
    assert_network(load(content, select=f"{column}={fast}"))


def test_a_sweep_over_sizes_is_pooled_with_a_warning(load):
    content = pd.concat([pairs().assign(size=64), pairs(RTT * 3).assign(size=1400)]).to_csv()
    assert note(load(content), "several sizes").examples == ("size=64", "size=1400")
    assert_network(load(content, select="size=64"))


def test_another_statistic_may_be_selected(load):
    rows = pd.concat([pairs().assign(stat="p50"), pairs(RTT * 3).assign(stat="p99")])
    assert_network(load(rows.to_csv(index=False), select="stat=p99"), RTT * 3)


def test_probes_behind_one_address_are_asked_about(load):
    rows = [(p, "10.0.0.1" if p < 3 else "10.0.0.3", to, 9) for p in (1, 2, 3) for to in "xy"]
    content = "prb_id,src_addr,dst_addr,rtt_ms\n" + lines(rows)
    with pytest.raises(AmbiguousInputError, match="share the address") as error:
        load(content)
    assert error.value.choices == ("prb_id", "src_addr")
    assert load(content, source_column="prb_id").inspection.hosts == 5
    assert "10.0.0.2" in load(content.replace("2,10.0.0.1", "2,10.0.0.2")).network.names


def test_a_column_for_each_pair(load):
    row = {f"{one} -> {other}": f"{rtt * 1000} µs" for one, other, rtt in pairs().values}
    table = pd.DataFrame(row, pd.date_range("2026-03-01", periods=3, name="Time"))
    reading = load(table.to_csv())
    assert_network(reading)
    assert len(reading.network.series) == 3


@pytest.mark.parametrize("names", [NAMES, (1, 2, 3, 4)])
def test_a_polars_pair_list(names):
    table = pl.DataFrame(pairs(names=names).to_dict("list"))
    assert_network(netsuit.read(table), names=[*map(str, names)])


@pytest.mark.parametrize("column", ["run_id", "weekday"])
def test_a_slower_run_is_a_change_and_no_other_kind(load, column):
    runs = [pairs(RTT * n).assign(date=f"2026-03-0{n}", **{column: f"r{n}"}) for n in (1, 2)]
    content = pd.concat(runs).to_csv(index=False)
    assert load(content).inspection.snapshots == 2
    assert_network(load(content, select=f"{column}=r1"))


def test_a_selection_that_nothing_could_satisfy_is_no_question(load):
    with pytest.raises(InputError, match="no labels") as error:
        load(CSV, select="protocol=icmp")
    assert not isinstance(error.value, AmbiguousInputError)
