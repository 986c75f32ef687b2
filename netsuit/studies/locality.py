"""Is the network less Euclidean inside its clusters? (Suitability paper, 4.1.)

Nothing here is drawn at random.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netsuit.evaluation.claims import NEGLIGIBLE, Holds, is_lower
from netsuit.methods import virtual_landmarks
from netsuit.network.links import Links
from netsuit.numerics import scores
from netsuit.numerics.clusters import medians_by_locality, members
from netsuit.numerics.models import Coordinates
from netsuit.numerics.spectrum import Spectrum
from netsuit.studies.context import Arrays, Clusters, Context, Inapplicable
from netsuit.studies.sample import NO_CONTRAST, against_all_hosts_method, against_clusters

METHOD, LAYER = virtual_landmarks.ALL_HOSTS_METHOD, "errors-vl"
# The paper's clusters have RTTs of at most 40% of those between them.
MUCH_SHORTER = 0.5


class Contrast(NamedTuple):
    """A figure inside the clusters, and the one to compare it with. Either may be NaN."""

    inside: float
    outside: float


@dataclass(frozen=True, eq=False)
class InsideAndBetween:
    """`rtt` and `error` are medians, and `errors` carries the error of each link.

    `negative` is the largest negative eigenvalue's ratio, against the whole network's.
    """

    clusters: Clusters
    dimension: int
    rtt: Contrast
    negative: Contrast
    error: Contrast
    errors: Links

    @property
    def rtts_are_shorter(self) -> Holds:
        return is_lower(self.rtt.inside / self.rtt.outside, 1, by=MUCH_SHORTER)

    @property
    def is_less_euclidean(self) -> Holds | Inapplicable:
        if np.isnan(self.negative).any():
            return Inapplicable("too few hosts all measured each other to find eigenvalues")
        if self.negative.inside < NEGLIGIBLE:
            return False
        return is_lower(self.negative.outside, self.negative.inside)

    @property
    def errors_are_larger(self) -> Holds:
        return is_lower(self.error.outside, self.error.inside)


@dataclass(frozen=True, eq=False)
class Locality:
    found: InsideAndBetween | Inapplicable

    @property
    def arrays(self) -> Arrays:
        return {LAYER: self.found.errors.layer} if isinstance(self.found, InsideAndBetween) else {}


def compute(context: Context) -> Locality:
    return Locality(_contrast(context))


def _contrast(context: Context) -> InsideAndBetween | Inapplicable:
    links, labels = context.links, context.clusters.labels
    if obstacle := against_all_hosts_method(links) or against_clusters(context):
        return obstacle
    if (points := context.arrays.get(f"points-{METHOD.key}")) is None:
        return Inapplicable("the paper's method could not be fitted")

    def medians(values: Links) -> Contrast:
        return Contrast(*medians_by_locality(links, values.pair_rtts(), labels))

    rtt = medians(links)  # Before the errors take up memory.
    errors = scores.error_layer(links, Coordinates(points))
    if np.isnan(error := medians(links.with_values(errors))).any():
        return NO_CONTRAST
    return InsideAndBetween(
        clusters=context.clusters,
        dimension=points.shape[1],
        rtt=rtt,
        negative=_negative(context),
        error=error,
        errors=links.with_values(scores.in_half_precision(errors)),
    )


def _negative(context: Context) -> Contrast:
    """Clusters count by their size."""
    ratios = context.arrays.get("cluster-negative-ratios", np.empty(0))
    if "eigenvalues" not in context.arrays or not (known := np.flatnonzero(ratios >= 0)).size:
        return Contrast(np.nan, np.nan)
    sizes = np.array([len(hosts) for hosts in members(context.clusters.labels)])
    whole = Spectrum.from_arrays(context.arrays).largest_negative_ratio
    return Contrast(float(np.average(ratios[known], weights=sizes[known])), whole)
