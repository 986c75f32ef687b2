"""Do more dimensions, other norms or more probes help? (Suitability paper, 4.2 and 5.2.)"""

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from netsuit.evaluation.claims import NEGLIGIBLE, USELESS, WORTHWHILE, Holds, is_lower
from netsuit.evaluation.landmark_draws import fit_draws, unseen_errors
from netsuit.methods import gnp, least_squares, virtual_landmarks
from netsuit.methods.landmarks import random_landmarks
from netsuit.methods.lat import with_lat, with_sampled_lat
from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links, Rows
from netsuit.numerics import scores
from netsuit.numerics.minkowski import fit_minkowski
from netsuit.numerics.models import Coordinates
from netsuit.numerics.sampling import sample_partners
from netsuit.studies.context import Context, Inapplicable, attempt
from netsuit.studies.sample import Sample

METHOD_LABEL = virtual_landmarks.ALL_HOSTS_METHOD.label
MIN_HOSTS, PAIRS, MAX_DIMENSION = 9, 300_000, 10
LANDMARK_DRAWS = 3
GOOD_ERROR = 0.15
NORMS, NORM_PAIRS, HELD_OUT, MIN_HELD_OUT = (0.5, 1, 1.5, 2, 3, 4), 11_000, 0.2, 50
SAMPLE_SIZES, SAMPLE_DRAWS, CLOSE_STRESS = (1, 2, 3, 5, 10, 20, 50, 100), 5, 0.05


@dataclass(frozen=True, eq=False)
class ByDimension:
    """Percentiles of relative error in each dimension."""

    errors: dict[int, Floats]

    @property
    def enough(self) -> int:
        """The first dimension that no higher one clearly beats, on median and p90 together."""
        typical = {d: np.sqrt(each[50] * each[90]) for d, each in self.errors.items()}
        best = min(typical.values())
        return min(d for d, e in typical.items() if e * (1 - WORTHWHILE) <= best + NEGLIGIBLE)

    @property
    def advice(self) -> int | None:
        return self.enough if self.errors[self.enough][90] < USELESS else None


@dataclass(frozen=True, eq=False)
class GoodShares:
    """The share of good estimates in each dimension, overall and for each pair of clusters."""

    within: Floats
    between: Floats
    by_clusters: dict[tuple[int, int], Floats]

    @property
    def holds(self) -> Holds:
        return is_lower(self.within[1:].mean(), self.between[1:].mean())


@dataclass(frozen=True, eq=False)
class Norms:
    """Stress on unseen pairs, by the p of the norm."""

    sample: Sample
    dimension: int
    stress: dict[float, float]

    @property
    def best_other(self) -> float:
        return min((p for p in self.stress if p != 2), key=self.stress.__getitem__)

    @property
    def holds(self) -> Holds:
        return self.stress[self.best_other] + NEGLIGIBLE >= self.stress[2] * (1 - WORTHWHILE)


@dataclass(frozen=True, eq=False)
class LatSamples:
    """`stress` is (sizes, draws) for sampled LAT, beside that with no LAT and with full LAT."""

    sizes: list[int]
    stress: Floats
    plain: float
    full: float

    @property
    def _close(self) -> list[int]:
        close = self.stress.mean(axis=1) <= self.full * (1 + CLOSE_STRESS) + 1e-6
        return [size for size, is_close in zip(self.sizes, close, strict=True) if is_close]

    @property
    def enough(self) -> int | None:
        return min(self._close, default=None)

    @property
    def holds(self) -> Holds:
        return 10 in self._close if self.sizes[-1] > 10 else None


@dataclass(frozen=True, eq=False)
class Dimensions:
    """`paper` is the paper's method on pairs that it saw, and `unseen` is GNP, if it applies."""

    sample: Sample
    paper: ByDimension
    unseen: ByDimension | None
    landmarks: int
    good_shares: GoodShares | None
    norms: Norms | Inapplicable
    lat_samples: LatSamples

    @property
    def holds(self) -> Holds:
        needed = self.paper.advice
        return needed <= 4 if needed and max(self.paper.errors) >= 6 else None


def compute(context: Context) -> Dimensions | Inapplicable:
    return attempt(_compare, context)


def _compare(context: Context) -> Dimensions:
    if context.hosts < MIN_HOSTS:
        raise NotApplicableError(f"it needs at least {MIN_HOSTS} hosts")
    sample = Sample.of(context, PAIRS, "dimensions")
    links, dimensions = sample.links, range(1, min(MAX_DIMENSION, len(sample) // 2) + 1)
    context.progress(0, "Fitting each dimension")
    fits = virtual_landmarks.fit_dimensions(links, dimensions)
    landmarks = context.options.landmarks_for(len(sample))
    unseen = _by_gnp(context, links, landmarks, dimensions)
    context.progress(0.5, "Trying other norms")
    return Dimensions(
        sample=sample,
        paper=ByDimension({d: scores.error_percentiles(links, fit) for d, fit in fits.items()}),
        unseen=unseen,
        landmarks=landmarks,
        good_shares=_good_shares(links, fits, context.clusters.labels[sample.hosts]),
        norms=attempt(_norms, context),
        lat_samples=_lat_samples(context, links, fits[min(context.dimension, max(fits))]),
    )


def _by_gnp(context: Context, links: Links, count: int, dimensions: range) -> ByDimension | None:
    rng, errors = context.rng("dimension landmarks"), {}
    draws = [random_landmarks(links.degrees, count, rng) for _ in range(LANDMARK_DRAWS)]
    with suppress(NotApplicableError):
        for dimension in dimensions:
            fits = fit_draws(links, gnp.METHOD, draws, dimension, context.options.seed)
            errors[dimension] = np.median(unseen_errors(links, fits, draws), axis=0)
        if not np.isnan(list(errors.values())).any():
            return ByDimension(errors)
    return None


def _good_shares(links: Links, fits: dict[int, Coordinates], labels: Ints) -> GoodShares | None:
    member = (labels[:, None] == np.arange(labels.max() + 1)).astype(np.float32)

    def counts(fit: Coordinates) -> list[Floats]:
        """(clusters, clusters) twice: the good estimates, and all."""
        errors = scores.error_layer(links, fit)
        return [member.T @ (errors < limit) @ member for limit in (GOOD_ERROR, np.inf)]

    good, (total, *_) = np.swapaxes([counts(fit) for fit in fits.values()], 0, 1)
    same = np.eye(len(total), dtype=bool)
    if not (total[same].sum() and total[~same].sum()):
        return None
    within, between = (good[:, where].sum(axis=1) / total[where].sum() for where in (same, ~same))
    pairs = combinations_with_replacement(range(len(total)), 2)
    by_clusters = {(a, b): good[:, a, b] / total[a, b] for a, b in pairs if total[a, b]}
    return GoodShares(within, between, by_clusters)


def _norms(context: Context) -> Norms:
    sample = Sample.of(context, NORM_PAIRS, "norms")
    links = sample.links.listed()
    held_out = context.rng("norms held out").random(len(links)) < HELD_OUT
    given, unseen = links.only(~held_out), links.only(held_out)
    if len(unseen) < MIN_HELD_OUT:
        raise NotApplicableError("too few pairs can be held out")
    start = least_squares.embed(given, min(context.dimension, len(sample) - 1)).points
    stress = {p: scores.stress(unseen, fit_minkowski(given, start, p)) for p in NORMS}
    return Norms(sample, start.shape[1], stress)


def _lat_samples(context: Context, links: Links, plain: Coordinates) -> LatSamples:
    rng = context.rng("lat sizes")
    sizes = sorted({min(size, int(links.degrees.max())) for size in SAMPLE_SIZES})
    draws = [sample_partners(links, sizes[-1], rng) for _ in range(SAMPLE_DRAWS)]

    def stress(draw: Rows, size: int) -> float:
        return scores.stress(links, with_sampled_lat(draw.first_columns(size), plain))

    runs = np.array([[stress(draw, size) for draw in draws] for size in sizes])
    return LatSamples(
        sizes, runs, *(scores.stress(links, m) for m in (plain, with_lat(links, plain)))
    )
