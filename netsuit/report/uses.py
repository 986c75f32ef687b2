"""The rules that say whether coordinates are good enough for each use."""

from collections.abc import Mapping
from typing import Any, Literal

from netsuit.report.document import Data
from netsuit.report.words import duration, percent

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


class Use(Data):
    """`worst_tenth` compares a few methods. `instead` names one that clearly beats coordinates."""

    name: str
    level: Level
    answer: str
    worst_tenth: dict[str, str]
    instead: str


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
