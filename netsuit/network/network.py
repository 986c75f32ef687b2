"""The cleaned measurements that every analysis starts from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.network.links import LinkList, Links
from netsuit.network.series import Series


def distinct_groups(groups: Sequence[str]) -> list[str]:
    """In the order in which results number them."""
    return [name for name in dict.fromkeys(groups) if name]


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Hosts, each of which has a link.

    `groups` gives each host's region or site ("" for none), or is empty. If there is a `series`,
    `links` are the network as it is now.
    """

    names: tuple[str, ...]
    links: Links
    groups: tuple[str, ...] = ()
    series: Series | None = None

    def __repr__(self) -> str:
        return f"<Network of {len(self):,} hosts and {len(self.links):,} links>"

    def __len__(self) -> int:
        return len(self.names)

    @property
    def rtt(self) -> Floats:
        """(hosts, hosts) in ms, with NaN in the gaps and on the diagonal."""
        return self.links.matrix


def in_sequence(networks: Sequence[Network], times: Sequence[float]) -> Network:
    """Each as one snapshot. Hosts are matched by name, and those of the last keep their numbers.

    `links` are the last network's, so a host that it lacks has none.
    """
    groups: dict[str, str] = {}
    for network in reversed(networks):
        for name, group in zip_longest(network.names, network.groups, fillvalue=""):
            groups[name] = groups.get(name) or group
    number_of = {name: number for number, name in enumerate(groups)}

    def renumbered(network: Network) -> LinkList:
        numbers, links = np.array([number_of[n] for n in network.names]), network.links.listed()
        ends = links.pairwise(np.minimum, numbers), links.pairwise(np.maximum, numbers)
        return LinkList(len(groups), *ends, links.rtt)

    series = Series.of(len(groups), map(renumbered, networks), np.array(times, float))
    return Network(tuple(groups), series.measured(len(series) - 1)[1], (*groups.values(),), series)
