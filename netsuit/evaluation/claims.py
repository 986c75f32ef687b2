"""Whether a paper's claim holds on a network, which setting to advise, and what stands out.

Figures come as arrays with an entry for each draw, in which everything random was drawn anew.
Those that are compared share their draws. A figure that owes nothing to chance is one number.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import betaincinv

from netsuit.evaluation.grading import CONFIDENCE, margin_of_error
from netsuit.network.arrays import Floats, Ints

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


class RankedShares(NamedTuple):
    """`order` goes by `at_least`. The first `stands_out` if it is surely well above the rest."""

    at_least: Floats
    order: Ints
    stands_out: bool

    @classmethod
    def of(cls, shares: Floats, totals: Floats | Ints) -> RankedShares:
        """By Clopper and Pearson's lower bounds, which hold for all of the shares at once.

        So one in one does not outrank 300 in 1,000. A share of no `totals` is NaN, and comes last.
        """
        hits = np.nan_to_num(shares) * totals
        risk = (1 - CONFIDENCE) / max(1, int(np.count_nonzero(totals)))
        at_least = np.where(hits > 0, betaincinv(hits, totals - hits + 1, risk), shares)
        order = np.argsort(-at_least, kind="stable")
        rest_hits, rest = np.sum(hits[order[1:]]), np.sum(totals[order[1:]], dtype=float)
        rest_at_most = betaincinv(rest_hits + 1, rest - rest_hits, CONFIDENCE)
        return cls(at_least, order, bool(at_least[order[0]] > (1 + WORTHWHILE) * rest_at_most))


class Enough(NamedTuple):
    """Less than `least` is surely worse than the best setting, and `most` is surely as good."""

    least: int
    most: int

    @classmethod
    def of(cls, errors: Mapping[int, Floats], within: float = WORTHWHILE) -> Enough:
        """From the errors that each setting gave, none of which is NaN."""
        best = min(errors.values(), key=lambda draws: np.log(draws + NEGLIGIBLE).mean())
        marks = {setting: is_as_good(draws, best, within) for setting, draws in errors.items()}
        least = min(setting for setting, mark in marks.items() if mark is not False)
        return cls(least, min(setting for setting, mark in marks.items() if mark is True))

    def is_at_most(self, limit: int) -> Holds:
        return "unclear" if self.least <= limit < self.most else self.most <= limit
