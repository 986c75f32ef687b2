"""The uses and their limits, in words."""

from netsuit.evaluation.uses import (
    BORDER,
    FLOOR_MS,
    LOSS_SHARES,
    MEDIAN_ERROR,
    P90_ERROR,
    Grade,
    Scale,
    Use,
)
from netsuit.report.document.words import duration, percent

USE_NAMES: dict[Use, str] = {
    "estimate": "estimating RTTs",
    "nearest": "picking the nearest host",
    "failover": "ordering failover targets",
}

# The strongest negative eigenvalue, as a share of the largest.
GOOD_NEGATIVE, POOR_NEGATIVE = 0.05, 0.5

ERROR_RULE = (
    f"Good: a median error of at most {percent(MEDIAN_ERROR.good)} and a 90th percentile of at "
    f"most {percent(P90_ERROR.good)}. Poor: a median over {percent(MEDIAN_ERROR.poor)} or a 90th "
    f"percentile over {percent(P90_ERROR.poor)}. Anything else is mixed."
)


def grade_words(grade: Grade) -> str:
    return " to ".join(grade).capitalize() or "Cannot tell"


def cost_words(use: Use, cost: float | None) -> str:
    return percent(cost) if use == "estimate" else duration(cost)


def rules(scale: Scale) -> tuple[str, ...]:
    nearest, failover = (
        "good up to {} and poor above {}".format(*map(duration, scale.loss_limits(use)))
        for use in LOSS_SHARES
    )
    shares = " and ".join(f"{limits.good:.0%}" for limits in LOSS_SHARES.values())
    origin = f"Good is {shares} of the mean RTT, but at least {duration(FLOOR_MS)}."
    estimates = ""
    if scale.tolerance_ms:
        origin = "Good is your tolerance."
        estimates = (
            " It is also good if nine errors in ten are within your tolerance, and no worse than "
            f"mixed if they are within {duration(scale.error_limits_ms.poor)}."
        )
    return (
        f"Estimating. {ERROR_RULE} An error of 100% is a factor of two.{estimates}",
        "The other uses go by the loss of the worst tenth of hosts. Picking the nearest is "
        f"{nearest}. Failover is {failover}. {origin}",
        f"A figure within {percent(BORDER)} of a limit, or within its margin of error, is "
        "borderline and gets both grades. The headline goes by the worse.",
    )
