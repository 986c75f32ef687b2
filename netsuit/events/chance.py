"""How often directions stand out by chance, which limits what any one of them can tell."""

from dataclasses import dataclass
from math import log
from typing import NamedTuple

import numpy as np

from netsuit.events.memory import Memory
from netsuit.events.mesh import Mesh
from netsuit.network.arrays import Bools, Floats, Ints

# Evidence from which a direction is a mark: about three deviations.
MARK = 4
# Before there is a past, one direction in a hundred is taken to be a mark.
_PRIOR_MARKS, _PRIOR_SEEN = 0.5, 50
# What a direction's hosts say of it counts as so many marks. The less, the more directions differ.
_SHARED_MARKS = 0.2
# A host with more marks than this stands out by itself.
_SHARED_PARTNERS = 48
_MOVED = 1 / 4
_FADING, _FORGOTTEN = 0.99, 0.05


class Odds(NamedTuple):
    """`rates` are each host's share of marks, and `cap` how surprising one is in each direction.

    A pair's two directions often spike together, so together they count with this `twin_weight`.
    """

    rates: Floats
    cap: Floats
    twin_weight: float


@dataclass(eq=False)
class Chance:
    """Of the marks whose reverse was measured too, `twins` were marks both ways."""

    name: str
    marks: float = 3
    twins: float = 1
    # The greatest magnitude that no block has explained.
    largest: float = 0

    def odds(self, memory: Memory, mesh: Mesh, background: Bools) -> Odds:
        marks, seen = memory[f"{self.name}.marks"], memory[f"{self.name}.seen"]
        some, snapshots = np.flatnonzero(marks > _FORGOTTEN), float(seen.mean()) + 1
        total = float(marks[some].sum()) + np.count_nonzero(background) + _PRIOR_MARKS
        rate = total / (snapshots * len(mesh) + _PRIOR_SEEN)
        opposite = mesh.host_sums(None, np.flatnonzero(background))
        # Where very many of a host's directions moved either way, it has moved itself.
        opposite[opposite > _MOVED * mesh.degrees] = 0
        of_hosts = mesh.host_sums(marks[some], some) + opposite + _PRIOR_SEEN * rate
        of_hosts /= snapshots * mesh.degrees + _PRIOR_SEEN
        rates = np.clip(of_hosts, rate, 1).astype(np.float32)
        expected = mesh.larger_end(rates)
        cap = np.log((seen + _SHARED_MARKS / expected) / (marks + _SHARED_MARKS))
        return Odds(rates, cap, 1 / (1 + self.twins / self.marks))

    def learn(self, memory: Memory, mesh: Mesh, marked: Bools, counted: Bools) -> None:
        for name, latest in ("marks", marked & counted), ("seen", counted):
            column = memory[f"{self.name}.{name}"]
            column *= np.where(counted, np.float32(_FADING), np.float32(1))
            column += latest
        reverse = mesh.reverse[marked & counted]
        self.marks += int(np.count_nonzero(reverse >= 0))
        self.twins += int(np.count_nonzero(marked[reverse[reverse >= 0]]))


def suspicion(mesh: Mesh, evidence: Floats, odds: Odds) -> Floats:
    """Positive for the hosts from which a block is worth growing.

    Those have evidence as a whole, more marks than chance gives, or many in common with another.
    """
    if np.count_nonzero(evidence > 0) < 2:
        return np.zeros(mesh.hosts)
    charge = max(3, log(mesh.hosts))
    found = np.maximum(mesh.totals(np.minimum(evidence, odds.cap)) - charge, 0)
    if len(marked := np.flatnonzero(evidence > MARK)) < 2:
        return found
    marks = Mesh(mesh.hosts, mesh.keys[marked])
    found += np.maximum(_surprise(marks.degrees, mesh.degrees * odds.rates) - charge, 0)
    if np.count_nonzero(marks.degrees > 2) > 1:
        one, other, shared = marks.shared_partners(_SHARED_PARTNERS)
        expected = (
            2
            * np.minimum(mesh.degrees[one], mesh.degrees[other])
            * odds.rates[one]
            * odds.rates[other]
        )
        np.maximum.at(found, one, _surprise(shared, expected) - 2 * charge)
    return found


def _surprise(counts: Ints, expected: Floats) -> Floats:
    """Poisson's log-likelihood ratio, where they are above what is expected."""
    counts, expected = np.maximum(counts, expected + 1e-9), expected + 1e-9
    return (counts * np.log(counts / expected) - counts + expected) * (counts > expected + 1)
