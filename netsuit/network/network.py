"""The cleaned measurements that every analysis starts from."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.history import History
from netsuit.network.hosts import Hosts
from netsuit.network.links import Links
from netsuit.network.samples import Samples
from netsuit.network.series import Series


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """`hosts` each have a link. If there is a `series`, `links` are the network as it is now.

    The links and the series are views of the `samples`, which formats 1 and 2 did not store. Those
    number the `silent` hosts, which have no RTT or were lost, after the others. The first of these
    are `unbuilt` sites, so many of them: they have a location, and were never measured.
    """

    hosts: Hosts
    links: Links
    series: Series | None = None
    samples: Samples | None = None
    silent: Hosts = field(default_factory=Hosts)
    unbuilt: int = 0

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

    @cached_property
    def with_unbuilt(self) -> Hosts:
        """The hosts, and then the sites that are not built yet."""
        return self.everyone.among(range(len(self) + self.unbuilt)) if self.unbuilt else self.hosts

    @property
    def absent(self) -> Hosts:
        """The silent hosts that are not unbuilt sites."""
        return Hosts(self.silent.rows[self.unbuilt :])

    @property
    def unbuilt_sites(self) -> Ints:
        return len(self) + np.arange(self.unbuilt)

    @property
    def senders(self) -> Bools:
        """Which hosts can probe. In a list of pairs, a few are never the source by chance."""
        if self.samples is None:
            return np.ones(len(self), bool)
        sent = np.isin(np.arange(len(self)), self.samples.source)
        return sent | (sent.mean() >= 0.75)

    @property
    def history(self) -> History:
        """If it is no series, it is one snapshot with no time. Unbuilt sites have no past."""
        series = self.series or self._one_snapshot()
        kept = np.delete(np.arange(len(self.everyone)), self.unbuilt_sites)
        numbers = kept.searchsorted(np.arange(len(self.everyone)))
        return History(self.everyone.among(kept), series.renumbered(numbers, len(kept)))

    def _one_snapshot(self) -> Series:
        samples = self.samples
        # A symmetric matrix has each pair twice.
        if samples is None or samples.rtt is self.links.layer:
            links = self.links.listed()
            samples = Samples(links.first, links.second, links.rtt)
        return Series.of(samples, np.array([np.nan]), len(self.everyone))
