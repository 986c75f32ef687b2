"""How fast estimates go stale: models are fitted to early snapshots, and tested on later ones."""

from dataclasses import dataclass

import numpy as np

from netsuit.evaluation.splits import Split
from netsuit.methods import predictor, vivaldi
from netsuit.methods.method import Method
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList
from netsuit.network.series import Series
from netsuit.numerics.models import Model
from netsuit.numerics.sampling import sample_network
from netsuit.numerics.scores import error_percentiles
from netsuit.studies.context import Context

METHODS: tuple[Method[Model], ...] = (vivaldi.METHOD, predictor.METHOD)
PAIRS, MIN_TESTED_PAIRS = 40_000, 20
# Where in the series the fits are made, and how many ages are tested.
FITS, AGES = (0, 1 / 4, 1 / 2), 16
# Estimates are stale once the error of their worst tenth has grown by this much, and by a point.
STALE_RATIO, STALE_POINTS = 1.25, 0.01


@dataclass(frozen=True, eq=False)
class Ageing:
    """The median and the 90th percentile of a method's relative errors, at each age."""

    label: str
    typical: Floats
    worst_tenth: Floats

    @property
    def stale_from(self) -> int | None:
        """The position of the age from which it is mostly stale. One bad snapshot is no trend."""
        fresh = self.worst_tenth[0]
        stale = self.worst_tenth > max(STALE_RATIO * fresh, fresh + STALE_POINTS)
        return next((int(at) for at in np.flatnonzero(stale) if stale[at:].mean() > 0.5), None)


@dataclass(frozen=True, eq=False)
class Staleness:
    """`ages` are in snapshots, and start with 0. There are no `methods` if none could be tested."""

    series: Series
    hosts: int
    ages: Ints
    methods: list[Ageing]


def compute(context: Context) -> Staleness:
    series, rng, probes = context.network.series, context.rng("staleness"), context.options.probes
    assert series
    hosts = sample_network(context.links, PAIRS, rng, 3 * probes)
    ages = np.unique(np.r_[0, np.geomspace(1, len(series) - 1, AGES).round().astype(int)])
    starts = np.unique([int(share * (len(series) - 1)) for share in FITS])
    # (fits, methods, ages, median and 90th percentile)
    errors = np.full((len(starts), len(METHODS), len(ages), 2), np.nan)
    for fit, start in enumerate(starts):
        context.progress(fit / len(starts), f"Fitting to snapshot {start + 1}")
        later = [series.links(at).among(hosts) for at in start + ages if at < len(series)]
        if len(later[0]) >= MIN_TESTED_PAIRS:
            split = Split.draw(later[0], probes, context.options.dimension_for(len(hosts)), rng)
            errors[fit, :, : len(later)] = _errors(split, later)

    errors = errors[np.isfinite(errors[:, :, 0]).all(axis=(1, 2))]
    tested = np.isfinite(errors).all(axis=(1, 3)).any(axis=0)
    if np.count_nonzero(tested) < 2:
        return Staleness(series, len(hosts), ages[:0], [])
    # Only the early fits reach the greater ages, so each is held against its own fresh error.
    fresh = errors[:, :, :1]
    by_age = fresh.mean(axis=0) + np.nanmean((errors - fresh)[:, :, tested], axis=0)
    methods = [Ageing(m.label, *each.T) for m, each in zip(METHODS, by_age, strict=True)]
    return Staleness(series, len(hosts), ages[tested], methods)


def _errors(split: Split, snapshots: list[LinkList]) -> Floats:
    """(methods, snapshots, 2), on the pairs that the fits did not see."""
    probed, errors = split.probed, np.full((len(METHODS), len(snapshots), 2), np.nan)
    models = [method.fit(probed, split.settings) for method in METHODS]
    for number, links in enumerate(snapshots):
        ends = links.first, links.second
        unseen = links.only(np.isnan(probed.between(*ends)) & probed.joins(*ends))
        if len(unseen) >= MIN_TESTED_PAIRS:
            errors[:, number] = [error_percentiles(unseen, model)[[50, 90]] for model in models]
    return errors
