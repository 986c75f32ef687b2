"""A question of where to put things: as the user asks it, and in terms of a network's hosts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.errors import InputError, MistakesError, attempt_all
from netsuit.network.hosts import Hosts
from netsuit.network.limits import MAX_PLACEMENT_PAIRS
from netsuit.network.links import Links
from netsuit.network.locations import nearest, unit_vectors
from netsuit.network.network import Network
from netsuit.network.selection import Selector

Key = Literal["sites", "replicas"]
MIN_REPLICAS = 3
MAX_SITES, MAX_REPLICAS = 100, 15
LISTS = ("clients", "candidates", "keep", "current")


def _entries(given: Any) -> Any:
    if isinstance(given, Mapping):
        return [f"{name}={weight}" for name, weight in given.items()]
    return [given] if isinstance(given, str) else given


Entries = Annotated[tuple[str, ...], BeforeValidator(_entries)]


class Question(BaseModel):
    """Flags, form fields and API fields derive from this list."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    sites: int | None = Field(
        default=None,
        ge=1,
        le=MAX_SITES,
        title="Sites",
        description="Choose this many sites to serve the clients.",
    )
    replicas: int | None = Field(
        default=None,
        ge=MIN_REPLICAS,
        le=MAX_REPLICAS,
        title="Replicas",
        description="Choose this many replicas, and their leader.",
    )
    objective: Literal["mean", "worst"] = Field(
        default="mean", title="Objective", description="Sites lower the mean RTT, or the worst."
    )
    within: float | None = Field(
        default=None,
        gt=0,
        allow_inf_nan=False,
        title="Target RTT (ms)",
        description="Sites bring as many clients as they can within this RTT.",
    )
    share: float | None = Field(
        default=None,
        gt=0,
        le=1,
        title="Share of clients",
        description="In place of a number of sites: the fewest that bring this share, such as "
        "0.95, within the target. Default: all.",
    )
    survive: Literal["replica", "group"] = Field(
        default="replica",
        title="Survive the loss of",
        description="Replicas keep a majority without any one replica, or any one group.",
    )
    clients: Entries = Field(
        default=(),
        title="Clients",
        description="Hosts or groups, with optional weights, as in eu=3,us=1. Default: all.",
    )
    candidates: Entries = Field(
        default=(), title="Candidates", description="Hosts or groups to choose from. Default: all."
    )
    keep: Entries = Field(default=(), title="Keep", description="Sites that must be in the choice.")
    current: Entries = Field(
        default=(), title="Today's sites", description="Sites to score beside the best."
    )
    spread: bool = Field(default=False, title="Spread", description="At most one in each group.")
    time_limit: float | None = Field(
        default=None,
        gt=0,
        le=600,
        title="Time limit (s)",
        description="Search until proved, or for this many seconds. Default: a brief search.",
    )

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        for_sites = self.sites or self.within
        mistakes = {
            "Give a number of either sites or replicas, or a target RTT": (
                bool(for_sites) == bool(self.replicas)
            ),
            "The objective “worst” is for sites alone, with no target RTT": (
                self.objective != "mean" and (self.replicas or self.within)
            ),
            "A share needs a target RTT, and no number of sites": (
                self.share and (self.sites or not self.within)
            ),
            "Surviving the loss of a group is for replicas": for_sites and self.survive == "group",
        }
        for mistake in filter(mistakes.get, mistakes):
            raise PydanticCustomError("question", "{mistake}", {"mistake": mistake})
        return self

    @property
    def key(self) -> Key:
        """That of the analysis which answers it."""
        return "replicas" if self.replicas else "sites"

    @property
    def count(self) -> int:
        """If the fewest sites are asked for, the most that there may be."""
        return self.sites or self.replicas or MAX_SITES

    @property
    def seeks_fewest(self) -> bool:
        return not (self.sites or self.replicas)

    @property
    def most_left_out(self) -> float:
        """The highest cost that answers it. Only a search for the fewest sites has one."""
        return 1 - (self.share or 1) if self.seeks_fewest else np.inf

    @property
    def per_group(self) -> int | None:
        """The most in one group, if that is limited. A majority must be able to do without them."""
        return 1 if self.spread else (self.count - 1) // 2 if self.survive == "group" else None


@dataclass(frozen=True, eq=False)
class Request:
    """Hosts by number, in rising order. `weights` sum to one, and `candidates` include the `kept`.

    `by_sides` says that the sides of a rectangle stand in for clients or candidates not named.
    `components` has that of each host, and for an unbuilt site that of the nearest located host.
    """

    question: Question
    clients: Ints
    weights: Floats
    candidates: Ints
    kept: Ints
    current: Ints
    by_sides: bool
    components: Ints

    @property
    def places(self) -> Ints:
        """The hosts whose RTTs to the clients are needed."""
        return np.union1d(self.candidates, self.current)


def read_question(file: IO[bytes]) -> Question:
    return Question.model_validate_json(file.read())


def check_question(file: IO[bytes], network: Network) -> None:
    resolve(read_question(file), network)


def selectors(network: Network) -> dict[str, Selector]:
    """For each of the LISTS. Only among the candidates is an unbuilt site part of its group."""
    hosts = network.with_unbuilt
    ungrouped = (site._replace(group="") for site in hosts.rows[len(network) :])
    select = Selector(Hosts((*network.hosts, *ungrouped)) if network.unbuilt else hosts)
    return dict.fromkeys(LISTS, select) | {"candidates": Selector(hosts)}


def resolve(question: Question, network: Network, untold: Sequence[int] = ()) -> Request:
    """Raises MistakesError, which names each constraint, for a question that has no answer.

    Unbuilt sites are candidates like any host, except the `untold`, whose RTTs have no estimate.
    """
    hosts, measured, select = network.with_unbuilt, len(network), selectors(network)
    weights, *listed = attempt_all(lambda n: select[n].weights(getattr(question, n), n), LISTS)
    offered, kept, current = map(np.flatnonzero, listed)
    servers = None if question.clients and question.candidates else _servers(network.links)
    if servers is not None:
        # Whatever is named tells which side is which.
        sites, own = np.r_[offered, kept, current], weights[:measured]
        sites = sites[sites < measured]
        if (len(sites) and not servers[sites].any()) or (own.any() and own @ ~servers == 0):
            servers = ~servers
    if not question.clients:
        weights = np.ones(measured) if servers is None else 1.0 * ~servers
    if not question.candidates:
        offered = np.arange(measured) if servers is None else np.flatnonzero(servers)
        offered = np.r_[offered, network.unbuilt_sites]
    clients, components = np.flatnonzero(weights), _components(network)
    for name, named in ("clients", clients), ("keep", kept), ("current", current):
        if len(lost := np.intersect1d(named, untold)):
            raise MistakesError(
                f"{name}: “{hosts.names[lost[0]]}” has no RTT, and netsuit cannot tell them from "
                "its location. The Geography analysis says why."
            )
    # Nothing is known of a pair that no chain of measurements joins.
    offered = offered[np.isin(components[offered], components[clients]) & ~np.isin(offered, untold)]
    weights, candidates = weights[clients] / weights.sum(), np.union1d(offered, kept)
    request = Request(
        question, clients, weights, candidates, kept, current, servers is not None, components
    )
    checks = _check_size, _check_components, _check_counts, _check_groups
    attempt_all(lambda check: check(request, network), checks)
    return request


def spread_groups(network: Network, hosts: Ints) -> Ints:
    """A number for the group of each of `hosts`. A host in no group has one to itself."""
    numbers: dict[str | int, int] = {}
    groups = (network.with_unbuilt[host].group or host for host in hosts.tolist())
    return np.array([numbers.setdefault(group, len(numbers)) for group in groups], int)


def _components(network: Network) -> Ints:
    components = network.links.components
    if not network.unbuilt:
        return components
    places, located = unit_vectors(network.with_unbuilt.locations), network.hosts.located
    if not len(located):
        return np.pad(components, (0, network.unbuilt), mode="edge")
    neighbours, _ = nearest(places[network.unbuilt_sites], places[located], 1)
    return np.r_[components, components[located[neighbours[:, 0]]]]


def _servers(links: Links) -> Bools | None:
    """Which hosts are on the shorter side, if the links fill at least half of a rectangle."""
    hosts = links.hosts
    if len(links) > hosts**2 / 4 or np.ptp(links.components):
        return None
    sides = links.listed().sides()
    # The last of the best connected, so that the columns of a square are its servers.
    servers = sides == sides[hosts - 1 - links.degrees[::-1].argmax()]
    return servers if sides.all() and 2 * len(links) >= servers.sum() * (~servers).sum() else None


def _check_size(request: Request, network: Network) -> None:
    places, clients = len(request.places), len(request.clients)
    others = max(clients, places) if request.question.replicas else clients
    if places * others > MAX_PLACEMENT_PAIRS:
        raise InputError(
            f"{clients:,} clients and {places:,} candidates need {places * others:,} RTTs, and the "
            f"limit is {MAX_PLACEMENT_PAIRS:,}. Name fewer candidates, or let one client with a "
            "weight stand for those near it."
        )


def _check_components(request: Request, network: Network) -> None:
    components, question = request.components, request.question
    needed = np.unique(components[request.clients])
    for name, sites in (("candidates", request.candidates), ("current", request.current)):
        lost = request.clients[~np.isin(components[request.clients], components[sites])]
        if len(lost) and getattr(question, name):
            raise InputError(
                f"{name}: No chain of measurements joins any of them to the client "
                f"“{network.everyone.names[lost[0]]}”. Measure such a pair, or leave that client "
                "out."
            )
    parts = len(np.union1d(needed, components[request.kept]))
    if question.replicas and len(np.union1d(needed, components[request.places])) > 1:
        raise InputError(
            "clients: No chain of measurements joins all clients and replicas. Measure between "
            "the parts of the network, or name the hosts of one part."
        )
    unserved = np.setdiff1d(needed, components[request.kept])
    if len(unserved) and parts > 1 and question.count < len(request.kept) + len(unserved):
        raise InputError(
            f"sites: The hosts lie in {parts:,} parts with no measurement between them, and each "
            "needs a site. Ask for more sites, or name the clients of one part."
        )


def _check_counts(request: Request, network: Network) -> None:
    count, key = request.question.count, request.question.key
    if len(request.kept) > count:
        raise InputError(f"keep: That is {len(request.kept):,} hosts, for a choice of {count}.")
    if len(request.candidates) < (1 if request.question.seeks_fewest else count):
        raise InputError(
            f"candidates: {count} {key} need as many candidates with a known RTT to the clients, "
            f"and there are {len(request.candidates):,}."
            + " The measurements form a rectangle, so name the candidates."
            * request.by_sides
        )
    fewest, most = (MIN_REPLICAS, MAX_REPLICAS) if key == "replicas" else (1, MAX_SITES)
    if len(request.current) and not fewest <= len(request.current) <= most:
        raise InputError(f"current: Give {fewest} to {most} {key}, not {len(request.current):,}.")


def _check_groups(request: Request, network: Network) -> None:
    question, hosts = request.question, network.with_unbuilt
    if not (most := question.per_group):
        return
    field = "spread" if question.spread else "survive"
    if not hosts.groups:
        raise InputError(f"{field}: The hosts have no groups. Add a file of hosts that gives them.")
    allows = "It allows one" if question.spread else f"A majority can spare {most}"
    for group, kept in Counter(hosts[host].group for host in request.kept).items():
        if group and kept > most:
            raise InputError(f"{field}: {allows} in “{group}”, but you keep {kept} there.")
    sizes = np.bincount(spread_groups(network, request.candidates))
    if question.seeks_fewest or (room := np.minimum(sizes, most).sum()) >= question.count:
        return
    if question.spread:
        advice = " To outlast the loss of a group, use survive." * (question.key == "replicas")
        raise InputError(
            f"spread: {question.count} {question.key} need as many groups, and the candidates "
            f"are in {len(sizes)}.{advice}"
        )
    raise InputError(
        f"survive: No choice can. A majority of {question.count} can spare {most} in a group, and "
        f"the candidates' {len(sizes)} groups then hold only {room}. Add another group."
    )
