"""What every layout is read into, before any cleaning."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.errors import InputError
from netsuit.network.hosts import as_in_dns
from netsuit.network.inspection import Note
from netsuit.network.names import tidy
from netsuit.network.samples import Samples
from netsuit.readers.names import check_host_count

# The number of a blank name.
NOBODY = -1


class Ping(NamedTuple):
    """A row of `Samples`, for parsers. By default it is one ping, which failed if it has no RTT."""

    source: str
    target: str
    rtt: float | None
    jitter: float | None = None
    sent: float = 1
    received: float | None = None
    time: float | None = None


def as_rtt(value: Any) -> float | None:
    """A field of a tool's JSON, if it is a time. Some versions and exports write it as text."""
    try:
        rtt = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return rtt if 0 < rtt < 1e12 else None


class Probe(NamedTuple):
    """A RIPE Atlas probe. Behind NAT, its two addresses differ."""

    name: str
    own_address: str
    public_address: str


@dataclass(eq=False)
class Measurements:
    """One file's `samples`, which number its `names`.

    RTTs and jitter are as the file has them, in `unit` if it declares one.
    """

    layout: str
    names: list[str]
    samples: Samples
    unit: str | None = None
    # For a list: the further columns that may tell kinds of measurement apart, as text.
    labels: dict[str, pl.Series] = field(default_factory=dict)
    file: str = ""
    # What the file calls its values, the nearest first, and the lines of prose above them.
    titles: list[str] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)
    one_way: bool = False
    # True if only the name of the file suggests that its numbers are one host's RTTs.
    guessed: bool = False
    # False if the file has no names, and `names` only numbers the rows.
    labelled: bool = True
    # Some tools round down to whole ms, and give no time for a ping that took less than one.
    whole_ms: bool = False
    too_fast: int = 0
    # Other names of sources, the likeliest first, under which they may appear as targets.
    aliases: dict[str, list[str]] = field(default_factory=dict)
    # Pairs of a host and an address of its.
    addresses: set[tuple[str, str]] = field(default_factory=set)
    probes: set[Probe] = field(default_factory=set)
    notes: list[Note] = field(default_factory=list)
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    chosen: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_grid(
        cls, layout: str, rows: Sequence[str], columns: Sequence[str], values: Floats
    ) -> Self:
        hosts = HostIndex()
        sources, targets = hosts.add(rows), hosts.add(columns)
        return cls(layout, hosts.names, Samples(sources[:, None], targets[None, :], values))

    @classmethod
    def from_pings(
        cls, layout: str, pings: Sequence[Ping], addresses: Iterable[tuple[str, str]] = ()
    ) -> Self:
        if not all(map(tidy, {host for ping in pings for host in ping[:2]})):
            raise InputError("A source or target has no name. Name each file after its host.")
        hosts = HostIndex(as_in_dns)
        sources = hosts.add(ping.source for ping in pings)
        targets = hosts.add(ping.target for ping in pings)
        cells = np.array([ping[2:] for ping in pings], float).reshape(-1, len(Ping._fields) - 2)
        figures = dict(zip(Ping._fields[2:], cells.T.copy(), strict=True))
        unsaid = np.isnan(figures["received"])
        figures["received"][unsaid] = (figures["sent"] * (figures["rtt"] > 0))[unsaid]
        known = {n: each for n, each in figures.items() if n == "rtt" or not np.isnan(each).all()}
        samples = Samples(sources, targets, **known)
        found = cls(layout, hosts.names, samples, "ms", titles=["RTT"])
        found.addresses = {(tidy(host), tidy(address)) for host, address in addresses}
        return found

    def keep(self, wanted: Bools) -> None:
        """Drop the other rows of a list, and the hosts that only those had."""
        if wanted.all():
            return
        samples = self.samples = self.samples.rows(wanted)
        hosts, ends = np.unique([samples.source, samples.target], return_inverse=True)
        samples.source, samples.target = ends.astype(np.int32)
        self.names = [self.names[host] for host in hosts]
        self.labels = {name: values.filter(wanted) for name, values in self.labels.items()}

    def offer(self, option: str, choices: Iterable[str], chosen: str) -> None:
        self.choices[option] = tuple(choices)
        self.chosen[option] = chosen

    def from_sheet(self, choices: Iterable[str], chosen: str) -> Self:
        """Note which of a file's sheets, arrays or tables this is."""
        self.titles.append(chosen)
        self.offer("sheet", choices, chosen)
        return self


class HostIndex:
    """Numbers hosts in the order in which they appear, up to the limit.

    Names with the same `identity` are one host, which keeps the first spelling.
    """

    def __init__(self, identity: Callable[[str], str] = str) -> None:
        self.names: list[str] = []
        self.respelled: list[str] = []
        self._identity = identity
        self._by_identity: dict[str, int] = {}
        self._by_spelling: dict[str, int] = {}

    def add(self, spellings: Iterable[str]) -> Ints:
        return np.fromiter(map(self._number, spellings), dtype=np.int32)

    def _number(self, spelling: str) -> int:
        if spelling not in self._by_spelling:
            self._by_spelling[spelling] = self._admit(name) if (name := tidy(spelling)) else NOBODY
        return self._by_spelling[spelling]

    def _admit(self, name: str) -> int:
        number = self._by_identity.setdefault(self._identity(name), len(self.names))
        if number == len(self.names):
            check_host_count(number + 1)
            self.names.append(name)
        elif name != self.names[number]:
            self.respelled.append(name)
        return number
