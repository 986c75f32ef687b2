"""Points whose distances fit the measured RTTs in the least-squares sense."""

import numpy as np
from scipy.optimize import minimize

from netsuit.network.arrays import Floats
from netsuit.numerics.parallel import by_rows, kernel, per_host

ROWS_PER_TASK = 640


def fit_points(
    rtt: Floats,
    start: Floats,
    weights: Floats | None = None,
    tolerance: float = 1e-4,
) -> tuple[Floats, float]:
    """Minimise Σ weight (distance - RTT)² by L-BFGS; return the points and that sum.

    It stops when a step gains less than `tolerance` of the sum.
    """
    hosts, dimension = start.shape
    unit = np.sqrt(np.nanmean(rtt[:: max(1, hosts // 200)] ** 2))
    targets = per_host(lambda rows: np.fmax(rtt[rows] / unit, 0, dtype=np.float32), hosts)
    if weights is None:
        pull = np.count_nonzero(targets, axis=1).astype(float)
        pair_weights = np.ones((1, hosts), np.float32)
    else:
        pair_weights = np.where(targets > 0, weights, 0).astype(np.float32)
        pull = pair_weights.sum(axis=1, dtype=float)
    # Scaled by the pull on each host, a unit step is about the step of SMACOF.
    scale = 1 / np.sqrt(np.where(pull > 0, pull, 1))
    # SciPy's test is relative only for values above 1.
    gain = 1e12 / pull.sum()

    def objective(variables: Floats) -> tuple[float, Floats]:
        axes = (variables.reshape(dimension, hosts) * scale).astype(np.float32)
        gradient = np.empty((dimension, hosts))
        sums = by_rows(
            lambda rows: _stress(targets, pair_weights, axes, rows.start, rows.stop, gradient),
            hosts,
            ROWS_PER_TASK,
        )
        return gain * sum(sums) / 2, (2 * gain * scale * gradient).ravel()

    # Coincident points and all-zero axes are saddles, which a tiny fixed shake leaves.
    shake = np.random.default_rng(0).normal(0, 1e-4, start.shape)
    result = minimize(
        objective,
        ((start / unit + shake).T / scale).ravel(),
        jac=True,
        method="L-BFGS-B",
        options={"ftol": tolerance, "gtol": 0, "maxiter": 1000, "maxcor": 6},
    )
    points = (result.x.reshape(dimension, hosts) * scale).T * unit
    return points, float(result.fun / gain * unit**2)


@kernel
def _stress(
    targets: Floats, weights: Floats, axes: Floats, start: int, stop: int, gradient: Floats
) -> float:
    """Targets of zero are missing. One row of `weights` serves for all hosts."""
    dimension, hosts = axes.shape
    zero, total = np.float32(0), 0.0
    work = np.empty(hosts, np.float32)
    for host in range(start, stop):
        target, weight = targets[host], weights[min(host, len(weights) - 1)]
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
            squares += weight[other] * error * error
            work[other] = weight[other] * error / distance
        total += float(squares)
        for axis in range(dimension):
            others = axes[axis]
            own, force = others[host], zero
            for other in range(hosts):
                force += work[other] * (own - others[other])
            gradient[axis, host] = force
    return total
