"""A table of hosts, and the names and groups that it gives to those of the RTT files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.network.inspection import Note
from netsuit.network.read_options import ReadOptions
from netsuit.readers.layouts.host_columns import describes_host, group_rank, name_rank
from netsuit.readers.names import (
    as_address,
    as_in_dns,
    column_titles,
    find_column,
    finder,
    fold,
    listed,
    made_unique,
    tidy,
)
from netsuit.readers.notes import counted, note

# For each host, its row of the table.
Rows = list[int | None]


@dataclass(frozen=True)
class Hosts:
    """`ids` are as the RTT files have them. `groups` is empty, or has "" for no group."""

    ids: list[str]
    names: list[str]
    groups: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    # The columns that could give the groups, and the one that did.
    group_columns: tuple[str, ...] = ()
    group_column: str = ""


@dataclass(frozen=True)
class HostList:
    file: str
    sheet: str
    # Empty if the table has no header.
    header: list[str]
    rows: list[list[str]]

    def covers(self, ids: list[str], labelled: bool) -> bool:
        by_position = not labelled and len(self.rows) == len(ids)
        return by_position or 2 * self.matches(ids) >= len(ids)

    def matches(self, ids: list[str]) -> int:
        return _count(self._keyed(ids)[1])

    def describe(self, hosts: Hosts, labelled: bool, group_column: str | None) -> Hosts:
        key, rows = self._locate(hosts, labelled)
        name = self._name_column(key, hosts.names)
        group = find_column(group_column, self._titles) if group_column else None
        group = self._group_column(key, name) if group is None else group

        unlisted = [host for host, row in zip(hosts.names, rows, strict=True) if row is None]
        notes = counted("Hosts that the file of names does not list", unlisted, suspicious=True)
        if name is not None:
            names = (
                new or old for new, old in zip(self._cells(name, rows), hosts.names, strict=True)
            )
            hosts = replace(hosts, names=made_unique(names))
            notes.append(note("Names come from a file of hosts.", [self._origin(name)]))
        if group is not None and any(groups := self._cells(group, rows)):
            spellings = {as_in_dns(spelling): spelling for spelling in reversed(groups)}
            groups = [spellings[as_in_dns(spelling)] for spelling in groups]
            chosen, columns = self._titles[group], tuple(self._titles)
            hosts = replace(hosts, groups=groups, group_columns=columns, group_column=chosen)
            notes.append(note("Groups come from a file of hosts.", [self._origin(group)]))
        return replace(hosts, notes=hosts.notes + notes)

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

    def _cells(self, column: int, rows: Rows) -> list[str]:
        return ["" if row is None else self._columns[column][row] for row in rows]

    def _keyed(self, ids: list[str]) -> tuple[int, Rows]:
        """The column that holds most of `ids`, and their rows."""
        found = ([*map(finder(column), ids)] for column in self._columns)
        return max(enumerate(found), key=lambda keyed: _count(keyed[1]))

    def _locate(self, hosts: Hosts, labelled: bool) -> tuple[int | None, Rows]:
        """By a column of ids or of names, or by position if the matrix has no labels."""
        size, columns = len(hosts.ids), self._columns
        key, rows = max(map(self._keyed, (hosts.ids, hosts.names)), key=lambda k: _count(k[1]))
        if not labelled and _count(rows) < size and len(self.rows) == size:
            if len(columns) > 1 and set(columns[0]) == set(map(str, range(size))):
                return 0, [*sorted(range(size), key=lambda row: int(columns[0][row]))]
            return None, [*range(size)]
        if _count(rows) and (labelled or "0" not in columns[key]):
            return key, rows
        raise InputError(
            f"{tidy(self.file)}: Its {len(self.rows):,} rows do not match the {size:,} hosts of "
            f"the RTTs, which are {listed(hosts.ids, most=3)}. Add a column with those ids"
            + ("." if labelled else ", or give one row for each host, in order.")
        )

    def _name_column(self, key: int | None, known_as: list[str]) -> int | None:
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
    ids: list[str], labelled: bool, files: Sequence[list[HostList]], options: ReadOptions
) -> Hosts:
    """Apply each file in turn. Of a workbook, that is the sheet that knows most of the hosts."""
    hosts = Hosts(ids, ids)
    for sheets in files:
        tables = [_split_at_spaces(sheet, ids) for sheet in sheets]
        best = max(tables, key=lambda table: (table.matches(ids), bool(table.header)))
        hosts = best.describe(hosts, labelled, options.group_column)
    wanted = options.group_column
    if wanted and fold(wanted) != fold(hosts.group_column) and not wanted.isdecimal():
        columns = hosts.group_columns
        raise AmbiguousInputError(
            f"No file of hosts has groups in a column {listed([wanted])}.", "group_column", columns
        )
    return hosts


def _split_at_spaces(table: HostList, ids: list[str]) -> HostList:
    """A space parts an id from a name, but not "New" from "York"."""
    if any(len(row) > 1 for row in table.rows) or table.matches(ids):
        return table
    first = table.rows[0][0].split()
    header = first if not table.header and all(map(describes_host, first)) else table.header
    rows = table.rows[header is first :]
    split = replace(
        table, header=header, rows=[row[0].split(" ", max(1, len(header) - 1)) for row in rows]
    )
    return split if rows and 2 * split.matches(ids) > min(len(rows), len(ids)) else table


def _count(rows: Rows) -> int:
    return len(rows) - rows.count(None)


def _is_id(name: str) -> bool:
    return name.isdecimal() or bool(as_address(name))


def _is_figure(cell: str) -> bool:
    """A fraction, such as a latitude, or an address."""
    return "." in cell and cell.replace(".", "").removeprefix("-").isdecimal()
