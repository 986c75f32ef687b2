"""How many landmarks, and which? (Clustering paper, section 4 and Figs. 4 and 5.)

Arrays of figures start with an axis of draws. In one draw, more landmarks include the fewer.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from netsuit.evaluation.claims import USELESS, Enough, Holds, is_as_good, is_lower
from netsuit.evaluation.splits import LANDMARK_REACH, unseen_errors
from netsuit.methods import gnp, virtual_landmarks
from netsuit.methods.landmarks import choose_landmarks
from netsuit.methods.method import Landmarks, Settings
from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.network.options import LandmarkStrategy
from netsuit.numerics import scores
from netsuit.numerics.clusters import OUTLIER, cluster, members
from netsuit.numerics.parallel import in_parallel
from netsuit.studies.context import Clusters, Context, Inapplicable, attempt
from netsuit.studies.sample import Draws, Sample, could_be_landmarks

DRAWS, HOSTS, MIN_CANDIDATES = 20, 80, 8
# The paper studies 6 to 18 clusters, and splits its real network into 10.
MIN_CLUSTERS, SPLIT_INTO, MAX_CLUSTERS = 6, 10, 20
MULTIPLES = (1, 1.5, 2, 3, 5)
STRATEGIES: tuple[LandmarkStrategy, ...] = ("random", "proportional")
FINALISTS = 6
# On fewer pairs, the 90th percentile of one set varies twofold with the seed.
MIN_SCORED_PAIRS = 200


@dataclass(frozen=True, eq=False)
class Recommendation:
    """By GNP, the method to deploy. `p90` is on unseen pairs, for each number of landmarks.

    `hosts` are a good set of enough landmarks, and `hosts_p90` is on pairs that did not pick it.
    It is None if those are too few. `usual_p90` is that of the median set on the same sample.
    """

    p90: dict[int, Floats]
    enough: Enough
    hosts: Ints
    hosts_p90: float | None
    usual_p90: float


@dataclass(frozen=True, eq=False)
class LandmarkStudy:
    """`per_cluster` and `random` have Virtual Landmarks' (draws, 101) errors on unseen pairs.

    `random` goes by the number of landmarks, from as many as there are `parts`, or clusters.
    `weighted` and `unweighted` have GNP's stress with that many, in `weighted_dimension`.
    """

    draws: Draws
    clusters: Clusters
    parts: int
    random: dict[int, Floats]
    per_cluster: Floats
    weighted_dimension: int
    weighted: Floats
    unweighted: Floats
    recommendation: Recommendation

    @property
    def clusters_beat_random(self) -> Holds:
        return is_lower(self.per_cluster[:, 90], self.random[self.parts][:, 90])

    @property
    def random_converges(self) -> Holds:
        return is_as_good(self.random[max(self.random)][:, 90], self.per_cluster[:, 90])

    @property
    def weights_help(self) -> Holds:
        return is_lower(self.weighted, self.unweighted)


@dataclass(frozen=True, eq=False)
class _Draw:
    """A sample with the landmarks of each strategy added. `landmarks` are numbered as `links`."""

    hosts: Ints
    links: Links
    landmarks: Mapping[LandmarkStrategy, Ints]

    @classmethod
    def of(cls, links: Links, sample: Sample, chosen: dict[LandmarkStrategy, Ints]) -> _Draw:
        hosts = np.unique(np.concatenate([sample.hosts, *chosen.values()]))
        landmarks = {strategy: hosts.searchsorted(each) for strategy, each in chosen.items()}
        return cls(hosts, links.among(hosts).in_best_form(), landmarks)

    def first(self, count: int, strategy: LandmarkStrategy = "proportional") -> Landmarks:
        return Landmarks(self.landmarks[strategy][:count])


def compute(context: Context) -> LandmarkStudy | Inapplicable:
    return attempt(_experiment, context)


def _experiment(context: Context) -> LandmarkStudy:
    links, samples = context.links, Draws.of(context, DRAWS, HOSTS, "landmark study")
    candidates, labels = _candidates(context)
    sizes = np.array([len(hosts) for hosts in members(labels)], float)
    parts, most = len(sizes), min(len(candidates) // 2, int(np.sum(labels != OUTLIER)))
    counts = sorted({max(parts, min(int(each * parts), most)) for each in MULTIPLES})
    # Weights matter only where the fit has to compromise.
    flat = max(1, min(context.dimension, parts // 2))

    def draw(sample: Sample) -> _Draw:
        degrees, rng = links.degrees[candidates], sample.rng
        chosen = {
            s: choose_landmarks(s, degrees, labels, counts[-1], rng).hosts for s in STRATEGIES
        }
        chosen["random"] = rng.permutation(chosen["random"])
        return _Draw.of(links, sample, {s: candidates[hosts] for s, hosts in chosen.items()})

    def as_the_paper(strategy: LandmarkStrategy, count: int) -> Floats:
        """The dimension is the number of clusters."""
        method = virtual_landmarks.METHOD
        runs = [unseen_errors(d.links, method, d.first(count, strategy), parts) for d in draws]
        return _scored(np.array(runs))

    def stress_with(weights: Floats) -> Floats:
        def stress(draw: _Draw) -> float:
            settings = Settings(flat, Landmarks(draw.first(parts).hosts, weights), seed=0)
            return scores.stress(draw.links, gnp.fit(draw.links, settings))

        return np.array([stress(each) for each in draws])

    draws = [draw(sample) for sample in samples.samples]
    context.progress(0.1, "Trying each number of landmarks")
    recommendation = _recommend(context, draws, counts)
    context.progress(0.6, "Repeating the paper's experiment")
    return LandmarkStudy(
        draws=samples,
        clusters=context.clusters,
        parts=parts,
        random={count: as_the_paper("random", count) for count in counts},
        per_cluster=as_the_paper("proportional", parts),
        weighted_dimension=flat,
        weighted=stress_with(sizes),
        unweighted=stress_with(np.ones(parts)),
        recommendation=recommendation,
    )


def _candidates(context: Context) -> tuple[Ints, Ints]:
    """The hosts that could be landmarks, and their clusters."""
    links, found = context.links, len(members(context.clusters.labels))
    hosts = could_be_landmarks(links)
    if len(hosts) < MIN_CANDIDATES or (among := links.among(hosts)).share < LANDMARK_REACH:
        raise NotApplicableError(
            f"it needs {MIN_CANDIDATES} hosts that were measured by most others, and by each other"
        )
    wanted = min(found if found >= MIN_CLUSTERS else SPLIT_INTO, MAX_CLUSTERS, len(hosts) // 4)
    if wanted == found and len(hosts) == links.hosts:
        return hosts, context.clusters.labels
    return hosts, cluster(among.in_best_form(), wanted).labels


def _scored(errors: Floats) -> Floats:
    if np.isnan(errors).any():
        raise NotApplicableError("too few measured pairs are left to score")
    return errors


def _recommend(context: Context, draws: list[_Draw], counts: list[int]) -> Recommendation:
    def p90(links: Links, landmarks: Landmarks, scored: list[Links]) -> list[float]:
        dimension = min(context.dimension, len(landmarks.hosts) - 1)
        fit = gnp.fit(links, Settings(dimension, landmarks, seed=0))
        return [scores.error_percentiles(each, fit)[90] for each in scored]

    def by_count(draw: _Draw) -> list[float]:
        unseen = draw.links.apart_from(draw.first(counts[-1]).hosts)
        return [p90(draw.links, draw.first(count), [unseen])[0] for count in counts]

    runs = _scored(np.transpose(in_parallel(by_count, draws)))
    if np.median(runs, axis=1).min() > USELESS:
        raise NotApplicableError("GNP fails on this network, with any number of landmarks tried")
    errors = dict(zip(counts, runs, strict=True))
    enough = Enough.of(errors)

    # The sets of several draws meet on the hosts of one. Half of the pairs pick, and half score.
    finalists = [draw.hosts[draw.first(enough.most).hosts] for draw in draws[:FINALISTS]]
    hosts = np.unique(np.concatenate([draws[-1].hosts, *finalists]))
    links = context.links.among(hosts).listed()
    half = context.rng("landmark halves").random(len(links)) < 0.5

    def on_each_half(landmarks: Ints) -> list[float]:
        unseen = ~links.touching(own := hosts.searchsorted(landmarks))
        return p90(links, Landmarks(own), [links.only(unseen & each) for each in (half, ~half)])

    picking, scoring = _scored(np.transpose(in_parallel(on_each_half, finalists)))
    best = int(picking.argmin())
    scored = np.count_nonzero(~half & ~links.touching(hosts.searchsorted(finalists[best])))
    hosts_p90 = float(scoring[best]) if scored >= MIN_SCORED_PAIRS else None
    usual_p90 = float(np.median(scoring))
    return Recommendation(errors, enough, np.sort(finalists[best]), hosts_p90, usual_p90)
