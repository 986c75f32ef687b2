"""Do more dimensions, other norms or more probes help? (Suitability paper, 4.2 and 5.2.)"""

import numpy as np

from netsuit.evaluation.claims import RankedShares
from netsuit.report.document import words
from netsuit.report.document.schema import Axis, Block, KeyFigure, Plot, Section, Table
from netsuit.report.document.words import NONE, percent
from netsuit.report.sections.shared import charts
from netsuit.report.sections.shared.claims import (
    advice_caveats,
    advice_rule,
    cannot_tell,
    claim,
    marks,
    sampled,
    span,
    untestable,
)
from netsuit.studies.context import Inapplicable
from netsuit.studies.dimensions import (
    CLOSE_STRESS,
    GOOD_ERROR,
    HELD_OUT,
    METHOD_LABEL,
    UNSEEN_LABEL,
    Dimensions,
)

CLAIM = "three or four dimensions suffice for Virtual Landmarks"
LOCAL_CLAIM = "estimates within clusters are worse than between them"
NORM_CLAIM = "other norms do not help"
SAMPLE_CLAIM = "10 probes are as good as all"
FILLED = " The method fills gaps with routes, so these figures reflect the many gaps too."
SHOWN_DIMENSIONS = (2, 3, 4, 5, 7, 10)
PLOTTED_CLUSTERS = 4
# With fewer measurements a host, more of them might be worth more dimensions.
MANY_PARTNERS = 30


def present(study: Dimensions | Inapplicable) -> Section:
    if isinstance(study, Inapplicable):
        return untestable(CLAIM, study)
    worth, needed, probes = study.unseen.enough, study.paper.enough, study.lat_samples.enough
    highest = max(study.unseen.runs)
    advice, hint = "These fits are too far off to tell how many dimensions to use.", "cannot tell"
    if worth:
        few = study.partners < MANY_PARTNERS
        use = f"With {study.partners} measurements a host, use" if few else "Use"
        advice = f"{use} {span(worth, 'dimension')} and a height."
        p90 = study.unseen.errors[worth.most][90]
        advice += advice_caveats(highest, p90, wants_more=study.unseen.wants_more)
        may_gain = worth.most == highest or study.unseen.wants_more
        hint = "more may help" if may_gain else "more would gain under 10%"
    instead = ""
    if needed and study.holds in (False, "unclear"):
        amount = f"{needed.least} or more" if needed.most == highest else span(needed)
        instead = f" That method needs {amount}."
    return Section(
        finding=f"{advice} {claim(CLAIM, study.holds)}{instead}",
        figures=(
            KeyFigure(
                label="Dimensions worth using",
                value=span(worth) if worth else NONE,
                hint=hint,
            ),
            KeyFigure(label="Enough for LAT", value=span(probes, "probe"), hint="for each host"),
        ),
        blocks=(
            _worth_using(study),
            _cdfs(study),
            *_good_shares(study),
            _norms(study),
            _lat_samples(study),
        ),
        summary={
            "useful_dimension": worth.most if worth else None,
            "least_useful_dimension": worth.least if worth else None,
            "enough_lat_probes": probes.most,
            "least_lat_probes": probes.least,
        }
        | marks(
            four_dimensions_suffice=study.holds,
            within_clusters_is_worse=study.within_is_worse,
            other_norms_do_not_help=study.norms.holds,
            ten_lat_probes_suffice=study.ten_probes_suffice,
        ),
    )


def _drawn(study: Dimensions) -> str:
    return f"{len(study.draws)} draws.{sampled(study.draws)}"


def _worth_using(study: Dimensions) -> Plot:
    worth, errors = study.unseen.enough, study.unseen.errors
    highest = max(errors)
    shown = worth.most if worth else highest
    # One dimension is usually so bad that it would flatten the rest of the chart.
    errors = {d: each for d, each in errors.items() if d >= min(2, worth.least if worth else 2)}
    enough = f" Going up to {highest}-D would gain under a tenth." * (shown < highest)
    return Plot(
        key="dimension-worth",
        title="The smallest dimension worth using",
        finding=f"In {shown}-D the median error is {percent(errors[shown][50])} and the 90th "
        f"percentile {percent(errors[shown][90])}.{enough}",
        method=f"{UNSEEN_LABEL}, in which short RTTs weigh more, on {percent(HELD_OUT)} of the "
        "pairs, which it never saw. Dimensions are compared on the geometric mean of the two "
        f"errors. {advice_rule()} Medians of {_drawn(study)}",
        mark="line",
        x=Axis(title="Dimensions", kind="count"),
        y=Axis(title="Relative error (%)", kind="share"),
        series=tuple(
            charts.series(name, list(errors), [each[at] for each in errors.values()], colour)
            for colour, (name, at) in enumerate({"Median": 50, "90th percentile": 90}.items())
        ),
    )


def _cdfs(study: Dimensions) -> Plot:
    errors, highest = study.paper.errors, max(study.paper.errors)
    return charts.error_cdfs(
        "dimension-cdfs",
        "Error by dimension",
        f"With Virtual Landmarks the median error is {percent(errors[2][50])} in 2-D, "
        f"{percent(errors[3][50])} in 3-D and {percent(errors[highest][50])} in {highest}-D."
        + FILLED
        * bool(study.obstacle),
        {f"{d}-D": errors[d] for d in sorted({*SHOWN_DIMENSIONS, highest} & set(errors))},
        f"{METHOD_LABEL}, on pairs that it saw.{sampled(study.draws)}",
    )


def _good_shares(study: Dimensions) -> list[Block]:
    """Suitability paper, Fig. 14."""
    title, found = "Good estimates within and between clusters", study.good_shares
    if isinstance(found, Inapplicable):
        return [cannot_tell("good-share", title, found)]
    shares, dimensions = found.by_clusters, list(study.paper.errors)
    called = charts.cluster_names(study.clusters, range(study.clusters.labels.max() + 1))
    names = {(a, b): f"{called[a]} ↔ {'itself' if a == b else called[b]}" for a, b in shares}
    method = (
        f"A good estimate is within {percent(GOOD_ERROR)}. {METHOD_LABEL}, on pairs that it saw."
        f"{sampled(study.draws)}"
    )
    plotted = [pair for pair in shares if pair[1] < PLOTTED_CLUSTERS]
    plot = Plot(
        key="good-share",
        title=title,
        finding=f"From 2-D up, on average {percent(found.within.mean())} of estimates are good "
        f"within clusters and {percent(found.between.mean())} between them. "
        f"{claim(LOCAL_CLAIM, study.within_is_worse)}",
        method=f"{method} Dashed lines are within a cluster; up to {PLOTTED_CLUSTERS} are drawn.",
        mark="line",
        x=Axis(title="Dimensions", kind="count"),
        y=Axis(title="Good estimates (%)", kind="share", limits=charts.SHARE),
        series=tuple(
            charts.series(names[a, b], dimensions, shares[a, b], i, "dash" if a == b else "solid")
            for i, (a, b) in enumerate(plotted)
        ),
    )
    shown = [d for d in SHOWN_DIMENSIONS if d in dimensions]
    good = np.array(list(shares.values()))[:, np.subtract(shown, 1)]
    best, labels = good.max(axis=1), list(names.values())
    _, (worst, *_), stands_out = RankedShares.of(1 - best, found.pairs)
    finding = "No row fares clearly worse than the rest."
    if stands_out:
        finding = (
            f"“{labels[worst]}” stands out: in the best of these dimensions, "
            f"{percent(best[worst])} of its estimates are good."
        )
    table = Table.of(
        "good-share-table",
        "The same for each pair of clusters",
        finding,
        [
            ("Clusters", "text", labels),
            *((f"{d}-D", "share", each) for d, each in zip(shown, good.T, strict=True)),
        ],
        method,
    )
    return [plot, table]


def _norms(study: Dimensions) -> Plot:
    stress, best = study.norms.stress, study.norms.best_other
    runs = np.array(list(stress.values()))
    return Plot(
        key="norms",
        title="Other ways to measure distance",
        finding=f"The best other norm, p = {best:g}, has stress "
        f"{words.stress(stress[best].mean())}, against {words.stress(stress[2].mean())} for "
        f"Euclidean distance. {claim(NORM_CLAIM, study.norms.holds)}",
        method=f"Least-squares fits in {study.dimension}-D under the Minkowski norm (Σ|x|ᵖ)^(1/p), "
        f"scored on {percent(HELD_OUT)} of the pairs, which they never saw. p = 2 is Euclidean, "
        "and p below 1 can itself violate triangles. A norm helps if it cuts stress by a tenth. "
        f"Mean and range of {runs.shape[1]} draws.{sampled(study.draws)}",
        mark="bar",
        x=Axis(title="Norm", kind="text"),
        y=Axis(title="Stress on unseen pairs"),
        series=(charts.spread("Stress", [f"p = {p:g}" for p in stress], runs, 0),),
    )


def _lat_samples(study: Dimensions) -> Plot:
    found = study.lat_samples
    probes, enough = list(found.sampled), found.enough
    return Plot(
        key="lat-sample-size",
        title="How many probes the adjustment term needs",
        finding=f"Each host needs {span(enough, 'probe')}. With {enough.most} the stress is "
        f"{words.stress(found.sampled[enough.most].mean())}, against "
        f"{words.stress(found.full.mean())} with full LAT. "
        f"{claim(SAMPLE_CLAIM, study.ten_probes_suffice)}",
        method=f"{METHOD_LABEL} in {study.dimension}-D, scored on all measured pairs. "
        f"{advice_rule(CLOSE_STRESS)} Mean and range of {_drawn(study)}",
        mark="line",
        x=Axis(title="Extra probes for each host", kind="count", log=True),
        y=Axis(title="Stress"),
        series=(
            charts.spread("Sampled LAT", probes, np.array(list(found.sampled.values())), 0),
            charts.level("Full LAT", probes, found.full.mean(), 1),
            charts.level("No LAT", probes, found.plain.mean(), -1),
        ),
    )
