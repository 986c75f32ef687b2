"""The answer at the top of a report, from stated rules on the summary figures."""

from collections.abc import Mapping
from typing import Any, Literal

from netsuit.report.document import Data, KeyFigure
from netsuit.report.words import count, duration, number, percent

Level = Literal["good", "mixed", "poor", "unknown"]
Figures = Mapping[str, Any]

# (median, 90th percentile) of relative error.
GOOD_ERRORS, POOR_ERRORS = (0.10, 0.30), (0.25, 1.00)
# With fewer measurements for each coordinate, a fit reproduces them and proves nothing.
MIN_PAIRS_PER_COORDINATE = 2
GOOD_NEGATIVE, POOR_NEGATIVE = 0.05, 0.5

ERROR_RULE = (
    f"Good: a median error of at most {percent(GOOD_ERRORS[0])} and a 90th percentile of at most "
    f"{percent(GOOD_ERRORS[1])}. Poor: a median over {percent(POOR_ERRORS[0])} or a 90th "
    f"percentile over {percent(POOR_ERRORS[1])}. Anything else is mixed."
)
HEADLINES: dict[Level, str] = {
    "good": "Coordinates estimate this network's RTTs well",
    "mixed": "Coordinates give only a rough guide to this network",
    "poor": "Coordinates will mislead you on this network",
    "unknown": "There is too little here to judge coordinates",
}


class Verdict(Data):
    level: Level
    headline: str
    reasons: tuple[str, ...]
    figures: tuple[KeyFigure, ...]
    rules: tuple[str, ...]


def verdict(summary: Figures) -> Verdict | None:
    """The best answer that the finished analyses allow, or None if they allow none."""
    if "fit_median_error" in summary:
        return _from_embedding(summary)
    if "stress_floor" in summary:
        return _from_suitability(summary)
    return None


def error_level(median: float, p90: float) -> Level:
    if median <= GOOD_ERRORS[0] and p90 <= GOOD_ERRORS[1]:
        return "good"
    return "poor" if median > POOR_ERRORS[0] or p90 > POOR_ERRORS[1] else "mixed"


def _from_embedding(summary: Figures) -> Verdict:
    unseen = summary["gnp_unseen_median_error"] is not None
    source = "gnp_unseen" if unseen else "fit"
    median, p90 = summary[f"{source}_median_error"], summary[f"{source}_p90_error"]
    how = (
        f"With {count(summary['landmarks'], 'landmark')} to probe, coordinates miss the typical "
        "unmeasured RTT"
        if unseen
        else "Even when fitted to every measured pair, coordinates miss the typical RTT"
    )
    level = error_level(median, p90)
    reasons = [f"{how} by {percent(median)}, and one RTT in ten by more than {percent(p90)}."]
    needed = MIN_PAIRS_PER_COORDINATE * summary["dimension"] * summary["hosts"]
    if not unseen and level != "poor" and summary["measured_pairs"] < needed:
        level = "unknown"
        reasons.append("So few pairs were measured that a close fit to them proves little.")
    reasons += weak_spots(summary)
    return Verdict(
        level=level,
        headline=HEADLINES[level],
        reasons=tuple(reasons),
        figures=(
            KeyFigure(label="Typical error", value=percent(median), hint="median over pairs"),
            KeyFigure(label="Worst tenth", value=percent(p90), hint="90th percentile error"),
            *_network_figures(summary),
        ),
        rules=(
            "The errors are GNP's on pairs that it never saw or, where GNP cannot apply, those of "
            "the least-squares fit. An error of 100% is a factor of two.",
            ERROR_RULE,
        ),
    )


def weak_spots(summary: Figures) -> list[str]:
    spots = []
    within, between = summary["fit_within_cluster_error"], summary["fit_between_cluster_error"]
    if within is not None and between is not None and within > max(1.25 * between, 0.05):
        spots.append(
            f"They fail most between nearby hosts: a fit to all pairs is off by {percent(within)} "
            f"inside clusters, against {percent(between)} between them."
        )
    if summary["fit_nearest_loss"] > 0.25:
        spots.append(
            f"They pick the wrong nearest host {percent(summary['fit_nearest_loss'])} of the "
            "time, so confirm that choice with a few probes."
        )
    return spots + _detours(summary)


def _detours(summary: Figures) -> list[str]:
    if not summary.get("detour_fraction"):
        return []
    return [
        f"{percent(summary['detour_fraction'])} of pairs have a faster route through another "
        "host, which no coordinates can express."
    ]


def _from_suitability(summary: Figures) -> Verdict:
    ratio = summary["largest_negative_ratio"]
    level: Level = "unknown"
    headline, reasons = HEADLINES[level], ["Too few hosts all measured each other for eigenvalues."]
    if ratio is not None:
        level = "good" if ratio <= GOOD_NEGATIVE else "poor" if ratio > POOR_NEGATIVE else "mixed"
        nearness = {"good": "close to", "mixed": "some way from", "poor": "far from"}[level]
        headline = f"This network is {nearness} the geometry that coordinates need"
        reasons = [f"Its strongest negative eigenvalue is {percent(ratio)} of the largest."]
    floor = KeyFigure(label="Stress floor", value=number(summary["stress_floor"]), hint="at best")
    return Verdict(
        level=level,
        headline=headline,
        reasons=(*reasons, *_detours(summary)),
        figures=(floor, *_network_figures(summary)),
        rules=(
            "Without an embedding to score, this rests on the strongest negative eigenvalue: good "
            f"up to {percent(GOOD_NEGATIVE)} of the largest, poor above {percent(POOR_NEGATIVE)}.",
        ),
    )


def _network_figures(summary: Figures) -> list[KeyFigure]:
    figures = []
    if summary.get("tiv_fraction") is not None:
        share = percent(summary["tiv_fraction"])
        figures.append(KeyFigure(label="Impossible triangles", value=share, hint="of host triples"))
    rtt = duration(summary["median_rtt_ms"])
    return [
        *figures,
        KeyFigure(label="Median RTT", value=rtt, hint=count(summary["hosts"], "host")),
    ]
