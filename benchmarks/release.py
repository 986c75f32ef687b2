"""Whole reports, beside those of the first release."""

import compileall
import subprocess
import sys
import tarfile
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, process, row

RELEASE = "6cbc8df"
ROOT = Path(__file__).parents[1]


def _unpacked(bench: Bench) -> Path:
    archive, folder = bench.folder / "release.tar", bench.folder / "release"
    subprocess.run(["git", "archive", "--output", archive, RELEASE], cwd=ROOT, check=True)
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    return folder


def _side_by_side(bench: Bench, inputs: dict[str, Path]) -> None:
    def analyze(source: Path, path: Path) -> None:
        process(sys.executable, "-P", "-m", "netsuit", "analyze", path, PYTHONPATH=str(source))

    sources = ROOT, _unpacked(bench)
    for source in sources:  # Compiles the modules, as installing does, and then the kernels.
        compileall.compile_dir(source / "netsuit", quiet=1)
        analyze(source, bench.probes(100))
    for name, path in inputs.items():
        ours, theirs = bench.best(*(partial(analyze, source, path) for source in sources))
        row(f"Whole report, {name}", ours, RELEASE, theirs)


def complete(bench: Bench) -> None:
    inputs = {f"{hosts:,} hosts": bench.matrix(hosts) for hosts in (50, 490, 2500)}
    _side_by_side(bench, inputs | {path.name: path for path in bench.matrices})


def sparse(bench: Bench) -> None:
    _side_by_side(bench, {"10,000 hosts with 32 probes each": bench.probes(10_000)})
