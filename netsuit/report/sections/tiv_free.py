"""Are triangle violations what makes coordinates wrong? (Suitability paper, Figs. 6 to 8.)"""

from dataclasses import dataclass

import numpy as np

from netsuit.methods import gnp
from netsuit.methods.landmarks import measured_degrees, random_landmarks
from netsuit.methods.method import Settings
from netsuit.network.arrays import Floats, Ints, submatrix
from netsuit.network.errors import NotApplicableError
from netsuit.numerics import tiv_free
from netsuit.numerics.pairs import host_sums
from netsuit.numerics.sampling import sample_hosts
from netsuit.numerics.spectrum import Spectrum, complete_hosts, spectrum_of
from netsuit.numerics.triangles import census, to_ticks
from netsuit.report.blocks import parts
from netsuit.report.blocks.studies import claim, is_lower, unseen_errors, untestable
from netsuit.report.context import Context, Result
from netsuit.report.document import Axis, Block, KeyFigure, Plot, Remark, Section, Summary
from netsuit.report.words import count, number, percent

CLAIM = "hosts without triangle violations embed better"
RISE_CLAIM = "eigenvalues and error worsen as violations rise"
MIN_HOSTS, MAX_SHARE = 12, 0.9
LANDMARK_DRAWS = 5
SUBSETS, SUBSET_CANDIDATES, MAX_SUBSET_HOSTS = 6, 40, 200
MIN_CORRELATION = 0.5
GNP_METHOD = f"GNP on pairs that it never saw, the median of {LANDMARK_DRAWS} draws of landmarks."


@dataclass(frozen=True, eq=False)
class Measured:
    spectrum: Spectrum
    errors: Floats


def run(context: Context) -> Result:
    try:
        hosts = complete_hosts(context.rtt)
    except NotApplicableError as reason:
        return Result(untestable("tiv-free", CLAIM, str(reason)))
    rtt = submatrix(context.rtt, hosts)
    context.progress(0, "Counting triangles")
    violations = census(rtt).violations
    if not violations.any():
        why = f"The {len(hosts):,} hosts that all measured each other have no violation at all."
        return Result(untestable("tiv-free", CLAIM, why))

    context.progress(0.4, "Searching for sets")
    ticks, rng = to_ticks(rtt), context.rng("tiv-free")
    sets = {
        "Random subsets (Algo 0)": tiv_free.random_subsets(ticks, rng),
        "Random order (Algo 1)": tiv_free.random_order(ticks, rng),
        "Fewest conflicts (Algo 2)": tiv_free.fewest_conflicts(ticks, violations),
    }
    winner = max(reversed(sets), key=lambda name: len(sets[name]))
    free = sets[winner]
    blocks: list[Block] = [
        _sizes(sets, winner, len(hosts), context.hosts),
        parts.table(
            "tiv-free-hosts",
            "Hosts of the largest set",
            f"No three of these {count(len(free), 'host')} violate the triangle inequality.",
            [("Host", "host", hosts[free])],
        ),
    ]
    summary: Summary = {"tiv_free_hosts": len(free)}
    share = f"{percent(len(free) / context.hosts)} of all"
    figures = [KeyFigure(label="Largest TIV-free set", value=count(len(free), "host"), hint=share)]
    if not MIN_HOSTS <= len(free) <= MAX_SHARE * len(hosts):
        size = "too few to embed" if len(free) < MIN_HOSTS else "nearly all of them"
        finding = f"The largest set has {count(len(free), 'host')}, {size}. {claim(CLAIM, None)}"
    else:
        context.progress(0.7, "Embedding the sets")
        errors = _gnp_errors(context, rtt, as_for=len(free))
        whole = Measured(Spectrum(context.arrays["eigenvalues"]), errors)
        part = _measure(context, submatrix(rtt, free))
        holds = is_lower(part.errors[90], whole.errors[90])
        rising, rises = _rising(context, rtt, free, host_sums(violations))
        blocks += [*_beside_the_whole(part, whole), *rising]
        summary |= {"tiv_free_embeds_better": holds, "error_rises_with_tivs": rises}
        hint = f"against {percent(whole.errors[90])} overall"
        figures.append(KeyFigure(label="Its p90 error", value=percent(part.errors[90]), hint=hint))
        finding = f"{claim(CLAIM, holds)} {claim(RISE_CLAIM, rises)}"
        finding += parts.complete_part(len(hosts), context.hosts)
    section = Section(
        finding=finding, figures=tuple(figures), blocks=tuple(blocks), summary=summary
    )
    return Result(section)


def _gnp_errors(context: Context, rtt: Floats, as_for: int) -> Floats:
    """With the landmark count and dimension that suit `as_for` hosts, to compare like with like."""
    options, rng, runs = context.options, context.rng("tiv-free landmarks"), []
    # Half of the hosts stay for scoring, whatever was asked for.
    landmarks_wanted = min(options.landmarks_for(as_for), as_for // 2)
    for _ in range(LANDMARK_DRAWS):
        landmarks = random_landmarks(measured_degrees(rtt), landmarks_wanted, rng)
        fitted = gnp.fit(rtt, Settings(options.dimension_for(as_for), landmarks, options.seed))
        runs.append(unseen_errors(rtt, fitted, landmarks.hosts))
    return np.median(runs, axis=0)


def _measure(context: Context, rtt: Floats) -> Measured:
    return Measured(spectrum_of(rtt), _gnp_errors(context, rtt, as_for=len(rtt)))


def _sizes(sets: dict[str, Ints], winner: str, searched: int, hosts: int) -> Plot:
    among = f"the {searched:,} that all measured each other" if searched < hosts else f"{hosts:,}"
    return Plot(
        key="tiv-free-sizes",
        title="Sets with no violation",
        finding=f"{winner} finds the largest: {count(len(sets[winner]), 'host')} of {among}.",
        method="Finding the very largest set is NP-hard. Algo 0 draws random subsets "
        f"({tiv_free.SUBSET_TRIES:,} tries). Algo 1 takes hosts in random order and skips those "
        f"that add a violation (best of {tiv_free.ORDER_TRIES}). Algo 2 always adds the host that "
        "rules out the fewest others.",
        mark="bar",
        x=Axis(title="Heuristic", kind="text"),
        y=Axis(title="Hosts in the set", kind="count"),
        series=(parts.series("Hosts", list(sets), [len(found) for found in sets.values()], 0),),
    )


def _beside_the_whole(part: Measured, whole: Measured) -> list[Block]:
    both = {"Whole network": whole, "TIV-free set": part}
    return [
        parts.screes(
            "tiv-free-scree",
            "Scree plot of the set",
            f"Negative eigenvalues make up {percent(part.spectrum.negative_share)} of the set's "
            f"total, against {percent(whole.spectrum.negative_share)} of the whole network's.",
            {name: each.spectrum for name, each in both.items()},
        ),
        parts.error_cdfs(
            "tiv-free-cdf",
            "Errors in the set",
            f"Nine pairs in ten are within {percent(part.errors[90])} in the set, and within "
            f"{percent(whole.errors[90])} in the whole network.",
            {name: each.errors for name, each in both.items()},
            GNP_METHOD,
        ),
    ]


def rising_subsets(
    rtt: Floats, free: Ints, host_violations: Floats, rng: np.random.Generator
) -> dict[float, Ints]:
    """Subsets of one size by their TIV share: the free set, with ever more of it swapped out."""
    free = free[sample_hosts(len(free), MAX_SUBSET_HOSTS, rng)]
    others = np.setdiff1d(np.flatnonzero(host_violations), free)
    odds = (host_violations[others] / host_violations.max()) ** 2
    candidates = {}
    for swapped in np.linspace(0, min(len(free), len(others)), SUBSET_CANDIDATES).astype(int):
        added = rng.choice(others, swapped, replace=False, p=odds / odds.sum())
        hosts = np.union1d(rng.permutation(free)[swapped:], added)
        candidates[census(submatrix(rtt, hosts)).tiv_fraction or 0.0] = hosts
    shares = np.array(list(candidates))
    nearest = np.abs(shares[:, None] - np.linspace(0, shares.max(), SUBSETS)).argmin(axis=0)
    return {float(share): candidates[share] for share in np.unique(shares[nearest])}


def _rank_correlation(rising_with: list[float]) -> float:
    return float(np.corrcoef(np.argsort(np.argsort(rising_with)), range(len(rising_with)))[0, 1])


def _rising(
    context: Context, rtt: Floats, free: Ints, host_violations: Floats
) -> tuple[list[Block], bool | None]:
    subsets = rising_subsets(rtt, free, host_violations, context.rng("tiv-free subsets"))
    title = "Subsets with more and more violations"
    if len(subsets) < 4:
        finding = "Too few hosts cause violations to build a series of subsets."
        return [Remark(key="tiv-rise", title=title, finding=finding)], None
    found = {share: _measure(context, submatrix(rtt, hosts)) for share, hosts in subsets.items()}
    negative = [each.spectrum.negative_share for each in found.values()]
    p90 = [each.errors[90] for each in found.values()]
    correlations = _rank_correlation(negative), _rank_correlation(p90)
    named = {f"{percent(share)} TIVs": each for share, each in found.items()}
    span = f"From no violations to {percent(max(found))}"
    trend = Plot(
        key="tiv-rise",
        title=title,
        finding=f"Over {len(found)} subsets of {count(len(subsets[0]), 'host')}, the share of "
        f"violations has a rank correlation of {number(correlations[0], 2)} with the negative "
        f"eigenvalues and of {number(correlations[1], 2)} with the error.",
        method="Hosts of the TIV-free set are swapped for others, those with many violations "
        f"first. The finding holds if both correlations reach {MIN_CORRELATION}. {GNP_METHOD}",
        mark="line",
        x=Axis(title="Violating triples (%)", kind="share"),
        y=Axis(title="Share or error (%)", kind="share"),
        series=(
            parts.series("Negative eigenvalues", list(found), negative, 0),
            parts.series("p90 error", list(found), p90, 1),
        ),
    )
    screes = parts.screes(
        "tiv-rise-screes",
        "Scree plots as violations rise",
        f"{span}, negative eigenvalues go from {percent(negative[0])} to {percent(negative[-1])} "
        "of the total.",
        {name: each.spectrum for name, each in named.items()},
    )
    cdfs = parts.error_cdfs(
        "tiv-rise-cdfs",
        "Errors as violations rise",
        f"{span}, the 90th percentile goes from {percent(p90[0])} to {percent(p90[-1])}.",
        {name: each.errors for name, each in named.items()},
        GNP_METHOD,
    )
    return [screes, cdfs, trend], min(correlations) >= MIN_CORRELATION
