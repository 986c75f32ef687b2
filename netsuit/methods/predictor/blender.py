"""A small neural network that weighs a pair's candidates, and says how far off the result may be.

Its estimate is a weighted mean of the candidates plus a small shift, so it cannot stray far from
them however few examples it has. It sees each pair from both ends, and averages the two answers.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from netsuit.methods.predictor.ensembles import MODELS
from netsuit.methods.predictor.evidence import Clues
from netsuit.network.arrays import Floats

COVERAGE = 0.8
HIDDEN = (64, 32)
# The outputs: a shift, the logarithms of the margins below and above, then a score a candidate.
SHIFT, MARGINS, SCORES = 0, slice(1, 3), slice(3, None)
SHIFT_SCALE = 0.1
# The loss is log(1 + |error| / OUTLIER), rounded below SMOOTHING, on errors in log RTT.
OUTLIER, SMOOTHING = 0.25, 0.01
MARGIN_WEIGHT = 0.02
# Errors and spreads are taken to be at least this, as exact data would make them zero.
FINEST = 1e-3
PRIOR_POWER = 4
EPOCHS, BATCH, MIN_STEPS, MAX_STEPS = 8, 384, 40, 1000
RATE, WARM_UP_STEPS, WEIGHT_DECAY = 0.007, 20, 0.2
MIN_EXAMPLES, AMPLE_EXAMPLES, CALIBRATION_FOLDS = 8, 4000, 4
# With too few examples to judge by, the interval reaches from half the estimate to double.
BLIND_MARGIN, MAX_MARGIN, MIN_STRETCH = math.log(2), math.log(100), 0.01


@dataclass(frozen=True, eq=False)
class Blender:
    """`layers` are weight matrices whose last column is the bias. Arrays have a column a pair."""

    centres: Floats
    scales: Floats
    layers: list[Floats]
    margin_scale: float

    def blend(self, clues: Clues) -> tuple[Floats, Floats]:
        """The logarithm of each estimate, and its margins below and above."""
        offsets, margins = [], []
        for candidates, features in self.views(clues):
            outputs = _forward(self.layers, features)[-1]
            offsets.append(_mix(outputs, candidates)[0])
            margins.append(outputs[MARGINS])
        return clues.consensus + np.mean(offsets, axis=0), self.margins(np.mean(margins, axis=0))

    def margins(self, outputs: Floats) -> Floats:
        return np.exp(np.minimum(outputs + math.log(self.margin_scale), math.log(MAX_MARGIN)))

    def stretches(self, clues: Clues, log_rtt: Floats) -> Floats:
        """The factor on its margins that each interval needs to reach the truth."""
        estimates, (below, above) = self.blend(clues)
        return np.maximum((estimates - log_rtt) / below, (log_rtt - estimates) / above)

    def views(self, clues: Clues) -> list[tuple[Floats, Floats]]:
        """Candidates and standardised features, as seen from each end."""
        return [
            (candidates, np.arcsinh((features - self.centres) / self.scales))
            for candidates, features in _from_both_ends(clues)
        ]


def train_blender(clues: Clues, log_rtt: Floats, rng: np.random.Generator) -> Blender:
    """Learn from pairs whose RTTs had no part in their clues, and calibrate the interval."""
    if len(log_rtt) < MIN_EXAMPLES:
        return _untrained(clues, rng)
    blender = _trained(clues, log_rtt, rng)
    if len(log_rtt) >= AMPLE_EXAMPLES:
        stretches = blender.stretches(clues, log_rtt)
    else:
        # A few examples can be learnt by heart, so judge by blenders that did not see them.
        folds = np.arange(len(log_rtt)) * CALIBRATION_FOLDS // len(log_rtt)
        stretches = np.empty(len(log_rtt))
        for unseen in folds == np.arange(CALIBRATION_FOLDS)[:, None]:
            stand_in = _trained(clues.only(~unseen), log_rtt[~unseen], rng)
            stretches[unseen] = stand_in.stretches(clues.only(unseen), log_rtt[unseen])
    stretch = max(float(np.quantile(stretches, COVERAGE)), MIN_STRETCH)
    return replace(blender, margin_scale=blender.margin_scale * stretch)


def _untrained(clues: Clues, rng: np.random.Generator) -> Blender:
    """Takes the plain mean of the models."""
    candidates, features = _from_both_ends(clues)[0]
    scores = np.where(np.arange(len(candidates)) < MODELS, 0, -np.inf)
    layers = _new_layers(len(features), scores, rng)
    return Blender(np.zeros(1, np.float32), np.ones(1, np.float32), layers, BLIND_MARGIN)


def _trained(clues: Clues, log_rtt: Floats, rng: np.random.Generator) -> Blender:
    targets = log_rtt - clues.consensus
    sample = rng.permutation(len(targets))[:AMPLE_EXAMPLES]
    candidates, features = map(np.hstack, zip(*_from_both_ends(clues.only(sample)), strict=True))
    centres = np.median(features, axis=1, keepdims=True)
    scales = np.quantile(np.abs(features - centres), 0.75, axis=1, keepdims=True) + FINEST
    # Training starts from weights that favour the candidates with the smallest errors.
    errors = np.minimum(np.abs(candidates - np.tile(targets[sample], 2)), 1).mean(axis=1) + FINEST
    layers = _new_layers(len(features), -PRIOR_POWER * np.log(errors), rng)
    blender = Blender(centres, scales.astype(np.float32), layers, float(errors.min()))
    candidates, features = map(np.hstack, zip(*blender.views(clues), strict=True))
    _train(blender, features, candidates, np.tile(targets, 2), rng)
    return blender


def _from_both_ends(clues: Clues) -> list[tuple[Floats, Floats]]:
    """The candidates and all features, with one end first and then with the other."""
    views = []
    for order in (0, 1, 2), (0, 2, 1):
        parts = [kind[end] for kind in (clues.candidates, clues.hints) for end in order]
        features = np.vstack(parts)
        views.append((features[: sum(map(len, clues.candidates))], features))
    return views


def _new_layers(features: int, scores: Floats, rng: np.random.Generator) -> list[Floats]:
    """A network that gives these scores to the candidates of any pair."""
    hidden = [
        np.pad(rng.normal(0, inputs**-0.5, (outputs, inputs)), [(0, 0), (0, 1)])
        for inputs, outputs in pairwise((features, *HIDDEN))
    ]
    last = np.zeros((SCORES.start + len(scores), HIDDEN[-1] + 1))
    last[SCORES, -1] = scores
    return [layer.astype(np.float32) for layer in (*hidden, last)]


def _forward(layers: list[Floats], features: Floats) -> list[Floats]:
    """The input of each layer, then the outputs."""
    values = [features]
    for layer in layers:
        sums = layer[:, :-1] @ values[-1]
        sums += layer[:, -1:]
        values.append(sums if layer is layers[-1] else np.maximum(sums, 0, out=sums))
    return values


def _mix(outputs: Floats, candidates: Floats) -> tuple[Floats, Floats, Floats]:
    """The estimate, the weighted mean in it, and the weights."""
    weights = np.exp(outputs[SCORES] - outputs[SCORES].max(axis=0))
    weights /= weights.sum(axis=0)
    mean = np.einsum("cp,cp->p", weights, candidates)
    return mean + SHIFT_SCALE * outputs[SHIFT], mean, weights


def _gradients(
    blender: Blender, features: Floats, candidates: Floats, targets: Floats
) -> list[Floats]:
    """Of the loss on the estimate plus a quantile loss on the margins, for each layer."""
    *inputs, outputs = _forward(blender.layers, features)
    estimates, means, weights = _mix(outputs, candidates)
    errors = estimates - targets
    sizes = np.sqrt(errors**2 + SMOOTHING**2)
    pull = errors / (sizes * (1 + sizes / OUTLIER))
    margins = blender.margins(outputs[MARGINS])
    outside = np.array([errors, -errors]) > margins

    slopes = np.empty_like(outputs)
    slopes[SHIFT] = SHIFT_SCALE * pull
    slopes[MARGINS] = MARGIN_WEIGHT * ((1 - COVERAGE) / 2 - outside)
    slopes[SCORES] = pull * weights * (candidates - means)
    found = []
    for layer, values in zip(blender.layers[::-1], inputs[::-1], strict=True):
        found.append(np.column_stack([slopes @ values.T, slopes.sum(axis=1)]))
        if values is not features:
            slopes = (layer[:, :-1].T @ slopes) * (values > 0)
    return found[::-1]


def _train(
    blender: Blender,
    features: Floats,
    candidates: Floats,
    targets: Floats,
    rng: np.random.Generator,
) -> None:
    """AdamW, with a rate that rises briefly and then falls to zero."""
    order = rng.permutation(len(targets))
    examples = np.ascontiguousarray(np.vstack([features, candidates, targets]).T)
    steps = int(np.clip(EPOCHS * len(targets) // BATCH, MIN_STEPS, MAX_STEPS))
    means, squares = ([np.zeros_like(layer) for layer in blender.layers] for _ in range(2))
    for step in range(1, steps + 1):
        batch = examples[order[(np.arange(BATCH) + step * BATCH) % len(order)]].T.copy()
        slopes = _gradients(blender, batch[: len(features)], batch[len(features) : -1], batch[-1])
        rate = RATE * min(1, step / WARM_UP_STEPS) * (1 - step / steps)
        for layer, slope, mean, square in zip(blender.layers, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            layer[:, :-1] *= 1 - rate * WEIGHT_DECAY
            layer -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
