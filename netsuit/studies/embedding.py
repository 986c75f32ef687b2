"""Coordinates by five methods, and how wrong they are."""

from dataclasses import dataclass

import numpy as np

from netsuit.methods import EMBEDDINGS, classical, gnp, least_squares
from netsuit.methods.landmarks import choose_landmarks
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links
from netsuit.numerics import scores
from netsuit.numerics.clusters import medians_by_locality
from netsuit.numerics.models import Coordinates
from netsuit.numerics.percentiles import percentiles
from netsuit.numerics.rank_loss import rank_losses
from netsuit.numerics.sampling import sample_hosts
from netsuit.studies.context import Arrays, Clusters, Context, Inapplicable, attempt

MAP_HOSTS = 1500
MIN_UNSEEN_PAIRS = 15


@dataclass(frozen=True, eq=False)
class Scored:
    """One method's fit. Errors are percentiles; `unseen` is over the pairs without a landmark.

    `rank_loss` has an entry for each host, which is NaN if it has under two pairs.
    """

    key: str
    label: str
    uses_landmarks: bool
    points: Floats
    pairs: int
    seen_share: float
    stress: float
    errors: Floats
    errors_of_measured: Floats
    unseen: Floats
    rank_loss: Floats
    nearest: scores.NearestCosts


@dataclass(frozen=True, eq=False)
class Map:
    """A least-squares fit in 2-D. `shown` is the sample of hosts to draw."""

    points: Floats
    shown: Ints
    stress: float
    median_error: float


@dataclass(frozen=True, eq=False)
class Embedding:
    """`best` is least squares, and `errors` carries its error on each link.

    `probed` is GNP, where enough hosts measured the landmarks for it to speak for the network.
    `host_medians` and `host_p90s` are of `errors`, over each host's `degrees` links.
    """

    dimension: int
    landmarks: Ints
    clusters: Clusters
    methods: list[Scored]
    absent: dict[Method[Coordinates], Inapplicable]
    best: Scored
    probed: Scored | None
    errors: Links
    degrees: Ints
    host_medians: Floats
    host_p90s: Floats
    is_disconnected: bool
    within_error: float
    between_error: float
    map: Map

    @property
    def arrays(self) -> Arrays:
        arrays = {"map": self.map.points, "errors": self.errors.layer}
        for each in self.methods:
            brief = scores.Errors(each.stress, each.nearest.loss(), each.errors)
            arrays |= {f"points-{each.key}": each.points, f"score-{each.key}": brief.array()}
        return arrays


def compute(context: Context) -> Embedding:
    links, clusters, options = context.links, context.clusters, context.options
    landmarks = choose_landmarks(
        options.landmark_strategy,
        links.degrees,
        clusters.labels,
        options.landmarks_for(context.hosts),
        context.rng("landmarks"),
    )
    settings = Settings(context.dimension, landmarks, options.seed)
    fits: dict[Method[Coordinates], Coordinates] = {}
    absent = {}
    for position, method in enumerate(EMBEDDINGS):
        context.progress(0.5 * position / len(EMBEDDINGS), f"Fitting: {method.label}")
        if isinstance(fit := attempt(method.fit_unless_quadratic, links, settings), Inapplicable):
            absent[method] = fit
        else:
            fits[method] = fit

    context.progress(0.5, "Scoring every pair")
    scored = _score(links.compact(), fits, landmarks.hosts)
    probed = scored.get(gnp.METHOD)
    reached = np.median(np.count_nonzero(links.to(landmarks.hosts) > 0, axis=1))
    if probed and (np.isnan(probed.unseen[50]) or reached < len(landmarks.hosts) / 2):
        probed = None
    context.progress(0.9, "Drawing")
    errors = links.with_values(scores.error_layer(links, fits[least_squares.METHOD]))
    within, between = medians_by_locality(links, errors.pair_rtts(), clusters.labels)
    host_medians, host_p90s = scores.host_errors(errors)
    return Embedding(
        dimension=settings.dimension,
        landmarks=landmarks.hosts,
        clusters=clusters,
        methods=list(scored.values()),
        absent=absent,
        best=scored[least_squares.METHOD],
        probed=probed,
        errors=links.with_values(scores.in_half_precision(errors.layer)),
        degrees=links.degrees,
        host_medians=host_medians,
        host_p90s=host_p90s,
        is_disconnected=bool(np.ptp(links.components)),
        within_error=within,
        between_error=between,
        map=_map(context, fits),
    )


def _score(
    links: Links, fits: dict[Method[Coordinates], Coordinates], landmarks: Ints
) -> dict[Method[Coordinates], Scored]:
    no_landmark = links.pairwise(np.logical_and, ~np.isin(np.arange(links.hosts), landmarks))
    losses = rank_losses(links, list(fits.values()))
    scored = {}
    for (method, coordinates), rank_loss in zip(fits.items(), losses, strict=True):
        score = scores.score(links, coordinates)
        errors = score.errors
        known = errors >= 0
        unseen = known & no_landmark & method.uses_landmarks
        pairs, unseen_pairs = (int(np.count_nonzero(each)) for each in (known, unseen))
        has_unseen = unseen_pairs >= MIN_UNSEEN_PAIRS
        scored[method] = Scored(
            key=method.key,
            label=method.label,
            uses_landmarks=method.uses_landmarks,
            points=coordinates.points,
            pairs=pairs,
            seen_share=1 - unseen_pairs / pairs,
            stress=score.stress,
            errors=percentiles(errors),
            errors_of_measured=scores.error_percentiles(links, coordinates, of_measured=True),
            unseen=percentiles(errors, unseen) if has_unseen else percentiles(errors[:0]),
            rank_loss=rank_loss,
            nearest=score.nearest,
        )
    return scored


def _map(context: Context, fits: dict[Method[Coordinates], Coordinates]) -> Map:
    links = context.links
    if context.dimension < 2:
        flat = least_squares.embed(links, 2)
    elif classical.METHOD in fits:
        flat = least_squares.refine(links, fits[classical.METHOD].points[:, :2])
    else:
        points = fits[least_squares.METHOD].points
        principal_axes = np.linalg.eigh(np.cov(points.T)).eigenvectors[:, ::-1]
        flat = least_squares.refine(links, points @ principal_axes[:, :2])
    shown = sample_hosts(context.hosts, MAP_HOSTS, context.rng("map"))
    errors = scores.Errors.of(links.compact(), flat)
    return Map(flat.points, shown, errors.stress, errors.percentiles[50])
