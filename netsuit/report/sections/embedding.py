"""Coordinates by five methods, and how wrong they are."""

from dataclasses import dataclass

import numpy as np

from netsuit.methods import EMBEDDINGS, classical, gnp, least_squares
from netsuit.methods.landmarks import choose_landmarks, landmark_pairs, measured_degrees
from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats, Ints, pairs_of
from netsuit.network.errors import NotApplicableError
from netsuit.numerics import scores
from netsuit.numerics.clusters import OUTLIER
from netsuit.numerics.models import Coordinates
from netsuit.numerics.sampling import sample_hosts
from netsuit.report import words
from netsuit.report.blocks import parts
from netsuit.report.context import Context, Result
from netsuit.report.document import Axis, Block, KeyFigure, Plot, Remark, Section, Summary, Table
from netsuit.report.words import count, duration, number, percent

MAP_HOSTS = 1500
MIN_UNSEEN_PAIRS = 15
RANK_LOSS = (
    "Rank loss is the share of pairs of targets that a host would put in the wrong order; ties "
    "in the measurement are no loss."
)


@dataclass(frozen=True, eq=False)
class Scored:
    """One method's fit and errors. `unseen` covers the pairs without a landmark, if any."""

    method: Method[Coordinates]
    coordinates: Coordinates
    pairs: int
    seen_share: float
    stress: float
    errors: Floats
    errors_of_measured: Floats
    unseen: Floats
    rank_loss: Floats
    nearest: scores.NearestCosts


def run(context: Context) -> Result:
    rtt, labels, options = context.rtt, context.arrays["labels"], context.options
    landmarks = choose_landmarks(
        options.landmark_strategy,
        measured_degrees(rtt),
        labels,
        options.landmarks_for(context.hosts),
        context.rng("landmarks"),
    )
    settings = Settings(context.dimension, landmarks, options.seed)
    fits: dict[Method[Coordinates], Coordinates] = {}
    remarks = []
    for position, method in enumerate(EMBEDDINGS):
        context.progress(0.5 * position / len(EMBEDDINGS), f"Fitting: {method.label}")
        try:
            fits[method] = (
                least_squares.refine(rtt, fits[classical.METHOD].points)
                if method is least_squares.METHOD
                else method.fit(rtt, settings)
            )
        except NotApplicableError as reason:
            finding = f"This method cannot apply here: {reason}."
            remarks.append(Remark(key=f"no-{method.key}", title=method.label, finding=finding))

    context.progress(0.5, "Scoring every pair")
    scored = _score(rtt, fits, landmarks.hosts)
    best, probed = scored[least_squares.METHOD.key], scored.get(gnp.METHOD.key)
    # GNP says nothing of the network if hosts measured too few landmarks to be placed.
    reached = np.median(measured_degrees(rtt[:, landmarks.hosts]))
    if probed and (np.isnan(probed.unseen[50]) or reached < len(landmarks.hosts) / 2):
        probed = None
    context.progress(0.9, "Drawing")
    start = fits[classical.METHOD].points[:, :2]
    flat = least_squares.refine(rtt, start) if start.shape[1] == 2 else least_squares.embed(rtt, 2)
    errors = scores.error_matrix(rtt, best.coordinates)
    within, between = map(scores.percentiles, parts.by_locality(pairs_of(errors), labels))
    errors = np.minimum(errors, np.finfo(np.float16).max, out=errors).astype(np.float16)

    methods = list(scored.values())
    blocks = (
        _error_table(methods, best, settings),
        *remarks,
        _error_cdfs(methods, best),
        _heatmap(errors, context, within[50], between[50]),
        _nearest_curve(methods, best),
        _rank_cdfs(methods, best),
        _map(context, flat),
        _coordinates(methods, landmarks.hosts),
    )
    summary: Summary = {
        "dimension": settings.dimension,
        "landmarks": len(landmarks.hosts),
        **{f"stress_{key}": each.stress for key, each in scored.items()},
        "fit_median_error": best.errors[50],
        "fit_p90_error": best.errors[90],
        "fit_nearest_loss": best.nearest.loss(),
        "fit_within_cluster_error": within[50],
        "fit_between_cluster_error": between[50],
        "gnp_unseen_median_error": probed.unseen[50] if probed else None,
        "gnp_unseen_p90_error": probed.unseen[90] if probed else None,
    }
    section = Section(
        finding=_finding(best, probed, settings),
        figures=(
            KeyFigure(label="Median error", value=percent(best.errors[50]), hint="least squares"),
            KeyFigure(
                label="90th percentile", value=percent(best.errors[90]), hint="least squares"
            ),
            KeyFigure(label="Stress", value=number(best.stress), hint="least squares"),
            KeyFigure(
                label="Wrong nearest host", value=percent(best.nearest.loss()), hint="of hosts"
            ),
        ),
        blocks=blocks,
        summary=summary,
    )
    points = {f"points-{key}": each.coordinates.points for key, each in scored.items()}
    return Result(section, {**points, "map": flat.points, "errors": errors})


def _score(
    rtt: Floats, fits: dict[Method[Coordinates], Coordinates], landmarks: Ints
) -> dict[str, Scored]:
    no_landmark = ~pairs_of(landmark_pairs(len(rtt), landmarks))
    rank_losses = scores.rank_losses(rtt, list(fits.values()))
    scored = {}
    for (method, coordinates), rank_loss in zip(fits.items(), rank_losses, strict=True):
        score = scores.score(rtt, coordinates)
        errors = score.errors
        unseen = errors[no_landmark] if method.uses_landmarks else errors[:0]
        pairs, unseen_pairs = (int(np.count_nonzero(each >= 0)) for each in (errors, unseen))
        scored[method.key] = Scored(
            method,
            coordinates,
            pairs=pairs,
            seen_share=1 - unseen_pairs / pairs,
            stress=score.stress,
            errors=scores.percentiles(errors),
            errors_of_measured=scores.error_percentiles(rtt, coordinates, of_measured=True),
            unseen=scores.percentiles(unseen if unseen_pairs >= MIN_UNSEEN_PAIRS else errors[:0]),
            rank_loss=rank_loss[~np.isnan(rank_loss)],
            nearest=score.nearest,
        )
    return scored


def _finding(best: Scored, probed: Scored | None, settings: Settings) -> str:
    finding = (
        f"Fitted to every measured pair, {settings.dimension}-D coordinates miss the typical RTT "
        f"by {percent(best.errors[50])}, and one RTT in ten by over {percent(best.errors[90])}."
    )
    if probed:
        finding += (
            f" GNP, which probes only {count(len(settings.landmarks.hosts), 'landmark')}, misses "
            f"the pairs that it never saw by {percent(probed.unseen[50])} and "
            f"{percent(probed.unseen[90])}."
        )
    return finding


def _mean(values: Floats) -> float:
    return float(values.mean()) if len(values) else np.nan


def _error_table(methods: list[Scored], best: Scored, settings: Settings) -> Table:
    return parts.table(
        "errors",
        "Error table",
        f"Least squares, which aims at low stress, reaches {number(best.stress)} in "
        f"{settings.dimension}-D. “Seen” is the share of the scored pairs that a method was fitted "
        "to, so compare methods on the unseen columns only.",
        [
            ("Method", "text", [each.method.label for each in methods]),
            ("Pairs", "count", [each.pairs for each in methods]),
            ("Seen", "share", [each.seen_share for each in methods]),
            ("Stress", "number", [each.stress for each in methods]),
            ("Median error", "share", [each.errors[50] for each in methods]),
            ("p90 error", "share", [each.errors[90] for each in methods]),
            ("Median, of measured", "share", [each.errors_of_measured[50] for each in methods]),
            ("p90, of measured", "share", [each.errors_of_measured[90] for each in methods]),
            ("Median, unseen", "share", [each.unseen[50] for each in methods]),
            ("p90, unseen", "share", [each.unseen[90] for each in methods]),
            ("Rank loss", "share", [_mean(each.rank_loss) for each in methods]),
            ("Wrong nearest", "share", [each.nearest.loss() for each in methods]),
        ],
        f"{parts.STRESS} {parts.RELATIVE_ERROR} “Of measured” divides by the measured RTT "
        f"instead, as Serf does. {RANK_LOSS} “Wrong nearest” is the closest-neighbour loss at "
        "δ = 0. Methods that need a full matrix fill gaps with routes through other hosts; only "
        "measured pairs are scored.",
    )


def _error_cdfs(methods: list[Scored], best: Scored) -> Plot:
    return parts.error_cdfs(
        "error-cdf",
        "Relative error",
        f"With least squares, half of all pairs are within {percent(best.errors[50])} and nine in "
        f"ten within {percent(best.errors[90])}.",
        {each.method.label: each.errors for each in methods},
        "These are all measured pairs, seen or not.",
    )


def _heatmap(errors: Floats, context: Context, within: float, between: float) -> Block:
    if np.isnan(within + between):
        finding = parts.NO_LOCALITY
    else:
        where = (
            "Coordinates are worst between nearby hosts"
            if within > 1.25 * between + 0.001
            else "Coordinates are worst between distant hosts"
            if between > 1.25 * within + 0.001
            else "Near and distant hosts fare alike"
        )
        finding = (
            f"{where}: the median error is {percent(within)} inside clusters and "
            f"{percent(between)} between them."
        )
    return parts.heatmap(
        "error-heatmap",
        "Where coordinates fail",
        finding,
        f"The least-squares fit, on pairs that it saw. {parts.RELATIVE_ERROR}",
        layer=("errors", errors),
        scale=Axis(title="Relative error (%)", kind="share", limits=parts.SHARE),
        labels=context.arrays["labels"],
        order=context.arrays["order"],
    )


def _nearest_curve(methods: list[Scored], best: Scored) -> Plot:
    costs = [scores.percentiles(each.nearest.ms.copy()) for each in methods]
    margins = np.linspace(0, max(cost[90] for cost in costs) or 1, 51)
    finding = "With least squares, every host picks its true nearest host."
    if best.nearest.loss():
        finding = (
            f"With least squares, {percent(best.nearest.loss())} of hosts pick the wrong nearest "
            f"host. Nine in ten lose at most {duration(costs[methods.index(best)][90])} by "
            "their pick."
        )
    return Plot(
        key="nearest-loss",
        title="Picking the nearest host",
        finding=finding,
        method="Closest-neighbour loss: the share of hosts for which the host that coordinates "
        "call nearest is more than δ slower than the true nearest. Lower is better.",
        mark="curve",
        x=Axis(title="Tolerance δ (ms)", kind="ms"),
        y=Axis(title="Hosts that lose more than δ (%)", kind="share", limits=parts.SHARE),
        series=tuple(
            parts.series(each.method.label, margins, list(map(each.nearest.loss, margins)), colour)
            for colour, each in enumerate(methods)
        ),
    )


def _rank_cdfs(methods: list[Scored], best: Scored) -> Block:
    key, title = "rank-loss", "Ordering hosts by distance"
    if not len(best.rank_loss):
        return Remark(key=key, title=title, finding="No host measured two others.")
    return Plot(
        key=key,
        title=title,
        finding=f"With least squares, the average host puts {percent(_mean(best.rank_loss))} of "
        "pairs of targets in the wrong order. Guessing would give 50%.",
        method=f"{RANK_LOSS} Further left is better.",
        mark="curve",
        x=Axis(title="Rank loss (%)", kind="share"),
        y=Axis(title="Hosts with at most this loss (%)", kind="share", limits=parts.SHARE),
        series=tuple(
            parts.series(
                each.method.label,
                scores.percentiles(each.rank_loss.copy()),
                scores.PERCENTS / 100,
                colour,
            )
            for colour, each in enumerate(methods)
        ),
    )


def _map(context: Context, flat: Coordinates) -> Plot:
    shown = sample_hosts(context.hosts, MAP_HOSTS, context.rng("map"))
    labels = context.arrays["labels"]
    finding = (
        f"In two dimensions the stress is {number(scores.stress(context.rtt, flat))} and the "
        f"median error {percent(scores.error_percentiles(context.rtt, flat)[50])}."
    )
    if len(shown) < context.hosts:
        finding += f" The map shows a random {len(shown):,} of the {context.hosts:,} hosts."
    series = []
    for label in [*range(labels.max() + 1), OUTLIER]:
        if len(hosts := shown[labels[shown] == label]):
            x, y = flat.points[hosts].T
            series.append(parts.series(words.cluster(label), x, y, label, hosts=hosts))
    return Plot(
        key="map",
        title="The network in two dimensions",
        finding=finding,
        method="A 2-D least-squares fit. The distance between two dots estimates their RTT; the "
        "directions mean nothing.",
        mark="map",
        x=Axis(title="x (ms)", kind="ms"),
        y=Axis(title="y (ms)", kind="ms"),
        series=tuple(series),
    )


def _coordinates(methods: list[Scored], landmarks: Ints) -> Table:
    methods = sorted(methods, key=lambda each: each.method is not least_squares.METHOD)
    hosts = np.arange(len(methods[0].coordinates.points))
    points = np.vstack([each.coordinates.points for each in methods])
    is_landmark = np.isin(hosts, landmarks)
    roles = np.concatenate([is_landmark & each.method.uses_landmarks for each in methods])
    return parts.table(
        "coordinates",
        "Coordinates",
        f"Each host's position by {count(len(methods), 'method')}. The straight-line distance "
        "between two hosts of one method estimates their RTT.",
        [
            ("Host", "host", np.tile(hosts, len(methods))),
            ("Method", "text", np.repeat([each.method.label for each in methods], len(hosts))),
            ("Role", "text", np.where(roles, "landmark", "host")),
            *((f"x{axis + 1}", "ms", values) for axis, values in enumerate(points.T)),
        ],
    )
