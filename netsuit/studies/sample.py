"""The parts of a network on which the papers' experiments are repeated, anew in each draw."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netsuit.evaluation.splits import LANDMARK_REACH
from netsuit.network.arrays import Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.numerics.parallel import in_parallel
from netsuit.numerics.sampling import MAX_HUBS, MAX_SAMPLED_HOSTS, sample_network
from netsuit.studies.context import Context, Inapplicable

# A sample grows until its typical host has this many links.
PARTNERS = 24
# With fewer links a host, errors show the gaps and not the network. Links to landmarks tell more.
MIN_PARTNERS, MIN_LANDMARKS = 36, 11
MOST_PAIRS = 0.75
# Only a sparse network needs a sample so large, which is slow and varies little.
LARGE_HOSTS, LARGE_DRAWS = 400, 4
NO_CONTRAST = Inapplicable("it needs measured pairs both inside clusters and between them")
METHOD_FAILS = Inapplicable("the paper's method fails outright on this network")


def could_be_landmarks(links: Links) -> Ints:
    return np.flatnonzero(links.degrees >= LANDMARK_REACH * (links.hosts - 1))


def _require_partners(links: Links) -> None:
    needed = MIN_LANDMARKS if len(could_be_landmarks(links)) >= MIN_LANDMARKS else MIN_PARTNERS
    if (usual := int(np.median(links.degrees))) < needed:
        raise NotApplicableError(
            f"the typical host was measured to {usual} of the others, and it takes {MIN_PARTNERS}, "
            f"or {MIN_LANDMARKS} that most hosts share"
        )


def against_all_hosts_method(links: Links) -> Inapplicable | None:
    """Why it would not show the network, but the routes that it fills gaps with."""
    if links.hosts <= MIN_LANDMARKS:
        return Inapplicable("the paper's method needs a dozen hosts")
    if links.share < MOST_PAIRS:
        return Inapplicable("the paper's method needs three quarters of the pairs measured")
    return None


def against_clusters(context: Context) -> Inapplicable | None:
    """Why nothing should be said of pairs within clusters."""
    has_clusters = np.all(context.arrays.get("has-clusters", True))
    return None if has_clusters else Inapplicable("the hosts form no real clusters")


@dataclass(frozen=True, eq=False)
class Sample:
    """One draw: its `hosts`, the `links` that number them anew, and its own stream of chance."""

    hosts: Ints
    links: Links
    rng: np.random.Generator

    @classmethod
    def draw(cls, links: Links, size: int, rng: np.random.Generator) -> Sample:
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
    def of(cls, context: Context, count: int, size: int, purpose: str) -> Draws:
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

    def each[Found](self, work: Callable[[Sample], Found]) -> list[Found]:
        return in_parallel(work, self.samples)
