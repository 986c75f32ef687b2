"""Place newcomers among the core hosts, and train a blender of their own on simulated ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsuit.methods.predictor.blender import Blend, Examples
from netsuit.methods.predictor.calibration import Calibrated, train_calibrated
from netsuit.methods.predictor.core import FULL, Effort
from netsuit.methods.predictor.features import Embedding
from netsuit.methods.predictor.layout import RESOLUTION
from netsuit.methods.predictor.look_alikes import (
    MAX_PROBES,
    NOISE_FLOOR,
    UPPER_BOUND,
    CoreRtts,
    Newcomers,
    Probes,
    match,
    newcomer_features,
)
from netsuit.network.arrays import Floats, Ints
from netsuit.numerics.parallel import in_parallel, kernel

# In units of the median RTT: so far that no host of another component looks alike.
OTHER_COMPONENT = 30
NEWCOMERS_PER_TASK, SIMULATED_PER_TASK = 32, 96
# So many core hosts are treated as new, with each number of probes, and asked for TARGETS RTTs.
SIMULATED_HOSTS, SIMULATED_PROBES, TARGETS = 384, (1, 1, 2, 3, 4, 6, 8, 12, 20), 8
# Their targets are drawn from this many links beyond the probes.
SPARE_LINKS = 32
# With fewer core hosts than this, intervals are calibrated by cross-fitting. With more they are
# stretched instead, as the models have seen the links of the simulated newcomers.
CROSS_FIT_HOSTS, IN_SAMPLE_STRETCH = 150, 1.1
# A newcomer whose best look-alike has this mismatch may well be somewhere new.
NOVEL_MISMATCH = 0.06
# A newcomer's next probe is chosen from this many core hosts. It has this variance in log RTT.
NEXT_CHOICES, PROBE_NOISE = 256, 0.02


@dataclass(frozen=True, eq=False)
class Placer:
    """All host numbers here are those of the core."""

    embedding: Embedding
    components: Ints  # (core hosts,)
    references: Ints  # (references,): the hosts that may serve as look-alikes, in random order
    saved_blender: Calibrated | None = None
    effort: Effort = FULL

    @cached_property
    def blender(self) -> Calibrated:
        """Trained when first needed, as most fits have no newcomer."""
        return self.saved_blender or self._train(np.random.default_rng(self.references))

    def rtts(self, first: Ints, second: Ints) -> Floats:
        """Measured where possible, and else estimated. See `CoreRtts`."""
        shape = np.broadcast_shapes(first.shape, second.shape)
        first, second = (np.broadcast_to(x, shape).astype(int).ravel() for x in (first, second))
        starts, partners, measured, _ = self.embedding.residuals
        rtt = _measured(starts, partners, measured, first, second)
        gaps = np.flatnonzero(rtt == 0)
        rtt[gaps] = self.embedding.ensembles.consensus(first[gaps], second[gaps])
        rtt[self.components[first] != self.components[second]] = OTHER_COMPONENT
        return rtt.reshape(shape)

    def place(self, probes: list[Probes]) -> Newcomers:
        """Of more than MAX_PROBES for one newcomer, the latest count."""

        def place_together(rows: Ints, count: int) -> Newcomers:
            used = np.reshape([list(probes[row].items())[-count:] for row in rows], (-1, count, 2))
            probed, rtt = used[..., 0].astype(np.int32), used[..., 1].astype(np.float32)
            # A host on the newcomer's own LAN is its best look-alike, whatever that host's height.
            on_lan, references = rtt < RESOLUTION, np.tile(self.references, (len(rows), 1))
            lacking = np.nonzero(on_lan & ~np.isin(probed, self.references))
            references[lacking[0], -1] = probed[lacking]
            ends = probed[..., None], references[:, None]
            theirs = np.where(on_lan[..., None] & np.equal(*ends), rtt[..., None], self.rtts(*ends))
            return match(probed, rtt, references, theirs)

        if not probes:
            return place_together(np.arange(0), 1)
        counts = np.minimum([len(each) for each in probes], MAX_PROBES)
        order = counts.argsort(kind="stable")
        tasks = batches_alike(order, counts, NEWCOMERS_PER_TASK)
        parts = in_parallel(lambda rows: place_together(rows, counts[rows[0]]), tasks)
        return Newcomers.joined(parts).only(order.argsort())

    def blend(self, newcomers: Newcomers, targets: Ints) -> Blend:
        """For each newcomer, its RTT to the core host in the same place of `targets`."""
        features = newcomer_features(newcomers, targets, self.rtts)
        estimate, below, above = self.blender.blend(features)
        # Seen from afar, two places may be mirror images: Sydney and Seoul are, from America.
        # So if the estimate is shorter than every probe, and no host matches the probes closely,
        # the interval reaches up to what the triangle inequality allows.
        shortest_probe = newcomers.rtt.min(axis=1, where=newcomers.rtt > 0, initial=np.inf)
        novelty = np.minimum(newcomers.mismatches[:, 0] / NOVEL_MISMATCH, 1) ** 2
        headroom = features.baseline + features.inputs[UPPER_BOUND] - estimate
        below_probes = estimate < np.log(shortest_probe)
        return Blend(estimate, below, np.maximum(above, below_probes * novelty * headroom))

    def next_probes(self, newcomer: Newcomers) -> Ints:
        """Hosts for one newcomer to probe, best first.

        The best is the one whose RTT explains most of the variance among the look-alikes' rows.
        """
        choices = np.setdiff1d(self.references[:NEXT_CHOICES], newcomer.probed[newcomer.rtt > 0])
        rows = np.log(self.rtts(newcomer.look_alikes.T, choices) + NOISE_FLOOR)
        weights = np.sqrt(newcomer.weights[0])  # The next probe should test the runners-up too.
        weights /= weights.sum()
        centred = (rows - weights @ rows) * np.sqrt(weights)[:, None]
        covariance = centred.T @ centred
        explained = (covariance**2).sum(axis=1) / (covariance.diagonal() + PROBE_NOISE)
        return choices[np.argsort(-explained, kind="stable")]

    def _train(self, rng: np.random.Generator) -> Calibrated:
        hosts = len(self.embedding.profiles)
        rtts: CoreRtts = self.rtts
        if hosts <= self.effort.references:  # Then the simulation asks for each pair several times.
            table = self.rtts(np.arange(hosts)[:, None], np.arange(hosts))
            rtts = lambda first, second: table[first, second]  # noqa: E731
        degrees = np.diff(self.embedding.residuals.starts)
        count = SIMULATED_HOSTS * self.effort.examples // FULL.examples
        simulated = np.resize(rng.permutation(np.flatnonzero(degrees)), count)
        groups = np.array_split(simulated, count // SIMULATED_PER_TASK)
        parts = in_parallel(
            lambda job: self._simulate(*job, rtts), zip(groups, rng.spawn(len(groups)), strict=True)
        )
        cross_fit = self.effort.calibrate and hosts < CROSS_FIT_HOSTS
        blender, stretches = train_calibrated(Examples.joined(parts), cross_fit, rng)
        return Calibrated(blender, stretches if cross_fit else IN_SAMPLE_STRETCH * stretches)

    def _simulate(self, hosts: Ints, rng: np.random.Generator, rtts: CoreRtts) -> Examples:
        """Treat core `hosts` as new: some links of each are its probes, and others its examples."""
        starts, partners, measured, _ = self.embedding.residuals
        degrees, most = np.diff(starts)[hosts], max(SIMULATED_PROBES)
        # (hosts, links): a random choice of each one's links, repeated if it has too few.
        drawn = [np.resize(rng.permutation(degree), most + SPARE_LINKS) for degree in degrees]
        entries = starts[hosts, None] + np.array(drawn)
        # A host must not be its own look-alike, so a spare reference takes its place.
        spare, references = self.references[-1], self.references[:-1]
        references = np.where(references == hosts[:, None], spare, references)
        theirs = rtts(partners[entries[:, :most, None]], references[:, None])
        parts = []
        for count in SIMULATED_PROBES:
            able = np.flatnonzero(degrees > count)
            shown = entries[able, :count]
            newcomers = match(
                partners[shown], measured[shown], references[able], theirs[able, :count]
            )
            rows = np.arange(len(able)).repeat(TARGETS)
            unshown = np.minimum(degrees[able], entries.shape[1])[rows] - count
            asked = entries[able[rows], count + rng.integers(unshown)]
            features = newcomer_features(newcomers.only(rows), partners[asked], rtts)
            parts.append(Examples(features, np.log(measured[asked]), hosts[able[rows]]))
        return Examples.joined(parts)


def batches_alike(order: Ints, keys: Ints, size: int) -> list[Ints]:
    """Cut `order`, which sorts `keys`, into batches of one key and at most `size` entries."""
    starts = (np.diff(keys[order], prepend=-1) > 0) | (np.arange(len(order)) % size == 0)
    return np.split(order, np.flatnonzero(starts))[1:]


@kernel
def _measured(starts: Ints, partners: Ints, rtt: Floats, first: Ints, second: Ints) -> Floats:
    """The RTT of each pair, or 0."""
    found = np.zeros(len(first), np.float32)
    for pair in range(len(first)):
        host, other = first[pair], second[pair]
        if starts[host + 1] - starts[host] > starts[other + 1] - starts[other]:
            host, other = other, host
        own = slice(starts[host], starts[host + 1])
        hosts, times, total = partners[own], rtt[own], np.float32(0)
        for entry in range(len(hosts)):
            total += times[entry] * np.float32(hosts[entry] == np.int32(other))
        found[pair] = total
    return found
