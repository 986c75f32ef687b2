"""Find out whether network coordinates will work on a network.

>>> report = netsuit.analyze("rtts.csv")
>>> report.verdict.headline, report.summary["tiv_fraction"]
"""

from netsuit.network.errors import AmbiguousInputError, InputError

# Django imports this package for its settings, and should not pay for the readers.
lazy from netsuit.library import (
    Report,
    analyze,
    changes,
    generate,
    load_model,
    place,
    plan,
    predict,
    read,
    side_by_side,
    splits,
    to_html,
)

__all__ = [
    "AmbiguousInputError",
    "InputError",
    "Report",
    "analyze",
    "changes",
    "generate",
    "load_model",
    "place",
    "plan",
    "predict",
    "read",
    "side_by_side",
    "splits",
    "to_html",
]
