"""What an analysis is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from netsuit.network.consul import Node
from netsuit.network.matrix import Floats, RttMatrix
from netsuit.network.options import Options
from netsuit.report.document import Section

Progress = Callable[[float, str], None]


@dataclass(frozen=True, eq=False)
class Context:
    """`arrays` holds what the analyses that this one needs have left."""

    matrix: RttMatrix
    options: Options
    arrays: Mapping[str, np.ndarray]
    progress: Progress
    consul: tuple[Node, ...] = ()

    @property
    def rtt(self) -> Floats:
        return self.matrix.rtt

    @property
    def hosts(self) -> int:
        return len(self.matrix)

    @property
    def dimension(self) -> int:
        return self.options.dimension_for(self.hosts)

    def rng(self, purpose: str) -> np.random.Generator:
        """Each purpose has its own stream, so that one draw never shifts another."""
        return np.random.default_rng([self.options.seed, *purpose.encode()])


@dataclass(frozen=True, eq=False)
class Result:
    """`arrays` serve later analyses, zooms and lookups. Their names are unique across analyses."""

    section: Section
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
