"""The blender's neural network, and its training. Arrays have a column for each pair.

Its steps are too short to hand the GIL back and forth, so they are kernels.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.numerics.parallel import kernel

COVERAGE = 0.8
HIDDEN_UNITS = (64, 32)
# The outputs' rows: a shift, the logs of the margins below and above, then a score a candidate.
SHIFT, MARGINS, SCORES = 0, 1, 3
SHIFT_SCALE, MIN_MARGIN, MAX_MARGIN = 0.1, 1e-6, math.log(100)
# The loss is log(1 + |error| / OUTLIER), rounded below SMOOTHING, plus a quantile loss.
OUTLIER, SMOOTHING, QUANTILE_WEIGHT = 0.25, 0.01, 0.02
EPOCHS, BATCH, MIN_STEPS, MAX_STEPS = 6, 384, 40, 1000
RATE, WARM_UP_STEPS, WEIGHT_DECAY = 0.012, 20, 0.6


class Layers(NamedTuple):
    """Weights, as (outputs, inputs + 1). The last column is the bias."""

    first: Floats
    second: Floats
    output: Floats


def new_layers(inputs: int, scores: Floats, margin: float, rng: np.random.Generator) -> Layers:
    """A network that gives these scores and this margin to any pair."""
    hidden = [
        np.pad(rng.normal(0, fan_in**-0.5, (units, fan_in)), [(0, 0), (0, 1)])
        for fan_in, units in pairwise((inputs, *HIDDEN_UNITS))
    ]
    output = np.zeros((SCORES + len(scores), HIDDEN_UNITS[-1] + 1))
    output[MARGINS:SCORES, -1], output[SCORES:, -1] = math.log(margin), scores
    return Layers(*(layer.astype(np.float32) for layer in (*hidden, output)))


@kernel
def answer(layers: Layers, inputs: Floats, candidates: Floats) -> Floats:
    """(3, pairs): the estimate, and the logs of its margins. `inputs` end in a row of ones."""
    outputs = layers.output @ _rectified(layers.second, _rectified(layers.first, inputs))
    means = _mix(outputs, candidates)
    for pair in range(len(means)):
        outputs[SHIFT, pair] = means[pair] + SHIFT_SCALE * outputs[SHIFT, pair]
    return outputs[:SCORES]


@kernel
def _rectified(layer: Floats, inputs: Floats) -> Floats:
    """The layer's units, and a row of ones."""
    units, real = np.empty((len(layer) + 1, inputs.shape[1]), inputs.dtype), inputs.dtype.type
    np.dot(layer, inputs, units[:-1])
    for unit in range(len(units)):
        for pair in range(units.shape[1]):
            units[unit, pair] = max(units[unit, pair], real(0)) if unit < len(layer) else real(1)
    return units


@kernel
def _mix(outputs: Floats, candidates: Floats) -> Floats:
    """Turn the scores into their softmax, and give the candidates' means under those weights."""
    weights, real, pairs = outputs[SCORES:], outputs.dtype.type, outputs.shape[1]
    tops, totals, means = weights[0].copy(), np.zeros(pairs, real), np.zeros(pairs, real)
    for row in range(len(weights)):
        for pair in range(pairs):
            tops[pair] = max(tops[pair], weights[row, pair])
    for row in range(len(weights)):
        for pair in range(pairs):
            # exp(x) is exp(x / 32) ** 32, by a series, which vectorises.
            x, weight = max(weights[row, pair] - tops[pair], real(-25)) * real(1 / 32), real(1)
            for term in range(7, 0, -1):
                weight = real(1) + weight * x * real(1 / term)
            for _ in range(5):
                weight *= weight
            weights[row, pair] = weight
            totals[pair] += weight
    for row in range(len(weights)):
        for pair in range(pairs):
            weights[row, pair] /= totals[pair]
            means[pair] += weights[row, pair] * candidates[row, pair]
    return means


@kernel
def _gradients(
    layers: Layers, inputs: Floats, candidates: Floats, targets: Floats, quantile_weight: float
) -> Layers:
    """Of the loss in each layer's weights, by backpropagation."""
    first = _rectified(layers.first, inputs)
    second = _rectified(layers.second, first)
    slopes = layers.output @ second  # The outputs, until each gives way to the loss's slope in it.
    means, pulls = _mix(slopes, candidates), np.empty(len(targets), inputs.dtype)
    for pair in range(len(targets)):
        error = means[pair] + SHIFT_SCALE * slopes[SHIFT, pair] - targets[pair]
        size = np.sqrt(error * error + SMOOTHING**2)
        pulls[pair] = error / (size * (1 + size / OUTLIER))
        slopes[SHIFT, pair] = SHIFT_SCALE * pulls[pair]
        for row, miss in (MARGINS, error), (MARGINS + 1, -error):
            is_outside = miss > min(max(np.exp(slopes[row, pair]), MIN_MARGIN), MAX_MARGIN)
            slopes[row, pair] = quantile_weight * ((1 - COVERAGE) / 2 - is_outside)
    for row in range(len(candidates)):
        for pair in range(len(targets)):
            slopes[SCORES + row, pair] *= pulls[pair] * (candidates[row, pair] - means[pair])
    at_second = _passed_back(layers.output, slopes, second)
    at_first = _passed_back(layers.second, at_second, first)
    return Layers(at_first @ inputs.T, at_second @ first.T, slopes @ second.T)


@kernel
def _passed_back(layer: Floats, slopes: Floats, units: Floats) -> Floats:
    """From the slopes in a layer's sums to those in the sums of the `units` that feed it."""
    earlier, real = (layer.T @ slopes)[:-1], units.dtype.type
    for unit in range(len(earlier)):
        for pair in range(earlier.shape[1]):
            earlier[unit, pair] *= real(units[unit, pair] > 0)
    return earlier


def train(
    layers: Layers, inputs: Floats, candidates: Floats, targets: Floats, rng: np.random.Generator
) -> None:
    """AdamW, with a rate that rises briefly and then falls to zero."""
    steps = int(np.clip(EPOCHS * len(targets) // BATCH, MIN_STEPS, MAX_STEPS))
    batches = [
        (inputs.take(columns, 1), candidates.take(columns, 1), targets[columns])
        for columns in np.array_split(rng.permutation(len(targets)), -(-len(targets) // BATCH))
    ]
    means, squares = (Layers._make(map(np.zeros_like, layers)) for _ in range(2))
    for step in range(1, steps + 1):
        rate = RATE * min(1, step / WARM_UP_STEPS) * (1 - step / steps)
        _learn(layers, batches[step % len(batches)], means, squares, rate, step)


@kernel
def _learn(
    layers: Layers,
    batch: tuple[Floats, Floats, Floats],
    means: Layers,
    squares: Layers,
    rate: float,
    step: int,
) -> None:
    gradients = _gradients(layers, batch[0], batch[1], batch[2], QUANTILE_WEIGHT)
    for index in range(len(layers)):
        _adam_step(layers[index], gradients[index], means[index], squares[index], rate, step)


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
