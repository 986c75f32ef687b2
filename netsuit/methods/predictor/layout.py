"""How the links are spread over the hosts, which decides what can be learnt from them.

Under *landmark rows*, all hosts probe the same few and not each other. A *rectangle* is a bipartite
network: clients probe servers, and no link lies within either side.
"""

import numpy as np

from netsuit.network.arrays import Bools, Ints
from netsuit.network.links import LinkList

# Limits on a newcomer's degree, tried in turn. One fits if the hosts above it typically have
# CORE_RATIO times that many links among themselves.
FEW_LINKS, CORE_RATIO = (16, 12, 8, 6, 4, 2, 1), 3
# Look-alikes come from a sample of the core. So a component can have newcomers only if it has this
# many core hosts (or the most of any component), and this share of them.
MIN_COMPONENT_HOSTS, MIN_COMPONENT_SHARE = 32, 0.05
# Landmarks have this many times the lower quartile of the degrees, and this share of all links.
LANDMARK_RATIO, LANDMARK_SHARE = 1.5, 0.95
# Landmarks that have fewer links than this to each other count as the servers of a rectangle.
MIN_MESH_DEGREE = 3
# In units of the median RTT: the geometric models cannot resolve links that are shorter than this.
RESOLUTION = 0.02


def core_hosts(links: LinkList) -> Bools:
    """The hosts to fit the models to. The others have few links, and are placed afterwards."""
    for few in FEW_LINKS:
        core = links.degrees > few
        if core.all():
            break
        if core.any() and np.median(_links_into(core, links)[core]) >= CORE_RATIO * few:
            # A host with no link into the core cannot be placed. It joins, with its partners.
            stranded = ~core & (_links_into(core, links) == 0)
            core |= stranded | (_links_into(stranded, links) > 0)
            # The core must not fall apart where only newcomers held it together.
            components = links.among(np.flatnonzero(core)).components
            if len(np.unique(components)) == len(np.unique(links.components)):
                return core | _on_small_components(core, links)
    return np.ones(links.hosts, bool)


def _on_small_components(core: Bools, links: LinkList) -> Bools:
    sizes = np.bincount(links.components, core)
    enough = max(min(MIN_COMPONENT_HOSTS, sizes.max()), MIN_COMPONENT_SHARE * core.sum())
    return sizes[links.components] < enough


def landmarks(links: LinkList) -> Bools:
    """The hosts that all others probe instead of each other. Most networks have none."""
    busy = links.degrees > LANDMARK_RATIO * np.quantile(links.degrees, 0.25)
    share_of_links = links.pairwise(np.logical_or, busy).mean()
    return busy & (share_of_links >= LANDMARK_SHARE and busy.mean() < 0.5)


def sides(links: LinkList) -> Ints:
    """1 and -1 for the two sides of a clients-by-servers rectangle, and 0 in other networks."""
    servers = landmarks(links)
    if servers.any() and np.median(_links_into(servers, links)[servers]) < MIN_MESH_DEGREE:
        return np.where(servers, 1, -1).astype(np.int8)
    return links.sides()


def gateways(links: LinkList) -> Ints:
    """For each host on a LAN that has no link out of it, a host of that LAN that has. Else itself.

    RTTs are in units of the median one.
    """
    found = np.arange(links.hosts)
    inner = links.only(links.rtt >= RESOLUTION).degrees == 0
    # An anycast address is near everyone too, but its partners have distant ones.
    waiting = inner & (3 * _links_into(inner, links) >= links.degrees)
    ends = np.array([links.first, links.second])[:, links.pairwise(np.logical_or, waiting)]
    hosts, partners = np.hstack([ends, ends[::-1]])
    while (step := waiting[hosts] & ~inner[partners]).any():
        found[hosts[step]] = found[partners[step]]
        waiting[hosts[step]] = inner[hosts[step]] = False
    return found


def _links_into(chosen: Bools, links: LinkList) -> Ints:
    """For each host, how many of its partners are `chosen`."""
    ends = links.first[chosen[links.second]], links.second[chosen[links.first]]
    return np.bincount(np.concatenate(ends), minlength=links.hosts)
