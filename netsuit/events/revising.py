"""How the block of an open event changes, as parts of it are mended or join it."""

from dataclasses import replace

import numpy as np

from netsuit.events.blocks import MARGIN, Search
from netsuit.events.mesh import OPPOSITE, Block, Direction
from netsuit.events.signals import VOTE
from netsuit.network.arrays import Floats, Ints

_WAYS: tuple[Direction, Direction] = "outbound", "inbound"
# Changes within this ratio of each other may have one cause.
ALIKE = 2


def redirected(search: Search, block: Block, size: float) -> Block:
    """If one of its ways has clearly been mended, or has clearly joined the other."""
    mesh, signal = search.mesh, search.signal
    if not mesh.directed or block.cause == "network" or block.is_region:
        return block
    votes, levels = {}, {}
    for way in _WAYS:
        at = mesh.within(replace(block, direction=way))
        votes[way], levels[way] = (
            float(signal.votes(at, size).sum()),
            signal.level(signal.excess[at]),
        )
    less, more = sorted(_WAYS, key=votes.__getitem__)
    if votes[less] > MARGIN and max(levels.values()) < ALIKE * min(levels.values()):
        return replace(block, direction="both")
    is_mended = votes[less] < -MARGIN and votes[more] > MARGIN and levels[less] < size / 4
    return replace(block, direction=more) if is_mended and block.direction == "both" else block


def pruned(search: Search, block: Block, at: Ints, votes: Floats) -> Block:
    """Without the hosts that the `votes` of its directions say are mended."""
    if len(block.hosts) + len(block.others) < 2:
        return block
    sums, counts = search.mesh.host_sums(votes, at), search.mesh.host_sums(None, at)
    stays = (sums > -VOTE) | (sums > -counts)
    hosts, others = (side[stays[side]] for side in (block.hosts, block.others))
    is_left = len(hosts) and (len(others) or block.cause == "host")
    return replace(block, hosts=hosts, others=others) if is_left else block


def extended(search: Search, route: Block, size: float) -> Block:
    """With the hosts that have joined it, of which no other event accounts for the change."""
    hosts = np.union1d(route.hosts, _recruits(search, route.flipped, size))
    others = np.union1d(route.others, _recruits(search, route, size))
    if len(hosts) + len(others) == len(route.hosts) + len(route.others):
        return route
    return search.classified(hosts, others, route.direction)


def _recruits(search: Search, route: Block, size: float) -> Ints:
    """Further `others`: they changed as much towards its `hosts`, and not towards everyone."""
    mesh, signal, near = search.mesh, search.signal, search.mesh.mask(route.hosts)

    def fits(host: int) -> bool:
        at, partners = mesh.of(np.array([host]), OPPOSITE[route.direction])
        level = signal.level(signal.excess[at[near[partners]]])
        elsewhere = search.votes(at[~near[partners]], size).sum()
        return bool(size / ALIKE < level < ALIKE * size and elsewhere <= 0)

    votes = search.towards(route.hosts, route.direction, size)[0]
    votes[route.hosts] = votes[route.others] = 0
    return np.array([*filter(fits, np.flatnonzero(votes > 1.5 * VOTE).tolist())], int)


def united(search: Search, old: Block, new: Block) -> Block | None:
    """The route of which two are parts, if they fill it."""
    for part in new, new.flipped:
        hosts, others = np.union1d(old.hosts, part.hosts), np.union1d(old.others, part.others)
        cells = sum(len(each.hosts) * len(each.others) for each in (old, part))
        if part.direction == old.direction and len(hosts) * len(others) <= 2 * cells:
            whole = search.classified(hosts, others, old.direction)
            filled = np.union1d(search.mesh.within(old), search.mesh.within(part))
            if len(filled) >= 0.8 * len(search.mesh.within(whole)):
                return whole
    return None
