"""How many landmarks, and which? (Clustering paper, section 4 and Figs. 4 and 5.)"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netsuit.methods import gnp, virtual_landmarks
from netsuit.methods.landmarks import choose_landmarks, measured_degrees
from netsuit.methods.method import Landmarks, Settings
from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.options import LandmarkStrategy
from netsuit.numerics import scores
from netsuit.numerics.clusters import cluster, members
from netsuit.numerics.sampling import random_pairs
from netsuit.report import words
from netsuit.report.blocks import parts
from netsuit.report.blocks.studies import (
    NEGLIGIBLE,
    USELESS,
    Sample,
    claim,
    is_known,
    is_lower,
    unseen_errors,
    untestable,
)
from netsuit.report.context import Context, Progress, Result
from netsuit.report.document import Axis, Block, KeyFigure, Kind, Plot, Section, Table
from netsuit.report.words import count, number, percent

CLAIM = "one landmark from each cluster beats as many random ones"
CONVERGENCE_CLAIM = "enough random landmarks catch up"
WEIGHT_CLAIM = "weighting landmarks by cluster size lowers stress"
LABELS: dict[LandmarkStrategy, str] = {
    "random": "Random",
    "proportional": "By cluster size",
    "per-cluster": "One per cluster",
    "weighted": "One per cluster, weighted",
}
RUNS, PERCENTILES = 20, [50, 70, 90]
MIN_HOSTS, PAIRS = 12, 125_000
# The paper studies 6 to 18 clusters, and splits its real network into 10.
MIN_CLUSTERS, SPLIT_INTO, MAX_CLUSTERS = 6, 10, 20
MULTIPLES = (1, 1.5, 2, 3, 5)
CLOSE, GNP_RUNS = 0.1, 6
NAMED = 3


@dataclass(frozen=True, eq=False)
class Trial:
    """RUNS draws of one strategy and count. `errors` has a row a run, a column a percentile."""

    strategy: LandmarkStrategy
    draws: list[Landmarks]
    errors: Floats
    stress: Floats

    @property
    def size(self) -> int:
        return len(self.draws[0].hosts)

    @property
    def p90(self) -> float:
        return float(self.errors[:, -1].mean())


def run_trial(
    rtt: Floats, strategy: LandmarkStrategy, draws: list[Landmarks], dimension: int
) -> Trial:
    fit = gnp.fit if strategy == "weighted" else virtual_landmarks.fit
    fits = [fit(rtt, Settings(dimension, landmarks, seed=0)) for landmarks in draws]
    errors = [unseen_errors(rtt, f, d.hosts)[PERCENTILES] for f, d in zip(fits, draws, strict=True)]
    return Trial(strategy, draws, np.array(errors), np.array([scores.stress(rtt, f) for f in fits]))


def run_trials(
    rtt: Floats, labels: Ints, rng: np.random.Generator, progress: Progress
) -> list[Trial]:
    """As in the paper, the dimension is the number of clusters."""
    clusters, degrees = len(members(labels)), measured_degrees(rtt)
    counts = sorted({max(clusters, min(int(m * clusters), len(rtt) // 2)) for m in MULTIPLES})
    plans: list[tuple[LandmarkStrategy, int]] = [("per-cluster", clusters), ("weighted", clusters)]
    for size in counts:
        plans += [("random", size), ("proportional", size)]
    trials = []
    for position, (strategy, size) in enumerate(plans):
        progress(0.7 * position / len(plans), f"{LABELS[strategy]}: {size} landmarks")
        draws = [choose_landmarks(strategy, degrees, labels, size, rng) for _ in range(RUNS)]
        trials.append(run_trial(rtt, strategy, draws, clusters))
    return trials


def run(context: Context) -> Result:
    if context.hosts < MIN_HOSTS:
        return Result(untestable("landmarks", CLAIM, f"It needs at least {MIN_HOSTS} hosts."))
    sample = Sample.of(context, PAIRS, "landmark study")
    found = len(members(context.arrays["labels"]))
    wanted = min(found, MAX_CLUSTERS) if found >= MIN_CLUSTERS else SPLIT_INTO
    labels = cluster(sample.rtt, max(2, min(wanted, len(sample) // 4))).labels
    try:
        trials = run_trials(sample.rtt, labels, context.rng("landmark draws"), context.progress)
        if not is_known(*(trial.p90 for trial in trials)):
            raise NotApplicableError("no measured pair is left to score")
        context.progress(0.7, "Choosing hosts")
        return Result(_section(context, sample, trials))
    except NotApplicableError as reason:
        return Result(untestable("landmarks", CLAIM, f"Landmarks cannot apply here: {reason}."))


def _section(context: Context, sample: Sample, trials: list[Trial]) -> Section:
    per_cluster, weighted, *swept = trials
    random, proportional = swept[::2], swept[1::2]
    holds = is_lower(per_cluster.p90, random[0].p90)
    converges = random[-1].p90 <= (1 + CLOSE) * proportional[-1].p90 if len(random) > 1 else None
    equal = [Landmarks(draw.hosts, np.ones(len(draw.hosts))) for draw in weighted.draws]
    unweighted = run_trial(sample.rtt, "weighted", equal, weighted.size)
    weights_help = is_lower(weighted.stress.mean(), unweighted.stress.mean())

    recommendation, hosts = _recommendation(context, sample, proportional)
    others = [f"{len(hosts) - NAMED} more"] if len(hosts) > NAMED else []
    named = words.listing([*map(words.host, hosts[:NAMED]), *others])
    findings = {
        50: f"With the hosts split {per_cluster.size} ways, the median error averages "
        f"{percent(per_cluster.errors[:, 0].mean())} with one per cluster and "
        f"{percent(random[0].errors[:, 0].mean())} with as many at random.",
        70: f"At random it goes from {percent(random[0].errors[:, 1].mean())} with "
        f"{random[0].size} landmarks to {percent(random[-1].errors[:, 1].mean())} with "
        f"{random[-1].size}.",
        90: f"With {random[-1].size} landmarks it is {percent(random[-1].p90)} at random and "
        f"{percent(proportional[-1].p90)} by cluster size. {claim(CONVERGENCE_CLAIM, converges)}",
    }
    plots = [_plot(trials, percentile, finding) for percentile, finding in findings.items()]
    table = _table(
        trials,
        f"With one landmark per cluster, stress averages {number(weighted.stress.mean())} with "
        f"weights and {number(unweighted.stress.mean())} without. "
        f"{claim(WEIGHT_CLAIM, weights_help)}",
    )
    return Section(
        finding=f"Use {count(len(hosts), 'landmark')}: {named}. {claim(CLAIM, holds)}{sample.note}",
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
        blocks=(*recommendation, *plots, table),
        summary={
            "recommended_landmarks": len(hosts),
            "cluster_landmarks_beat_random": holds,
            "random_landmarks_converge": converges,
            "landmark_weights_help": weights_help,
        },
    )


def _recommendation(
    context: Context, sample: Sample, trials: list[Trial]
) -> tuple[list[Block], Ints]:
    """By GNP, the method to deploy. Choices rest on half of the pairs, figures on the other."""
    rtt, half = sample.rtt, random_pairs(len(sample), 0.5, context.rng("landmark halves"))
    halves = scores.only(rtt, half), scores.only(rtt, ~half)

    def p90_on_each_half(draw: Landmarks) -> list[float]:
        dimension = min(context.dimension, len(draw.hosts) - 1)
        fit = gnp.fit(rtt, Settings(dimension, draw, context.options.seed))
        return [unseen_errors(each, fit, draw.hosts)[90] for each in halves]

    p90 = np.array([list(map(p90_on_each_half, trial.draws[:GNP_RUNS])) for trial in trials])
    if np.isnan(p90).any():
        raise NotApplicableError("too few measured pairs are left to score")
    if np.median(p90, axis=1).min() > USELESS:
        raise NotApplicableError("no number of them gives usable errors")
    choosing, scoring = p90[..., 0], p90[..., 1]
    means = choosing.mean(axis=1)
    enough = int(np.argmax(means <= (1 + CLOSE) * means.min() + NEGLIGIBLE))
    best = int(choosing[enough].argmin())
    hosts = np.sort(sample.hosts[trials[enough].draws[best].hosts])
    sizes = [trial.size for trial in trials]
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
                parts.cluster_names(context.arrays["labels"][hosts]),
            ),
        ],
        "This draw did best on half of the unseen pairs. The figure is from the other half.",
    )
    return [plot, table], hosts


def _method(trials: list[Trial]) -> str:
    return (
        f"Mean and range of {RUNS} runs, on pairs without a landmark. The hosts are split into "
        f"{trials[0].size} clusters and embedded in as many dimensions by Virtual Landmarks. The "
        "weighted strategy needs an objective to weight, so it uses GNP's two steps instead."
    )


def _plot(trials: list[Trial], percentile: int, finding: str) -> Plot:
    column, series = PERCENTILES.index(percentile), []
    for colour, (strategy, label) in enumerate(LABELS.items()):
        own = [trial for trial in trials if trial.strategy == strategy]
        errors = np.array([trial.errors[:, column] for trial in own])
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
    for column, percentile in enumerate(PERCENTILES):
        for name, statistic in statistics.items():
            values = [statistic(trial.errors[:, column]) for trial in trials]
            columns.append((f"p{percentile} {name}", "share", values))
    return parts.table("landmark-runs", "All runs", finding, columns, _method(trials))
