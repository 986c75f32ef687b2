"""Links: the measured pairs of hosts, each with its RTT in ms.

They are held as a matrix or as a list, whichever suits them, behind one interface. A *pair array*
has one entry for each pair that is held, in the order of `pair_rtts`: for a list those are its
links, and for a matrix all pairs, measured or not. Treat every array as read-only.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from netsuit.network.arrays import (
    BLOCK_CELLS,
    Bools,
    Floats,
    Ints,
    pair_ends,
    pair_keys,
    pairs_of,
    row_blocks,
    submatrix,
)
from netsuit.network.errors import NotApplicableError
from netsuit.network.limits import MAX_MATRIX_HOSTS

# A matrix suits any network up to this size, and a larger one with this share of its pairs.
ALWAYS_MATRIX_HOSTS, DENSE_SHARE = 2000, 0.05


def is_dense(hosts: int, links: int) -> bool:
    return hosts <= MAX_MATRIX_HOSTS and links >= DENSE_SHARE * hosts * (hosts - 1) / 2


def suits_matrix(hosts: int, links: int) -> bool:
    return hosts <= ALWAYS_MATRIX_HOSTS or is_dense(hosts, links)


class Rows(NamedTuple):
    """The links of consecutive `hosts`, a row each. `rtt` is NaN in cells that hold none.

    `targets` has the host at the far end of each cell, or is None if column j is host j.
    """

    hosts: slice
    rtt: Floats
    targets: Ints | None

    def of_targets(self, host_values: np.ndarray) -> np.ndarray:
        """The value of each cell's target, in a shape that broadcasts against `rtt`."""
        return host_values if self.targets is None else host_values[self.targets]

    def first_columns(self, count: int) -> Rows:
        targets = None if self.targets is None else self.targets[:, :count]
        return Rows(self.hosts, np.ascontiguousarray(self.rtt[:, :count]), targets)


class Route(NamedTuple):
    via: int
    rtt: float


class Links(ABC):
    hosts: int

    def __len__(self) -> int:
        return int(self.degrees.sum()) // 2

    @property
    def share(self) -> float:
        """Of all pairs."""
        return len(self) / (self.hosts * (self.hosts - 1) / 2)

    @property
    def suits_matrix(self) -> bool:
        return suits_matrix(self.hosts, len(self))

    def in_best_form(self) -> Links:
        if not self.suits_matrix:
            return self.listed()
        return self if isinstance(self, LinkMatrix) else LinkMatrix(self.matrix)

    def compact(self) -> Links:
        """In the form that is quickest to pass over. A small network is a matrix however sparse."""
        return self if is_dense(self.hosts, len(self)) else self.listed()

    def joins(self, first: Ints | int, second: Ints | int) -> Bools:
        """Whether a chain of links leads from one to the other. If not, nothing is known."""
        return self.components[first] == self.components[second]

    def padded(self, hosts: int) -> Links:
        """With further hosts that have no link, up to so many."""
        if hosts == self.hosts:
            return self
        if isinstance(self, LinkMatrix) and hosts <= MAX_MATRIX_HOSTS:
            return LinkMatrix(np.pad(self.square, (0, hosts - self.hosts), constant_values=np.nan))
        return replace(self.listed(), hosts=hosts)

    def best_relay(self, source: int, target: int) -> Route:
        """The fastest two measured legs. Where no host measured both ends, its RTT is infinite."""
        routes = np.fmin(np.add(*self.to(np.array([source, target])).T), np.inf)
        return Route(int(routes.argmin()), float(routes.min()))

    def arrays(self) -> dict[str, np.ndarray]:
        """What `from_arrays` needs."""
        held = {name: getattr(self, name) for name in ("first", "second") if hasattr(self, name)}
        return held | {"rtt": self.layer, "islands": self.components}

    @staticmethod
    def from_arrays(hosts: int, arrays: Mapping[str, np.ndarray]) -> Links:
        rtt = arrays["rtt"]
        links = (
            LinkList(hosts, arrays["first"], arrays["second"], rtt)
            if rtt.ndim == 1
            else LinkMatrix(rtt)
        )
        if "islands" in arrays:  # Fills the cache, which spares pages a pass over all links.
            vars(links)["components"] = arrays["islands"]
        return links

    @cached_property
    @abstractmethod
    def degrees(self) -> Ints:
        """How many links each host has."""

    @cached_property
    @abstractmethod
    def components(self) -> Ints:
        """A label for each host, the same for hosts that a chain of links joins."""

    @property
    @abstractmethod
    def matrix(self) -> Floats:
        """(hosts, hosts), symmetric, with NaN in the gaps and on the diagonal."""

    @property
    @abstractmethod
    def layer(self) -> Floats:
        """The RTTs as they are held."""

    @abstractmethod
    def with_values(self, layer: Floats) -> Links:
        """The same links with other values, such as errors, in the shape of `layer`."""

    @abstractmethod
    def listed(self) -> LinkList: ...

    @abstractmethod
    def thinned(self, degree: float, rng: np.random.Generator) -> LinkList:
        """About `degree` links for each host, in random order.

        A host with no more than that keeps all of its links, so its partners may exceed it.
        """

    @abstractmethod
    def among(self, hosts: Ints) -> Links:
        """The links between these distinct hosts, which are numbered anew in that order."""

    @abstractmethod
    def apart_from(self, hosts: Ints) -> Links:
        """The links with none of these hosts at either end."""

    @abstractmethod
    def between(self, first: Ints, second: Ints) -> Floats:
        """The RTT of each pair, or NaN."""

    @abstractmethod
    def across(self, some: Ints, others: Ints) -> Floats:
        """The RTTs between two separate sets of hosts, in a new flat array that may hold NaN."""

    @abstractmethod
    def table(self, rows: Ints, columns: Ints) -> Floats:
        """(rows, columns): the RTT between each two, or NaN. Neither repeats a host."""

    @abstractmethod
    def to(self, targets: Ints) -> Floats:
        """(hosts, targets): the RTT of every host to each target, or NaN."""

    @abstractmethod
    def row_blocks(self) -> list[slice]:
        """Ranges of hosts whose `rows` fit in a core's cache."""

    @abstractmethod
    def rows(self, hosts: slice) -> Rows: ...

    @abstractmethod
    def pair_rtts(self) -> Floats:
        """A new pair array of the RTTs."""

    @abstractmethod
    def pairwise(self, combine: Callable[..., np.ndarray], host_values: np.ndarray) -> np.ndarray:
        """A pair array that combines the values of the two ends."""

    @abstractmethod
    def ends(self, positions: Ints) -> tuple[Ints, Ints]:
        """The two hosts at these positions of a pair array."""

    @abstractmethod
    def host_sums(self, pair_values: np.ndarray) -> Floats:
        """For each host, the sum of a pair array over its pairs."""


def remembered[*Arguments, Found](
    work: Callable[[Links, *Arguments], Found],
) -> Callable[[Links, *Arguments], Found]:
    """Keeps what several analyses ask of the same links, for as long as those exist."""
    known: WeakKeyDictionary[Links, dict[Hashable, Found]] = WeakKeyDictionary()

    @wraps(work)
    def recall(links: Links, *arguments: *Arguments) -> Found:
        if arguments not in (found := known.setdefault(links, {})):
            found[arguments] = work(links, *arguments)
        return found[arguments]

    return recall


def _components(hosts: int, first: Ints, second: Ints) -> Ints:
    """Numbered in the order of their lowest hosts. This is union-find, as pages have no SciPy."""
    roots = np.arange(hosts)
    for start in range(0, len(first), BLOCK_CELLS):
        ends = np.array([first[start : start + BLOCK_CELLS], second[start : start + BLOCK_CELLS]])
        while (ends := ends[:, roots[ends[0]] != roots[ends[1]]]).size:
            # Each root joins the lowest that it has a link to, and its hosts then follow it.
            np.minimum.at(roots, roots[ends].max(axis=0), roots[ends].min(axis=0))
            while (roots[roots] != roots).any():
                roots = roots[roots]
    return np.unique(roots, return_inverse=True)[1]


class Partners(NamedTuple):
    """Both directions of each link. Those of host i lie at `starts[i]:starts[i + 1]`."""

    starts: Ints
    hosts: Ints
    rtt: Floats
    links: Ints


@dataclass(frozen=True, eq=False)
class LinkList(Links):
    """Each link once, in any order, with `first` below `second`."""

    hosts: int
    first: Ints
    second: Ints
    rtt: Floats

    def __len__(self) -> int:
        return len(self.rtt)

    def only(self, wanted: Bools | Ints | slice) -> LinkList:
        return LinkList(self.hosts, self.first[wanted], self.second[wanted], self.rtt[wanted])

    def touching(self, hosts: Ints) -> Bools:
        """Which links have one of these hosts at an end."""
        return self.pairwise(np.logical_or, np.isin(np.arange(self.hosts), hosts))

    @cached_property
    def partners(self) -> Partners:
        """Each host's partners, in the order of the links."""
        ends = np.column_stack([self.first, self.second]).ravel()
        # NumPy has a radix sort for 16 bits. Beyond, keys that end in the position are fastest.
        if self.hosts <= 2**16:
            order = ends.astype(np.uint16).argsort(kind="stable")
        else:
            order = np.sort(ends.astype(np.int64) << 32 | np.arange(len(ends))) & 0xFFFFFFFF
        starts = np.concatenate([[0], self.degrees.cumsum()])
        links = order >> 1
        return Partners(starts, ends[order ^ 1], self.rtt[links], links)

    @property
    def owners(self) -> Ints:
        """For each entry of `partners`, the host whose partner it is."""
        return np.arange(self.hosts).repeat(self.degrees)

    @cached_property
    def degrees(self) -> Ints:
        return np.add(
            *(np.bincount(end, minlength=self.hosts) for end in (self.first, self.second))
        )

    @cached_property
    def components(self) -> Ints:
        return _components(self.hosts, self.first, self.second)

    def sides(self) -> Ints:
        """1 and -1 for the two sides of a bipartite component, as of clients by servers, else 0."""
        # Give each host a twin, and let each link lead from a host to its partner's twin. A host
        # then reaches its own twin only by a cycle of odd length.
        ends = np.array([self.first, self.second], np.int32)
        labels = _components(2 * self.hosts, ends.ravel(), ends[::-1].ravel() + self.hosts)
        return np.sign(labels[: self.hosts] - labels[self.hosts :]).astype(np.int8)

    @cached_property
    def matrix(self) -> Floats:
        if self.hosts > MAX_MATRIX_HOSTS:
            raise NotApplicableError(
                f"it needs a full matrix, for which the limit is {MAX_MATRIX_HOSTS:,} hosts"
            )
        matrix = np.full((self.hosts, self.hosts), np.nan)
        matrix[self.first, self.second] = matrix[self.second, self.first] = self.rtt
        return matrix

    @property
    def layer(self) -> Floats:
        return self.rtt

    def with_values(self, layer: Floats) -> LinkList:
        return LinkList(self.hosts, self.first, self.second, layer)

    def listed(self) -> LinkList:
        return self

    def thinning(self, degree: float, rng: np.random.Generator) -> Ints:
        """The positions of the links that `thinned` keeps."""
        shares = self.pairwise(np.maximum, degree / np.maximum(self.degrees, 1))
        return rng.permutation(np.flatnonzero(rng.random(len(self)) < shares))

    def thinned(self, degree: float, rng: np.random.Generator) -> LinkList:
        return self.only(self.thinning(degree, rng))

    def among(self, hosts: Ints) -> LinkList:
        numbers = np.full(self.hosts, -1)
        numbers[hosts] = np.arange(len(hosts))
        return self.only(self.pairwise(np.logical_and, numbers >= 0)).renumbered(
            numbers, len(hosts)
        )

    def renumbered(self, numbers: Ints, hosts: int) -> LinkList:
        """Host i becomes host `numbers[i]` of so many `hosts`."""
        ends = self.pairwise(np.minimum, numbers), self.pairwise(np.maximum, numbers)
        return LinkList(hosts, *ends, self.rtt)

    def apart_from(self, hosts: Ints) -> LinkList:
        return self.only(~self.touching(hosts))

    @cached_property
    def _by_key(self) -> tuple[Ints, Floats]:
        """Sorted keys and their RTTs, which end in one that is above every pair's."""
        keys = np.append(pair_keys(self.first, self.second, self.hosts), self.hosts**2)
        order = keys.argsort()
        return keys[order], np.append(self.rtt, np.nan)[order]

    def between(self, first: Ints, second: Ints) -> Floats:
        (keys, rtt), wanted = self._by_key, pair_keys(first, second, self.hosts)
        found = keys.searchsorted(wanted)
        return np.where(keys[found] == wanted, rtt[found], np.nan)

    def across(self, some: Ints, others: Ints) -> Floats:
        sides = np.zeros(self.hosts, np.int8)
        sides[some], sides[others] = 1, -1
        return self.rtt[self.pairwise(np.multiply, sides) < 0]

    def table(self, rows: Ints, columns: Ints) -> Floats:
        # The last row and column take the links that are not wanted.
        table = np.full((len(rows) + 1, len(columns) + 1), np.nan)
        row_of, column_of = np.full((2, self.hosts), -1)
        row_of[rows], column_of[columns] = np.arange(len(rows)), np.arange(len(columns))
        for one, other in ((self.first, self.second), (self.second, self.first)):
            table[row_of[one], column_of[other]] = self.rtt
        return table[:-1, :-1]

    def to(self, targets: Ints) -> Floats:
        partners, columns = self.partners, np.full((self.hosts, len(targets)), np.nan)
        for column, target in zip(columns.T, targets, strict=True):
            own = slice(partners.starts[target], partners.starts[target + 1])
            column[partners.hosts[own]] = partners.rtt[own]
        return columns

    def row_blocks(self) -> list[slice]:
        """Rows are padded to the longest of their block, so a landmark gets a block to itself."""
        blocks, start = [], 0
        while start < self.hosts:
            widths = np.maximum.accumulate(self.degrees[start : start + BLOCK_CELLS // 16])
            fitting = np.count_nonzero(widths * np.arange(1, len(widths) + 1) <= BLOCK_CELLS)
            blocks.append(slice(start, start := start + max(1, int(fitting))))
        return blocks

    def rows(self, hosts: slice) -> Rows:
        partners, degrees = self.partners, self.degrees[hosts]
        used = np.arange(degrees.max(initial=1)) < degrees[:, None]
        own = slice(partners.starts[hosts.start], partners.starts[hosts.stop])
        rtt, targets = np.full(used.shape, np.nan), np.zeros(used.shape, np.intp)
        rtt[used], targets[used] = partners.rtt[own], partners.hosts[own]
        return Rows(hosts, rtt, targets)

    def pair_rtts(self) -> Floats:
        return np.array(self.rtt)

    def pairwise(self, combine: Callable[..., np.ndarray], host_values: np.ndarray) -> np.ndarray:
        return combine(host_values.take(self.first, 0), host_values.take(self.second, 0))

    def ends(self, positions: Ints) -> tuple[Ints, Ints]:
        return self.first[positions], self.second[positions]

    def host_sums(self, pair_values: np.ndarray) -> Floats:
        ends = self.first, self.second
        return np.add(*(np.bincount(end, pair_values, self.hosts) for end in ends))


@dataclass(frozen=True, eq=False)
class LinkMatrix(Links):
    """`square` is symmetric, with NaN in the gaps and on the diagonal."""

    square: Floats

    @property
    def hosts(self) -> int:  # type: ignore[override]
        return len(self.square)

    @cached_property
    def degrees(self) -> Ints:
        blocks = (self.square[rows] > 0 for rows in self.row_blocks())
        return np.concatenate([np.count_nonzero(block, axis=1) for block in blocks])

    @cached_property
    def components(self) -> Ints:
        """Merged a block at a time, so that the links are never listed."""
        if self.degrees.max() + self.degrees.min() >= self.hosts - 1:
            return np.zeros(self.hosts, int)  # All are within two links of the best connected.
        labels: Ints = np.arange(self.hosts)
        for rows in self.row_blocks():
            first, second = np.nonzero((self.square[rows] > 0) & (labels[rows, None] != labels))
            labels = _components(self.hosts, labels[rows][first], labels[second])[labels]
        return labels

    @property
    def matrix(self) -> Floats:
        return self.square

    @property
    def layer(self) -> Floats:
        return self.square

    def with_values(self, layer: Floats) -> LinkMatrix:
        return LinkMatrix(layer)

    def listed(self) -> LinkList:
        measured, hosts = np.triu(self.square > 0, 1), np.arange(self.hosts)
        first = hosts.repeat(np.count_nonzero(measured, axis=1))
        second = np.broadcast_to(hosts, measured.shape)[measured]
        return LinkList(self.hosts, first, second, self.square[measured])

    def thinned(self, degree: float, rng: np.random.Generator) -> LinkList:
        """Drawn a block at a time, so that the links are never all listed."""
        shares, drawn = degree / np.maximum(self.degrees, 1), []
        for rows in self.row_blocks():
            measured = self.square[rows, rows.start :] > 0
            cells = np.flatnonzero(measured)
            draws = rng.random(len(cells))
            hopeful = np.flatnonzero(draws < shares.max())
            ends = np.add(np.divmod(cells[hopeful], measured.shape[1]), rows.start)
            lucky = draws[hopeful] < np.maximum(*shares[ends])
            drawn.append(ends.compress(lucky & (ends[0] < ends[1]), axis=1))
        first, second = np.hstack(drawn).copy()
        kept = LinkList(self.hosts, first, second, self.square[first, second])
        return kept.only(rng.permutation(len(kept)))

    def among(self, hosts: Ints) -> LinkMatrix:
        square = submatrix(self.square, hosts)
        return self if square is self.square else LinkMatrix(square)

    def apart_from(self, hosts: Ints) -> LinkMatrix:
        square = np.array(self.square)
        square[hosts] = square[:, hosts] = np.nan
        return LinkMatrix(square)

    def between(self, first: Ints, second: Ints) -> Floats:
        return self.square[first, second]

    def across(self, some: Ints, others: Ints) -> Floats:
        return self.square[np.ix_(some, others)].ravel()

    def table(self, rows: Ints, columns: Ints) -> Floats:
        return self.square[np.ix_(rows, columns)]

    def to(self, targets: Ints) -> Floats:
        return np.ascontiguousarray(self.square[targets].T)

    def row_blocks(self) -> list[slice]:
        return row_blocks(self.hosts)

    def rows(self, hosts: slice) -> Rows:
        return Rows(hosts, self.square[hosts], None)

    def pair_rtts(self) -> Floats:
        return pairs_of(self.square)

    def pairwise(self, combine: Callable[..., np.ndarray], host_values: np.ndarray) -> np.ndarray:
        rows = (combine(own, host_values[host + 1 :]) for host, own in enumerate(host_values))
        return np.concatenate(list(rows))

    def ends(self, positions: Ints) -> tuple[Ints, Ints]:
        return pair_ends(positions, self.hosts)

    def host_sums(self, pair_values: np.ndarray) -> Floats:
        sums, row_ends = np.zeros(self.hosts), np.arange(self.hosts - 1, 0, -1).cumsum()
        for host, row in enumerate(np.split(pair_values, row_ends)):
            sums[host] += row.sum(dtype=float)
            sums[host + 1 :] += row
        return sums
