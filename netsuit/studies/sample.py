"""The parts of a network on which the papers' experiments are repeated, anew in each draw."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from netsuit.evaluation.splits import LANDMARK_REACH
from netsuit.network.arrays import Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.numerics.parallel import in_parallel
from netsuit.numerics.sampling import MAX_HUBS, MAX_SAMPLED_HOSTS, sample_network
from netsuit.studies.context import Context

Found = TypeVar("Found")

# A sample grows until its typical host has this many links.
PARTNERS = 24
# With fewer links a host, errors show the gaps and not the network. Links to landmarks tell more.
MIN_PARTNERS, MIN_LANDMARKS = 36, 11
MOST_PAIRS = 0.75
# Only a sparse network needs a sample so large, which is slow and varies little.
LARGE_HOSTS, LARGE_DRAWS = 400, 4


def could_be_landmarks(links: Links) -> Ints:
    return np.flatnonzero(links.degrees >= LANDMARK_REACH * (links.hosts - 1))


def _require_partners(links: Links) -> None:
    needed = MIN_LANDMARKS if len(could_be_landmarks(links)) >= MIN_LANDMARKS else MIN_PARTNERS
    if (usual := int(np.median(links.degrees))) < needed:
        raise NotApplicableError(
            f"it needs each host measured to {MIN_PARTNERS} others, or to {MIN_LANDMARKS} that "
            f"most hosts share, and the typical host has {usual}"
        )


def suits_all_hosts_method(links: Links) -> bool:
    """Whether it shows the network, and not the routes that it fills gaps with."""
    return links.hosts > MIN_LANDMARKS and links.share >= MOST_PAIRS


@dataclass(frozen=True, eq=False)
class Sample:
    """One draw: its `hosts`, the `links` that number them anew, and its own stream of chance."""

    hosts: Ints
    links: Links
    rng: np.random.Generator

    @classmethod
    def draw(cls, links: Links, size: int, rng: np.random.Generator) -> "Sample":
        pairs = math.ceil(len(links) * (size / links.hosts) ** 2)
        hosts = sample_network(links, pairs, rng, PARTNERS)
        if len(hosts) > MAX_SAMPLED_HOSTS + MAX_HUBS:
            raise NotApplicableError(
                f"a sample of {MAX_SAMPLED_HOSTS:,} hosts would hold too few of the measured pairs"
            )
        return cls(hosts, links.among(hosts).in_best_form(), rng)


@dataclass(frozen=True, eq=False)
class Draws:
    """The samples of a network of `total` hosts. Those of a small one are all of it."""

    samples: list[Sample]
    total: int

    @classmethod
    def of(cls, context: Context, count: int, size: int, purpose: str) -> "Draws":
        links, (rng, *others) = context.links, context.rng(purpose).spawn(count)
        _require_partners(links)
        first = Sample.draw(links, size, rng)
        others = others[: LARGE_DRAWS - 1] if len(first.hosts) > LARGE_HOSTS else others
        return cls([first, *(Sample.draw(links, size, each) for each in others)], links.hosts)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def hosts(self) -> int:
        """In the smallest sample."""
        return min(len(sample.hosts) for sample in self.samples)

    def each(self, work: Callable[[Sample], Found]) -> list[Found]:
        return in_parallel(work, self.samples)
