"""The interface that all methods share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from netsuit.network.arrays import Floats, Ints
from netsuit.numerics.models import Model

Fitted = TypeVar("Fitted", bound=Model, covariant=True)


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


@dataclass(frozen=True)
class Method(Generic[Fitted]):
    """`fit` takes RTTs with gaps, and may raise NotApplicableError.

    A method that `uses_landmarks` reads the landmarks' columns alone.
    """

    key: str
    label: str
    fit: Callable[[Floats, Settings], Fitted]
    uses_landmarks: bool = False
