"""Least-squares embedding under a Minkowski norm, whose p is a multiple of a half."""

from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList
from netsuit.numerics.descent import descend
from netsuit.numerics.models import HostIndex


@dataclass(frozen=True, eq=False)
class MinkowskiPoints:
    points: Floats
    p: float

    def pairs(self, first: Ints, second: Ints) -> Floats:
        powers = sum(np.abs(axis[first] - axis[second]) ** self.p for axis in self.points.T)
        return np.power(powers, 1 / self.p)

    def rows(self, hosts: HostIndex) -> Floats:
        everyone = np.arange(len(self.points))
        return self.pairs(everyone[hosts, None], everyone)


def fit_minkowski(links: LinkList, start: Floats, p: float) -> MinkowskiPoints:
    distances = MinkowskiPoints(start, p).pairs(links.first, links.second)
    scaled = start * (distances @ links.rtt) / ((distances @ distances) or 1)
    return MinkowskiPoints(descend(links, scaled, p=p).points, p)
