"""A model's file: an .npz archive of the predictor's arrays and its hosts, with no pickle.

What a release wrote must load in every later one, so each version has a step to the next.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from netsuit.methods.predictor.storage import VERSION
from netsuit.network.errors import InputError
from netsuit.network.files import File, read_arrays, write_arrays
from netsuit.network.hosts import Host, Hosts
from netsuit.network.limits import MAX_HOSTS, MAX_JSON_BYTES, MAX_UNPACKED_BYTES

Arrays = dict[str, np.ndarray]

_FOREIGN = "The model file is damaged, or was not saved by netsuit."
_BAD_HOSTS = "The model is damaged: its hosts are missing or wrong."


def write(file: File, hosts: Hosts, arrays: Arrays) -> None:
    write_arrays(file, {"hosts": _as_json(hosts.to_columns()), **arrays})


def read(file: File) -> tuple[Hosts, Arrays]:
    """Of any version so far. Raises InputError."""
    arrays = upgraded(read_arrays(file, _FOREIGN, MAX_UNPACKED_BYTES))
    return _checked_hosts(arrays.pop("hosts", None)), arrays


def upgraded(stored: Mapping[str, np.ndarray]) -> Arrays:
    """The arrays of a file or of a report, as the present version has them."""
    version = stored.get("version")
    if version is None or version.shape or version.dtype != "i8" or version < 1:
        raise InputError(_FOREIGN)
    if version > VERSION:
        raise InputError(
            f"The model has format {version}, and this release of netsuit reads formats 1 to "
            f"{VERSION}. Use a newer release, or fit the model again."
        )
    arrays = dict(stored)
    for older in range(int(version), VERSION):
        arrays = _UPGRADES[older](arrays)
    return arrays | {"version": np.array(VERSION, "i8")}


def _names_to_hosts(arrays: Arrays) -> Arrays:
    """Files knew hosts by name alone. The model of a report has none, as the report keeps them."""
    if (names := arrays.pop("names", None)) is None:
        return arrays
    if names.dtype.kind != "U" or names.ndim != 1 or len(names) > MAX_HOSTS:
        raise InputError(_FOREIGN)
    return arrays | {"hosts": _as_json({"names": names.tolist()})}


# From each version to the next. A step gets arrays that nothing has checked yet.
_UPGRADES: dict[int, Callable[[Arrays], Arrays]] = {1: _names_to_hosts}


def _as_json(columns: Mapping[str, list[Any]]) -> np.ndarray:
    return np.frombuffer(json.dumps(columns).encode(), np.uint8)


def _checked_hosts(text: np.ndarray | None) -> Hosts:
    if text is None or text.dtype != np.uint8 or text.ndim != 1 or len(text) > MAX_JSON_BYTES:
        raise InputError(_BAD_HOSTS)
    try:
        columns = TypeAdapter(dict[str, list[Any]]).validate_json(text.tobytes())
        rows = Hosts.from_columns(columns).rows
        hosts = Hosts(TypeAdapter(tuple[Host, ...]).validate_python(rows, strict=True))
    except ValueError, TypeError:
        raise InputError(_BAD_HOSTS) from None
    for place in (host.location for host in hosts if host.location is not None):
        if not (len(place) == 2 and abs(place[0]) <= 90 and abs(place[1]) <= 180):
            raise InputError(_BAD_HOSTS)
    return hosts
