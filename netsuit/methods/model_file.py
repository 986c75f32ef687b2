"""A model's file: an .npz archive of the predictor's arrays and its hosts, with no pickle.

What a release wrote must load in every later one, so each version has a step to the next.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from netsuit.methods.predictor.storage import VERSION
from netsuit.network.arrays import pair_keys, pairs_of
from netsuit.network.errors import InputError
from netsuit.network.files import File, read_arrays, write_arrays
from netsuit.network.hosts import Host, Hosts
from netsuit.network.limits import MAX_HOSTS, MAX_JSON_BYTES, MAX_UNPACKED_BYTES
from netsuit.network.links import LinkList, LinkMatrix, Links
from netsuit.network.locations import is_location

Arrays = dict[str, np.ndarray]

_FOREIGN = "The model file is damaged, or was not saved by netsuit."
_BAD_HOSTS = "The model is damaged: its hosts are missing or wrong."
_BAD_LINKS = "The model is damaged: its measurements are missing or wrong."


def write(file: File, hosts: Hosts, links: Links, arrays: Arrays, absent: Hosts) -> None:
    """The RTTs are those of all pairs in order, or if few were measured, have their pairs' keys."""
    if links.share > 1 / 2:
        measured = {"measured": pairs_of(links.matrix)}
    else:
        listed = links.listed()
        keys = pair_keys(listed.first, listed.second, len(hosts))
        measured = {"measured": listed.rtt, "measured_pairs": keys}
    tables = {"hosts": _as_json(hosts.to_columns()), "absent": _as_json(absent.to_columns())}
    write_arrays(file, {**tables, **measured, **arrays})


def read(file: File) -> tuple[Hosts, Links, Arrays, Hosts]:
    """Of any version so far. Raises InputError."""
    arrays = upgraded(read_arrays(file, _FOREIGN, MAX_UNPACKED_BYTES))
    hosts = _checked_hosts(arrays.pop("hosts", None))
    measured = arrays.pop("measured", None), arrays.pop("measured_pairs", None)
    absent = _checked_hosts(arrays.pop("absent", _as_json({})))
    return hosts, _checked_links(len(hosts), *measured), arrays, absent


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
    """Files had names alone, and no RTTs. A report keeps both apart from its model."""
    if (names := arrays.pop("names", None)) is None:
        return arrays
    if names.dtype.kind != "U" or names.ndim != 1 or len(names) > MAX_HOSTS:
        raise InputError(_FOREIGN)
    nothing = {"measured": np.zeros(0), "measured_pairs": np.arange(0)}
    return arrays | nothing | {"hosts": _as_json({"names": names.tolist()})}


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
        if not (len(place) == 2 and is_location(*place)):
            raise InputError(_BAD_HOSTS)
    return hosts


def _checked_links(hosts: int, rtt: np.ndarray | None, keys: np.ndarray | None) -> Links:
    shape = (hosts * (hosts - 1) // 2,) if keys is None else (keys.size,)
    if (
        rtt is None
        or rtt.dtype.kind != "f"
        or rtt.shape != shape
        or (np.isinf(rtt) | (rtt <= 0)).any()
    ):
        raise InputError(_BAD_LINKS)
    if keys is None:
        if np.isnan(rtt).all():
            raise InputError(_BAD_LINKS)
        square, above = np.full((hosts, hosts), np.nan), ~np.tri(hosts, dtype=bool)
        square[above] = square.T[above] = rtt
        return LinkMatrix(square)
    if keys.dtype != np.int64 or keys.ndim != 1 or np.isnan(rtt).any():
        raise InputError(_BAD_LINKS)
    first, second = np.divmod(keys, max(1, hosts))
    if ((first < 0) | (first >= second)).any():
        raise InputError(_BAD_LINKS)
    return LinkList(hosts, first, second, rtt)
