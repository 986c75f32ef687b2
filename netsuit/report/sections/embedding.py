"""Coordinates by five methods, and how wrong they are."""

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.numerics.clusters import OUTLIER
from netsuit.numerics.percentiles import PERCENTS, percentiles
from netsuit.report import parts, words
from netsuit.report.document import Axis, Block, KeyFigure, Plot, Remark, Section, Table
from netsuit.report.words import count, duration, percent
from netsuit.studies.embedding import Embedding, Scored

# With fewer measurements for each coordinate, a fit reproduces them and proves nothing.
MIN_PAIRS_PER_COORDINATE = 2
RANK_LOSS = (
    "Rank loss is the share of pairs of targets that a host would put in the wrong order; ties "
    "in the measurement are no loss."
)


def present(study: Embedding) -> Section:
    methods, best, probed = study.methods, study.best, study.probed
    remarks = (
        Remark(
            key=f"no-{method.key}",
            title=method.label,
            finding=f"This method cannot apply here: {why.reason}.",
        )
        for method, why in study.absent.items()
    )
    return Section(
        finding=_finding(study),
        figures=(
            KeyFigure(label="Median error", value=percent(best.errors[50]), hint="least squares"),
            KeyFigure(
                label="90th percentile", value=percent(best.errors[90]), hint="least squares"
            ),
            KeyFigure(label="Stress", value=words.stress(best.stress), hint="least squares"),
            KeyFigure(
                label="Wrong nearest host", value=percent(best.nearest.loss()), hint="of hosts"
            ),
        ),
        blocks=(
            _error_table(methods, best, study.dimension),
            *remarks,
            _error_cdfs(methods, best),
            _heatmap(study),
            _nearest_curve(methods, best),
            _rank_cdfs(methods, best),
            _map(study),
            _coordinates(methods, best, study.landmarks),
        ),
        summary={
            "dimension": study.dimension,
            "landmarks": len(study.landmarks),
            **{f"stress_{each.key}": each.stress for each in methods},
            "fit_median_error": best.errors[50],
            "fit_p90_error": best.errors[90],
            "fit_nearest_loss": best.nearest.loss(),
            "fit_within_cluster_error": study.within_error,
            "fit_between_cluster_error": study.between_error,
            "gnp_unseen_median_error": probed.unseen[50] if probed else None,
            "gnp_unseen_p90_error": probed.unseen[90] if probed else None,
        },
    )


def _finding(study: Embedding) -> str:
    best, probed = study.best, study.probed
    finding = (
        f"Fitted to every measured pair, {study.dimension}-D coordinates miss the typical RTT "
        f"by {percent(best.errors[50])}, and nine RTTs in ten by at most "
        f"{percent(best.errors[90])}."
    )
    if probed:
        finding += (
            f" GNP, which probes only {count(len(study.landmarks), 'landmark')}, misses "
            f"the pairs that it never saw by {percent(probed.unseen[50])} and "
            f"{percent(probed.unseen[90])}."
        )
    elif best.pairs < MIN_PAIRS_PER_COORDINATE * best.points.size:
        finding += " So few pairs were measured that a close fit to them proves little."
    return finding


def _mean(values: Floats) -> float:
    return float(values.mean()) if len(values) else np.nan


def _error_table(methods: list[Scored], best: Scored, dimension: int) -> Table:
    return parts.table(
        "errors",
        "Error table",
        f"Least squares, which aims at low stress, reaches {words.stress(best.stress)} in "
        f"{dimension}-D. “Seen” is the share of the scored pairs that a method was fitted "
        "to, so compare methods on the unseen columns only.",
        [
            ("Method", "text", [each.label for each in methods]),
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
        {each.label: each.errors for each in methods},
        "These are all measured pairs, seen or not.",
    )


def _heatmap(study: Embedding) -> Block:
    within, between = study.within_error, study.between_error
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
        layer=("errors", study.errors),
        scale=Axis(title="Relative error (%)", kind="share", limits=parts.SHARE),
        clusters=study.clusters,
    )


def _nearest_curve(methods: list[Scored], best: Scored) -> Plot:
    costs = [percentiles(each.nearest.ms) for each in methods]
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
            parts.series(each.label, margins, list(map(each.nearest.loss, margins)), colour)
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
                each.label,
                percentiles(each.rank_loss),
                PERCENTS / 100,
                colour,
            )
            for colour, each in enumerate(methods)
        ),
    )


def _map(study: Embedding) -> Plot:
    flat, shown, labels = study.map, study.map.shown, study.clusters.labels
    finding = (
        f"In two dimensions the stress is {words.stress(flat.stress)} and the median error "
        f"{percent(flat.median_error)}."
    )
    if len(shown) < len(labels):
        finding += f" The map shows a random {len(shown):,} of the {len(labels):,} hosts."
    series = []
    present = [*range(labels.max() + 1), OUTLIER]
    for label, name in zip(present, parts.cluster_names(study.clusters, present), strict=True):
        if len(hosts := shown[labels[shown] == label]):
            x, y = flat.points[hosts].T
            series.append(parts.series(name, x, y, label, hosts=hosts))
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


def _coordinates(methods: list[Scored], best: Scored, landmarks: Ints) -> Table:
    methods = sorted(methods, key=lambda each: each is not best)
    hosts = np.arange(len(methods[0].points))
    points = np.vstack([each.points for each in methods])
    is_landmark = np.isin(hosts, landmarks)
    roles = np.concatenate([is_landmark & each.uses_landmarks for each in methods])
    return parts.table(
        "coordinates",
        "Coordinates",
        f"Each host's position by {count(len(methods), 'method')}. The straight-line distance "
        "between two hosts of one method estimates their RTT.",
        [
            ("Host", "host", np.tile(hosts, len(methods))),
            ("Method", "text", np.repeat([each.label for each in methods], len(hosts))),
            ("Role", "text", np.where(roles, "landmark", "host")),
            *((f"x{axis + 1}", "ms", values) for axis, values in enumerate(points.T)),
        ],
    )
