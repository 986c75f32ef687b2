import json

import pytest

from netsuit.errors import InputError
from netsuit.read_options import ReadOptions
from netsuit.readers import Source, read


def cases(shared, outcome):
    """The sources, the options and the expected `outcome` of each reference case that has one."""
    found = []
    for case in json.loads((shared / "data/expected.json").read_text()):
        flags = zip(case["args"][::2], case["args"][1::2], strict=True)
        options = ReadOptions(**{flag[2:].replace("-", "_"): value for flag, value in flags})
        if outcome in case:
            found.append(([Source("file", shared / "data" / case["file"])], options, case[outcome]))
    assert found
    return found


def test_published_files_give_the_reference_figures(shared):
    for sources, options, summary in cases(shared, "summary"):
        findings = read(sources, options).findings
        for figure in "hosts", "measured_pairs", "median_rtt_ms":
            assert getattr(findings, figure) == pytest.approx(summary[figure], rel=1e-5), sources


def test_unusable_files_are_refused_with_the_cause(shared):
    for sources, options, cause in cases(shared, "refused"):
        with pytest.raises(InputError, match=cause):
            read(sources, options)


def test_a_published_list_of_servers_names_the_hosts(shared):
    pings, servers = (
        Source(name, shared / "data" / f"wondernetwork-{name}")
        for name in ("pings.csv.xz", "servers.csv")
    )
    matrix = read([pings], hosts=servers).matrix
    assert len(set(matrix.names)) == 250
    assert matrix.groups[matrix.names.index("Melbourne")] == "Australia"
