"""Charts as Plotly figures. Plain dicts, because importing Plotly's classes takes a second."""

import html
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from netsuit.report.charts import world
from netsuit.report.document.naming import Naming
from netsuit.report.document.schema import Axis, Heatmap, Plot, PlotSeries, Tile

Json = dict[str, Any]

# Mid-tones that keep their contrast on light and dark pages.
PALETTE = (
    "#3b7fd9", "#e2733a", "#22a388", "#b064d1", "#c9a020",
    "#dd5581", "#6aa83c", "#4fb0d6", "#a0795a", "#7c7fe0",
)  # fmt: skip
GREY = "#8b93a1"
RTT_COLOURS = ("#0b2f63", "#2568b8", "#5fa4dc", "#b5dcdc", "#f3edbe")
ERROR_COLOURS = ("#fbf5e9", "#f7cf8d", "#ec8f4c", "#c9452f", "#6e1423")
CHANGE_COLOURS = ("rgba(37,104,184,1)", "rgba(139,147,161,0.2)", "rgba(214,62,38,1)")
MARKERS: dict[str, Json] = {
    "speck": {"size": 3.5, "opacity": 0.6},
    "ring": {"symbol": "circle-open", "size": 9, "opacity": 1, "line": {"width": 2}},
    "cross": {"symbol": "x", "size": 11, "opacity": 1, "color": "#d63e26"},
}
FORMATS = {"share": ".3~p", "ms": ",.4~r", "number": ".3~r", "count": ",d"}
MAX_NAMED_TICKS = 40
TICK_CHARACTERS = 18


def figure(chart: Plot | Heatmap, naming: Naming) -> Json:
    if isinstance(chart, Heatmap):
        return heatmap_figure(chart, chart.overview, naming)
    if chart.mark == "cells":
        return _cells_figure(chart, naming)
    layout: Json = {
        "xaxis": _axis(chart.x) | {"showgrid": chart.mark != "bar"},
        "yaxis": _axis(chart.y),
        "showlegend": sum(bool(series.name) for series in chart.series) > 1,
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hovermode": "closest",
        "barmode": "group" if chart.x.kind == "text" else "relative",
        "bargap": 0.3,
    }
    layout["xaxis"] |= _without_prefixes(chart.x, (x for each in chart.series for x in each.x))
    layout["yaxis"] |= _without_prefixes(chart.y, (y for each in chart.series for y in each.y))
    if chart.x.kind == "count":
        layout["xaxis"] |= _whole_ticks(chart)
    if chart.mark == "map":
        layout["yaxis"] |= {"scaleanchor": "x", "zeroline": False}
    elif not chart.y.log:
        layout["yaxis"] |= {"rangemode": "tozero", "zeroline": True}
    drawn = {"data": [_trace(chart, series, naming) for series in chart.series], "layout": layout}
    return _on_the_world(drawn) if chart.mark == "world" else drawn


def _on_the_world(drawn: Json) -> Json:
    east, north = ([each for trace in drawn["data"] for each in trace[axis]] for axis in "xy")
    edge = world.western_edge(east)
    data = [trace | {"x": world.eastwards(trace["x"], edge)} for trace in drawn["data"]]
    return {"data": data, "layout": drawn["layout"] | world.layout(east, north, edge)}


def standalone(chart: Plot | Heatmap, naming: Naming) -> Json:
    """For paper or a notebook, where no page's script gives it colours and margins."""
    drawn = figure(chart, naming)
    for trace in drawn["data"]:
        trace.pop("meta", None)
    axis: Json = {"automargin": True, "gridcolor": "#e6e8ec", "zerolinecolor": GREY}
    axis["title"] = {"standoff": 8}
    style = {"xaxis": axis, "yaxis": axis, "margin": {"t": 16, "r": 16, "b": 56, "l": 16}}
    drawn["layout"]["template"] = {"layout": style | {"font": {"color": "#222", "size": 13}}}
    return drawn


def inert(text: str) -> str:
    """Plotly reads text as HTML, and what lies between dollar signs as TeX."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def _axis(axis: Axis) -> Json:
    layout: Json = {"title": {"text": axis.title}, "automargin": True, "zeroline": False}
    if axis.kind == "text":
        return layout | {"type": "category"}
    if axis.kind == "time":
        return layout | {"type": "category", "nticks": 6}
    layout["hoverformat"] = FORMATS[axis.kind]
    if axis.kind == "share":
        layout["tickformat"] = ",~p"
    if axis.log:
        layout |= {"type": "log", "dtick": 1 if axis.limits else "D2"}  # "D2" is 1, 2, 5.
    if axis.limits:
        ends = axis.limits[0], axis.limits[1] * 1.02
        layout["range"] = [math.log10(end) if axis.log else end for end in ends]
    return layout


def _without_prefixes(axis: Axis, values: Iterable[Any]) -> Json:
    """Plotly would write 0.00014 ms as "140µ", which reads as microseconds."""
    is_tiny = axis.kind == "ms" and 0 < max((abs(v) for v in values if v), default=0) < 0.01
    return {"exponentformat": "none"} if is_tiny else {}


def _whole_ticks(chart: Plot) -> Json:
    values = sorted({int(x) for series in chart.series for x in series.x if x is not None})
    return {"tickvals": values} if len(values) <= 12 else {}


def _trace(chart: Plot, series: PlotSeries, naming: Naming) -> Json:
    colour = GREY if series.colour < 0 else PALETTE[series.colour % len(PALETTE)]
    trace: Json = {
        "name": inert(naming.text(series.name)),
        "x": [inert(x) if isinstance(x, str) else x for x in series.x],
        "y": list(series.y),
        "showlegend": bool(series.name),
        "marker": {"color": colour},
        "hovertemplate": f"{chart.x.title}: %{{x}}<br>{chart.y.title}: %{{y}}",
    }
    if series.hosts:
        trace["text"] = [inert(naming.everyone[host]) for host in series.hosts]
        trace |= {"customdata": list(series.hosts), "hovertemplate": "%{text}"}
    if series.low and series.low != series.high:
        spans = list(zip(series.low, series.y, series.high, strict=True))
        trace["error_y"] = {
            "array": [_difference(high, y) for _, y, high in spans],
            "arrayminus": [_difference(y, low) for low, y, _ in spans],
            "color": GREY if chart.mark == "bar" else colour,
            "thickness": 1,
            "width": 3,
        }
    if chart.mark == "bar":
        return trace | {"type": "bar"}
    if series.style == "star":
        star = {"symbol": "star", "size": 16, "line": {"color": "#fff", "width": 1}}
        trace |= {"marker": trace["marker"] | star, "legendrank": series.colour + 1}
        return trace | {"type": "scatter", "mode": "markers"}
    modes = {"curve": "lines", "line": "lines+markers"}
    trace["marker"] |= {"size": 6, "opacity": 0.8 if chart.mark in ("map", "world") else 1}
    if series.style in MARKERS:
        marker = trace["marker"] | MARKERS[series.style]
        return trace | {"type": "scatter", "mode": "markers", "marker": marker}
    line = {"color": colour, "width": 2, "dash": series.style}
    mode = "lines" if series.style == "dot" else modes.get(chart.mark, "markers")
    return trace | {"type": "scatter", "mode": mode, "line": line}


def _cells_figure(chart: Plot, naming: Naming) -> Json:
    hosts = [series.hosts[0] for series in chart.series]
    names, cells = [naming.everyone[host] for host in hosts], [list(s.y) for s in chart.series]
    low, high = chart.y.limits or (None, None)
    trace = {
        "type": "heatmap",
        "x": list(chart.series[0].x),
        "z": cells,
        "zmin": low,
        "zmid": 0,
        "zmax": high,
        "ygap": 1,
        "text": [[inert(name)] * len(cells[0]) for name in names],
        "customdata": [[host] * len(cells[0]) for host in hosts],
        "colorscale": [[at / 2, colour] for at, colour in enumerate(CHANGE_COLOURS)],
        "colorbar": _colour_bar(chart.y),
        "hoverongaps": False,
        "hovertemplate": "%{text}<br>%{x}<br><b>%{z:+,.3~r} ms</b><extra></extra>",
    }
    rows = {
        "tickvals": list(range(len(hosts))),
        "ticktext": [inert(name) for name in _shortened(names)],
        "tickfont": {"size": 11},
        "autorange": "reversed",
        "automargin": True,
    }
    plain = {"showgrid": False, "zeroline": False}
    layout = {"xaxis": _axis(chart.x) | plain, "yaxis": rows | plain}
    return {"data": [trace], "layout": layout}


def _colour_bar(scale: Axis) -> Json:
    return {
        "title": {"text": scale.title, "side": "right"},
        "tickformat": "~p" if scale.kind == "share" else "",
        "thickness": 12,
        "outlinewidth": 0,
    } | _without_prefixes(scale, scale.limits or ())


def _difference(upper: Any, lower: Any) -> float | None:
    return None if upper is None or lower is None else upper - lower


def heatmap_figure(chart: Heatmap, tile: Tile, naming: Naming) -> Json:
    """Axes count positions in the chart's order, so that any zoom maps to a `Window`.

    `meta` names the rows and columns once; the page builds each cell's hover text from it. It also
    has the clusters' ticks, for a page that finds no room for the hosts'.
    """
    window, is_share = tile.window, chart.scale.kind == "share"
    rows = _Side(chart, window.top, window.bottom, tile.step, naming)
    columns = _Side(chart, window.left, window.right, tile.step, naming)
    colours = ERROR_COLOURS if is_share else RTT_COLOURS
    low, high = chart.scale.limits or (None, None)
    value = f"%{{z:{FORMATS[chart.scale.kind]}}}{'' if is_share else ' ms'}"
    trace = {
        "type": "heatmap",
        "x": columns.edges,
        "y": rows.edges,
        "z": [list(row) for row in tile.cells],
        "zmin": low,
        "zmax": high,
        "colorscale": [[i / (len(colours) - 1), colour] for i, colour in enumerate(colours)],
        "colorbar": _colour_bar(chart.scale),
        "hoverongaps": False,
        "hovertemplate": f"<b>{value}</b><extra></extra>",
        "meta": {
            "rows": rows.cells(),
            "columns": columns.cells(),
            "step": tile.step,
            "isShare": is_share,
            "blank": "Measured, or not joined" if chart.layer == "estimates" else "Not measured",
            "bands": {"xaxis": columns.band_ticks(), "yaxis": rows.band_ticks()},
        },
    }
    borders = list(accumulate(size for _, size in chart.bands))[:-1]
    line = {"type": "line", "line": {"color": GREY, "width": 1}}
    layout = {
        "xaxis": columns.axis() | {"range": [window.left, window.right]},
        "yaxis": rows.axis() | {"range": [window.bottom, window.top]},
        "shapes": [
            line | {f"{a}0": at, f"{a}1": at, f"{b}ref": "paper", f"{b}0": 0, f"{b}1": 1}
            for at in borders
            for a, b in ("xy", "yx")
        ],
    }
    return {"data": [trace], "layout": layout}


def cell_labels(chart: Heatmap, start: int, stop: int, step: int, naming: Naming) -> list[str]:
    labels = []
    for first in range(start, stop, step):
        others = min(step, stop - first) - 1
        labels.append(naming.hosts[chart.order[first]] + f" and {others} more" * bool(others))
    return labels


class _Side:
    """The rows or the columns of a tile."""

    def __init__(self, chart: Heatmap, start: int, stop: int, step: int, naming: Naming) -> None:
        stop = min(stop, len(chart.order))
        self.chart, self.naming, self.step = chart, naming, step
        self.edges = [*range(start, stop, step), stop]

    def cells(self) -> list[Json]:
        labels = cell_labels(self.chart, self.edges[0], self.edges[-1], self.step, self.naming)
        starts = zip(self.edges, labels, strict=False)
        return [{"host": self.chart.order[at], "label": inert(label)} for at, label in starts]

    def band_ticks(self) -> Json:
        start, stop, first, names = self.edges[0], self.edges[-1], 0, {}
        for name, size in self.chart.bands:
            low, high = max(first, start), min(first + size, stop)
            if high - low > (stop - start) / MAX_NAMED_TICKS:
                names[(low + high) / 2] = self.naming.text(name)
            first += size
        return _ticks(names)

    def axis(self) -> Json:
        start, stop = self.edges[0], self.edges[-1]
        if stop - start <= MAX_NAMED_TICKS:
            hosts = enumerate(self.chart.order[start:stop], start)
            ticks = _ticks({at + 0.5: self.naming.hosts[host] for at, host in hosts})
        else:
            ticks = self.band_ticks()
        return ticks | {"tickfont": {"size": 11}, "showgrid": False, "zeroline": False}


def _ticks(names: dict[float, str]) -> Json:
    texts = _shortened(list(names.values()))
    return {"tickvals": list(names), "ticktext": [inert(text) for text in texts]}


def _shortened(names: list[str]) -> list[str]:
    """A long name keeps the words at which it parts from the others."""
    split = [tuple(re.findall(r"\(.*?\)|[^\W_]+", name)) for name in names]
    sequels = defaultdict(set)
    for words in split:
        for at in range(len(words) + 1):
            sequels[words[:at]].add(words[at : at + 1])

    def short(name: str, words: tuple[str, ...]) -> str:
        if len(name) <= TICK_CHARACTERS:
            return name
        head = name[: TICK_CHARACTERS - 1]
        telling = " ".join(word for at, word in enumerate(words) if len(sequels[words[:at]]) > 1)
        if head.startswith(telling):
            return f"{head}…"
        name, half = telling, TICK_CHARACTERS // 2
        return name if len(name) <= TICK_CHARACTERS else f"{name[: half - 1]}…{name[-half:]}"

    return list(map(short, names, split, strict=False))
