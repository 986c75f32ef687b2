"""The verdict rules of format 1, frozen, so that its reports go on saying what they said."""

from collections.abc import Mapping
from typing import Any, Literal

from netsuit.report.document.words import count, duration, listing, number, percent

Verdict = dict[str, Any]
Use = dict[str, Any]
KeyFigure = dict[str, Any]
Level = Literal["good", "mixed", "poor", "unknown"]
Figures = Mapping[str, Any]

# (median, 90th percentile) of relative error.
GOOD_ERRORS, POOR_ERRORS = (0.10, 0.30), (0.25, 1.00)
# (good up to, poor above): the loss of the worst tenth of hosts, as a share of the mean RTT.
LOSS_LIMITS = {"nearest": (0.02, 0.10), "failover": (0.05, 0.15)}
CLEARLY_BETTER = 0.9
NAMES = {
    "estimate": "estimating RTTs",
    "nearest": "picking the nearest host",
    "failover": "ordering failover targets",
}

ERROR_RULE = (
    f"Good: a median error of at most {percent(GOOD_ERRORS[0])} and a 90th percentile of at most "
    f"{percent(GOOD_ERRORS[1])}. Poor: a median over {percent(POOR_ERRORS[0])} or a 90th "
    f"percentile over {percent(POOR_ERRORS[1])}. Anything else is mixed."
)
# With fewer measurements for each coordinate, a fit reproduces them and proves nothing.
MIN_PAIRS_PER_COORDINATE = 2
FEW_HOSTS = 40
GOOD_NEGATIVE, POOR_NEGATIVE = 0.05, 0.5

HEADLINES: dict[Level, str] = {
    "good": "Coordinates estimate this network's RTTs well",
    "mixed": "Coordinates give only a rough guide to this network",
    "poor": "Coordinates will mislead you on this network",
    "unknown": "There is too little here to judge coordinates",
}


def error_level(median: float, p90: float) -> Level:
    if median <= GOOD_ERRORS[0] and p90 <= GOOD_ERRORS[1]:
        return "good"
    return "poor" if median > POOR_ERRORS[0] or p90 > POOR_ERRORS[1] else "mixed"


def uses(summary: Figures) -> tuple[Use, ...]:
    median, p90 = summary["coordinates_median_error"], summary["coordinates_p90_error"]
    needed, targets = summary["coordinates_nearest_candidates"], summary["unseen_targets"]
    cure = (
        f" Probing its top {needed} removes that." if needed and 1 < needed <= targets / 3 else ""
    )
    answers = {
        "estimate": f"is typically off by {percent(median)}, and one time in ten by over "
        f"{percent(p90)}. The errors themselves are {{median}} and {{p90}}.",
        "nearest": f"picks among about {targets:,} hosts that were not probed. It typically "
        f"loses {{median}} against the best, and for nine hosts in ten at most {{p90}}.{cure}",
        "failover": "misplaces the first five of those by {median} typically, and for nine hosts "
        "in ten by at most {p90}.",
    }
    levels = {use: _loss_level(summary, use) for use in LOSS_LIMITS}
    levels["estimate"] = error_level(median, p90)
    return tuple(_use(summary, use, levels[use], answer) for use, answer in answers.items())


def rules(summary: Figures) -> tuple[str, ...]:
    limits = {
        use: f"good up to {duration(good * summary['mean_rtt_ms'])} and poor above "
        f"{duration(poor * summary['mean_rtt_ms'])} ({good:.0%} and {poor:.0%} of the mean RTT)"
        for use, (good, poor) in LOSS_LIMITS.items()
    }
    return (
        "All uses are judged by the coordinate method that leads the leaderboard, on pairs that it "
        "never saw. An error of 100% is a factor of two.",
        f"Estimating. {ERROR_RULE}",
        f"The other uses go by the loss of the worst tenth of hosts. Picking the nearest is "
        f"{limits['nearest']}. Failover is {limits['failover']}.",
    )


def _loss_level(summary: Figures, use: str) -> Level:
    good, poor = LOSS_LIMITS[use]
    loss = summary[f"coordinates_{use}_p90_ms"] / summary["mean_rtt_ms"]
    return "good" if loss <= good else "poor" if loss > poor else "mixed"


def _use(summary: Figures, use: str, level: Level, answer: str) -> Use:
    def p90(group: str) -> float:
        return summary[f"{group}_{use}_p90_ms"]

    median, worst = duration(summary[f"coordinates_{use}_median_ms"]), duration(p90("coordinates"))
    better = p90("best") < CLEARLY_BETTER * p90("coordinates") - summary["mean_rtt_ms"] / 1000
    groups = ("serf", "coordinates", "best")
    return Use(
        name=NAMES[use],
        level=level,
        answer=f"{summary['coordinates_method']} {answer.format(median=median, p90=worst)}",
        worst_tenth={summary[f"{group}_method"]: duration(p90(group)) for group in groups},
        instead=summary["best_method"] if better else "",
    )


def verdict(summary: Figures) -> Verdict | None:
    """The best answer that the finished analyses allow, or None if they allow none."""
    if "coordinates_median_error" in summary:
        return _by_use(summary)
    if "fit_median_error" in summary:
        return _from_embedding(summary)
    if "stress_floor" in summary:
        return _from_suitability(summary)
    return None


def _by_use(summary: Figures) -> Verdict:
    answers = uses(summary)
    good = [use["name"] for use in answers if use["level"] == "good"]
    weak = [use["name"] for use in answers if use["level"] != "good"]
    level: Level = "poor" if sum(use["level"] == "poor" for use in answers) > 1 else "mixed"
    headline = HEADLINES[level]
    if not weak:
        level, headline = "good", "Coordinates will work on this network"
    elif good:
        headline = f"Coordinates are good for {listing(good)}, but weak at {listing(weak)}"
    scored = summary["scored_hosts"]
    each = f"each of {scored:,} sampled hosts" if scored < summary["hosts"] else "each host"
    basis = (
        f"These figures are for pairs that were held back, with "
        f"{count(summary['probes'], 'probe')} from {each}."
    )
    if summary["probes_thinned"]:
        basis += " Sampling left few pairs to probe, so your own errors will be lower."
    elif summary["hosts"] < FEW_HOSTS:
        basis += " With so few hosts, they vary from one draw to the next."
    return Verdict(
        level=level,
        headline=headline,
        uses=answers,
        reasons=(basis, _advice(summary), *_locality(summary), *_detours(summary)),
        figures=(
            *_error_figures(summary["coordinates_median_error"], summary["coordinates_p90_error"]),
            *_network_figures(summary),
        ),
        rules=rules(summary),
    )


def _advice(summary: Figures) -> str:
    coordinates, best = summary["coordinates_method"], summary["best_method"]
    if summary["best_median_error"] >= CLEARLY_BETTER * summary["coordinates_median_error"]:
        return f"{coordinates} is the best coordinate method, and no other kind is clearly better."
    return (
        f"{coordinates} is the most accurate of the coordinate methods. For estimates, use {best} "
        f"instead: its typical error is {percent(summary['best_median_error'])}."
    )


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
    if summary["fit_nearest_loss"] > 0.25:
        reasons.append(
            f"They pick the wrong nearest host {percent(summary['fit_nearest_loss'])} of the "
            "time, so confirm that choice with a few probes."
        )
    return Verdict(
        level=level,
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
    floors = [] if summary["tiv_fraction"] is None else [floor]
    return Verdict(
        level=level,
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
