"""Seeded samples of hosts and of their measured partners."""

import math
from itertools import pairwise

import numpy as np

from netsuit.network.arrays import Ints, pair_ends
from netsuit.network.limits import MIN_HOSTS
from netsuit.network.links import Links, Rows

MAX_SAMPLED_HOSTS = 2000
# A host with this many times the usual links is a landmark or a server, which every sample needs.
HUB_RATIO, MAX_HUBS = 10, 500


def sample_partners(links: Links, count: int, rng: np.random.Generator) -> Rows:
    """For each host, `count` of its links in random order. A host with fewer gets them all."""
    count = min(count, int(links.degrees.max()))
    rtt, targets = np.full((links.hosts, count), np.nan), np.zeros((links.hosts, count), np.intp)
    for rows in map(links.rows, links.row_blocks()):
        keys = rng.random(rows.rtt.shape, dtype=np.float32) + np.isnan(rows.rtt)
        width = min(count, keys.shape[1])
        lowest = keys.argpartition(width - 1)[:, :width]
        each = np.arange(len(keys))[:, None]
        cells = each, lowest[each, keys[each, lowest].argsort()]
        rtt[rows.hosts, :width] = rows.rtt[cells]
        targets[rows.hosts, :width] = cells[1] if rows.targets is None else rows.targets[cells]
    return Rows(slice(0, links.hosts), rtt, targets)


def sample_hosts(hosts: int, most: int, rng: np.random.Generator) -> Ints:
    """All hosts, or `most` random ones, in order."""
    return np.sort(rng.choice(hosts, min(hosts, most), replace=False))


def sample_network(links: Links, pairs: int, rng: np.random.Generator, partners: int = 0) -> Ints:
    """Random hosts with about `pairs` links among them, each of which is in one.

    The sample grows until its typical host keeps `partners` links, or nearly all that it had.
    """
    usual = np.median(links.degrees)
    hubs = np.argsort(-links.degrees, kind="stable")[:MAX_HUBS]
    hubs = hubs[links.degrees[hubs] > HUB_RATIO * usual]
    size = min(MAX_SAMPLED_HOSTS, round(links.hosts * math.sqrt(pairs / len(links))))
    while len(hosts := np.union1d(sample_hosts(links.hosts, size, rng), hubs)) < links.hosts:
        degrees = links.among(hosts).degrees
        if np.median(degrees) >= min(partners, 0.9 * usual) and np.sum(degrees > 0) >= MIN_HOSTS:
            return hosts[degrees > 0]
        size *= 2
    return hosts


def sample_gaps(links: Links, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Up to `count` distinct unmeasured pairs, as their lower and their higher hosts."""
    hosts = links.hosts
    pairs = hosts * (hosts - 1) // 2
    share = 1 - len(links) / pairs
    # Draw enough of all pairs to meet that many gaps, a million at a time.
    drawn = pairs if share * pairs <= count else min(pairs, round(count / share))
    edges, found = np.linspace(0, pairs, drawn // 10**6 + 2).astype(int), []
    for start, stop in pairwise(edges):
        size = (stop - start) * drawn // pairs
        positions = start + np.sort(rng.choice(stop - start, size, replace=False))
        ends = np.array(pair_ends(positions, hosts))
        found.append(ends[:, np.isnan(links.between(*ends))])
    first, second = np.hstack(found)
    return first, second
