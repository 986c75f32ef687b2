"""The cleaned round-trip times that every analysis starts from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

MIN_HOSTS = 3
MAX_HOSTS = 10_000


@dataclass(frozen=True, eq=False)
class RttMatrix:
    """Hosts and the round-trip times between them.

    `rtt` is a symmetric float64 array in ms. It is positive where a pair was measured and NaN
    elsewhere, the diagonal included. Every host has a measurement. Treat it as read-only.
    `groups` gives each host's region or site ("" for none), or is empty.
    """

    names: tuple[str, ...]
    rtt: Floats
    groups: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.names)
