"""The RTTs that Consul itself estimates from a dump of its coordinates."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from netsuit.methods.vivaldi import MS_PER_S, SerfCoordinates
from netsuit.network.arrays import Floats, row_blocks
from netsuit.network.consul import Coordinate, Node, Space
from netsuit.numerics.models import Dense


def consul_estimate(nodes: Sequence[Node], matches: Mapping[str, int], hosts: int) -> Dense:
    """In ms, and NaN where Consul has no answer. `matches` gives the host of each node.

    Between hosts with several nodes, which are data centres, it is the median over their servers.
    """
    if len(set(matches.values())) == len(matches):
        return Dense(_between(nodes, matches, hosts))
    by_server = _between(nodes, {name: row for row, name in enumerate(matches)}, len(matches))
    host_of = np.array(list(matches.values()))
    values = np.full((hosts, hosts), np.nan, np.float32)
    for one, other in combinations(np.unique(host_of), 2):
        estimates = by_server[np.ix_(host_of == one, host_of == other)]
        if len(known := estimates[~np.isnan(estimates)]):
            values[one, other] = values[other, one] = np.median(known)
    return Dense(values)


def _between(nodes: Sequence[Node], row_of: Mapping[str, int], size: int) -> Floats:
    """What `consul rtt` says (`lib/rtt.go`). Of several areas, the fastest counts."""
    spaces: defaultdict[Space, dict[int, Coordinate]] = defaultdict(dict)
    segments: Counter[int] = Counter()
    for node in {(node.full_name, node.space): node for node in nodes}.values():
        if (row := row_of.get(node.full_name)) is not None:
            segments[row] += 1
            if node.coordinate and not node.fault:
                spaces[node.space][row] = node.coordinate
    values = np.full((size, size), np.nan, np.float32)
    for space, members in spaces.items():
        rows = np.array(list(members))
        fields = ((one.vec, one.height, one.adjustment) for one in members.values())
        serf = SerfCoordinates(*(MS_PER_S * np.array(f) for f in zip(*fields, strict=True)))
        # Two nodes that are both in several segments are compared in the default one alone.
        elsewhere = np.array([bool(space.segment) and segments[row] > 1 for row in members])
        for block in row_blocks(len(rows)):
            cells = np.ix_(rows[block], rows)
            estimates = np.where(elsewhere[block, None] & elsewhere, np.nan, serf.rows(block))
            values[cells] = np.fmin(values[cells], estimates)
    return values
