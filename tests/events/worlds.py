"""Series in which the test plants the faults."""

import numpy as np

from netsuit.network.links import LinkMatrix
from netsuit.network.series import Series

REGIONS = 4


def quiet(snapshots=10, hosts=40, *, noise=0.01, spikes=0.0, ms=100, seed=0):
    """(snapshots, hosts, hosts). Host h lies in region h % REGIONS."""
    rng = np.random.default_rng(seed)
    points = np.eye(REGIONS)[np.arange(hosts) % REGIONS] + rng.normal(0, 0.1, (hosts, REGIONS))
    usual = ms * (0.05 + np.linalg.norm(points[:, None] - points, axis=2))
    shape = snapshots, hosts, hosts
    factors = rng.lognormal(0, noise, shape) + (rng.random(shape) < spikes) * rng.exponential(
        1, shape
    )
    upper = np.triu(usual * factors, 1)
    return np.where(np.eye(hosts, dtype=bool), np.nan, upper + upper.transpose(0, 2, 1))


def add(stack, hosts, ms, others=None):
    """To the pairs between `hosts` and `others`, which are all other hosts unless given."""
    everyone = np.arange(stack.shape[1])
    here = np.isin(everyone, hosts)
    between = here[:, None] & (~here if others is None else np.isin(everyone, others))
    stack[:, between | between.T] += ms


def probed(stack, share, *, same_pairs, seed=0):
    shape = stack.shape[1:] if same_pairs else stack.shape
    kept = np.triu(np.random.default_rng(seed).random(shape) < share, 1)
    return np.where(kept | np.swapaxes(kept, -1, -2), stack, np.nan)


def series(stack):
    snapshots = [LinkMatrix(square).listed() for square in stack]
    return Series.of(stack.shape[1], snapshots, np.full(len(stack), np.nan))


def nightly(stack, names=None):
    """A pair list, with snapshot s at 02:00 on day s + 1 of March 2026."""
    names = names or [f"h{host}" for host in range(stack.shape[1])]
    return "time,source,target,rtt_ms\n" + "".join(
        f"2026-03-{day + 1:02}T02:00:00Z,{names[i]},{names[j]},{stack[day, i, j]:.4f}\n"
        for day, i, j in zip(*np.nonzero(np.triu(stack > 0, 1)), strict=True)
    )
