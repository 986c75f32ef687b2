"""Stored files, through Django's storage API so that workers need no shared disk."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
from django.conf import settings
from django.core.files import locks
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.core.files.uploadedfile import TemporaryUploadedFile

from analyses import disk

SCRATCH_SECONDS = 6 * 3600


@contextmanager
def locked(name: str) -> Iterator[None]:
    """One at a time, of the processes that share the data folder."""
    with (settings.DATA_DIR / f"{name}.lock").open("w") as lock:
        locks.lock(lock, locks.LOCK_EX)
        yield


def _is_local() -> bool:
    return isinstance(default_storage, FileSystemStorage)


def save_text(name: str, text: str) -> int:
    return save_bytes(name, text.encode())


def save_bytes(name: str, content: bytes) -> int:
    default_storage.save(name, ContentFile(content))
    return len(content)


def save_array(name: str, array: np.ndarray) -> int:
    disk.check_room(array.nbytes)
    # Local storage moves this kind of file into place, where it would copy any other.
    with TemporaryUploadedFile("array", None, 0, None) as file:
        np.save(file, array, allow_pickle=False)
        file.size = size = file.tell()
        file.seek(0)
        default_storage.save(name, file)
    return size


def local_path(name: str) -> Path:
    """The file on this machine. Stored files never change, so a fetched copy stays right."""
    if _is_local():
        return Path(default_storage.path(name))
    path: Path = settings.SCRATCH_DIR / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent) as copy, default_storage.open(name) as stored:
            shutil.copyfileobj(stored, copy)
            copy.flush()
            with suppress(FileExistsError):
                path.hardlink_to(copy.name)
    return path


def load_array(name: str) -> np.ndarray:
    path = local_path(name)
    # Copy-on-write rather than read-only, for which numba would compile every kernel again.
    return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))


def within(folder: str) -> list[str]:
    """The paths of its files and folders."""
    with suppress(FileNotFoundError):
        return [f"{folder}/{name}" for names in default_storage.listdir(folder) for name in names]
    return []


def delete(name: str) -> None:
    (settings.SCRATCH_DIR / name).unlink(missing_ok=True)
    default_storage.delete(name)


def delete_folder(folder: str) -> None:
    shutil.rmtree(settings.SCRATCH_DIR / folder, ignore_errors=True)
    if _is_local():
        shutil.rmtree(default_storage.path(folder), ignore_errors=True)
        return
    folders, names = default_storage.listdir(folder)
    for name in names:
        default_storage.delete(f"{folder}/{name}")
    for name in folders:
        delete_folder(f"{folder}/{name}")


def prune_scratch() -> None:
    """Remove old fetched copies, and whatever killed processes were writing."""
    for path in settings.SCRATCH_DIR.rglob("*"):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - SCRATCH_SECONDS:
                path.rmdir() if path.is_dir() else path.unlink()
