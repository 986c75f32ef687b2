import json

import pytest

from netsuit.network.errors import InputError
from tests.readers.files import NAMES, RTT, assert_network, frame, pairs

MAP = frame().to_dict()
PLACES = [{"name": name, "lat": 1.5, "lon": 2.5} for name in NAMES]


@pytest.mark.parametrize(
    "document",
    [
        [{"From": source, "Values": row} for source, row in MAP.items()],
        [{"name": source, "rtts": list(row.values())} for source, row in MAP.items()],
        [
            {"region": source, "averages": [{"regionTo": to, "average": row[to]} for to in row]}
            for source, row in MAP.items()
        ],
        {source: {"lat": 1.5, "latencies": row} for source, row in MAP.items()},
        {"cities": NAMES, "matrix": RTT.tolist()},
        {"nodes": PLACES, "links": pairs().to_dict("records")},
        {"servers": PLACES, "pings": MAP},
        pairs().to_dict(),
        pairs().to_dict("index"),
    ],
)
def test_rtts_are_found_however_they_are_nested(load, document):
    assert_network(load(json.dumps(document)))


def test_the_unit_may_be_among_the_metadata(load):
    document = {"metadata": {"percentile": 50, "unit": "microseconds"}, "data": MAP}
    assert_network(load(json.dumps(document)), RTT / 1000)


def test_one_map_for_each_source(load):
    assert_network(load({f"{source}.json": json.dumps(row) for source, row in MAP.items()}))


@pytest.mark.parametrize("write", [json.dumps, lambda records: "\n".join(map(json.dumps, records))])
def test_a_field_that_first_appears_late_in_a_long_list_still_counts(load, write):
    failed = {"source": NAMES[0], "target": NAMES[1], "rtt": 1, "status": "timeout"}
    assert_network(load(write(pairs().to_dict("records") * 900 + [failed]), samples="min"))


@pytest.mark.parametrize("mark", ["->", " to ", "-", "|", ","])
@pytest.mark.parametrize("cell", [float, lambda rtt: [rtt, rtt], lambda rtt: {"avg": rtt}])
def test_keys_may_name_pairs(load, mark, cell):
    document = {f"{one}{mark}{other}": cell(rtt) for one, other, rtt in pairs().values}
    assert_network(load(json.dumps({"data": document})))


def test_hosts_with_a_hyphen_are_no_pairs(load):
    names = ("eu-1", "eu-2", "us-1", "us-2")
    files = {f"{name}.json": json.dumps(row) for name, row in frame(names=names).to_dict().items()}
    assert_network(load(files), names=names)


def test_keys_that_cannot_be_parted_are_told_the_way_out(load):
    with pytest.raises(InputError, match="by an arrow"):
        load(json.dumps({"eu-1-us-1": 80, "eu-1-lima": 190, "us-1-lima": 110}))
