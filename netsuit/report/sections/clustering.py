"""Which hosts lie together, and whether geometry holds inside those clusters."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Floats, Ints, pairs_of, submatrix
from netsuit.network.errors import NotApplicableError
from netsuit.numerics import spectrum as spectra
from netsuit.numerics.clusters import OUTLIER, Clustering, cluster, cluster_order, members
from netsuit.numerics.pairs import median_between, rtt_percentiles, trimmed_mean_rtt
from netsuit.numerics.scores import percentiles
from netsuit.numerics.triangles import census
from netsuit.report import words
from netsuit.report.blocks import parts
from netsuit.report.blocks.groups import disagreements
from netsuit.report.context import Context, Result
from netsuit.report.document import Axis, Block, KeyFigure, Plot, Remark, Section, Table
from netsuit.report.words import count, duration, host, number, percent

# Kaufman and Rousseeuw's reading of the silhouette.
CLEAR_SILHOUETTE, WEAK_SILHOUETTE = 0.5, 0.25
STANDS_OUT = 0.05
MIN_SCREE_HOSTS = 5
MAX_SCREES = 8
MAGNITUDE_CHANGES = 24


@dataclass(frozen=True, eq=False)
class Inside:
    """What one cluster looks like by itself."""

    hosts: Ints
    median_ms: float
    trimmed_mean_ms: float
    triples: int
    violating: int
    spectrum: spectra.Spectrum | None

    @classmethod
    def of(cls, rtt: Floats, hosts: Ints) -> "Inside":
        own = submatrix(rtt, hosts)
        if not (own > 0).any():
            return cls(hosts, np.nan, np.nan, 0, 0, None)
        spectrum = None
        with suppress(NotApplicableError):
            spectrum = spectra.spectrum_of(own) if len(hosts) >= MIN_SCREE_HOSTS else None
        triangles = census(own)
        median, trimmed = float(rtt_percentiles(own)[50]), trimmed_mean_rtt(own)
        return cls(hosts, median, trimmed, triangles.triples, triangles.violating_triples, spectrum)


def run(context: Context) -> Result:
    rtt = context.rtt
    context.progress(0, "Finding clusters")
    clustering = cluster(rtt, context.options.clusters)
    labels = clustering.labels
    order = cluster_order(rtt, labels)
    context.progress(0.3, "Looking inside each cluster")
    clusters = [Inside.of(rtt, hosts) for hosts in members(labels)]
    within, between = (percentiles(rtts)[50] for rtts in parts.by_locality(pairs_of(rtt), labels))
    outliers = int((labels == OUTLIER).sum())
    triples = sum(inside.triples for inside in clusters)
    tiv_within = sum(inside.violating for inside in clusters) / triples if triples else None

    context.progress(0.8, "Drawing the heatmap")
    blocks: list[Block] = [
        _heatmap(rtt, labels, order, within, between),
        _members(labels, order, clustering),
        _properties(clusters, tiv_within),
        _medians(rtt, clusters),
        *disagreements(labels, context.network.groups),
        _screes(clusters),
        _magnitude_changes(rtt, len(clusters)),
    ]
    section = Section(
        finding=_finding(clustering, clusters, outliers, context.options.clusters),
        figures=(
            KeyFigure(label="Clusters", value=str(len(clusters)), hint=count(outliers, "outlier")),
            KeyFigure(label="Within a cluster", value=duration(within), hint="median RTT"),
            KeyFigure(label="Between clusters", value=duration(between), hint="median RTT"),
            KeyFigure(
                label="Separation",
                value=number(clustering.silhouette, 2),
                hint="silhouette; over 0.5 is clear",
            ),
        ),
        blocks=tuple(blocks),
        summary={
            "clusters": len(clusters),
            "outliers": outliers,
            "silhouette": clustering.silhouette,
            "within_cluster_rtt_ms": within,
            "between_cluster_rtt_ms": between,
            "within_cluster_tiv_fraction": tiv_within,
        },
    )
    return Result(section, {"labels": labels, "order": order})


def _finding(
    clustering: Clustering, clusters: list[Inside], outliers: int, asked: int | None
) -> str:
    # Evenly spread hosts split about as well into any number of parts.
    others = list(clustering.silhouettes.values())
    stands_out = len(others) < 5 or clustering.silhouette > np.median(others) + STANDS_OUT
    if clustering.silhouette >= CLEAR_SILHOUETTE:
        finding = f"The hosts form {count(len(clusters), 'clear cluster')}"
    elif clustering.silhouette >= WEAK_SILHOUETTE and stands_out:
        finding = f"The hosts form {count(len(clusters), 'loose cluster')}"
    else:
        finding = (
            f"The hosts have no real clusters. This split makes {count(len(clusters), 'part')}"
        )
    sizes = [len(inside.hosts) for inside in clusters]
    if min(sizes) == max(sizes):
        finding += f", of {count(sizes[0], 'host')} each."
    elif len(sizes) <= 6:
        finding += f", of {words.listing(f'{size:,}' for size in sizes)} hosts."
    else:
        finding += f", of {min(sizes):,} to {max(sizes):,} hosts."
    if asked:
        finding += f" You asked for {asked}."
    if outliers:
        finding += f" {count(outliers, 'host')} far from all others stayed outside."
    return finding


def _heatmap(rtt: Floats, labels: Ints, order: Ints, within: float, between: float) -> Block:
    if np.isnan(within + between):
        finding = parts.NO_LOCALITY
    else:
        finding = (
            f"The blocks on the diagonal are the clusters. The median RTT is {duration(within)} "
            f"inside them and {duration(between)} between them, {number(between / within, 2)} "
            "times as long."
        )
    return parts.heatmap(
        "rtt-heatmap",
        "RTTs in cluster order",
        finding,
        "Spectral clustering (Ng, Jordan and Weiss) on the measured pairs. Unless you choose it, "
        "k is the count with the best silhouette. The colours end at the 95th percentile, and "
        "blank cells were not measured.",
        layer=("rtt", rtt),
        scale=Axis(title="RTT (ms)", kind="ms", limits=(0, float(rtt_percentiles(rtt)[95]))),
        labels=labels,
        order=order,
    )


def _properties(clusters: list[Inside], tiv_within: float | None) -> Table:
    shares = [c.violating / c.triples if c.triples else np.nan for c in clusters]
    if tiv_within is None:
        finding = "No cluster holds a fully measured triple of hosts."
    elif tiv_within == 0:
        finding = "No triple inside a cluster violates the triangle inequality."
    else:
        worst = int(np.nanargmax(shares))
        finding = (
            f"{percent(tiv_within)} of the triples inside clusters violate the triangle "
            f"inequality. {words.cluster(worst)} has the highest share, {percent(shares[worst])}."
        )
    negative = [c.spectrum.largest_negative_ratio if c.spectrum else np.nan for c in clusters]
    return parts.table(
        "clusters",
        "The clusters",
        finding,
        [
            ("Cluster", "text", parts.cluster_names(np.arange(len(clusters)))),
            ("Hosts", "count", [len(c.hosts) for c in clusters]),
            ("Median RTT", "ms", [c.median_ms for c in clusters]),
            ("Trimmed mean", "ms", [c.trimmed_mean_ms for c in clusters]),
            ("Violating triples", "share", shares),
            ("Largest negative", "share", negative),
        ],
        "All figures use pairs inside the cluster alone. The trimmed mean leaves out the three "
        "hosts farthest from the rest. “Largest negative” is the strongest negative eigenvalue "
        "against the largest in size, among hosts that all measured each other. A dash means too "
        "few hosts.",
    )


def _medians(rtt: Floats, clusters: list[Inside]) -> Table:
    medians = np.diag([inside.median_ms for inside in clusters])
    for a, b in zip(*np.triu_indices(len(clusters), 1), strict=True):
        medians[a, b] = medians[b, a] = median_between(rtt, clusters[a].hosts, clusters[b].hosts)
    apart = np.where(np.eye(len(clusters), dtype=bool), np.nan, medians)
    names = parts.cluster_names(np.arange(len(clusters)))
    finding = "No pair between two clusters was measured."
    if not np.isnan(apart).all():
        first, second = divmod(int(np.nanargmin(apart)), len(clusters))
        finding = (
            f"Clusters {first + 1} and {second + 1} are closest, {duration(apart[first, second])} "
            "apart."
        )
    return parts.table(
        "cluster-rtts",
        "Median RTT within and between clusters",
        finding,
        [("From", "text", names), *((name, "ms", medians[i]) for i, name in enumerate(names))],
    )


def _members(labels: Ints, order: Ints, clustering: Clustering) -> Table:
    return parts.table(
        "members",
        "Members",
        f"Each cluster starts with its most central host, which for Cluster 1 is {host(order[0])}.",
        [("Host", "host", order), ("Cluster", "text", parts.cluster_names(labels[order]))],
        "An outlier is a host whose 8th nearest host (a nearer one below 80 measurements) is more "
        f"than {duration(clustering.outlier_threshold_ms)} away. That is the larger of the typical "
        "RTT and the far fence (upper quartile plus three interquartile ranges) of such RTTs.",
    )


def _screes(clusters: list[Inside]) -> Block:
    key, title = "cluster-screes", "Scree plot of each cluster"
    found = {words.cluster(i): c.spectrum for i, c in enumerate(clusters) if c.spectrum}
    if not found:
        finding = f"No cluster has {MIN_SCREE_HOSTS} or more hosts that all measured each other."
        return Remark(key=key, title=title, finding=finding)
    shown = dict(list(found.items())[:MAX_SCREES])
    worst = max(shown, key=lambda name: shown[name].largest_negative_ratio)
    ratio = shown[worst].largest_negative_ratio
    finding = (
        f"{worst} is hardest to embed: its strongest negative eigenvalue is {percent(ratio)} of "
        "its largest."
        if ratio
        else "No cluster has a negative eigenvalue."
    )
    if any(c.spectrum and len(c.spectrum.eigenvalues) < len(c.hosts) for c in clusters):
        finding += " Each uses those of its hosts that all measured each other."
    if len(found) > len(shown):
        finding += f" These are the {MAX_SCREES} largest clusters."
    colours = [i for i, inside in enumerate(clusters) if inside.spectrum]
    return parts.screes(key, title, finding, shown, colours=colours)


def _magnitude_changes(rtt: Floats, clusters: int) -> Block:
    key, title = "magnitude-change", "Magnitude change"
    try:
        complete = spectra.complete_hosts(rtt)
    except NotApplicableError as reason:
        return Remark(key=key, title=title, finding=str(reason))
    # The smallest singular values are noise, and their ratios are arbitrarily large.
    leading = min(MAGNITUDE_CHANGES, len(complete) // 2)
    if leading < 4:
        return Remark(key=key, title=title, finding="This diagnostic needs at least 8 hosts.")
    changes = spectra.magnitude_changes(submatrix(rtt, complete), leading)
    peak = 2 + int(changes[2:].argmax())
    agreement = "matches" if peak == clusters else "differs from"
    return Plot(
        key=key,
        title=title,
        finding=f"The largest drop comes after {peak} singular values, which {agreement} the "
        f"{count(clusters, 'cluster')} above.{parts.complete_part(len(complete), len(rtt))}",
        method="r(i) is the i-th singular value of the RTT matrix over the next. With k tight "
        "clusters it peaks at i = k. On real networks the peak is often faint, so it does not "
        "choose k here.",
        mark="bar",
        x=Axis(title="Singular values before the drop, i", kind="count"),
        y=Axis(title="Ratio to the next, r(i)"),
        series=(parts.series("r(i)", np.arange(2, leading), changes[2:], 0),),
    )
