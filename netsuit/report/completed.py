"""A matrix with its gaps estimated, and its two CSV forms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.report import exports
from netsuit.report.document import rounded

DIGITS = 4
PAIR_HEADINGS = ("source", "target", "rtt_ms", "kind", "low_ms", "high_ms")


@dataclass(frozen=True, eq=False)
class Completed:
    """`measured` is NaN where a value is an estimate. All times are in ms."""

    names: Sequence[str]
    measured: Floats
    _arrays: Mapping[str, np.ndarray]

    @cached_property
    def rtt(self) -> Floats:
        """Every pair, with measured values kept and a zero diagonal."""
        return self[:]

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """The low and high ends of each estimate's 80% interval, and NaN elsewhere."""
        return self._interval(slice(None))

    def counts(self) -> tuple[int, int]:
        """How many pairs were measured, and how many estimated."""
        estimates = self._arrays.get("estimates", np.zeros(0))
        return int((self.measured > 0).sum()) // 2, int((estimates >= 0).sum()) // 2

    def __getitem__(self, rows: slice) -> Floats:
        block = np.array(self.measured[rows])
        gaps = np.isnan(block)
        if "estimates" in self._arrays:
            block[gaps] = rounded(self._arrays["estimates"][rows][gaps], DIGITS)
        np.fill_diagonal(block[:, rows], 0)
        return block

    def _interval(self, rows: slice) -> tuple[Floats, Floats]:
        if "estimates" not in self._arrays:
            return self.measured[rows] * np.nan, self.measured[rows] * np.nan
        estimates, below, above = (self._arrays[k][rows] for k in ("estimates", "below", "above"))
        return rounded(estimates / below, DIGITS), rounded(estimates * above, DIGITS)

    def matrix_csv(self) -> Iterator[str]:
        return exports.matrix_csv(self.names, self)

    def pairs_csv(self) -> Iterator[str]:
        """One line a pair, which says whether it is measured or estimated."""
        import polars as pl

        yield exports.csv_text([PAIR_HEADINGS])
        names = pl.Series([exports.spreadsheet_text(name) for name in self.names])
        for rows in exports.row_batches(len(names)):
            values = self[rows]
            pairs = offsets, targets = np.nonzero(np.triu(values > 0, rows.start + 1))
            is_estimate = np.isnan(self.measured[rows][pairs])
            kinds = pl.Series(["measured", "estimated"])[is_estimate.astype(int)]
            low, high = (end[pairs] for end in self._interval(rows))
            columns = names[offsets + rows.start], names[targets], values[pairs], kinds, low, high
            frame = pl.DataFrame(dict(zip(PAIR_HEADINGS, columns, strict=True)), nan_to_null=True)
            yield frame.write_csv(include_header=False, line_terminator="\r\n")
