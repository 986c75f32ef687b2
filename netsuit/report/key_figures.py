"""The key figures of two reports, in one table."""

from collections.abc import Callable, Mapping
from typing import Any

from netsuit.report.document import Column, Table
from netsuit.report.words import NONE, duration, number, percent, whole

ROWS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "hosts": ("Hosts", whole),
    "measured_pairs": ("Measured pairs", whole),
    "median_rtt_ms": ("Median RTT", duration),
    "tiv_fraction": ("Violating triples", percent),
    "detour_fraction": ("Pairs with a faster relay", percent),
    "stress_floor": ("Stress floor", number),
    "negative_share": ("Negative eigenvalues", percent),
    "largest_negative_ratio": ("Largest negative eigenvalue", percent),
    "clusters": ("Clusters", whole),
    "stress_least_squares": ("Stress of least squares", number),
    "graded_on": ("Coordinates graded on", str),
    "serf_median_error": ("Simulated Consul: typical error", percent),
    "serf_p90_error": ("Simulated Consul: worst tenth", percent),
    "serf_nearest_p90_ms": ("Simulated Consul: loss for the nearest host, worst tenth", duration),
    "best_method": ("Best method", str),
}


def key_figures(before: Mapping[str, Any], after: Mapping[str, Any]) -> Table:
    def column(label: str, summary: Mapping[str, Any]) -> Column:
        if "serf_method" in summary:  # Format 2 had no other way.
            summary = {"graded_on": "held-back pairs", **summary}
        values = (
            NONE if summary.get(k) is None else show(summary[k]) for k, (_, show) in ROWS.items()
        )
        return Column(label=label, kind="text", values=tuple(values))

    labels = Column(label="Figure", kind="text", values=tuple(label for label, _ in ROWS.values()))
    return Table(
        key="key-figures",
        title="Key figures",
        finding="Each column describes all the hosts of its own report.",
        columns=(labels, column("Before", before), column("After", after)),
        rows=len(ROWS),
    )
