"""Single pairs that changed with no block to explain them. Each needs a run of evidence."""

from math import log
from typing import NamedTuple

import numpy as np

from netsuit.events.blocks import Search
from netsuit.events.chance import Chance
from netsuit.events.memory import Memory
from netsuit.events.signals import VOTE
from netsuit.network.arrays import Bools, Floats, Ints

_MARGIN = 6
# So much evidence against it ends a change.
_DOUBT = 4
# A change needs no run if it is so many times the largest spike that the network has had.
_UNPRECEDENTED = 5


class Pairs(NamedTuple):
    """Directions, the largest change first, each with the snapshot `since` which it has held."""

    keys: Ints
    usual: Floats
    size: Floats
    since: Floats

    def only(self, wanted: Bools) -> Pairs:
        return Pairs._make(column[wanted] for column in self)


def observe(
    chance: Chance, memory: Memory, search: Search, rising: Bools, whole: Floats, now: int
) -> Ints:
    """The directions that have changed by themselves. Only those that are `rising` can begin to.

    Their size is the `whole` excess, which includes that of any block that they are in.
    """
    name, signal, mesh, odds = chance.name, search.signal, search.mesh, search.odds
    total, named = memory[f"{name}.run"], memory[f"{name}.named"]
    at = np.flatnonzero((rising & signal.exact) | (total > 0))
    magnitude = signal.magnitude()
    precedent = max(chance.largest, -np.fmin.reduce(magnitude, initial=0))
    if len(at):
        size, since, usual = (memory[f"{name}.{column}"] for column in ("size", "since", "usual"))
        # What is far larger than the run so far is a change of its own.
        excess = whole[at]
        fresh = (total[at] == 0) | ((named[at] == 0) & (excess > 2.5 * size[at]))
        evidence = signal.alone(at)
        known = np.flatnonzero(~fresh)
        evidence[known] = signal.alone(at[known], size[at[known]])
        size[at] = np.where(fresh, excess, np.fmax((size[at] + 2 * excess) / 3, size[at] / 2))
        since[at[fresh]], usual[at[fresh]] = now, signal.usual[at[fresh]]

        enough = log(len(mesh)) + _MARGIN
        summed = np.clip(total[at] + np.minimum(evidence, odds.cap[at]), 0, enough)
        summed[(evidence >= enough) & (magnitude[at] > _UNPRECEDENTED * precedent)] = enough
        total[at] = np.where(evidence <= -VOTE, 0, summed)
        reverse = mesh.reverse[at]
        both = (total[at] + np.where(reverse < 0, 0, total[reverse])) * odds.twin_weight
        passes = (np.maximum(total[at], both) >= enough - 1e-3) & (evidence > 0)
        named[at] = passes | ((named[at] > 0) & (total[at] > enough - _DOUBT))
        total[at[passes]] = enough
    chance.largest = float(np.fmax.reduce(magnitude, initial=precedent))
    return at[named[at] > 0]


def listed(name: str, memory: Memory) -> Pairs:
    at = np.flatnonzero(memory[f"{name}.named"])
    if not len(at):
        return Pairs(at, *np.empty((3, 0)))
    at = at[np.argsort(-memory[f"{name}.size"][at], kind="stable")]
    return Pairs(memory.keys[at], *(memory[f"{name}.{c}"][at] for c in ("usual", "size", "since")))


def release(name: str, memory: Memory, at: Ints) -> None:
    for column in "run", "named", "mean":
        memory[f"{name}.{column}"][at] = 0
