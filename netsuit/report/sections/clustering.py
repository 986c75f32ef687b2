"""Which hosts lie together, and whether geometry holds inside those clusters."""

import math

import numpy as np

from netsuit.evaluation.claims import RankedShares
from netsuit.network.arrays import Floats
from netsuit.report.document import words
from netsuit.report.document.schema import (
    SCREE_POINTS,
    Axis,
    Block,
    KeyFigure,
    Plot,
    Remark,
    Section,
    Table,
)
from netsuit.report.document.words import count, duration, number, percent
from netsuit.report.sections.shared import charts
from netsuit.studies.clustering import MIN_SCREE_HOSTS, Clustering, GroupFit, Inside, Strength
from netsuit.studies.context import Clusters, Inapplicable

MAX_SCREES = 8
# A lower ratio of one singular value to the next is no drop.
LEAST_DROP = 1.05


def present(study: Clustering) -> Section:
    clusters, silhouette = len(study.insides), study.partition.silhouette
    names = charts.cluster_names(study.clusters, range(clusters))
    noun, outliers = _noun(study), count(study.outliers, "outlier")
    return Section(
        finding=_finding(study),
        figures=(
            KeyFigure(label=f"{noun.title()}s", value=str(clusters), hint=outliers),
            KeyFigure(label=f"Within a {noun}", value=duration(study.within_ms), hint="median RTT"),
            KeyFigure(
                label=f"Between {noun}s", value=duration(study.between_ms), hint="median RTT"
            ),
            KeyFigure(
                label="Separation",
                value=number(silhouette),
                hint="silhouette; over 0.5 is clear",
            ),
        ),
        blocks=(
            _heatmap(study),
            _members(study),
            _properties(study.insides, names, study.tiv_fraction_within),
            _medians(study.medians_ms, names),
            *(_against_groups(study.groups, study.clusters) if study.groups else ()),
            _screes(study.insides, names),
            _magnitude_changes(study),
        ),
        summary={
            "clusters": clusters,
            "cluster_strength": study.strength,
            "outliers": study.outliers,
            "silhouette": silhouette,
            "within_cluster_rtt_ms": study.within_ms,
            "between_cluster_rtt_ms": study.between_ms,
            "within_cluster_tiv_fraction": study.tiv_fraction_within,
        },
    )


def _noun(study: Clustering) -> str:
    return "part" if study.strength in ("none", "unknown") else "cluster"


def _finding(study: Clustering) -> str:
    sizes, asked, outliers = (
        [len(each.hosts) for each in study.insides],
        study.asked,
        study.outliers,
    )
    split = f"This split makes {count(len(sizes), 'part')}"
    openings: dict[Strength, str] = {
        "clear": f"The hosts form {count(len(sizes), 'clear cluster')}",
        "loose": f"The hosts form {count(len(sizes), 'loose cluster')}",
        "none": f"The hosts have no real clusters. {split}",
        "unknown": f"The hosts have no clear clusters, and gaps hide any loose ones. {split}",
    }
    finding = openings[study.strength]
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


def _heatmap(study: Clustering) -> Block:
    within, between = study.within_ms, study.between_ms
    if np.isnan(within + between):
        finding = charts.NO_LOCALITY
    else:
        finding = (
            f"The blocks on the diagonal are the {_noun(study)}s. The median RTT is "
            f"{duration(within)} inside them and {duration(between)} between them, "
            f"{number(between / within, 2)} times as long."
        )
    return charts.heatmap(
        "rtt-heatmap",
        "RTTs in cluster order",
        finding,
        "Spectral clustering (Ng, Jordan and Weiss) on the measured pairs. Unless you choose it, "
        "k is the count with the best silhouette. The colours end at the 95th percentile, and "
        "blank cells were not measured.",
        layer=("rtt", study.links),
        scale=Axis(title="RTT (ms)", kind="ms", limits=(0, study.p95_ms)),
        clusters=study.clusters,
    )


def _properties(clusters: list[Inside], names: list[str], tiv_within: float | None) -> Table:
    shares = np.array([c.violating / c.triples if c.triples else np.nan for c in clusters])
    triples = np.array([c.triples for c in clusters])
    _, (worst, *_), stands_out = RankedShares.of(shares, triples)
    finding = "No cluster holds a fully measured triple of hosts."
    if tiv_within is not None:
        finding = (
            f"Of {count(triples.sum(), 'measured triple')} inside clusters, "
            f"{percent(tiv_within) if tiv_within else 'none'} violate the triangle inequality."
        )
    if stands_out:
        finding += (
            f" “{names[worst]}” stands out, with {percent(shares[worst])} of {triples[worst]:,}."
        )
    negative = [c.spectrum.largest_negative_ratio if c.spectrum else np.nan for c in clusters]
    return Table.of(
        "clusters",
        "The clusters",
        finding,
        [
            ("Cluster", "text", names),
            ("Hosts", "count", [len(c.hosts) for c in clusters]),
            ("Median RTT", "ms", [c.median_ms for c in clusters]),
            ("Trimmed mean", "ms", [c.trimmed_mean_ms for c in clusters]),
            ("Triples", "count", triples),
            ("Violating triples", "share", shares),
            ("Largest negative", "share", negative),
        ],
        "All figures use pairs inside the cluster alone. The trimmed mean leaves out the three "
        "hosts farthest from the rest. “Largest negative” is the strongest negative eigenvalue "
        "against the largest in size, among hosts that all measured each other. A dash means too "
        "few hosts.",
    )


def _medians(medians: Floats, names: list[str]) -> Table:
    apart = np.where(np.eye(len(medians), dtype=bool), np.nan, medians)
    finding = "No pair between two clusters was measured."
    if not np.isnan(apart).all():
        first, second = divmod(int(np.nanargmin(apart)), len(medians))
        least = apart[first, second]
        closest = "closest, " * bool(words.falls(np.nanmax(apart) / least, 1))
        finding = f"“{names[first]}” and “{names[second]}” are {closest}{duration(least)} apart."
    return Table.of(
        "cluster-rtts",
        "Median RTT within and between clusters",
        finding,
        [("From", "text", names), *((name, "ms", medians[i]) for i, name in enumerate(names))],
    )


def _members(study: Clustering) -> Table:
    order = study.clusters.order
    names = charts.cluster_names(study.clusters, study.clusters.labels[order])
    return Table.of(
        "members",
        "Members",
        "A cluster is named after the group of most of its hosts, or else after its most central "
        "host, which comes first here.",
        [("Host", "host", order), ("Cluster", "text", names)],
        "An outlier is a host whose 8th nearest host (a nearer one below 80 measurements) is more "
        f"than {duration(study.partition.outlier_threshold_ms)} away. That is the larger of "
        "the typical RTT and the far fence (upper quartile plus three interquartile ranges) of "
        "such RTTs.",
    )


def _screes(clusters: list[Inside], names: list[str]) -> Block:
    key, title = "cluster-screes", "Scree plot of each cluster"
    found = {names[i]: c.spectrum for i, c in enumerate(clusters) if c.spectrum}
    if not found:
        finding = f"No cluster has {MIN_SCREE_HOSTS} or more hosts that all measured each other."
        return Remark(key=key, title=title, finding=finding)
    shown = dict(list(found.items())[:MAX_SCREES])
    worst = max(shown, key=lambda name: shown[name].largest_negative_ratio)
    ratio = shown[worst].largest_negative_ratio
    finding = (
        f"“{worst}” has the strongest negative eigenvalue here: {percent(ratio)} of its largest."
        if ratio
        else "No cluster has a negative eigenvalue."
    )
    if ratio and shown[worst].scree.argmin() >= SCREE_POINTS:
        finding += " It ranks beyond those drawn."
    if any(c.spectrum and c.triples < math.comb(len(c.hosts), 3) for c in clusters):
        finding += " Each uses those of its hosts that all measured each other."
    if len(found) > len(shown):
        finding += f" These are the {MAX_SCREES} largest clusters."
    colours = [i for i, inside in enumerate(clusters) if inside.spectrum]
    return charts.screes(key, title, finding, shown, colours=colours)


def _against_groups(groups: GroupFit, clusters: Clusters) -> list[Block]:
    labels = clusters.labels
    hosts, group_of, home = groups.hosts, groups.group_of, groups.home
    astray = labels[hosts] != home[group_of]
    strays = np.bincount(group_of[astray], minlength=len(home))
    order = np.argsort(-strays, kind="stable")
    overview = Table.of(
        "groups",
        "Your groups against the clusters",
        f"{np.count_nonzero(strays == 0):,} of {count(len(home), 'group')} lie wholly in one "
        "cluster.",
        [
            ("Group", "group", np.arange(len(home))),
            ("Hosts", "count", np.bincount(group_of)),
            ("Mostly in", "text", charts.cluster_names(clusters, home)),
            ("Elsewhere", "count", strays),
        ],
        order=order,
    )
    key, title = "group-strays", "Hosts away from their group"
    if not astray.any():
        return [overview, Remark(key=key, title=title, finding="Every host is with its group.")]
    listed = Table.of(
        key,
        title,
        f"Latency puts {count(astray.sum(), 'host')} outside the cluster of their group, most of "
        f"all in {words.group(order[0])}.",
        [
            ("Host", "host", hosts[astray]),
            ("Group", "group", group_of[astray]),
            ("Its cluster", "text", charts.cluster_names(clusters, labels[hosts[astray]])),
            ("The group's cluster", "text", charts.cluster_names(clusters, home[group_of[astray]])),
        ],
        "A group's cluster is the one that holds most of its hosts. A host elsewhere is labelled "
        "wrongly, or routed as if it were somewhere else.",
    )
    return [overview, listed]


def _magnitude_changes(study: Clustering) -> Block:
    key, title, found = "magnitude-change", "Magnitude change", study.magnitude_changes
    if isinstance(found, Inapplicable):
        return Remark(key=key, title=title, finding=found.reason)
    changes, clusters = found.ratios, len(study.insides)
    peak = 2 + int(changes[2:].argmax())
    agreement = "matches" if peak == clusters else "differs from"
    finding = (
        f"The largest drop comes after {peak} singular values, which {agreement} the "
        f"{count(clusters, _noun(study))} above."
    )
    if changes[peak] < LEAST_DROP:
        finding = "The singular values show no drop that would point to a number of clusters."
    return Plot(
        key=key,
        title=title,
        finding=finding + charts.complete_part(found.hosts, study.links.hosts),
        method="r(i) is the i-th singular value of the RTT matrix over the next. With k tight "
        "clusters it peaks at i = k. On real networks the peak is often faint, so it does not "
        "choose k here.",
        mark="bar",
        x=Axis(title="Singular values before the drop, i", kind="count"),
        y=Axis(title="Ratio to the next, r(i)"),
        series=(charts.series("r(i)", np.arange(2, len(changes)), changes[2:], 0),),
    )
