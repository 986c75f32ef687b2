"""Arrays in, frozen dataclasses out. `rtt` is always the array of an `Network`."""

import os

from platformdirs import user_cache_path

# numba refuses to import a cached kernel from a read-only install unless it is given a folder.
os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("netsuit") / "numba"))
