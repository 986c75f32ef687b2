"""How many landmarks, and which? (Clustering paper, section 4 and Figs. 4 and 5.)"""

from collections.abc import Callable
from itertools import chain

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.network.options import LandmarkStrategy
from netsuit.report import parts, words
from netsuit.report.document import (
    Axis,
    Block,
    KeyFigure,
    Kind,
    Plot,
    Section,
    Table,
)
from netsuit.report.parts import claim
from netsuit.report.words import count, number, percent
from netsuit.studies.context import Clusters, Inapplicable
from netsuit.studies.landmarks import CLOSE, GNP_RUNS, RUNS, LandmarkStudy, Recommendation, Trial

CLAIM = "one landmark from each cluster beats as many random ones"
CONVERGENCE_CLAIM = "enough random landmarks catch up"
WEIGHT_CLAIM = "weighting landmarks by cluster size lowers stress"
LABELS: dict[LandmarkStrategy, str] = {
    "random": "Random",
    "proportional": "By cluster size",
    "per-cluster": "One per cluster",
    "weighted": "One per cluster, weighted",
}
PERCENTILES = (50, 70, 90)
NAMED = 3


def present(study: LandmarkStudy | Inapplicable) -> Section:
    if isinstance(study, Inapplicable):
        return parts.untestable("landmarks", CLAIM, f"Landmarks cannot apply here: {study.reason}.")
    per_cluster, weighted, unweighted = study.per_cluster, study.weighted, study.unweighted
    random, proportional, hosts = study.random, study.proportional, study.recommendation.hosts
    holds, converges = study.clusters_beat_random, study.random_converges
    trials = [per_cluster, weighted, *chain(*zip(random, proportional, strict=True))]
    others = [f"{len(hosts) - NAMED} more"] if len(hosts) > NAMED else []
    named = words.listing([*map(words.host, hosts[:NAMED]), *others])
    findings = {
        50: f"With the hosts split {per_cluster.size} ways, the median error averages "
        f"{percent(per_cluster.errors[:, 50].mean())} with one per cluster and "
        f"{percent(random[0].errors[:, 50].mean())} with as many at random.",
        70: f"At random it goes from {percent(random[0].errors[:, 70].mean())} with "
        f"{random[0].size} landmarks to {percent(random[-1].errors[:, 70].mean())} with "
        f"{random[-1].size}.",
        90: f"With {random[-1].size} landmarks it is {percent(random[-1].p90)} at random and "
        f"{percent(proportional[-1].p90)} by cluster size. {claim(CONVERGENCE_CLAIM, converges)}",
    }
    plots = [_plot(trials, percentile, finding) for percentile, finding in findings.items()]
    table = _table(
        trials,
        f"With one landmark per cluster, stress averages {number(weighted.stress.mean())} with "
        f"weights and {number(unweighted.stress.mean())} without. "
        f"{claim(WEIGHT_CLAIM, study.weights_help)}",
    )
    return Section(
        finding=f"Use {count(len(hosts), 'landmark')}: {named}. {claim(CLAIM, holds)}"
        f"{parts.sampled(study.sample)}",
        figures=(
            KeyFigure(label="Landmarks to use", value=str(len(hosts)), hint="spread over clusters"),
            KeyFigure(
                label="One per cluster",
                value=percent(per_cluster.p90),
                hint="Virtual Landmarks p90",
            ),
            KeyFigure(
                label="As many at random",
                value=percent(random[0].p90),
                hint="Virtual Landmarks p90",
            ),
        ),
        blocks=(*_recommendation(study.recommendation, study.clusters), *plots, table),
        summary={
            "recommended_landmarks": len(hosts),
            "cluster_landmarks_beat_random": holds,
            "random_landmarks_converge": converges,
            "landmark_weights_help": study.weights_help,
        },
    )


def _recommendation(advice: Recommendation, clusters: Clusters) -> list[Block]:
    sizes, scoring, hosts, (enough, best) = advice.sizes, advice.p90, advice.hosts, advice.chosen
    beyond = f"With {sizes[-1]} it is {percent(scoring[-1].mean())}."
    if enough == len(sizes) - 1:
        beyond = "That is the most that were tried, so more may help."
    plot = Plot(
        key="landmarks-enough",
        title="How many landmarks are enough",
        finding=f"With {len(hosts)} landmarks, GNP's 90th percentile error averages "
        f"{percent(scoring[enough].mean())}. {beyond}",
        method=f"Mean and range of {GNP_RUNS} draws by cluster size, on pairs without a landmark. "
        f"The advice is the smallest count within {percent(CLOSE)} of the best. It is chosen on "
        "half of those pairs, and the figures are from the other half.",
        mark="line",
        x=Axis(title="Landmarks", kind="count"),
        y=Axis(title="90th percentile error (%)", kind="share"),
        series=(parts.spread("GNP", sizes, scoring, 0),),
    )
    table = parts.table(
        "recommended-landmarks",
        "Recommended landmarks",
        f"With these {count(len(hosts), 'host')}, the 90th percentile error is "
        f"{percent(scoring[enough, best])}.",
        [
            ("Host", "host", hosts),
            (
                "In the report's clustering",
                "text",
                parts.cluster_names(clusters, clusters.labels[hosts]),
            ),
        ],
        "This draw did best on half of the unseen pairs. The figure is from the other half.",
    )
    return [plot, table]


def _method(trials: list[Trial]) -> str:
    return (
        f"Mean and range of {RUNS} runs, on pairs without a landmark. The hosts are split into "
        f"{trials[0].size} clusters and embedded in as many dimensions by Virtual Landmarks. The "
        "weighted strategy needs an objective to weight, so it uses GNP's two steps instead."
    )


def _plot(trials: list[Trial], percentile: int, finding: str) -> Plot:
    series = []
    for colour, (strategy, label) in enumerate(LABELS.items()):
        own = [trial for trial in trials if trial.strategy == strategy]
        errors = np.array([trial.errors[:, percentile] for trial in own])
        series.append(parts.spread(label, [str(trial.size) for trial in own], errors, colour))
    return Plot(
        key=f"landmark-p{percentile}",
        title=f"The paper's experiment: {percentile}th percentile error",
        finding=finding,
        method=_method(trials),
        mark="bar",
        x=Axis(title="Landmarks", kind="text"),
        y=Axis(title="Relative error (%)", kind="share"),
        series=tuple(series),
    )


def _table(trials: list[Trial], finding: str) -> Table:
    statistics: dict[str, Callable[[Floats], float]] = {
        "mean": np.mean,
        "min": np.min,
        "max": np.max,
    }
    columns: list[tuple[str, Kind, object]] = [
        ("Strategy", "text", [LABELS[trial.strategy] for trial in trials]),
        ("Landmarks", "count", [trial.size for trial in trials]),
    ]
    for percentile in PERCENTILES:
        for name, statistic in statistics.items():
            values = [statistic(trial.errors[:, percentile]) for trial in trials]
            columns.append((f"p{percentile} {name}", "share", values))
    return parts.table("landmark-runs", "All runs", finding, columns, _method(trials))
