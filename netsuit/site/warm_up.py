"""Compiles the kernels after an install, while the first user is still choosing a file.

It is a process of its own, so no job waits for it, other than for a kernel that both need.
"""

import hashlib
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np

import netsuit
from netsuit.numerics import kernel_cache


def _marker() -> Path | None:
    """numba compiles again when any of these changes."""
    build = repr((kernel_cache.sources_digest(), __file__, sys.version, version("numba")))
    folder = kernel_cache.folder()
    return folder and folder / f"warm-{hashlib.sha256(build.encode()).hexdigest()[:16]}"


def is_needed() -> bool:
    marker = _marker()
    return marker is not None and not marker.exists()


def compile_kernels() -> None:
    names, rtt = netsuit.generate(kind="internet", hosts=30)
    netsuit.analyze(rtt, unit="ms")
    rtt[0, 1] = rtt[1, 0] = np.nan
    netsuit.predict(rtt, names=names, unit="ms").model.with_host(
        "new", {names[0]: 10, names[1]: 20}
    )
    netsuit.place(rtt, unit="ms", sites=3)
    netsuit.place(rtt, unit="ms", replicas=3)
    if marker := _marker():
        marker.touch()


if __name__ == "__main__":
    compile_kernels()
