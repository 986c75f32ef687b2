"""Do more dimensions, other norms or more probes help? (Suitability paper, 4.2 and 5.2.)

Arrays of figures start with an axis of draws.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from netsuit.evaluation.claims import USELESS, Enough, Holds, all_hold, is_as_good, is_lower
from netsuit.methods import classical, heights, virtual_landmarks
from netsuit.methods.lat import with_lat, with_sampled_lat
from netsuit.network.arrays import Bools, Floats, Ints, pair_keys
from netsuit.network.links import LinkList
from netsuit.numerics import scores
from netsuit.numerics.clusters import OUTLIER
from netsuit.numerics.minkowski import fit_minkowski
from netsuit.numerics.models import Model
from netsuit.numerics.percentiles import percentiles
from netsuit.numerics.sampling import sample_partners
from netsuit.studies.context import Clusters, Context, Inapplicable, attempt
from netsuit.studies.sample import (
    METHOD_FAILS,
    NO_CONTRAST,
    Draws,
    Sample,
    against_all_hosts_method,
    against_clusters,
)

METHOD_LABEL, UNSEEN_LABEL = virtual_landmarks.ALL_HOSTS_METHOD.label, heights.METHOD.label
DRAWS, HOSTS, MAX_DIMENSION = 16, 100, 10
GOOD_ERROR, HELD_OUT = 0.15, 0.25
NORMS, NORM_DRAWS = (0.5, 1, 1.5, 2, 3, 4), 6
PROBES, PAPER_PROBES = (1, 2, 3, 5, 10, 20, 50, 100), 10
# All of LAT often gains little more than a tenth, so its probes are held to half of that.
CLOSE_STRESS = 0.05


@dataclass(frozen=True, eq=False)
class ByDimension:
    """(draws, 101) for each dimension: percentiles of relative error."""

    runs: dict[int, Floats]

    @property
    def errors(self) -> dict[int, Floats]:
        return {dimension: np.median(runs, axis=0) for dimension, runs in self.runs.items()}

    @property
    def _scores(self) -> dict[int, Floats]:
        """Median and p90 together."""
        return {d: np.sqrt(runs[:, 50] * runs[:, 90]) for d, runs in self.runs.items()}

    @property
    def wants_more(self) -> bool:
        """Whether the errors still fall over the last two dimensions that were tried."""
        *_, lower, _, highest = self._scores.values()
        return is_lower(highest, lower) is True

    @property
    def enough(self) -> Enough | None:
        """None if the method fails in every dimension."""
        if min(errors[90] for errors in self.errors.values()) >= USELESS:
            return None
        return Enough.of(self._scores)


@dataclass(frozen=True, eq=False)
class GoodShares:
    """The share of good estimates: from 2-D up in each draw, and by dimension for two clusters.

    `pairs` counts those of two clusters in the average draw.
    """

    within: Floats
    between: Floats
    by_clusters: dict[tuple[int, int], Floats]
    pairs: Floats


@dataclass(frozen=True, eq=False)
class Norms:
    """Stress on unseen pairs, by the p of the norm."""

    stress: dict[float, Floats]

    @property
    def best_other(self) -> float:
        return min((p for p in self.stress if p != 2), key=lambda p: self.stress[p].mean())

    @property
    def holds(self) -> Holds:
        return all_hold(is_as_good(self.stress[2], other) for other in self.stress.values())


@dataclass(frozen=True, eq=False)
class LatSamples:
    """Stress with no LAT, with full LAT, and with LAT from each number of probes."""

    plain: Floats
    full: Floats
    sampled: dict[int, Floats]

    @property
    def enough(self) -> Enough:
        return Enough.of(self.sampled, CLOSE_STRESS)


@dataclass(frozen=True, eq=False)
class Dimensions:
    """`paper` is the paper's method on pairs that it saw. An `obstacle` voids its claims.

    `unseen` is least squares with heights, given `partners` links a host. It and the norms are
    scored on other pairs. The norms and LAT have `dimension` dimensions.
    """

    draws: Draws
    clusters: Clusters
    dimension: int
    partners: int
    obstacle: Inapplicable | None
    paper: ByDimension
    unseen: ByDimension
    good_shares: GoodShares | Inapplicable
    norms: Norms
    lat_samples: LatSamples

    @property
    def holds(self) -> Holds | Inapplicable:
        if self.obstacle:
            return self.obstacle
        return needed.is_at_most(4) if (needed := self.paper.enough) else METHOD_FAILS

    @property
    def within_is_worse(self) -> Holds | Inapplicable:
        if isinstance(shares := self.good_shares, Inapplicable):
            return shares
        return self.obstacle or is_lower(shares.within, shares.between)

    @property
    def ten_probes_suffice(self) -> Holds | Inapplicable:
        ten, full = self.lat_samples.sampled[PAPER_PROBES], self.lat_samples.full
        return self.obstacle or is_as_good(ten, full, CLOSE_STRESS)


class _PaperRun(NamedTuple):
    """`good` is (dimensions, clusters, clusters), and `pairs` has the count that it is out of."""

    errors: list[Floats]
    good: Ints
    pairs: Ints
    lat_stress: list[float]


def compute(context: Context) -> Dimensions | Inapplicable:
    return attempt(_compare, context)


def _compare(context: Context) -> Dimensions:
    draws, labels = Draws.of(context, DRAWS, HOSTS, "dimensions"), context.clusters.labels
    dimensions = range(1, min(MAX_DIMENSION, draws.hosts // 2) + 1)
    dimension, degrees = min(context.dimension, dimensions[-1]), draws.samples[0].links.degrees
    probes = sorted({min(count, int(degrees.max())) for count in PROBES} | {PAPER_PROBES})

    def by_dimension(runs: list[list[Floats]]) -> ByDimension:
        return ByDimension(dict(zip(dimensions, np.swapaxes(runs, 0, 1), strict=True)))

    context.progress(0, "Fitting each dimension")
    runs = draws.each(lambda sample: _as_the_paper(sample, labels, dimensions, dimension, probes))
    unseen = draws.each(lambda sample: _with_heights(sample, dimensions))
    context.progress(0.6, "Trying other norms")
    norms = Draws(draws.samples[:NORM_DRAWS], draws.total).each(lambda s: _by_norm(s, dimension))
    plain, full, *sampled = np.transpose([run.lat_stress for run in runs])
    return Dimensions(
        draws=draws,
        clusters=context.clusters,
        dimension=dimension,
        partners=round((1 - HELD_OUT) * np.median(degrees)),
        obstacle=against_all_hosts_method(context.links),
        paper=by_dimension([run.errors for run in runs]),
        unseen=by_dimension(unseen),
        good_shares=against_clusters(context) or _good_shares(runs),
        norms=Norms(dict(zip(NORMS, np.transpose(norms), strict=True))),
        lat_samples=LatSamples(plain, full, dict(zip(probes, sampled, strict=True))),
    )


def _as_the_paper(
    sample: Sample, labels: Ints, dimensions: range, dimension: int, probes: list[int]
) -> _PaperRun:
    links, listed = sample.links, sample.links.listed()
    fits = virtual_landmarks.fit_dimensions(links, dimensions)
    errors = [scores.pair_errors(listed, fit) for fit in fits.values()]
    count = _counter(listed, labels[sample.hosts], labels.max() + 1)
    plain, probed = fits[dimension], sample_partners(links, probes[-1], sample.rng)
    models: list[Model] = [plain, with_lat(links, plain)]
    models += [with_sampled_lat(probed.first_columns(each), plain) for each in probes]
    return _PaperRun(
        errors=[percentiles(each) for each in errors],
        good=np.array([count(each < GOOD_ERROR) for each in errors]),
        pairs=count(errors[0] >= 0),
        lat_stress=[scores.stress(links, model) for model in models],
    )


def _counter(links: LinkList, labels: Ints, clusters: int) -> Callable[[Bools], Ints]:
    """Counts marked links for each two clusters, in the upper triangle. Outliers are in none."""
    inside = links.pairwise(np.logical_and, labels != OUTLIER)
    cells = pair_keys(labels[links.first], labels[links.second], clusters)[inside]
    return lambda marked: np.bincount(cells[marked[inside]], None, clusters**2).reshape(
        clusters, -1
    )


def _good_shares(runs: list[_PaperRun]) -> GoodShares | Inapplicable:
    good, pairs = np.array([run.good for run in runs]), np.array([run.pairs for run in runs])
    same, from_2d = np.eye(pairs.shape[1], dtype=bool), good[:, 1:].mean(axis=1)
    totals = [(from_2d[:, at].sum(axis=1), pairs[:, at].sum(axis=1)) for at in (same, ~same)]
    if not all(total.all() for _, total in totals):
        return NO_CONTRAST
    within, between = (count / total for count, total in totals)
    good, pairs = good.sum(axis=0), pairs.sum(axis=0)
    cells = combinations_with_replacement(range(len(pairs)), 2)
    by_clusters = {(a, b): good[:, a, b] / pairs[a, b] for a, b in cells if pairs[a, b]}
    counts = np.array([pairs[cell] for cell in by_clusters]) / len(runs)
    return GoodShares(within, between, by_clusters, counts)


def _hold_out(sample: Sample) -> tuple[LinkList, LinkList]:
    """The links to fit, and those to score."""
    links = sample.links.listed()
    held_out = sample.rng.permutation(len(links)) < HELD_OUT * len(links)
    return links.only(~held_out), links.only(held_out)


def _with_heights(sample: Sample, dimensions: range) -> list[Floats]:
    given, unseen = _hold_out(sample)
    fits = heights.fit_dimensions(given, dimensions, sample.rng)
    return [scores.error_percentiles(unseen, fit) for fit in fits.values()]


def _by_norm(sample: Sample, dimension: int) -> list[float]:
    given, unseen = _hold_out(sample)
    start = classical.embed(given, dimension).points
    shaken = start + sample.rng.normal(0, start.std() / 100, start.shape)
    euclidean = fit_minkowski(given, shaken, 2).points
    return [scores.stress(unseen, fit_minkowski(given, euclidean, p)) for p in NORMS]
