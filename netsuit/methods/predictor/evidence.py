"""What a set of links says about any pair: candidate RTTs, and hints as to which deserve trust.

The models give some candidates. The others correct a model by its misses on similar pairs: if k
looks like j, then the miss on the measured pair (i, k) probably holds for (i, j) too. Misses are
differences of square roots, midway between ms and ratios, so they carry over to other distances.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from netsuit.methods.predictor.ensembles import HUBS, STRAIGHT, Ensemble, fit_ensembles
from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.links import LinkList
from netsuit.numerics.lanes import LANES
from netsuit.numerics.parallel import kernel

# A host's profile is its estimated RTTs to some landmarks, reduced to their principal axes.
PROFILE_LANDMARKS, PROFILE_AXES, PROFILE_POWER = 64, 16, 0.4
# Distances between profiles are about 1 for two random hosts.
LOOKALIKES, LOOKALIKE_DISTANCE = 24, 0.1
# Where lookalikes have next to no links between them, the mean miss shrinks to zero.
WEIGHT_OF_NO_MISS = 1e-4
NEAREST = 3
SQUARED_WIDTHS = (0.003, 0.08)
# Bounds on the work for one pair.
MAX_PARTNERS, MAX_LOOKALIKE_PARTNERS = 512, 96
# The ranks, among each model's members, that serve as candidates.
RANKS = ([1, 14], [1, 14], [0, 2, 5, 8, 10, 13, 15])
# The consensus and the straight model are corrected. The straight one overfits least.
BASES = 2
# A correction keeps at least this share of the root of the consensus.
MIN_ROOT_SHARE = 0.3
# Added to hints that may be zero, ahead of the logarithm.
FLOOR = 0.003


class Clues(NamedTuple):
    """Logarithms, with a column for each pair. Candidates are relative to `consensus`.

    `candidates` and `hints` each hold three arrays: on the pair, from one end, from the other.
    The first candidates are the models' own.
    """

    consensus: Floats
    candidates: list[Floats]
    hints: list[Floats]

    def only(self, pairs: Bools | Ints) -> "Clues":
        return Clues(
            self.consensus[pairs],
            [part[:, pairs] for part in self.candidates],
            [part[:, pairs] for part in self.hints],
        )


def joined_clues(batches: Sequence[Clues]) -> Clues:
    consensus, candidates, hints = zip(*batches, strict=True)
    return Clues(
        np.concatenate(consensus),
        [np.hstack(parts) for parts in zip(*candidates, strict=True)],
        [np.hstack(parts) for parts in zip(*hints, strict=True)],
    )


class Misses(NamedTuple):
    """Laid out like `Partners`. `profiles` has an axis a row, and `roots` a base a row."""

    starts: Ints
    hosts: Ints
    rtt: Floats
    roots: Floats
    profiles: Floats


@dataclass(frozen=True, eq=False)
class Evidence:
    ensembles: tuple[Ensemble, ...]
    profiles: Floats
    misses: Misses
    lookalikes: Ints
    likeness: Floats
    traits: Floats

    def clues(self, first: Ints, second: Ints) -> Clues:
        members, middles, bases = _opinions(self.ensembles, first, second)
        consensus, roots = bases[0], np.sqrt(bases)

        def corrected(misses: Floats) -> Floats:
            shifted = np.maximum(roots[:, None] + misses, MIN_ROOT_SHARE * roots[0])
            return np.concatenate(shifted**2)

        misses, support = _around_both(self.misses, self.lookalikes, self.likeness, first, second)
        ranked = [sorted_[:, ranks].T for sorted_, ranks in zip(members, RANKS, strict=True)]
        candidates = [np.vstack([middles, *ranked, corrected(misses)])]
        unlikeness = np.linalg.norm(self.profiles[first] - self.profiles[second], axis=1)
        spread = (members[HUBS][:, -3] - members[HUBS][:, 2]) / consensus
        hints = [np.vstack([consensus, unlikeness, spread, support])]
        for host, target in (first, second), (second, first):
            misses, measured, support = _around_target(self.misses, self.profiles, host, target)
            candidates.append(np.vstack([corrected(misses), measured]))
            hints.append(np.vstack([support, self.traits[:, host]]))
        return Clues(
            np.log(consensus),
            [np.log(part / consensus) for part in candidates],
            [np.log(part + FLOOR) for part in hints],
        )

    def disagreement(self, first: Ints, second: Ints) -> Floats:
        """The standard deviation of log RTT among the hub models."""
        return np.log(self.ensembles[HUBS].estimates(first, second)).std(axis=1)


def gather_evidence(links: LinkList, rng: np.random.Generator) -> Evidence:
    ensembles = fit_ensembles(links, rng)
    profiles = _profiles(ensembles, links.hosts, rng)
    ranks = np.arange(min(LOOKALIKES, links.hosts)) + 1
    distances, lookalikes = map(np.asarray, KDTree(profiles).query(profiles, ranks))
    likeness = (1 + (distances / LOOKALIKE_DISTANCE) ** 2) ** -2

    partners = links.partners
    bases = _opinions(ensembles, links.first, links.second)[2][:, partners.links]
    rtt = partners.rtt.astype(np.float32)
    misses = Misses(
        partners.starts,
        partners.hosts,
        rtt,
        np.ascontiguousarray(np.sqrt(rtt) - np.sqrt(bases)),
        np.ascontiguousarray(profiles[partners.hosts].T),
    )
    traits = _traits(links, np.log(rtt / bases[0]), ensembles[STRAIGHT].heights.mean(axis=1))
    return Evidence(ensembles, profiles, misses, lookalikes, likeness.astype(np.float32), traits)


def _opinions(
    ensembles: tuple[Ensemble, ...], first: Ints, second: Ints
) -> tuple[list[Floats], Floats, Floats]:
    """For each model its members' estimates and their interquartile mean; then the bases."""
    members = [ensemble.estimates(first, second) for ensemble in ensembles]
    middles = np.array([sum(each.T[LANES // 4 : -LANES // 4]) for each in members]) / (LANES // 2)
    straight, grid, hubs = middles
    return members, middles, np.array([(grid + 2 * hubs) / 3, straight])


def _profiles(ensembles: tuple[Ensemble, ...], hosts: int, rng: np.random.Generator) -> Floats:
    landmarks = np.resize(rng.permutation(hosts), PROFILE_LANDMARKS)
    first, second = np.arange(hosts).repeat(len(landmarks)), np.tile(landmarks, hosts)
    consensus = _opinions(ensembles, first, second)[2][0]
    rows = consensus.reshape(hosts, -1).astype(float) ** PROFILE_POWER
    # Hosts that differ only in the delay of their access links share their routes.
    rows -= rows.mean(axis=1, keepdims=True)
    rows -= rows.mean(axis=0)
    profiles = rows @ np.linalg.eigh(rows.T @ rows).eigenvectors[:, -PROFILE_AXES:]
    return (profiles / (np.sqrt(2 * np.sum(profiles**2) / hosts) or 1)).astype(np.float32)


def _traits(links: LinkList, log_misses: Floats, heights: Floats) -> Floats:
    """How each host behaves: a row for each trait."""
    owners = links.owners

    def mean(values: Floats) -> Floats:
        return np.bincount(owners, values, links.hosts) / np.maximum(links.degrees, 1)

    rtt = links.partners.rtt
    shortest = np.full(links.hosts, rtt.max(initial=1))
    np.minimum.at(shortest, owners, rtt)
    roughness, bias = mean(np.minimum(np.abs(log_misses), 0.3)), np.exp(mean(log_misses))
    return np.array([roughness, bias, mean(rtt), shortest, heights, links.degrees], np.float32)


@kernel
def _around_both(
    misses: Misses, lookalikes: Ints, likeness: Floats, first: Ints, second: Ints
) -> tuple[Floats, Floats]:
    """The mean misses on links from the lookalikes of one host to those of the other.

    The support is those links' total weight, and the spread of their misses.
    """
    means = np.empty((BASES, 1, len(first)), np.float32)
    support = np.empty((2, len(first)), np.float32)
    # For each host, Σ weight, Σ weight · miss for each base, and Σ weight · miss² over its links to
    # the lookalikes of `summed`. Pairs with the same first host in a row share these sums.
    sums, summed = np.zeros((len(lookalikes), BASES + 2), np.float32), -1
    for pair in range(len(first)):
        if first[pair] != summed:
            if summed >= 0:
                _spread_links(misses, lookalikes[summed], likeness[summed], sums, False)
            summed = first[pair]
            _spread_links(misses, lookalikes[summed], likeness[summed], sums, True)
        total, consensus, straight, squares = WEIGHT_OF_NO_MISS, 0.0, 0.0, 0.0
        for rank in range(lookalikes.shape[1]):
            other, weight = lookalikes[second[pair], rank], likeness[second[pair], rank]
            total += weight * sums[other, 0]
            consensus += weight * sums[other, 1]
            straight += weight * sums[other, 2]
            squares += weight * sums[other, 3]
        means[0, 0, pair], means[1, 0, pair] = consensus / total, straight / total
        support[0, pair] = np.sqrt(total)
        support[1, pair] = np.sqrt(max(0.0, squares / total - (straight / total) ** 2))
    return means, support


@kernel
def _spread_links(misses: Misses, hosts: Ints, weights: Floats, sums: Floats, add: bool) -> None:
    """Add the links of `hosts` to the sums of their other ends, or else clear those sums."""
    for rank in range(len(hosts)):
        start, weight = misses.starts[hosts[rank]], weights[rank]
        for link in range(
            start, min(misses.starts[hosts[rank] + 1], start + MAX_LOOKALIKE_PARTNERS)
        ):
            other, straight = misses.hosts[link], misses.roots[1, link]
            terms = np.float32(1), misses.roots[0, link], straight, straight * straight
            for term in range(len(terms)):
                sums[other, term] = sums[other, term] + weight * terms[term] if add else 0


@kernel
def _around_target(
    misses: Misses, profiles: Floats, hosts: Ints, targets: Ints
) -> tuple[Floats, Floats, Floats]:
    """What each host measured to the partners that look most like its target.

    Returns the misses to the nearest ones and their weighted means, the RTTs to the nearest
    ones, and as support their distances and the mean sizes of the misses.
    """
    pairs, widths = len(hosts), len(SQUARED_WIDTHS)
    found = np.zeros((BASES, NEAREST + widths, pairs), np.float32)
    measured = np.ones((NEAREST, pairs), np.float32)
    support = np.ones((NEAREST + 2 * widths, pairs), np.float32)
    squares = np.empty(MAX_PARTNERS, np.float32)
    for pair in range(pairs):
        start = misses.starts[hosts[pair]]
        count = min(misses.starts[hosts[pair] + 1] - start, MAX_PARTNERS)
        if not count:
            continue
        squares[:count] = 0
        for axis in range(PROFILE_AXES):
            own, others = profiles[targets[pair], axis], misses.profiles[axis, start:]
            for partner in range(count):
                squares[partner] += (own - others[partner]) * (own - others[partner])
        nearest = _three_smallest(squares, count)
        for rank in range(NEAREST):
            link = start + nearest[rank]
            found[0, rank, pair], found[1, rank, pair] = (
                misses.roots[0, link],
                misses.roots[1, link],
            )
            measured[rank, pair] = misses.rtt[link]
            support[rank, pair] = np.sqrt(squares[nearest[rank]])
        consensus_misses, straight_misses = misses.roots[0, start:], misses.roots[1, start:]
        for index in range(widths):
            width = np.float32(SQUARED_WIDTHS[index])
            peak = squares[nearest[0]] + width
            total = consensus = straight = size = np.float32(0)
            for partner in range(count):
                weight = peak / (squares[partner] + width)
                weight *= weight
                total += weight
                consensus += weight * consensus_misses[partner]
                straight += weight * straight_misses[partner]
                size += weight * abs(consensus_misses[partner])
            row = NEAREST + index
            found[0, row, pair], found[1, row, pair] = consensus / total, straight / total
            support[row, pair], support[row + widths, pair] = size / total, total
    return found, measured, support


@kernel
def _three_smallest(values: Floats, count: int) -> tuple[int, int, int]:
    """Their positions among the first `count`. With fewer than three, the last one repeats."""
    first = second = third = 0
    least = middle = most = np.inf
    for index in range(count):
        value = values[index]
        if value < least:
            first, second, third, least, middle, most = index, first, second, value, least, middle
        elif value < middle:
            second, third, middle, most = index, second, value, middle
        elif value < most:
            third, most = index, value
    return first, second, third
