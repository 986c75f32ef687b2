"""Archives, workbooks, array files and JSON wrappers."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import pickle
import tarfile
import threading
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.io import savemat

from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.readers import Source
from tests.readers.files import NAMES, RTT, as_bytes, assert_network, bare, frame, note, pairs, read

CSV = frame().to_csv().encode()
MAP = frame().to_dict()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(content):
    buffer, member = io.BytesIO(), tarfile.TarInfo("./data/rtt.csv")
    member.size = len(content)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def workbook(**sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
        for name, sheet in sheets.items():
            sheet.to_excel(writer, sheet_name=name, startrow=2, startcol=1)
    return buffer.getvalue()


@pytest.mark.parametrize("content", [CSV, workbook(rtt=frame())], ids=["text", "workbook"])
@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lzma.compress,
        bz2.compress,
        tarred,
        lambda data: zipped({"a/rtt": data, "README.md": "Hello", "__MACOSX/._rtt": "?"}),
    ],
)
def test_archives_are_known_by_content(load, pack, content):
    packed = pack(content)
    reading = load(packed)
    assert_network(reading)
    assert reading.inspection.sha256 == hashlib.sha256(packed).hexdigest()


def test_time_slices_are_repeated_samples(load):
    slices = {f"hour-{hour}": bare(RTT * factor) for hour, factor in enumerate([1.004, 1, 0.999])}
    assert_network(load(slices), names=None)
    assert_network(load(zipped(slices)), names=None)
    assert_network(load(slices, samples="min"), RTT * 0.999, None)


def test_labelled_slices_are_matched_by_name_and_unit(load):
    in_seconds = "RTT (s)\n" + (frame() / 1000).iloc[::-1, ::-1].to_csv()
    assert_network(load({"a": CSV, "b": in_seconds}))


@pytest.mark.parametrize("other", [bare(RTT[:3, :3]), CSV])
def test_files_whose_hosts_cannot_be_matched_are_refused(load, other):
    with pytest.raises(InputError, match="cannot be matched"):
        load({"a": bare(RTT), "b": other})


def test_an_error_names_the_member_of_the_archive(load):
    with pytest.raises(InputError, match=r"^second\.csv: No RTTs"):
        load(zipped({"first.csv": CSV, "second.csv": "nothing here"}))


def test_a_sheet_is_chosen_only_if_one_has_numbers(load):
    notes = pd.DataFrame({"about": ["Measured in May"]})
    reading = load(workbook(notes=notes, p50=frame()))
    assert_network(reading)
    assert note(reading, "Sheets without").examples == ("notes",)

    content = workbook(notes=notes, p50=frame(), p90=pairs(RTT * 2))
    with pytest.raises(AmbiguousInputError, match="sheet") as error:
        load(content)
    assert (error.value.option, error.value.choices) == ("sheet", ("p50", "p90"))
    assert_network(load(content, sheet="p90"), RTT * 2)


@pytest.mark.parametrize(
    ("name", "save"), [("a.mat", savemat), ("a.npz", lambda file, arrays: np.savez(file, **arrays))]
)
def test_one_of_several_arrays_is_chosen_as_a_sheet(load, name, save):
    files = {name: as_bytes(lambda file: save(file, {"old": RTT * 2, "new": RTT}))}
    with pytest.raises(AmbiguousInputError) as error:
        load(files)
    assert error.value.choices == ("old", "new")
    assert_network(load(files, sheet="new"), names=None)


@pytest.mark.parametrize("axis", [0, 2])
def test_a_stack_of_arrays_is_time_slices(load, axis):
    stack = np.stack([RTT * 1.004, RTT, RTT * 0.999], axis)
    assert_network(load(as_bytes(lambda file: np.save(file, stack))), names=None)


def test_a_matlab_file_that_crashes_its_parser_is_refused(load):
    content = as_bytes(lambda file: savemat(file, {"D": RTT}))
    type_of_values = len(content) - RTT.nbytes - 8
    with pytest.raises(InputError, match="damaged"):
        load(content[:type_of_values] + b"\x08" + content[type_of_values + 1 :])
    assert_network(load(gzip.compress(content)), names=None)


PAIRS = pl.DataFrame(pairs().to_dict("list"))


@pytest.mark.parametrize(
    "table",
    [
        PAIRS.with_columns(rtt=pl.duration(microseconds=pl.col("rtt") * 1000)),
        PAIRS.with_columns(rtt=pl.concat_list("rtt", "rtt"), tags=pl.lit(["a"])),
        PAIRS.with_columns(pl.col("source").cast(pl.Categorical), rtt=pl.struct(avg="rtt")),
        pl.DataFrame(RTT, list(NAMES), orient="row").with_columns(
            __index_level_0__=pl.Series(NAMES)
        ),
    ],
)
def test_parquet_with_columns_of_any_type(load, table):
    assert_network(load(as_bytes(table.write_parquet)))


def each_cell(change):
    return {source: {to: change(rtt) for to, rtt in row.items()} for source, row in MAP.items()}


@pytest.mark.parametrize(
    "document",
    [
        {"version": 2, "meta": {"by": "us"}, "result": {"data": MAP}},
        {"unit": "s", "data": each_cell(lambda rtt: rtt / 1000)},
        {"rtt_us": each_cell(lambda rtt: rtt * 1000)},
        each_cell(lambda rtt: f"{rtt} ms"),
        each_cell(lambda rtt: [rtt, None, rtt * 7, rtt / 2]),
        each_cell(lambda rtt: {"min": 1, "avg": rtt, "max": 9999}),
        {
            source: [{"to": to, "rtt": rtt} for to, rtt in row.items()]
            for source, row in MAP.items()
        },
        {"nodes": [{"id": name} for name in MAP], "links": pairs().to_dict("records")},
        [{"from": {"name": a}, "to": {"name": b}, "rtt": {"avg": v}} for a, b, v in pairs().values],
        [{"host": source, **row} for source, row in MAP.items()],
        pairs().values.tolist(),
    ],
)
def test_json_in_many_shapes(load, document):
    assert_network(load(json.dumps(document)))


def test_one_of_several_json_maps_is_chosen_as_a_sheet(load):
    content = json.dumps({"p50": MAP, "p90": each_cell(lambda rtt: rtt * 2)})
    with pytest.raises(AmbiguousInputError) as error:
        load(content)
    assert error.value.choices == ("p50", "p90")
    assert_network(load(content, sheet="p50"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(CSV)[:-20], "cannot be opened or unpacked"),
        (zipped({"a": CSV})[:-30], "cannot be opened or unpacked"),
        (zipped({"README": "Hello"}), "no file"),
        (as_bytes(PAIRS.write_parquet)[:-20], "damaged"),
        (pickle.dumps(RTT), "pickle"),
        (as_bytes(lambda file: np.save(file, RTT.astype(object))), "plain numbers"),
        (as_bytes(lambda file: np.save(file, RTT))[:-8], "damaged"),
        (json.dumps(MAP)[:-9], "not valid.*line 1"),
        ('{"hello": "world"}', "No RTTs"),
        ("<!DOCTYPE html><html></html>", "web page"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_bad_file_is_refused_with_the_reason(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv.*No such file"):
        read([Source("gone.csv", tmp_path / "gone")])


def test_nothing_reads_a_file_after_it_is_refused(load):
    before = set(threading.enumerate())
    with pytest.raises(InputError, match="PDF"):
        load(b"%PDF" + bytes(2**22))
    assert set(threading.enumerate()) <= before


def test_a_host_is_not_skipped_for_being_named_like_a_licence(load):
    hosts = ["license-server", "readme-cache", "c", "d"]
    files = {
        f"{host}.txt": "".join(map("{} : {}\n".format, hosts, row, strict=False))
        for host, row in zip(hosts, RTT, strict=True)
    }
    prose = dict.fromkeys(["LICENSE-MIT", "license.txt", "README.de.md"], "Copyright the authors")
    reading = load(zipped(files | prose))
    assert_network(reading, names=hosts)
    assert note(reading, "skipped in archives").examples == tuple(prose)
