"""IDES (Mao and Saul, 2004): the landmarks' matrix in factors, then each host by regression."""

from dataclasses import dataclass

import numpy as np

from netsuit.methods.factors import RANK, Factors
from netsuit.methods.landmarks import landmark_view, trust_in
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links
from netsuit.numerics.models import HostIndex
from netsuit.numerics.spectrum import SINGLE_NOISE, leading_eigenpairs


@dataclass(frozen=True, eq=False)
class Ides:
    """Where the product of the factors is not positive, the shortest known RTT stands in."""

    factors: Factors
    shortest: float

    def pairs(self, first: Ints, second: Ints) -> Floats:
        return self._positive(self.factors.pairs(first, second))

    def rows(self, hosts: HostIndex) -> Floats:
        return self._positive(self.factors.rows(hosts))

    def _positive(self, products: Floats) -> Floats:
        return np.where(products <= 0, self.shortest, products)


def fit(links: Links, settings: Settings) -> Ides:
    landmarks = settings.landmarks.hosts
    measured, filled, placed = landmark_view(links, landmarks)
    # The singular vectors of a symmetric matrix are its eigenvectors.
    values, axes = leading_eigenpairs(filled[landmarks], RANK, "magnitude")
    kept = np.abs(values) > SINGLE_NOISE * abs(values[0])
    values, axes, trust = values[kept], axes[:, kept], trust_in(measured)
    trust[landmarks] = 1
    normal = np.tensordot(trust, axes[:, :, None] * axes[:, None], 1)
    outgoing = np.linalg.solve(normal, ((trust * filled) @ axes)[..., None])[..., 0]
    outgoing[~placed] = np.nan
    return Ides(Factors(outgoing, outgoing / values), float(np.nanmin(measured)))


METHOD = Method("ides", "IDES", fit, uses_landmarks=True)
