"""What a study is given."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from netsuit.network.arrays import Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.hosts import Hosts
from netsuit.network.links import Links
from netsuit.network.network import Network
from netsuit.network.options import Options

Progress = Callable[[float, str], None]
Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Clusters:
    """`labels` has each host's cluster. `order` lists the hosts by cluster, most central first.

    `hosts` are the network's, for their groups.
    """

    labels: Ints
    order: Ints
    hosts: Hosts = field(default_factory=Hosts)

    def members(self, label: int) -> Ints:
        return self.order[self.labels[self.order] == label]

    def main_group(self, label: int) -> int | None:
        """The number of the group that more than half of a cluster's hosts are in."""
        if not (groups := self.hosts.groups):
            return None
        hosts = self.members(label)
        ((name, size),) = Counter(groups[host] for host in hosts).most_common(1)
        return self.hosts.group_names.index(name) if name and 2 * size > len(hosts) else None


@dataclass(frozen=True, eq=False)
class Context:
    """`arrays` holds what the analyses that this one needs have given.

    `own_input` is what the analysis made of its own file, if it takes one. Unless the report
    `is_stored`, no page will read the arrays that a study gives.
    """

    network: Network
    options: Options
    arrays: Arrays
    progress: Progress
    own_input: Any = None
    is_stored: bool = True

    @property
    def links(self) -> Links:
        return self.network.links

    @property
    def hosts(self) -> int:
        return len(self.network)

    @property
    def dimension(self) -> int:
        return self.options.dimension_for(self.hosts)

    @property
    def clusters(self) -> Clusters:
        return Clusters(self.arrays["labels"], self.arrays["order"], self.network.hosts)

    def rng(self, purpose: str) -> np.random.Generator:
        """Each purpose has its own stream, so that one draw never shifts another."""
        return np.random.default_rng([self.options.seed, *purpose.encode()])


@dataclass(frozen=True)
class Inapplicable:
    """Stands in for a result that has no meaning on this network."""

    reason: str


def attempt[**Arguments, Found](
    work: Callable[Arguments, Found], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Found | Inapplicable:
    try:
        return work(*args, **kwargs)
    except NotApplicableError as reason:
        return Inapplicable(str(reason))
