"""A block of numbers with no words in it: a square, a triangle, or one with numbers as labels."""

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.network.inspection import note
from netsuit.readers.layouts import axes
from netsuit.readers.measurements import Measurements

LABELS = ("both", "top", "left", "none")


def read_bare_matrix(values: Floats, labels: str | None) -> Measurements:
    values = _without_margin(values)
    filled = _filled(values)
    labels = labels or _numeric_labels(filled)
    if labels == "none":
        return _unlabelled(values)
    if min(filled.shape) < 2:
        raise _not_square(filled)
    if labels == "both":
        found = axes.on_both_axes(filled[1:, 1:], _ids(filled[1:, 0]), _ids(filled[0, 1:]))
    elif labels == "top":
        found = with_names(filled[1:], _ids(filled[0]), "labelled on top")
    else:
        found = with_names(filled[:, 1:], _ids(filled[:, 0]), "labelled on the left")
    found.notes.append(note("The numbers at the edge of the matrix were read as host names."))
    found.offer("labels", LABELS, labels)
    return found


def with_names(values: Floats, names: list[str] | None, layout: str) -> Measurements:
    """With names on one axis at most, only the diagonal shows that rows match columns."""
    found = axes.on_one_axis(_squared(values, len(names or ())), names, layout)
    if not axes.has_idle_diagonal(found.samples.rtt):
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
        found.offer("labels", LABELS, "none")
    return found


def _without_margin(values: Floats) -> Floats:
    """Without the empty columns to the left of a square, as a spreadsheet may have."""
    if not np.isnan(values[:, 0]).all():
        return values
    filled = _filled(values)
    margin = filled.shape[1] - len(filled)
    is_margin = margin > 0 and np.isnan(filled[:, :margin]).all()
    return (
        filled[:, margin:] if is_margin and axes.has_empty_diagonal(filled[:, margin:]) else values
    )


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
        complete = len(values) >= size or (rows == size - 1 and axes.is_lower_triangle(filled.T))
        if complete and (rows == size or axes.has_empty_diagonal(as_it_stands)):
            return as_it_stands
    if rows == width - 1 and axes.has_empty_diagonal(filled) and axes.is_lower_triangle(filled.T):
        return _padded(filled, width)
    if values.shape == (rows, rows) and rows > width > 1 and _last_host_never_replied(filled):
        return values
    if rows != width or not rows:
        raise _not_square(filled)
    # A triangle without its diagonal has a row and a column fewer than it has hosts.
    if size != rows and not axes.has_empty_diagonal(filled):
        for turn in (np.asarray, np.transpose):
            lower = turn(filled)
            if axes.is_lower_triangle(lower) and not _has_self_pings(lower):
                return turn(_padded(lower, rows + 1, top=1))
    return filled


def _last_host_never_replied(filled: Floats) -> bool:
    """Whether the row beyond the square is a host, whose column is empty, and no row of totals."""
    is_total = (filled[-1] >= np.fmax.reduce(filled[:-1])).all()
    return axes.has_empty_diagonal(filled) and not is_total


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
    if rows == width + 1 and _are_ids(top) and axes.has_idle_diagonal(values[1:]):
        return "top"
    if width == rows + 1 and _are_ids(left) and axes.has_idle_diagonal(values[:, 1:]):
        return "left"
    return "none"


def _labels_or_blank_diagonal(values: Floats) -> str:
    """An empty corner, with whole numbers beside and below it, may start either."""
    top, left = values[0, 1:], values[1:, 0]
    consecutive = (np.diff(np.sort(top)) == 1).all() and top.min() <= 1
    if consecutive and len(top) > 2:
        return "both"
    if not axes.is_square(values) or not np.isnan(values.diagonal()).all():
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
