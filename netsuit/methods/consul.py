"""The RTTs that Consul itself estimates from a dump of its coordinates."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from netsuit.methods.vivaldi import MS_PER_S, SerfCoordinates
from netsuit.network.arrays import Floats, Ints
from netsuit.network.consul import Coordinate, Node, Space


def consul_estimates(
    nodes: Sequence[Node], matches: Mapping[str, int], first: Ints, second: Ints
) -> Floats:
    """In ms for each pair of hosts, or NaN. `matches` gives the host of each node.

    Between hosts with several nodes, which are data centres, it is the median over their servers.
    """
    if len(set(matches.values())) == len(matches):
        return _between(nodes, matches, first, second)
    ones, others = np.triu_indices(len(matches), 1)
    by_server = _between(nodes, {name: row for row, name in enumerate(matches)}, ones, others)
    host_of = np.array(list(matches.values()))
    found = defaultdict(list)
    for one, other, estimate in zip(host_of[ones], host_of[others], by_server, strict=True):
        if not np.isnan(estimate):
            found[frozenset((one, other))].append(estimate)
    medians = {pair: np.median(estimates) for pair, estimates in found.items()}
    return np.array(
        [medians.get(frozenset(ends), np.nan) for ends in zip(first, second, strict=True)]
    )


def _between(nodes: Sequence[Node], row_of: Mapping[str, int], first: Ints, second: Ints) -> Floats:
    """What `consul rtt` says (`lib/rtt.go`). Of several areas, the fastest counts."""
    spaces: defaultdict[Space, dict[int, Coordinate]] = defaultdict(dict)
    segments: Counter[int] = Counter()
    for node in {(node.full_name, node.space): node for node in nodes}.values():
        if (row := row_of.get(node.full_name)) is not None:
            segments[row] += 1
            if node.coordinate and not node.fault:
                spaces[node.space][row] = node.coordinate
    estimates, ends = np.full(len(first), np.nan), np.array([first, second])
    for space, members in spaces.items():
        fields = ((one.vec, one.height, one.adjustment) for one in members.values())
        serf = SerfCoordinates(*(MS_PER_S * np.array(f) for f in zip(*fields, strict=True)))
        numbers = np.full(max(ends.max(initial=0), *members) + 1, -1)
        numbers[list(members)] = np.arange(len(members))
        pairs = numbers[ends]
        # Two nodes that are both in several segments are compared in the default one alone.
        elsewhere = np.array([bool(space.segment) and segments[row] > 1 for row in members])
        here = (pairs >= 0).all(axis=0) & ~elsewhere[pairs].all(axis=0)
        estimates[here] = np.fmin(estimates[here], serf.pairs(*pairs[:, here]))
    return estimates
