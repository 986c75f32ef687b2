"""The usual shares of lost pings and of gaps in each direction, and the signal of the two."""

import numpy as np

from netsuit.events.memory import Memory
from netsuit.events.mesh import Mesh
from netsuit.events.probes import REPEATS, Probes
from netsuit.events.signals import Loss
from netsuit.network.arrays import Bools, Floats, Ints

# Even a flawless network is taken to lose this share of its pings.
_LEAST_RATE = 0.002
# After so many, each snapshot counts for less than the last, so that loss which creeps up is seen.
_FULL_SNAPSHOTS = 5
# What was accepted counts as so many trials.
_ACCEPTED = 100


def read(memory: Memory, mesh: Mesh, probes: Probes, absent: Bools) -> Loss:
    known = memory["gaps.trials"] > 0
    # Where pairs go missing by chance, as many turn up. Many more mean that other pairs are probed.
    turned_up = np.zeros(len(mesh), bool)
    if absent.any() and not known.all():
        veterans = mesh.host_sums(None, np.flatnonzero(known)) > 0
        turned_up = veterans[mesh.source] & veterans[mesh.target] & ~known
        turned_up &= turned_up.mean() < 1 - REPEATS
    gaps = _rate(memory, mesh, "gaps")
    pings = np.maximum(_rate(memory, mesh, "pings"), _LEAST_RATE)
    usual = np.minimum(gaps + (1 - gaps) * pings, 0.99)
    excess = np.where(known, probes.lost / probes.sent - usual, np.nan)
    return Loss(excess, usual, 0, turned_up, known, absent, probes.sent, gaps)


def _rate(memory: Memory, mesh: Mesh, name: str) -> Floats:
    """That of each direction is its own, its hosts' or the network's: whichever is most."""
    trials, failures = memory[f"{name}.trials"], memory[f"{name}.failures"]
    if not len(some := np.flatnonzero(failures)):
        return np.zeros(len(mesh), np.float32)
    of_hosts = mesh.host_sums(failures[some], some) / (mesh.totals(trials) + 2)
    rate = mesh.larger_end(np.maximum(of_hosts, failures.sum() / trials.sum()).astype(np.float32))
    surely = failures[some] - np.sqrt(failures[some]) / 2
    rate[some] = np.maximum(rate[some], surely / (trials[some] + 2))
    return np.minimum(rate, 0.95)


def learn(memory: Memory, probes: Probes, absent: Bools, frozen: Bools) -> None:
    count = memory["loss.count"]
    count += ~frozen
    weight = ~frozen * np.minimum(1, _FULL_SNAPSHOTS / np.maximum(count, 1))
    memory["gaps.trials"][:] += weight
    memory["gaps.failures"][absent] += weight[absent]
    weight[absent] = 0
    memory["pings.trials"][:] += weight * probes.sent
    memory["pings.failures"][:] += weight * probes.lost


def accept(memory: Memory, at: Ints, sizes: Floats, *, unmeasured: bool) -> None:
    name = "gaps" if unmeasured else "pings"
    trials, failures = memory[f"{name}.trials"], memory[f"{name}.failures"]
    share = np.minimum(failures[at] / np.maximum(trials[at], 1) + sizes, 1)
    trials[at] = np.maximum(trials[at], _ACCEPTED)
    failures[at] = share * trials[at]
