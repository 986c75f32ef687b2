"""Progress and the overview, for a terminal."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from netsuit.report.answers import unbuilt
from netsuit.report.answers.placed import Placed
from netsuit.report.document.naming import Naming
from netsuit.report.document.words import count, percent
from netsuit.report.exports.changes import Changes, NamedEvent
from netsuit.report.pages import display
from netsuit.report.pages.overview import GradeGrid, overview
from netsuit.report.registry import ANALYSES, GRADES, Analysis
from netsuit.report.report import Report

if TYPE_CHECKING:
    from netsuit.predicting import Prediction

MOST_ADVICE = MOST_ROWS = 20


@contextmanager
def progress() -> Iterator[Callable[[Analysis, float, str], None]]:
    """Shows steps on stderr: in place on a terminal, and one line an analysis in a log."""
    live = sys.stderr.isatty()
    erase = "\r\x1b[K"

    def show(analysis: Analysis, done: float, step: str) -> None:
        if live:
            print(
                f"{erase}{analysis.title} {done:.0%}: {step}", end="", file=sys.stderr, flush=True
            )
        elif done == 1:
            print(f"{analysis.title}: done", file=sys.stderr)

    try:
        yield show
    finally:
        if live:
            print(erase, end="", file=sys.stderr, flush=True)


def _paragraph(heading: str, *lines: str) -> str:
    width = min(100, shutil.get_terminal_size().columns)
    wrap = textwrap.TextWrapper(width, initial_indent="  ", subsequent_indent="  ")
    return "\n".join([heading, *map(wrap.fill, lines)])


def _card(card: display.Card) -> str:
    lines = [_paragraph(card.title, card.finding)]
    if table := card.table:
        rows = [[cell.text for cell in row] for row in (table.headings, *table.rows[:MOST_ROWS])]
        lines.append(textwrap.indent(_aligned(rows), "  "))
        if table.total_rows > MOST_ROWS:
            lines.append(f"  and {table.total_rows - MOST_ROWS:,} more, which --json lists")
    return "\n".join(lines)


def _input(report: Report) -> str:
    inspection = report.inspection
    read = (
        f"{inspection.layout}: {count(inspection.hosts, 'host')}, "
        f"{percent(inspection.measured_share)} of pairs measured."
    )
    picks = [f"{title}: {pick}" for title, pick in inspection.picks if not report.naming.hidden]
    return _paragraph("Input", read, *picks, *(note.text for note in inspection.notes))


def describe_placed(placed: Placed) -> str:
    report = placed.report
    blocks = report.sections[placed.key].preview().blocks
    cards = (display.card(each, report.naming) for each in blocks if not each.key.endswith("-map"))
    answer = _paragraph(ANALYSES[placed.key].title, placed.finding)
    return "\n\n".join([answer, *map(_card, cards), _input(report)])


def describe(report: Report) -> str:
    first, paragraphs = overview(report), []
    if verdict := first.verdict:
        paragraphs.append(_paragraph(f"{verdict}.", first.introduction, *first.reasons))
    if first.grid:
        given = (f"{column.text}: {column.hint}." for column in first.grid.columns)
        paragraphs.append(_paragraph(_grades(first.grid), *given))
    if first.actions:
        steps = (
            f"{number}. {action.text} (See {ANALYSES[action.section].title}.)"
            for number, action in enumerate(first.actions, 1)
        )
        paragraphs.append(_paragraph("What to do", *steps))
    paragraphs += [_card(panel.card) for panel in first.panels if panel.card and panel.card.table]
    paragraphs.append(_input(report))
    for key, section in report.sections.items():
        if key != GRADES:  # The verdict has said it.
            paragraphs.append(_paragraph(ANALYSES[key].title, report.naming.text(section.finding)))
    return "\n\n".join(paragraphs)


def _grades(grid: GradeGrid) -> str:
    rows = [["", *(column.text for column in grid.columns)]]
    for use, marks in grid.rows:
        rows.append([use.text, *(mark.grade for mark in marks)])
        if use.hint:
            rows.append([f"  {use.hint}", *(mark.figure for mark in marks)])
    return _aligned(rows)


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows)


def describe_prediction(prediction: Prediction, all_pairs: bool) -> str:
    """With `all_pairs`, every gap was estimated."""
    hosts, placed = len(prediction.names), prediction.placed
    if all_pairs:
        measured, estimated = prediction.counts()
        line = f"kept {count(measured, 'measured pair')}, estimated {estimated:,}."
        if left := hosts * (hosts - 1) // 2 - measured - estimated:
            line += f" The other {left:,} have no estimate, and stay blank."
    else:
        line = f"read {count(len(prediction.links), 'measured pair')}."
    lines = [f"{count(hosts, 'host')}: {line}", *prediction.warnings]
    for name in placed[:MOST_ADVICE]:
        advice = f" Ping {best} next." if (best := prediction.model.next_ping(name)) else ""
        lines.append(f"Placed {name}.{advice}")
    if len(placed) > MOST_ADVICE:
        lines.append(f"Placed {len(placed) - MOST_ADVICE:,} more.")
    if prediction.unbuilt:
        lines += map(Naming(prediction.names).text, unbuilt.account(prediction.unbuilt))
    return "\n".join(lines)


def describe_changes(found: Changes, faults: list[NamedEvent] | None) -> Iterator[str]:
    """All events, or only these `faults`. Those that hold have their id, for --accept."""
    if found.skipped:
        yield f"Skipped {count(found.skipped, 'snapshot')}, as the state has it or a later one."
    holding = {event.id for event in found.faults()}
    for event in found.events if faults is None else faults:
        yield event.sentence + f" [{event.id}]" * (event.id in holding)
    if faults is None and not found.events:
        yield found.finding
