"""Least-squares embedding under a Minkowski norm, for any p above zero."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList
from netsuit.numerics.models import Hosts

# Rounds off the corner at zero that norms with p ≤ 1 have, in units of the typical RTT.
SMOOTHING = 1e-3
MAX_STEPS = 150


@dataclass(frozen=True, eq=False)
class MinkowskiPoints:
    points: Floats
    p: float

    def pairs(self, first: Ints, second: Ints) -> Floats:
        powers = sum(np.abs(axis[first] - axis[second]) ** self.p for axis in self.points.T)
        return np.power(powers, 1 / self.p)

    def rows(self, hosts: Hosts) -> Floats:
        everyone = np.arange(len(self.points))
        return self.pairs(everyone[hosts, None], everyone)


def fit_minkowski(links: LinkList, start: Floats, p: float) -> MinkowskiPoints:
    unit = np.sqrt(np.mean(links.rtt**2))
    targets, pairs = (links.rtt / unit).astype(np.float32), np.arange(len(links))
    ends = np.tile(pairs, 2), np.concatenate([links.first, links.second])
    signs = np.repeat(np.array([1, -1], np.float32), len(pairs))
    differences = csr_array((signs, ends), shape=(len(pairs), links.hosts))

    def measure(variables: Floats) -> tuple[Floats, Floats]:
        """Each pair's distance, and its gradient in the pair's offset."""
        offsets = (differences @ variables.reshape(start.shape).astype(np.float32)).T.copy()
        squares = offsets**2 + SMOOTHING**2
        powers = np.exp(np.log(squares) * (p / 2))
        sums = powers.sum(axis=0)
        distances = sums ** (1 / p)
        return distances, powers * offsets / squares * (distances / sums)

    def objective(variables: Floats) -> tuple[float, Floats]:
        distances, slopes = measure(variables)
        errors = distances - targets
        gradient = differences.T @ (2 * slopes * errors).T
        return float(np.square(errors, dtype=float).sum()), gradient.ravel().astype(float)

    distances, _ = measure(start / unit)
    scaled = start.ravel() / unit * (distances @ targets) / (distances @ distances)
    result = minimize(
        objective, scaled, jac=True, method="L-BFGS-B", options={"maxiter": MAX_STEPS, "ftol": 1e-5}
    )
    return MinkowskiPoints(result.x.reshape(start.shape) * unit, p)
