"""Arrays in, frozen dataclasses out. `rtt` is always the `matrix` of some `Links`."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path


def _sources_digest() -> str:
    """numba notices no change in what a kernel imports, and fails on a class that has moved."""
    package = Path(__file__).parents[1]
    folders = "network", "numerics", "methods", "evaluation"
    sources = sorted(path for folder in folders for path in (package / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]


# numba refuses to import a cached kernel from a read-only install unless it is given a folder.
os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("netsuit") / _sources_digest()))
