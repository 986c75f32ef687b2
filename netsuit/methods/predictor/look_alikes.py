"""Estimates for a host with few links, from the core hosts that would have measured the same.

Such a *newcomer* nearly always resembles some core hosts: its *look-alikes*. Their RTTs to a target
give the candidates, and how far they disagree tells how wide the interval must be.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from netsuit.methods.predictor.blender import Features
from netsuit.network.arrays import Floats, Ints

# The RTTs between core hosts, measured or else estimated. The two arguments broadcast.
CoreRtts = Callable[[Ints, Ints], Floats]
# A newcomer's RTT to each core host that it probed.
Probes = dict[int, float]

LOOK_ALIKES, MAX_PROBES = 32, 32
# In units of the median RTT: a mismatch is relative to the RTT plus this.
NOISE_FLOOR = 0.12
# A look-alike may be behind a slower or faster access link. This share of its median difference
# from the probes is put down to that, at a cost of SHIFT_COST times as much mismatch.
SHIFT_SHARE, SHIFT_COST = 0.7, 0.3
# A look-alike's weight is (mismatch + MISMATCH_FLOOR) ** -(SHARPNESS * √probes).
MISMATCH_FLOOR, SHARPNESS = 0.03, 2.5
QUANTILES = np.array([0.5, 0.03, 0.1, 0.3, 0.7, 0.9, 0.97], np.float32)
RIDGE = 0.003
# No candidate is below this share of the smallest RTT that it was made from.
MIN_SHARE = 0.3
# How many rows `newcomer_features` gives the blender: candidates, and all inputs.
CANDIDATES, INPUTS = 17, 27
# The row of the candidate that is the shortest way through a probed host.
UPPER_BOUND = CANDIDATES - 1
# A kind of pair is the class of the newcomer's number of probes.
PROBE_CLASSES = (2, 3, 5, 9, 17)


class Newcomers(NamedTuple):
    """A row for each. Probes are padded with zeros, and look-alikes are best first."""

    probed: Ints  # (newcomers, probes): core hosts
    rtt: Floats  # (newcomers, probes)
    residuals: Floats  # (newcomers, probes): `rtt` less the look-alikes' weighted mean
    look_alikes: Ints  # (newcomers, look-alikes): core hosts
    shifts: Floats  # (newcomers, look-alikes): to add to each one's RTTs
    mismatches: Floats  # (newcomers, look-alikes)
    weights: Floats  # (newcomers, look-alikes): these sum to 1
    coefficients: Floats  # (newcomers, look-alikes): weights that also reproduce the probes

    def only(self, rows: Ints | slice) -> Newcomers:
        return Newcomers._make(field[rows] for field in self)

    @classmethod
    def joined(cls, parts: list[Newcomers]) -> Newcomers:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def probes(self, row: int) -> Probes:
        used = self.rtt[row] > 0
        return dict(zip(self.probed[row, used], self.rtt[row, used], strict=True))


def match(probed: Ints, rtt: Floats, references: Ints, theirs: Floats) -> Newcomers:
    """Find the look-alikes of newcomers that have the same number of probes.

    `probed` and `rtt` are (newcomers, probes), and `references`, the hosts to choose from, is
    (newcomers, references). `theirs` has those hosts' RTTs, as (newcomers, probes, references).
    """
    probes = rtt.shape[1]
    differences, scale = rtt[..., None] - theirs, rtt[..., None] + NOISE_FLOOR
    ranked = np.sort(differences, axis=1)
    medians = (ranked[:, (probes - 1) // 2] + ranked[:, probes // 2]) / 2
    shifts = SHIFT_SHARE * medians * (probes > 1)
    mismatches = (np.abs(differences - shifts[:, None]) / scale).mean(axis=1)
    mismatches += SHIFT_COST * np.abs(shifts) / scale.mean(axis=1)

    best = mismatches.argsort(axis=1)[:, :LOOK_ALIKES]
    hosts = np.take_along_axis(references, best, 1)
    shifts, mismatches = (np.take_along_axis(values, best, 1) for values in (shifts, mismatches))
    floored = mismatches + MISMATCH_FLOOR
    weights = (floored[:, :1] / floored) ** (SHARPNESS * probes**0.5)
    weights /= weights.sum(axis=1, keepdims=True)
    shifted = np.take_along_axis(theirs, best[:, None], 2) + shifts[:, None]
    means = shifted @ weights[..., None]
    residuals = rtt[..., None] - means
    coefficients = _regression(weights, (shifted - means) / scale, residuals / scale)

    padding = (0, 0), (0, MAX_PROBES - probes)
    probed, rtt, residuals = (np.pad(x, padding) for x in (probed, rtt, residuals[..., 0]))
    return Newcomers(probed, rtt, residuals, hosts, shifts, mismatches, weights, coefficients)


def _regression(weights: Floats, centred: Floats, wanted: Floats) -> Floats:
    """Weighted ridge regression from RTTs to the probed hosts, as a weight for each look-alike.

    `centred` is (newcomers, probes, look-alikes), and `wanted` is (newcomers, probes, 1).
    """
    weighted = centred * weights[:, None]
    covariance = (weighted @ centred.swapaxes(1, 2)).astype(float)
    # The second term keeps the matrix regular in rounding, whatever the scale of the RTTs.
    ridge = RIDGE + 1e-5 * np.trace(covariance, axis1=1, axis2=2)[:, None, None]
    solution = np.linalg.solve(covariance + ridge * np.eye(wanted.shape[1]), wanted)
    return weights + (weighted * solution).sum(axis=1, dtype=np.float32)


def newcomer_features(newcomers: Newcomers, targets: Ints, core_rtts: CoreRtts) -> Features:
    """Of the pair of each newcomer and the core host in the same place of `targets`."""
    pairs, probes = np.arange(len(targets)), np.count_nonzero(newcomers.rtt > 0, axis=1)
    used = slice(probes.max(initial=1))
    rtt, residuals = newcomers.rtt[:, used], newcomers.residuals[:, used]
    rtt = np.where(rtt > 0, rtt, np.nan)

    # What the look-alikes say: (pairs, look-alikes).
    theirs = core_rtts(newcomers.look_alikes, targets[:, None])
    copies = np.maximum(theirs + newcomers.shifts, MIN_SHARE * theirs)
    quantiles = _weighted_quantiles(copies, newcomers.weights)
    median, ranked = quantiles[0], np.sort(copies, axis=1)
    mean = np.einsum("pl,pl->p", copies, newcomers.weights)
    regressed = np.einsum("pl,pl->p", copies, newcomers.coefficients)

    # What the probes say: (pairs, probes). One that is near the target says most.
    onward = np.full(rtt.shape, np.nan, np.float32)
    rows, columns = np.nonzero(rtt > 0)
    onward[rows, columns] = core_rtts(newcomers.probed[rows, columns], targets[rows])
    nearest = pairs, np.nanargmin(onward, axis=1)
    closeness = np.nan_to_num((onward[nearest][:, None] / onward) ** 2)
    smoothed = (closeness * residuals).sum(axis=1) / closeness.sum(axis=1)
    upper_bound, lower_bound = np.fmin.reduce(rtt + onward, 1), np.fmax.reduce(abs(rtt - onward), 1)
    shortest = pairs, np.nanargmin(rtt, axis=1)

    candidates = [
        quantiles,
        ranked[:, ranked.shape[1] // 2],
        copies[:, 0],
        regressed,
        median + regressed - mean,
        median + residuals[nearest],
        median + smoothed,
        rtt[nearest],
        onward[shortest],
        lower_bound,
        upper_bound,
    ]
    context = [
        median,
        probes,
        newcomers.mismatches[:, 0],
        np.einsum("pl,pl->p", newcomers.mismatches, newcomers.weights),
        newcomers.weights[:, 0],
        np.abs(np.einsum("pl,pl->p", newcomers.shifts, newcomers.weights)) / median,
        (closeness * np.abs(residuals)).sum(axis=1) / closeness.sum(axis=1) / median,
        np.einsum("pl,pl->p", np.abs(copies - median[:, None]), newcomers.weights) / median,
        onward[nearest] / median,
        rtt[shortest] / median,
    ]
    floored = np.maximum(np.vstack(candidates), MIN_SHARE * ranked[:, 0])
    return Features.of(median, [floored], context, np.digitize(probes, PROBE_CLASSES))


def _weighted_quantiles(values: Floats, weights: Floats) -> Floats:
    """(QUANTILES, rows): of each row of `values`."""
    order, rows = values.argsort(axis=1), np.arange(len(values))
    cumulative = np.take_along_axis(weights, order, 1).cumsum(axis=1)
    ranks = (cumulative[:, :-1] < QUANTILES[:, None, None]).sum(axis=2)
    return values[rows, order[rows, ranks]]
