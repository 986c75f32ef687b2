"""What a few more probes gain in the search for each host's nearest neighbour."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from netsuit.evaluation.splits import Split
from netsuit.methods import planning
from netsuit.network.arrays import Floats, Ints
from netsuit.network.plans import FURTHER_PROBES
from netsuit.numerics.models import HasIntervals, Model

# With fewer unseen partners for each probe, any choice of probes would find the nearest.
CANDIDATES_PER_PROBE = 3


class Loss(NamedTuple):
    """Over hosts, the ms by which the fastest partner that each knows exceeds its true nearest."""

    mean: float
    p90: float


class Probing(NamedTuple):
    """With no more probes, with those that coordinates put nearest, and with the plan's."""

    before: Loss
    by_coordinates: Loss
    by_plan: Loss


def try_probing(
    splits: Sequence[Split], coordinates: Sequence[Model], predictors: Sequence[HasIntervals]
) -> Probing | None:
    """The means over the draws. None if hosts have too few unseen partners."""
    first = splits[0]
    if np.median(first.unseen.degrees[first.tested]) < CANDIDATES_PER_PROBE * FURTHER_PROBES:
        return None
    losses = np.mean([*map(_losses, splits, coordinates, predictors, strict=True)], axis=0)
    return Probing(*(Loss(*each) for each in losses.tolist()))


def _losses(split: Split, coordinates: Model, predictor: HasIntervals) -> list[Loss]:
    probed, unseen = split.probed, split.unseen
    known = planning.fastest_rtts(probed)
    nearest = np.minimum(known, planning.fastest_rtts(unseen))
    scored = split.tested & np.isfinite(known)

    def after(source: Ints, target: Ints) -> Loss:
        fastest: Floats = known.copy()
        for end in source, target:
            np.minimum.at(fastest, end, unseen.between(source, target))
        lost = fastest[scored] - nearest[scored]
        return Loss(float(lost.mean()), float(np.quantile(lost, 0.9)))

    owners, partners = unseen.owners, unseen.partners
    order = np.lexsort((coordinates.pairs(owners, partners.hosts), owners))
    top = order[np.arange(len(order)) - partners.starts[owners] < FURTHER_PROBES]
    rng = np.random.default_rng(split.settings.seed)
    plan = planning.for_nearest(
        probed,
        predictor,
        np.ones(probed.hosts, bool),
        FURTHER_PROBES,
        rng,
        lambda *ends: unseen.between(*ends) > 0,
    )
    return [after(top[:0], top[:0]), after(owners[top], partners.hosts[top]), after(*plan)]
