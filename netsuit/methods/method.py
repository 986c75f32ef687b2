"""The interface that all methods share."""

from collections.abc import Callable
from dataclasses import dataclass

from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.numerics.models import Model


@dataclass(frozen=True, eq=False)
class Landmarks:
    """`weights`, if given, is how many hosts each landmark stands for."""

    hosts: Ints
    weights: Floats | None = None


@dataclass(frozen=True, eq=False)
class Settings:
    """Each method takes from these what it needs."""

    dimension: int
    landmarks: Landmarks
    seed: int
    intervals: bool = False


@dataclass(frozen=True)
class Method[Fitted: Model]:
    """`fit` may raise NotApplicableError.

    A method that `uses_landmarks` reads the landmarks' links alone. One that `needs_matrix` takes
    time and memory for every pair of hosts, measured or not.
    """

    key: str
    label: str
    fit: Callable[[Links, Settings], Fitted]
    uses_landmarks: bool = False
    needs_matrix: bool = False

    def fit_unless_quadratic(self, links: Links, settings: Settings) -> Fitted:
        if self.needs_matrix and not links.suits_matrix:
            raise NotApplicableError(
                "too few pairs of so many hosts were measured to fill a matrix"
            )
        return self.fit(links, settings)
