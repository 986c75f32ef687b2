"""A fitted model with its hosts: what users keep, ask and add hosts to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from netsuit.methods import from_location, model_file, predictor
from netsuit.methods.filling import estimates_by
from netsuit.network.arrays import Bools, Ints, pair_keys
from netsuit.network.errors import InputError
from netsuit.network.estimates import Estimates, Intervals, Unbuilt
from netsuit.network.hosts import Host, Hosts
from netsuit.network.limits import MAX_HOSTS, MAX_UNBUILT
from netsuit.network.links import LinkList, Links
from netsuit.network.locations import is_location
from netsuit.network.network import Network
from netsuit.numerics.blas import one_blas_thread
from netsuit.numerics.models import PlacesHosts

MIN_PING_MS, MAX_PING_MS = 1e-9, 3.6e6


class Estimate(NamedTuple):
    """With its 80% interval. All are NaN if nothing is known of the pair.

    A measured RTT is both ends of its interval.
    """

    rtt_ms: float
    low_ms: float
    high_ms: float

    @property
    def measured(self) -> bool:
        return self.low_ms == self.high_ms


@dataclass(frozen=True, eq=False, repr=False)
class NamedModel:
    """`measurements` are what it was fitted to, and then the pings of each lot of new hosts.

    The `absent` hosts were lost or down. It keeps them so that they never pass for unbuilt sites.
    """

    hosts: Hosts
    fitted: PlacesHosts
    measurements: tuple[Links, ...] = ()
    absent: Hosts = field(default_factory=Hosts)

    @property
    def names(self) -> tuple[str, ...]:
        return self.hosts.names

    def __repr__(self) -> str:
        return f"<Model of {len(self.names):,} hosts>"

    @cached_property
    def estimates(self) -> Estimates:
        return from_location.with_sites(self._predicted, self.is_unbuilt, lambda: self._located)

    @property
    def _predicted(self) -> Estimates:
        return estimates_by(self.fitted, self.fitted.joins)

    @cached_property
    def is_unbuilt(self) -> Bools:
        """For each host, whether its location is all that the model has of it."""
        everyone = np.arange(len(self.hosts))
        return np.isin(everyone, self.hosts.located) & ~self.fitted.joins(everyone, everyone)

    @cached_property
    def _located(self) -> from_location.LocationModel:
        sites = np.flatnonzero(self.is_unbuilt)
        return from_location.fit(self.hosts.locations, self.links, self._predicted, sites)

    @property
    def unbuilt(self) -> Unbuilt:
        """Which sites it can estimate from their locations, and how well."""
        return self._located.unbuilt

    @cached_property
    def links(self) -> Links:
        """All that was measured. Of a pair that was twice, the later RTT counts."""
        hosts = len(self.hosts)
        if len(self.measurements) == 1:
            return self.measurements[0].padded(hosts)
        lists = [each.listed() for each in reversed(self.measurements)]
        keys = np.concatenate([np.arange(0), *(pair_keys(s.first, s.second, hosts) for s in lists)])
        keys, latest = np.unique(keys, return_index=True)
        rtt = np.concatenate([np.zeros(0), *(each.rtt for each in lists)])[latest]
        return LinkList(hosts, *np.divmod(keys, hosts), rtt)

    def answers(self, first: Ints, second: Ints) -> Intervals:
        """The measured RTT where there is one, and otherwise the estimate."""
        answers = np.full((3, len(first)), np.nan)
        for links in self.measurements:
            own = np.flatnonzero(np.maximum(first, second) < links.hosts)
            rtt = links.between(first[own], second[own])
            answers[:, own[rtt > 0]] = rtt[rtt > 0]
        gaps = np.isnan(answers[0])
        answers[:, gaps] = self.estimates(first[gaps], second[gaps])
        return Intervals(*answers)

    def estimate(self, source: str, target: str) -> Estimate:
        ends = self.numbers([source, target])
        return Estimate(*(float(end[0]) for end in self.answers(ends[:1], ends[1:])))

    def nearest(self, host: str, among: Iterable[str] | None = None) -> str | None:
        """Of the other hosts, or of those `among` them. None if no RTT to any is known."""
        [source], among = self.numbers([host]), [among] if isinstance(among, str) else among
        targets = np.arange(len(self.hosts)) if among is None else self.numbers(among)
        rtt = self.answers(np.full(len(targets), source), targets).estimate
        return self.names[targets[np.nanargmin(rtt)]] if (rtt > 0).any() else None

    def next_ping(self, host: str) -> str | None:
        """The host whose RTT would tell most about this one, unless this one is well measured."""
        best = self.fitted.next_probes(int(self.numbers([host])[0]))
        return self.names[best[0]] if len(best) else None

    def with_host(self, name: str, pings: Mapping[str, float]) -> NamedModel:
        """A new model with one more host, placed by its RTTs in ms to some of the others."""
        if (
            name in pings
            or not pings
            or not all(MIN_PING_MS <= ms <= MAX_PING_MS for ms in pings.values())
        ):
            raise InputError(
                "Give a positive RTT in ms, under an hour, to at least one other host."
            )
        known = self.hosts.number(name)
        if known is not None and not (self.fitted.was_placed(known) or self.is_unbuilt[known]):
            raise InputError(f"The model knows “{name}” well already. To update it, fit again.")
        pinged = self.hosts.among(self.numbers(pings)).names
        if len({name, *pinged}) <= len(pings):
            raise InputError("Two names stand for one host. Give each host once.")
        others, rtt = np.arange(1, len(pings) + 1), np.array([*pings.values()], float)
        star = LinkList(len(pings) + 1, np.zeros_like(others), others, rtt)
        return self.with_hosts(Network(Hosts.named([name, *pinged]), star))

    def with_site(self, name: str, latitude: float, longitude: float) -> NamedModel:
        """A new model with a site that is not built yet. Its first pings will take over."""
        if not is_location(latitude, longitude):
            raise InputError("Give a latitude from -90 to 90, and a longitude from -180 to 180.")
        if (known := self.hosts.number(name)) is not None and not self.is_unbuilt[known]:
            raise InputError(f"The model has RTTs of “{name}” already.")
        return self._locating(Hosts((Host(name, location=(latitude, longitude)),)))

    def with_locations(self, listed: Hosts) -> NamedModel:
        """A new model with these hosts' locations. Those that it lacks become unbuilt sites."""
        is_new, is_absent = self.hosts.numbers_of(listed) < 0, self.absent.numbers_of(listed) >= 0
        taken = np.setdiff1d(listed.located, np.flatnonzero(is_new & is_absent))
        if is_new[taken].sum() > MAX_UNBUILT:
            raise InputError(f"That is more than {MAX_UNBUILT:,} unbuilt sites, the limit.")
        return self._locating(listed.among(taken)) if len(taken) else self

    @one_blas_thread()
    def _locating(self, listed: Hosts) -> NamedModel:
        grown, numbers = self._grown(listed)
        rows = list(grown.rows)
        for number, host in zip(numbers, listed, strict=True):
            rows[number] = rows[number]._replace(location=host.location)
        nothing = LinkList(len(rows), np.arange(0), np.arange(0), np.zeros(0))
        return replace(self, hosts=Hosts(tuple(rows)), fitted=self.fitted.place(nothing))

    def _grown(self, others: Hosts) -> tuple[Hosts, Ints]:
        grown, numbers = self.hosts.with_those_of(others)
        if len(grown) > MAX_HOSTS:
            raise InputError(f"The model would have more than {MAX_HOSTS:,} hosts, the limit.")
        return grown, numbers

    @one_blas_thread()
    def with_hosts(self, pings: Network) -> NamedModel:
        """A new model with the hosts of `pings` that this one lacks, or has only a location of."""
        grown, numbers = self._grown(pings.hosts)
        links = pings.links.listed().renumbered(numbers, len(grown))
        fitted = self.fitted.place(links)
        new = numbers[~np.isin(numbers, np.flatnonzero(~self.is_unbuilt))]
        if len(lost := new[~fitted.joins(new, new)]):
            example = next(name for n, name in enumerate(self.names) if not fitted.was_placed(n))
            raise InputError(
                f"“{grown.names[lost[0]]}” has no RTT to a host that the model knows well, so it "
                f"cannot be placed. Ping one, under its name in the model, such as “{example}”."
            )
        return NamedModel(grown, fitted, (*self.measurements, links), self.absent)

    def numbers(self, names: Iterable[str]) -> Ints:
        return np.array([self.hosts.find(name, "short") for name in names], int)

    @one_blas_thread()
    def save(self, file: model_file.File) -> None:
        """As an .npz file of plain arrays, whatever its name."""
        model_file.write(file, self.hosts, self.links, self.fitted.arrays(), self.absent)

    @classmethod
    def load(cls, file: model_file.File) -> NamedModel:
        hosts, links, arrays, absent = model_file.read(file)
        return cls.of(hosts, links, predictor.from_arrays(arrays), absent)

    @classmethod
    def of(
        cls, hosts: Hosts, links: Links, fitted: predictor.Predictor, absent: Hosts
    ) -> NamedModel:
        if not len(hosts) == len(set(hosts.names)) == len(fitted.numbers):
            raise InputError("The model is damaged: its names do not fit its hosts.")
        return cls(hosts, fitted, (links,), absent)
