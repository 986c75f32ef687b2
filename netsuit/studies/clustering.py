"""Which hosts lie together, and whether geometry holds inside those clusters."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.numerics import spectrum as spectra
from netsuit.numerics.clusters import (
    OUTLIER,
    Partition,
    cluster,
    cluster_order,
    medians_by_locality,
    members,
)
from netsuit.numerics.pair_statistics import rtt_percentiles, trimmed_mean_rtt
from netsuit.numerics.parallel import in_parallel
from netsuit.numerics.percentiles import percentiles
from netsuit.numerics.triangles import census
from netsuit.studies.context import Arrays, Clusters, Context, Inapplicable, attempt

Strength = Literal["clear", "loose", "none", "unknown"]

# Kaufman and Rousseeuw's reading of the silhouette.
CLEAR_SILHOUETTE, WEAK_SILHOUETTE = 0.5, 0.25
STANDS_OUT = 0.05
# With a smaller share of the pairs, finer splits come out worse, and so any coarse one stands out.
COMPARABLE_SHARE = 0.8
MIN_SCREE_HOSTS = 5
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


@dataclass(frozen=True, eq=False)
class GroupFit:
    """The user's groups against the clusters.

    `hosts` are those with a group, and `group_of` has theirs. `home` has each group's cluster,
    which is the one that holds most of its hosts.
    """

    hosts: Ints
    group_of: Ints
    home: Ints


@dataclass(frozen=True, eq=False)
class MagnitudeChanges:
    """r(i) from i = 0, among `hosts` that all measured each other."""

    hosts: int
    ratios: Floats


@dataclass(frozen=True, eq=False)
class Clustering:
    """`medians_ms` is (clusters, clusters). `asked` is the count that the user chose, if any."""

    links: Links
    clusters: Clusters
    partition: Partition
    strength: Strength
    asked: int | None
    insides: list[Inside]
    within_ms: float
    between_ms: float
    p95_ms: float
    medians_ms: Floats
    groups: GroupFit | None
    magnitude_changes: MagnitudeChanges | Inapplicable

    @property
    def arrays(self) -> Arrays:
        ratios = [c.spectrum.largest_negative_ratio if c.spectrum else np.nan for c in self.insides]
        return {
            "labels": self.clusters.labels,
            "order": self.clusters.order,
            "cluster-negative-ratios": np.array(ratios),
            "has-clusters": np.array([self.strength != "none"]),
        }

    @property
    def outliers(self) -> int:
        return int(np.sum(self.clusters.labels == OUTLIER))

    @property
    def tiv_fraction_within(self) -> float | None:
        triples = sum(inside.triples for inside in self.insides)
        return sum(inside.violating for inside in self.insides) / triples if triples else None


def compute(context: Context) -> Clustering:
    links = context.links
    context.progress(0, "Finding clusters")
    partition = cluster(links, context.options.clusters)
    labels = partition.labels
    context.progress(0.3, "Looking inside each cluster")
    insides = in_parallel(lambda hosts: _inside(links, hosts), members(labels))
    within, between = medians_by_locality(links, links.pair_rtts(), labels)
    return Clustering(
        links=links,
        clusters=Clusters(labels, cluster_order(links, labels), context.network.hosts),
        partition=partition,
        strength=_strength(partition, links),
        asked=context.options.clusters,
        insides=insides,
        within_ms=within,
        between_ms=between,
        p95_ms=float(rtt_percentiles(links)[95]),
        medians_ms=_medians(links, insides),
        groups=_group_fit(labels, context.network.hosts.group_numbers),
        magnitude_changes=attempt(_magnitude_changes, links),
    )


def _strength(partition: Partition, links: Links) -> Strength:
    if partition.silhouette >= CLEAR_SILHOUETTE:
        return "clear"
    if links.share < COMPARABLE_SHARE:
        return "unknown"
    # Evenly spread hosts split about as well into any number of parts.
    others = list(partition.silhouettes.values())
    stands_out = len(others) < 5 or partition.silhouette > np.median(others) + STANDS_OUT
    return "loose" if partition.silhouette >= WEAK_SILHOUETTE and stands_out else "none"


def _inside(links: Links, hosts: Ints) -> Inside:
    own = links.among(hosts)
    if not len(own):
        return Inside(hosts, np.nan, np.nan, 0, 0, None)
    spectrum = None
    with suppress(NotApplicableError):
        spectrum = spectra.spectrum_of(own) if len(hosts) >= MIN_SCREE_HOSTS else None
    triangles = census(own)
    median, trimmed = float(rtt_percentiles(own)[50]), trimmed_mean_rtt(own)
    return Inside(hosts, median, trimmed, triangles.triples, triangles.violating_triples, spectrum)


def _medians(links: Links, insides: list[Inside]) -> Floats:
    medians = np.diag([inside.median_ms for inside in insides])

    def fill(pair: tuple[int, int]) -> None:
        across = links.across(*(insides[each].hosts for each in pair))
        medians[pair] = medians[pair[::-1]] = percentiles(across)[50]

    in_parallel(fill, combinations(range(len(insides)), 2))
    return medians


def _group_fit(labels: Ints, groups: Ints) -> GroupFit | None:
    if not len(hosts := np.flatnonzero(groups >= 0)):
        return None
    group_of = groups[hosts]
    clustered = labels[hosts] != OUTLIER
    counts = np.zeros((groups.max() + 1, labels.max() + 1), int)
    np.add.at(counts, (group_of[clustered], labels[hosts][clustered]), 1)
    return GroupFit(hosts, group_of, np.where(counts.any(axis=1), counts.argmax(axis=1), OUTLIER))


def _magnitude_changes(links: Links) -> MagnitudeChanges:
    complete = links.among(spectra.complete_hosts(links))
    # The smallest singular values are noise, and their ratios are arbitrarily large.
    leading = min(MAGNITUDE_CHANGES, complete.hosts // 2)
    if leading < 4:
        raise NotApplicableError("This diagnostic needs at least 8 hosts.")
    return MagnitudeChanges(complete.hosts, spectra.magnitude_changes(complete.matrix, leading))
