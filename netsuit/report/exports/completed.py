"""A network with its gaps estimated, and its two CSV forms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy import polars as pl

from netsuit.network.arrays import Floats, Ints, row_blocks
from netsuit.network.errors import InputError
from netsuit.network.estimates import Estimates, Intervals, Unbuilt
from netsuit.network.limits import MAX_MATRIX_HOSTS
from netsuit.network.links import Links
from netsuit.report.document.schema import rounded
from netsuit.report.document.words import count, number
from netsuit.report.exports import formats
from netsuit.report.exports.formats import summary_html

DIGITS = 4
CORNER = 6
PAIR_HEADINGS = ("source", "target", "rtt_ms", "kind", "low_ms", "high_ms")
KINDS = ("measured", "unknown", "estimated from location", "estimated")
PAIRS_AT_A_TIME = 500_000
TOO_MANY_PAIRS = (
    f"Above {MAX_MATRIX_HOSTS:,} hosts there are too many pairs to write out. List those that you "
    "need in a file of sources and targets, and pass it as --ask (in Python, ask=)."
)


@dataclass(frozen=True, eq=False, repr=False)
class Completed:
    """All times are in ms. `pairs_csv` lists the `asked` pairs, or else all that are known.

    `unbuilt` tells of the sites that have only a location, if there are any.
    """

    names: Sequence[str]
    links: Links
    estimates: Estimates
    asked: tuple[Ints, Ints] | None = None
    unbuilt: Unbuilt | None = None

    @property
    def measured(self) -> Floats:
        """NaN where a value is an estimate."""
        self._check_size()
        return self.links.matrix

    @cached_property
    def rtt(self) -> Floats:
        """Every pair, with measured values kept and a zero diagonal."""
        return np.vstack([self[rows] for rows in self._row_batches()])

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """The low and high ends of each estimate's 80% interval, and NaN elsewhere."""
        ends = np.full((2, *self.measured.shape), np.nan)
        for first, second in self._all_pairs():
            _, *found = self._answers(first, second, self.links.between(first, second))
            ends[:, first, second] = ends[:, second, first] = found
        return ends[0], ends[1]

    def counts(self) -> tuple[int, int]:
        """How many pairs were measured, and how many estimated."""
        known = sum(np.count_nonzero(self[rows] > 0) for rows in self._row_batches())
        return len(self.links), int(known) // 2 - len(self.links)

    def __getitem__(self, rows: slice) -> Floats:
        sources = np.arange(len(self.names))[rows]
        block = self.links.to(sources).T.copy()
        block[np.arange(len(sources)), sources] = 0
        gaps = offsets, targets = np.nonzero(np.isnan(block))
        block[gaps] = rounded(self.estimates(sources[offsets], targets).estimate, DIGITS)
        return block

    def __repr__(self) -> str:
        measured = count(len(self.links), "measured pair")
        return f"<Prediction for {count(len(self.names), 'host')}, with {measured}>"

    def _repr_html_(self) -> str:
        names = self.names[:CORNER]
        cells = np.zeros((len(names), len(names)), object)
        first, second = np.triu_indices(len(names), 1)
        measured = self.links.between(first, second)
        marks = np.where(np.isnan(measured), "≈", "")
        shown = np.char.add(marks, [number(v) for v in self._answers(first, second, measured)[0]])
        cells[first, second] = cells[second, first] = shown
        rows = [[name, *map(str, row)] for name, row in zip(names, cells, strict=True)]
        hint = "These are the first hosts, and ≈ marks an estimate. See .rtt and .interval."
        return summary_html(repr(self)[1:-1], [["RTT (ms)", *names], *rows], [hint])

    def matrix_csv(self) -> Iterator[str]:
        self._check_size()
        return formats.matrix_csv(self.names, self)

    def pairs_csv(self) -> Iterator[str]:
        """One line a pair, which says whether it is measured or estimated."""
        if self.asked is None:
            return self._lines(self._all_pairs())
        first, second = self.asked
        parts = row_blocks(max(len(first), 1), PAIRS_AT_A_TIME)
        return self._lines((first[part], second[part]) for part in parts)

    def _lines(self, batches: Iterator[tuple[Ints, Ints]]) -> Iterator[str]:
        yield formats.csv_text([PAIR_HEADINGS])
        names = pl.Series([formats.spreadsheet_text(name) for name in self.names])
        is_unbuilt = np.isin(np.arange(len(names)), self.unbuilt.sites if self.unbuilt else [])
        for first, second in batches:
            measured = self.links.between(first, second)
            rtt, low, high = self._answers(first, second, measured)
            by_location = is_unbuilt[first] | is_unbuilt[second]
            kinds = pl.Series(KINDS)[
                np.select([measured > 0, np.isnan(rtt), by_location], [0, 1, 2], 3)
            ]
            columns = names[first], names[second], rtt, kinds, low, high
            frame = pl.DataFrame(dict(zip(PAIR_HEADINGS, columns, strict=True)), nan_to_null=True)
            shown = frame.drop_nulls("rtt_ms") if self.asked is None else frame
            yield shown.write_csv(include_header=False, line_terminator="\r\n")

    def _answers(self, first: Ints, second: Ints, measured: Floats) -> Intervals:
        """The measured RTT, which has no interval, or else the estimate."""
        answers, gaps = np.full((3, len(first)), np.nan), np.isnan(measured)
        answers[0] = measured
        answers[:, gaps] = rounded(np.array(self.estimates(first[gaps], second[gaps])), DIGITS)
        return Intervals(*answers)

    def _all_pairs(self) -> Iterator[tuple[Ints, Ints]]:
        everyone = np.arange(len(self.names))

        def from_rows(rows: slice) -> tuple[Ints, Ints]:
            offsets, targets = np.nonzero(everyone[rows, None] < everyone)
            return offsets + rows.start, targets

        return map(from_rows, self._row_batches())

    def _row_batches(self) -> list[slice]:
        self._check_size()
        return formats.row_batches(len(self.names))

    def _check_size(self) -> None:
        if len(self.names) > MAX_MATRIX_HOSTS:
            raise InputError(TOO_MANY_PAIRS)
