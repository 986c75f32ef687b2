"""The model of the well-measured hosts, and the cross-validation that trains its blender.

In each fold some links are hidden and the rest embedded. The features of the hidden links are then
as fallible as those of pairs that nobody measured.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from netsuit.methods.predictor import layout
from netsuit.methods.predictor.blender import Blend, Examples
from netsuit.methods.predictor.calibration import Calibrated, train_calibrated
from netsuit.methods.predictor.features import Embedding, embed
from netsuit.network.arrays import Bools, Ints
from netsuit.network.links import LinkList
from netsuit.numerics.parallel import in_parallel

# With this many links, the final fit holds out the examples, and so serves as the only fold.
AMPLE_LINKS, HELD_OUT_LINKS = 100_000, 10_000
# With this many links in random folds, the blender overfits too little to need cross-fitting.
CROSS_FIT_LINKS = 3000
# The final fit lies closer to its links than the folds do, and so seems surer than it is. Without
# cross-fitting to make up for some of that, the margins are stretched.
FOLD_STRETCH = 1.06
# Under landmark rows, the folds use this many of the other hosts, and hide this share at random.
LANDMARK_FOLDS, LANDMARK_FOLD_HOSTS, LANDMARK_HIDDEN_SHARE = 8, 1000, 0.03


class Effort(NamedTuple):
    """Each fold hides a share of the links, and there are folds enough for the wanted `examples`.

    Updates are steps of gradient descent for each host. Without `calibrate`, the intervals are too
    narrow.
    """

    final_updates: int
    fold_updates: int
    hidden_share: float
    examples: int
    references: int  # Look-alikes are chosen from at most this many core hosts.
    calibrate: bool


FULL = Effort(1800, 550, hidden_share=0.125, examples=16_000, references=768, calibrate=True)
# For the many fits of a benchmark. It takes a quarter of the time, and errs about 3% more.
QUICK = Effort(900, 300, hidden_share=0.25, examples=4000, references=256, calibrate=False)


class Core(NamedTuple):
    embedding: Embedding
    blender: Calibrated

    def blend(self, first: Ints, second: Ints) -> Blend:
        return self.blender.blend(self.embedding.features(first, second))


class Fold(NamedTuple):
    hidden: Bools  # (links,)
    groups: Ints  # (links,): see `Examples`


def fit_core(links: LinkList, effort: Effort, rng: np.random.Generator) -> Core:
    """`links` must be in random order."""
    landmarks, final_rng = layout.landmarks(links), rng.spawn(1)[0]
    if landmarks.any():
        examples = _cross_validate(*_landmark_folds(links, landmarks, rng), effort, rng)
    elif len(links) < AMPLE_LINKS:
        examples = _cross_validate(links, _random_folds(len(links), effort), effort, rng)
    else:
        embedding, examples = _run_fold(links, _held_out(links), effort.final_updates, final_rng)
        return Core(embedding, train_calibrated(examples, effort.calibrate, rng))
    cross_fit = effort.calibrate and (bool(landmarks.any()) or len(links) < CROSS_FIT_LINKS)
    jobs: list[Callable[[], Any]] = [
        partial(embed, links, effort.final_updates, final_rng),
        partial(train_calibrated, examples, cross_fit, rng),
    ]
    # A large fit needs all cores to itself.
    run = in_parallel if len(links) < AMPLE_LINKS else map
    embedding, (blender, stretches) = run(operator.call, jobs)
    return Core(embedding, Calibrated(blender, stretches * (1 if cross_fit else FOLD_STRETCH)))


def _held_out(links: LinkList) -> Fold:
    """Some links without which all hosts stay joined."""
    numbers = np.arange(len(links))
    drawn = numbers < HELD_OUT_LINKS
    return Fold(drawn & links.only(~drawn).joins(links.first, links.second), numbers)


def _random_folds(links: int, effort: Effort) -> list[Fold]:
    numbers, size = np.arange(links), math.ceil(effort.hidden_share * links)
    # Two keep two cores busy, which a benchmark does by itself.
    at_a_time = 2 if effort.calibrate else 1
    folds = at_a_time * math.ceil(effort.examples / size / at_a_time)
    folds = min(folds, round(1 / effort.hidden_share))
    return [Fold((numbers - k * links // folds) % links < size, numbers) for k in range(folds)]


def _landmark_folds(
    links: LinkList, landmarks: Bools, rng: np.random.Generator
) -> tuple[LinkList, list[Fold]]:
    """The links to use, and folds that each turn some landmarks into ordinary hosts.

    The pairs to estimate are between ordinary hosts, and no link is like them. But a landmark that
    keeps only its links to other landmarks is an ordinary host whose RTTs to the rest are known.
    """
    count, others = int(landmarks.sum()), rng.permutation(np.flatnonzero(~landmarks))
    links = links.among(np.concatenate([np.flatnonzero(landmarks), others[:LANDMARK_FOLD_HOSTS]]))
    # The landmarks now have the lowest numbers, so they are the first ends of their links.
    to_ordinary_host, folds = (links.first < count) & (links.second >= count), []
    for fold in range(LANDMARK_FOLDS):
        demoted = to_ordinary_host & (links.first % LANDMARK_FOLDS == fold)
        hidden = demoted | (rng.random(len(links)) < LANDMARK_HIDDEN_SHARE)
        folds.append(Fold(hidden, links.first))
    return links, folds


def _cross_validate(
    links: LinkList, folds: list[Fold], effort: Effort, rng: np.random.Generator
) -> Examples:
    def examples_of(job: tuple[Fold, np.random.Generator]) -> Examples:
        fold, own_rng = job
        _, examples = _run_fold(links, fold, effort.fold_updates, own_rng)
        return examples

    jobs = zip(folds, rng.spawn(len(folds)), strict=True)
    return Examples.joined(in_parallel(examples_of, jobs))


def _run_fold(
    links: LinkList, fold: Fold, updates: int, rng: np.random.Generator
) -> tuple[Embedding, Examples]:
    shown, hidden = links.only(~fold.hidden), np.flatnonzero(fold.hidden)[: FULL.examples]
    hidden = hidden[shown.joins(*links.ends(hidden))]
    embedding = embed(shown, updates, rng)
    features = embedding.features(*links.ends(hidden))
    return embedding, Examples(features, np.log(links.rtt[hidden]), fold.groups[hidden])
