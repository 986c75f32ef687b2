"""A fair test: all methods get as many measurements, and are scored on pairs that none saw."""

from dataclasses import dataclass, replace

import numpy as np

from netsuit.methods.landmarks import random_landmarks
from netsuit.methods.method import Landmarks, Method, Settings
from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import LinkList, Links
from netsuit.numerics import scores
from netsuit.numerics.models import Model
from netsuit.numerics.sampling import sample_hosts

# A tested host keeps a third of its links back as candidates to choose among: at least 5, unless
# that is over half of them, and at most 16.
RESERVED_SHARE, MIN_RESERVED, MAX_RESERVED = 1 / 3, 5, 16
# Only so many hosts are tested, so that the others of a large network keep nearly all their links.
MAX_TESTED = 2000
# A landmark was measured to at least this share of the hosts, and of the other landmarks.
LANDMARK_REACH = 0.5
MIN_LANDMARKS = 3
# Of the hosts, and of those that could be landmarks. The others supply the pairs to score.
MAX_LANDMARK_SHARE, MAX_ELIGIBLE_SHARE = 0.4, 2 / 3


@dataclass(frozen=True, eq=False)
class Split:
    """The links that random probes give, those that landmarks give, and those in neither.

    `tested` marks the hosts whose choices among their `unseen` partners are scored.
    """

    probed: LinkList
    to_landmarks: LinkList
    unseen: LinkList
    tested: Bools
    settings: Settings

    @classmethod
    def draw(cls, links: LinkList, probes: int, dimension: int, rng: np.random.Generator) -> Split:
        """Up to `probes` random links for each host, whose RTTs both ends know."""
        landmarks = _landmarks(links, probes, rng)
        covered = links.touching(landmarks)
        tested = np.isin(np.arange(links.hosts), sample_hosts(links.hosts, MAX_TESTED, rng))
        tested[landmarks] = False
        reserved = _reserve(links, ~covered, tested, rng)
        free = np.flatnonzero(~reserved)
        chosen = free[links.only(free).thinning(2 * probes, rng)]
        probed, unseen = links.only(chosen), ~covered & links.pairwise(np.logical_or, tested)
        unseen[chosen] = False
        return cls(
            probed,
            links.only(covered),
            links.only(unseen & probed.joins(links.first, links.second)),
            tested,
            _settings(dimension, landmarks, int(rng.integers(2**31))),
        )

    def with_fewer(self, share: float, rng: np.random.Generator) -> Split:
        """With this `share` of its landmarks and its shuffled probes, and the same unseen pairs."""
        hosts = self.settings.landmarks.hosts
        kept = np.sort(rng.permutation(hosts)[: max(MIN_LANDMARKS, round(share * len(hosts)))])
        return replace(
            self,
            probed=self.probed.only(slice(round(share * len(self.probed)))),
            to_landmarks=self.to_landmarks.only(self.to_landmarks.touching(kept)),
            settings=_settings(self.settings.dimension, kept, self.settings.seed),
        )

    def given_to(self, method: Method[Model]) -> LinkList:
        """All that a fit is handed, so no held-out value can reach one."""
        if not method.uses_landmarks:
            return self.probed
        if not len(self.to_landmarks):
            raise NotApplicableError("too few hosts were measured by most others to be landmarks")
        return self.to_landmarks


def _settings(dimension: int, landmarks: Ints, seed: int) -> Settings:
    spanned = len(landmarks) - 1 if len(landmarks) else dimension
    return Settings(min(dimension, spanned), Landmarks(landmarks), seed)


def _landmarks(links: LinkList, probes: int, rng: np.random.Generator) -> Ints:
    """As many as have about the measurements that the probes take, or else none."""
    eligible = np.flatnonzero(links.degrees >= LANDMARK_REACH * (links.hosts - 1))
    most = int(min(MAX_LANDMARK_SHARE * links.hosts, MAX_ELIGIBLE_SHARE * len(eligible)))
    if most < MIN_LANDMARKS:
        return eligible[:0]
    counts = np.arange(MIN_LANDMARKS, most + 1)
    costs = counts * np.median(links.degrees[eligible]) * (1 - (counts - 1) / (2 * links.hosts - 2))
    count = int(counts[np.abs(costs - probes * links.hosts).argmin()])
    hosts = random_landmarks(links.degrees, count, rng).hosts
    return hosts if links.among(hosts).share >= LANDMARK_REACH else hosts[:0]


def reserved_links(degree: float) -> float:
    """How many a tested host keeps back, where the typical host has `degree` links."""
    return min(max(RESERVED_SHARE * degree, min(MIN_RESERVED, degree / 2)), MAX_RESERVED)


def _reserve(links: LinkList, allowed: Bools, tested: Bools, rng: np.random.Generator) -> Bools:
    """Which of the `allowed` links no probe may take."""
    wanted = reserved_links(float(np.median(links.degrees)))
    available = max(1.0, float(np.median(links.host_sums(allowed))))
    drawn = rng.random(len(links)) < wanted / available
    return drawn & allowed & links.pairwise(np.logical_or, tested)


def unseen_errors(
    links: Links, method: Method[Model], landmarks: Landmarks, dimension: int
) -> Floats:
    """Percentiles of relative error over the links without a landmark."""
    fit = method.fit(links, Settings(dimension, landmarks, seed=0))
    return scores.error_percentiles(links.apart_from(landmarks.hosts), fit)
