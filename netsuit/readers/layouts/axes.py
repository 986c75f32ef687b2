"""Which host each row and each column of a matrix stands for."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.network.errors import InputError
from netsuit.network.inspection import counted, note
from netsuit.network.names import fold, listed, tidy
from netsuit.readers.measurements import Measurements
from netsuit.readers.names import made_unique, numbered, words

_SUMMARIES = {"total", "totals", "grandtotal", "sum", "average", "avg", "mean", "median"}
_SUMMARIES |= {"min", "max", "count", "std", "stdev", "index", "latitude", "longitude"}
_SUMMARIES |= {"all", "overall"}
_MEASURES = {"rtt", "latency", "ping", "ms"}


def on_one_axis(values: Floats, names: Sequence[str] | None, layout: str) -> Measurements:
    """A square matrix whose rows and columns are the same hosts in the same order."""
    if names is not None and len(names) != len(values):
        raise InputError(
            f"There are {len(names):,} host names for a matrix of {len(values):,} hosts."
        )
    given = numbered(len(values)) if names is None else [tidy(name) for name in names]
    unique = made_unique(name or str(number) for number, name in enumerate(given, 1))
    found = Measurements.from_grid(f"{_shape(values)}, {layout}", unique, unique, values)
    found.labelled = names is not None
    renamed = [new for old, new in zip(given, unique, strict=True) if old != new]
    found.notes += counted("Repeated or empty host names, numbered", renamed, suspicious=True)
    return found


def on_both_axes(values: Floats, rows: Sequence[str], columns: Sequence[str]) -> Measurements:
    """A matrix whose rows and columns are matched by name."""
    layout = "labelled on both axes"
    rows = [tidy(name) for name in rows]
    columns = _respelled([tidy(name) for name in columns], like=rows)
    keep_rows, keep_columns = _hosts(rows, columns, values), _hosts(columns, rows, values.T)
    summaries = [
        name for name in _without(rows, keep_rows) + _without(columns, keep_columns) if name
    ]
    if (len(keep_rows), len(keep_columns)) != values.shape:
        values = values[np.ix_(keep_rows, keep_columns)]
        rows, columns = [rows[i] for i in keep_rows], [columns[i] for i in keep_columns]

    if rows == columns:
        found = on_one_axis(values, rows, layout)
    elif set(rows).isdisjoint(columns) and is_square(values) and has_idle_diagonal(values):
        found = on_one_axis(values, columns if "".join(rows).isdecimal() else rows, layout)
        text = "Rows and columns have different names, and were taken as the same hosts in order."
        found.notes.append(note(text, [rows[0], columns[0]], suspicious=True))
    else:
        found = _aligned(values, rows, columns, layout)
    found.notes += counted("Rows and columns of totals, coordinates or text skipped", summaries)
    return found


def is_square(values: Floats) -> bool:
    return values.shape[0] == values.shape[1]


def has_empty_diagonal(values: Floats) -> bool:
    return not (values.diagonal() > 0).any()


def has_idle_diagonal(values: Floats) -> bool:
    """Whether the diagonal could be pings of hosts to themselves: absent, or their fastest."""
    own_and_rest = zip(values.diagonal(), values, strict=False)
    beaten = sum(_is_beaten(own, row) for own, row in own_and_rest)
    return beaten <= 0.1 * len(values)


def _is_beaten(own: float, row: Floats) -> bool:
    return bool(own > 0 and ((row > 0) & (row < own)).any())


def is_lower_triangle(values: Floats) -> bool:
    return not any((row[index + 1 :] > 0).any() for index, row in enumerate(values))


def _shape(values: Floats) -> str:
    if is_lower_triangle(values):
        return "Lower triangle"
    return "Upper triangle" if is_lower_triangle(values.T) else "Square matrix"


def _respelled(names: list[str], like: list[str]) -> list[str]:
    """Spell `names` as in `like`, where they differ only in case and punctuation."""
    unmatched = set(like).difference(names)
    spellings = {fold(name): name for name in like if name in unmatched and not name.isdecimal()}
    known = set(like)
    return [name if name in known else spellings.pop(fold(name), name) for name in names]


def _hosts(names: list[str], other_axis: list[str], values: Floats) -> list[int]:
    """Positions of hosts, without totals, coordinates and empty lines."""
    across = {name: position for position, name in enumerate(other_axis) if name}
    # Alone, LON is London. In capitals, ID is Indonesia.
    place = {"lat", "lon", "lng", "long"} if "lat" in map(str.lower, names) else set()

    def is_host(name: str, line: Floats) -> bool:
        if name in across and not line[across[name]] > 0:
            return True
        figure = "".join(word for word in words(name) if word not in _MEASURES)
        is_extra = name == "id" or figure in _SUMMARIES or figure in place
        if name in across:
            # A pivot table has its total on both axes too. Where they meet is no ping to oneself.
            return not (is_extra and _is_beaten(line[across[name]], line))
        return not is_extra and not np.isnan(line).all()

    return [i for i, name in enumerate(names) if is_host(name, values[i])]


def _without(names: list[str], positions: list[int]) -> list[str]:
    kept = set(positions)
    return [name for index, name in enumerate(names) if index not in kept]


def _aligned(values: Floats, rows: list[str], columns: list[str], layout: str) -> Measurements:
    for axis, names in ("row", rows), ("column", columns):
        if "" in names:
            raise InputError(
                f"The matrix has RTTs but no host name in {axis} {names.index('') + 1}."
            )
    if repeated := [name for name, count in Counter(columns).items() if count > 1]:
        raise InputError(f"Several columns are named {listed(repeated)}. Give each host one name.")
    one_sided = [
        name for name, count in Counter([*dict.fromkeys(rows), *columns]).items() if count == 1
    ]
    shape = "Rectangular matrix" if not is_square(values) else "Square matrix"
    found = Measurements.from_grid(f"{shape}, {layout}", rows, columns, values)
    found.notes += counted("Hosts that are only a row or only a column", one_sided, suspicious=True)
    return found
