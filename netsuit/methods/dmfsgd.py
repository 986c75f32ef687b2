"""DMFSGD (Liao et al., 2013): non-negative factors, by gradient steps on the absolute error."""

import numpy as np

from netsuit.methods.factors import RANK, Factors, factorise
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links, Partners
from netsuit.numerics.parallel import kernel

EPOCHS = 50
STEPS_PER_EPOCH = 32
RIDGE = 1.0
FIRST_EPOCH_RATE, RATE = 1e-5, 0.1
HALVINGS = 10
# The line search accepts a step that raises the loss by less than this.
SLACK_MS = 10.0


def fit(links: Links, settings: Settings) -> Factors:
    return factorise(links, settings.seed, _train)


def _train(
    partners: Partners, outgoing: Floats, incoming: Floats, rng: np.random.Generator
) -> None:
    for epoch in range(EPOCHS):
        turns = rng.integers(len(outgoing), size=STEPS_PER_EPOCH * len(outgoing))
        _epoch(partners, outgoing, incoming, turns, RATE if epoch else FIRST_EPOCH_RATE)


@kernel
def _epoch(
    partners: Partners, outgoing: Floats, incoming: Floats, turns: Ints, rate: float
) -> None:
    work = np.empty((RANK + 1, np.diff(partners.starts).max()))
    for host in turns:
        own = slice(partners.starts[host], partners.starts[host + 1])
        neighbours, rtt = partners.hosts[own], partners.rtt[own]
        _step(outgoing[host], incoming, neighbours, rtt, rate, work)
        _step(incoming[host], outgoing, neighbours, rtt, rate, work)


@kernel
def _step(
    vector: Floats, others: Floats, neighbours: Ints, rtt: Floats, rate: float, work: Floats
) -> None:
    """One step over all neighbours. `work` holds their vectors axis by axis, which vectorises."""
    for index, other in enumerate(neighbours):
        for axis in range(RANK):
            work[axis, index] = others[other, axis]
    signs, trial, descent = work[RANK], np.empty(RANK), np.empty(RANK)
    before = _loss(vector, work, rtt, signs)
    for axis in range(RANK):
        pull = -RIDGE * vector[axis]
        for index in range(len(rtt)):
            pull += signs[index] * work[axis, index]
        descent[axis] = pull
    for _ in range(HALVINGS):
        for axis in range(RANK):
            trial[axis] = max(0.0, vector[axis] + rate * descent[axis])
        if _loss(trial, work, rtt, signs) < before + SLACK_MS:
            break
        rate /= 2
    for axis in range(RANK):
        vector[axis] = trial[axis]


@kernel
def _loss(vector: Floats, axes: Floats, rtt: Floats, signs: Floats) -> float:
    loss = 0.0
    for axis in range(RANK):
        loss += RIDGE * vector[axis] ** 2
    for index in range(len(rtt)):
        error = rtt[index]
        for axis in range(RANK):
            error -= vector[axis] * axes[axis, index]
        loss += abs(error)
        signs[index] = 1.0 if error > 0 else -1.0
    return loss


METHOD = Method("dmfsgd", "DMFSGD", fit)
