"""A small neural network that weighs a pair's candidates, and says how far off the result may be.

Its estimate is a weighted mean of the candidates plus a small shift, so it cannot stray far from
them however few examples it has. It sees each pair from both ends, and averages the two answers.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from netsuit.matrix import Floats
from netsuit.methods.predictor.evidence import Clues

COVERAGE = 0.8
HIDDEN = (64, 32)
# The outputs: a shift, the logarithms of the margins below and above, then a score a candidate.
SHIFT, MARGINS, SCORES = 0, slice(1, 3), slice(3, None)
SHIFT_SCALE = 0.1
# The loss is log(1 + |error| / OUTLIER), rounded below SMOOTHING, on errors in log RTT.
OUTLIER, SMOOTHING = 0.25, 0.01
MARGIN_WEIGHT = 0.02
PRIOR_POWER = 4
EPOCHS, BATCH, MIN_STEPS, MAX_STEPS = 8, 384, 40, 1000
RATE, WARM_UP_STEPS, WEIGHT_DECAY = 0.007, 20, 0.2
# With too few examples to judge by, the interval reaches from half the estimate to double.
MIN_EXAMPLES, BLIND_MARGIN = 8, float(np.log(2))
MAX_MARGIN = float(np.log(100))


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
        widths = self.margin_scale * np.exp(np.minimum((margins[0] + margins[1]) / 2, 20))
        return clues.consensus + (offsets[0] + offsets[1]) / 2, np.minimum(widths, MAX_MARGIN)

    def views(self, clues: Clues) -> list[tuple[Floats, Floats]]:
        """Candidates and standardised features, as seen from each end."""
        return [
            (candidates, np.arcsinh((features - self.centres) / self.scales))
            for candidates, features in _from_both_ends(clues)
        ]


def train_blender(clues: Clues, log_rtt: Floats, rng: np.random.Generator) -> Blender:
    """Learn from pairs whose RTTs had no part in their clues."""
    candidates, features = map(np.hstack, zip(*_from_both_ends(clues), strict=True))
    sizes = len(features), *HIDDEN, SCORES.start + len(candidates)
    layers = [_new_layer(inputs, outputs, rng) for inputs, outputs in pairwise(sizes)]
    layers[-1][:] = 0
    if len(log_rtt) < MIN_EXAMPLES:
        layers[-1][SCORES.start + 3 :, -1] = -np.inf
        return Blender(np.zeros(1, np.float32), np.ones(1, np.float32), layers, BLIND_MARGIN)

    targets = np.tile(log_rtt - clues.consensus, 2).astype(np.float32)
    sample = rng.permutation(len(targets))[:4000]
    # Training starts from weights that favour the candidates with the smallest errors.
    errors = np.minimum(np.abs(candidates[:, sample] - targets[sample]), 1).mean(axis=1) + 1e-4
    layers[-1][SCORES, -1] = -PRIOR_POWER * np.log(errors / errors.min())
    centres = np.median(features[:, sample], axis=1, keepdims=True)
    scales = np.quantile(np.abs(features[:, sample] - centres), 0.75, axis=1, keepdims=True)
    blender = Blender(centres, scales.astype(np.float32) + 1e-3, layers, 1.5 * float(errors.min()))
    features = np.hstack([features for _, features in blender.views(clues)])
    _train(blender, features, candidates, targets, rng)
    return _calibrated(blender, clues, log_rtt)


def _from_both_ends(clues: Clues) -> list[tuple[Floats, Floats]]:
    views = []
    for order in (0, 1, 2), (0, 2, 1):
        features = np.vstack(
            [parts[end] for parts in (clues.candidates, clues.hints) for end in order]
        )
        views.append((features[: sum(map(len, clues.candidates))], features))
    return views


def _calibrated(blender: Blender, clues: Clues, log_rtt: Floats) -> Blender:
    estimates, (below, above) = blender.blend(clues)
    needed = np.maximum((estimates - log_rtt) / below, (log_rtt - estimates) / above)
    stretch = max(float(np.quantile(needed, COVERAGE)), 0.01)
    return replace(blender, margin_scale=blender.margin_scale * stretch)


def _new_layer(inputs: int, outputs: int, rng: np.random.Generator) -> Floats:
    weights = rng.normal(0, inputs**-0.5, (outputs, inputs))
    return np.pad(weights, [(0, 0), (0, 1)]).astype(np.float32)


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


def gradients(
    blender: Blender, features: Floats, candidates: Floats, targets: Floats
) -> list[Floats]:
    """Of the loss on the estimate plus a quantile loss on the margins, for each layer."""
    *inputs, outputs = _forward(blender.layers, features)
    estimates, means, weights = _mix(outputs, candidates)
    errors = estimates - targets
    sizes = np.sqrt(errors**2 + SMOOTHING**2)
    pull = errors / (sizes * (1 + sizes / OUTLIER))
    margins = blender.margin_scale * np.exp(np.minimum(outputs[MARGINS], 20))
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
        batch = examples[order.take(np.arange(BATCH) + step * BATCH, mode="wrap")].T
        batch = np.ascontiguousarray(batch)
        slopes = gradients(blender, batch[: len(features)], batch[len(features) : -1], batch[-1])
        rate = RATE * min(1, step / WARM_UP_STEPS) * (1 - step / steps)
        for layer, slope, mean, square in zip(blender.layers, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            layer[:, :-1] *= 1 - rate * WEIGHT_DECAY
            layer -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
