"""Which pairs to probe, and from which end. Both ends learn a result, so one probe will do."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from netsuit.network.arrays import Bools, Floats, Ints, pair_keys
from netsuit.network.links import Links
from netsuit.numerics.models import HasIntervals
from netsuit.numerics.sampling import sample_gaps, sample_hosts

# A host's nearest neighbour is looked for among so many hosts whose RTTs to some others are alike.
LOOK_ALIKES, REFERENCES, _AXES = 48, 16, 6
# The low end of an interval in scales of a logistic distribution. It would be 2.2, but pairs that
# turn out to be near lie far below it.
_LOW_END = 1.6


class Probes(NamedTuple):
    source: Ints
    target: Ints


def shared_out(first: Ints, second: Ints, senders: Bools, most: int) -> Probes:
    """These pairs in their order, each from the sender with fewer so far, up to `most` a host."""
    counts, probes = np.where(senders, 0, most).tolist(), []
    for one, other in zip(first.tolist(), second.tolist(), strict=True):
        source, target = (one, other) if counts[one] <= counts[other] else (other, one)
        if counts[source] < most:
            counts[source] += 1
            probes.append((source, target))
    return Probes(*np.array(probes, int).reshape(-1, 2).T)


def balanced(hosts: int, most: int, rng: np.random.Generator) -> Probes:
    """Every host is the source of `most` probes, and the target of as many.

    The hosts stand in a ring in random order, and all probe at the same distances along it. Pairs
    are probed both ways only once all have been one way.
    """
    half = (hosts - 1) // 2
    # Neighbours in the ring come first, which joins all hosts.
    onward = np.r_[1, 2 + rng.permutation(max(0, half - 1))][:half]
    distances = np.r_[onward, np.arange(half + 1, hosts)][:most]
    ring = rng.permutation(hosts)
    ahead = (ring.argsort()[:, None] + distances) % hosts
    return Probes(np.arange(hosts).repeat(len(distances)), ring[ahead].ravel())


def for_nearest(
    links: Links,
    model: HasIntervals,
    senders: Bools,
    most: int,
    rng: np.random.Generator,
    allowed: Callable[[Ints, Ints], Bools] | None = None,
) -> Probes:
    """The unmeasured pairs that are expected to shorten their hosts' fastest RTTs by most."""
    first, second = _candidates(links, model, rng)
    if allowed:
        first, second = first[wanted := allowed(first, second)], second[wanted]
    estimate, low, _ = model.intervals(first, second)
    scale, fastest = np.maximum(np.log(estimate / low) / _LOW_END, 1e-3), fastest_rtts(links)
    fastest = np.minimum(fastest[[first, second]], 10 * estimate)
    gain = fastest * scale * np.logaddexp(0, np.log(fastest / estimate) / scale)
    order = np.argsort(-gain.sum(axis=0), kind="stable")
    return shared_out(first[order], second[order], senders, most)


def fastest_rtts(links: Links) -> Floats:
    """Of each host, or infinity."""
    blocks = map(links.rows, links.row_blocks())
    return np.concatenate([np.fmin.reduce(rows.rtt, axis=1, initial=np.inf) for rows in blocks])


def _candidates(links: Links, model: HasIntervals, rng: np.random.Generator) -> tuple[Ints, Ints]:
    hosts, everyone = links.hosts, np.arange(links.hosts)
    if hosts * (hosts - 1) // 2 - len(links) <= (few := LOOK_ALIKES * hosts // 2):
        return sample_gaps(links, few, rng)
    references = sample_hosts(hosts, REFERENCES, rng)
    first, second = everyone.repeat(len(references)), np.tile(references, hosts)
    rtt, apart = np.zeros(len(first)), first != second
    rtt[apart] = model.intervals(first[apart], second[apart]).estimate
    # A host's mean is mostly its access link, which says nothing of where it lies.
    rtt = rtt.reshape(hosts, -1)
    places = rtt - rtt.mean(axis=1, keepdims=True)
    places -= places.mean(axis=0)
    places = places @ np.linalg.eigh(places.T @ places).eigenvectors[:, -_AXES:]
    _, alike = KDTree(places).query(places, min(hosts, LOOK_ALIKES + 1))
    first, second = np.divmod(np.unique(pair_keys(everyone[:, None], alike, hosts)), hosts)
    is_gap = (first != second) & np.isnan(links.between(first, second))
    return first[is_gap], second[is_gap]
