"""A small neural network that weighs a pair's candidates, and says how far off the result may be.

Its estimate is a weighted mean of the candidates plus a small shift, so it cannot stray far from
them however few examples it has. Everything here is in log RTT, with a column for each pair.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.numerics.parallel import kernel

COVERAGE = 0.8
HIDDEN_UNITS = (64, 32)
# The outputs: a shift, the logarithms of the margins below and above, then a score a candidate.
SHIFT, MARGINS, SCORES = 0, slice(1, 3), slice(3, None)
SHIFT_SCALE, MAX_MARGIN = 0.1, math.log(100)
# The loss is log(1 + |error| / OUTLIER), rounded below SMOOTHING, plus a quantile loss.
OUTLIER, SMOOTHING, QUANTILE_WEIGHT = 0.25, 0.01, 0.02
# Errors and spreads are taken to be at least this, as exact data would make them zero.
FINEST = 1e-3
# Added to features that may be zero, ahead of the logarithm.
LOG_FLOOR = 0.003
# At the start, a candidate's weight is its mean error to the minus this.
PRIOR_POWER = 4
SCALING_SAMPLE = 1000
EPOCHS, BATCH, MIN_STEPS, MAX_STEPS = 6, 384, 40, 1000
RATE, WARM_UP_STEPS, WEIGHT_DECAY = 0.012, 20, 0.6
# With too few examples, the estimate is the baseline, and the interval half of it to double.
MIN_EXAMPLES, BLIND_MARGIN = 8, math.log(2)


class Features(NamedTuple):
    """The blender's input. It answers for each view of a pair, and averages the answers."""

    baseline: Floats  # (pairs,): a first estimate
    inputs: (
        Floats  # (inputs, pairs): other estimates less the baseline, then signs of which to trust
    )
    kinds: Ints  # (pairs,): intervals are calibrated for each kind
    candidates: int  # How many of the inputs are such estimates.
    views: Ints  # (views, inputs): the order of the inputs in each

    @classmethod
    def of(
        cls,
        baseline: Floats,
        candidates: list[Floats],
        context: list[Floats],
        kinds: Ints,
        views: Ints | None = None,
    ) -> Features:
        """From rows, or blocks of rows, that are not yet logarithms."""
        baseline, count = (
            baseline.astype(np.float32),
            sum(len(np.atleast_2d(x)) for x in candidates),
        )
        inputs = np.vstack(candidates + context, dtype=np.float32)
        inputs[:count] /= baseline
        inputs[count:] += LOG_FLOOR
        views = np.arange(len(inputs))[None] if views is None else views
        return cls(np.log(baseline), np.log(inputs, out=inputs), kinds, count, views)

    def only(self, pairs: Bools | Ints) -> Features:
        return self._replace(
            baseline=self.baseline[pairs], inputs=self.inputs[:, pairs], kinds=self.kinds[pairs]
        )

    def in_each_view(self, rows: Floats) -> Floats:
        """`rows` stand for the first so many inputs. The views come side by side."""
        return np.hstack([rows[view[: len(rows)]] for view in self.views])


class Examples(NamedTuple):
    """Measured pairs whose RTTs had no part in their features.

    Examples of one group, such as those of one link, are not independent of each other.
    """

    features: Features
    log_rtt: Floats  # (pairs,)
    groups: Ints  # (pairs,)

    @classmethod
    def joined(cls, parts: Sequence[Examples]) -> Examples:
        features, log_rtt, groups = zip(*parts, strict=True)
        baseline, inputs, kinds, *_ = zip(*features, strict=True)
        joined = features[0]._replace(
            baseline=np.hstack(baseline), inputs=np.hstack(inputs), kinds=np.hstack(kinds)
        )
        return cls(joined, np.hstack(log_rtt), np.hstack(groups))

    def only(self, pairs: Bools | Ints) -> Examples:
        return Examples(self.features.only(pairs), self.log_rtt[pairs], self.groups[pairs])


class Blend(NamedTuple):
    """The interval runs from `estimate - below` to `estimate + above`. Each is (pairs,)."""

    estimate: Floats
    below: Floats
    above: Floats


class Layers(NamedTuple):
    """Weights, as (outputs, inputs + 1). The last column is the bias."""

    first: Floats
    second: Floats
    output: Floats


class Blender(NamedTuple):
    centres: Floats  # (inputs, 1)
    scales: Floats  # (inputs, 1)
    layers: Layers

    def blend(self, features: Features) -> Blend:
        count, inputs = features.candidates, self.scaled(features)
        first, second, output = self.layers
        offsets, log_margins = [], []
        # Reordering the weights costs less than reordering the inputs.
        for order in features.views.argsort(axis=1):
            rows = np.r_[: SCORES.start, SCORES.start + order[:count]]
            outputs = _forward(Layers(first[:, np.r_[order, -1]], second, output[rows]), inputs)[-1]
            offsets.append(_mix(outputs, features.inputs[:count]).estimate)
            log_margins.append(outputs[MARGINS])
        estimate = features.baseline + np.mean(offsets, axis=0)
        return Blend(estimate, *_margins(np.mean(log_margins, axis=0)))

    def scaled(self, features: Features) -> Floats:
        """(inputs + 1, pairs): arcsinh of the standard scores, then ones for the biases.

        Inputs that change places between views have the same centre and scale.
        """
        scaled = np.empty(np.add(features.inputs.shape, (1, 0)), np.float32)
        scaled[-1] = np.e
        _exp_arcsinh(np.ascontiguousarray(features.inputs), self.centres, self.scales, scaled)
        return np.log(scaled, out=scaled)


@kernel
def _exp_arcsinh(inputs: Floats, centres: Floats, scales: Floats, out: Floats) -> None:
    """Without AVX-512, NumPy's arcsinh takes twenty times as long as this and a logarithm."""
    one = np.float32(1)
    for row in range(len(inputs)):
        centre, factor = centres[row, 0], one / scales[row, 0]
        for pair in range(inputs.shape[1]):
            score = (inputs[row, pair] - centre) * factor
            size = abs(score) + np.sqrt(score * score + one)
            out[row, pair] = size if score >= 0 else one / size


def train_blender(examples: Examples, rng: np.random.Generator) -> Blender:
    features, targets = examples.features, examples.log_rtt - examples.features.baseline
    if len(targets) < MIN_EXAMPLES:
        return _untrained(features, rng)
    count, views = features.candidates, len(features.views)
    chosen = rng.permutation(len(targets))[:SCALING_SAMPLE]
    sample = features.in_each_view(features.inputs[:, chosen])
    centres = np.median(sample, axis=1, keepdims=True)
    scales = np.quantile(np.abs(sample - centres), 0.75, axis=1, keepdims=True) + FINEST
    misses = np.abs(sample[:count] - np.tile(targets[chosen], views))
    errors = np.minimum(misses, 1).mean(axis=1) + FINEST
    layers = _new_layers(len(sample), -PRIOR_POWER * np.log(errors), errors.min(), rng)
    blender = Blender(centres, scales.astype(np.float32), layers)
    # Each view of a pair is an example of its own.
    scaled = blender.scaled(features)
    inputs = np.vstack([features.in_each_view(scaled[:-1]), np.tile(scaled[-1], views)])
    candidates = features.in_each_view(features.inputs[:count])
    _train(layers, inputs.T.copy(), candidates.T.copy(), np.tile(targets, views), rng)
    return blender


def _untrained(features: Features, rng: np.random.Generator) -> Blender:
    """Takes the first candidate."""
    inputs, scores = len(features.inputs), np.where(np.arange(features.candidates), -100.0, 0)
    layers = _new_layers(inputs, scores, BLIND_MARGIN, rng)
    return Blender(np.zeros((inputs, 1), np.float32), np.ones((inputs, 1), np.float32), layers)


def _new_layers(inputs: int, scores: Floats, margin: float, rng: np.random.Generator) -> Layers:
    """A network that gives these scores and this margin to any pair."""
    hidden = [
        np.pad(rng.normal(0, fan_in**-0.5, (units, fan_in)), [(0, 0), (0, 1)])
        for fan_in, units in pairwise((inputs, *HIDDEN_UNITS))
    ]
    output = np.zeros((SCORES.start + len(scores), HIDDEN_UNITS[-1] + 1))
    output[MARGINS, -1], output[SCORES, -1] = math.log(margin), scores
    return Layers(*(layer.astype(np.float32) for layer in (*hidden, output)))


def _forward(layers: Layers, inputs: Floats) -> list[Floats]:
    """The input of each layer, which ends in a row of ones, then the outputs."""
    values = [inputs]
    for layer in layers[:-1]:
        units = np.empty((len(layer) + 1, inputs.shape[1]), inputs.dtype)
        np.matmul(layer, values[-1], out=units[:-1])
        units[-1] = 1
        values.append(np.maximum(units, 0, out=units))
    return [*values, layers.output @ values[-1]]


class _Mix(NamedTuple):
    weights: Floats  # (candidates, pairs): the softmax of the scores
    mean: Floats  # (pairs,)
    estimate: Floats  # (pairs,): the mean plus the shift


def _mix(outputs: Floats, candidates: Floats) -> _Mix:
    weights = outputs[SCORES] - outputs[SCORES].max(axis=0)
    np.exp(weights, out=weights)
    weights *= 1 / weights.sum(axis=0)
    mean = np.einsum("cp,cp->p", weights, candidates)
    return _Mix(weights, mean, mean + SHIFT_SCALE * outputs[SHIFT])


def _margins(log_margins: Floats) -> Floats:
    return np.exp(np.clip(log_margins, math.log(FINEST**2), math.log(MAX_MARGIN)))


def _gradients(layers: Layers, inputs: Floats, candidates: Floats, targets: Floats) -> list[Floats]:
    """Of the loss in each layer's weights, by backpropagation."""
    *activations, outputs = _forward(layers, inputs)
    mix = _mix(outputs, candidates)
    errors = mix.estimate - targets
    sizes = np.sqrt(errors**2 + SMOOTHING**2)
    loss_slope = errors / (sizes * (1 + sizes / OUTLIER))
    outside = np.array([errors, -errors]) > _margins(outputs[MARGINS])

    slopes = np.empty_like(outputs)
    slopes[SHIFT] = SHIFT_SCALE * loss_slope
    slopes[MARGINS] = QUANTILE_WEIGHT * ((1 - COVERAGE) / 2 - outside)
    slopes[SCORES] = loss_slope * mix.weights * (candidates - mix.mean)
    gradients: list[Floats] = []
    for layer, values in zip(layers[::-1], activations[::-1], strict=True):
        gradients.append(slopes @ values.T)
        if values is not inputs:
            slopes = layer[:, :-1].T @ slopes
            _through_rectifier(slopes, values)
    return gradients[::-1]


@kernel
def _through_rectifier(slopes: Floats, values: Floats) -> None:
    for unit in range(len(slopes)):
        for pair in range(slopes.shape[1]):
            slopes[unit, pair] *= np.float32(values[unit, pair] > 0)


def _train(
    layers: Layers, inputs: Floats, candidates: Floats, targets: Floats, rng: np.random.Generator
) -> None:
    """AdamW, with a rate that rises briefly and then falls to zero. Examples are rows here."""
    steps = int(np.clip(EPOCHS * len(targets) // BATCH, MIN_STEPS, MAX_STEPS))
    batches = [
        (inputs[rows].T.copy(), candidates[rows].T.copy(), targets[rows])
        for rows in np.array_split(rng.permutation(len(targets)), -(-len(targets) // BATCH))
    ]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(1, steps + 1):
        gradients = _gradients(layers, *batches[step % len(batches)])
        rate = RATE * min(1, step / WARM_UP_STEPS) * (1 - step / steps)
        for arrays in zip(layers, gradients, means, squares, strict=True):
            _adam_step(*arrays, rate, step)


@kernel
def _adam_step(
    layer: Floats, gradient: Floats, mean: Floats, square: Floats, rate: float, step: int
) -> None:
    single = np.float32
    unbiased, decay = single(1 / (1 - 0.99**step)), single(1 - rate * WEIGHT_DECAY)
    for unit in range(len(layer)):
        for cell in range(layer.shape[1] - 1):
            layer[unit, cell] *= decay
        for cell in range(layer.shape[1]):
            at = unit, cell
            mean[at] += single(0.1) * (gradient[at] - mean[at])
            square[at] += single(0.01) * (gradient[at] * gradient[at] - square[at])
            layer[at] -= single(rate) * mean[at] / (np.sqrt(square[at] * unbiased) + single(1e-6))
