"""Whole commands beside those of an earlier commit, and over a sweep of networks."""

import compileall
import subprocess
import sys
import tarfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import gmean

from benchmarks.bench import Bench, process, row

ROOT = Path(__file__).parents[1]
# On both sides of each size at which a report changes what it does.
SWEPT_HOSTS = (
    100,
    256,
    380,
    390,
    500,
    510,
    760,
    780,
    1000,
    1010,
    1330,
    1340,
    2000,
    2001,
    3000,
    3100,
)
SWEPT_SHARES = (0.02, 0.1, 0.3, 1)


def _command(source: Path, *arguments: object) -> float:
    return process(sys.executable, "-P", "-m", "netsuit", *arguments, PYTHONPATH=str(source))


def _installed(bench: Bench, source: Path) -> Path:
    """Compiles the modules, as installing does, and then the kernels."""
    compileall.compile_dir(source / "netsuit", quiet=1)
    for path in bench.matrix(400), bench.probes(400):
        _command(source, "analyze", path)
    _command(source, "place", bench.probes(400), "--sites", 5)
    return source


def _sources(bench: Bench) -> tuple[Path, Path]:
    archive, folder = bench.folder / "commit.tar", bench.folder / "commit"
    subprocess.run(["git", "archive", "--output", archive, bench.commit], cwd=ROOT, check=True)
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    return _installed(bench, ROOT), _installed(bench, folder)


def beside_a_commit(bench: Bench) -> None:
    sources = _sources(bench)

    def compare(work: str, *arguments: object) -> float:
        ours, theirs = bench.best(*(partial(_command, source, *arguments) for source in sources))
        row(work, ours, bench.commit, theirs)
        return theirs / ours

    if ratios := [compare(f"Report, {path.name}", "analyze", path) for path in bench.matrices]:
        print(f"| Their geometric mean | | | {gmean(ratios):.2f}x |")
    for hosts in 1000, 2000:
        compare(f"Report, {hosts:,} hosts with 32 probes each", "analyze", bench.probes(hosts))
    compare("5 sites among those", "place", bench.probes(2000), "--sites", 5)


def largest(bench: Bench) -> None:
    path, peaks = bench.matrix(10_000), {}

    def analyze(source: Path) -> None:
        peaks[source] = _command(source, "analyze", path)

    ours, theirs = bench.best(*(partial(analyze, source) for source in _sources(bench)))
    own_gb, their_gb = peaks.values()
    work = f"Report, 10,000 complete hosts, in {own_gb:.2f} GB"
    row(work, ours, f"{bench.commit}, in {their_gb:.2f} GB", theirs)


def sweep(bench: Bench) -> None:
    """No network should take much longer than a larger one of its kind."""
    _installed(bench, ROOT)
    kinds = {"32 probes each": bench.probes} | {
        f"{share:.0%} of pairs": partial(bench.matrix, share=share) for share in SWEPT_SHARES
    }
    for kind, network in kinds.items():
        paths = map(network, SWEPT_HOSTS)
        took = np.array(bench.best(*(partial(_command, ROOT, "analyze", path) for path in paths)))
        cliffs = took / np.minimum.accumulate(took[::-1])[::-1]
        times = ", ".join(f"{n:,}: {s:.1f}" for n, s in zip(SWEPT_HOSTS, took, strict=True))
        worst = f"{cliffs.max():.2f}x a larger one, at {SWEPT_HOSTS[cliffs.argmax()]:,} hosts"
        print(f"| Reports, {kind} | {times} s | | {worst} |", flush=True)
