"""A plan of probes with its hosts' names."""

from collections.abc import Iterable
from typing import NamedTuple

from netsuit.network.plans import Goal
from netsuit.report.exports.formats import csv_text

# The keys of the plans in the Gaps section.
TABLES: dict[Goal, str] = {"accuracy": "measure-next", "nearest": "measure-nearest"}


class Probe(NamedTuple):
    source: str
    target: str


def plan_csv(probes: Iterable[Probe]) -> str:
    """Lines end as on Unix, since a shell reads them."""
    return csv_text([Probe._fields, *probes], line_end="\n")
