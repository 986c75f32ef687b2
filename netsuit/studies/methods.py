"""Which method to use, and how much to measure: all judged on unseen pairs."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from netsuit.evaluation.benchmark import Benchmark, Candidate, Entry, with_and_without_lat
from netsuit.evaluation.claims import NEGLIGIBLE, USELESS
from netsuit.evaluation.grading import GradeCard, Grader
from netsuit.evaluation.outcomes import Outcome
from netsuit.evaluation.own_methods import file_name, own_method
from netsuit.evaluation.probing import Probing, try_probing
from netsuit.evaluation.splits import Split
from netsuit.evaluation.uses import USES, Scale
from netsuit.methods import COORDINATES, METHODS, gnp, phoenix, predictor, vivaldi
from netsuit.network.arrays import Floats
from netsuit.network.errors import InputError
from netsuit.network.options import Options
from netsuit.numerics import scores
from netsuit.numerics.parallel import in_parallel
from netsuit.studies.context import Context
from netsuit.studies.grades import scale_of

SERF = Candidate(vivaldi.METHOD)
# The predictor corrects each host's residuals itself, which leaves LAT nothing to add.
PREDICTOR = Candidate(predictor.METHOD)
SLOW_RIVALS = [m for m in METHODS if m not in (*COORDINATES, predictor.METHOD)]
PLOTTED = (PREDICTOR, Candidate(phoenix.METHOD), SERF, Candidate(gnp.METHOD))
# A sparse network may not shrink to a sample of the usual size. The work may then be this many
# times the usual, which counts a fit of each method to each host of a draw.
LEEWAY = 1.5
# Of the work of a draw: the slow rivals' part, and that of the curves by probes and by rounds.
RIVALS_WORK, CURVES_WORK = 0.5, 1
# Vivaldi needs this many partners to place a host at all, and this many to place it as well as
# more would. A small network can offer no more than about half of its hosts.
MIN_PARTNERS, ENOUGH_PARTNERS = 11, 24
MIN_UNSEEN_PAIRS = 10
# Multiples of the leaderboard's probes.
BUDGETS = (1 / 4, 1 / 2, 1, 2)
# An error this much higher than the lowest is as good.
AS_GOOD = 0.25
ROUNDS = (10, 20, 50, 100, 200, 500, 1000)


@dataclass(frozen=True)
class Design:
    """A typical draw: its `hosts`, and a tested host's `partners` and unseen `candidates`."""

    hosts: int
    probes: int
    partners: int
    candidates: int
    landmarks: int

    @classmethod
    def of(cls, split: Split) -> Design:
        probed, unseen = split.probed, split.unseen
        return cls(
            hosts=probed.hosts,
            probes=max(1, round(len(probed) / probed.hosts)),
            partners=round(np.median(probed.degrees[split.tested])),
            candidates=round(np.median(unseen.degrees[split.tested])),
            landmarks=len(split.settings.landmarks.hosts),
        )


class Scope(NamedTuple):
    """What the work allows. One draw of the quicker methods is always made."""

    slow_rivals: bool
    curves: bool
    draws: int

    @classmethod
    def of(cls, hosts: int, options: Options) -> Scope:
        allowed = LEEWAY * options.draw_hosts * (options.draws + CURVES_WORK) / hosts
        draws = min(options.draws, int(allowed - CURVES_WORK))
        # The margin of error of two draws is too wide to be worth the second.
        draws = draws if draws >= min(options.draws, 3) else 1
        return cls(allowed >= RIVALS_WORK, allowed >= 1 + CURVES_WORK, draws)


@dataclass(frozen=True, eq=False)
class Budgets:
    """For each plotted method, the 90th percentile error by probes.

    `enough` is the fewest probes with which the `leader` does about as well as with any.
    """

    curves: dict[str, dict[int, float]]
    leader: str
    enough: int

    @property
    def advice(self) -> int | None:
        return self.enough if self.curves[self.leader][self.enough] < USELESS else None


@dataclass(frozen=True, eq=False)
class VivaldiRun:
    """`medians` has the median error after each of ROUNDS."""

    height: bool
    adjustment: bool
    medians: Floats
    end: Outcome


@dataclass(frozen=True, eq=False)
class Methods:
    """`entries` are ranked, best first. `absent` has the labels of the others, by reason.

    The `Scope` of a large sparse network leaves out the budgets and the runs, and then some rivals.
    """

    hosts: int
    design: Design
    scale: Scale
    few_probes: bool
    entries: list[Entry]
    plotted: list[Entry]
    absent: dict[str, list[str]]
    own_failures: dict[str, str]
    left_out: list[str]
    predictor: GradeCard
    probing: Probing | None
    budgets: Budgets | None
    vivaldi_runs: list[VivaldiRun]

    @property
    def serf(self) -> Entry:
        return next(entry for entry in self.entries if entry.candidate == SERF)


def _splits(benchmark: Benchmark) -> list[Split]:
    """The leaderboard's draws, or none where too few pairs can be held out."""
    first = benchmark.split(0)
    draws = Scope.of(first.probed.hosts, benchmark.options).draws
    splits = [first, *benchmark.splits(range(1, draws))]
    return splits if all(len(split.unseen) >= MIN_UNSEEN_PAIRS for split in splits) else []


def compute(context: Context) -> Methods | None:
    """None where too few pairs can be held out. `own_input` has the user's methods, by name."""
    scale, own_fits = scale_of(context), context.own_input or {}
    benchmark = Benchmark(context.links, context.options, scale.near_ms)
    if not (splits := _splits(benchmark)):
        return None
    design = Design.of(splits[0])
    scope = Scope.of(design.hosts, context.options)
    left_out = [] if scope.slow_rivals else SLOW_RIVALS
    own = [Candidate(own_method(label, fit)) for label, fit in own_fits.items()]
    if taken := own_fits.keys() & {each.label for each in with_and_without_lat(METHODS)}:
        raise InputError(f"netsuit has a method called {taken.pop()!r}. Give yours another name.")
    context.progress(0, "Trying each method")
    # The slowest are listed last. Started first, they leave no core idle at the end.
    rivals = with_and_without_lat(
        m for m in METHODS[::-1] if m not in (predictor.METHOD, *left_out)
    )
    entries, absent = benchmark.run([PREDICTOR, *rivals], splits)
    own_entries, failures = benchmark.run(own, splits)
    known = {entry.candidate: entry for entry in (*entries, *own_entries)}
    plotted = [known[each] for each in (*PLOTTED, *own) if each in known]
    few_probes = design.partners < np.clip(context.hosts / 2, MIN_PARTNERS, ENOUGH_PARTNERS)
    grader = Grader(scale, dict.fromkeys(USES, "good") if few_probes else {})
    context.progress(0.5, "Varying the number of probes")
    return Methods(
        hosts=context.hosts,
        design=design,
        scale=scale,
        few_probes=bool(few_probes),
        entries=sorted(known.values(), key=lambda entry: entry.error),
        plotted=plotted,
        absent=absent,
        own_failures={label: why for why, labels in failures.items() for label in labels},
        left_out=[method.label for method in left_out],
        predictor=grader.card(PREDICTOR.label, known[PREDICTOR].runs),
        probing=try_probing(
            splits,
            known[SERF].models,
            [*map(predictor.with_rough_intervals, known[PREDICTOR].models)],
        ),
        budgets=_budgets(context, benchmark, plotted, splits[0]) if scope.curves else None,
        vivaldi_runs=_vivaldi_runs(benchmark, splits[0]) if scope.curves else [],
    )


def given_matrices(context: Context) -> dict[str, Floats]:
    if not (splits := _splits(Benchmark(context.links, context.options, near_ms=0))):
        raise InputError("Too few pairs were measured to hold any back.")
    if not splits[0].probed.suits_matrix:
        raise InputError("This network is too large and sparse to be handed on as a matrix.")
    return {file_name(split.probed.matrix): split.probed.matrix for split in splits}


def _nested_splits(
    benchmark: Benchmark, first: Split, rng: np.random.Generator
) -> dict[int, Split]:
    """By their probes, which include those of the `first` draw. All have the same unseen pairs."""
    probes = Design.of(first).probes
    largest = benchmark.split(0, round(max(BUDGETS) * probes))
    # The network may have little more to give than the leaderboard took.
    if (most := Design.of(largest).probes) < (1 + AS_GOOD) * probes:
        largest, most = first, probes
    budgets = {max(1, round(share * probes)) for share in BUDGETS if share <= 1} - {most}
    splits = {budget: largest.with_fewer(budget / most, rng) for budget in budgets} | {
        most: largest
    }
    joined = [s.probed.joins(largest.unseen.first, largest.unseen.second) for s in splits.values()]
    if not np.all(joined):
        unseen = largest.unseen.only(np.all(joined, axis=0))
        splits = {budget: replace(split, unseen=unseen) for budget, split in splits.items()}
    return dict(sorted(splits.items()))


def _budgets(context: Context, benchmark: Benchmark, entries: list[Entry], first: Split) -> Budgets:
    """One draw gives the shape of each curve, and the leaderboard's several draws its height."""
    splits, probes = (
        _nested_splits(benchmark, first, context.rng("budgets")),
        Design.of(first).probes,
    )
    others = {budget: split for budget, split in splits.items() if split is not first}
    played = benchmark.run_each(
        [e.candidate for e in entries], [[each] for each in others.values()]
    )
    by_budget = dict(zip(others, (each.entries for each in played), strict=True))
    drawn: dict[str, dict[int, Floats]] = {entry.label: {} for entry in entries}
    for budget in splits:
        for entry in by_budget.get(budget, entries):
            drawn[entry.label][budget] = entry.runs.errors[0, [50, 90]] + NEGLIGIBLE
    errors = {}
    for entry in entries:
        own, height = drawn[entry.label], entry.runs.mean.errors[[50, 90]] + NEGLIGIBLE
        shape = {b: e / own[probes] for b, e in own.items()} if probes in own else {probes: 1}
        errors[entry.label] = {b: np.maximum(0, r * height - NEGLIGIBLE) for b, r in shape.items()}
    # The user's estimates may come from files, which hold no other budgets.
    built_in = (entry for entry in entries if entry.candidate in PLOTTED)
    leader = min(built_in, key=lambda entry: entry.error).label
    # Where a tenth of the pairs defy any method, only the median shows what probes gain.
    as_good = (1 + AS_GOOD) * np.min([*errors[leader].values()], axis=0) + NEGLIGIBLE
    suffice = (budget for budget, both in errors[leader].items() if all(both <= as_good))
    enough = min(suffice, default=max(errors[leader]))
    curves = {label: {b: float(p90) for b, (_, p90) in c.items()} for label, c in errors.items()}
    return Budgets(curves, leader, enough)


def _vivaldi_runs(benchmark: Benchmark, split: Split) -> list[VivaldiRun]:
    """First as Serf runs it, with both height and adjustment."""

    def run(switches: tuple[bool, bool]) -> VivaldiRun:
        height, adjustment = switches
        snapshots = vivaldi.simulate(
            split.probed, split.settings.seed, ROUNDS, height=height, adjustment=adjustment
        )
        medians = [scores.error_percentiles(split.unseen, each)[50] for each in snapshots]
        return VivaldiRun(*switches, np.array(medians), benchmark.score(split, snapshots[-1]))

    return in_parallel(run, [(True, True), (True, False), (False, True), (False, False)])
