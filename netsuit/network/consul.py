"""Reads a dump of Consul's coordinates, and finds the measured host of each of its nodes."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.alias_generators import to_pascal

from netsuit.network.errors import InputError
from netsuit.network.hosts import Host, Hosts
from netsuit.network.limits import MAX_NAME_LENGTH, MIB
from netsuit.network.network import Network

MAX_DUMP_BYTES = 32 * MIB
MAX_SPACES = 256
_MAX_SECONDS = 1e6
_ADVICE = "Save the output of `curl 'localhost:8500/v1/{coordinate,catalog}/nodes'`."
NO_MATCH = (
    "Hosts need the names of Consul's nodes or data centres. To match them by address, add "
    "Consul's catalog to the dump."
)
_NOT_SPACE = re.compile(r"\S")


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_pascal)


class Coordinate(_Record):
    """In seconds. Programs that pass a dump on write NaN as null."""

    vec: tuple[float | None, ...] = Field(max_length=64)
    error: float | None
    adjustment: float | None
    height: float | None


class _Named(_Record):
    node: str = Field(min_length=1, max_length=4 * MAX_NAME_LENGTH)


class _Placed(_Named):
    """An entry of `/v1/coordinate/nodes`."""

    segment: str | None = None
    partition: str | None = None
    coord: Coordinate | None


class _Datacenter(_Record):
    """An entry of `/v1/coordinate/datacenters`."""

    datacenter: str = Field(max_length=MAX_NAME_LENGTH)
    area: str = Field("", alias="AreaID")
    coordinates: tuple[_Placed, ...] | None


class _Registered(_Named):
    """An entry of `/v1/catalog/nodes`."""

    address: str


class Space(NamedTuple):
    """Coordinates can be compared only within one space."""

    partition: str
    area: str
    segment: str


@dataclass(frozen=True)
class Node:
    """One coordinate of a node. A server has one for each segment or area that it is in."""

    name: str
    # Empty in a dump of one data centre's nodes.
    datacenter: str
    address: str
    space: Space
    coordinate: Coordinate | None
    # Why the coordinate cannot be used, or empty if it can.
    fault: str

    @property
    def full_name(self) -> str:
        return f"{self.name}.{self.datacenter}" if self.datacenter else self.name


def read_dump(file: IO[bytes]) -> tuple[Node, ...]:
    """The coordinates of nodes or of data centres. The catalog of nodes may follow them."""
    if len(content := file.read(MAX_DUMP_BYTES + 1)) > MAX_DUMP_BYTES:
        raise InputError(f"The Consul dump is over the limit of {MAX_DUMP_BYTES // MIB} MiB.")
    try:
        entries = [entry for answer in _answers(content) for entry in _entries(answer)]
    except ValidationError as invalid:
        raise InputError(f"This is no Consul dump. {_first_problem(invalid)}. {_ADVICE}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"The Consul dump is not JSON: {error}. {_ADVICE}") from None
    nodes = _nodes(entries)
    if not nodes:
        raise InputError(
            "The Consul dump has coordinates for no nodes. Where ACLs are on, Consul answers with "
            f"an empty list unless the request has an ACL token that may read nodes. {_ADVICE}"
        )
    if len({bool(node.datacenter) for node in nodes}) > 1:
        raise InputError("The Consul dump mixes nodes and data centres. Score one at a time.")
    if len({node.space for node in nodes}) > MAX_SPACES:
        raise InputError(f"The Consul dump has more than {MAX_SPACES} segments.")
    return nodes


def check_dump(file: IO[bytes], network: Network) -> None:
    """Refuse a dump that says nothing about the network's hosts."""
    if len(set(match_hosts(network.hosts, read_dump(file)).values())) < 2:
        raise InputError(f"The Consul dump matches no pair of these hosts. {NO_MATCH} {_ADVICE}")


def covered_hosts(nodes: Sequence[Node], network: Network) -> int:
    """How many have a usable coordinate."""
    matches = match_hosts(network.hosts, nodes)
    return len({matches[n.full_name] for n in nodes if n.full_name in matches and not n.fault})


def match_hosts(hosts: Hosts, nodes: Sequence[Node]) -> dict[str, int]:
    """The host of each node's full name. Hosts that are data centres have several nodes."""
    distinct = {node.full_name: node for node in nodes}
    as_hosts = Hosts(tuple(Host(name, (n.name, n.address)) for name, n in distinct.items()))
    by_node = dict(zip(distinct, hosts.numbers_of(as_hosts, "short").tolist(), strict=True))
    by_datacenter = {name: hosts.number(node.datacenter) for name, node in distinct.items()}
    found = (
        {name: host for name, host in each.items() if host is not None and host >= 0}
        for each in (by_node, by_datacenter)
    )
    return max(found, key=lambda matches: len(set(matches.values())))


def _answers(content: bytes) -> Iterator[Any]:
    """curl writes the answers for several addresses one after the other."""
    text, end = content.decode(json.detect_encoding(content)), 0
    while start := _NOT_SPACE.search(text, end):
        answer, end = json.JSONDecoder().raw_decode(text, start.start())
        yield answer


def _entries(answer: Any) -> Sequence[_Record]:
    match answer:
        case [{"Coordinates": _}, *_]:
            return TypeAdapter(list[_Datacenter]).validate_python(answer)
        case [{"Address": _}, *_]:
            return TypeAdapter(list[_Registered]).validate_python(answer)
        case _:
            return TypeAdapter(list[_Placed]).validate_python(answer)


def _nodes(entries: list[_Record]) -> tuple[Node, ...]:
    addresses = {entry.node: entry.address for entry in entries if isinstance(entry, _Registered)}
    spaces: defaultdict[Space, list[tuple[str, _Placed]]] = defaultdict(list)
    for entry in entries:
        if isinstance(entry, _Placed):
            spaces[Space(entry.partition or "default", "", entry.segment or "")] += [("", entry)]
        elif isinstance(entry, _Datacenter):
            servers = [(entry.datacenter, server) for server in entry.coordinates or ()]
            spaces[Space("", entry.area, "")] += servers
    nodes = []
    for space, members in spaces.items():
        sizes = Counter(len(one.coord.vec) for _, one in members if one.coord)
        dimension = max(sizes, key=sizes.__getitem__, default=0)
        for datacenter, one in members:
            name = one.node.removesuffix(f".{datacenter}")
            fault = _fault(one.coord, dimension)
            nodes.append(Node(name, datacenter, addresses.get(name, ""), space, one.coord, fault))
    return tuple(nodes)


def _fault(coordinate: Coordinate | None, dimension: int) -> str:
    if not coordinate or not coordinate.vec:
        return "It has no coordinate"
    numbers = *coordinate.vec, coordinate.error, coordinate.adjustment, coordinate.height
    if not all(number is not None and abs(number) < _MAX_SECONDS for number in numbers):
        return "It holds NaN or an endless value"
    if len(coordinate.vec) != dimension:
        return f"It has {len(coordinate.vec)} dimensions, and the others have {dimension}"
    return "Its height is negative" if (coordinate.height or 0) < 0 else ""


def _first_problem(invalid: ValidationError) -> str:
    problem = invalid.errors()[0]
    if len(problem["loc"]) < 2:
        return "It is not a list of nodes"
    entry, *fields = problem["loc"]
    return f"Entry {int(entry) + 1}, {'.'.join(map(str, fields))}: {problem['msg'].lower()}"
