"""Files that netsuit keeps: written whole or not at all, and arrays with no pickle."""

import os
import shutil
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import numpy as np

from netsuit.network.errors import InputError

File = str | os.PathLike[str] | IO[bytes]
# What NumPy and zipfile raise on bytes that are not what they claim to be.
_UNREADABLE = (
    ValueError,
    OSError,
    EOFError,
    MemoryError,
    RuntimeError,
    SyntaxError,
    TypeError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def write_arrays(file: File, arrays: Mapping[str, np.ndarray]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for key, array in arrays.items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_arrays(file: File, refusal: str, most_bytes: float = np.inf) -> dict[str, np.ndarray]:
    """Raises InputError with the `refusal` for anything else."""
    try:
        with zipfile.ZipFile(file) as archive:
            members = {each.filename.removesuffix(".npy"): each for each in archive.infolist()}
            if sum(member.file_size for member in members.values()) > most_bytes:
                raise InputError(refusal)
            return {
                key: np.lib.format.read_array(archive.open(member), allow_pickle=False)
                for key, member in members.items()
            }
    except _UNREADABLE:
        raise InputError(refusal) from None


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole."""
    target = path.resolve()
    with TemporaryDirectory(prefix=".netsuit-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
