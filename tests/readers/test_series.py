import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import netsuit
from netsuit import readers
from netsuit.network import links
from netsuit.network.errors import AmbiguousInputError
from netsuit.network.read_options import ReadOptions
from netsuit.readers import snapshots
from netsuit.readers.times import time_in_name
from tests.events.worlds import add, nightly, quiet

START = datetime(2026, 3, 1, 2, tzinfo=UTC)
HOSTS = "abcde"
DIRECTIONS = [(one, other) for one in HOSTS for other in HOSTS if one != other]


def log(seconds_of, rounds=3, written=datetime.isoformat, header="time", pairs=DIRECTIONS):
    """`seconds_of(round, row)` says when each measurement was taken."""
    return f"{header};source;target;rtt_ms\n" + "".join(
        f"{written(START + timedelta(seconds=seconds_of(turn, row)))};{one};{other};{20 + turn}\n"
        for turn in range(rounds)
        for row, (one, other) in enumerate(pairs)
    )


def each_night(turn, row):
    return 86_400 * turn


def untimed(rtt, pairs=DIRECTIONS):
    return "source,target,rtt_ms\n" + "".join(f"{one},{other},{rtt}\n" for one, other in pairs)


def medians(reading):
    series = reading.network.series
    return series and [np.median(series.measured(s).rtt) for s in range(len(series))]


def says(reading, text):
    return any(text in note.text for note in reading.inspection.notes)


FORMATS = ["%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S.%f UTC", "%Y/%m/%d %H:%M"]
FORMATS += ["%d.%m.%Y %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M"]
FORMATS += ["%a %b %d %H:%M:%S UTC %Y", "%a, %d %b %Y %H:%M:%S +0000", "%Y%m%dT%H%M%S"]
ZONED = {"%a %b %d %H:%M:%S PST %Y": -8, "%Y-%m-%d %H:%M CET": 1, "%Y-%m-%d %H:%M UTC+02:00": 2}
ZONED |= {"%d %b %Y %I:%M %p GMT-5": -5, "%Y-%m-%d %H:%M:%S +0530 IST": 5.5}
ZONED |= {"%a %b %d %Y %H:%M:%S GMT+0200 (CEST)": 2, "%a %b %d %H:%M:%S +03 %Y": 3}


@pytest.mark.parametrize(
    "written",
    [
        *(lambda moment, style=style: moment.strftime(style) for style in FORMATS),
        *(lambda moment, per=per: int(moment.timestamp()) * per for per in (1, 1000, 10**9)),
        lambda moment: (moment + timedelta(hours=9)).strftime("%Y-%m-%dT%H:%M:%S+09:00"),
        *(
            lambda moment, style=style, east=east: (moment + timedelta(hours=east)).strftime(style)
            for style, east in ZONED.items()
        ),
        lambda moment: f"{moment.timestamp() / 86_400 + 25_569:.7f}".replace(".", ","),
    ],
)
def test_times_are_read_as_people_write_them(load, written):
    reading = load(log(each_night, written=written))
    assert [reading.network.series.time(s) for s in range(3)] == [
        START + timedelta(days=s) for s in range(3)
    ]
    assert reading.inspection.measured_at == START + timedelta(days=2)


def test_date_and_time_may_have_a_column_each(load):
    text = log(lambda turn, _: 3600 * turn, written=lambda t: f"{t:%F;%H:%M}", header="date;time")
    assert load(text).network.series.time(2) == START + timedelta(hours=2)


def test_numbered_snapshots_have_an_order_and_no_dates(load):
    reading = load(log(each_night, written=lambda moment: 11 - moment.day, header="snapshot"))
    assert medians(reading) == [22, 21, 20]
    assert reading.network.series.time(0) is reading.inspection.measured_at is None


def test_a_time_that_cannot_be_read_is_named(load):
    reading = load(log(each_night) + "soon;a;b;20\n")
    [note] = [note for note in reading.inspection.notes if note.suspicious and note.examples]
    assert (reading.network.series, note.examples) == (None, ("soon",))


@pytest.mark.parametrize(
    ("seconds_of", "rounds", "how"),
    [
        (lambda turn, row: 86_400 * turn + 200 * row, 4, "paused for over 6 hours"),
        (lambda turn, row: 86_400 * (turn + 30 * (turn > 1)), 4, "one for each time"),
        (lambda turn, row: 300 * turn + 15 * row, 6, "of 5 minutes each"),
        (lambda turn, row: 15 * turn, 5, "one for each time"),
    ],
)
def test_irregular_times_are_binned_and_the_note_says_how(load, seconds_of, rounds, how):
    reading = load(log(seconds_of, rounds))
    assert medians(reading) == [20 + turn for turn in range(rounds)]
    assert says(reading, how)


@pytest.mark.parametrize(
    "seconds_of",
    [lambda turn, row: 3 * row + turn, lambda turn, row: 86_400 * (row // 4) + turn],
    ids=["three pings to each", "a source a day"],
)
def test_one_sweep_is_one_measurement(load, seconds_of):
    reading = load(log(seconds_of))
    assert reading.network.series is None
    assert says(reading, "combined into one snapshot")


def test_the_option_overrules_the_times(load):
    text = log(lambda turn, _: 43_200 * turn, rounds=4)
    assert medians(load(text, snapshots="day")) == [20.5, 22.5]
    assert load(text, snapshots="none").network.series is None


def test_too_many_snapshots_are_refused_and_never_made_longer(load, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_SNAPSHOTS", 4)
    for seconds in 15, 60, 86_400:
        with pytest.raises(AmbiguousInputError, match="5 snapshots, and the limit is 4"):
            load(log(lambda turn, _, step=seconds: step * turn, rounds=5))
    with pytest.raises(AmbiguousInputError, match="5 snapshots, and the limit is 4"):
        load({f"run{number}.csv": untimed(20) for number in range(5)})


@pytest.mark.parametrize(
    ("step", "rounds", "expected"), [(3600, 40_000, 40_000), (15, 5760, 5760), (1, 7200, 120)]
)
def test_the_length_of_a_log_does_not_change_its_snapshots(tmp_path, step, rounds, expected):
    pairs = ("a,b", "b,c", "c,a")
    rows = (
        f"{1_772_330_400 + step * turn},{pair},20\n" for turn in range(rounds) for pair in pairs
    )
    (path := tmp_path / "log.csv").write_text("time,source,target,rtt_ms\n" + "".join(rows))
    found = readers.read([readers.Source(path.name, path)], ReadOptions())
    assert len(found.snapshots.times) == found.samples.snapshot.max() + 1 == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"day10.csv": 22, "day2.csv": 21, "day1.csv": 20}, [20, 21, 22]),
        ({"before.csv": 20, "after.csv": 21}, [20, 21]),
        ({"b-2026-03-01.csv": 20, "a-2026-03-02.csv": 21}, [20, 21]),
    ],
)
def test_files_that_measure_the_same_hosts_are_snapshots(load, files, expected):
    assert medians(load({name: untimed(rtt) for name, rtt in files.items()})) == expected


def test_files_that_complete_each_other_are_one_measurement(load):
    by_source = {f"{h}.csv": untimed(20, [p for p in DIRECTIONS if p[0] == h]) for h in HOSTS}
    pairs = [(one, other) for one, other in DIRECTIONS if one < other]
    cut_up = {f"part-{n}.csv": untimed(20, pairs[n::2]) for n in range(2)}
    assert load(by_source).network.series is load(cut_up).network.series is None


@pytest.mark.parametrize("folders", [("2026-03-01", "2026-03-02"), ("run9", "run10")])
def test_a_folder_of_files_for_each_source_is_a_snapshot(tmp_path, folders):
    for rtt, folder in enumerate(folders, 20):
        (tmp_path / folder).mkdir()
        for host in HOSTS:
            (tmp_path / folder / f"{host}.txt").write_text("".join(f"{h} : {rtt}\n" for h in HOSTS))
    assert medians(netsuit.read(sorted(tmp_path.glob("*/*.txt")))) == [20, 21]


def test_atlas_results_are_a_series(load):
    results = [
        {"prb_id": probe, "type": "ping", "dst_addr": f"192.0.2.{target}", "avg": 20 + turn}
        | {"timestamp": int(START.timestamp()) + 3600 * turn + 7 * probe}
        for turn in range(3)
        for probe in range(4)
        for target in range(3)
    ]
    assert medians(load(json.dumps(results))) == [20, 21, 22]


@pytest.mark.parametrize("as_list", [False, True])
def test_the_network_is_as_it_is_now(load, monkeypatch, as_list):
    if as_list:
        monkeypatch.setattr(links, "ALWAYS_MATRIX_HOSTS", 0)
        monkeypatch.setattr(links, "DENSE_SHARE", 100)
    stack = quiet(10, 12)
    add(stack[8:], [0], 181, [1])
    add(stack[7:], [5], 30)
    add(stack[3:4], [6], 30)
    expected = np.median(stack, axis=0)
    expected[0, 1] = expected[1, 0] = stack[8:, 0, 1].mean()
    expected[5] = expected[:, 5] = np.median(stack[7:, 5], axis=0)

    reading = load(nightly(stack))
    np.testing.assert_allclose(reading.network.rtt, expected, atol=1e-4)
    assert reading.inspection.max_rtt_ms == np.nanmax(reading.network.rtt)
    assert says(reading, "since then: 12.")


@pytest.mark.parametrize("samples", ["median", "min", "mean"])
def test_without_a_change_times_make_no_difference(load, samples):
    text = nightly(quiet(10, 12, spikes=0.02))
    timed, plain = (load(text, samples=samples, snapshots=rule) for rule in (None, "none"))
    assert len(timed.network.series) == 10
    np.testing.assert_array_equal(timed.network.rtt, plain.network.rtt)


@pytest.mark.parametrize("zone", ["CST", "XYZT"])
def test_a_zone_in_doubt_is_named(load, zone):
    reading = load(log(each_night, written=lambda moment: f"{moment:%Y-%m-%d %H:%M} {zone}"))
    assert any(note.suspicious and note.examples == (zone,) for note in reading.inspection.notes)
    assert says(load({"2026-03-01T0200_IST.csv": untimed(20)}), "ambiguous or unknown zone")


@pytest.mark.parametrize(
    "name",
    [
        *("2026-03-01T04:00:00+02:00.csv", "20260301T0730+0530/a.txt", "2026-02-28T18:00-08:00"),
        *("20260228T180000-0800.csv", "2026-03-01_0300_CET.csv", "2026-02-28 21.00 UTC-5.csv"),
        *("2026-03-01T05+03/20260301T0500+03", "2026-03-01T02:00:00Z", "2026-03-01T0200-1.csv"),
        *("2026-03-01-0200-0300.csv", "2026-03-01_0200_WESTERN.txt", "2026-03-01T02-00-00.csv"),
    ],
)
def test_a_file_name_may_have_a_zone(name):
    assert time_in_name(name) == START.timestamp()
