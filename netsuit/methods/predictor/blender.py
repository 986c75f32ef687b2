"""A small neural network that weighs a pair's candidates, and says how far off the result may be.

Its estimate is a weighted mean of the candidates plus a small shift, so it cannot stray far from
them however few examples it has. Everything here is in log RTT, with a column for each pair.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from netsuit.methods.predictor import perceptron
from netsuit.methods.predictor.perceptron import MAX_MARGIN, MIN_MARGIN, SCORES, Layers, new_layers
from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.numerics.parallel import kernel

# Errors and spreads are taken to be at least this, as exact data would make them zero.
FINEST = 1e-3
# Added to features that may be zero, ahead of the logarithm.
LOG_FLOOR = 0.003
# At the start, a candidate's weight is its mean error to the minus this.
PRIOR_POWER = 4
SCALING_SAMPLE = 1000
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


class Blender(NamedTuple):
    centres: Floats  # (inputs, 1)
    scales: Floats  # (inputs, 1)
    layers: Layers

    def blend(self, features: Features) -> Blend:
        count, inputs = features.candidates, self.scaled(features)
        first, second, output = self.layers
        candidates, answers = np.ascontiguousarray(features.inputs[:count]), []
        # Reordering the weights costs less than reordering the inputs.
        for order in features.views.argsort(axis=1):
            rows = np.r_[:SCORES, SCORES + order[:count]]
            layers = Layers(first.take(np.append(order, -1), 1), second, output[rows])
            answers.append(perceptron.answer(layers, inputs, candidates))
        offset, *log_margins = np.mean(answers, axis=0)
        margins = np.exp(np.clip(log_margins, math.log(MIN_MARGIN), math.log(MAX_MARGIN)))
        return Blend(features.baseline + offset, *margins)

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
    layers = new_layers(len(sample), -PRIOR_POWER * np.log(errors), errors.min(), rng)
    blender = Blender(centres, scales.astype(np.float32), layers)
    # Each view of a pair is an example of its own.
    scaled = blender.scaled(features)
    inputs = np.vstack([features.in_each_view(scaled[:-1]), np.tile(scaled[-1], views)])
    candidates = features.in_each_view(features.inputs[:count])
    perceptron.train(layers, inputs, candidates, np.tile(targets, views).astype(np.float32), rng)
    return blender


def _untrained(features: Features, rng: np.random.Generator) -> Blender:
    """Takes the first candidate."""
    inputs, scores = len(features.inputs), np.where(np.arange(features.candidates), -100.0, 0)
    layers = new_layers(inputs, scores, BLIND_MARGIN, rng)
    return Blender(np.zeros((inputs, 1), np.float32), np.ones((inputs, 1), np.float32), layers)
