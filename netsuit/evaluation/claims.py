"""Whether a paper's claim holds on a network, and which setting to advise.

Figures come as arrays with an entry for each draw, in which everything random was drawn anew.
Those that are compared share their draws. A figure that owes nothing to chance is one number.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from netsuit.evaluation.grading import margin_of_error
from netsuit.network.arrays import Floats

# None where it cannot be tested.
Holds = bool | Literal["unclear"] | None

# Errors that differ by less than this amount are the same.
NEGLIGIBLE = 0.005
# A gain must clear its limit by this much more than its margin of error. A confidence interval
# alone would let a borderline claim be true for one seed in forty, and false for another.
MARGIN = 0.02
# With a 90th percentile error above this, a method has failed, and no setting deserves advice.
USELESS = 5
# Another dimension, norm or landmark is worth having if it cuts the error by this share.
WORTHWHILE = 0.1


def is_lower(values: Floats | float, than: Floats | float, by: float = 0) -> Holds:
    """Whether `values` are lower by over the share `by`, on average over all possible draws."""
    gaps = np.atleast_1d(np.subtract(than, values))
    # As a share of the larger of the two, no single wild draw outweighs the others.
    gains = (gaps - gaps.clip(-NEGLIGIBLE, NEGLIGIBLE)) / np.maximum(values, than).clip(NEGLIGIBLE)
    gains = gains[~np.isnan(gains)]
    if 2 * len(gains) <= len(gaps):
        return None
    lead = gains.mean() - by
    return bool(lead > 0) if abs(lead) > margin_of_error(gains) + MARGIN else "unclear"


def is_as_good(values: Floats, rival: Floats, within: float = WORTHWHILE) -> Holds:
    """Whether the `rival` gains nothing worthwhile."""
    beaten = is_lower(rival, values, by=within)
    return not beaten if isinstance(beaten, bool) else beaten


def all_hold(claims: Iterable[Holds]) -> Holds:
    worst_first: list[Holds] = [False, None, "unclear", True]
    return min(claims, key=worst_first.index)


class Enough(NamedTuple):
    """Less than `least` is surely worse than the best setting, and `most` is surely as good."""

    least: int
    most: int

    @classmethod
    def of(cls, errors: Mapping[int, Floats], within: float = WORTHWHILE) -> "Enough":
        """From the errors that each setting gave, none of which is NaN."""
        best = min(errors.values(), key=lambda draws: np.log(draws + NEGLIGIBLE).mean())
        marks = {setting: is_as_good(draws, best, within) for setting, draws in errors.items()}
        least = min(setting for setting, mark in marks.items() if mark is not False)
        return cls(least, min(setting for setting, mark in marks.items() if mark is True))

    def is_at_most(self, limit: int) -> Holds:
        return "unclear" if self.least <= limit < self.most else self.most <= limit
