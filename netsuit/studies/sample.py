"""The part of a large network on which the papers' experiments are repeated."""

from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.numerics.sampling import sample_network
from netsuit.studies.context import Context

# With fewer links a host, errors show the gaps and not the network.
MIN_PARTNERS = 8


@dataclass(frozen=True, eq=False)
class Sample:
    """`hosts` of a network of `total`, or all of a small one. `links` numbers them anew."""

    hosts: Ints
    links: Links
    total: int

    @classmethod
    def of(cls, context: Context, pairs: int, purpose: str) -> "Sample":
        hosts = sample_network(context.links, pairs, context.rng(purpose))
        links = context.links.among(hosts).in_best_form()
        if (usual := np.median(links.degrees)) < MIN_PARTNERS or not links.suits_matrix:
            among = f" within a sample of {len(hosts):,}" if len(hosts) < context.hosts else ""
            raise NotApplicableError(
                f"it needs {MIN_PARTNERS} measurements of each host, and the typical host has "
                f"{usual:.0f}{among}"
            )
        return cls(hosts, links, context.hosts)

    def __len__(self) -> int:
        return len(self.hosts)
