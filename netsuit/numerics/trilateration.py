"""Placing hosts one by one against fixed anchors, by Levenberg-Marquardt steps."""

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.numerics.parallel import by_rows

HOSTS_PER_TASK = 640
MAX_STEPS = 60
TOLERANCE = 1e-5


def locate(anchors: Floats, rtt: Floats, weights: Floats) -> Floats:
    """For each row, the point that minimises Σ weight (distance to anchor - RTT)²."""

    def block(rows: slice) -> Floats:
        targets, shares = rtt[rows], weights[rows] / weights[rows].sum(axis=1, keepdims=True)
        # The sum has local minima: try either side of the anchors that pull hardest.
        centres = shares @ anchors
        away = targets.min(axis=1, keepdims=True) / np.sqrt(anchors.shape[1])
        first, second = (_descend(anchors, targets, shares, centres + s * away) for s in (1, -1))
        return np.where((first[1] <= second[1])[:, None], first[0], second[0])

    return np.concatenate(by_rows(block, len(rtt), HOSTS_PER_TASK))


def _descend(anchors: Floats, rtt: Floats, shares: Floats, points: Floats) -> tuple[Floats, Floats]:
    def distances(points: Floats) -> tuple[Floats, Floats]:
        offsets = points[:, None] - anchors
        return offsets, np.sqrt(np.einsum("had,had->ha", offsets, offsets)) + 1e-30

    costs = (shares * (distances(points)[1] - rtt) ** 2).sum(axis=1)
    damping = np.full(len(points), 0.1)
    identity = np.eye(anchors.shape[1])
    moving = np.arange(len(points))
    for _ in range(MAX_STEPS):
        share, target = shares[moving], rtt[moving]
        offsets, lengths = distances(points[moving])
        directions = offsets / lengths[..., None]
        weighted = (directions * share[..., None]).transpose(0, 2, 1)
        curvature = weighted @ directions + damping[moving, None, None] * identity
        slope = weighted @ (lengths - target)[..., None]
        trial = points[moving] - np.linalg.solve(curvature, slope)[..., 0]

        gains = costs[moving] - (share * (distances(trial)[1] - target) ** 2).sum(axis=1)
        better = gains > 0
        points[moving[better]] = trial[better]
        costs[moving[better]] -= gains[better]
        damping[moving] = np.maximum(damping[moving] * np.where(better, 0.4, 4), 1e-9)
        moving = moving[np.abs(gains) > TOLERANCE * costs[moving]]
        if not len(moving):
            break
    return points, costs
