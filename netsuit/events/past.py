"""The latest snapshots, from which an event learns when it began and what came before."""

from dataclasses import dataclass

import numpy as np

from netsuit.events.arrays import Array
from netsuit.events.event import Moment
from netsuit.events.mesh import Block, Mesh, positions
from netsuit.events.signals import Signal
from netsuit.network.arrays import Floats, Ints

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

    def rebase(self, measure: str, keys: Ints, shifts: Floats | float) -> None:
        """The sound levels of these directions have moved by so much."""
        if measure in self.excess and len(keys):
            at = positions(self.mesh.keys, keys)
            self.excess[measure][at[at >= 0]] -= np.broadcast_to(shifts, at.shape)[at >= 0]
