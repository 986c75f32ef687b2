"""The fitted predictor: it answers for any pairs, and takes in new hosts."""

from dataclasses import dataclass, replace

import numpy as np

from netsuit.methods.predictor import layout
from netsuit.methods.predictor.blender import Blend
from netsuit.methods.predictor.core import FULL, Core, Effort, fit_core
from netsuit.methods.predictor.look_alikes import MIN_SHARE, Newcomers
from netsuit.methods.predictor.perceptron import COVERAGE
from netsuit.methods.predictor.placing import Placer, batches_alike
from netsuit.methods.predictor.residuals import MAX_PARTNERS
from netsuit.methods.predictor.sites import Ends, within_sites
from netsuit.network.arrays import Bools, Floats, Ints, pair_keys
from netsuit.network.errors import NotApplicableError
from netsuit.network.estimates import Intervals
from netsuit.network.links import Links
from netsuit.numerics.models import HostIndex
from netsuit.numerics.parallel import in_parallel

# Dense networks are thinned to about this many links, but no host to fewer than MIN_PARTNERS.
MAX_LINKS, MIN_PARTNERS = 400_000, 96
PAIRS_PER_TASK = 4000
# The number and the component of a new host that has no link to a core host.
UNPLACED = -1
# For a pair of two newcomers, one is replaced by this many draws from its look-alikes.
DRAWS = 8
INTERVAL_ENDS = (1 - COVERAGE) / 2, (1 + COVERAGE) / 2
# No link can test the interval of two hosts on one side of a rectangle. Its margins grow by this
# much, in quadrature and in units of the median RTT.
SAME_SIDE_MARGIN = 0.04


@dataclass(frozen=True, eq=False)
class Predictor:
    """The model's RTT for every pair, measured or not, in ms.

    Its parts count in units of the median RTT. They number the core hosts from 0, and give the
    newcomers the numbers that follow.
    """

    unit_ms: float
    core: Core
    placer: Placer
    newcomers: Newcomers
    numbers: Ints  # (hosts,): what the parts call each host
    components: Ints  # (hosts,): equal for hosts that a chain of links joins
    sides: Ints  # (hosts,): see `layout.sides`
    unjoined: Floats  # (3,): the answer across components, the median and middle 80% of all RTTs

    @property
    def core_size(self) -> int:
        return len(self.placer.components)

    def joins(self, first: Ints, second: Ints) -> Bools:
        return (self.components[first] == self.components[second]) & (
            self.components[first] != UNPLACED
        )

    def intervals(self, first: Ints, second: Ints) -> Intervals:
        joined = self.joins(first, second)
        first, second = first[joined], second[joined]
        estimate, *margins = self._blend(self.numbers[first], self.numbers[second])
        same_side = self.sides[first] * self.sides[second] > 0
        extra_margin = same_side * np.log1p(SAME_SIDE_MARGIN / np.exp(estimate))
        below, above = np.hypot(margins, extra_margin)
        answers = np.repeat(self.unjoined[:, None], len(joined), axis=1)
        answers[:, joined] = np.exp([estimate, estimate - below, estimate + above])
        return Intervals(*self.unit_ms * answers)

    def pairs(self, first: Ints, second: Ints) -> Floats:
        return self.intervals(first, second).estimate

    def rows(self, hosts: HostIndex) -> Floats:
        everyone = np.arange(len(self.numbers))
        sources = everyone[hosts]
        first, second = sources.repeat(len(everyone)), np.tile(everyone, len(sources))
        return self.pairs(first, second).reshape(len(sources), len(everyone))

    def _blend(self, first: Ints, second: Ints) -> Blend:
        # One order for the ends makes the answers symmetric. Pairs that share one share some work.
        count = self.core_size + len(self.newcomers.rtt)
        keys, places = np.unique(pair_keys(first, second, count), return_inverse=True)
        lower, higher = np.divmod(keys, count)
        newcomers_in_pair = (lower >= self.core_size).astype(int) + (higher >= self.core_size)
        if newcomers_in_pair.any():
            _ = self.placer.blender  # Train it once, ahead of the threads that share it.
        by_newcomers = self.core.blend, self._to_newcomer, self._of_newcomers
        blend = np.empty((len(Blend._fields), len(lower)))

        def answer(pairs: Ints) -> None:
            ends = lower[pairs], higher[pairs]
            learnt = by_newcomers[newcomers_in_pair[pairs[0]]](*ends)
            blend[:, pairs] = within_sites(learnt, self.core.embedding, *map(self._ends, ends))

        order = newcomers_in_pair.argsort(kind="stable")
        in_parallel(answer, batches_alike(order, newcomers_in_pair, PAIRS_PER_TASK))
        return Blend(*blend[:, places])

    def _ends(self, numbers: Ints) -> Ends:
        """`numbers` are all of core hosts, or all of newcomers."""
        if numbers[0] < self.core_size:
            return Ends.in_core(numbers, self.core.embedding)
        return Ends.of_newcomers(self.newcomers.only(numbers - self.core_size))

    def _to_newcomer(self, core_hosts: Ints, newcomers: Ints) -> Blend:
        own = self.newcomers.only(newcomers - self.core_size)
        return self.placer.blend(own, core_hosts)

    def _of_newcomers(self, first: Ints, second: Ints) -> Blend:
        """The mixture of one newcomer's RTTs to look-alikes of the other, drawn by weight."""
        own = self.newcomers.only(first - self.core_size)
        levels = np.arange(0.5, DRAWS) / DRAWS  # Evenly spaced quantiles of the weights.
        ranks = (own.weights.cumsum(axis=1)[:, :-1] < levels[:, None, None]).sum(axis=2)
        drawn = np.arange(len(first)), ranks  # Gives (DRAWS, pairs).
        blend = self._to_newcomer(own.look_alikes[drawn].ravel(), np.tile(second, DRAWS))
        estimates, below, above = np.reshape(blend, (3, *ranks.shape))
        rtt = np.exp(estimates)
        estimates = np.log(np.maximum(rtt + own.shifts[drawn], MIN_SHARE * rtt))
        middle = np.median(estimates, axis=0)
        lowest, highest = np.quantile(estimates, INTERVAL_ENDS, axis=0)
        below = np.hypot(np.median(below, axis=0), middle - lowest)
        return Blend(middle, below, np.hypot(np.median(above, axis=0), highest - middle))

    def place(self, links: Links) -> Predictor:
        """Take in the hosts of `links` that are not in the core, by their links to those that are.

        `links` numbers this model's hosts first. An earlier newcomer keeps its earlier probes.
        """
        added = 0, links.hosts - len(self.numbers)
        numbers, components = (
            np.pad(x, added, constant_values=UNPLACED) for x in (self.numbers, self.components)
        )
        sides, in_core = np.pad(self.sides, added), (numbers >= 0) & (numbers < self.core_size)
        listed = links.listed()
        # Look-alikes from another component would say nothing, so some must be on the probed one.
        matchable = in_core & np.isin(components, self.placer.components[self.placer.references])
        to_core = listed.pairwise(np.not_equal, in_core) & listed.pairwise(np.logical_or, matchable)
        partners = listed.only(to_core).partners
        placed, probes = np.flatnonzero(~in_core & (np.diff(partners.starts) > 0)), []
        for host in placed:
            own = slice(partners.starts[host], partners.starts[host + 1])
            probed, rtt = partners.hosts[own], partners.rtt[own] / self.unit_ms
            # The core knows nothing across its components, so a newcomer joins the nearest.
            nearest = probed[rtt.argmin()]
            usable, earlier = components[probed] == components[nearest], {}
            if components[host] == components[nearest]:
                earlier = self.newcomers.probes(numbers[host] - self.core_size)
            probes.append(earlier | dict(zip(numbers[probed[usable]], rtt[usable], strict=True)))
            components[host], sides[host] = components[nearest], -sides[nearest]
        numbers[placed] = self.core_size + len(self.newcomers.rtt) + np.arange(len(placed))
        newcomers = Newcomers.joined([self.newcomers, self.placer.place(probes)])
        return replace(
            self, newcomers=newcomers, numbers=numbers, components=components, sides=sides
        )

    def arrays(self) -> dict[str, np.ndarray]:
        from netsuit.methods.predictor.storage import to_arrays

        return to_arrays(self)

    def was_placed(self, host: int) -> bool:
        return bool(self.numbers[host] >= self.core_size)

    def next_probes(self, host: int) -> Ints:
        """Hosts for a newcomer to ping, the most telling first. There are none for a core host."""
        if not self.was_placed(host):
            return np.arange(0)
        chosen = self.placer.next_probes(self.newcomers.only(self.numbers[[host]] - self.core_size))
        chosen = chosen[self.placer.components[chosen] == self.components[host]]
        return np.flatnonzero((self.numbers >= 0) & (self.numbers < self.core_size))[chosen]


def predict(links: Links, seed: int, effort: Effort = FULL) -> Predictor:
    """Fit the core hosts, and place the others among them."""
    rng, hosts = np.random.default_rng(seed), links.hosts
    kept = links.thinned(np.clip(2 * MAX_LINKS // hosts, MIN_PARTNERS, MAX_PARTNERS), rng)
    if not len(kept):
        raise NotApplicableError("There is no measured pair to predict from.")
    unit_ms = float(np.median(kept.rtt))
    core_hosts = np.flatnonzero(layout.core_hosts(kept))
    core_links = kept if len(core_hosts) == hosts else kept.among(core_hosts)
    core_links = core_links.with_values((core_links.rtt / unit_ms).astype(np.float32))
    core = fit_core(core_links, effort, rng)

    references = rng.permutation(np.flatnonzero(core_links.degrees))[: effort.references]
    placer = Placer(core.embedding, core_links.components, references, effort=effort)
    unjoined = np.quantile(core_links.rtt, [0.5, *INTERVAL_ENDS]).astype(float)
    numbers, components = np.full(hosts, UNPLACED), np.full(hosts, UNPLACED)
    sides = np.zeros(hosts, np.int8)
    numbers[core_hosts] = np.arange(len(core_hosts))
    components[core_hosts], sides[core_hosts] = core_links.components, layout.sides(core_links)
    fitted = Predictor(
        unit_ms, core, placer, placer.place([]), numbers, components, sides, unjoined
    )
    return fitted.place(kept) if len(core_hosts) < hosts else fitted
