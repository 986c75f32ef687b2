"""What the numbers are: RTTs or something else, one way or both, and in which unit."""

import json

import numpy as np
import pandas as pd
import pytest

from netsuit.network.errors import AmbiguousInputError, InputError
from tests.readers.files import NAMES, RTT, as_bytes, assert_network, bare, frame, note, pairs

MATRIX, PAIRS = frame().to_csv(), pairs().to_csv(index=False)
LABELLED_AS = {
    "corner": lambda label, rtt: frame(rtt).to_csv(index_label=label),
    "title": lambda label, rtt: f"{label}\n{frame(rtt).to_csv()}",
    "comment": lambda label, rtt: f"# {label}\n{frame(rtt).to_csv()}",
    "column": lambda label, rtt: pairs(rtt).rename(columns={"rtt": label}).to_csv(index=False),
    "key": lambda label, rtt: json.dumps({label: frame(rtt).to_dict()}),
    "metadata": lambda label, rtt: json.dumps({"metric": label, "data": frame(rtt).to_dict()}),
    "sheet": lambda label, rtt: as_bytes(
        lambda file: frame(rtt).to_excel(file, sheet_name=label.replace("/", "p"))
    ),
}


@pytest.mark.parametrize("write", LABELLED_AS.values(), ids=LABELLED_AS)
class TestLabels:
    @pytest.mark.parametrize(
        "label",
        ["Distance (km)", "dist_miles", "Rate in MB/s", "throughputGbps", "Ping loss (%)", "hops",
         "Jitter (ms)", "rtt_stddev", "temperature", "Core (°C)", "rtt_ratio", "Latency (cycles)"],
    )  # fmt: skip
    def test_other_quantities_are_refused_by_name(self, load, write, label):
        with pytest.raises(InputError, match=r"not RTTs|No column holds RTTs") as error:
            load(write(label, RTT), unit="ms")
        assert label[:4] in str(error.value)

    @pytest.mark.parametrize("label", ["Latency and loss", "RTT 50% (ms)", "ping 64 bytes"])
    def test_rtts_beside_other_words_are_read(self, load, write, label):
        assert_network(
            load(write(label, RTT), rtt_column=label if write is LABELLED_AS["column"] else None)
        )

    @pytest.mark.parametrize(
        "label", ["one-way latency (ms)", "OWD", "oneWayDelay", "forward_delay"]
    )
    def test_one_way_delays_are_added_up(self, load, write, label):
        content = write(label, np.triu(RTT) * 0.4 + np.tril(RTT) * 0.6)
        reading = load(content)
        assert_network(reading)
        assert note(reading, "one-way")
        assert_network(load(content, delays="round-trip"), RTT / 2)

    @pytest.mark.parametrize("label", ["rtt_us", "Latency (usec)", "RTT in microseconds"])
    def test_a_unit_is_found(self, load, write, label):
        assert_network(load(write(label, RTT * 1000)))

    @pytest.mark.parametrize("label", ["Ann's RTT", "rtt_60s", "rtt_us_east", "RTT second run"])
    def test_words_that_look_like_a_unit_are_none(self, load, write, label):
        assert_network(load(write(label, RTT)))


@pytest.mark.parametrize("label", ["RTT/2", "rtt (ms) / 2", "half_rtt", "0.5*RTT", "½ round trip"])
def test_half_an_rtt_is_a_one_way_delay(load, label):
    for place in "corner", "column", "key":
        assert_network(load(LABELLED_AS[place](label, RTT / 2)))
    with pytest.raises(AmbiguousInputError, match="one-way"):
        load(LABELLED_AS["title"](label, RTT / 2))


def test_a_column_that_is_not_known_is_asked_about(load):
    files = {"may.csv": LABELLED_AS["column"]("rainfall", RTT)}
    with pytest.raises(AmbiguousInputError, match="'rainfall'") as error:
        load(files)
    assert error.value.option == "unit"
    assert_network(load(files, unit="ms"))
    assert_network(load({"may.csv": LABELLED_AS["column"]("value", RTT)}))


@pytest.mark.parametrize("corner", ["AWS Regions", "von \\ nach", "Unnamed: 0", "Stadt", "X"])
def test_a_corner_may_name_the_hosts(load, corner):
    assert_network(load({"may.csv": frame().to_csv(index_label=corner)}))


@pytest.mark.parametrize("label", ["RTT (0.1 ms)", "rtt_10us"])
@pytest.mark.parametrize("place", ["corner", "column"])
def test_multiples_of_a_unit_are_asked_about(load, place, label):
    with pytest.raises(AmbiguousInputError, match="multiples of a unit"):
        load(LABELLED_AS[place](label, RTT))


@pytest.mark.parametrize("names", [("Time", "Ping"), ("measured", "predicted_rtt")])
def test_a_counter_or_a_prediction_is_not_taken_for_the_rtt(load, names):
    table = pairs(RTT + 0.25).rename(columns={"rtt": names[0]}).assign(**{names[1]: 3})
    with pytest.raises(AmbiguousInputError, match="which column holds the RTT"):
        load(table.to_csv(index=False))


def test_a_file_named_after_another_quantity_is_asked_about(load):
    with pytest.raises(AmbiguousInputError, match=r"^jitter\.csv"):
        load({"rtt.csv": MATRIX, "jitter.csv": frame(RTT / 20).to_csv()})
    assert_network(load({"jitter.csv": PAIRS}))


@pytest.mark.parametrize(
    "content",
    [
        frame(RTT * 1000).to_csv() + "All values in microseconds\n",
        pairs(RTT * 1000).to_csv(index=False) + "# unit: us\n",
        frame(RTT / 2).to_csv() + "These are one-way delays\n",
        frame(RTT * 1000).add_suffix(" (us)").to_csv(),
        pairs(RTT * 1000).assign(rtt_unit="us").to_csv(index=False),
        pairs(RTT * 1000, NAMES).to_csv(index=False, sep=" ").replace("rtt", "rtt (us)"),
        json.dumps({"latency_unit": "us", "data": frame(RTT * 1000).to_dict()}),
    ],
)
def test_what_the_values_are_may_stand_apart_from_them(load, content):
    assert_network(load(content))


@pytest.mark.parametrize(
    "remark", ["# over 10 Gbps links", "# -1 stands for packet loss", "# loss: 0", "$ ./measure"]
)
def test_remarks_about_other_things_refuse_nothing(load, remark):
    assert_network(load(f"{remark}\n{MATRIX}"))


@pytest.mark.parametrize(
    "content",
    [
        pairs().assign(unit="km").rename(columns={"rtt": "value"}).to_csv(index=False),
        json.dumps({"unit": "km", "data": frame().to_dict()}),
        MATRIX.replace("\n", "\n,km,km,km,km\n", 1),
        frame().map("{} km".format).to_csv(),
    ],
)
def test_another_unit_is_refused_wherever_it_stands(load, content):
    with pytest.raises(InputError, match="km"):
        load(content)


def test_a_distance_may_be_a_time(load):
    assert_network(load(f"Distance (ms){MATRIX}"))
    with pytest.raises(AmbiguousInputError, match="Distance"):
        load(f"Distance{MATRIX}")
    assert_network(load(f"Distance{MATRIX}", unit="ms"))


def test_rtts_are_picked_from_among_other_figures(load):
    document = {"bandwidth": frame(RTT * 2).to_dict(), "latency": frame().to_dict()}
    assert_network(load(json.dumps(document)))
    rows = [pairs(RTT * k).assign(metric=name) for k, name in enumerate(["rtt", "jitter"], 1)]
    assert_network(load(pd.concat(rows).rename(columns={"rtt": "value"}).to_csv(index=False)))


def test_one_direction_of_a_one_way_delay_is_doubled(load):
    assert_network(load(bare(np.triu(RTT) / 2), delays="one-way"), names=None)


@pytest.mark.parametrize(
    "content",
    [
        {"one_way.csv": MATRIX},
        f"# one-way delay is half the RTT\n{MATRIX}",
        f"# latency, not one-way\n{MATRIX}",
    ],
)
def test_a_hint_of_one_way_delays_is_asked_about(load, content):
    with pytest.raises(AmbiguousInputError, match="one-way") as error:
        load(content)
    assert error.value.option == "delays"


def test_the_unit_that_is_asked_for_leaves_the_other_files_alone(load):
    files = {"a": PAIRS.replace("rtt", "rtt_ms"), "b": pairs(RTT / 1000).to_csv(index=False)}
    with pytest.raises(AmbiguousInputError, match=r"^b: .*unit"):
        load(files)
    assert_network(load(files, unit="s"))


@pytest.mark.parametrize("unit", ["ms", "s"])
def test_no_one_unit_fits_files_that_differ_in_it(load, unit):
    with pytest.raises(InputError, match="1,000 times"):
        load({"a": MATRIX, "b": pairs(RTT / 1000).to_csv(index=False)}, unit=unit)


@pytest.mark.parametrize("subnet", ["10.9.0.", "192.168.1.", "fd00::"])
def test_one_private_subnet_speaks_against_hundreds_of_ms(load, subnet):
    names = [f"{subnet}{host}" for host in range(1, 5)]
    with pytest.raises(AmbiguousInputError, match="subnet"):
        load(frame(names=names).to_csv())
    assert_network(load(frame(RTT / 100, names).to_csv()), RTT / 100, names)
    assert_network(load(frame(names=names).to_csv(), unit="ms"), names=names)


def test_private_addresses_of_several_sites_do_not(load):
    names = [f"10.{site}.0.1" for site in range(4)]
    assert_network(load(frame(names=names).to_csv()), names=names)


def test_the_name_of_a_file_speaks_against_ms(load):
    with pytest.raises(AmbiguousInputError, match="its name"):
        load({"rtt_usec.csv": MATRIX})
    assert_network(load({"rtt_us_east.csv": MATRIX}))


def test_a_timeout_is_set_aside_unless_it_is_wanted(load):
    content = MATRIX.replace("210.5", "90000", 1)
    reading = load(content)
    assert_network(reading)
    assert note(reading, "set aside").text.endswith(": 1.")
    kept = load(content, max_rtt=1e6, directions="max").network
    assert kept.rtt[0, NAMES.index("São Paulo")] == 90_000


@pytest.mark.parametrize("place", ["corner", "title", "comment", "key", "sheet"])
def test_an_unknown_quantity_is_asked_about_wherever_it_is_named(load, place):
    content = LABELLED_AS[place]("Average rainfall", RTT)
    with pytest.raises(AmbiguousInputError, match="rainfall"):
        load(content)
    assert_network(load(content, unit="ms"))


@pytest.mark.parametrize("header", ["item,price,qty", "name,age,height"])
def test_a_table_of_figures_is_not_taken_for_clients_by_servers(load, header):
    rows = "\napple,1.2,3\npear,2.2,4\nplum,3.5,1\n"
    with pytest.raises(AmbiguousInputError, match="no time at all"):
        load(header + rows)
    assert load("client,east,west" + rows).inspection.hosts == 5


@pytest.mark.parametrize(
    ("place", "label"),
    [("corner", "Rack"), ("corner", "Sender"), ("key", "payload"), ("sheet", "Foglio1")],
)
def test_words_for_hosts_and_containers_are_not_asked_about(load, place, label):
    assert_network(load(LABELLED_AS[place](label, RTT)))
