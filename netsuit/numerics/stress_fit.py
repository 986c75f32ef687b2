"""Points whose distances fit the measured RTTs in the least-squares sense."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import minimize

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList, Partners
from netsuit.numerics.parallel import by_rows, kernel, per_row

ROWS_PER_TASK, LISTED_TASKS = 640, 4
# A fit stops when a step gains less than this share of the loss.
TOLERANCE = 1e-4

# Takes (dimension, hosts) coordinates and a range of hosts. Fills in those hosts' columns of the
# gradient, and returns their sum of squared errors.
Loss = Callable[[Floats, int, int, Floats], float]


def fit_matrix(rtt: Floats, start: Floats) -> Floats:
    """From `start` to the points of least stress, both (hosts, dimension)."""
    hosts = len(rtt)
    unit = np.sqrt(np.nanmean(rtt[:: max(1, hosts // 200)] ** 2))
    targets = per_row(lambda rows: np.fmax(rtt[rows] / unit, 0, dtype=np.float32), hosts)
    degrees = np.count_nonzero(targets, axis=1)
    return _minimise(partial(_stress, targets), ROWS_PER_TASK, start, unit, degrees)


def fit_list(links: LinkList, start: Floats) -> Floats:
    unit = np.sqrt(np.mean(links.rtt**2))
    partners = links.partners._replace(rtt=(links.partners.rtt / unit).astype(np.float32))
    per_task = max(ROWS_PER_TASK, math.ceil(links.hosts / LISTED_TASKS))
    return _minimise(partial(_listed_stress, partners), per_task, start, unit, links.degrees)


def _minimise(loss: Loss, per_task: int, start: Floats, unit: float, degrees: Ints) -> Floats:
    """By L-BFGS, in multiples of `unit`."""
    hosts, dimension = start.shape
    # Scaled by each host's links, a unit step is about the step of SMACOF.
    scale = 1 / np.sqrt(np.maximum(degrees, 1))
    # SciPy's test is relative only for values above 1.
    gain = 1e12 / degrees.sum()

    def objective(variables: Floats) -> tuple[float, Floats]:
        axes = (variables.reshape(dimension, hosts) * scale).astype(np.float32)
        gradient = np.empty((dimension, hosts))
        sums = by_rows(lambda rows: loss(axes, rows.start, rows.stop, gradient), hosts, per_task)
        return gain * sum(sums) / 2, (2 * gain * scale * gradient).ravel()

    # Coincident points and all-zero axes are saddles, which a tiny fixed shake leaves.
    shake = np.random.default_rng(0).normal(0, 1e-4, start.shape)
    result = minimize(
        objective,
        ((start / unit + shake).T / scale).ravel(),
        jac=True,
        method="L-BFGS-B",
        options={"ftol": TOLERANCE, "gtol": 0, "maxiter": 1000, "maxcor": 6},
    )
    return (result.x.reshape(dimension, hosts) * scale).T * unit


@kernel
def _listed_stress(
    partners: Partners, axes: Floats, start: int, stop: int, gradient: Floats
) -> float:
    # With a host's coordinates side by side, a partner costs one cache miss.
    points, total = axes.T.copy(), 0.0
    widest = np.diff(partners.starts[start : stop + 1]).max()
    offsets, work = np.empty((len(axes), widest), np.float32), np.empty(widest, np.float32)
    for host in range(start, stop):
        first, count = partners.starts[host], partners.starts[host + 1] - partners.starts[host]
        # In a loop of their own those misses overlap, and the loops that follow vectorise.
        for index in range(count):
            other = partners.hosts[first + index]
            for axis in range(len(axes)):
                offsets[axis, index] = points[host, axis] - points[other, axis]
        work[:count] = 1e-20
        for axis in range(len(axes)):
            for index in range(count):
                work[index] += offsets[axis, index] * offsets[axis, index]
        squares, rtt = np.float32(0), partners.rtt[first:]
        for index in range(count):
            distance = np.sqrt(work[index])
            squares += (distance - rtt[index]) * (distance - rtt[index])
            work[index] = (distance - rtt[index]) / distance
        total += float(squares)
        for axis in range(len(axes)):
            force = np.float32(0)
            for index in range(count):
                force += work[index] * offsets[axis, index]
            gradient[axis, host] = force
    return total


@kernel
def _stress(targets: Floats, axes: Floats, start: int, stop: int, gradient: Floats) -> float:
    """Targets of zero are missing."""
    dimension, hosts = axes.shape
    zero, total = np.float32(0), 0.0
    work = np.empty(hosts, np.float32)
    for host in range(start, stop):
        target = targets[host]
        work[:] = 1e-20
        for axis in range(dimension):
            others = axes[axis]
            own = others[host]
            for other in range(hosts):
                work[other] += (own - others[other]) * (own - others[other])
        squares = zero
        for other in range(hosts):
            distance = np.sqrt(work[other])
            error = distance - target[other] if target[other] > zero else zero
            squares += error * error
            work[other] = error / distance
        total += float(squares)
        for axis in range(dimension):
            others = axes[axis]
            own, force = others[host], zero
            for other in range(hosts):
                force += work[other] * (own - others[other])
            gradient[axis, host] = force
    return total
