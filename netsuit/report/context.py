"""What an analysis is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.network.consul import Node
from netsuit.network.network import Network
from netsuit.network.options import Options
from netsuit.report.document import Section

Progress = Callable[[float, str], None]


@dataclass(frozen=True, eq=False)
class Context:
    """`arrays` holds what the analyses that this one needs have left."""

    network: Network
    options: Options
    arrays: Mapping[str, np.ndarray]
    progress: Progress
    consul: tuple[Node, ...] = ()

    @property
    def rtt(self) -> Floats:
        return self.network.rtt

    @property
    def hosts(self) -> int:
        return len(self.network)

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
