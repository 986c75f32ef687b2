"""The axes and the land of a world map.

It is a plain plot of longitude and latitude that carries its own outline. Plotly's maps fetch
theirs, which an offline file, an export and a notebook cannot do.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from netsuit.network.arrays import Floats

# In degrees. The outline is too coarse for a closer view.
MIN_MARGIN = 4
LAND = {
    "fillcolor": "rgba(139,147,161,0.2)",
    "line": {"color": "rgba(139,147,161,0.5)", "width": 0.5},
}


@cache
def _rings() -> list[Floats]:
    lines = Path(__file__).with_name("land.txt").read_text("utf-8").splitlines()
    rings = (line.split() for line in lines if not line.startswith("#"))
    return [np.array([point.split(",") for point in ring], float) for ring in rings]


def western_edge(longitudes: Sequence[float]) -> float:
    """The date line, unless the hosts fit in half the globe only across it."""
    around = np.sort(longitudes)
    gaps = np.diff(around)
    if gaps.max(initial=0) <= 180:
        return -180
    return float(around[gaps.argmax()] + gaps.max() / 2)


def eastwards(longitudes: Sequence[float], edge: float) -> list[float]:
    return [each + 360 * (each < edge) for each in longitudes]


def layout(longitudes: Sequence[float], latitudes: Sequence[float], edge: float) -> dict[str, Any]:
    """A view of these places, in which a degree east is as long as it is in their middle."""
    (west, east), (south, north) = _span(eastwards(longitudes, edge)), _span(latitudes)
    stretch = 1 / np.cos(np.radians(np.clip((south + north) / 2, -60, 60)))
    middle = (west + east) / 2
    rings = (ring + [turn, 0] for ring in _rings() for turn in (-360, 0, 360))  # noqa: RUF005
    path = "".join(
        "M" + "L".join(f"{x:g},{y:g}" for x, y in ring.tolist()) + "Z"
        for ring in rings
        if abs(ring[:, 0].mean() - middle) <= 180
        or ((west < ring[:, 0]) & (ring[:, 0] < east)).any()
    )
    return {
        "xaxis": {"visible": False, "range": [west, east]},
        "yaxis": {
            "visible": False,
            "range": [south, north],
            "scaleanchor": "x",
            "scaleratio": round(float(stretch), 2),
        },
        "margin": {"l": 4, "r": 4, "b": 4},
        "shapes": [{"type": "path", "path": path, "layer": "below", **LAND}],
    }


def _span(degrees: Sequence[float]) -> tuple[float, float]:
    margin = max(MIN_MARGIN, 0.03 * (max(degrees) - min(degrees)))
    return min(degrees) - margin, max(degrees) + margin
