"""Methods on the same held-out pairs, draw by draw."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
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
# Only large networks get a single draw, and a lead on those deviates by 0.02 to 0.07.
ONE_DRAW_LEAD = 0.15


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
        margin = margin_of_error(others - own) if len(own) > 1 else ONE_DRAW_LEAD * own[0]
        return bool(np.mean(others - own) > margin)


class Standings(NamedTuple):
    """`absent` has the labels of the methods that cannot apply, by reason."""

    entries: list[Entry]
    absent: dict[str, list[str]]


# A method's fit to one split, and the outcome of each of its candidates.
_Played = tuple[Model, dict[Candidate, Outcome]]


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
        return self.run_each(candidates, [splits])[0]

    def run_each(
        self, candidates: Sequence[Candidate], groups: Sequence[Sequence[Split]]
    ) -> list[Standings]:
        """A method is fitted once to each split, for its entries with and without LAT."""

        def play(task: tuple[Method[Model], Split]) -> _Played | str:
            method, split = task
            try:
                given = split.given_to(method)
                plain = method.fit_unless_quadratic(given, split.settings)
            except NotApplicableError as reason:
                return str(reason)
            own = (each for each in candidates if each.method is method)
            return plain, {
                c: self.score(split, with_lat(given, plain) if c.lat else plain) for c in own
            }

        methods = dict.fromkeys(each.method for each in candidates)
        tasks = [(method, split) for method in methods for splits in groups for split in splits]
        played = dict(zip(tasks, in_parallel(play, tasks), strict=True))
        return [
            _standings(candidates, {m: [played[m, split] for split in splits] for m in methods})
            for splits in groups
        ]


def _standings(
    candidates: Sequence[Candidate], played: Mapping[Method[Model], list[_Played | str]]
) -> Standings:
    entries, absent = [], defaultdict(list)
    for method, draws in played.items():
        if reasons := [each for each in draws if isinstance(each, str)]:
            absent[reasons[-1]].append(method.label)
            continue
        models, outcomes = zip(*draws, strict=True)
        for candidate in (each for each in candidates if each.method is method):
            runs = Outcome.of_draws([each[candidate] for each in outcomes])
            entries.append(Entry(candidate, runs, models))
    return Standings([entry for entry in entries if not np.isnan(entry.error)], dict(absent))


def with_and_without_lat(methods: Iterable[Method[Model]]) -> list[Candidate]:
    return [Candidate(method, lat) for method in methods for lat in (False, True)]
