"""The localised adjustment term (LAT): one number a host, added to any estimate."""

from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links, Rows
from netsuit.numerics.models import HostIndex, Model, estimates_of
from netsuit.numerics.parallel import kernel, per_host


@dataclass(frozen=True, eq=False)
class Adjusted:
    """plain + both hosts' terms, or the plain estimate where that sum is not positive."""

    plain: Model
    terms: Floats

    def pairs(self, first: Ints, second: Ints) -> Floats:
        plain = self.plain.pairs(first, second)
        adjusted = plain + (self.terms[first] + self.terms[second])
        return np.where(adjusted > 0, adjusted, plain)

    def rows(self, hosts: HostIndex) -> Floats:
        estimated = self.plain.rows(hosts)
        _adjust(estimated, self.terms[hosts], self.terms)
        return estimated


@kernel
def _adjust(estimated: Floats, row_terms: Floats, terms: Floats) -> None:
    for row in range(len(estimated)):
        for column in range(len(terms)):
            adjusted = estimated[row, column] + (row_terms[row] + terms[column])
            estimated[row, column] = adjusted if adjusted > 0 else estimated[row, column]


def with_lat(links: Links, plain: Model) -> Adjusted:
    """Equation 2 of the suitability paper, whose mean includes the host itself with no error."""
    sums, counts = per_host(lambda rows: _residuals(rows.rtt, estimates_of(rows, plain)), links).T
    return Adjusted(plain, sums / (2 * (counts + 1)))


def with_sampled_lat(sample: Rows, plain: Model) -> Adjusted:
    """Equation 3: from a `sample` of each host's links alone."""
    sums, counts = _residuals(sample.rtt, estimates_of(sample, plain)).T
    return Adjusted(plain, sums / (2 * np.maximum(counts, 1)))


@kernel
def _residuals(measured: Floats, estimated: Floats) -> Floats:
    sums_and_counts = np.empty((len(measured), 2))
    for row in range(len(measured)):
        total = count = 0.0
        for column in range(measured.shape[1]):
            residual = measured[row, column] - estimated[row, column]
            total += 0.0 if np.isnan(residual) else residual
            count += 0.0 if np.isnan(residual) else 1.0
        sums_and_counts[row, 0], sums_and_counts[row, 1] = total, count
    return sums_and_counts
