"""The latest snapshots, from which an event learns when it began and what came before."""

from dataclasses import dataclass

import numpy as np

from netsuit.events.arrays import Array
from netsuit.events.event import Moment
from netsuit.events.mesh import Block, Mesh
from netsuit.events.signals import Signal

REMEMBERED = 10


@dataclass(frozen=True, eq=False)
class Past:
    """For each measure, the `excess` of its signal and what was `common`, before any event."""

    moment: Moment
    mesh: Mesh
    excess: dict[str, Array]
    common: dict[str, float]

    def level(self, block: Block, measure: str, signal: Signal) -> float:
        """How far the block lay above its sound level, or NaN."""
        if measure not in self.excess:
            return np.nan
        level = signal.level(self.excess[measure][self.mesh.within(block)])
        return level + self.common[measure] * (block.cause == "network")

    def lower(self, block: Block, measure: str, size: float) -> None:
        """The block's sound level has risen by so much."""
        if measure in self.excess and block.cause != "pairs":
            self.excess[measure][self.mesh.within(block)] -= size
