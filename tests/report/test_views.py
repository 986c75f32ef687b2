import numpy as np
import pytest

import netsuit
from netsuit.network.hosts import Host, Hosts
from netsuit.network.links import LinkMatrix
from netsuit.report.charts import figures
from netsuit.report.charts.tiles import MAX_CELLS_A_SIDE, tile
from netsuit.report.document import words
from netsuit.report.document.naming import Naming
from netsuit.report.document.schema import Axis, Events, Table, Window
from netsuit.report.exports.formats import block_csv, csv_text, matrix_csv
from netsuit.report.pages import display
from netsuit.report.sections.shared import charts
from netsuit.studies.context import Clusters
from tests.networks import csv_bytes, each_form, internet, with_gaps


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (2.4e-5, "0.002%"), (230, "23,000%"), (0.0812, "8.1%"),
     (0.44503, "45%"), (0.0999, "10%"), (0.9992, "99.9%"), (14.2, "1,420%"), (np.nan, "–")],
)  # fmt: skip
def test_percentages(share, text):
    assert words.percent(share) == text


@pytest.mark.parametrize(
    ("ms", "text"),
    [(0, "0 ms"), (1.35e-4, "135 ns"), (0.086, "86 µs"), (100, "100 ms"), (92e3, "92 s")],
)
def test_durations(ms, text):
    assert words.duration(ms).split() == text.split()


def test_a_change_that_does_not_show_is_none():
    changes = [words.change(0.204, after) for after in (0.196, 0.206, 0.3, 0.1)]
    assert changes == [
        "stays at 20%",
        "barely moves, from 20% to 21%",
        "rises from 20% to 30%",
        "falls from 20% to 10%",
    ]


@pytest.mark.parametrize(
    ("kind", "values", "texts"),
    [
        ("ms", [1.99e-7, 4.61e-5], ["0.199 ns", "46.1 ns"]),
        ("ms", [1.99e-7, -121.0], ["0 ms", "−121 ms"]),
        ("ms", [1531.49999], [words.duration(1531.49999)]),
        ("number", [3e-8, 0.25], ["0", "0.250"]),
    ],
)
def test_cells_read_as_sentences_do(kind, values, texts):
    grid = display.card(Table.of("key", "", "", [("Typical", kind, values)]), Naming([])).table
    assert [cell.text.split() for (cell,) in grid.rows] == [text.split() for text in texts]
    assert grid.headings[0].text == "Typical"


@each_form
def test_a_small_window_shows_single_pairs_in_order(form):
    rtt, order = with_gaps(internet(30), 0.2), np.arange(30)[::-1]
    found = tile(form(rtt), order, Window(top=2, bottom=9, left=5, right=30))
    expected = rtt[np.ix_(order[2:9], order[5:])]
    np.testing.assert_allclose(np.array(found.cells, float), expected, rtol=0.005)


@each_form
def test_a_large_window_shows_means_within_the_budget(form):
    rtt = internet(400)
    found = tile(form(rtt), np.arange(400), Window(top=0, bottom=400, left=0, right=400))
    assert found.step == 3
    assert len(found.cells) <= MAX_CELLS_A_SIDE
    assert found.cells[0][0] == pytest.approx(np.nanmean(rtt[:3, :3]), rel=0.005)
    assert found.cells[-1][1] == pytest.approx(rtt[399, 3:6].mean(), rel=0.005)


def test_formulas_are_text_in_csv_and_negative_numbers_are_numbers():
    assert csv_text([["=1+1", " @x", "-2+3", -2.5, "a-b"]]) == "'=1+1,' @x,'-2+3,-2.5,a-b\r\n"


def test_a_written_matrix_reads_back(tmp_path):
    rtt, names = with_gaps(internet(210), 0.3), [f'Zürich, "{i}"' for i in range(210)]
    (tmp_path / "m.csv").write_text("".join(matrix_csv(names, rtt)), "utf-8", newline="")
    reading = netsuit.read(tmp_path / "m.csv")
    assert list(reading.network.names) == names
    np.testing.assert_array_equal(reading.network.rtt, rtt)


def test_a_host_filed_under_the_wrong_region_is_listed(tmp_path):
    (tmp_path / "m.csv").write_bytes(csv_bytes(60))
    names = netsuit.read(tmp_path / "m.csv").network.names
    regions = {name: name.rpartition("-")[0] for name in names} | {"asia-02": "europe"}
    (tmp_path / "h.csv").write_text(csv_text([("host", "region"), *regions.items()]))
    report = netsuit.analyze(tmp_path / "m.csv", hosts=tmp_path / "h.csv", only="clustering")
    strays = report.table("group-strays")
    assert (strays["Host"], strays["Group"]) == (["asia-02"], ["europe"])


def test_a_cluster_is_named_after_most_of_its_hosts_or_its_centre():
    groups = ["eu", "eu", "us", "us", "eu", "as", "as", "as", "", ""]
    labels, order = (
        np.array([0, 0, 0, 1, 1, 2, 3, 3, 3, -1]),
        np.array([0, 1, 2, 4, 3, *range(5, 10)]),
    )
    hosts = Hosts(tuple(Host(name, group=g) for name, g in zip("abcdefghij", groups, strict=True)))
    names = charts.cluster_names(Clusters(labels, order, hosts), [0, 1, 2, 3, -1])
    naming = Naming.of(hosts)
    expected = ["eu", "Around e", "as, around f", "as, around g", "Outliers"]
    assert list(map(naming.text, names)) == expected
    assert Naming.of(hosts, hidden=True).text(names[2]) == "Group 3, around Host 6"


@pytest.mark.parametrize(
    "pattern",
    ["{}.rack-{}.frankfurt.example.org", "production-web-{}-frankfurt-{}.internal.example.org"],
)
def test_a_small_heatmap_tells_long_names_apart(pattern):
    names = [pattern.format(*divmod(host, 4)) for host in range(12)]
    chart = charts.heatmap(
        *"ktfm",
        layer=("rtt", LinkMatrix(internet(12))),
        scale=Axis(title="RTT"),
        clusters=Clusters(np.zeros(12, int), np.arange(12)),
    )
    ticks = figures.figure(chart, Naming(names))["layout"]["yaxis"]["ticktext"]
    assert len(set(ticks)) == 12
    assert max(map(len, ticks)) <= figures.TICK_CHARACTERS


def test_an_error_curve_far_past_100_percent_stays_on_its_chart():
    curves = {"wild": np.linspace(5, 40, 101), "close": np.linspace(0, 0.2, 101)}
    low, high = charts.error_cdfs(*"ktf", curves).x.limits
    assert all(low <= curve[5] < curve[95] <= high for curve in curves.values())


@pytest.mark.parametrize(("hosts", "said"), [(170, "RTT,0,"), (171, "RTT: each cell is the mean")])
def test_the_csv_of_a_heatmap_says_whether_its_cells_are_merged(hosts, said):
    chart = charts.heatmap(
        *"ktfm",
        layer=("rtt", LinkMatrix(internet(hosts))),
        scale=Axis(title="RTT"),
        clusters=Clusters(np.zeros(hosts, int), np.arange(hosts)),
    )
    assert block_csv(chart, Naming(list(map(str, range(hosts))))).startswith(said)


def test_an_empty_list_of_events_has_headings():
    empty = Events(key="events", title="", finding="", events=(), total=0)
    assert block_csv(empty, Naming([])).startswith("kind,sentence,")


def test_the_table_of_a_placement_map_has_both_axes():
    table = netsuit.place(internet(20), sites=2).report.table("sites-map")
    assert list(table) == ["Series", "Host", "x (ms)", "y (ms)"]


@pytest.mark.parametrize(
    ("labels", "queries"),
    [
        (("From", "To", "Through"), ["a=0&b=1", "a=0&b=1", "a=2"]),
        (("Lost", "Leader then"), ["a=0", "a=1"]),
    ],
)
def test_a_host_links_to_itself_unless_it_is_an_end_of_a_pair(labels, queries):
    table = Table.of(*"ktf", [(label, "host", [host]) for host, label in enumerate(labels)])
    (row,) = display.card(table, Naming("xyz")).table.rows
    assert [cell.lookup for cell in row] == queries
