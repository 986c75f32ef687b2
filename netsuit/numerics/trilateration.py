"""Placing hosts against fixed anchors by Levenberg-Marquardt steps, a host in each lane."""

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.numerics import lanes
from netsuit.numerics.lanes import LANES, load, store
from netsuit.numerics.parallel import by_rows, kernel

HOSTS_PER_TASK = 640
MAX_STEPS, TOLERANCE = 60, 1e-4
FIRST_DAMPING, LEAST_DAMPING = 0.1, 1e-7


def locate(anchors: Floats, rtt: Floats, weights: Floats) -> Floats:
    """For each row, the point that minimises Σ weight (distance to anchor - RTT)²."""
    unit, dimension = rtt.mean(), anchors.shape[1]
    anchors = np.ascontiguousarray(anchors / unit, np.float32)

    def block(rows: slice) -> Floats:
        targets, shares = rtt[rows] / unit, weights[rows] / weights[rows].sum(axis=1, keepdims=True)
        # The sum has local minima: try either side of the anchors that pull hardest.
        centres, away = shares @ anchors, targets.min(axis=1, keepdims=True) / np.sqrt(dimension)
        points = np.stack([_in_lanes(centres + away), _in_lanes(centres - away)])
        costs = _descend(anchors, _in_lanes(targets), _in_lanes(shares), points)
        best = np.where((costs[0] <= costs[1])[:, None], *points)
        return best.transpose(0, 2, 1).reshape(-1, dimension)[: len(targets)]

    return unit * np.concatenate(by_rows(block, len(rtt), HOSTS_PER_TASK), dtype=float)


def _in_lanes(values: Floats) -> Floats:
    """(hosts, columns) as (groups, columns, LANES). The last host fills the last group."""
    hosts = np.minimum(np.arange(len(values) + -len(values) % LANES), len(values) - 1)
    return values[hosts.reshape(-1, LANES)].transpose(0, 2, 1).astype(np.float32, order="C")


@kernel
def _descend(anchors: Floats, rtt: Floats, shares: Floats, points: Floats) -> Floats:
    """Moves `points`, which is (starts, groups, dimension, LANES), and returns their costs."""
    starts, groups, dimension, _ = points.shape
    costs = np.full((starts, groups, LANES), np.inf, np.float32)
    # The normal equations at the best point so far, at the trial point, and in factors.
    systems = np.zeros((3, (dimension + 1) * dimension, LANES), np.float32)
    known, new, factor = systems[0], systems[1], systems[2]
    trial, damping = np.empty((dimension, LANES), np.float32), np.empty(LANES, np.float32)
    new_cost, better = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    for start in range(starts):
        for group in range(groups):
            point, cost = points[start, group], costs[start, group]
            store(damping, 0, lanes.filled(FIRST_DAMPING))
            for axis in range(dimension):
                store(trial, axis, load(point, axis))
            for _ in range(MAX_STEPS):
                _linearise(anchors, rtt[group], shares[group], trial, new, new_cost)
                moving = False
                for lane in range(LANES):
                    gain = cost[lane] - new_cost[lane]
                    moving |= abs(gain) > TOLERANCE * new_cost[lane] + 1e-13
                    better[lane] = gain > 0
                    damping[lane] = max(damping[lane] * (0.4 if gain > 0 else 4), LEAST_DAMPING)
                    if gain > 0:
                        cost[lane] = new_cost[lane]
                _copy_where(better, trial, point)
                if not moving:
                    break
                _copy_where(better, new, known)
                _solve(known, damping, factor, trial)
                for axis in range(dimension):
                    store(trial, axis, load(point, axis) - load(trial, axis))
    return costs


@kernel
def _copy_where(wanted: Floats, source: Floats, target: Floats) -> None:
    for row in range(len(source)):
        store(target, row, lanes.where(load(wanted, 0), load(source, row), load(target, row)))


@kernel
def _linearise(
    anchors: Floats, rtt: Floats, shares: Floats, point: Floats, system: Floats, cost: Floats
) -> None:
    """Row i of `system` gets the lower triangle of the curvature, and its last row the slope."""
    count, dimension = anchors.shape
    # For each anchor, the direction to it and then the error, all times the root of its share.
    terms, squares = np.empty(((dimension + 1) * count, LANES), np.float32), lanes.filled(0)
    for anchor in range(count):
        length = lanes.filled(1e-20)
        for axis in range(dimension):
            offset = load(point, axis) - anchors[anchor, axis]
            length += offset * offset
        length, root = lanes.sqrt(length), lanes.sqrt(load(shares, anchor))
        error, scale = root * (length - load(rtt, anchor)), root / length
        squares += error * error
        store(terms, dimension * count + anchor, error)
        for axis in range(dimension):
            store(terms, axis * count + anchor, (load(point, axis) - anchors[anchor, axis]) * scale)
    store(cost, 0, squares)
    for row in range(dimension + 1):
        for column in range(min(row + 1, dimension)):
            total = lanes.filled(0)
            for anchor in range(count):
                total += load(terms, row * count + anchor) * load(terms, column * count + anchor)
            store(system, row * dimension + column, total)


@kernel
def _solve(system: Floats, damping: Floats, factor: Floats, step: Floats) -> None:
    """By Cholesky's method, which also does the forward substitution in the last row."""
    dimension = len(step)
    for column in range(dimension):
        pivot = lanes.filled(1)
        for row in range(column, dimension + 1):
            value = load(system, row * dimension + column)
            for k in range(column):
                value -= load(factor, row * dimension + k) * load(factor, column * dimension + k)
            if row == column:
                value = lanes.maximum(value, 0) + load(damping, 0)
                pivot = 1 / lanes.sqrt(value)
            store(factor, row * dimension + column, value * pivot)
    for column in range(dimension - 1, -1, -1):
        value = load(factor, dimension * dimension + column)
        for row in range(column + 1, dimension):
            value -= load(factor, row * dimension + column) * load(step, row)
        store(step, column, value / load(factor, column * dimension + column))
