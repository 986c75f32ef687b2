"""Which host each row and each column of a matrix stands for, with labels or without."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.network.inspection import counted, note
from netsuit.network.names import fold, listed, tidy
from netsuit.readers.measurements import Measurements
from netsuit.readers.names import made_unique, numbered, words

_SUMMARIES = {"total", "totals", "grandtotal", "sum", "average", "avg", "mean", "median"}
_SUMMARIES |= {"min", "max", "count", "std", "stdev", "index", "latitude", "longitude"}
_SUMMARIES |= {"all", "overall"}
_MEASURES = {"rtt", "latency", "ping", "ms"}
_LABELS = ("both", "top", "left", "none")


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
    elif set(rows).isdisjoint(columns) and is_square(values) and _has_idle_diagonal(values):
        found = on_one_axis(values, columns if "".join(rows).isdecimal() else rows, layout)
        text = "Rows and columns have different names, and were taken as the same hosts in order."
        found.notes.append(note(text, [rows[0], columns[0]], suspicious=True))
    else:
        found = _aligned(values, rows, columns, layout)
    found.notes += counted("Rows and columns of totals, coordinates or text skipped", summaries)
    return found


def is_square(values: Floats) -> bool:
    return values.shape[0] == values.shape[1]


def _has_empty_diagonal(values: Floats) -> bool:
    return not (values.diagonal() > 0).any()


def _has_idle_diagonal(values: Floats) -> bool:
    """Whether the diagonal could be pings of hosts to themselves: absent, or their fastest."""
    own_and_rest = zip(values.diagonal(), values, strict=False)
    beaten = sum(_is_beaten(own, row) for own, row in own_and_rest)
    return beaten <= 0.1 * len(values)


def _is_beaten(own: float, row: Floats) -> bool:
    return bool(own > 0 and ((row > 0) & (row < own)).any())


def _is_lower_triangle(values: Floats) -> bool:
    return not any((row[index + 1 :] > 0).any() for index, row in enumerate(values))


def _shape(values: Floats) -> str:
    if _is_lower_triangle(values):
        return "Lower triangle"
    return "Upper triangle" if _is_lower_triangle(values.T) else "Square matrix"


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


def read_bare_matrix(values: Floats, labels: str | None) -> Measurements:
    values = _without_margin(values)
    filled = _filled(values)
    labels = labels or _numeric_labels(filled)
    if labels == "none":
        return _unlabelled(values)
    if min(filled.shape) < 2:
        raise _not_square(filled)
    if labels == "both":
        found = on_both_axes(filled[1:, 1:], _ids(filled[1:, 0]), _ids(filled[0, 1:]))
    elif labels == "top":
        found = with_names(filled[1:], _ids(filled[0]), "labelled on top")
    else:
        found = with_names(filled[:, 1:], _ids(filled[:, 0]), "labelled on the left")
    found.notes.append(note("The numbers at the edge of the matrix were read as host names."))
    found.offer("labels", _LABELS, labels)
    return found


def with_names(values: Floats, names: list[str] | None, layout: str) -> Measurements:
    """With names on one axis at most, only the diagonal shows that rows match columns."""
    found = on_one_axis(_squared(values, len(names or ())), names, layout)
    if not _has_idle_diagonal(found.samples.rtt):
        text = "The diagonal is larger than other values. Check that rows match columns."
        found.notes.append(note(text, suspicious=True))
    return found


def _unlabelled(values: Floats) -> Measurements:
    found = with_names(values, None, "no labels")
    if len(found.names) > len(values):
        found.notes.append(note("The triangle has no diagonal, so it has one more host than rows."))
    if np.isnan(values.diagonal()).nonzero()[0].tolist() == [0] and (values[0, 1:] > 0).all():
        text = "The corner is empty, but the first row and column were read as RTTs, not as labels."
        found.notes.append(note(text, suspicious=True))
        found.offer("labels", _LABELS, "none")
    return found


def _without_margin(values: Floats) -> Floats:
    """Without the empty columns to the left of a square, as a spreadsheet may have."""
    if not np.isnan(values[:, 0]).all():
        return values
    filled = _filled(values)
    margin = filled.shape[1] - len(filled)
    is_margin = margin > 0 and np.isnan(filled[:, :margin]).all()
    return filled[:, margin:] if is_margin and _has_empty_diagonal(filled[:, margin:]) else values


def _filled(values: Floats) -> Floats:
    """Without empty rows, and without empty columns at the end."""
    present = ~np.isnan(values)
    rows, width = present.any(axis=1), np.flatnonzero(present.any(axis=0)).max(initial=-1) + 1
    return values[:, :width] if rows.all() else values[rows, :width]


def _squared(values: Floats, size: int) -> Floats:
    """The square that `values` stands for. An empty row may be a host or just an empty row."""
    filled = _filled(values)
    rows, width = filled.shape
    size = size or (values.shape[1] if len(values) >= values.shape[1] > rows else 0)
    if size and width <= size and np.isnan(values[size:]).all():
        as_it_stands = _padded(values[:size, :size], size)
        complete = len(values) >= size or (rows == size - 1 and _is_lower_triangle(filled.T))
        if complete and (rows == size or _has_empty_diagonal(as_it_stands)):
            return as_it_stands
    if rows == width - 1 and _has_empty_diagonal(filled) and _is_lower_triangle(filled.T):
        return _padded(filled, width)
    if values.shape == (rows, rows) and rows > width > 1 and _last_host_never_replied(filled):
        return values
    if rows != width or not rows:
        raise _not_square(filled)
    # A triangle without its diagonal has a row and a column fewer than it has hosts.
    if size != rows and not _has_empty_diagonal(filled):
        for turn in (np.asarray, np.transpose):
            lower = turn(filled)
            if _is_lower_triangle(lower) and not _has_self_pings(lower):
                return turn(_padded(lower, rows + 1, top=1))
    return filled


def _last_host_never_replied(filled: Floats) -> bool:
    """Whether the row beyond the square is a host, whose column is empty, and no row of totals."""
    is_total = (filled[-1] >= np.fmax.reduce(filled[:-1])).all()
    return _has_empty_diagonal(filled) and not is_total


def _has_self_pings(triangle: Floats) -> bool:
    """Whether the whole diagonal is far below the rest. Neighbouring hosts are merely close."""
    rest = triangle[np.tri(len(triangle), k=-1, dtype=bool) & (triangle > 0)]
    return len(rest) > 1 and np.nanmax(triangle.diagonal()) < np.quantile(rest, 0.1) / 2


def _padded(values: Floats, size: int, top: int = 0) -> Floats:
    if values.shape == (size, size):
        return values
    square = np.full((size, size), np.nan)
    square[top : top + len(values), : values.shape[1]] = values
    return square


def _numeric_labels(values: Floats) -> str:
    rows, width = values.shape
    if min(rows, width) < 3:
        return "none"
    top, left = values[0], values[:, 0]
    if np.isnan(top[0]) and _are_ids(top[1:]) and _are_ids(left[1:]):
        return _labels_or_blank_diagonal(values)
    if rows == width + 1 and _are_ids(top) and _has_idle_diagonal(values[1:]):
        return "top"
    if width == rows + 1 and _are_ids(left) and _has_idle_diagonal(values[:, 1:]):
        return "left"
    return "none"


def _labels_or_blank_diagonal(values: Floats) -> str:
    """An empty corner, with whole numbers beside and below it, may start either."""
    top, left = values[0, 1:], values[1:, 0]
    consecutive = (np.diff(np.sort(top)) == 1).all() and top.min() <= 1
    if consecutive and len(top) > 2:
        return "both"
    if not is_square(values) or not np.isnan(values.diagonal()).all():
        return "both"
    if set(top) != set(left) or len(top) < 3:
        return "none"
    raise AmbiguousInputError(
        "The first row and column may be host labels or RTTs. Say whether the matrix has labels.",
        "labels",
        ("both", "none"),
    )


def _are_ids(values: Floats) -> bool:
    whole = np.isfinite(values).all() and (values >= 0).all() and not (values % 1).any()
    return bool(whole) and len(set(values)) == len(values)


def _ids(values: Floats) -> list[str]:
    return ["" if np.isnan(value) else f"{value:.15g}" for value in values]


def _not_square(values: Floats) -> InputError:
    rows, width = values.shape
    return InputError(
        f"The RTTs fill {rows:,} rows and {width:,} columns, which is not a square matrix. Check "
        "that the file is complete, or label both the rows and the columns with host names."
    )
