"""Keeps room in the data folder for the database, which must write even to fail a job or delete.

netsuit's own files leave a margin. For when something else fills the disk, a reserve file gives
its room back, a slice at a time.
"""

import errno
import os
import shutil
from contextlib import suppress

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage

from netsuit.network.limits import MIB

MARGIN_BYTES = 8 * MIB
RESERVE_BYTES = 16 * MIB
SLICE_BYTES = 2 * MIB

FULL = "The server's disk is full. Delete some reports or free some space, then try again."
FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _free_bytes() -> int:
    return shutil.disk_usage(settings.DATA_DIR).free


def has_room(size: int = 0) -> bool:
    return _free_bytes() >= size + MARGIN_BYTES


def check_room(size: int) -> None:
    if not has_room(size):
        raise OSError(errno.ENOSPC, "its disk is full")


def keep_reserve() -> None:
    """Call before writing to the database."""
    reserve = settings.DATA_DIR / "reserve"
    with suppress(OSError):
        held = reserve.stat().st_size if reserve.exists() else 0
        if _free_bytes() < SLICE_BYTES / 2:
            os.truncate(reserve, max(0, held - SLICE_BYTES))
        elif held < RESERVE_BYTES and has_room(2 * RESERVE_BYTES):
            reserve.write_bytes(os.urandom(RESERVE_BYTES))  # A file system may compress zeros.


class Storage(FileSystemStorage):
    def _save(self, name: str, content: File) -> str:
        is_moved = hasattr(content, "temporary_file_path")
        check_room(0 if is_moved else content.size)
        return super()._save(name, content)  # type: ignore[misc]
