"""What every layout is read into, before any cleaning."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, filterfalse
from operator import itemgetter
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
    """A row of `Samples`, for parsers. By default it is one ping, which failed if it has no RTT.

    A list of RTTs stands for a row each.
    """

    source: str
    target: str
    rtt: float | list[float | None] | None
    jitter: float | None = None
    sent: float = 1
    received: float | None = None
    time: float | None = None

    @property
    def lost(self) -> float:
        if self.received is not None:
            return max(0, self.sent - self.received)
        return self.rtt.count(None) if isinstance(self.rtt, list) else self.sent * (not self.rtt)


def as_number(value: Any) -> float | None:
    """A field of a tool's JSON, unless negative. Some versions and exports write it as text."""
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        return None
    return number if 0 <= number < 1e12 else None


def as_rtt(value: Any) -> float | None:
    return as_number(value) or None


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
    # Other names of sources, the likeliest first, under which they may appear as targets.
    aliases: dict[str, list[str]] = field(default_factory=dict)
    # Pairs of a host and an address of its.
    addresses: set[tuple[str, str]] = field(default_factory=set)
    probes: set[Probe] = field(default_factory=set)
    # For mtr: the hops on the way, and by row the last hops that may or may not be the target.
    routers: set[str] = field(default_factory=set)
    unconfirmed_hops: dict[int, str] = field(default_factory=dict)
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
        columns = [list(map(itemgetter(at), pings)) for at in range(len(Ping._fields))]
        rtts = [each if isinstance(each, list) else (each,) for each in columns.pop(2)]
        rows = np.fromiter(map(len, rtts), int)
        hosts = HostIndex(as_in_dns)
        sources, targets = (hosts.add(names).repeat(rows) for names in columns[:2])
        if NOBODY in sources or NOBODY in targets:
            raise InputError("A source or target has no name. Name each file after its host.")
        rtt = _floats([*chain.from_iterable(rtts)])
        jitter, sent, received, time = (_floats(cells).repeat(rows) for cells in columns[2:])
        # Duplicates can make more replies than pings.
        received = np.where(np.isnan(received), sent * (rtt > 0), np.minimum(received, sent))
        samples = Samples(sources, targets, rtt, sent=sent, received=received)
        samples.jitter = None if np.isnan(jitter).all() else jitter
        if not np.isnan(time).all():
            # Tools stamp replies, but not totals. Those belong to the stamp above them.
            stamps = pl.Series(time, nan_to_null=True).forward_fill().backward_fill()
            samples.time = stamps.to_numpy(writable=True)
        found = cls(layout, hosts.names, samples, "ms", titles=["RTT"])
        found.addresses = {(tidy(host), tidy(address)) for host, address in addresses}
        return found

    @property
    def too_fast(self) -> int:
        """How many pings were answered in under 1 ms, and so have no RTT."""
        if not self.whole_ms or self.samples.received is None:
            return 0
        return int(np.nansum(self.samples.received[np.isnan(self.samples.rtt)]))

    def fail(self, row: int) -> None:
        """Its replies were not the target's."""
        samples = self.samples
        for column, value in (samples.rtt, np.nan), (samples.jitter, np.nan), (samples.received, 0):
            if column is not None:
                column[row] = value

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


def _floats(cells: list[float | None]) -> Floats:
    """None is NaN. Polars converts it several times as fast as NumPy does."""
    return pl.Series(cells, dtype=pl.Float64).to_numpy(writable=True)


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
        spellings = list(spellings)
        for new in filterfalse(self._by_spelling.__contains__, spellings):
            self._by_spelling[new] = self._admit(name) if (name := tidy(new)) else NOBODY
        return np.fromiter(map(self._by_spelling.__getitem__, spellings), dtype=np.int32)

    def _admit(self, name: str) -> int:
        number = self._by_identity.setdefault(self._identity(name), len(self.names))
        if number == len(self.names):
            check_host_count(number + 1)
            self.names.append(name)
        elif name != self.names[number]:
            self.respelled.append(name)
        return number
