"""The cleaned measurements that every analysis starts from."""

from dataclasses import dataclass

from netsuit.network.arrays import Floats
from netsuit.network.links import Links


@dataclass(frozen=True, eq=False)
class Network:
    """Hosts, each of which has a link.

    `groups` gives each host's region or site ("" for none), or is empty.
    """

    names: tuple[str, ...]
    links: Links
    groups: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.names)

    @property
    def rtt(self) -> Floats:
        """(hosts, hosts) in ms, with NaN in the gaps and on the diagonal."""
        return self.links.matrix
