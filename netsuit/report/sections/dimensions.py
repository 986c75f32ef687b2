"""Do more dimensions, other norms or more probes help? (Suitability paper, 4.2 and 5.2.)"""

from netsuit.report import parts
from netsuit.report.document import Axis, Block, KeyFigure, Plot, Remark, Section
from netsuit.report.parts import claim
from netsuit.report.words import NONE, count, number, percent
from netsuit.studies.context import Inapplicable
from netsuit.studies.dimensions import (
    CLOSE_STRESS,
    GOOD_ERROR,
    HELD_OUT,
    METHOD_LABEL,
    SAMPLE_DRAWS,
    SAMPLE_SIZES,
    Dimensions,
    LatSamples,
    Norms,
)

CLAIM = "three or four dimensions suffice for Virtual Landmarks"
LOCAL_CLAIM = "estimates within clusters are worse than between them"
NORM_CLAIM = "other norms do not help"
SAMPLE_CLAIM = "10 probes are as good as all"
SHOWN_DIMENSIONS = (2, 3, 4, 5, 7, 10)
PLOTTED_CLUSTERS = 4


def present(study: Dimensions | Inapplicable) -> Section:
    if isinstance(study, Inapplicable):
        return parts.untestable("dimensions", CLAIM, f"This cannot apply here: {study.reason}.")
    worth, probes = (study.unseen or study.paper).advice, study.lat_samples.enough
    enough_probes = count(probes, "probe") if probes else f"over {SAMPLE_SIZES[-1]}"
    advice = f"Use {count(worth, 'dimension')}." if worth else "No dimension gives usable errors."
    instead = f" That method needs {study.paper.enough}." if study.holds is False else ""
    return Section(
        finding=f"{advice} {claim(CLAIM, study.holds)}{instead}",
        figures=(
            KeyFigure(
                label="Dimensions worth using", value=str(worth or NONE), hint="more gain under 10%"
            ),
            KeyFigure(label="Enough for LAT", value=enough_probes, hint="for each host"),
        ),
        blocks=(
            _worth_using(study),
            _cdfs(study),
            *_good_shares(study),
            _norms(study.norms),
            _lat_samples(study.lat_samples, parts.sampled(study.sample)),
        ),
        summary={
            "useful_dimension": worth,
            "four_dimensions_suffice": study.holds,
            "within_clusters_is_worse": study.good_shares.holds if study.good_shares else None,
            "other_norms_do_not_help": study.norms.holds
            if isinstance(study.norms, Norms)
            else None,
            "enough_lat_probes": probes,
            "ten_lat_probes_suffice": study.lat_samples.holds,
        },
    )


def _worth_using(study: Dimensions) -> Plot:
    judged, scored = study.paper, f"{METHOD_LABEL}, on pairs that it saw, as GNP cannot apply."
    if study.unseen:
        judged = study.unseen
        scored = (
            f"GNP with {study.landmarks} landmarks on pairs that it never saw, over three draws."
        )
    worth = judged.enough
    # One dimension is usually so bad that it would flatten the rest of the chart.
    errors = {d: each for d, each in judged.errors.items() if d >= min(2, worth)}
    return Plot(
        key="dimension-worth",
        title="The smallest dimension worth using",
        finding=f"In {worth}-D the median error is {percent(errors[worth][50])} and the 90th "
        f"percentile {percent(errors[worth][90])}. No higher dimension cuts them by a further "
        f"tenth.{parts.sampled(study.sample)}",
        method=f"{scored} Dimensions are compared on the geometric mean of the two errors.",
        mark="line",
        x=Axis(title="Dimensions", kind="count"),
        y=Axis(title="Relative error (%)", kind="share"),
        series=tuple(
            parts.series(name, list(errors), [each[at] for each in errors.values()], colour)
            for colour, (name, at) in enumerate({"Median": 50, "90th percentile": 90}.items())
        ),
    )


def _cdfs(study: Dimensions) -> Plot:
    errors, highest = study.paper.errors, max(study.paper.errors)
    return parts.error_cdfs(
        "dimension-cdfs",
        "Error by dimension",
        f"The median error is {percent(errors[2][50])} in 2-D, {percent(errors[3][50])} in 3-D and "
        f"{percent(errors[highest][50])} in {highest}-D.{parts.sampled(study.sample)}",
        {f"{d}-D": errors[d] for d in sorted({*SHOWN_DIMENSIONS, highest} & set(errors))},
        f"{METHOD_LABEL}, on pairs that it saw.",
    )


def _good_shares(study: Dimensions) -> list[Block]:
    """Suitability paper, Fig. 14."""
    title, found = "Good estimates within and between clusters", study.good_shares
    if not found:
        return [Remark(key="good-share", title=title, finding=parts.NO_LOCALITY)]
    shares, dimensions = found.by_clusters, list(study.paper.errors)
    names = {(a, b): f"Within {a + 1}" if a == b else f"{a + 1} to {b + 1}" for a, b in shares}
    method = (
        f"A good estimate is within {percent(GOOD_ERROR)}. {METHOD_LABEL}, on pairs that it saw."
    )
    plotted = [pair for pair in shares if pair[1] < PLOTTED_CLUSTERS]
    plot = Plot(
        key="good-share",
        title=title,
        finding=f"From 2-D up, on average {percent(found.within[1:].mean())} of estimates are good "
        f"within clusters and {percent(found.between[1:].mean())} between them. "
        f"{claim(LOCAL_CLAIM, found.holds)}{parts.sampled(study.sample)}",
        method=f"{method} Dashed lines are within a cluster; up to {PLOTTED_CLUSTERS} are drawn.",
        mark="line",
        x=Axis(title="Dimensions", kind="count"),
        y=Axis(title="Good estimates (%)", kind="share", limits=parts.SHARE),
        series=tuple(
            parts.series(names[a, b], dimensions, shares[a, b], i, "dash" if a == b else "solid")
            for i, (a, b) in enumerate(plotted)
        ),
    )
    worst = min(shares, key=lambda pair: shares[pair].max())
    table = parts.table(
        "good-share-table",
        "The same for each pair of clusters",
        f"“{names[worst]}” fares worst: at most {percent(shares[worst].max())} of its estimates "
        "are good in any dimension.",
        [
            ("Clusters", "text", list(names.values())),
            *(
                (f"{d}-D", "share", [each[d - 1] for each in shares.values()])
                for d in SHOWN_DIMENSIONS
                if d in dimensions
            ),
        ],
        method,
    )
    return [plot, table]


def _norms(norms: Norms | Inapplicable) -> Block:
    title = "Other ways to measure distance"
    if isinstance(norms, Inapplicable):
        finding = f"Norms cannot be compared here: {norms.reason}. {claim(NORM_CLAIM, None)}"
        return Remark(key="norms", title=title, finding=finding)
    stress, best = norms.stress, norms.best_other
    return Plot(
        key="norms",
        title=title,
        finding=f"The best other norm, p = {best:g}, has stress {number(stress[best])}, against "
        f"{number(stress[2])} for Euclidean distance. {claim(NORM_CLAIM, norms.holds)}"
        f"{parts.sampled(norms.sample)}",
        method=f"Least-squares fits in {norms.dimension}-D under the Minkowski norm (Σ|x|ᵖ)^(1/p), "
        f"scored on {percent(HELD_OUT)} of the pairs, which they never saw. p = 2 is Euclidean, "
        "and p below 1 can itself violate triangles. A norm helps if it cuts stress by a tenth.",
        mark="bar",
        x=Axis(title="Norm", kind="text"),
        y=Axis(title="Stress on unseen pairs"),
        series=(parts.series("Stress", [f"p = {p:g}" for p in stress], list(stress.values()), 0),),
    )


def _lat_samples(found: LatSamples, note: str) -> Plot:
    enough = found.enough
    reach = f"With {count(enough, 'probe')} a host, stress is" if enough else "No sample size comes"
    return Plot(
        key="lat-sample-size",
        title="How many probes the adjustment term needs",
        finding=f"{reach} within {percent(CLOSE_STRESS)} of that with full LAT, "
        f"{number(found.full)}. {claim(SAMPLE_CLAIM, found.holds)}{note}",
        method=f"{METHOD_LABEL}, scored on all measured pairs. Mean and range of {SAMPLE_DRAWS} "
        "draws.",
        mark="line",
        x=Axis(title="Extra probes for each host", kind="count", log=True),
        y=Axis(title="Stress"),
        series=(
            parts.spread("Sampled LAT", found.sizes, found.stress, 0),
            parts.level("Full LAT", found.sizes, found.full, 1),
            parts.level("No LAT", found.sizes, found.plain, -1),
        ),
    )
