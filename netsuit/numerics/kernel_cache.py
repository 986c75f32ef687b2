"""Where compiled kernels are kept. This does not import numba, so the web server may ask."""

import fcntl
import hashlib
import os
import stat
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

# The holder of a lock may have been suspended. No kernel takes this long to compile.
PATIENCE_SECONDS = 30


@cache
def sources_digest() -> str:
    """numba notices no change in what a kernel imports, and fails on a class that has moved."""
    package = Path(__file__).parents[1]
    folders = "network", "numerics", "methods", "evaluation"
    sources = sorted(path for folder in folders for path in (package / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]


def _candidates() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "netsuit")
    with suppress(RuntimeError):  # A container's user may have no home at all.
        yield user_cache_path("netsuit") / sources_digest()
    if data := os.environ.get("NETSUIT_DATA_DIR"):
        yield Path(data, f"kernels-{sources_digest()}")
    # Not tempfile's choice, whose last resort is the working folder.
    yield Path(os.environ.get("TMPDIR") or "/tmp", f"netsuit-{os.geteuid()}-{sources_digest()}")


def _is_private(path: Path) -> bool:
    """Whether no other user can enter it, or put another folder in its place."""
    for step in reversed([path, *path.parents]):
        status = step.lstat()
        if status.st_uid not in (0, os.geteuid()) or not stat.S_ISDIR(status.st_mode):
            return False
        if not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            return True
        if status.st_mode & (stat.S_IWGRP | stat.S_IWOTH) and not status.st_mode & stat.S_ISVTX:
            return False
    return False


@cache
def folder() -> Path | None:
    """The first that is writable and private, as whoever writes there runs code as this user."""
    for candidate in _candidates():
        with suppress(OSError, RuntimeError):
            path = candidate.parent.expanduser().resolve() / candidate.name
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.mkdir(mode=0o700, exist_ok=True)
            if _is_private(path) and os.access(path, os.W_OK):
                return path
    return None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """One process at a time. The lock only saves work, so one that cannot be had is skipped."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    with ExitStack() as stack:
        with suppress(OSError):
            lock = stack.enter_context(path.open("a"))
            while time.monotonic() < deadline:
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(0.02)
        yield
