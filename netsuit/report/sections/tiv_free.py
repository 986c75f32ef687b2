"""Are triangle violations what makes coordinates wrong? (Suitability paper, Figs. 6 to 8.)"""

from netsuit.numerics import tiv_free
from netsuit.report.document.schema import Axis, Block, KeyFigure, Plot, Section, Summary, Table
from netsuit.report.document.words import count, listing, percent
from netsuit.report.sections.shared import charts
from netsuit.report.sections.shared.claims import cannot_tell, claim, marks, untestable
from netsuit.studies.context import Inapplicable
from netsuit.studies.tiv_free import DRAWS, Comparison, TivFree

CLAIM = "hosts without triangle violations embed better"
RISE_CLAIM = "eigenvalues and error worsen as violations rise"
HEURISTICS = ("Random subsets (Algo 0)", "Random order (Algo 1)", "Fewest conflicts (Algo 2)")
GNP_METHOD = (
    f"GNP on pairs that it never saw. Figures are medians of {DRAWS} draws, each with its own "
    "search, hosts and landmarks. The whole network gets no more landmarks or dimensions than the "
    "set, so its errors can exceed those under Embedding."
)


def present(study: TivFree | Inapplicable) -> Section:
    if isinstance(study, Inapplicable):
        return untestable(CLAIM, study)
    size, comparison = len(study.largest), study.comparison
    blocks: list[Block] = [
        _sizes(study),
        Table.of(
            "tiv-free-hosts",
            "Hosts of the largest set",
            f"These {count(size, 'host')} have no triangle violation among them.",
            [("Host", "host", study.largest)],
        ),
    ]
    summary: Summary = {"tiv_free_hosts": size}
    share = f"{percent(size / study.searched)} of those searched"
    figures = [KeyFigure(label="Largest TIV-free set", value=count(size, "host"), hint=share)]
    if isinstance(comparison, Inapplicable):
        finding = claim(CLAIM, comparison)
    else:
        part, whole = comparison.subsets[0].errors[90], comparison.errors[90]
        holds, rises = comparison.holds, comparison.rises
        blocks += [*_beside_the_whole(comparison), *_rising(comparison)]
        summary |= marks(tiv_free_embeds_better=holds, error_rises_with_tivs=rises)
        hint = f"against {percent(whole)} overall"
        figures.append(KeyFigure(label="Its p90 error", value=percent(part), hint=hint))
        finding = f"{claim(CLAIM, holds)} {claim(RISE_CLAIM, rises)}"
    finding += charts.complete_part(study.searched, study.hosts)
    return Section(finding=finding, figures=tuple(figures), blocks=tuple(blocks), summary=summary)


def _sizes(study: TivFree) -> Plot:
    searched, hosts, size = study.searched, study.hosts, len(study.largest)
    winners = (f"Algo {number}" for number, found in enumerate(study.sizes) if found == size)
    among = f"the {searched:,} that all measured each other" if searched < hosts else f"{hosts:,}"
    return Plot(
        key="tiv-free-sizes",
        title="Sets with no violation",
        finding=f"In this run, the largest set has {count(size, 'host')} of {among}, and was found "
        f"by {listing(winners)}.",
        method="Finding the very largest set is NP-hard. Algo 0 draws random subsets "
        f"({tiv_free.SUBSET_TRIES:,} tries). Algo 1 takes hosts in random order and skips those "
        f"that add a violation (best of {tiv_free.ORDER_TRIES}). Algo 2 always adds the host that "
        "rules out the fewest others.",
        mark="bar",
        x=Axis(title="Heuristic", kind="text"),
        y=Axis(title="Hosts in the set", kind="count"),
        series=(charts.series("Hosts", HEURISTICS, study.sizes, 0),),
    )


def _beside_the_whole(whole: Comparison) -> list[Block]:
    part = whole.subsets[0]
    return [
        charts.screes(
            "tiv-free-scree",
            "Scree plot of the set",
            f"Negative eigenvalues make up {percent(part.spectrum.negative_share)} of the set's "
            f"total, against {percent(whole.spectrum.negative_share)} of the whole network's"
            f"{charts.estimated(whole.spectrum)}.",
            {"Whole network": whole.spectrum, "TIV-free set": part.spectrum},
        ),
        charts.error_cdfs(
            "tiv-free-cdf",
            "Errors in the set",
            f"Nine pairs in ten are within {percent(part.errors[90])} in the set, and within "
            f"{percent(whole.errors[90])} in the whole network.",
            {"Whole network": whole.errors, "TIV-free set": part.errors},
            GNP_METHOD,
        ),
    ]


def _rising(comparison: Comparison) -> list[Block]:
    title, subsets = "Subsets with more and more violations", comparison.subsets
    if isinstance(comparison.rises, Inapplicable):
        return [cannot_tell("tiv-rise", title, comparison.rises)]
    shares = [each.tiv_fraction for each in subsets]
    negative = [each.spectrum.negative_share for each in subsets]
    p90 = [each.errors[90] for each in subsets]
    # Numbered, as two subsets can have the same share.
    named = {f"{n}: {percent(each.tiv_fraction)} TIVs": each for n, each in enumerate(subsets, 1)}
    span = f"From no violations to {percent(shares[-1])}"
    trend = Plot(
        key="tiv-rise",
        title=title,
        finding=claim(RISE_CLAIM, comparison.rises),
        method="Hosts of the TIV-free set are swapped for others, those with many violations "
        "first. The finding holds if both figures are higher in the last two subsets than in the "
        f"first two. {GNP_METHOD}",
        mark="line",
        x=Axis(title="Violating triples (%)", kind="share"),
        y=Axis(title="Share or error (%)", kind="share"),
        series=(
            charts.series("Negative eigenvalues", shares, negative, 0),
            charts.series("p90 error", shares, p90, 1),
        ),
    )
    screes = charts.screes(
        "tiv-rise-screes",
        "Scree plots as violations rise",
        f"{span}, negative eigenvalues go from {percent(negative[0])} to {percent(negative[-1])} "
        "of the total.",
        {name: each.spectrum for name, each in named.items()},
    )
    cdfs = charts.error_cdfs(
        "tiv-rise-cdfs",
        "Errors as violations rise",
        f"{span}, the 90th percentile goes from {percent(p90[0])} to {percent(p90[-1])}.",
        {name: each.errors for name, each in named.items()},
        GNP_METHOD,
    )
    return [screes, cdfs, trend]
