import numpy as np
import polars as pl
import pytest

import netsuit
from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.readers.tables import text_table
from tests.readers.files import NAMES, RTT, assert_network, bare, frame, lines, note, pairs

CSV = frame().to_csv()
IDS = ("101", "205", "307", "409")
ROWS = [["", *NAMES], *([name, *row] for name, row in zip(NAMES, RTT, strict=True))]


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode("utf-8-sig"),
        CSV.encode("utf-16"),
        CSV.encode("cp1252"),
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        CSV.replace("\n", ",\n"),
        CSV.replace(",", ", "),
        CSV.replace("\nZ", "\n\n# checked twice\n,,,,\nZ"),
        CSV.replace(".5", ".5 ms"),
        CSV.replace(".5", ".5 ± 1.2 ms").replace("160", "~160"),
        CSV.replace("1320.5", '"1,320.5"'),
        CSV.replace("São Paulo", '"São\nPaulo"'),
        CSV.replace("Oslo", "OSLO", 1),
        CSV + "Total,1,2,3,4\n",
        CSV + "Measured by the network team\n",
        "sep=,\nLatency report\nRows,4\n\n" + CSV,
        ",Europe,America,Europe,Africa\n" + CSV,
        f"```csv\n{CSV}```\n",
        frame().assign(remark="fine").to_csv(),
        frame().to_csv(sep=";", decimal=",").replace("1320", "1.320"),
        frame().to_csv(quoting=1),
        frame().reset_index().to_csv(),
        "".join(f",{line}\n" for line in CSV.splitlines()),
        frame().to_string(),
        "# " + frame().to_csv(index=False),
        "".join(
            f"| {line} |\n" for line in lines([ROWS[0], ["---"] * 5, *ROWS[1:]], " | ").splitlines()
        ),
    ],
)
def test_text_as_people_save_it(load, content):
    reading = load(content)
    assert_network(reading)
    assert reading.network.names == NAMES


def test_columns_aligned_by_spaces(load):
    names = tuple("abcd")
    assert_network(load("Our four sites\n" + frame(names=names).to_string()), names=names)


@pytest.mark.parametrize(
    "content",
    [
        frame(names=IDS).to_csv(),
        frame(names=IDS).to_csv(index_label="id"),
        frame(names=IDS).to_csv(index=False),
        frame(names=IDS).to_csv(header=False),
        frame(names=IDS).to_csv(index_label=False, sep=" "),
    ],
)
def test_labels_may_be_numbers(load, content):
    assert_network(load(content), names=IDS)


def test_labels_may_mix_numbers_and_words(load):
    names = ("1", "2", "3", "gateway")
    assert_network(load(frame(names=names).to_csv()), names=names)


@pytest.mark.parametrize(
    "content", ["4\n" + bare(RTT, sep=" "), "," + bare(RTT).strip().replace("\n", "\n,")]
)
def test_a_bare_matrix_may_have_its_size_above_or_a_margin_beside_it(load, content):
    assert_network(load(content), names=None)


def test_numbers_that_may_be_labels_or_rtts_are_asked_about(load):
    content = ",10,25,30\n10,,15,22\n25,15,,18\n30,22,18,\n"
    with pytest.raises(AmbiguousInputError) as error:
        load(content)
    assert error.value.option == "labels"
    assert load(content, labels="both").network.names == ("10", "25", "30")
    assert load(content, labels="none").network.names == ("1", "2", "3", "4")


@pytest.mark.parametrize(
    "rows", [[RTT[i, :i] for i in range(1, 4)], [RTT[i, i + 1 :] for i in range(3)]]
)
def test_a_triangle_without_its_diagonal_has_one_more_host_than_rows(load, rows):
    assert_network(load(lines(rows)), names=None)


def test_a_triangle_labelled_on_the_left_starts_with_a_name_alone(load):
    assert_network(load(lines([name, *RTT[i, :i]] for i, name in enumerate(NAMES))))


def test_an_empty_row_is_a_host_only_if_the_square_needs_it(load):
    assert_network(load(bare(RTT).replace("\n", "\n,,,\n", 1)), names=None)
    gap = np.insert(np.insert(RTT, 1, np.nan, axis=0), 1, np.nan, axis=1)
    assert_network(load(bare(gap)), names=("1", "3", "4", "5"))


def test_a_rectangle_is_aligned_by_name(load):
    reading = load(frame().iloc[1:, :3].to_csv())
    assert_network(reading)
    assert set(note(reading, "only a row").examples) == {"Oslo", "NA"}


def test_axes_with_different_names_for_the_same_hosts(load):
    reading = load(frame().set_axis(["OSL", "GRU", "ZRH", "WDH"], axis=1).to_csv())
    assert_network(reading)
    assert note(reading, "different names").suspicious


def test_clients_against_servers_stay_different_hosts(load):
    reading = load(",x,y,z\na,30,20,10\nb,10,30,20\nc,20,10,30\n")
    assert (reading.inspection.hosts, reading.inspection.measured_pairs) == (6, 9)
    assert note(reading, "both a source and a target").suspicious


@pytest.mark.parametrize(
    ("content", "unit"),
    [
        ("RTT in microseconds\n" + CSV, "us"),
        ("# latency (s)\n" + CSV, "s"),
        ("RTT [µs]" + CSV, "us"),
        (CSV.replace("\n", "\n,ns,ns,ns,ns\n", 1), "ns"),
        (frame().map("{} s".format).to_csv(), "s"),
        ("Latency in US regions\n" + CSV, None),
        ("# ping interval (s): 5\n" + CSV, None),
    ],
)
def test_a_declared_unit_is_found(load, content, unit):
    reading = load(content, max_rtt=1e9)
    assert (reading.inspection.unit, reading.inspection.unit_declared) == (unit or "ms", bool(unit))
    assert_network(reading, RTT * {"s": 1e3, None: 1, "us": 1e-3, "ns": 1e-6}[unit])


def test_cells_may_differ_in_unit(load):
    assert_network(load(frame().map("{}ms".format).to_csv().replace("1320.5ms", "1.3205 s")))


def test_a_comma_that_may_group_thousands_is_asked_about(load):
    content = "0\t1,234\t2,500\n1,234\t0\t1,750\n2,500\t1,750\t0\n"
    with pytest.raises(AmbiguousInputError, match="1,234") as error:
        load(content)
    assert error.value.option == "decimal"
    assert load(content, decimal="comma").network.rtt[0, 1] == 1.234
    assert load(content, decimal="point").network.rtt[0, 1] == 1234


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("Dear colleague,\nthe figures follow.\n", "No RTTs"),
        (CSV.replace("195.75", "about 195", 1), "Line 3, column 4 holds 'about 195'"),
        (CSV.replace("1320.5", "1.3 s", 1), "unit in all cells"),
        (bare(RTT).replace("195.75,", "", 1), "Line 2 has 3 cells"),
        ("Time,a,b,c\n" + "2026-03-01 00:00:00,1,2,3\n" * 5, "source -> target"),
        (bare(RTT[:3]), "3 rows and 4 columns"),
        (bare(RTT) + "422,1726,387,1661\n", "5 rows and 4 columns"),
        (frame().iloc[:3].to_csv(index=False), "3 rows and 4 columns"),
        ("0,5\n5,0\n", "at least 3"),
    ],
)
def test_a_bad_table_is_refused_with_the_reason(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_names_are_tidy_and_unique(load):
    names = ["a\x1b[0m\u202e", "twin", "twin", "x" * 500]
    found = load(frame(names=names).to_csv()).network.names
    assert found[:3] == ("a", "twin", "twin (2)")
    assert len(found[3]) == 120


def test_a_last_host_that_never_replies_leaves_an_empty_column(load):
    assert_network(load(bare(np.where(np.arange(4) == 3, np.nan, RTT))), names=None)
    with pytest.raises(InputError, match="not a square"):
        load((bare(RTT) + "422,1726,387,1661\n").replace("\n", ",\n"))


def test_a_word_in_the_corner_does_not_turn_rtts_into_labels(load):
    with pytest.raises(InputError, match="about 0"):
        load("about " + bare(RTT))


def test_columns_that_describe_a_host_are_no_hosts(load):
    extra = {"id": [1, 2, 3, 4], "lat": 50.5, "lon": 8.5, "Average latency": 99}
    reading = load(frame().assign(**extra).to_csv())
    assert_network(reading)
    assert note(reading, "coordinates").examples == tuple(extra)


@pytest.mark.parametrize("total", ["All", "Grand Total"])
def test_the_totals_of_a_pivot_table_are_no_host(load, total):
    table = pairs().pivot_table("rtt", "source", "target", margins=True, margins_name=total)
    assert_network(load(table.to_csv()))
    assert_network(load(table.iloc[:, ::-1].to_csv()))
    names = (*NAMES[:3], total)
    assert_network(load(frame(names=names).to_csv()), names=names)


def test_a_second_table_below_the_first_is_no_more_samples(load):
    with pytest.raises(InputError, match="below 'Jitter'"):
        load(f"{CSV}Jitter\n{frame(RTT / 20).to_csv(header=False)}")


def test_labels_on_one_axis_do_not_vouch_for_the_diagonal(load):
    assert note(load(frame(RTT[:, ::-1]).to_csv(header=False)), "diagonal is larger").suspicious


def markdown(rows):
    return "".join(f"| {' | '.join(map(str, r))} |\n" for r in [rows[0], [":--"] * 5, *rows[1:]])


def test_a_markdown_table_among_prose(load):
    drawn = markdown([ROWS[0], *([f"**{row[0]}**", *row[1:]] for row in ROWS[1:])])
    prose = "Sites, links, and more.\n\n" * 50
    assert_network(load(f"{prose}RTT in microseconds\n\n{drawn}\n{prose}"), RTT / 1000)
    assert_network(load(drawn.replace("| **NA", "\n| **NA")))
    with pytest.raises(InputError, match="Line 104, column 4"):
        load(prose + drawn.replace("195.75", "slow", 1))


def test_several_markdown_tables_are_asked_about(load):
    page = f"# May\n{markdown(ROWS).replace('.5', '')}\n# June\nBetter.\n\n{markdown(ROWS)}"
    with pytest.raises(AmbiguousInputError) as error:
        load(page)
    assert (error.value.option, error.value.choices) == ("sheet", ("May", "June"))
    assert_network(load(page, sheet="June"))


def test_a_table_drawn_in_a_terminal(load):
    assert_network(load("".join(f"│{'│'.join(map(str, row))}│\n├──┼──┤\n" for row in ROWS)))


def test_a_short_row_is_not_made_up_for_by_a_long_one(load, monkeypatch):
    rows = (100 * (1 - np.eye(12)) + 0.5).tolist()
    rows[10].append(rows[11].pop())
    monkeypatch.setattr(text_table, "_HEAD_CELLS", 0)
    with pytest.raises(InputError, match="Line 11 has 13 cells"):
        load(lines(rows))


def test_a_polars_matrix_names_its_hosts():
    table = pl.DataFrame(RTT, list(NAMES), orient="row")
    assert_network(netsuit.read(table))
    assert_network(netsuit.read(table.insert_column(0, pl.Series("host", NAMES))))
    assert_network(netsuit.read(pl.DataFrame(RTT)), names=None)


def test_a_stack_of_matrices_may_have_names():
    assert_network(netsuit.read(np.stack([RTT] * 3), names=NAMES))
    with pytest.raises(InputError, match="3 host names"):
        netsuit.read(np.stack([RTT] * 3), names=NAMES[:3])
