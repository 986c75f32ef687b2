"""What an estimate's errors cost, in ms, when it is used to choose among hosts."""

from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Floats, pairs_of
from netsuit.numerics import scores
from netsuit.numerics.models import Model
from netsuit.numerics.parallel import per_host

NEAR_PERCENTILE = 20
SHORTLIST = 20
FAILOVER_TARGETS = 5


@dataclass(frozen=True, eq=False)
class Outcome:
    """An estimate scored for each use. Every array holds percentiles 0 to 100 in its last axis.

    errors, near_errors, far_errors: relative, over pairs.
    errors_ms: absolute, over pairs.
    shortlist_ms: over hosts, the ms lost by probing the top 1, 2, ... candidates for the nearest.
    failover_ms: over hosts, the mean gap between the predicted and true k-th nearest target.
    """

    errors: Floats
    near_errors: Floats
    far_errors: Floats
    errors_ms: Floats
    shortlist_ms: Floats
    failover_ms: Floats

    @property
    def nearest_ms(self) -> Floats:
        return self.shortlist_ms[..., 0, :]


def outcome(rtt: Floats, estimate: Model, near_ms: float) -> Outcome:
    """Pairs of up to `near_ms` are near. The candidates of a host are those that `rtt` holds."""
    errors, near = scores.pair_errors(rtt, estimate), pairs_of(rtt <= near_ms)
    in_ms = per_host(lambda rows: np.abs(rtt[rows] - estimate.rows(rows), dtype="f4"), len(rtt))
    picked, best = shortlists(rtt, estimate)
    losses = np.fmin.accumulate(picked, axis=1) - best[:, :1]
    gaps = np.abs(picked - best)[:, :FAILOVER_TARGETS]
    targets = np.count_nonzero(gaps >= 0, axis=1)
    return Outcome(
        near_errors=scores.percentiles(errors[near]),
        far_errors=scores.percentiles(errors[~near]),
        errors=scores.percentiles(errors),
        errors_ms=scores.percentiles(pairs_of(in_ms)),
        shortlist_ms=np.array([scores.percentiles(column.copy()) for column in losses.T]),
        failover_ms=scores.percentiles(
            np.nansum(gaps, axis=1) / np.where(targets, targets, np.nan)
        ),
    )


def shortlists(rtt: Floats, estimate: Model) -> tuple[Floats, Floats]:
    """Each host's measured RTTs to its predicted nearest hosts, and to its true nearest.

    Rows are in order and end in NaN. A host with one candidate has no choice, and is all NaN.
    """

    def block(rows: slice) -> Floats:
        estimated = estimate.rows(rows)
        measured = np.where(np.isnan(estimated), np.nan, rtt[rows])
        measured[np.count_nonzero(measured > 0, axis=1) < 2] = np.nan
        order = np.where(measured > 0, estimated, np.inf).argsort(axis=1)[:, :SHORTLIST]
        picked = np.take_along_axis(measured, order, axis=1)
        return np.stack([picked, np.sort(measured, axis=1)[:, :SHORTLIST]], axis=1)

    both = per_host(block, len(rtt))
    return both[:, 0], both[:, 1]
