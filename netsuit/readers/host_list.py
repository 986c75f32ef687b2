"""A table of hosts, and the names, groups and locations that it gives to those of the RTT files."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self
from unicodedata import normalize

import numpy as np

from netsuit.network.arrays import Ints
from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.network.hosts import Host, Hosts, as_in_dns
from netsuit.network.inspection import Note, counted, note
from netsuit.network.locations import is_location
from netsuit.network.names import fold, listed, tidy
from netsuit.network.read_options import ReadOptions
from netsuit.readers.layouts.host_columns import (
    describes_host,
    group_rank,
    identifies_host,
    name_rank,
    place_column,
)
from netsuit.readers.names import as_address, column_titles, find_column, made_unique

# For each host, its row of the table.
Rows = list[int | None]


@dataclass(frozen=True)
class Identified:
    """Host i of the RTT files is `hosts[numbers[i]]`. Two that share a row of a table are one."""

    hosts: Hosts
    numbers: Ints
    notes: list[Note] = field(default_factory=list)
    # The columns that could give the groups, and the one that did.
    group_columns: Sequence[str] = ()
    group_column: str = ""
    # The rows that are none of those hosts.
    others: Hosts = field(default_factory=Hosts)

    @property
    def listed(self) -> Hosts:
        """The other rows that have a location. A second row of a host is none."""
        located = (host for host in self.others if host.location)
        return Hosts(tuple(host for host in located if not self.hosts.matches(host.name, "short")))

    @classmethod
    def as_they_are(cls, hosts: Hosts) -> Self:
        return cls(hosts, np.arange(len(hosts), dtype=np.int32))


@dataclass(frozen=True)
class HostList:
    file: str
    sheet: str
    # Empty if the table has no header.
    header: list[str]
    rows: list[list[str]]
    # Where each row stands in the file, from 1.
    row_numbers: Sequence[int] = ()

    def covers(self, hosts: Hosts, labelled: bool) -> bool:
        by_position = not labelled and len(self.rows) == len(hosts)
        return by_position or 2 * self.matches(hosts) >= len(hosts)

    def matches(self, hosts: Hosts) -> int:
        return _count(self._keyed(hosts)[1])

    def describe(self, known: Identified, labelled: bool, group_column: str | None) -> Identified:
        key, rows = self._locate(known.hosts, labelled)
        name = self._name_column(key, known.hosts.names)
        group = find_column(group_column, self._titles) if group_column else None
        group = self._group_column(key, name) if group is None else group
        described, notes = self._hosts(key, name, group)
        # What makes two hosts one is their row. Those that the key column tells apart, if only by
        # letter case, stay apart, as do those with no row.
        hosts: dict[int | str, Host] = {}
        identities, keyed_rows, unlisted = [], set(), []
        for host, row in zip(known.hosts, rows, strict=True):
            identity = host.name if row is None or row in keyed_rows else row
            if row is not None:
                keyed_rows.add(row)
                host = described[row].completed_by(host)
            elif key is not None and (row := self._row_by_others(key, name, host)) is not None:
                identity, listed_host = row, described[row]
                listed_name = listed_host.name or self._columns[key][row]
                host = listed_host._replace(name=listed_name).completed_by(host)
            else:
                unlisted.append(host.name)
            hosts[identity] = hosts[identity].completed_by(host) if identity in hosts else host
            identities.append(identity)

        notes += counted("Hosts that the file of names does not list", unlisted, suspicious=True)
        notes += counted("Hosts under a second identifier, joined", len(rows) - len(hosts))
        places = {identity: place for place, identity in enumerate(hosts)}
        numbers = np.array([places[identity] for identity in identities], np.int32)[known.numbers]
        named = zip(hosts.values(), made_unique(each.name for each in hosts.values()), strict=True)
        merged = Hosts(tuple(host._replace(name=unique) for host, unique in named))
        if group is not None and merged.groups:
            known = replace(known, group_columns=self._titles, group_column=self._titles[group])
        others = known.others
        if key is not None:
            unused = (row for row in range(len(self.rows)) if row not in hosts)
            others = others.with_those_of(self._named(described, key, unused))[0]
        notes = known.notes + notes
        return replace(known, hosts=merged, numbers=numbers, notes=notes, others=others)

    def alone(self) -> Hosts:
        """Its hosts, where no RTTs show which column identifies them."""
        key = self._name_column(None, ()) or 0
        described, _ = self._hosts(key, key, self._group_column(key, key))
        return self._named(described, key, range(len(self.rows)))

    def _named(self, described: list[Host], key: int, rows: Iterable[int]) -> Hosts:
        """Those with no name go by their key. Of several with one name, the first counts."""
        hosts: dict[str, Host] = {}
        for row in rows:
            if name := described[row].name or self._columns[key][row]:
                hosts.setdefault(as_in_dns(name), described[row]._replace(name=name))
        return Hosts(tuple(hosts.values()))

    def _hosts(
        self, key: int | None, name: int | None, group: int | None
    ) -> tuple[list[Host], list[Note]]:
        """What each row says of its host, and where that came from."""
        blank = [""] * len(self.rows)
        names, groups = (blank if at is None else self._columns[at] for at in (name, group))
        spellings = {as_in_dns(spelling): spelling for spelling in reversed(groups)}
        aliases: list[list[str]] = [[] for _ in self.rows]
        for column, cells in enumerate(self._columns):
            if column == key or column in self._identifiers:
                counts = Counter(cells)
                for own, cell in zip(aliases, cells, strict=True):
                    own += [cell] * (counts[cell] == 1)
        places = [place_column(self.header, axis) for axis in range(2)]
        locations, notes = self._locations(places)
        origins = {"Names": name, "Groups": group if any(groups) else None}
        origins |= {"Locations": places[0] if any(locations) else None}
        for what, origin in origins.items():
            if origin is not None:
                notes.append(note(f"{what} come from a file of hosts.", [self._origin(origin)]))
        groups = [spellings[as_in_dns(spelling)] for spelling in groups]
        return [*map(Host, names, aliases, groups, locations, strict=False)], notes

    def _locations(
        self, columns: list[int | None]
    ) -> tuple[list[Sequence[float] | None], list[Note]]:
        found: list[Sequence[float] | None] = [None] * len(self.rows)
        wrong, reversible = [], 0
        given = [self._columns[column] for column in columns if column is not None]
        for row, cells in enumerate(zip(*given, strict=True) if len(given) == 2 else ()):
            degrees = tuple(map(_degrees, cells))
            if is_location(*degrees):
                found[row] = degrees
            elif any(cells):
                wrong.append(", ".join(cells))
                reversible += is_location(*reversed(degrees))
        what = "Locations that are no latitude and longitude in degrees, ignored"
        notes = counted(what, wrong, suspicious=True)
        if reversible > 1 and all(is_location(*reversed(place)) for place in found if place):
            text = (
                "Latitude and longitude seem to be swapped, so the other locations are wrong too."
            )
            notes.append(note(text, suspicious=True))
        return found, notes

    @cached_property
    def _identifiers(self) -> list[int]:
        """The columns that identify a host, by their title or for holding addresses."""
        return [
            column
            for column, (title, cells) in enumerate(zip(self._titles, self._columns, strict=True))
            if identifies_host(title) or as_address(next(filter(None, cells), ""))
        ]

    @cached_property
    def _lookups(self) -> list[Hosts]:
        return [Hosts.named(cells) for cells in self._columns]

    def _row_by_others(self, key: int, name: int | None, host: Host) -> int | None:
        """A bare number could be any column's, so only the key column matches those."""
        names = [each for each in (host.name, *host.aliases) if not each.isdecimal()]
        others = (c for c in (name, *self._identifiers) if c is not None and c != key)
        rows = (self._lookups[column].number(each) for column in others for each in names)
        return next((row for row in rows if row is not None), None)

    @cached_property
    def _columns(self) -> list[list[str]]:
        width = max(len(self.header), *map(len, self.rows))
        return [[row[c] if c < len(row) else "" for row in self.rows] for c in range(width)]

    @cached_property
    def _titles(self) -> list[str]:
        return column_titles(self.header + [""] * (len(self._columns) - len(self.header)))

    def _origin(self, column: int) -> str:
        sheet = f", sheet {self.sheet}" if self.sheet else ""
        title = self._titles[column].removeprefix("column ")
        return f"{self.file}{sheet}, column {title}"

    def _keyed(self, hosts: Hosts) -> tuple[int, Rows]:
        """The first column that holds most of the hosts, and their rows."""

        def row_of(host: Host, column: Hosts) -> int | None:
            rows = next(filter(None, map(column.matches, (host.name, *host.aliases))), [])
            return rows[0] if len({column.names[row] for row in rows}) == 1 else None

        found = []
        for column in self._lookups:
            found.append([row_of(host, column) for host in hosts])
            if None not in found[-1]:
                break
        if not any(map(_count, found)):
            # Either the table or the RTT files may leave out the domain.
            short = (column.numbers_of(hosts, "short").tolist() for column in self._lookups)
            found = [[row if row >= 0 else None for row in rows] for rows in short]
        return max(enumerate(found), key=lambda keyed: _count(keyed[1]))

    def _locate(self, hosts: Hosts, labelled: bool) -> tuple[int | None, Rows]:
        """By a column of ids or of names, or by position if the matrix has no labels."""
        size, columns = len(hosts), self._columns
        key, rows = self._keyed(hosts)
        if not labelled and _count(rows) < size and len(self.rows) == size:
            if len(columns) > 1 and set(columns[0]) == set(map(str, range(size))):
                return 0, [*sorted(range(size), key=lambda row: int(columns[0][row]))]
            return None, [*range(size)]
        if _count(rows) and (labelled or "0" not in columns[key]):
            return key, rows
        raise InputError(
            f"{tidy(self.file)}: Its {len(self.rows):,} rows do not match the {size:,} hosts of "
            f"the RTTs, which are {listed(hosts.names, most=3)}. Add a column with those ids"
            + ("." if labelled else ", or give one row for each host, in order.")
        )

    def _name_column(self, key: int | None, known_as: Sequence[str]) -> int | None:
        """Names are replaced only on evidence, and never by zones or addresses."""
        have_names = key is not None and not all(map(_is_id, known_as))

        def fits(column: int, distinct_share: float) -> bool:
            cells = [cell for cell in self._columns[column] if cell]
            distinct = len(set(cells)) > distinct_share * (len(cells) - 1)
            return bool(cells) and distinct and (key is None or not all(map(_is_id, cells)))

        for column in self._ranked(name_rank):
            # A city is a name only if each host has its own.
            if column == key or fits(column, 0.5 if group_rank(self.header[column]) is None else 1):
                return None if column == key else column
        if self.header and have_names:
            return None
        rest = self._unknown_columns(key)
        strict = have_names or (key is not None and len(rest) == 1)
        return rest[0] if rest and fits(rest[0], 1 if strict else 0.5) else None

    def _group_column(self, key: int | None, name: int | None) -> int | None:
        named = [column for column in self._ranked(group_rank) if column not in (key, name)]
        # Names of groups say more than their codes, and several groups more than one.
        named.sort(
            key=lambda c: (len(set(self._columns[c])) < 2, _is_id("".join(self._columns[c])))
        )
        rest = [column for column in self._unknown_columns(key) if column != name]
        repeating = [column for column in rest if len(set(self._columns[column])) < len(self.rows)]
        return next(iter(named or repeating), None)

    def _ranked(self, rank: Callable[[str], int | None]) -> list[int]:
        ranks = [(rank(title), column) for column, title in enumerate(self.header)]
        return [column for _, column in sorted(one for one in ranks if one[0] is not None)]

    def _unknown_columns(self, key: int | None) -> list[int]:
        """Those with text or whole numbers that the header says nothing about."""
        known = {key, *(c for c, title in enumerate(self.header) if describes_host(title))}
        return [
            column
            for column, cells in enumerate(self._columns)
            if column not in known and any(cells) and not all(map(_is_figure, filter(None, cells)))
        ]


def identify(
    hosts: Hosts, labelled: bool, files: Sequence[list[HostList]], options: ReadOptions
) -> Identified:
    """Apply each file in turn. Of a workbook, that is the sheet that knows most of the hosts."""
    known = Identified.as_they_are(hosts)
    for sheets in files:
        tables = [_split_at_spaces(sheet, known.hosts) for sheet in sheets]
        best = max(tables, key=lambda table: (table.matches(known.hosts), bool(table.header)))
        known = best.describe(known, labelled, options.group_column)
    wanted = options.group_column
    if wanted and fold(wanted) != fold(known.group_column) and not wanted.isdecimal():
        columns = known.group_columns
        raise AmbiguousInputError(
            f"No file of hosts has groups in a column {listed([wanted])}.", "group_column", columns
        )
    return known


def _split_at_spaces(table: HostList, hosts: Hosts) -> HostList:
    """A space parts an id from a name, but not "New" from "York"."""
    if any(len(row) > 1 for row in table.rows) or table.matches(hosts):
        return table
    first = table.rows[0][0].split()
    header = first if not table.header and all(map(describes_host, first)) else table.header
    rows = table.rows[header is first :]
    split = replace(
        table, header=header, rows=[row[0].split(" ", max(1, len(header) - 1)) for row in rows]
    )
    return split if rows and 2 * split.matches(hosts) > min(len(rows), len(hosts)) else table


def _degrees(cell: str) -> float:
    try:
        return float(normalize("NFKC", cell).replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan


def _count(rows: Rows) -> int:
    return len(rows) - rows.count(None)


def _is_id(name: str) -> bool:
    return name.isdecimal() or bool(as_address(name))


def _is_figure(cell: str) -> bool:
    """A fraction, such as a latitude, or an address."""
    return "." in cell and cell.replace(".", "").removeprefix("-").isdecimal()
