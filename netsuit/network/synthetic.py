"""Seeded synthetic networks: a realistic sample, and those that the papers experiment on."""

from itertools import pairwise, permutations
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
lazy from scipy.sparse.csgraph import shortest_path

from netsuit.network.arrays import Floats, Ints
from netsuit.network.limits import MAX_MATRIX_HOSTS, MIN_HOSTS

Generated = tuple[list[str], Floats]

# The papers' unit cube, in ms.
SIDE_MS = 100
CLUSTER_SIDE = 0.1
AS_SIDE = 0.02
# (name, share of hosts, position in ms of RTT, spread in ms)
REGIONS = (
    ("us-east", 0.26, (0, 0, 0), 7),
    ("us-west", 0.18, (-62, 8, 0), 6),
    ("europe", 0.28, (84, 10, 0), 8),
    ("asia", 0.18, (-40, 120, 90), 14),
    ("brazil", 0.10, (20, -105, 20), 8),
)


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: Literal["cube", "clusters", "as", "internet"] = Field(
        default="cube",
        title="Kind",
        description="Points in a cube, clustered points, two-level AS routing, or five regions.",
    )
    hosts: int = Field(
        default=360,
        ge=MIN_HOSTS,
        le=MAX_MATRIX_HOSTS,
        title="Hosts",
        description="Number of hosts.",
    )
    dimension: int = Field(
        default=2, ge=1, le=32, title="Dimension", description="Of the cube, for cube and clusters."
    )
    clusters: int = Field(
        default=6, ge=2, le=50, title="Clusters", description="Number of clusters or ASes."
    )
    noise: float = Field(
        default=0,
        ge=0,
        le=10,
        title="Noise",
        description="Each RTT grows by a random share below this. The paper uses 0.05 and 0.1.",
    )
    seed: int = Field(default=0, ge=0, title="Seed", description="Fixes the network.")

    def describe(self) -> str:
        shape = {
            "cube": f"{self.dimension}-D cube",
            "clusters": f"{self.clusters} clusters in {self.dimension}-D",
            "as": f"{self.clusters} ASes",
            "internet": "five regions",
        }[self.kind]
        return f"{shape}, noise {self.noise:g}" if self.noise else shape


def generate(recipe: Recipe) -> Generated:
    """Host names, and RTTs in ms to the nearest 0.1 µs with a zero diagonal."""
    rng, hosts = np.random.default_rng(recipe.seed), recipe.hosts
    clusters = min(recipe.clusters, hosts)
    match recipe.kind:
        case "cube":
            names, rtt = cube(hosts, recipe.dimension, rng)
        case "clusters":
            names, rtt = clustered(hosts, recipe.dimension, clusters, rng)
        case "as":
            names, rtt = autonomous_systems(hosts, clusters, rng)
        case "internet":
            names, rtt = internet(hosts, rng)
    if recipe.noise:
        rtt *= 1 + rng.uniform(0, recipe.noise, rtt.shape)
    return names, _symmetric(np.maximum(rtt.round(4), 1e-4))


def cube(hosts: int, dimension: int, rng: np.random.Generator) -> Generated:
    names = [f"host-{number + 1:02}" for number in range(hosts)]
    return names, SIDE_MS * _distances(rng.random((hosts, dimension)))


def clustered(hosts: int, dimension: int, clusters: int, rng: np.random.Generator) -> Generated:
    cluster = np.arange(hosts) * clusters // hosts
    offsets = rng.uniform(-CLUSTER_SIDE / 2, CLUSTER_SIDE / 2, (hosts, dimension))
    points = rng.random((clusters, dimension))[cluster] + offsets
    return _names([f"c{i + 1}" for i in range(clusters)], cluster), SIDE_MS * _distances(points)


def autonomous_systems(hosts: int, count: int, rng: np.random.Generator) -> Generated:
    """Routers in a plane. A route picks its ASes first, then the shortest path inside each."""
    system = np.arange(hosts) * count // hosts
    side = int(np.ceil(np.sqrt(count)))
    cells = np.column_stack(divmod(rng.permutation(side**2)[:count], side))
    centres = (cells + rng.uniform(0.3, 0.7, (count, 2))) / side
    points = SIDE_MS * (centres[system] + rng.uniform(-AS_SIDE / 2, AS_SIDE / 2, (hosts, 2)))
    routers = [np.flatnonzero(system == each) for each in range(count)]

    rtt = np.zeros((hosts, hosts))
    for inside in routers:
        rtt[np.ix_(inside, inside)] = shortest_path(_waxman_links(points[inside], rng))
    peerings = _waxman_links(centres, rng)
    gateway = {(a, b): rng.choice(routers[a]) for a, b in np.argwhere(peerings)}
    _, before = shortest_path(peerings, return_predecessors=True)

    for source, target in permutations(range(count), 2):
        path = [source]
        while path[-1] != target:
            path.append(before[target, path[-1]])
        stops = [gateway[end] for a, b in pairwise(path) for end in ((a, b), (b, a))]
        transit = sum(
            rtt[a, b] if system[a] == system[b] else np.linalg.norm(points[a] - points[b])
            for a, b in pairwise(stops)
        )
        out, into = rtt[routers[source], stops[0]], rtt[stops[-1], routers[target]]
        rtt[np.ix_(routers[source], routers[target])] = out[:, None] + transit + into
    return _names([f"as{i + 1}" for i in range(count)], system), (rtt + rtt.T) / 2


def _waxman_links(points: Floats, rng: np.random.Generator) -> Floats:
    """Link lengths of a connected graph: each node joins two earlier ones, near ones preferred."""
    lengths = _distances(points)
    links, reach = np.zeros_like(lengths), 0.2 * lengths.max()
    for node in range(1, len(points)):
        odds = np.exp(-lengths[node, :node] / reach)
        peers = rng.choice(node, min(node, 2), replace=False, p=odds / odds.sum())
        links[node, peers] = links[peers, node] = lengths[node, peers]
    return links


def internet(hosts: int, rng: np.random.Generator) -> Generated:
    """Five regions, with access links, providers that peer badly, and uneven routes."""
    names, shares, centres, spreads = map(np.array, zip(*REGIONS, strict=True))
    region = np.searchsorted(np.cumsum(shares), (np.arange(hosts) + 0.5) / hosts)
    points = centres[region] + rng.normal(size=(hosts, 3)) * spreads[region, None]
    provider = 3 * region + rng.integers(0, 3, hosts)
    size = (3 * len(REGIONS),) * 2
    detours = _symmetric(rng.exponential(22, size) * (rng.random(size) < 0.35))
    access = rng.exponential(1.5, hosts)
    rtt = _distances(points) * rng.lognormal(0.05, 0.04, (hosts, hosts))
    rtt += detours[np.ix_(provider, provider)] + access[:, None] + access
    return _names(names.tolist(), region), _symmetric(rtt).round(2)


def _names(prefixes: list[str], group: Ints) -> list[str]:
    numbers = np.arange(len(group)) - np.searchsorted(group, group) + 1
    return [f"{prefixes[each]}-{number:02}" for each, number in zip(group, numbers, strict=True)]


def _distances(points: Floats) -> Floats:
    return np.sqrt(sum((axis[:, None] - axis) ** 2 for axis in points.T))


def _symmetric(square: Floats) -> Floats:
    upper = np.triu(square, 1)
    return upper + upper.T
