"""All methods on the same held-out pairs, ranked."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from netsuit.methods import METHODS
from netsuit.methods.held_out import Split
from netsuit.methods.method import Method
from netsuit.network.arrays import Floats
from netsuit.network.errors import NotApplicableError
from netsuit.numerics.decisions import Outcome, outcome
from netsuit.numerics.models import Model

# LAT is one more moving part, so it ranks above the plain method only if it gains this much.
LAT_HANDICAP = 1.02


@dataclass(frozen=True, eq=False)
class Entry:
    """One line of the leaderboard."""

    method: Method[Model]
    lat: bool
    runs: list[Outcome]

    @property
    def label(self) -> str:
        return f"{self.method.label} + LAT" if self.lat else self.method.label

    @cached_property
    def mean(self) -> Outcome:
        return Outcome(
            *(np.mean(field, axis=0) for field in zip(*map(astuple, self.runs), strict=True))
        )

    def error(self, percentile: int) -> Floats:
        return np.array([run.errors[percentile] for run in self.runs])

    @property
    def rank(self) -> float:
        error = float(np.sqrt(self.mean.errors[50] * self.mean.errors[90]))
        return error * LAT_HANDICAP if self.lat else error


def contest(
    splits: list[Split], near_ms: float, progress: Callable[[float, str], None]
) -> tuple[list[Entry], dict[str, list[str]]]:
    """The entries, best first, and the methods that cannot apply, by reason."""
    entries = []
    absent: defaultdict[str, list[str]] = defaultdict(list)
    for position, method in enumerate(METHODS):
        progress(position / len(METHODS), f"Trying {method.label}")
        try:
            runs = [[outcome(s.unseen, fit, near_ms) for fit in s.fit(method)] for s in splits]
        except NotApplicableError as reason:
            absent[str(reason)].append(method.label)
        else:
            entries += [Entry(method, lat, [run[lat] for run in runs]) for lat in (False, True)]
    ranked = sorted((e for e in entries if not np.isnan(e.rank)), key=lambda entry: entry.rank)
    return ranked, absent


def plain_entry(entries: list[Entry], method: Method[Model]) -> Entry:
    return next(entry for entry in entries if entry.method is method and not entry.lat)
