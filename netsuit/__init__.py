"""Find out whether network coordinates will work on a network.

>>> report = netsuit.analyze("rtts.csv")
>>> report.verdict.headline, report.summary["tiv_fraction"]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from netsuit.network.errors import AmbiguousInputError, InputError

if TYPE_CHECKING:
    from netsuit.library import (
        Report,
        analyze,
        changes,
        generate,
        load_model,
        place,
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
    "predict",
    "read",
    "side_by_side",
    "splits",
    "to_html",
]


def __getattr__(name: str) -> Any:
    # Django imports this package for its settings, and should not pay for the readers.
    if name in __all__:
        return getattr(import_module("netsuit.library"), name)
    raise AttributeError(f"module 'netsuit' has no attribute {name!r}")
