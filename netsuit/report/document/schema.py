"""The stored form of a result: immutable, plain data.

A section holds no text of the user's. Hosts and groups are indices, written in sentences as
`{host:3}` and `{group:1}`, and get their names only when shown. So names can be hidden reliably.
"""

from datetime import datetime
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from netsuit.evaluation.uses import Grade, Use
from netsuit.network.arrays import Floats, Ints

FORMAT = 3
PREVIEW_ROWS, PREVIEW_EVENTS = 100, 50
# The eigenvalues that are drawn of one spectrum, and of each where several share a plot.
SCREE_BARS, SCREE_POINTS = 20, 10

# "name" is the one kind that holds the user's text: a name that belongs to no host.
Kind = Literal["text", "host", "group", "name", "time", "count", "ms", "share", "number"]
Style = Literal["solid", "dash", "dot", "star", "ring", "cross", "speck"]
# A table's heading, kind and values for each column.
Columns = list[tuple[str, Kind, Any]]


def rounded(values: Any, digits: int) -> Floats:
    """To `digits` significant digits, so that they print short. What is not finite becomes NaN."""
    array = np.asarray(values, dtype=float)
    known = np.isfinite(array)
    array = np.where(known & (np.abs(array) > 1e-100), array, 0)
    places = digits - 1 - np.floor(np.log10(np.abs(array) + (array == 0)))
    up, down = 10 ** np.maximum(places, 0), 10 ** np.maximum(-places, 0)
    return np.where(known, np.rint(array * up / down) * down / up, np.nan)


def significant(values: Any, digits: int = 6) -> Any:
    """The same as nested lists, with None for NaN."""
    array = rounded(values, digits)
    return np.where(np.isnan(array), np.array(None), array).tolist()


def _plain(values: Any) -> Any:
    """Turn NumPy's results into JSON's types. Stored text is parsed without this cost."""
    if isinstance(values, tuple):
        return values
    if isinstance(values, list) and None in values:
        return [significant(value) if isinstance(value, float) else value for value in values]
    array = np.asarray(values)
    return significant(array) if array.dtype.kind == "f" else array.tolist()


Values = Annotated[tuple[int | float | str | None, ...], BeforeValidator(_plain)]
Indices = Annotated[tuple[int, ...], BeforeValidator(_plain)]


def _figure(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return significant(value, 9) if isinstance(value, float) else value


Figure = Annotated[float | None, BeforeValidator(_figure)]
Summary = dict[str, Annotated[bool | int | float | str | None, BeforeValidator(_figure)]]


class Data(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class KeyFigure(Data):
    label: str
    value: str
    hint: str = ""


class Item(Data):
    """One card of a section. `finding` is computed; `method` says how."""

    key: str
    title: str
    finding: str
    method: str = ""


class Remark(Item):
    """Stands in for a chart or table that cannot apply, and says why."""

    type: Literal["remark"] = "remark"


class Column(Data):
    label: str
    kind: Kind
    values: Values


class Table(Item):
    type: Literal["table"] = "table"
    columns: tuple[Column, ...]
    rows: int

    @classmethod
    def of(
        cls,
        key: str,
        title: str,
        finding: str,
        columns: Columns,
        method: str = "",
        *,
        order: Ints | None = None,
    ) -> Table:
        """`order` picks the rows by position."""
        built = tuple(
            Column(label=label, kind=kind, values=cells if order is None else np.take(cells, order))
            for label, kind, cells in columns
        )
        rows = len(built[0].values)
        return cls(key=key, title=title, finding=finding, method=method, columns=built, rows=rows)

    def preview(self) -> Table:
        columns = [c.model_copy(update={"values": c.values[:PREVIEW_ROWS]}) for c in self.columns]
        return self.model_copy(update={"columns": tuple(columns)})


class Axis(Data):
    title: str
    kind: Kind = "number"
    log: bool = False
    limits: tuple[float, float] | None = None


class PlotSeries(Data):
    """`colour` indexes the palette, and -1 is grey. `low` and `high` draw a range around `y`."""

    name: str
    x: Values
    y: Values
    colour: int
    style: Style = "solid"
    hosts: Indices = ()
    low: Values = ()
    high: Values = ()


class Plot(Item):
    """With the mark "cells", each series is one host's row of a heatmap.

    With "world", x is the longitude and y the latitude.
    """

    type: Literal["plot"] = "plot"
    mark: Literal["curve", "line", "bar", "map", "world", "points", "cells"]
    x: Axis
    y: Axis
    series: tuple[PlotSeries, ...]


class Window(Data):
    """A rectangle of a heatmap, by position in its order."""

    top: int = Field(ge=0)
    bottom: int = Field(ge=1)
    left: int = Field(ge=0)
    right: int = Field(ge=1)


class Tile(Data):
    """Each cell stands for `step` by `step` hosts."""

    window: Window
    step: int
    cells: tuple[tuple[float | None, ...], ...]


class Heatmap(Item):
    """`layer` names the stored array that a zoom reads. `bands` are the clusters."""

    type: Literal["heatmap"] = "heatmap"
    layer: str
    scale: Axis
    order: Indices
    bands: tuple[tuple[str, int], ...]
    overview: Tile


class EventFields(Data):
    """Snapshots count from 1. `lasts` is None for what began in the latest one.

    Events of format 2 have no `id`, nor the fields that follow it.
    """

    kind: str
    sentence: str
    snapshot: int
    at: datetime | None
    ended_snapshot: int | None
    ended_at: datetime | None
    lasts: bool | None
    change_ms: float | None
    pairs: int
    id: str = ""
    direction: Literal["both", "outbound", "inbound"] | None = None
    loss: float | None = None
    held: int | None = None
    accepted: bool = False

    @property
    def is_fault(self) -> bool:
        return not self.kind.endswith(("faster", "new"))


class StoredEvent(EventFields):
    """`others` are the far side of a route."""

    hosts: Indices
    others: Indices
    chart: Plot | None


class Events(Item):
    type: Literal["events"] = "events"
    events: tuple[StoredEvent, ...]
    total: int

    def preview(self) -> Events:
        shown = self.events[:PREVIEW_EVENTS]
        events = tuple(event.model_copy(update={"hosts": (), "others": ()}) for event in shown)
        return self.model_copy(update={"events": events})


Block = Annotated[Remark | Table | Plot | Heatmap | Events, Field(discriminator="type")]
# What can be written as CSV.
Tabular = Table | Plot | Heatmap | Events


class Action(Data):
    """Something to do, with its figure. `block` is the key of the evidence.

    `gain_ms` is what it would save on average over all hosts or pairs, or None if it comes before
    any saving.
    """

    text: str
    block: str
    gain_ms: float | None


class Score(Data):
    """A method in one use. The figures are relative errors for estimates, and else ms lost."""

    method: str
    grade: Grade
    median: Figure
    p90: Figure


# Whose grades: simulated Consul, the user's own, the best coordinates, the predictor, or chance.
Contender = Literal["serf", "dump", "coordinates", "predictor", "random"]


class Scorecard(Data):
    """`given` says in a few words what the grades rest on, and `remarks` say more.

    `block` is the key of the evidence. `coverage` is the share of the hosts that it speaks for.
    There are no `scores` where that is too little to judge.
    """

    given: str
    block: str
    scores: dict[Use, Score] = {}
    median_error_ms: Figure = None
    coverage: float = 1
    remarks: tuple[str, ...] = ()


class Section(Data):
    """The result of one analysis. Programs read its `summary`, and the verdict its `scorecards`."""

    format: int = FORMAT
    finding: str
    figures: tuple[KeyFigure, ...] = ()
    blocks: tuple[Block, ...] = ()
    actions: tuple[Action, ...] = ()
    summary: Summary = {}
    scorecards: dict[Contender, Scorecard] = {}

    def preview(self) -> Section:
        """The same with long tables cut short, so that a page's size does not grow with hosts."""
        blocks = [
            block.preview() if isinstance(block, Table | Events) else block for block in self.blocks
        ]
        return self.model_copy(update={"blocks": tuple(blocks)})

    def without_world_maps(self) -> Section:
        """For those who may not see names, as a place names a host just as well."""
        hidden = "The map is left out, as it shows where the hosts are."
        blocks = tuple(
            Remark(key=block.key, title=block.title, finding=hidden)
            if isinstance(block, Plot) and block.mark == "world"
            else block
            for block in self.blocks
        )
        return self.model_copy(update={"blocks": blocks})

    def block(self, key: str) -> Block:
        return {block.key: block for block in self.blocks}[key]
