"""Grades from the outcomes of several draws, with their uncertainty."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import stdtrit

from netsuit.evaluation.outcomes import Outcome
from netsuit.evaluation.uses import (
    BORDER,
    LEVELS,
    MEDIAN_ERROR,
    P90_ERROR,
    USES,
    Grade,
    Level,
    Scale,
    Use,
)
from netsuit.network.arrays import Floats

CONFIDENCE = 0.95
# Whether a figure is past a limit is a one-sided question, which this answers at 95%.
GRADE_CONFIDENCE = 0.9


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
        loss = runs.cost(use)[:, 90, None]
        return loss[loss[:, 0] >= 0] / np.array(scale.loss_limits(use))
    errors = runs.errors[runs.errors[:, 50] >= 0]
    ratios = np.maximum(errors[:, 50, None] / MEDIAN_ERROR, errors[:, 90, None] / P90_ERROR)
    if scale.tolerance_ms:  # However large as a share, an error within it does not matter.
        ratios = np.minimum(ratios, runs.mean.errors_ms[90] / np.array(scale.error_limits_ms))
    return ratios


def grade(runs: Outcome, use: Use, scale: Scale, measured: Outcome | None = None) -> Grade:
    """If the `runs` were extrapolated from those `measured`, the whole step is in doubt."""
    ratios = severities(runs, use, scale)
    if 2 * len(ratios) < len(runs.table):
        return ()
    mean, doubt = ratios.mean(axis=0), np.maximum(BORDER, margin_of_error(ratios, GRADE_CONFIDENCE))
    if measured:
        doubt = np.maximum(doubt, np.abs(mean - severities(measured, use, scale).mean(axis=0)))
    best, worst = (int(np.sum(mean + side * doubt > 1)) for side in (-1, 1))
    return LEVELS[best : worst + 1] if worst - best < 2 else ()


@dataclass(frozen=True, eq=False)
class Graded:
    """One method in one use. `runs` has an outcome for each draw."""

    label: str
    grade: Grade
    runs: Outcome


GradeCard = dict[Use, Graded]


@dataclass(frozen=True)
class Grader:
    """Where gaps can push a use's figure, `only` the grade that they push it from is given."""

    scale: Scale
    only: Mapping[Use, Level | None] = field(default_factory=dict)

    def card(self, label: str, runs: Outcome, measured: Outcome | None = None) -> GradeCard:
        card = {}
        for use in USES:
            found = grade(runs, use, self.scale, measured)
            is_trusted = use not in self.only or found == (self.only[use],)
            card[use] = Graded(label, found if is_trusted else (), runs)
        return card
