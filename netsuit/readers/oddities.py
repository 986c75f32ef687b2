"""Things in a clean matrix that deserve a second look. Nothing here changes a value."""

import numpy as np

from netsuit.findings import Note
from netsuit.matrix import Floats, RttMatrix
from netsuit.readers.notes import counted, note

# Longer than any path on Earth, a geostationary hop included.
SLOW_MS = 2000


def oddities(matrix: RttMatrix, pairs: Floats) -> list[Note]:
    return _slow_pairs(matrix, pairs) + _ceiling(pairs) + _islands(matrix, len(pairs))


def _slow_pairs(matrix: RttMatrix, pairs: Floats) -> list[Note]:
    count = np.count_nonzero(pairs > SLOW_MS)
    if not count:
        return []
    worst = np.nanmax(matrix.rtt, axis=1)
    examples = (
        f"{matrix.names[host]} – {matrix.names[other]}: {worst[host]:,.0f} ms"
        for host in np.argsort(-worst, kind="stable")
        if worst[host] > SLOW_MS and host < (other := np.nanargmax(matrix.rtt[host]))
    )
    text = f"Pairs slower than {SLOW_MS:,} ms, kept although they may be timeouts: {count:,}."
    return [note(text, examples, suspicious=True)]


def _ceiling(pairs: Floats) -> list[Note]:
    """Tools often write their timeout, or 9999, for a ping that got no reply."""
    highest = pairs.max()
    count = int(np.count_nonzero(pairs == highest))
    if (
        count < 3
        or highest < 1.5 * pairs.max(where=pairs < highest, initial=0)
        or count == len(pairs)
    ):
        return []
    what = f"Pairs at exactly {highest:,.6g} ms, far above all others, kept although they may be timeouts"
    return counted(what, count, suspicious=True)


def _islands(matrix: RttMatrix, pair_count: int) -> list[Note]:
    size = len(matrix)
    if pair_count > (size - 1) * (size - 2) // 2:
        return []
    unseen = np.ones(size, dtype=bool)
    founders = []
    while unseen.any():
        frontier = [int(unseen.argmax())]
        founders.append(matrix.names[frontier[0]])
        unseen[frontier] = False
        while frontier:
            reached = np.flatnonzero(unseen & (matrix.rtt[frontier.pop()] > 0))
            unseen[reached] = False
            frontier += reached.tolist()
    what = "Separate sets of hosts with no measurement between them"
    return counted(what, founders, suspicious=True) if len(founders) > 1 else []
