"""Weighted least squares on listed links, by L-BFGS inside one kernel.

A fit never takes the GIL, so many small ones run side by side. A host's coordinates lie in the
lanes of a vector register, so up to sixteen dimensions cost no more than one.
"""

import math
from typing import NamedTuple

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList
from netsuit.numerics import lanes
from netsuit.numerics.lanes import LANES, Lanes, load, store
from netsuit.numerics.parallel import kernel

MEMORY, MAX_STEPS, MAX_HALVINGS = 6, 1000, 20
# A fit stops when two steps in a row gain less than this share of the loss, or it is exact.
TOLERANCE, EXACT = 2e-4, 1e-11
# Rounds off the corner at zero that norms with p ≤ 1 have, in units of the typical RTT.
SMOOTHING = 1e-3
LINKS_AT_A_TIME = 64
# With more hosts than the cache holds, their rows are fetched ahead.
CACHED_HOSTS = 4000
# In this many dimensions hosts get past each other, so a fit hardly depends on its start.
ROOMY_DIMENSION = 7


class Descent(NamedTuple):
    """`points` is (hosts, dimension), and `loss` is Σ weight (distance + heights - RTT)²."""

    points: Floats
    heights: Floats
    loss: float


class _Problem(NamedTuple):
    """The variables are `rows` rows of lanes for each host, then the roots of the heights."""

    first: Ints
    second: Ints
    rtt: Floats
    weights: Floats
    hosts: int
    rows: int
    p: float


def descend(
    links: LinkList,
    points: Floats,
    heights: Floats | None = None,
    *,
    weights: Floats | None = None,
    p: float = 2,
    tolerance: float = TOLERANCE,
) -> Descent:
    """From these `points` and `heights`, under the p-norm, where p is a multiple of a half.

    `points` may be (starts, hosts, dimension), and the best of the fits counts. A height never
    turns negative, and one that starts at zero stays there.
    """
    hosts, dimension = points.shape[-2:]
    rows = math.ceil(dimension / LANES)
    weights = np.ones(len(links)) if weights is None else weights
    unit, weight = math.sqrt(links.rtt @ links.rtt / len(links)), weights.sum() / len(links)
    ends = (np.ascontiguousarray(end, np.uint32) for end in (links.first, links.second))
    values = (each.astype(np.float32) for each in (links.rtt / unit, weights / weight))
    problem = _Problem(*ends, *values, hosts, rows, float(p))  # type: ignore[call-arg, arg-type]
    # Divided by the total weight of a host's links, the gradient is about the step of SMACOF.
    pull = links.host_sums(weights / weight)
    steps = (0.5 / np.where(pull > 0, pull, 1)).astype(np.float32)
    steps = np.concatenate([steps.repeat(rows * LANES), steps])

    variables, size = lanes.aligned_zeros(hosts * (rows + 1)).ravel(), hosts * rows * LANES
    variables = variables[: size + hosts]
    coordinates, roots = variables[:size].reshape(hosts, -1)[:, :dimension], variables[size:]

    def fit(start: Floats) -> Descent:
        coordinates[:], roots[:] = start / unit, 0 if heights is None else np.sqrt(heights / unit)
        loss = float(_minimise(problem, variables, steps, tolerance) * weight * unit**2)
        return Descent(coordinates.astype(float) * unit, roots.astype(float) ** 2 * unit, loss)

    return min(map(fit, points.reshape(-1, hosts, dimension)), key=lambda found: found.loss)


@kernel
def _loss(problem: _Problem, variables: Floats, gradient: Floats) -> float:  # noqa: C901
    """Fills in half of its gradient."""
    rows, p, loss = problem.rows, np.float32(problem.p), 0.0
    roots = variables[problem.hosts * rows * LANES :]
    root_gradient = gradient[problem.hosts * rows * LANES :]
    slopes = np.empty((LINKS_AT_A_TIME * rows, LANES), np.float32)
    work = np.empty((3, LINKS_AT_A_TIME), np.float32)
    powers, forces, distances = work[0], work[1], work[2]
    for index in range(len(gradient)):
        gradient[index] = 0
    # In three loops, a link need not wait for its root and quotient, and those are vectorised.
    for start in range(0, len(problem.rtt), LINKS_AT_A_TIME):
        part = slice(start, start + LINKS_AT_A_TIME)
        first, second = problem.first[part], problem.second[part]
        rtt, weights = problem.rtt[part], problem.weights[part]
        for link in range(len(rtt)):
            one, other, sums = first[link], second[link], lanes.filled(1e-21)
            if problem.hosts > CACHED_HOSTS:
                ahead = min(start + link + LINKS_AT_A_TIME // 2, len(problem.rtt) - 1)
                for host in problem.first[ahead], problem.second[ahead]:
                    lanes.prefetch(variables, host * rows * LANES)
                    lanes.prefetch(gradient, host * rows * LANES)
            for row in range(rows):
                offset = load(variables, one * rows + row) - load(variables, other * rows + row)
                power, slope = (offset * offset, offset) if p == 2 else _power(offset, p)
                sums += power
                store(slopes, link * rows + row, slope)
            powers[link] = lanes.total(sums)
            forces[link] = roots[one] * roots[one] + roots[other] * roots[other]
        for link in range(len(rtt) if p != 2 else 0):
            distances[link] = powers[link] ** (np.float32(1) / p)
        squares = np.float32(0)
        for link in range(len(rtt)):
            distance = np.sqrt(powers[link]) if p == 2 else distances[link]
            error = distance + forces[link] - rtt[link]
            forces[link] = weights[link] * error
            squares += forces[link] * error
            powers[link] = forces[link] * distance / powers[link]
        loss += float(squares)
        for link in range(len(rtt)):
            one, other, force = first[link], second[link], forces[link] + forces[link]
            root_gradient[one] += force * roots[one]
            root_gradient[other] += force * roots[other]
            for row in range(rows):
                push = load(slopes, link * rows + row) * powers[link]
                store(gradient, one * rows + row, load(gradient, one * rows + row) + push)
                store(gradient, other * rows + row, load(gradient, other * rows + row) - push)
    return loss


@kernel
def _power(offset: Lanes, p: np.float32) -> tuple[Lanes, Lanes]:
    """|x|^p, and its slope over p. x² s^(p/2 - 1) stands in, where s is x² and a little more."""
    square = offset * offset
    smooth = square + SMOOTHING**2
    factor, root = 1 / smooth, lanes.sqrt(lanes.sqrt(smooth))
    slope = offset * (2 + (p - 2) * square * factor) * (1 / p)
    for _ in range(int(2 * p)):
        factor *= root
    return square * factor, slope * factor


@kernel
def _dot(one: Floats, other: Floats) -> float:
    total = np.float32(0)
    for index in range(len(one)):
        total += one[index] * other[index]
    return float(total)


@kernel
def _add(vector: Floats, times: float, other: Floats) -> None:
    factor = np.float32(times)
    for index in range(len(vector)):
        vector[index] += factor * other[index]


@kernel
def _minimise(problem: _Problem, variables: Floats, steps: Floats, tolerance: float) -> float:
    """Nocedal and Wright's algorithm 7.5 with backtracking. `steps` is the first inverse Hessian.

    Moves `variables`, and returns the loss there.
    """
    size = len(variables)
    moves, turns = np.zeros((MEMORY, size), np.float32), np.zeros((MEMORY, size), np.float32)
    curvatures, shares = np.zeros(MEMORY), np.zeros(MEMORY)
    work = np.zeros((3, size), np.float32)
    gradient, new_gradient, move = work[0], work[1], work[2]
    loss, scale, stalls = np.inf, 1.0, 0
    for step in range(MAX_STEPS):  # The first does not move, and finds the gradient.
        new_loss, expected = loss, -_dot(gradient, move)
        _add(variables, 1.0, move)
        for _ in range(MAX_HALVINGS):
            new_loss = _loss(problem, variables, new_gradient)
            if new_loss <= loss - 1e-4 * expected:
                break
            _add(move, -0.5, move)
            _add(variables, -1.0, move)
            expected /= 2
        stalls = 0 if loss - new_loss > tolerance * new_loss else stalls + 1
        loss = new_loss
        if stalls == 2 or loss < EXACT * len(problem.rtt):
            break

        newest, stiffness = step % MEMORY, np.float32(0)
        for index in range(size):
            turn = new_gradient[index] - gradient[index]
            moves[newest, index], turns[newest, index] = move[index], turn
            stiffness += turn * turn * steps[index]
            gradient[index], move[index] = new_gradient[index], -new_gradient[index]
        curvature = _dot(moves[newest], turns[newest])
        curvatures[newest] = 1 / curvature if curvature > 1e-30 else 0
        scale = curvature / float(stiffness) if curvature > 1e-30 else scale
        for age in range(MEMORY):
            kept = (newest - age) % MEMORY
            shares[kept] = curvatures[kept] * _dot(moves[kept], move)
            _add(move, -shares[kept], turns[kept])
        for index in range(size):
            move[index] *= np.float32(scale) * steps[index]
        for age in range(MEMORY - 1, -1, -1):
            kept = (newest - age) % MEMORY
            _add(move, shares[kept] - curvatures[kept] * _dot(turns[kept], move), moves[kept])
    return loss
