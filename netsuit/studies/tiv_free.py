"""Are triangle violations what makes coordinates wrong? (Suitability paper, Figs. 6 to 8.)"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import spearmanr

from netsuit.evaluation.claims import Holds, is_lower
from netsuit.evaluation.landmark_draws import fit_draws, unseen_errors
from netsuit.methods import gnp
from netsuit.methods.landmarks import random_landmarks
from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.numerics import tiv_free
from netsuit.numerics.sampling import sample_hosts
from netsuit.numerics.spectrum import Spectrum, complete_hosts, spectrum_of
from netsuit.numerics.triangles import census, to_ticks
from netsuit.studies.context import Context, Inapplicable, attempt

MIN_HOSTS, MAX_SHARE = 12, 0.9
LANDMARK_DRAWS = 5
SUBSETS, MIN_SUBSETS, SUBSET_CANDIDATES, MAX_SUBSET_HOSTS = 6, 4, 40, 200
MIN_CORRELATION = 0.5


@dataclass(frozen=True, eq=False)
class Embedded:
    """`errors` are GNP's percentiles on unseen pairs."""

    spectrum: Spectrum
    errors: Floats


@dataclass(frozen=True, eq=False)
class Rise:
    """Subsets of one `size`, by their share of violating triples, and its rank correlations."""

    size: int
    subsets: dict[float, Embedded]
    with_eigenvalues: float
    with_errors: float

    @property
    def holds(self) -> Holds:
        return min(self.with_eigenvalues, self.with_errors) >= MIN_CORRELATION


@dataclass(frozen=True, eq=False)
class Comparison:
    """`rise` is None if too few hosts cause violations."""

    part: Embedded
    whole: Embedded
    rise: Rise | None

    @property
    def holds(self) -> Holds:
        return is_lower(self.part.errors[90], self.whole.errors[90])


@dataclass(frozen=True, eq=False)
class TivFree:
    """`sizes` are those of the sets that the paper's Algo 0, 1 and 2 found among `searched` hosts.

    `comparison` is None if the `largest` is too small to embed, or nearly all of them.
    """

    hosts: int
    searched: int
    sizes: list[int]
    winner: int
    largest: Ints
    comparison: Comparison | None


def compute(context: Context) -> TivFree | Inapplicable:
    return attempt(_search, context)


def _search(context: Context) -> TivFree:
    hosts = complete_hosts(context.links)
    links = context.links.among(hosts)
    context.progress(0, "Counting triangles")
    # Suitability leaves its counts where they are of the same hosts.
    violations = context.arrays.get("violations")
    violations = census(links).violations if violations is None else violations
    if not violations.any():
        raise NotApplicableError(
            f"The {len(hosts):,} hosts that all measured each other have no violation at all."
        )

    context.progress(0.2, "Searching for sets")
    ticks, rng = to_ticks(links.matrix), context.rng("tiv-free")
    first, second = links.ends(np.array(violations.argmin()))
    sets = [
        tiv_free.random_subsets(ticks, rng),
        tiv_free.random_order(ticks, rng),
        tiv_free.fewest_conflicts(ticks, int(first), int(second)),
    ]
    sizes = [len(each) for each in sets]
    winner = max(reversed(range(len(sets))), key=sizes.__getitem__)
    free, comparison = sets[winner], None
    if MIN_HOSTS <= len(free) <= MAX_SHARE * len(hosts):
        context.progress(0.6, "Embedding the sets")
        errors = _gnp_errors(context, links, as_for=len(free))
        comparison = Comparison(
            part=_embed(context, links.among(free)),
            whole=Embedded(Spectrum(context.arrays["eigenvalues"]), errors),
            rise=_rise(context, links, free, links.host_sums(violations)),
        )
    return TivFree(context.hosts, len(hosts), sizes, winner, hosts[free], comparison)


def _gnp_errors(context: Context, links: Links, as_for: int) -> Floats:
    """With the landmark count and dimension that suit `as_for` hosts, to compare like with like."""
    options, rng = context.options, context.rng("tiv-free landmarks")
    # Half of the hosts stay for scoring, whatever was asked for.
    count = min(options.landmarks_for(as_for), as_for // 2)
    draws = [random_landmarks(links.degrees, count, rng) for _ in range(LANDMARK_DRAWS)]
    fits = fit_draws(links, gnp.METHOD, draws, options.dimension_for(as_for), options.seed)
    return np.median(unseen_errors(links, fits, draws), axis=0)


def _embed(context: Context, links: Links) -> Embedded:
    return Embedded(spectrum_of(links), _gnp_errors(context, links, as_for=links.hosts))


def rising_subsets(
    links: Links, free: Ints, host_violations: Floats, rng: np.random.Generator
) -> dict[float, Ints]:
    """Subsets of one size by their TIV share: the free set, with ever more of it swapped out."""
    free = free[sample_hosts(len(free), MAX_SUBSET_HOSTS, rng)]
    others = np.setdiff1d(np.flatnonzero(host_violations), free)
    odds = (host_violations[others] / host_violations.max()) ** 2
    candidates = {}
    for swapped in np.linspace(0, min(len(free), len(others)), SUBSET_CANDIDATES).astype(int):
        added = rng.choice(others, swapped, replace=False, p=odds / odds.sum())
        hosts = np.union1d(rng.permutation(free)[swapped:], added)
        candidates[census(links.among(hosts)).tiv_fraction or 0.0] = hosts
    shares = np.array(list(candidates))
    nearest = np.abs(shares[:, None] - np.linspace(0, shares.max(), SUBSETS)).argmin(axis=0)
    return {float(share): candidates[share] for share in np.unique(shares[nearest])}


def _rise(context: Context, links: Links, free: Ints, host_violations: Floats) -> Rise | None:
    subsets = rising_subsets(links, free, host_violations, context.rng("tiv-free subsets"))
    if len(subsets) < MIN_SUBSETS:
        return None
    found = {share: _embed(context, links.among(hosts)) for share, hosts in subsets.items()}
    negative = [each.spectrum.negative_share for each in found.values()]
    p90 = [each.errors[90] for each in found.values()]
    correlations = (float(spearmanr(list(found), values).statistic) for values in (negative, p90))
    return Rise(len(subsets[0]), found, *correlations)
