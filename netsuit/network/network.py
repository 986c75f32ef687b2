"""The cleaned measurements that every analysis starts from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from netsuit.network.arrays import Bools, Floats
from netsuit.network.history import History
from netsuit.network.hosts import Hosts
from netsuit.network.links import Links
from netsuit.network.samples import Samples
from netsuit.network.series import Series


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """`hosts` each have a link. If there is a `series`, `links` are the network as it is now.

    The links and the series are views of the `samples`, which formats 1 and 2 did not store. Those
    number the `silent` hosts, which have no RTT or were lost, after the others.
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

    @cached_property
    def everyone(self) -> Hosts:
        """The silent hosts too, as the samples and the series number them."""
        return Hosts(self.hosts.rows + self.silent.rows)

    @property
    def senders(self) -> Bools:
        """Which hosts can probe. In a list of pairs, a few are never the source by chance."""
        if self.samples is None:
            return np.ones(len(self), bool)
        sent = np.isin(np.arange(len(self)), self.samples.source)
        return sent | (sent.mean() >= 0.75)

    @property
    def history(self) -> History:
        """If it is no series, it is one snapshot with no time."""
        if self.series:
            return History(self.everyone, replace(self.series, hosts=len(self.everyone)))
        samples = self.samples
        # A symmetric matrix has each pair twice.
        if samples is None or samples.rtt is self.links.layer:
            links = self.links.listed()
            samples = Samples(links.first, links.second, links.rtt)
        return History(self.everyone, Series.of(samples, np.array([np.nan]), len(self.everyone)))
