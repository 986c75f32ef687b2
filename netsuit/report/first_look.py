"""A first look, for those who ask for the core analyses alone and so have no grades."""

from netsuit.evaluation.uses import error_level
from netsuit.report.document import KeyFigure
from netsuit.report.rules import ERROR_RULE
from netsuit.report.verdict import Figures, Level, Verdict
from netsuit.report.words import count, duration, number, percent

# With fewer measurements for each coordinate, a fit reproduces them and proves nothing.
MIN_PAIRS_PER_COORDINATE = 2
PROVES_LITTLE = "So few pairs were measured that a close fit to them proves little."
GOOD_NEGATIVE, POOR_NEGATIVE = 0.05, 0.5

HEADLINES: dict[Level, str] = {
    "good": "Coordinates estimate this network's RTTs well",
    "mixed": "Coordinates give only a rough guide to this network",
    "poor": "Coordinates will mislead you on this network",
    "unknown": "There is too little here to judge coordinates",
}


def first_look(summary: Figures) -> Verdict | None:
    if "fit_median_error" in summary:
        return _from_embedding(summary)
    return _from_suitability(summary) if "stress_floor" in summary else None


def is_underdetermined(pairs: int, hosts: int, dimension: int) -> bool:
    return pairs < MIN_PAIRS_PER_COORDINATE * dimension * hosts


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
    level: Level = error_level(median, p90)
    reasons = [f"{how} by {percent(median)}, and one RTT in ten by more than {percent(p90)}."]
    few = is_underdetermined(summary["measured_pairs"], summary["hosts"], summary["dimension"])
    if few and not unseen and level != "poor":
        level = "unknown"
        reasons.append(PROVES_LITTLE)
    if summary["fit_nearest_loss"] > 0.25:
        reasons.append(
            f"They pick the wrong nearest host {percent(summary['fit_nearest_loss'])} of the "
            "time, so confirm that choice with a few probes."
        )
    return Verdict(
        level=level,
        first_look=True,
        headline=HEADLINES[level],
        reasons=(*reasons, *_locality(summary), *_detours(summary)),
        figures=(*_error_figures(median, p90), *_network_figures(summary)),
        rules=(
            "The errors are GNP's on pairs that it never saw or, where GNP cannot apply, those of "
            "the least-squares fit. An error of 100% is a factor of two.",
            ERROR_RULE,
        ),
    )


def _error_figures(median: float, p90: float) -> list[KeyFigure]:
    return [
        KeyFigure(label="Typical error", value=percent(median), hint="median over pairs"),
        KeyFigure(label="Worst tenth", value=percent(p90), hint="90th percentile error"),
    ]


def _locality(summary: Figures) -> list[str]:
    within, between = (summary.get(f"fit_{where}_cluster_error") for where in ("within", "between"))
    if within is None or between is None or within <= max(1.25 * between, 0.05):
        return []
    return [
        f"Coordinates fail most between nearby hosts: a fit to all pairs is off by "
        f"{percent(within)} inside clusters, against {percent(between)} between them."
    ]


def _detours(summary: Figures) -> list[str]:
    if not summary.get("detour_fraction"):
        return []
    return [
        f"At least {percent(summary['detour_fraction'])} of pairs have a faster route through "
        "another host, which no coordinates can express."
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
    floors = [] if summary["tiv_fraction"] is None else [floor]
    return Verdict(
        level=level,
        first_look=True,
        headline=headline,
        reasons=(*reasons, *_detours(summary)),
        figures=(*floors, *_network_figures(summary)),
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
