"""What the watch knows of each direction."""

from dataclasses import dataclass, field

import numpy as np

from netsuit.events.arrays import Array, nothing
from netsuit.events.mesh import positions
from netsuit.network.arrays import Bools, Floats, Ints


@dataclass(eq=False)
class Memory:
    """A table with a row for each of the sorted `keys`. A cell is zero until it is set."""

    keys: Array = field(default_factory=nothing)
    columns: dict[str, Array] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Floats:
        if name not in self.columns:
            self.columns[name] = np.zeros(len(self.keys), np.float32)
        return self.columns[name]

    def add(self, keys: Ints) -> None:
        """They are sorted, and new."""
        at = self.keys.searchsorted(keys) + np.arange(len(keys))
        old = np.ones(len(self.keys) + len(keys), bool)
        old[at] = False
        rows = np.flatnonzero(old)

        def widened(column: np.ndarray) -> np.ndarray:
            wide = np.zeros(len(old), column.dtype)
            wide[rows] = column
            return wide

        self.keys = widened(self.keys)
        self.keys[at] = keys
        self.columns = {name: widened(column) for name, column in self.columns.items()}

    def find(self, keys: Ints) -> Ints:
        same = np.array_equal(keys, self.keys)
        return np.arange(len(keys)) if same else positions(self.keys, keys)

    def rows(self, wanted: Ints) -> Memory:
        return Memory(self.keys[wanted], {name: c[wanted] for name, c in self.columns.items()})

    def store(self, rows: Ints, part: Memory) -> None:
        for name, column in part.columns.items():
            self[name][rows] = column

    def forget(self, unwanted: Bools) -> None:
        if unwanted.any():
            kept = self.rows(np.flatnonzero(~unwanted))
            self.keys, self.columns = kept.keys, kept.columns
