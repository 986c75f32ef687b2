"""Things in a clean network that deserve a second look. Nothing here changes a value."""

from collections import Counter

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.network.inspection import Note, counted, note
from netsuit.network.names import fold
from netsuit.network.network import Network
from netsuit.network.samples import Samples

# Longer than any path on Earth, a geostationary hop included.
SLOW_MS = 2000
_SLOWEST_HOSTS = 100
# Doubling buckets take about this many steps from 1 ms to the longest paths.
_HANDFUL, _PAIRS_PER_VALUE, _MOST = 10, 4, 0.8
# A flat LAN in whole µs has few values too, but they are close.
_COARSE_STEP = 1.05
_SAMPLED_PAIRS = 10_000


def warnings(network: Network, pairs: Floats) -> list[Note]:
    return [
        *_slow_pairs(network, pairs),
        *_ceiling(pairs),
        *_few_values(pairs),
        *_lookalikes(network.names),
        *_islands(network),
        *(
            _one_sided(network.samples, len(network) + len(network.silent))
            if network.samples
            else ()
        ),
    ]


def _one_sided(samples: Samples, size: int) -> list[Note]:
    sources, targets = np.zeros((2, size), dtype=bool)
    # A sample nearly always has one host that is on both sides.
    for step in 101, 1:
        sources[samples.source[::step]] = targets[samples.target[::step]] = True
        if (sources & targets).any():
            return []
    text = "No host is both a source and a target. Check that both sides use the same names."
    return [note(text, suspicious=True)]


def _slow_pairs(network: Network, pairs: Floats) -> list[Note]:
    count = np.count_nonzero(pairs > SLOW_MS)
    if not count:
        return []
    links, names = network.links, network.names
    blocks = map(links.rows, links.row_blocks())
    worst = np.concatenate([np.fmax.reduce(rows.rtt, axis=1) for rows in blocks])
    examples = (
        f"{names[host]} – {names[other]}: {worst[host]:,.0f} ms"
        for host in np.argsort(-worst, kind="stable")[:_SLOWEST_HOSTS]
        if worst[host] > SLOW_MS and host < (other := np.nanargmax(links.to(np.array([host]))))
    )
    text = f"Pairs slower than {SLOW_MS:,} ms, kept although they may be timeouts: {count:,}."
    return [note(text, examples, suspicious=True)]


def _ceiling(pairs: Floats) -> list[Note]:
    """Tools often write their timeout, or 9999, for a ping that got no reply."""
    highest = pairs.max()
    count = int(np.count_nonzero(pairs == highest))
    if count < 3 or count == len(pairs) or np.count_nonzero(pairs > highest / 1.5) > count:
        return []
    what = f"Pairs at exactly {highest:,.6g} ms, kept although that may stand for a timeout"
    return counted(what, count, suspicious=True)


def _few_values(pairs: Floats) -> list[Note]:
    """Most, as a quantile of buckets gives other values too where samples straddle an edge."""
    some = pairs[:: len(pairs) // _SAMPLED_PAIRS + 1].astype(np.float32)
    values, counts = np.unique_counts(some)
    commonest = np.argsort(-counts)[: min(_HANDFUL, len(some) // _PAIRS_PER_VALUE)]
    if len(some) < _HANDFUL or counts[commonest].sum() < _MOST * len(some):
        return []
    levels = np.sort(values[commonest][counts[commonest] > 1])
    if len(levels) > 1 and np.median(levels[1:] / levels[:-1]) < _COARSE_STEP:
        return []
    which = "the same RTT" if len(levels) == 1 else f"one of only {len(levels)} distinct RTTs"
    text = (
        f"Most pairs have {which}. If the values were rounded, or are quantiles of a histogram's "
        "buckets, the results describe those steps more than the network."
    )
    return [note(text, suspicious=True)]


def _lookalikes(names: tuple[str, ...]) -> list[Note]:
    folded = [fold(name) for name in names]
    counts = Counter(folded)
    alike = [name for key, name in sorted(zip(folded, names, strict=True)) if counts[key] > 1]
    return counted("Hosts whose names differ only in case or punctuation", alike, suspicious=True)


def _islands(network: Network) -> list[Note]:
    _, firsts = np.unique(network.links.components, return_index=True)
    founders = [network.names[host] for host in np.sort(firsts)]
    what = "Separate sets of hosts with no measurement between them"
    return counted(what, founders, suspicious=True) if len(founders) > 1 else []
