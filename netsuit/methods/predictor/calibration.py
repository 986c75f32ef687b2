"""Scale the blender's intervals so that they hold 80% of each kind of pair, near and far.

This is conformal prediction within classes. A class with few examples leans on the wider class
that it belongs to.
"""

from typing import NamedTuple

import numpy as np

from netsuit.methods.predictor.blender import (
    MIN_EXAMPLES,
    Blend,
    Blender,
    Examples,
    Features,
    train_blender,
)
from netsuit.methods.predictor.perceptron import COVERAGE, MAX_MARGIN
from netsuit.network.arrays import Floats, Ints
from netsuit.numerics.parallel import in_parallel

KINDS = 12
# Estimates are near, middling or far by these shares of the median RTT.
BAND_EDGES = np.log([0.15, 0.5])
BANDS = len(BAND_EDGES) + 1
FOLDS = 3
# The wider class counts for as much as this many examples.
PRIOR_EXAMPLES = 40
MIN_STRETCH = 0.01


class Calibrated(NamedTuple):
    blender: Blender
    stretches: Floats  # (KINDS, BANDS): factors on the margins

    def blend(self, features: Features) -> Blend:
        estimate, *margins = self.blender.blend(features)
        stretch = self.stretches[features.kinds, np.digitize(estimate, BAND_EDGES)]
        return Blend(estimate, *np.minimum(stretch * margins, MAX_MARGIN))


def train_calibrated(examples: Examples, cross_fit: bool, rng: np.random.Generator) -> Calibrated:
    """With `cross_fit`, each group of examples is scored by a blender that was not trained on it.

    That matters where groups are few, as a blender then overfits them.
    """
    stretches = np.ones((KINDS, BANDS), np.float32)
    if len(examples.log_rtt) < MIN_EXAMPLES:
        return Calibrated(train_blender(examples, rng), stretches)
    _, groups = np.unique(examples.groups, return_inverse=True)
    folds = [groups % FOLDS == fold for fold in range(FOLDS)] if cross_fit else []
    training = [examples, *(examples.only(~fold) for fold in folds)]
    blender, *fold_blenders = in_parallel(
        lambda job: train_blender(*job), zip(training, rng.spawn(len(training)), strict=True)
    )
    fitted = np.array(blender.blend(examples.features))
    judged = fitted.copy()  # (3, examples), as in a Blend
    for fold, fold_blender in zip(folds, fold_blenders, strict=True):
        judged[:, fold] = fold_blender.blend(examples.features.only(fold))
    # The final blender has learnt more, so its margins are narrower. Give these the same scale.
    bands = np.digitize(judged[0], BAND_EDGES)
    for band in np.unique(bands):
        ratios = fitted[1:, bands == band] / judged[1:, bands == band]
        judged[1:, bands == band] *= np.exp(np.log(ratios).mean())
    stretches[:] = _stretches(Blend(*judged), examples.log_rtt, examples.features.kinds)
    return Calibrated(blender, stretches)


def _stretches(blend: Blend, log_rtt: Floats, kinds: Ints) -> Floats:
    errors, bands = blend.estimate - log_rtt, np.digitize(blend.estimate, BAND_EDGES)
    # The factor on its margins with which each interval would just reach the truth.
    needed = np.maximum(errors / blend.below, -errors / blend.above)
    log_needed = np.log(np.maximum(needed, MIN_STRETCH))

    def shrunk(scores: Floats, prior: float) -> float:
        own = np.quantile(scores, COVERAGE) if len(scores) else prior
        return float(prior + (own - prior) * len(scores) / (len(scores) + PRIOR_EXAMPLES))

    overall, table = float(np.quantile(log_needed, COVERAGE)), np.empty((KINDS, BANDS))
    for kind in range(KINDS):
        scores, own_bands = log_needed[kinds == kind], bands[kinds == kind]
        of_kind = shrunk(scores, overall)
        table[kind] = [shrunk(scores[own_bands == band], of_kind) for band in range(BANDS)]
    return np.exp(table)
