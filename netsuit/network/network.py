"""The cleaned measurements that every analysis starts from."""

from collections.abc import Sequence
from dataclasses import dataclass

from netsuit.network.arrays import Floats
from netsuit.network.links import Links
from netsuit.network.series import Series


def distinct_groups(groups: Sequence[str]) -> list[str]:
    """In the order in which results number them."""
    return [name for name in dict.fromkeys(groups) if name]


@dataclass(frozen=True, eq=False)
class Network:
    """Hosts, each of which has a link.

    `groups` gives each host's region or site ("" for none), or is empty. If there is a `series`,
    `links` are the network as it is now.
    """

    names: tuple[str, ...]
    links: Links
    groups: tuple[str, ...] = ()
    series: Series | None = None

    def __len__(self) -> int:
        return len(self.names)

    @property
    def rtt(self) -> Floats:
        """(hosts, hosts) in ms, with NaN in the gaps and on the diagonal."""
        return self.links.matrix
