"""A watch in a file: an .npz archive of its arrays and of the JSON that refers to them.

What a release wrote must load in every later one. The JSON has the fields of the watch, so a change
to those needs a new version, and a step to it from the last.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from netsuit.events.watch import Watch
from netsuit.network.errors import InputError
from netsuit.network.files import File, read_arrays, replacing, write_arrays

VERSION = 1
# Of the events that can no longer come back, so many of each signal are kept.
KEPT_EVENTS = 250
_FOREIGN = "The state file is damaged, or was not written by netsuit."


@cache
def _adapter() -> TypeAdapter[list[Watch]]:
    # A dataclass by itself takes no configuration.
    return TypeAdapter(list[Watch], config=ConfigDict(ser_json_inf_nan="constants"))


def save(watch: Watch, file: IO[bytes]) -> None:
    for past in watch.arrivals, *(ledger.archive for ledger in watch.detector.ledgers.values()):
        watch.unlisted += len(past[:-KEPT_EVENTS])
        del past[:-KEPT_EVENTS]
    found: dict[int, tuple[int, np.ndarray]] = {}
    text = _adapter().dump_json([watch], context=found)
    arrays = {str(number): array for number, array in found.values()}
    write_arrays(
        file, {"state": np.array(VERSION), "json": np.frombuffer(text, np.uint8), **arrays}
    )


def load(file: File) -> Watch:
    arrays = read_arrays(file, _FOREIGN)
    try:
        if (version := int(arrays["state"])) > VERSION:
            raise InputError(
                f"The state file has version {version}, and this release of netsuit reads up to "
                f"version {VERSION}. Use a newer release."
            )
        [watch] = _adapter().validate_json(arrays["json"].tobytes(), context=arrays)
    except KeyError, TypeError, ValueError:
        raise InputError(_FOREIGN) from None
    return watch


@contextmanager
def kept_in(path: Path) -> Iterator[Watch]:
    """The watch of that file, or a new one. It is saved unless the work on it fails."""
    try:
        # The file itself is replaced, so runs that overlap take turns by its folder.
        folder = os.open(path.resolve().parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            # mktemp and touch leave an empty file.
            watch = load(path) if path.exists() and path.stat().st_size else Watch()
            yield watch
            with replacing(path) as file:
                save(watch, file)
        finally:
            os.close(folder)
    except OSError as error:
        raise InputError(f"Could not keep the state in {path}: {error.strerror}.") from None
