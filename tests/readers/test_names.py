"""Host names stay as they are written, whatever else they resemble."""

import numpy as np
import pytest

from netsuit.report.exports.formats import matrix_csv
from tests.readers.files import LABELLED, RTT, assert_network, bare, note, pairs

ODD_NAMES = [
    ("<b>x</b>", "a,b", "#1", "NA"),
    ("#1", "#2", "#3", "#4"),
    ('rack "7"', '"old', "%a", "//b"),
    ("007", "008", "010", "1e5"),
    ("client", "server", "ping", "s"),
]


@pytest.mark.parametrize("names", ODD_NAMES)
@pytest.mark.parametrize("layout", ["both axes", "top", "german", "pairs", "json map", "workbook"])
def test_odd_names_survive(load, layout, names):
    assert_network(load(LABELLED[layout](RTT, names)), names=names)


def test_labels_may_look_like_decimals(load):
    names = ("1.1", "1.10", "2.1", "2.2")
    content = LABELLED["both axes"](RTT, names)
    assert note(load(content), "corner is empty").suspicious
    assert_network(load(content, labels="both"), names=names)


def test_an_empty_corner_alone_makes_no_labels(load):
    assert_network(load(bare(RTT).removeprefix("0.0")), names=None)


def test_names_that_were_exported_as_text_lose_their_apostrophe(load):
    names = ("=1+1", "-x", "@home", "'s-Hertogenbosch")
    assert_network(load("".join(matrix_csv(names, np.where(RTT, RTT, np.nan)))), names=names)


def test_quotes_after_a_space_are_no_part_of_a_name(load):
    assert_network(load(pairs().to_csv(index=False, quoting=2).replace(",", ", ")))


def test_a_row_that_was_commented_out_is_no_host(load):
    assert_network(load("#0,1,2,3\n#7,1,2\n\n" + bare(RTT)), names=None)
    reading = load(pairs(names="1234").to_csv(index=False) + "#1,2,999\n#Oslo,3,5\n")
    assert_network(reading, names=None)
    assert note(reading, "Comment lines").text.endswith(": 2.")
