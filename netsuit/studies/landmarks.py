"""How many landmarks, and which? (Clustering paper, section 4 and Figs. 4 and 5.)"""

from dataclasses import dataclass

import numpy as np

from netsuit.evaluation.claims import NEGLIGIBLE, USELESS, Holds, is_lower
from netsuit.evaluation.landmark_draws import fit_draws, unseen_errors
from netsuit.methods import gnp, virtual_landmarks
from netsuit.methods.landmarks import choose_landmarks
from netsuit.methods.method import Landmarks
from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.network.options import LandmarkStrategy
from netsuit.numerics import scores
from netsuit.numerics.clusters import cluster, members
from netsuit.studies.context import Clusters, Context, Inapplicable, attempt
from netsuit.studies.sample import Sample

RUNS = 20
MIN_HOSTS, PAIRS = 12, 125_000
# The paper studies 6 to 18 clusters, and splits its real network into 10.
MIN_CLUSTERS, SPLIT_INTO, MAX_CLUSTERS = 6, 10, 20
MULTIPLES = (1, 1.5, 2, 3, 5)
CLOSE, GNP_RUNS = 0.1, 6


@dataclass(frozen=True, eq=False)
class Trial:
    """RUNS draws of one strategy and count. `errors` is (draws, 101), on unseen pairs."""

    strategy: LandmarkStrategy
    draws: list[Landmarks]
    errors: Floats
    stress: Floats

    @property
    def size(self) -> int:
        return len(self.draws[0].hosts)

    @property
    def p90(self) -> float:
        return float(self.errors[:, 90].mean())


@dataclass(frozen=True, eq=False)
class Recommendation:
    """By GNP, the method to deploy. `p90` is (sizes, draws), on pairs that played no part in it.

    `hosts` are the landmarks of the cell `chosen`.
    """

    sizes: list[int]
    p90: Floats
    chosen: tuple[int, int]
    hosts: Ints


@dataclass(frozen=True, eq=False)
class LandmarkStudy:
    """`random` and `proportional` have a trial for each count. `unweighted` repeats `weighted`."""

    sample: Sample
    clusters: Clusters
    per_cluster: Trial
    weighted: Trial
    unweighted: Trial
    random: list[Trial]
    proportional: list[Trial]
    recommendation: Recommendation

    @property
    def clusters_beat_random(self) -> Holds:
        return is_lower(self.per_cluster.p90, self.random[0].p90)

    @property
    def random_converges(self) -> Holds:
        close = self.random[-1].p90 <= (1 + CLOSE) * self.proportional[-1].p90
        return close if len(self.random) > 1 else None

    @property
    def weights_help(self) -> Holds:
        return is_lower(self.weighted.stress.mean(), self.unweighted.stress.mean())


def run_trial(
    links: Links, strategy: LandmarkStrategy, draws: list[Landmarks], dimension: int
) -> Trial:
    method = gnp.METHOD if strategy == "weighted" else virtual_landmarks.METHOD
    fits = fit_draws(links, method, draws, dimension, seed=0)
    errors = unseen_errors(links, fits, draws)
    if np.isnan(errors).any():
        raise NotApplicableError("no measured pair is left to score")
    return Trial(strategy, draws, errors, np.array([scores.stress(links, fit) for fit in fits]))


def compute(context: Context) -> LandmarkStudy | Inapplicable:
    return attempt(_experiment, context)


def _experiment(context: Context) -> LandmarkStudy:
    if context.hosts < MIN_HOSTS:
        raise NotApplicableError(f"it needs at least {MIN_HOSTS} hosts")
    sample, rng = Sample.of(context, PAIRS, "landmark study"), context.rng("landmark draws")
    links, found = sample.links, len(members(context.clusters.labels))
    wanted = min(found, MAX_CLUSTERS) if found >= MIN_CLUSTERS else SPLIT_INTO
    labels = cluster(links, max(2, min(wanted, len(sample) // 4))).labels
    clusters = len(members(labels))
    counts = sorted({max(clusters, min(int(m * clusters), len(sample) // 2)) for m in MULTIPLES})

    def trial(strategy: LandmarkStrategy, size: int) -> Trial:
        """As in the paper, the dimension is the number of clusters."""
        context.progress(0.7 * counts.index(size) / len(counts), f"Trying {size} landmarks")
        draws = [choose_landmarks(strategy, links.degrees, labels, size, rng) for _ in range(RUNS)]
        return run_trial(links, strategy, draws, clusters)

    per_cluster, weighted = trial("per-cluster", clusters), trial("weighted", clusters)
    equal = [Landmarks(draw.hosts, np.ones(len(draw.hosts))) for draw in weighted.draws]
    swept = [(trial("random", size), trial("proportional", size)) for size in counts]
    random, proportional = map(list, zip(*swept, strict=True))
    context.progress(0.7, "Choosing hosts")
    return LandmarkStudy(
        sample=sample,
        clusters=context.clusters,
        per_cluster=per_cluster,
        weighted=weighted,
        unweighted=run_trial(links, "weighted", equal, weighted.size),
        random=random,
        proportional=proportional,
        recommendation=_recommend(context, sample, proportional),
    )


def _recommend(context: Context, sample: Sample, trials: list[Trial]) -> Recommendation:
    """Choices rest on half of the pairs, and figures on the other."""
    links = sample.links.listed()
    half = context.rng("landmark halves").random(len(links)) < 0.5

    def p90_on_each_half(trial: Trial) -> list[Floats]:
        draws, dimension = trial.draws[:GNP_RUNS], min(context.dimension, trial.size - 1)
        fits = fit_draws(sample.links, gnp.METHOD, draws, dimension, context.options.seed)
        return [unseen_errors(links.only(each), fits, draws)[:, 90] for each in (half, ~half)]

    choosing, scoring = p90 = np.swapaxes([p90_on_each_half(trial) for trial in trials], 0, 1)
    if np.isnan(p90).any():
        raise NotApplicableError("too few measured pairs are left to score")
    if np.median(p90, axis=-1).min() > USELESS:
        raise NotApplicableError("no number of landmarks gives usable errors")
    means = choosing.mean(axis=1)
    enough = int(np.argmax(means <= (1 + CLOSE) * means.min() + NEGLIGIBLE))
    best = int(choosing[enough].argmin())
    hosts = np.sort(sample.hosts[trials[enough].draws[best].hosts])
    return Recommendation([trial.size for trial in trials], scoring, (enough, best), hosts)
