"""netsuit's command and kernels, beside the tools that people use today."""

import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import netsuit
from benchmarks import toolchain
from benchmarks.bench import Bench, process, row, seconds
from netsuit import pipeline
from netsuit.methods.least_squares import refine
from netsuit.network.links import LinkMatrix
from netsuit.network.options import Options
from netsuit.numerics import spectrum
from netsuit.numerics.models import Coordinates
from netsuit.numerics.scores import stress
from netsuit.numerics.triangles import census
from netsuit.report.registry import CORE, plan
from netsuit.studies.context import Context
from tests.services import NETSUIT

ANALYZE_CORE = (NETSUIT, "analyze", "--only", ",".join(CORE))


def whole_process(bench: Bench) -> None:
    def compare(what: str, path: Path) -> None:
        ours, theirs = bench.best(
            lambda: process(*ANALYZE_CORE, path),
            lambda: process(sys.executable, bench.toolchain, path),
        )
        row(f"Core four, whole process, {what}", ours, "toolchain", theirs)

    process(*ANALYZE_CORE, bench.matrix(400))
    for hosts in (2500, 5000):
        compare(f"{hosts:,} hosts", bench.matrix(hosts))
    for path in bench.matrices:
        rtt = netsuit.read(path).network.rtt
        complete = spectrum.complete_hosts(LinkMatrix(rtt))
        np.savetxt(
            bare := bench.folder / "real.csv",
            np.nan_to_num(rtt[complete][:, complete]),
            "%.9g",
            ",",
        )
        compare(f"{path.name}, {len(complete)} hosts", bare)


def kernels(bench: Bench) -> None:
    links = netsuit.read(bench.matrix(2500)).network.links
    rtt = links.matrix
    square = np.nan_to_num(rtt)
    start, points = toolchain.classical(square), {}

    @threadpool_limits.wrap(1)
    def eigenvalues_and_points() -> None:
        spectrum.spectrum_of(links)
        spectrum.classical_points(rtt, toolchain.DIMENSION)

    @threadpool_limits.wrap(1)
    def least_squares() -> None:
        points["ours"] = refine(links, start)

    def smacof() -> None:
        points["theirs"] = Coordinates(toolchain.least_squares(square, start))

    contests = {
        "TIV census": (lambda: census(links), "NumPy", lambda: toolchain.triangles(square)),
        "Eigenvalues and classical coordinates": (
            eigenvalues_and_points, "scikit-bio", lambda: toolchain.classical(square),
        ),
        "Least squares": (least_squares, "scikit-learn", smacof),
    }  # fmt: skip
    for work, (ours, peer, theirs) in contests.items():
        ours()
        our_seconds, their_seconds = bench.best(ours, theirs)
        row(f"{work}, 2,500 hosts", our_seconds, peer, their_seconds)
    print("Stress:", {name: round(stress(links, fit), 6) for name, fit in points.items()})


def first_run(bench: Bench) -> None:
    cache, path = str(bench.folder / "numba"), bench.matrix(500)
    for when in ("first after install", "again"):
        took = seconds(lambda: process(NETSUIT, "analyze", path, NUMBA_CACHE_DIR=cache))
        row(f"Full report, 500 hosts, {when}", took)


def each_analysis(bench: Bench) -> None:
    """One at a time, as on a server."""
    netsuit.analyze(bench.matrix(60))
    for path in bench.matrix(250), bench.matrix(2500), *bench.matrices:
        network, arrays = netsuit.read(path).network, {}
        for analysis in plan():
            start = time.perf_counter()
            context = Context(network, Options(), arrays, lambda *_: None)
            arrays |= pipeline.run(analysis, context).arrays
            row(f"{analysis.title}, {len(network):,} hosts", time.perf_counter() - start)
