"""Series in which the test plants the faults."""

import numpy as np

from netsuit.events import Watch
from netsuit.network.history import History
from netsuit.network.hosts import Hosts
from netsuit.network.samples import Samples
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


def nightly(stack, names=None):
    """A pair list, with snapshot s at 02:00 on day s + 1 of March 2026."""
    names = names or [f"h{host}" for host in range(stack.shape[1])]
    return "time,source,target,rtt_ms\n" + "".join(
        f"2026-03-{day + 1:02}T02:00:00Z,{names[i]},{names[j]},{stack[day, i, j]:.4f}\n"
        for day, i, j in zip(*np.nonzero(np.triu(stack > 0, 1)), strict=True)
    )


def history(stack, *, hours=24, **columns):
    """Of a (snapshots, sources, targets) stack. Host h is called `h007`."""
    count, hosts = len(stack), np.arange(stack.shape[1])
    snapshot = np.arange(count)[:, None, None]
    samples = Samples(hosts[:, None], hosts[None, :], stack, snapshot=snapshot, **columns)
    times = 1_772_330_400 + 3600.0 * hours * np.arange(count)
    return History(
        Hosts.named(f"h{host:03}" for host in hosts), Series.of(samples, times, len(hosts))
    )


def watched(past):
    watch = Watch()
    watch.add(past)
    return watch


def named(watch, event):
    """The hosts of an event, by their numbers in the world."""
    hosts = np.union1d(event.block.hosts, event.block.others)
    return {int(watch.hosts.names[host][1:]) for host in hosts}


class Pinged:
    """A network in which each single ping is drawn, with a queueing delay that has a long tail.

    Faults are planted in `path` (ms), `loss` (the chance of each ping), `bursts` (the chance that
    it takes `burst_ms` more) and `silent` (no line of output). All are (snapshots, source, target).
    """

    def __init__(self, hosts=16, snapshots=24, *, ms=100, noise=0.01, pings=5, loss=0.003, seed=0):
        self.rng, self.pings, self.ms = np.random.default_rng([seed, 1]), pings, ms
        self.noise, self.burst_ms = noise, 3 * ms
        # A route's state is the same both ways, and a host's load is that of all its pairs.
        self.path = quiet(snapshots, hosts, noise=noise, spikes=0.003, ms=ms, seed=seed)
        load = self.rng.exponential(noise * ms / 3, (snapshots, hosts))
        self.path += load[:, :, None] + load[:, None, :]
        self.loss, self.bursts = np.full(self.path.shape, loss), np.full(self.path.shape, 0.003)
        self.silent = np.isnan(self.path)
        self.hosts = np.arange(hosts)

    def between(self, sources, targets=None, *, both=True):
        here = np.isin(self.hosts, sources)
        mask = here[:, None] & (~here if targets is None else np.isin(self.hosts, targets))
        return mask | (mask.T & both)

    def history(self, hours=24):
        rng, shape = self.rng, (*self.path.shape, self.pings)
        rtt = self.path[..., None] * (1 + rng.exponential(self.noise, shape))
        rtt += self.burst_ms * (rng.random(shape) < self.bursts[..., None])
        rtt[rng.random(shape) < self.loss[..., None]] = np.nan
        snapshot, source, target, _ = cells = np.nonzero(
            ~np.broadcast_to(self.silent[..., None], shape)
        )
        rtt = rtt[cells]
        samples = Samples(
            source, target, rtt, None, np.ones(len(rtt)), 1.0 * (rtt > 0), None, snapshot
        )
        times = 1_772_330_400 + 3600.0 * hours * np.arange(len(self.path))
        hosts = Hosts.named(f"h{host:03}" for host in self.hosts)
        return History(hosts, Series.of(samples, times, len(hosts)))
