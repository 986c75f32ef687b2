"""How many landmarks, and which? (Clustering paper, section 4 and Figs. 4 and 5.)"""

from collections.abc import Callable

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.report.document import words
from netsuit.report.document.schema import Axis, Block, Columns, KeyFigure, Plot, Section, Table
from netsuit.report.document.words import count, listing, percent
from netsuit.report.sections.shared import charts
from netsuit.report.sections.shared.claims import (
    advice_caveats,
    advice_rule,
    claim,
    sampled,
    span,
    untestable,
)
from netsuit.studies.context import Inapplicable
from netsuit.studies.landmarks import FINALISTS, LandmarkStudy

CLAIM = "one landmark from each cluster beats as many random ones"
CONVERGENCE_CLAIM = "many random landmarks catch up with one from each cluster"
WEIGHT_CLAIM = "weighting landmarks by cluster size lowers stress"
UNTESTED = "proposed, but did not test,"
PERCENTILES = (50, 70, 90)
STATISTICS: dict[str, Callable[[Floats], float]] = {"mean": np.mean, "min": np.min, "max": np.max}


def present(study: LandmarkStudy | Inapplicable) -> Section:
    if isinstance(study, Inapplicable):
        return untestable(CLAIM, study)
    most, enough = max(study.random), study.recommendation.enough
    holds, converges = study.clusters_beat_random, study.random_converges
    p90 = study.recommendation.p90[enough.most].mean()
    caveats = advice_caveats(most, p90, wants_more=enough.most == most)
    clustered, random, *_ = map(percent, _runs(study)[:, :, 90].mean(axis=1))
    hint = "Virtual Landmarks, mean p90"
    return Section(
        finding=f"For GNP, use {span(enough, 'landmark')}.{caveats} {claim(CLAIM, holds)}",
        figures=(
            KeyFigure(label="Landmarks to use", value=span(enough), hint="spread over clusters"),
            KeyFigure(label="One per cluster", value=clustered, hint=hint),
            KeyFigure(label="As many at random", value=random, hint=hint),
        ),
        blocks=(
            *_recommendation(study),
            *(_plot(study, p) for p in PERCENTILES),
            _table(study),
            _weights(study),
        ),
        summary={
            "recommended_landmarks": enough.most,
            "least_landmarks": enough.least,
            "cluster_landmarks_beat_random": holds,
            "random_landmarks_converge": converges,
            "landmark_weights_help": study.weights_help,
        },
    )


def _drawn(study: LandmarkStudy) -> str:
    return f"Mean and range of {len(study.draws)} draws.{sampled(study.draws)}"


def _recommendation(study: LandmarkStudy) -> list[Block]:
    advice, clusters = study.recommendation, study.clusters
    p90, hosts, most = advice.p90, advice.hosts, max(advice.p90)
    ends = dict.fromkeys([*advice.enough, most])
    means = listing(f"{percent(p90[size].mean())} with {size}" for size in ends)
    plot = Plot(
        key="landmarks-enough",
        title="How many landmarks are enough",
        finding=f"GNP's 90th percentile error averages {means} landmarks.",
        method="Landmarks are drawn by cluster size, and pairs without one are scored. "
        f"{advice_rule()} {_drawn(study)}",
        mark="line",
        x=Axis(title="Landmarks", kind="count"),
        y=Axis(title="90th percentile error (%)", kind="share"),
        series=(charts.spread("GNP", list(p90), np.array(list(p90.values())), 0),),
    )
    these = f"these {count(len(hosts), 'host')}"
    finding = (
        f"On other pairs than the chart's, {these} give a 90th percentile error of "
        f"{percent(advice.hosts_p90)}, and a typical set {percent(advice.usual_p90)}."
    )
    if advice.hosts_p90 is None:
        finding = f"Too few pairs are left to tell whether {these} beat another such set."
    table = Table.of(
        "recommended-landmarks",
        "A good set of landmarks",
        finding,
        [
            ("Host", "host", hosts),
            (
                "In the report's clustering",
                "text",
                charts.cluster_names(clusters, clusters.labels[hosts]),
            ),
        ],
        f"Of {FINALISTS} draws, this did best on half of the unseen pairs of a sample, and "
        "the other half scores it. Many other sets would do as well.",
    )
    return [plot, table]


def _method(study: LandmarkStudy) -> str:
    return (
        f"Virtual Landmarks, on pairs without a landmark. The hosts are split into {study.parts} "
        "clusters and embedded in as many dimensions. The claims are judged on the 90th "
        f"percentile, draw by draw. {_drawn(study)}"
    )


def _runs(study: LandmarkStudy) -> Floats:
    """(choices, draws, 101), as the paper orders its bars: one per cluster, then random ones."""
    return np.array([study.per_cluster, *study.random.values()])


def _compared(study: LandmarkStudy, figures: list[str]) -> str:
    """`figures` has one for each of the `_runs`."""
    return (
        f"{figures[0]} with one landmark from each of {study.parts} clusters, {figures[1]} with as "
        f"many at random, and {figures[-1]} with {max(study.random)} at random"
    )


def _plot(study: LandmarkStudy, percentile: int) -> Plot:
    errors = _runs(study)[:, :, percentile]
    names = [f"{study.parts} by cluster", *(f"{size} random" for size in study.random)]
    finding = f"This error averages {_compared(study, list(map(percent, errors.mean(axis=1))))}."
    if percentile == 90:
        finding += f" {claim(CONVERGENCE_CLAIM, study.random_converges)}"
    return Plot(
        key=f"landmark-p{percentile}",
        title=f"The paper's experiment: {percentile}th percentile error",
        finding=finding,
        method=_method(study),
        mark="bar",
        x=Axis(title="Landmarks", kind="text"),
        y=Axis(title="Relative error (%)", kind="share"),
        series=(charts.spread("Error", names, errors, 0),),
    )


def _table(study: LandmarkStudy) -> Table:
    sizes, runs = [study.parts, *study.random], _runs(study)
    columns: Columns = [
        ("Strategy", "text", ["By cluster", *["Random"] * len(study.random)]),
        ("Landmarks", "count", sizes),
    ]
    for percentile in PERCENTILES:
        for name, statistic in STATISTICS.items():
            values = [statistic(errors[:, percentile]) for errors in runs]
            columns.append((f"p{percentile} {name}", "share", values))
    ranges = [f"from {percent(p90.min())} to {percent(p90.max())}" for p90 in runs[:, :, 90]]
    finding = f"The 90th percentile ranges {_compared(study, ranges)}."
    return Table.of("landmark-runs", "All runs", finding, columns, _method(study))


def _weights(study: LandmarkStudy) -> Table:
    runs = study.unweighted, study.weighted
    return Table.of(
        "landmark-weights",
        "Weighting the landmarks",
        f"With one landmark per cluster, stress averages {words.stress(study.weighted.mean())} "
        f"with weights and {words.stress(study.unweighted.mean())} without. "
        f"{claim(WEIGHT_CLAIM, study.weights_help, UNTESTED)}",
        [
            ("Weights", "text", ["Equal", "By cluster size"]),
            *(
                (f"Stress, {name}", "number", list(map(of, runs)))
                for name, of in STATISTICS.items()
            ),
        ],
        f"Weights need an objective, so both rows use GNP's two steps on squared error, in "
        f"{study.weighted_dimension}-D. All measured pairs are scored. {_drawn(study)}",
    )
