"""How many landmarks, and which? (Clustering paper, section 4 and Figs. 4 and 5.)"""

from collections.abc import Callable

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.report import parts, words
from netsuit.report.claims import advice_caveats, advice_rule, claim, sampled, span, untestable
from netsuit.report.document import Axis, Block, KeyFigure, Plot, Section, Table
from netsuit.report.words import count, listing, percent
from netsuit.studies.context import Inapplicable
from netsuit.studies.landmarks import FINALISTS, LandmarkStudy

CLAIM = "one landmark from each cluster beats as many random ones"
CONVERGENCE_CLAIM = "enough random landmarks catch up"
WEIGHT_CLAIM = "weighting landmarks by cluster size lowers stress"
PERCENTILES = (50, 70, 90)
STATISTICS: dict[str, Callable[[Floats], float]] = {"mean": np.mean, "min": np.min, "max": np.max}


def present(study: LandmarkStudy | Inapplicable) -> Section:
    if isinstance(study, Inapplicable):
        return untestable("landmarks", CLAIM, study)
    random, spread = (
        {size: [percent(error) for error in np.median(runs, axis=0)] for size, runs in each.items()}
        for each in _strategies(study).values()
    )
    few, most, enough = study.parts, max(random), study.recommendation.enough
    holds, converges = study.clusters_beat_random, study.random_converges
    findings = {
        50: f"With the hosts split {few} ways, the median error is typically {spread[few][50]} "
        f"with one landmark per cluster and {random[few][50]} with as many at random.",
        70: f"With random landmarks, this error is typically {random[few][70]} for {few} of them "
        f"and {random[most][70]} for {most}.",
        90: f"With {most} landmarks, this error is typically {random[most][90]} at random and "
        f"{spread[most][90]} by cluster. {claim(CONVERGENCE_CLAIM, converges)}",
    }
    plots = [_plot(study, percentile, finding) for percentile, finding in findings.items()]
    p90 = study.recommendation.p90[enough.most].mean()
    caveats = advice_caveats(most, p90, wants_more=enough.most == most)
    hint = "Virtual Landmarks p90"
    return Section(
        finding=f"For GNP, use {span(enough, 'landmark')}.{caveats} {claim(CLAIM, holds)}",
        figures=(
            KeyFigure(label="Landmarks to use", value=span(enough), hint="spread over clusters"),
            KeyFigure(label="One per cluster", value=spread[few][90], hint=hint),
            KeyFigure(label="As many at random", value=random[few][90], hint=hint),
        ),
        blocks=(*_recommendation(study), *plots, _table(study), _weights(study)),
        summary={
            "recommended_landmarks": enough.most,
            "least_landmarks": enough.least,
            "cluster_landmarks_beat_random": holds,
            "random_landmarks_converge": converges,
            "landmark_weights_help": study.weights_help,
        },
    )


def _strategies(study: LandmarkStudy) -> dict[str, dict[int, Floats]]:
    return {"Random": study.random, "By cluster": study.proportional}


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
        series=(parts.spread("GNP", list(p90), np.array(list(p90.values())), 0),),
    )
    these = f"these {count(len(hosts), 'host')}"
    finding = f"With {these}, the 90th percentile error is {percent(advice.hosts_p90)}."
    if advice.hosts_p90 is None:
        finding = f"Too few pairs are left to tell whether {these} beat another such set."
    table = parts.table(
        "recommended-landmarks",
        "A good set of landmarks",
        finding,
        [
            ("Host", "host", hosts),
            (
                "In the report's clustering",
                "text",
                parts.cluster_names(clusters, clusters.labels[hosts]),
            ),
        ],
        f"Of {FINALISTS} draws, this did best on half of the unseen pairs of a sample, and "
        "the other half scores it. Many other sets would do as well.",
    )
    return [plot, table]


def _method(study: LandmarkStudy) -> str:
    return (
        f"Virtual Landmarks, on pairs without a landmark. The hosts are split into {study.parts} "
        "clusters and embedded in as many dimensions. “By cluster” takes one landmark from each, "
        f"and any more by cluster size. {_drawn(study)}"
    )


def _plot(study: LandmarkStudy, percentile: int, finding: str) -> Plot:
    series = []
    for colour, (label, trials) in enumerate(_strategies(study).items()):
        errors = np.array([runs[:, percentile] for runs in trials.values()])
        series.append(parts.spread(label, [str(size) for size in trials], errors, colour))
    return Plot(
        key=f"landmark-p{percentile}",
        title=f"The paper's experiment: {percentile}th percentile error",
        finding=finding,
        method=_method(study),
        mark="bar",
        x=Axis(title="Landmarks", kind="text"),
        y=Axis(title="Relative error (%)", kind="share"),
        series=tuple(series),
    )


def _table(study: LandmarkStudy) -> Table:
    strategies = _strategies(study).items()
    rows = [(label, size, trials[size]) for size in study.random for label, trials in strategies]
    labels, sizes, runs = zip(*rows, strict=True)
    columns: parts.Columns = [
        ("Strategy", "text", labels),
        ("Landmarks", "count", sizes),
    ]
    for percentile in PERCENTILES:
        for name, statistic in STATISTICS.items():
            values = [statistic(errors[:, percentile]) for errors in runs]
            columns.append((f"p{percentile} {name}", "share", values))
    random, spread = (
        f"{percent(errors[:, 90].min())} to {percent(errors[:, 90].max())}" for errors in runs[:2]
    )
    finding = (
        f"With {study.parts} landmarks, the 90th percentile ranges from {random} at random, and "
        f"from {spread} with one per cluster."
    )
    return parts.table("landmark-runs", "All runs", finding, columns, _method(study))


def _weights(study: LandmarkStudy) -> Table:
    runs = study.unweighted, study.weighted
    return parts.table(
        "landmark-weights",
        "Weighting the landmarks",
        f"With one landmark per cluster, stress averages {words.stress(study.weighted.mean())} "
        f"with weights and {words.stress(study.unweighted.mean())} without. "
        f"{claim(WEIGHT_CLAIM, study.weights_help)}",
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
