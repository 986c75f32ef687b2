"""Results for programs: CSV, JSON and a notebook's HTML, with names in place of indices."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import Any, Protocol

lazy import polars as pl

from netsuit.network.arrays import Floats
from netsuit.network.inspection import Inspection
from netsuit.report.charts import figures
from netsuit.report.document.naming import Naming
from netsuit.report.document.schema import (
    Block,
    Column,
    EventFields,
    Events,
    Heatmap,
    Plot,
    Section,
    Table,
    Tabular,
)
from netsuit.report.exports.changes import NamedEvent

FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
UNITS = {"ms": " (ms)", "share": " (fraction)"}
MATRIX_ROWS_AT_A_TIME = 100


def spreadsheet_text(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def csv_text(rows: Iterable[Sequence[Any]], line_end: str = "\r\n") -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=line_end)
    writer.writerows([spreadsheet_text(cell) for cell in row] for row in rows)
    return text.getvalue()


def named_columns(block: Tabular, naming: Naming) -> dict[str, list[Any]]:
    """By heading."""
    if isinstance(block, Heatmap):
        return _cells(block, naming)
    if isinstance(block, Events):
        return event_columns(_named_events(block, naming))
    return {
        naming.text(column.label) + UNITS.get(column.kind, ""): [
            naming.value(column.kind, value) for value in column.values
        ]
        for column in (block.columns if isinstance(block, Table) else _points(block))
    }


def event_columns(events: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Of events as the JSON report lists them."""
    columns = {field: [event[field] for event in events] for field in EventFields.model_fields}
    return columns | {"hosts": ["; ".join(event["hosts"]) for event in events]}


def _cells(chart: Heatmap, naming: Naming) -> dict[str, list[Any]]:
    """As it is drawn, so a row or column of a large network stands for several hosts."""
    tile = chart.overview
    labels = figures.cell_labels(chart, 0, len(chart.order), tile.step, naming)
    corner = chart.scale.title.replace(" (%)", UNITS["share"])
    if tile.step > 1:
        corner += f": each cell is the mean of some pairs of up to {tile.step} by {tile.step} hosts"
    return {corner: labels} | dict(zip(labels, map(list, tile.cells), strict=True))


def _named_events(block: Events, naming: Naming) -> list[dict[str, Any]]:
    return [NamedEvent.of(event, naming).model_dump(mode="json") for event in block.events]


def _points(plot: Plot) -> list[Column]:
    def joined(field: str) -> tuple[Any, ...]:
        return tuple(value for series in plot.series for value in getattr(series, field))

    x, y = (re.sub(r" \((%|ms)\)$", "", axis.title) for axis in (plot.x, plot.y))
    columns = [
        Column(label="Series", kind="text", values=tuple(s.name for s in plot.series for _ in s.x)),
        Column(label="Host", kind="host", values=joined("hosts")),
        Column(label=x, kind=plot.x.kind, values=joined("x")),
        Column(label=y, kind=plot.y.kind, values=joined("y")),
        Column(label="Lowest", kind=plot.y.kind, values=joined("low")),
        Column(label="Highest", kind=plot.y.kind, values=joined("high")),
    ]
    return [column for column in columns if len(column.values) == len(columns[0].values)]


def block_csv(block: Tabular, naming: Naming) -> str:
    return columns_csv(named_columns(block, naming))


def columns_csv(columns: Mapping[str, Sequence[Any]]) -> str:
    return csv_text([list(columns), *zip(*columns.values(), strict=True)])


def inspection_json(inspection: Inspection, naming: Naming) -> dict[str, Any]:
    """Without the corner and the choices, which serve the upload page alone."""
    left_out: dict[str, Any] = dict.fromkeys(("corner_names", "corner_ms", "choices"), True)
    if naming.hidden:
        left_out |= dict.fromkeys(("chosen", "groups", "sha256"), True)
        left_out["notes"] = {"__all__": {"examples"}}
    return inspection.model_dump(mode="json", exclude=left_out)


def section_json(section: Section, naming: Naming) -> dict[str, Any]:
    return {
        "finding": naming.text(section.finding),
        "summary": section.summary,
        "blocks": {block.key: _block_json(block, naming) for block in section.blocks},
    }


def _block_json(block: Block, naming: Naming) -> dict[str, Any]:
    described: dict[str, Any] = {
        "type": block.type,
        "title": block.title,
        "finding": naming.text(block.finding),
        "method": block.method,
    }
    if isinstance(block, Events):
        described["events"] = _named_events(block, naming)
    elif isinstance(block, Tabular):
        described["columns"] = named_columns(block, naming)
    if isinstance(block, Plot | Heatmap):
        described["figure"] = figures.standalone(block, naming)
    if isinstance(block, Heatmap):
        described["hosts"] = [naming.hosts[host] for host in block.order]
    return described


class Rows(Protocol):
    def __getitem__(self, rows: slice, /) -> Floats: ...


def row_batches(hosts: int) -> list[slice]:
    return [slice(at, at + MATRIX_ROWS_AT_A_TIME) for at in range(0, hosts, MATRIX_ROWS_AT_A_TIME)]


def matrix_csv(names: Sequence[str], rtt: Rows) -> Iterator[str]:
    """A labelled square matrix in ms, a block of lines at a time. NaN is left blank."""
    yield csv_text([["RTT (ms)", *names]])
    for rows in row_batches(len(names)):
        cells = pl.Series(rtt[rows].ravel(), nan_to_null=True).cast(pl.String).fill_null("")
        lines = cells.reshape((-1, len(names))).arr.join(",")
        labels = (csv_text([[name]]).removesuffix("\r\n") for name in names[rows])
        yield "".join(f"{label},{line}\r\n" for label, line in zip(labels, lines, strict=True))


def summary_html(heading: str, rows: Sequence[Sequence[str]], lines: Iterable[str]) -> str:
    """The first of the `rows` holds the headings of a table. All of it is plain text."""

    def row(cells: Sequence[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    table = "".join(row(cells, "td" if at else "th") for at, cells in enumerate(rows))
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in lines)
    # The class keeps Jupyter from reading what lies between dollar signs as TeX.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(heading)}</b></p>'
        f"<table>{table}</table>{paragraphs}</div>"
    )
