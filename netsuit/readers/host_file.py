"""The optional second file, which gives hosts their names and groups."""

from dataclasses import dataclass
from itertools import islice

from netsuit.errors import InputError
from netsuit.findings import Note
from netsuit.matrix import MAX_HOSTS
from netsuit.readers.detection import is_spreadsheet
from netsuit.readers.documents import Document
from netsuit.readers.names import fold, listed, made_unique, tidy
from netsuit.readers.notes import counted, note
from netsuit.readers.tables.table import Table

# Column names, the most fitting first.
_IDS = ("id", "hostid", "nodeid", "serverid", "index", "ip", "address", "addr", "ipaddress")
_NAMES = ("name", "hostname", "label", "title", "host", "node", "server", "names", "hosts", "city")
_GROUPS = (
    *("group", "region", "site", "zone", "datacenter", "dc", "cluster", "rack"),
    *("continent", "country", "provider", "location"),
)
_MAX_ROWS = 10 * MAX_HOSTS


@dataclass(frozen=True)
class Identities:
    names: list[str]
    groups: list[str]
    notes: list[Note]


@dataclass(frozen=True)
class HostFile:
    name: str
    # Empty if the file has no header.
    header: list[str]
    rows: list[list[str]]

    def identify(self, ids: list[str], labelled: bool) -> Identities:
        """Match by the column that holds `ids`, or by position if the matrix has no labels."""
        columns = self._columns(ids)
        key = max(range(len(columns)), key=lambda c: len(set(ids).intersection(columns[c])))
        matches = set(ids).intersection(columns[key])
        if not labelled and len(matches) < len(ids) and len(self.rows) == len(ids):
            positions, taken = self._in_order(columns)
        elif matches and (labelled or "0" not in columns[key]):
            row_of = {value: row for row, value in reversed(list(enumerate(columns[key])))}
            positions, taken = [row_of.get(host) for host in ids], key
        else:
            raise InputError(
                f"{tidy(self.name)}: Its {len(self.rows):,} rows do not match the {len(ids):,} "
                f"hosts of the RTTs, which are {listed(ids, most=3)}. Add a column with those ids"
                + ("." if labelled else ", or give one row for each host, in order.")
            )

        name, group = self._roles(columns, taken)
        names, groups = _cells(columns, name, positions), _cells(columns, group, positions)
        unlisted = [host for host, row in zip(ids, positions, strict=True) if row is None]
        notes = counted("Hosts that the file of names does not list", unlisted, suspicious=True)
        if self.header and group is not None:
            notes.append(
                note("Groups come from one column of the file of names.", [self.header[group]])
            )
        unique = made_unique(name or host for name, host in zip(names, ids, strict=True))
        return Identities(unique, groups if any(groups) else [], notes)

    def _columns(self, ids: list[str]) -> list[list[str]]:
        rows, known = self.rows, set(ids)
        # A space parts an id from a name, but not "New" from "York".
        if all(len(row) == 1 and row[0] not in known for row in rows):
            split = [row[0].split(" ", 1) for row in rows]
            if 2 * sum(row[0] in known for row in split) > min(len(rows), len(ids)):
                rows = split
        width = max(len(self.header), *map(len, rows))
        return [[row[c] if c < len(row) else "" for row in rows] for c in range(width)]

    def _in_order(self, columns: list[list[str]]) -> tuple[list[int | None], int | None]:
        """Rows as they stand, or as a first column of ids that count from zero orders them."""
        count = len(self.rows)
        if len(columns) > 1 and set(columns[0]) == set(map(str, range(count))):
            return [*sorted(range(count), key=lambda row: int(columns[0][row]))], 0
        return [*range(count)], None

    def _roles(self, columns: list[list[str]], key: int | None) -> tuple[int | None, int | None]:
        """The columns of names and of groups."""
        if self.header:
            folded = [fold(cell) for cell in self.header]
            names = [folded.index(name) for name in _NAMES if name in folded]
            groups = [folded.index(name) for name in _GROUPS if name in folded]
            # Names of groups say more than their codes.
            groups.sort(key=lambda column: "".join(columns[column]).isdecimal())
            name, group = next(iter(names), None), next((c for c in groups if c != key), None)
            if name not in (None, key) or group is not None:
                return name, group
        rest = [column for column in range(len(columns)) if column != key and any(columns[column])]
        if key is not None and len(rest) == 1 and len(set(columns[rest[0]])) < len(self.rows):
            return None, rest[0]
        name, group, *_ = *rest, None, None
        return name, group


def read_host_file(document: Document) -> HostFile:
    if is_spreadsheet(document):
        from netsuit.readers.layouts.workbook import read_sheets

        table = next(iter(read_sheets(document).values()), Table("", "\t"))
    else:
        text = document.text()
        table = Table.from_text(text)
        if table.separator == " ":
            table = Table.parted_by("\t", text)
    filled = (row for row in table.rows() if row.filled_width and not row.is_comment)
    rows = [[tidy(cell) for cell in row.cells] for row in islice(filled, _MAX_ROWS + 1)]
    if len(rows) > _MAX_ROWS:
        raise InputError(f"The file of host names has more than {_MAX_ROWS:,} rows.")
    header = rows.pop(0) if rows and _is_header(rows[0]) else []
    if not rows:
        raise InputError("The file of host names lists no hosts.")
    return HostFile(document.name, header, rows)


def _is_header(cells: list[str]) -> bool:
    return any(fold(cell) in _IDS + _NAMES + _GROUPS for cell in cells)


def _cells(columns: list[list[str]], column: int | None, rows: list[int | None]) -> list[str]:
    return ["" if column is None or row is None else columns[column][row] for row in rows]
