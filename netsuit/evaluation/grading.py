"""Grades from the outcomes of several draws, with their uncertainty."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from netsuit.evaluation.outcomes import Outcome
from netsuit.evaluation.uses import BORDER, LEVELS, MEDIAN_ERROR, P90_ERROR, USES, Grade, Scale, Use
from netsuit.network.arrays import Floats

CONFIDENCE = 0.95
# Whether a figure is past a limit is a one-sided question, which this answers at 95%.
GRADE_CONFIDENCE = 0.9
# A figure that is known to this share of a limit needs no more draws, wherever it lies.
PRECISE = 0.03


def margin_of_error(runs: Floats, confidence: float = CONFIDENCE) -> Floats:
    """Half of the confidence interval for the mean over the first axis, or 0 for a single run."""
    if len(runs) < 2:
        return np.zeros(runs.shape[1:])
    return (
        stdtrit(len(runs) - 1, (1 + confidence) / 2) * runs.std(axis=0, ddof=1) / len(runs) ** 0.5
    )


def severities(runs: Outcome, use: Use, scale: Scale) -> Floats:
    """(draws, 2): the figure for `use` over its limit for good, and over that for poor."""
    if use != "estimate":
        loss = (runs.nearest_ms if use == "nearest" else runs.failover_ms)[:, 90, None]
        return loss[loss[:, 0] >= 0] / np.array(scale.loss_limits(use))
    errors = runs.errors[runs.errors[:, 50] >= 0]
    ratios = np.maximum(errors[:, 50, None] / MEDIAN_ERROR, errors[:, 90, None] / P90_ERROR)
    if scale.tolerance_ms:  # However large as a share, an error within it does not matter.
        ratios = np.minimum(ratios, runs.mean.errors_ms[90] / scale.tolerance_ms)
    return ratios


def grade(runs: Outcome, use: Use, scale: Scale) -> Grade:
    ratios = severities(runs, use, scale)
    if 2 * len(ratios) < len(runs.table):
        return ()
    mean, doubt = ratios.mean(axis=0), np.maximum(BORDER, margin_of_error(ratios, GRADE_CONFIDENCE))
    best, worst = (int(np.sum(mean + side * doubt > 1)) for side in (-1, 1))
    return LEVELS[best : worst + 1] if worst - best < 2 else ()


def is_settled(runs: Outcome, use: Use, scale: Scale) -> bool:
    """Whether more draws would leave the grade as it is."""
    ratios = severities(runs, use, scale)
    if not len(ratios):
        return True
    to_border = np.abs(np.abs(ratios.mean(axis=0) - 1) - BORDER)
    return bool(np.all(margin_of_error(ratios) <= np.maximum(to_border, PRECISE)))


@dataclass(frozen=True, eq=False)
class Graded:
    """One method in one use. `mean` is its outcome over the `draws`.

    For a choice, `good_ms` is the largest loss that is still good.
    """

    label: str
    grade: Grade
    mean: Outcome
    draws: int
    good_ms: float


Card = dict[Use, Graded]


@dataclass(frozen=True)
class Grader:
    """With `few_probes`, a bad figure may be the fault of the gaps, so only "good" can be said.

    No choice of host can lose more than `widest_choice_ms`.
    """

    scale: Scale
    few_probes: bool
    widest_choice_ms: float

    def is_harmless(self, use: Use) -> bool:
        return use != "estimate" and self.widest_choice_ms <= self.scale.loss_limits(use).good

    def is_settled(self, runs: Outcome, use: Use) -> bool:
        is_moot = self.few_probes and "good" not in grade(runs, use, self.scale)
        return is_moot or self.is_harmless(use) or is_settled(runs, use, self.scale)

    def graded(self, label: str, runs: Outcome, use: Use) -> Graded:
        found = ("good",) if self.is_harmless(use) else grade(runs, use, self.scale)
        if self.few_probes and found != ("good",):
            found = ()
        good_ms = np.nan if use == "estimate" else self.scale.loss_limits(use).good
        return Graded(label, found, runs.mean, len(runs.table), good_ms)

    def card(self, label: str, runs: Outcome) -> Card:
        return {use: self.graded(label, runs, use) for use in USES}
