"""The cleaned measurements that every analysis starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.network.hosts import Hosts
from netsuit.network.links import Links
from netsuit.network.samples import Samples
from netsuit.network.series import Series


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """`hosts` each have a link. If there is a `series`, `links` are the network as it is now.

    The links and the series are views of the `samples`, which formats 1 and 2 did not store. Those
    number the `silent` hosts, which have no RTT, after the others.
    """

    hosts: Hosts
    links: Links
    series: Series | None = None
    samples: Samples | None = None
    silent: Hosts = field(default_factory=Hosts)

    @property
    def names(self) -> tuple[str, ...]:
        return self.hosts.names

    @property
    def groups(self) -> tuple[str, ...]:
        return self.hosts.groups

    def __repr__(self) -> str:
        return f"<Network of {len(self):,} hosts and {len(self.links):,} links>"

    def __len__(self) -> int:
        return len(self.hosts)

    @property
    def rtt(self) -> Floats:
        """(hosts, hosts) in ms, with NaN in the gaps and on the diagonal."""
        return self.links.matrix


def in_sequence(networks: Sequence[Network], times: Sequence[float]) -> Network:
    """Each as one snapshot. Hosts are matched by name, and those of the last keep their numbers.

    `links` are the last network's, so a host that it lacks has none.
    """
    hosts, numberings = Hosts(), []
    for network in reversed(networks):
        hosts, numbers = hosts.with_those_of(network.hosts)
        numberings.append(numbers)
    renumbered = zip(networks, reversed(numberings), strict=True)
    snapshots = (
        each.links.listed().renumbered(numbers, len(hosts)) for each, numbers in renumbered
    )
    series = Series.of(len(hosts), snapshots, np.array(times, float))
    return Network(hosts, series.measured(len(series) - 1)[1], series)
