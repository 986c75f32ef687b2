"""The RTTs that Consul itself estimates from a dump of its coordinates."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netsuit.methods.vivaldi import MS_PER_S, SerfCoordinates
from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.consul import Coordinate, Node, Space
from netsuit.numerics.models import Dense, HostIndex, Model


class _Pool(NamedTuple):
    """The members of one space. `numbers` has each host's number in `model`, or -1.

    Two members that both belong `elsewhere` too are compared in the default segment alone.
    """

    model: Model
    numbers: Ints
    elsewhere: Bools


@dataclass(frozen=True, eq=False)
class DumpModel:
    """What `consul rtt` says (`lib/rtt.go`). Of several areas, the fastest counts."""

    hosts: int
    pools: list[_Pool]

    def pairs(self, first: Ints, second: Ints) -> Floats:
        estimates, ends = np.full(len(first), np.nan), np.array([first, second])
        for model, numbers, elsewhere in self.pools:
            pairs = numbers[ends]
            here = (pairs >= 0).all(axis=0) & ~elsewhere[pairs].all(axis=0)
            estimates[here] = np.fmin(estimates[here], model.pairs(*pairs[:, here]))
        return estimates

    def rows(self, hosts: HostIndex) -> Floats:
        everyone = np.arange(self.hosts)
        first, second = np.meshgrid(everyone[hosts], everyone, indexing="ij")
        return self.pairs(first.ravel(), second.ravel()).reshape(first.shape)


def dump_model(nodes: Sequence[Node], matches: Mapping[str, int], hosts: int) -> DumpModel:
    """`matches` gives the host of each node.

    Between hosts with several nodes, which are data centres, it is the median over their servers.
    """
    sites, site_of = np.unique(list(matches.values()), return_inverse=True)
    if len(sites) == len(matches):
        return _of_nodes(nodes, matches, hosts)
    servers = _of_nodes(nodes, {name: row for row, name in enumerate(matches)}, len(matches))
    by_server, medians = servers.rows(slice(None)), np.full((len(sites), len(sites)), np.nan)
    for one, other in zip(*np.triu_indices(len(sites), 1), strict=True):
        between = by_server[np.ix_(site_of == one, site_of == other)]
        if len(known := between[between >= 0]):
            medians[one, other] = medians[other, one] = np.median(known)
    pool = _Pool(Dense(medians), _numbers(sites.tolist(), hosts), np.zeros(len(sites), bool))
    return DumpModel(hosts, [pool])


def _of_nodes(nodes: Sequence[Node], host_of: Mapping[str, int], hosts: int) -> DumpModel:
    spaces: defaultdict[Space, dict[int, Coordinate]] = defaultdict(dict)
    segments: Counter[int] = Counter()
    for node in {(node.full_name, node.space): node for node in nodes}.values():
        if (host := host_of.get(node.full_name)) is not None:
            segments[host] += 1
            if node.coordinate and not node.fault:
                spaces[node.space][host] = node.coordinate
    pools = []
    for space, members in spaces.items():
        fields = ((one.vec, one.height, one.adjustment) for one in members.values())
        serf = SerfCoordinates(*(MS_PER_S * np.array(f) for f in zip(*fields, strict=True)))
        elsewhere = np.array([bool(space.segment) and segments[host] > 1 for host in members])
        pools.append(_Pool(serf, _numbers(list(members), hosts), elsewhere))
    return DumpModel(hosts, pools)


def _numbers(members: list[int], hosts: int) -> Ints:
    numbers = np.full(hosts, -1)
    numbers[members] = np.arange(len(members))
    return numbers
