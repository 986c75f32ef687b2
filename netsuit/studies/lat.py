"""What one adjustment term for each host adds to coordinates."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from netsuit.evaluation.claims import USELESS, Holds, is_lower
from netsuit.methods import EMBEDDINGS, least_squares, virtual_landmarks
from netsuit.methods.lat import Adjusted, with_lat, with_sampled_lat
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links, Rows
from netsuit.network.options import PAPER_DIMENSION
from netsuit.numerics import scores
from netsuit.numerics.clusters import medians_by_locality
from netsuit.numerics.models import Coordinates, Model
from netsuit.numerics.sampling import sample_partners
from netsuit.numerics.scores import Errors
from netsuit.studies.context import Arrays, Context, Inapplicable, attempt
from netsuit.studies.sample import (
    METHOD_FAILS,
    NO_CONTRAST,
    Draws,
    Sample,
    against_all_hosts_method,
    against_clusters,
)

PAPER_METHOD = virtual_landmarks.ALL_HOSTS_METHOD
CLAIM_DRAWS, CLAIM_HOSTS = 10, 150


class Stresses(NamedTuple):
    plain: float
    full: float
    sampled: float


@dataclass(frozen=True, eq=False)
class Adjustment:
    """One method as it is, with LAT from all links, and with LAT from a sample."""

    key: str
    label: str
    terms: Floats
    plain: Errors
    full: Errors
    sampled: Errors


@dataclass(frozen=True, eq=False)
class FlatAgainstDeep:
    """The paper's contest of 2-D with LAT against plain 7-D, for one method."""

    label: str
    deep: Errors
    flat_full: Errors
    flat_sampled: Errors
    deep_sampled: Errors


@dataclass(frozen=True, eq=False)
class Lat:
    """`main` is the paper's method, or least squares where that cannot apply.

    `contests` starts with it, and is empty for too few hosts. `flat_is_better` and
    `by_dimension` are for the paper's method alone. `medians` is (2, 2): the errors before and
    after LAT, within and between clusters.
    """

    probes: int
    methods: list[Adjustment]
    main: Adjustment
    contests: list[FlatAgainstDeep]
    flat_is_better: Holds | Inapplicable
    by_dimension: dict[int, Stresses]
    medians: Floats | Inapplicable

    @property
    def arrays(self) -> Arrays:
        terms = {f"lat-terms-{each.key}": each.terms for each in self.methods}
        return terms | {f"lat-score-{each.key}": each.full.array() for each in self.methods}


@dataclass(frozen=True, eq=False)
class _Variants:
    """A fit with and without LAT, each scored when first asked for, unless `stored`."""

    links: Links
    sample: Rows
    fit: Coordinates
    stored: Floats | None

    @cached_property
    def with_full(self) -> Adjusted:
        return with_lat(self.links, self.fit)

    @cached_property
    def with_sampled(self) -> Adjusted:
        return with_sampled_lat(self.sample, self.fit)

    @cached_property
    def plain(self) -> Errors:
        return Errors.of(self.links, self.fit, self.stored)

    @cached_property
    def full(self) -> Errors:
        return Errors.of(self.links, self.with_full)

    @cached_property
    def sampled(self) -> Errors:
        return Errors.of(self.links, self.with_sampled)

    @property
    def stresses(self) -> Stresses:
        """Those that were scored need no further pass."""
        models: dict[str, Model]
        models = {"plain": self.fit, "full": self.with_full, "sampled": self.with_sampled}
        return Stresses(
            *(
                vars(self)[name].stress if name in vars(self) else scores.stress(self.links, model)
                for name, model in models.items()
            )
        )


def compute(context: Context) -> Lat:
    links, scored = context.links, context.links.compact()
    sample = sample_partners(links, context.options.lat_sample, context.rng("lat"))

    def variants(points: Floats, stored: Floats | None = None) -> _Variants:
        return _Variants(scored, sample, Coordinates(points), stored)

    fits = {
        method: variants(context.arrays[name], context.arrays.get(f"score-{method.key}"))
        for method in EMBEDDINGS
        if (name := f"points-{method.key}") in context.arrays
    }
    methods = {}
    for position, (method, fit) in enumerate(fits.items()):
        context.progress(0.6 * position / len(fits), f"Adjusting: {method.label}")
        errors = fit.plain, fit.full, fit.sampled
        methods[method] = Adjustment(method.key, method.label, fit.with_full.terms, *errors)

    context.progress(0.6, "Comparing dimensions")
    main, by_dimension = least_squares.METHOD, {}
    flats = {least_squares.METHOD: variants(context.arrays["map"])}
    if PAPER_METHOD in fits:
        highest = max(2, min(max(PAPER_DIMENSION, context.dimension), context.hosts - 1))
        deepest = fits[main := PAPER_METHOD]
        if highest != context.dimension:
            deepest = variants(virtual_landmarks.fit_dimensions(links, [highest])[highest].points)
        by_dimension = {
            lower: variants(virtual_landmarks.lowered(scored, deepest.fit.points, lower).points)
            for lower in range(2, highest)
        } | {highest: deepest}
        flats = {PAPER_METHOD: by_dimension[2]} | flats

    contests = []
    # Seven dimensions fit fewer hosts trivially.
    for method, flat in flats.items() if context.hosts > PAPER_DIMENSION + 1 else ():
        if context.dimension == PAPER_DIMENSION:
            deep = fits[method]
        elif method is PAPER_METHOD:
            deep = by_dimension[PAPER_DIMENSION]
        else:
            deep = variants(least_squares.embed(links, PAPER_DIMENSION).points)
        contests.append(
            FlatAgainstDeep(method.label, deep.plain, flat.full, flat.sampled, deep.sampled)
        )
    return Lat(
        probes=sample.rtt.shape[1],
        methods=list(methods.values()),
        main=methods[main],
        contests=contests,
        flat_is_better=_flat_is_better(context, by_dimension),
        by_dimension={dimension: fit.stresses for dimension, fit in by_dimension.items()},
        medians=against_clusters(context) or _medians(fits[main], context.clusters.labels),
    )


def _flat_is_better(context: Context, fits: dict[int, _Variants]) -> Holds | Inapplicable:
    """The paper's Fig. 16: the 90th percentile in 2-D with sampled LAT, against plain 7-D."""
    if obstacle := against_all_hosts_method(context.links):
        return obstacle
    if PAPER_DIMENSION not in fits:
        return Inapplicable("the paper's method could not be fitted")
    draws = attempt(Draws.of, context, CLAIM_DRAWS, CLAIM_HOSTS, "lat")
    if isinstance(draws, Inapplicable):
        return draws

    def p90s(sample: Sample) -> list[float]:
        flat, deep = (Coordinates(fits[d].fit.points[sample.hosts]) for d in (2, PAPER_DIMENSION))
        probed = sample_partners(sample.links, context.options.lat_sample, sample.rng)
        models = with_sampled_lat(probed, flat), deep
        return [scores.error_percentiles(sample.links, model)[90] for model in models]

    runs = np.transpose([p90s(sample) for sample in draws.samples])
    return is_lower(runs[0], runs[1]) if np.median(runs, axis=1).min() < USELESS else METHOD_FAILS


def _medians(variants: _Variants, labels: Ints) -> Floats | Inapplicable:
    links, models = variants.links, (variants.fit, variants.with_full)
    errors = (scores.pair_errors(links, model) for model in models)
    medians = np.array([medians_by_locality(links, each, labels) for each in errors])
    return NO_CONTRAST if np.isnan(medians).any() else medians
