"""Inputs and stopwatches for the benchmarks."""

import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.spatial.distance import pdist, squareform

REGIONS = 6


@dataclass(frozen=True)
class Bench:
    folder: Path
    seed: int
    toolchain: Path
    repeats: int
    matrices: tuple[Path, ...]
    commit: str = ""

    def matrix(self, hosts: int, share: float = 1) -> Path:
        """A bare CSV of six regions in 3-D, with noisy paths and access links: 25% TIVs."""
        path = self.folder / f"{hosts}-{share}.csv"
        if not path.exists():
            rng = np.random.default_rng([self.seed, hosts])
            centres = rng.choice(250 * rng.random((REGIONS, 3)), hosts)
            paths = pdist(rng.normal(centres, 15))
            access = rng.exponential(6, hosts)
            rtt = squareform(paths * rng.lognormal(0.1, 0.2, len(paths))) + np.add.outer(
                access, access
            )
            rtt *= squareform(rng.random(len(paths)) < share)
            pl.DataFrame(rtt).write_csv(path, include_header=False, float_precision=3)
        return path

    def probes(self, hosts: int, each: int = 32) -> Path:
        """A pair list of the same kind of network, in which each host probed some random others."""
        rng, path = np.random.default_rng([self.seed, hosts]), self.folder / f"{hosts}-probes.csv"
        points = rng.normal(rng.choice(250 * rng.random((REGIONS, 3)), hosts), 15)
        access, source = rng.exponential(6, hosts), np.arange(hosts).repeat(each)
        target = (source + rng.integers(1, hosts, len(source))) % hosts
        paths = np.linalg.norm(points[source] - points[target], axis=1)
        rtt = paths * rng.lognormal(0.1, 0.2, len(paths)) + access[source] + access[target]
        pairs = pl.DataFrame({"source": source, "target": target, "rtt_ms": rtt})
        pairs.write_csv(path, float_precision=3)
        return path

    def best(self, *contestants: Callable[[], Any]) -> list[float]:
        """The least seconds of each, taking turns so that all meet the same conditions."""
        turns = [[seconds(each) for each in contestants] for _ in range(self.repeats)]
        return np.min(turns, axis=0).tolist()


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(*command: Any, **environment: str) -> float:
    """Run a command, and return its peak memory in GB."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen(list(map(str, command)), env=os.environ | environment, **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_maxrss * 1024 / 1e9


def row(work: str, ours: float, beside: str = "", theirs: float = 0) -> None:
    comparison = f"{beside}: {theirs:.3g} s | {theirs / ours:.1f}x" if beside else " | "
    print(f"| {work} | {ours:.3g} s | {comparison} |", flush=True)
