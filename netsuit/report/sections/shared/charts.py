"""Charts that several analyses draw, and what is said of them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from netsuit.network.arrays import Floats, Real
from netsuit.network.estimates import Estimates
from netsuit.network.links import Links
from netsuit.numerics.clusters import OUTLIER
from netsuit.numerics.percentiles import PERCENTS
from netsuit.numerics.spectrum import Spectrum
from netsuit.report.charts.tiles import tile
from netsuit.report.document import words
from netsuit.report.document.schema import (
    SCREE_POINTS,
    Axis,
    Heatmap,
    Plot,
    PlotSeries,
    Style,
    Window,
)
from netsuit.studies.context import Clusters

# With a smaller share of the pairs, many detours go unseen.
NEARLY_COMPLETE = 0.95
RELATIVE_ERROR = (
    "Relative error is |measured − estimated| divided by the smaller of the two, so 100% means "
    "wrong by a factor of two."
)
STRESS = "Stress is the root of the squared errors over the squared RTTs; 0 is a perfect fit."
NO_LOCALITY = "The measured pairs do not cover both RTTs within clusters and between them."
DISCONNECTED = " Between hosts that no chain of measurements joins, the distance means nothing."
SHARE = (0.0, 1.0)


def series(
    name: str, x: Any, y: Any, colour: int, style: Style = "solid", **extra: Any
) -> PlotSeries:
    return PlotSeries(name=name, x=x, y=y, colour=colour, style=style, **extra)


def spread(name: str, x: Any, runs: Floats, colour: int) -> PlotSeries:
    """The mean of each row of `runs`, with its range."""
    return series(name, x, runs.mean(axis=1), colour, low=runs.min(axis=1), high=runs.max(axis=1))


def level(name: str, x: Sequence[float], value: Real, colour: int) -> PlotSeries:
    """A dotted line to compare with."""
    flat = [value] * len(x)
    return series(name, x, flat, colour, "dot", low=flat, high=flat)


def error_cdfs(
    key: str, title: str, finding: str, percentiles: Mapping[str, Floats], method: str = ""
) -> Plot:
    """The curves stop at 100% error or sooner, unless that would hide most of one."""
    lows, medians, highs = np.array([values[[2, 50, 98]] for values in percentiles.values()]).T
    reach, is_wide = float(np.fmax.reduce(highs, initial=1e-6)), bool(np.any(medians > 1))
    limits = (max(0.001, float(np.nanmin(lows))), reach) if is_wide else (0, min(1.0, reach))
    return Plot(
        key=key,
        title=title,
        finding=finding,
        method=f"Higher and further left is better. {RELATIVE_ERROR} {method}".strip(),
        mark="curve",
        x=Axis(title="Relative error (%)", kind="share", log=is_wide, limits=limits),
        y=Axis(title="Pairs with at most this error (%)", kind="share", limits=SHARE),
        series=tuple(
            series(name, values, PERCENTS / 100, colour)
            for colour, (name, values) in enumerate(percentiles.items())
        ),
    )


SCREE_X = Axis(title="Eigenvalue, by rank of magnitude", kind="count")
SCREE_Y = Axis(title="Eigenvalue ÷ largest magnitude")


def estimated(spectrum: Spectrum) -> str:
    """What follows a negative share that is not exact."""
    if not spectrum.estimate:
        return ""
    points = max(1, np.ceil(1000 * spectrum.estimate.error)) / 10
    return f" (estimated, ±{points:g} points)"


def screes(
    key: str,
    title: str,
    finding: str,
    spectra: Mapping[str, Spectrum],
    method: str = "",
    colours: Iterable[int] = range(100),
) -> Plot:
    leading = {name: spectrum.scree[:SCREE_POINTS] for name, spectrum in spectra.items()}
    return Plot(
        key=key,
        title=title,
        finding=finding,
        method=f"Points below zero are structure that points alone cannot hold. {method}".strip(),
        mark="line",
        x=SCREE_X,
        y=SCREE_Y,
        series=tuple(
            series(name, np.arange(len(scree)) + 1, scree, colour)
            for colour, (name, scree) in zip(colours, leading.items(), strict=False)
        ),
    )


def world_map(key: str, finding: str, places: Sequence[PlotSeries]) -> Plot:
    return Plot(
        key=key,
        title="Map",
        finding=finding,
        method="Locations come from the file of hosts. The outline is Natural Earth's.",
        mark="world",
        x=Axis(title="Longitude"),
        y=Axis(title="Latitude"),
        series=tuple(places),
    )


def heatmap(
    key: str,
    title: str,
    finding: str,
    method: str,
    *,
    layer: tuple[str, Links | Estimates],
    scale: Axis,
    clusters: Clusters,
) -> Heatmap:
    """`layer` has the name of a stored array, and the links that carry it."""
    (name, values), labels, order = layer, clusters.labels, clusters.order
    hosts = len(order)
    sizes = Counter(labels[order].tolist())
    return Heatmap(
        key=key,
        title=title,
        finding=finding,
        method=f"{method} Where a cell stands for several pairs, it shows the mean of some of "
        "them, and is blank if those are; zoom in for single pairs.",
        layer=name,
        scale=scale,
        order=tuple(order.tolist()),
        bands=tuple(zip(cluster_names(clusters, sizes), sizes.values(), strict=True)),
        overview=tile(values, order, Window(top=0, bottom=hosts, left=0, right=hosts)),
    )


def cluster_names(clusters: Clusters, labels: Iterable[int]) -> list[str]:
    """By the group of most of its hosts, by its central host, or by both to tell two apart."""
    groups = [clusters.main_group(label) for label in range(clusters.labels.max() + 1)]
    names = {OUTLIER: "Outliers"}
    for label, group in enumerate(groups):
        centre = words.host(clusters.members(label)[0])
        if group is None:
            names[label] = f"Around {centre}"
        else:
            names[label] = words.group(group) + f", around {centre}" * (groups.count(group) > 1)
    return [names[label] for label in labels]


def complete_part(used: int, hosts: int) -> str:
    """For the end of a finding that rests on hosts with no gap between them."""
    note = f" This uses the {used:,} of {hosts:,} hosts that all measured each other."
    return note if used < hosts else ""
