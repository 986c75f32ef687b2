"""Reads a dump of Consul's `/v1/coordinate/nodes`."""

import json
from pathlib import Path
from typing import IO, Annotated

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.alias_generators import to_pascal

from netsuit.errors import InputError
from netsuit.limits import MAX_NAME_LENGTH, MIB

MAX_DUMP_BYTES = 32 * MIB
MAX_SEGMENTS = 256
Seconds = Annotated[float, Field(gt=-1e6, lt=1e6)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_pascal, allow_inf_nan=False)


class Coordinate(_Record):
    vec: tuple[Seconds, ...] = Field(min_length=1, max_length=64)
    error: float
    adjustment: Seconds
    height: Seconds


class Node(_Record):
    node: str = Field(min_length=1, max_length=4 * MAX_NAME_LENGTH)
    segment: str | None = None
    partition: str | None = None
    coord: Coordinate

    @property
    def space(self) -> tuple[str, str, int]:
        """Coordinates can be compared only within one space."""
        return self.partition or "default", self.segment or "", len(self.coord.vec)


def read_dump(file: IO[bytes]) -> tuple[Node, ...]:
    if len(content := file.read(MAX_DUMP_BYTES + 1)) > MAX_DUMP_BYTES:
        raise InputError(f"The Consul dump is over the limit of {MAX_DUMP_BYTES // MIB} MiB.")
    advice = "Save the output of `curl localhost:8500/v1/coordinate/nodes`."
    try:
        nodes = TypeAdapter(tuple[Node, ...]).validate_python(json.loads(content))
    except ValidationError as invalid:
        raise InputError(f"This is no Consul dump. {_first_problem(invalid)}. {advice}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"The Consul dump is not JSON: {error}. {advice}") from None
    if not nodes:
        raise InputError(f"The Consul dump lists no nodes. {advice}")
    if len({node.space for node in nodes}) > MAX_SEGMENTS:
        raise InputError(f"The Consul dump has more than {MAX_SEGMENTS} segments.")
    return nodes


def read_dump_at(path: Path) -> tuple[Node, ...]:
    with path.open("rb") as file:
        return read_dump(file)


def _first_problem(invalid: ValidationError) -> str:
    problem = invalid.errors()[0]
    if len(problem["loc"]) < 2:
        return "It is not a list of nodes"
    entry, *fields = problem["loc"]
    return f"Entry {int(entry) + 1}, {'.'.join(map(str, fields))}: {problem['msg'].lower()}"
