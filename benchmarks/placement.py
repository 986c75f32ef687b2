"""Choosing sites beside HiGHS and FasterPAM, and both questions beside the core four."""

from functools import partial

import numpy as np
import polars as pl
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.spatial.distance import squareform
from threadpoolctl import threadpool_limits

import netsuit
from benchmarks.bench import REGIONS, Bench, process, row, seconds
from benchmarks.numerics import ANALYZE_CORE
from netsuit.network.links import LinkMatrix
from netsuit.numerics.placement.median import Median
from netsuit.numerics.placement.search import Budget, Rules, Solution
from netsuit.numerics.spectrum import complete_hosts
from netsuit.studies.placement import BRIEF_WORK
from tests.services import NETSUIT

HOSTS, CLIENTS, CANDIDATES = 490, 10_000, 500


def _by_highs(rtt: np.ndarray, count: int) -> float:
    """The textbook program: a variable for each pair and for each site."""
    hosts = len(rtt)
    each, ones = sparse.eye(hosts), np.ones((1, hosts))
    opened = np.r_[np.zeros(hosts**2), np.ones(hosts)]
    served = sparse.hstack([sparse.kron(each, ones), 0 * each])
    only_if_open = sparse.hstack([sparse.eye(hosts**2), -sparse.kron(ones.T, each)])
    rules = [
        LinearConstraint(served, 1, 1),
        LinearConstraint(only_if_open, ub=0),
        LinearConstraint(opened, count, count),
    ]
    costs = np.r_[rtt.ravel(), np.zeros(hosts)]
    return milp(costs, constraints=rules, integrality=opened, bounds=Bounds(0, 1)).fun / hosts


@threadpool_limits.wrap(1)
def _by_netsuit(rtt: np.ndarray, count: int) -> Solution:
    hosts = len(rtt)
    rules = Rules(count, np.zeros(hosts, np.int8), np.arange(hosts))
    return Median.of(rtt, np.full(hosts, 1 / hosts)).solve(rules, Budget(work=BRIEF_WORK))


def _compare(name: str, rtt: np.ndarray, count: int, bench: Bench) -> None:
    from kmedoids import fasterpam

    ours, optimum = _by_netsuit(rtt, count), []
    [our_seconds] = bench.best(partial(_by_netsuit, rtt, count))
    their_seconds = seconds(lambda: optimum.append(_by_highs(rtt, count)))
    row(f"{count} sites, {name}", our_seconds, "HiGHS", their_seconds)
    pam = min(fasterpam(rtt, count, random_state=seed, n_cpu=1).loss for seed in range(10))
    print(
        f"Mean RTT {ours.cost[0]:.4f}, bound {ours.bound:.4f}; HiGHS {optimum[0]:.4f}; "
        f"best of ten FasterPAM runs {pam / len(rtt):.4f}"
    )


def beside_peers(bench: Bench) -> None:
    """On the real matrices, if any are given."""
    for path in bench.matrices or [bench.matrix(HOSTS)]:
        rtt = netsuit.read(path).network.rtt
        complete = complete_hosts(LinkMatrix(rtt))
        rtt = np.nan_to_num(rtt[np.ix_(complete, complete)])
        for count in (5, 20):
            _compare(f"{path.name}, {len(rtt)} hosts", rtt, count, bench)


def beside_the_core(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    places = rng.normal(rng.choice(250 * rng.random((6, 3)), CLIENTS + CANDIDATES), 15)
    access = rng.exponential(6, len(places))
    paths = np.linalg.norm(places[:CLIENTS, None] - places[CLIENTS:], axis=2)
    rtt = paths * rng.lognormal(0.1, 0.2, paths.shape) + access[:CLIENTS, None] + access[CLIENTS:]
    table = pl.DataFrame(rtt, schema=[f"server-{n}" for n in range(CANDIDATES)])
    table.insert_column(0, pl.Series("client", [f"client-{n}" for n in range(CLIENTS)]))
    table.write_csv(rectangle := bench.folder / "rectangle.csv", float_precision=3)
    # The regions of the matrix, as a file of hosts would name them.
    square = np.loadtxt(matrix := bench.matrix(HOSTS), delimiter=",")
    regions = fcluster(linkage(squareform(square, checks=False), "ward"), REGIONS, "maxclust")
    listed = pl.DataFrame({"host": np.arange(1, HOSTS + 1), "region": regions})
    listed.write_csv(groups := bench.folder / "regions.csv")
    questions = {
        "5 replicas that outlast a region": (
            matrix,
            "--replicas=5",
            "--survive=group",
            "--hosts",
            groups,
        ),
        "The fewest sites for 95% within 50 ms": (matrix, "--within=50", "--share=0.95"),
        f"5 replicas among {HOSTS} hosts": (bench.matrix(HOSTS), "--replicas", 5),
        f"20 sites for {CLIENTS:,} clients among {CANDIDATES}": (rectangle, "--sites", 20),
    }
    for work, (path, *question) in questions.items():
        ours, core = bench.best(
            partial(process, NETSUIT, "place", path, *question),
            partial(process, *ANALYZE_CORE, path),
        )
        row(f"{work}, whole process", ours, "core four", core)
