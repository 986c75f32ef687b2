"""Progress and the verdict, for a terminal."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from netsuit.report.completed import Completed
from netsuit.report.contents import ANALYSES, Analysis
from netsuit.report.whole import Report
from netsuit.report.words import count, percent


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


def describe(report: Report) -> str:
    width = min(100, shutil.get_terminal_size().columns)

    def paragraph(heading: str, *lines: str) -> str:
        wrap = textwrap.TextWrapper(width, initial_indent="  ", subsequent_indent="  ")
        return "\n".join([heading, *(wrap.fill(report.naming.text(line)) for line in lines)])

    findings, paragraphs = report.findings, []
    if verdict := report.verdict:
        uses = [
            f"For {use.name}: {use.level}. {use.answer}"
            + (
                f" {use.instead} cuts the worst tenth to {use.worst_tenth[use.instead]}."
                if use.instead
                else ""
            )
            for use in verdict.uses
        ]
        paragraphs.append(paragraph(f"{verdict}.", *uses, *verdict.reasons))
    read = (
        f"{findings.layout}: {count(findings.hosts, 'host')}, "
        f"{percent(findings.measured_share)} of pairs measured."
    )
    picks = [f"{title}: {pick}" for title, pick in findings.picks if not report.naming.hidden]
    paragraphs.append(paragraph("Input", read, *picks, *(note.text for note in findings.notes)))
    for key, section in report.sections.items():
        paragraphs.append(paragraph(ANALYSES[key].title, section.finding))
    return "\n\n".join(paragraphs)


def describe_completed(completed: Completed) -> str:
    hosts, measured, estimated = len(completed.names), *completed.counts()
    left = hosts * (hosts - 1) // 2 - measured - estimated
    text = (
        f"{count(hosts, 'host')}: kept {count(measured, 'measured pair')}, estimated {estimated:,}."
    )
    return f"{text} The other {left:,} have no estimate, and stay blank." if left else text
