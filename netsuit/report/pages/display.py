"""Sections as the templates want them: named, formatted and laid out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from urllib.parse import urlencode

from netsuit.report.charts import figures
from netsuit.report.document.naming import REFERENCE, Naming, noise_ms
from netsuit.report.document.schema import (
    Block,
    Column,
    Events,
    Heatmap,
    KeyFigure,
    Plot,
    Section,
    StoredEvent,
    Table,
)

# A longer table starts folded to fewer rows.
OPEN_ROWS = 20
LINKED_HOSTS = 12
# What fits in half of the page.
NARROW_CHARACTERS = 72
TEXT_KINDS = ("text", "host", "group", "name")
# The columns that together name a pair. A host in any other stands for itself.
PAIR_COLUMNS = ("From", "To")


@dataclass(frozen=True)
class Cell:
    text: str
    numeric: bool
    # The query that looks up this cell's host, or the pair that it is an end of.
    lookup: str = ""


@dataclass(frozen=True)
class ShownTable:
    headings: list[Cell]
    rows: list[list[Cell]]
    total_rows: int

    @property
    def folded(self) -> bool:
        return len(self.rows) > OPEN_ROWS

    @property
    def characters(self) -> int:
        """About how wide the table is, with its headings wrapped."""
        return sum(
            3 + max(*map(len, heading.text.split()), *(len(cell.text) for cell in cells), 0)
            for heading, *cells in zip(self.headings, *self.rows, strict=True)
        )

    @property
    def cut(self) -> bool:
        return self.total_rows > len(self.rows)


@dataclass(frozen=True)
class Links:
    """To look up the first hosts of an event, which has so many `more`."""

    cells: list[Cell]
    more: int


@dataclass(frozen=True)
class Entry:
    """One event of a list."""

    sentence: str
    level: str
    pairs: int
    figure: figures.Json | None
    figure_id: str
    links: Links


@dataclass(frozen=True)
class Card:
    key: str
    type: str
    title: str
    finding: str
    method: str
    wide: bool
    table: ShownTable | None = None
    figure: figures.Json | None = None
    hosts: int = 0
    events: tuple[Entry, ...] = ()
    total_events: int = 0

    @property
    def folded(self) -> bool:
        return len(self.events) > OPEN_ROWS

    @property
    def figure_id(self) -> str:
        return f"figure-{self.key}"


@dataclass(frozen=True)
class Shown:
    finding: str
    figures: tuple[KeyFigure, ...]
    cards: list[Card]


def show(section: Section, naming: Naming) -> Shown:
    cards = [card(block, naming) for block in section.blocks]
    return Shown(naming.text(section.finding), section.figures, _paired(cards))


def card(block: Block, naming: Naming) -> Card:
    plain = Card(
        block.key, block.type, block.title, naming.text(block.finding), block.method, False
    )
    match block:
        case Table() if block.rows:
            table = _shown_table(block, naming)
            return replace(plain, table=table, wide=table.characters > NARROW_CHARACTERS)
        case Events():
            entries = tuple(_entry(event, naming) for event in block.events)
            return replace(plain, events=entries, total_events=block.total, wide=True)
        case Plot(mark="cells" | "world"):
            return replace(plain, figure=figures.figure(block, naming), wide=True)
        case Plot():
            return replace(plain, figure=figures.figure(block, naming))
        case Heatmap():
            return replace(plain, figure=figures.figure(block, naming), hosts=len(block.order))
    # Beside a chart, a remark would be a tall and empty card.
    return replace(plain, wide=True)


def host_links(names: Sequence[str]) -> Links:
    cells = [Cell(name, False, urlencode({"host": name})) for name in names[:LINKED_HOSTS]]
    return Links(cells, len(names) - len(cells))


def _hosts_of(event: StoredEvent) -> list[int]:
    """Those that its sentence names come first. The two ends of a route take turns."""
    named = (int(number) for kind, number in REFERENCE.findall(event.sentence) if kind == "host")
    ends = chain.from_iterable(zip_longest(event.hosts, event.others))
    return [host for host in dict.fromkeys(chain(named, ends)) if host is not None]


def _entry(event: StoredEvent, naming: Naming) -> Entry:
    level = "poor" if event.is_fault else "good"
    chart = event.chart
    return Entry(
        naming.text(event.sentence),
        "unknown" if event.ended_snapshot else level,
        event.pairs,
        figures.figure(chart, naming) if chart else None,
        f"figure-{chart.key}" if chart else "",
        host_links([naming.everyone[host] for host in _hosts_of(event)]),
    )


def _shown_table(table: Table, naming: Naming) -> ShownTable:
    headings = [
        Cell(naming.text(column.label), column.kind not in TEXT_KINDS) for column in table.columns
    ]
    noise = noise_ms(table)
    ends = [column for column in table.columns if column.label in PAIR_COLUMNS]

    def cell(column: Column, row: int) -> Cell:
        value, lookup = column.values[row], ""
        if column.kind == "host" and value is not None:
            hosts = zip("ab", ends if column.label in PAIR_COLUMNS else [column], strict=False)
            lookup = "&".join(f"{end}={each.values[row]:.0f}" for end, each in hosts)
        return Cell(naming.cell(column.kind, value, noise), column.kind not in TEXT_KINDS, lookup)

    shown = range(len(table.columns[0].values))
    rows = [[cell(column, row) for column in table.columns] for row in shown]
    return ShownTable(headings, rows, table.rows)


def _paired(cards: list[Card]) -> list[Card]:
    """Narrow cards stand side by side. One with no narrow neighbour takes the whole row."""
    laid_out: list[Card] = []
    waiting: Card | None = None
    for each in cards:
        if waiting:
            laid_out += [replace(waiting, wide=each.wide), each]
            waiting = None
        elif each.wide:
            laid_out.append(each)
        else:
            waiting = each
    return laid_out + ([replace(waiting, wide=True)] if waiting else [])
