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
    candidates: Floats  # (views, candidates, pairs): other estimates, less the baseline
    context: Floats  # (views, features, pairs): whatever tells which of them to trust
    kinds: Ints  # (pairs,): intervals are calibrated for each kind

    @classmethod
    def of(
        cls,
        baseline: Floats,
        candidates: list[list[Floats]],
        context: list[list[Floats]],
        kinds: Ints,
    ) -> Features:
        """From values that are not yet logarithms, with a list of rows for each view."""
        ratios, values = (
            np.array([np.vstack(rows, dtype=np.float32) for rows in views])
            for views in (candidates, context)
        )
        baseline = baseline.astype(np.float32)
        ratios /= baseline
        values += LOG_FLOOR
        return cls(np.log(baseline), np.log(ratios, out=ratios), np.log(values, out=values), kinds)

    def only(self, pairs: Bools | Ints) -> Features:
        return Features._make(field[..., pairs] for field in self)

    def inputs(self) -> Floats:
        """(views, inputs, pairs)"""
        return np.concatenate([self.candidates, self.context], axis=1)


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
        fields = (np.concatenate(field, axis=-1) for field in zip(*features, strict=True))
        return cls(Features(*fields), np.concatenate(log_rtt), np.concatenate(groups))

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
        offsets, log_margins = [], []
        for inputs, candidates in zip(self.scaled(features), features.candidates, strict=True):
            outputs = _forward(self.layers, inputs)[-1]
            offsets.append(_mix(outputs, candidates).estimate)
            log_margins.append(outputs[MARGINS])
        estimate = features.baseline + np.mean(offsets, axis=0)
        return Blend(estimate, *_margins(np.mean(log_margins, axis=0)))

    def scaled(self, features: Features) -> Floats:
        """(views, inputs + 1, pairs): arcsinh of the standard scores, then ones for the biases."""
        views, _, pairs = features.context.shape
        scaled = np.empty((views, len(self.centres) + 1, pairs), np.float32)
        scaled[:, -1] = np.e
        given = np.ascontiguousarray(features.candidates), np.ascontiguousarray(features.context)
        _exp_arcsinh(*given, self.centres, self.scales, scaled)
        return np.log(scaled, out=scaled)


@kernel
def _exp_arcsinh(
    candidates: Floats, context: Floats, centres: Floats, scales: Floats, out: Floats
) -> None:
    """Without AVX-512, NumPy's arcsinh takes twenty times as long as this and a logarithm."""
    one, count = np.float32(1), candidates.shape[1]
    for view in range(len(out)):
        for row in range(len(centres)):
            values = candidates[view, row] if row < count else context[view, row - count]
            centre, factor, result = centres[row, 0], one / scales[row, 0], out[view, row]
            for pair in range(len(values)):
                score = (values[pair] - centre) * factor
                size = abs(score) + np.sqrt(score * score + one)
                result[pair] = size if score >= 0 else one / size


def train_blender(examples: Examples, rng: np.random.Generator) -> Blender:
    features, targets = examples.features, examples.log_rtt - examples.features.baseline
    if len(targets) < MIN_EXAMPLES:
        return _untrained(features, rng)
    chosen = rng.permutation(len(targets))[:SCALING_SAMPLE]
    sample = features.only(chosen)
    inputs = np.hstack(list(sample.inputs()))
    centres = np.median(inputs, axis=1, keepdims=True)
    scales = np.quantile(np.abs(inputs - centres), 0.75, axis=1, keepdims=True) + FINEST
    errors = np.minimum(np.abs(sample.candidates - targets[chosen]), 1).mean(axis=(0, 2)) + FINEST
    layers = _new_layers(len(inputs), -PRIOR_POWER * np.log(errors), errors.min(), rng)
    blender = Blender(centres, scales.astype(np.float32), layers)
    # Each view of a pair is an example of its own.
    inputs, candidates = (
        np.vstack(list(x.swapaxes(1, 2))) for x in (blender.scaled(features), features.candidates)
    )
    _train(layers, inputs, candidates, np.tile(targets, len(features.candidates)), rng)
    return blender


def _untrained(features: Features, rng: np.random.Generator) -> Blender:
    """Takes the first candidate."""
    inputs, candidates = features.inputs().shape[1], features.candidates.shape[1]
    layers = _new_layers(inputs, np.where(np.arange(candidates), -100.0, 0), BLIND_MARGIN, rng)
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
