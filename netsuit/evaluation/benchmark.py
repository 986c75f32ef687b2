"""Methods on the same held-out pairs, draw by draw."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netsuit.evaluation.grading import margin_of_error
from netsuit.evaluation.outcomes import Outcome, Scorer
from netsuit.evaluation.splits import MAX_RESERVED, Split
from netsuit.methods.lat import with_lat
from netsuit.methods.method import Method
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.network.options import Options
from netsuit.numerics.models import Model
from netsuit.numerics.parallel import in_parallel
from netsuit.numerics.sampling import sample_network

# LAT is one more moving part, so it ranks above the plain method only if it gains this much.
LAT_HANDICAP = 1.02
# Among fewer unseen partners, even a guess is often right, so a choice says nothing of a method.
MIN_CANDIDATES = 4


class Candidate(NamedTuple):
    method: Method[Model]
    lat: bool = False

    @property
    def label(self) -> str:
        return f"{self.method.label} + LAT" if self.lat else self.method.label

    @property
    def handicap(self) -> float:
        return LAT_HANDICAP if self.lat else 1


@dataclass(frozen=True, eq=False)
class Entry:
    """`runs` has an outcome for each draw, and `models` its fit without LAT."""

    candidate: Candidate
    runs: Outcome
    models: Sequence[Model] = ()

    @property
    def label(self) -> str:
        return self.candidate.label

    @property
    def error(self) -> float:
        """What ranks it: the geometric mean of the median and the 90th percentile."""
        errors = self.runs.mean.errors
        return float(np.sqrt(errors[50] * errors[90])) * self.candidate.handicap

    def is_clearly_ahead_of(self, other: Entry) -> bool:
        """By the paired differences of their errors, draw by draw."""
        own, others = (np.sqrt(e.runs.errors[:, 50] * e.runs.errors[:, 90]) for e in (self, other))
        return len(own) > 1 and bool(np.mean(others - own) > margin_of_error(others - own))


class Standings(NamedTuple):
    """`absent` has the labels of the methods that cannot apply, by reason."""

    entries: list[Entry]
    absent: dict[str, list[str]]


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Pairs of up to `near_ms` count as near."""

    links: Links
    options: Options
    near_ms: float

    def split(self, draw: int, probes: int | None = None) -> Split:
        """The same for the same `draw`, in any process. A large network is sampled anew in each."""
        rng, probes = (
            np.random.default_rng([self.options.seed, draw]),
            probes or self.options.probes,
        )
        partners = 2 * self.options.probes + MAX_RESERVED
        pairs = self.options.draw_hosts**2 // 2
        sample = self.links.among(sample_network(self.links, pairs, rng, partners)).listed()
        return Split.draw(sample, probes, self.options.dimension_for(sample.hosts), rng)

    def splits(self, draws: Iterable[int]) -> list[Split]:
        return in_parallel(self.split, draws)

    def score(self, split: Split, model: Model) -> Outcome:
        return Scorer(split.unseen, self.near_ms, split.tested, MIN_CANDIDATES).outcome(model)

    def run(self, candidates: Sequence[Candidate], splits: Sequence[Split]) -> Standings:
        """A method is fitted once to each split, for its entries with and without LAT."""
        methods = list(dict.fromkeys(each.method for each in candidates))
        models: dict[tuple[Method[Model], Split], Model] = {}

        def play(task: tuple[Method[Model], Split]) -> dict[Candidate, Outcome] | str:
            method, split = task
            try:
                given = split.given_to(method)
                plain = method.fit_unless_quadratic(given, split.settings)
            except NotApplicableError as reason:
                return str(reason)
            models[method, split] = plain
            own = (each for each in candidates if each.method is method)
            return {c: self.score(split, with_lat(given, plain) if c.lat else plain) for c in own}

        tasks = [(method, split) for method in methods for split in splits]
        runs: dict[Candidate, list[Outcome]] = {each: [] for each in candidates}
        reasons = {}
        for (method, _), result in zip(tasks, in_parallel(play, tasks), strict=True):
            if isinstance(result, str):
                reasons[method] = result
            else:
                for candidate, found in result.items():
                    runs[candidate].append(found)
        absent = defaultdict(list)
        for method, reason in reasons.items():
            absent[reason].append(method.label)
        entries = [
            Entry(c, Outcome.of_draws(r), [models[c.method, split] for split in splits])
            for c, r in runs.items()
            if c.method not in reasons
        ]
        return Standings([entry for entry in entries if not np.isnan(entry.error)], dict(absent))


def with_and_without_lat(methods: Iterable[Method[Model]]) -> list[Candidate]:
    return [Candidate(method, lat) for method in methods for lat in (False, True)]
