"""Coordinates by five methods, and how wrong they are."""

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.numerics.clusters import OUTLIER
from netsuit.numerics.percentiles import PERCENTS, percentiles
from netsuit.report.document import words
from netsuit.report.document.schema import (
    Axis,
    Block,
    Columns,
    KeyFigure,
    Plot,
    Remark,
    Section,
    Table,
)
from netsuit.report.document.words import count, duration, host, percent
from netsuit.report.sections.shared import charts
from netsuit.studies.embedding import Embedding, Scored

# With fewer measurements for each coordinate, a fit reproduces them and proves nothing.
MIN_PAIRS_PER_COORDINATE = 2
RANK_LOSS = (
    "Rank loss is the share of pairs of targets that a host would put in the wrong order; ties "
    "in the measurement are no loss."
)
NO_CHOICE = "No host measured two others."
# To be called the worst, a host needs as many pairs as the typical host, but within these limits.
PAIRS_TO_JUDGE_A_HOST = (3, 10)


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
            _host_table(study),
            _nearest_curve(study),
            _rank_cdfs(methods, best),
            _map(study),
            _coordinates(study),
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
        finding += " With so few pairs for each host, a close fit to them proves little."
    return finding


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def _error_table(methods: list[Scored], best: Scored, dimension: int) -> Table:
    advice = "Too few pairs went unseen to compare the methods fairly."
    if any(each.unseen[50] >= 0 for each in methods):
        advice = "Only the unseen columns show how well it predicts."
    return Table.of(
        "errors",
        "Error table",
        f"Least squares, which aims at low stress, reaches {words.stress(best.stress)} in "
        f"{dimension}-D. “Seen” is the share of the scored pairs that a method was fitted "
        f"to. {advice}",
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
        f"{charts.STRESS} {charts.RELATIVE_ERROR} “Of measured” divides by the measured RTT "
        f"instead, as Serf does. {RANK_LOSS} “Wrong nearest” is the closest-neighbour loss at "
        "δ = 0. Methods that need a full matrix fill gaps with routes through other hosts; only "
        "measured pairs are scored.",
    )


def _error_cdfs(methods: list[Scored], best: Scored) -> Plot:
    return charts.error_cdfs(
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
        finding = charts.NO_LOCALITY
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
    return charts.heatmap(
        "error-heatmap",
        "Where coordinates fail",
        finding,
        f"The least-squares fit, on pairs that it saw. {charts.RELATIVE_ERROR}",
        layer=("errors", study.errors),
        scale=Axis(title="Relative error (%)", kind="share", limits=charts.SHARE),
        clusters=study.clusters,
    )


def _host_table(study: Embedding) -> Table:
    degrees, medians, best = study.degrees, study.host_medians, study.best
    needed = int(np.clip(np.median(degrees), *PAIRS_TO_JUDGE_A_HOST))
    is_judged = degrees >= needed
    order = np.lexsort((-medians, ~is_judged))
    worst, typical = order[0], percent(best.errors[50])
    if (judged := np.count_nonzero(is_judged)) < 2:
        finding = f"Too few hosts have {needed} measured pairs to tell where coordinates fail."
    elif medians[worst] < words.EXACT or percent(medians[worst]) == typical:
        finding = f"No host stands out: the highest median error is {percent(medians[worst])}."
    else:
        finding = (
            f"{host(worst)} fares worst: its median error is {percent(medians[worst])} over "
            f"{count(degrees[worst], 'pair')}, against {typical} over all pairs."
        )
    if 2 <= judged < len(degrees):
        finding += f" Hosts with under {needed} pairs are not judged, and come last."
    columns: Columns = [
        ("Host", "host", np.arange(len(degrees))),
        ("Pairs", "count", degrees),
        ("Median error", "share", medians),
        ("p90 error", "share", study.host_p90s),
        ("Rank loss", "share", best.rank_loss),
        ("Nearest-host loss", "ms", np.where(degrees > 1, best.nearest.ms, np.nan)),
    ]
    return Table.of(
        "host-errors",
        "Errors of each host",
        finding,
        columns,
        f"The least-squares fit, on the host's measured pairs. {charts.RELATIVE_ERROR} {RANK_LOSS} "
        "Nearest-host loss is how much slower the host that coordinates call nearest is than the "
        "true nearest.",
        order=order,
    )


def _nearest_curve(study: Embedding) -> Block:
    key, title = "nearest-loss", "Picking the nearest host"
    methods, best, degrees = study.methods, study.best, study.degrees
    if degrees.max() < 2:
        return Remark(key=key, title=title, finding=NO_CHOICE)
    # Interpolation would give a figure that fewer than nine in ten of a few hosts stay within.
    p90s = [np.nanpercentile(each.nearest.ms, 90, method="inverted_cdf") for each in methods]
    margins = np.linspace(0, max(p90s) or best.nearest.ms.max() or 1, 51)
    finding = "With least squares, every host picks its true nearest host."
    if best.nearest.loss():
        p90 = float(p90s[methods.index(best)])
        who, lost = ("Nine in ten", p90) if p90 else ("They", best.nearest.ms.max())
        finding = (
            f"With least squares, {percent(best.nearest.loss())} of hosts pick the wrong nearest "
            f"host. {who} lose at most {duration(lost)} by their pick."
        )
    if degrees.min() < len(degrees) - 1:
        finding += " Each picks only among the hosts that it was measured to."
    return Plot(
        key=key,
        title=title,
        finding=finding,
        method="Closest-neighbour loss: the share of hosts for which the host that coordinates "
        "call nearest is more than δ slower than the true nearest. Lower is better.",
        mark="curve",
        x=Axis(title="Tolerance δ (ms)", kind="ms"),
        y=Axis(title="Hosts that lose more than δ (%)", kind="share", limits=charts.SHARE),
        series=tuple(
            charts.series(each.label, margins, list(map(each.nearest.loss, margins)), colour)
            for colour, each in enumerate(methods)
        ),
    )


def _rank_cdfs(methods: list[Scored], best: Scored) -> Block:
    key, title = "rank-loss", "Ordering hosts by distance"
    if np.isnan(best.rank_loss).all():
        return Remark(key=key, title=title, finding=NO_CHOICE)
    return Plot(
        key=key,
        title=title,
        finding=f"With least squares, the average host puts {percent(_mean(best.rank_loss))} of "
        "pairs of targets in the wrong order. Guessing would give up to 50%.",
        method=f"{RANK_LOSS} Further left is better.",
        mark="curve",
        x=Axis(title="Rank loss (%)", kind="share"),
        y=Axis(title="Hosts with at most this loss (%)", kind="share", limits=charts.SHARE),
        series=tuple(
            charts.series(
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
    for label, name in zip(present, charts.cluster_names(study.clusters, present), strict=True):
        if len(hosts := shown[labels[shown] == label]):
            x, y = flat.points[hosts].T
            series.append(charts.series(name, x, y, label, hosts=hosts))
    return Plot(
        key="map",
        title="The network in two dimensions",
        finding=finding + charts.DISCONNECTED * study.is_disconnected,
        method="A 2-D least-squares fit. The distance between two dots estimates their RTT; the "
        "directions mean nothing.",
        mark="map",
        x=Axis(title="x (ms)", kind="ms"),
        y=Axis(title="y (ms)", kind="ms"),
        series=tuple(series),
    )


def _coordinates(study: Embedding) -> Table:
    methods = sorted(study.methods, key=lambda each: each is not study.best)
    hosts = np.arange(len(methods[0].points))
    points = np.vstack([each.points for each in methods])
    is_landmark = np.isin(hosts, study.landmarks)
    roles = np.concatenate([is_landmark & each.uses_landmarks for each in methods])
    return Table.of(
        "coordinates",
        "Coordinates",
        f"Each host's position by {count(len(methods), 'method')}. The straight-line distance "
        "between two hosts of one method estimates their RTT."
        + charts.DISCONNECTED * study.is_disconnected
        + " The Coordinates page adds heights, Vivaldi and LAT terms.",
        [
            ("Host", "host", np.tile(hosts, len(methods))),
            ("Method", "text", np.repeat([each.label for each in methods], len(hosts))),
            ("Role", "text", np.where(roles, "landmark", "host")),
            *((f"x{axis + 1}", "ms", values) for axis, values in enumerate(points.T)),
        ],
    )
