"""Are triangle violations what makes coordinates wrong? (Suitability paper, Figs. 6 to 8.)"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netsuit.evaluation.claims import Holds, all_hold, is_lower
from netsuit.evaluation.splits import unseen_errors
from netsuit.methods import gnp
from netsuit.methods.landmarks import random_landmarks
from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.numerics import tiv_free
from netsuit.numerics.parallel import in_parallel
from netsuit.numerics.sampling import sample_hosts
from netsuit.numerics.spectrum import Spectrum, complete_hosts, spectrum_of
from netsuit.numerics.triangles import census, to_ticks
from netsuit.studies.context import Context, Inapplicable, attempt

MIN_HOSTS, MAX_SHARE = 12, 0.9
DRAWS, HOSTS = 16, 100
# Of a free set, the shares that are swapped for hosts with violations.
SWAPPED, MIN_VIOLATORS = (0, 0.1, 0.25, 0.5, 0.75), 4


class _Run(NamedTuple):
    tiv_fraction: float
    spectrum: Spectrum
    errors: Floats


@dataclass(frozen=True, eq=False)
class Embedded:
    """A set of hosts in each draw, with GNP's percentiles of error on unseen pairs."""

    runs: tuple[_Run, ...]

    @property
    def p90s(self) -> Floats:
        return np.array([run.errors[90] for run in self.runs])

    @property
    def negative_shares(self) -> Floats:
        return np.array([run.spectrum.negative_share for run in self.runs])

    @property
    def tiv_fraction(self) -> float:
        return float(np.median([run.tiv_fraction for run in self.runs]))

    @property
    def errors(self) -> Floats:
        return np.median([run.errors for run in self.runs], axis=0)

    @property
    def spectrum(self) -> Spectrum:
        """That of the middle draw."""
        return self.runs[self.negative_shares.argsort()[len(self.runs) // 2]].spectrum


@dataclass(frozen=True, eq=False)
class Comparison:
    """`subsets` are of one size, with ever more violations, and start with the free set.

    That is the only one if too few hosts cause violations. `whole_errors`, which is (draws, 101),
    and `spectrum` are the whole network's.
    """

    subsets: list[Embedded]
    whole_errors: Floats
    spectrum: Spectrum

    @property
    def errors(self) -> Floats:
        return np.median(self.whole_errors, axis=0)

    @property
    def holds(self) -> Holds:
        return is_lower(self.subsets[0].p90s, self.whole_errors[:, 90])

    @property
    def rises(self) -> Holds | Inapplicable:
        """The two subsets with the fewest violations against the two with the most."""
        if len(self.subsets) == 1:
            return Inapplicable("too few hosts cause violations to build a series of subsets")
        figures = np.array([(each.negative_shares, each.p90s) for each in self.subsets])
        return all_hold(
            map(is_lower, figures[:2].mean(axis=0), figures[-2:].mean(axis=0), strict=False)
        )


@dataclass(frozen=True, eq=False)
class TivFree:
    """`sizes` are those of the sets that the paper's Algo 0, 1 and 2 found among `searched`."""

    hosts: int
    searched: int
    sizes: list[int]
    largest: Ints
    comparison: Comparison | Inapplicable


def compute(context: Context) -> TivFree | Inapplicable:
    return attempt(_search, context)


def _search(context: Context) -> TivFree:
    if isinstance(hosts := attempt(complete_hosts, context.links), Inapplicable):
        raise NotApplicableError(
            "the search needs hosts that all measured each other, and too few do to describe the "
            "network"
        )
    links = context.links.among(hosts)
    context.progress(0, "Counting triangles")
    # Suitability leaves its counts where they are of the same hosts.
    violations = context.arrays.get("violations")
    violations = census(links).violations if violations is None else violations
    if not violations.any():
        among = f" among the {len(hosts):,} hosts that all measured each other"
        raise NotApplicableError("no triangle is violated" + among * (len(hosts) < context.hosts))

    context.progress(0.2, "Searching for sets")
    ticks, rng = to_ticks(links.matrix), context.rng("tiv-free")
    first, second = links.ends(np.array(violations.argmin()))
    sets = [
        tiv_free.random_subsets(ticks, rng),
        tiv_free.random_order(ticks, rng),
        tiv_free.fewest_conflicts(ticks, int(first), int(second)),
    ]
    sizes, free = list(map(len, sets)), max(reversed(sets), key=len)
    comparison: Comparison | Inapplicable
    if len(free) < MIN_HOSTS:
        comparison = Inapplicable(f"the largest set found has under {MIN_HOSTS} hosts to embed")
    elif len(free) > MAX_SHARE * len(hosts):
        comparison = Inapplicable("the largest set found is nearly all of the hosts searched")
    else:
        context.progress(0.6, "Embedding the sets")

        def search_again(rng: np.random.Generator) -> Ints:
            """Algo 2 owes nothing to chance. A large set is slow to find, so it is sampled."""
            if len(free) > HOSTS:
                return free[sample_hosts(len(free), HOSTS, rng)]
            return max(sets[2], tiv_free.random_order(ticks, rng), key=len)

        comparison = _compare(context, links, search_again, links.host_sums(violations))
    return TivFree(context.hosts, len(hosts), sizes, hosts[free], comparison)


def _compare(
    context: Context,
    links: Links,
    search: Callable[[np.random.Generator], Ints],
    host_violations: Floats,
) -> Comparison:
    options = context.options

    def draw(rng: np.random.Generator) -> tuple[Floats, list[_Run]]:
        free = search(rng)
        # All sets get the landmarks and dimension that suit the free one, half of which is scored.
        count = min(options.landmarks_for(len(free)), len(free) // 2)

        def errors(part: Links) -> Floats:
            landmarks = random_landmarks(part.degrees, count, rng)
            return unseen_errors(part, gnp.METHOD, landmarks, options.dimension_for(len(free)))

        parts = map(links.among, _swapped(free, host_violations, rng))
        runs = [_Run(census(p).tiv_fraction or 0.0, spectrum_of(p), errors(p)) for p in parts]
        whole = links.among(sample_hosts(links.hosts, HOSTS + count, rng))
        return errors(whole), sorted(runs, key=lambda run: run.tiv_fraction)

    whole, runs = zip(*in_parallel(draw, context.rng("tiv-free draws").spawn(DRAWS)), strict=True)
    # As many subsets as every draw has.
    subsets = [Embedded(each) for each in zip(*runs, strict=False)]
    return Comparison(subsets, np.array(whole), Spectrum.from_arrays(context.arrays))


def _swapped(free: Ints, host_violations: Floats, rng: np.random.Generator) -> list[Ints]:
    """The free set, with ever more of it swapped out. Hosts with many violations come in first."""
    others = np.setdiff1d(np.flatnonzero(host_violations), free)
    if len(others) < MIN_VIOLATORS:
        return [free]
    odds, most = host_violations[others] ** 2, min(len(free), len(others))
    added, kept = (
        rng.choice(others, most, replace=False, p=odds / odds.sum()),
        rng.permutation(free),
    )
    counts = np.ceil(np.multiply(SWAPPED, most)).astype(int)
    return [np.union1d(kept[count:], added[:count]) for count in counts]
