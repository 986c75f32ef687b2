"""Which method to use, and how much to measure: all judged on unseen pairs."""

from dataclasses import dataclass

import numpy as np

from netsuit.evaluation.claims import NEGLIGIBLE, USELESS
from netsuit.evaluation.contest import Contest, Contestant, Entry, with_and_without_lat
from netsuit.evaluation.grading import Card, Grader
from netsuit.evaluation.outcomes import Outcome
from netsuit.evaluation.own_methods import file_name, own_method
from netsuit.evaluation.splits import Split
from netsuit.methods import COORDINATES, METHODS, gnp, phoenix, predictor, vivaldi
from netsuit.network.arrays import Floats
from netsuit.network.errors import InputError
from netsuit.numerics import scores
from netsuit.numerics.parallel import in_parallel
from netsuit.studies import grades
from netsuit.studies.context import Context

# The predictor corrects each host's residuals itself, which leaves LAT nothing to add.
PREDICTOR = Contestant(predictor.METHOD)
RIVALS = with_and_without_lat(m for m in METHODS if m not in (*COORDINATES, predictor.METHOD))
PLOTTED = (PREDICTOR, Contestant(phoenix.METHOD), grades.SERF, Contestant(gnp.METHOD))
# Multiples of the leaderboard's probes.
BUDGETS = (1 / 4, 1 / 2, 2)
# An error this much higher than the lowest is as good.
AS_GOOD = 0.25
ROUNDS = (10, 20, 50, 100, 200, 500, 1000)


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

    A sparse network too large to sample leaves out the slow rivals, the budgets and the runs.
    """

    hosts: int
    design: grades.Design
    grader: Grader
    entries: list[Entry]
    plotted: list[Entry]
    absent: dict[str, list[str]]
    own_failures: dict[str, str]
    left_out: list[str]
    predictor: Card
    budgets: Budgets | None
    vivaldi_runs: list[VivaldiRun]

    @property
    def serf(self) -> Entry:
        return next(entry for entry in self.entries if entry.contestant == grades.SERF)


def compute(context: Context) -> Methods | None:
    """None where too few pairs can be held out. `own_input` has the user's methods, by name."""
    if grades.table_name(grades.SERF) not in context.arrays:
        return None
    contest, grader, splits = grades.set_up(context)
    design = grades.Design.of(splits[0])
    is_large, own_fits = design.is_large, context.own_input or {}
    own = [Contestant(own_method(label, fit)) for label, fit in own_fits.items()]
    if taken := own_fits.keys() & {each.label for each in with_and_without_lat(METHODS)}:
        raise InputError(f"netsuit has a method called {taken.pop()!r}. Give yours another name.")
    known = {
        each: Entry(each, Outcome(np.array(context.arrays[name])))
        for each in grades.CONTESTANTS
        if (name := grades.table_name(each)) in context.arrays
    }
    context.progress(0, "Trying the other methods")
    # Those that could not apply are asked again, for their reasons.
    failed = [each for each in grades.CONTESTANTS if each not in known]
    entries, absent = contest.run([PREDICTOR, *([] if is_large else RIVALS), *failed], splits)
    own_entries, failures = contest.run(own, splits)
    known |= {entry.contestant: entry for entry in (*entries, *own_entries)}
    plotted = [known[each] for each in (*PLOTTED, *own) if each in known]
    context.progress(0.5, "Varying the number of probes")
    return Methods(
        hosts=context.hosts,
        design=design,
        grader=grader,
        entries=sorted(known.values(), key=lambda entry: entry.error),
        plotted=plotted,
        absent=absent,
        own_failures={label: why for why, labels in failures.items() for label in labels},
        left_out=[each.label for each in RIVALS if is_large and not each.lat],
        predictor=_grade_predictor(contest, grader, known[PREDICTOR].runs),
        budgets=None if is_large else _budgets(contest, plotted, design.probes),
        vivaldi_runs=[] if is_large else _vivaldi_runs(contest, splits[0]),
    )


def _grade_predictor(contest: Contest, grader: Grader, runs: Outcome) -> Card:
    """Its fits are dear, so it gets more draws only if these leave a grade wide open."""
    card, drawn = grader.card(PREDICTOR.label, runs), len(runs.table)
    has_choices = not (grader.few_probes or np.isnan(runs.mean.nearest_ms[90]))
    if has_choices and not all(graded.grade for graded in card.values()):
        for more in contest.run([PREDICTOR], contest.splits(range(drawn, drawn + 4))).entries:
            return grader.card(PREDICTOR.label, runs.joined(more.runs))
    return card


def given_matrices(context: Context) -> dict[str, Floats]:
    _, _, splits = grades.set_up(context)
    if not all(len(split.unseen) >= grades.MIN_UNSEEN_PAIRS for split in splits):
        raise InputError("Too few pairs were measured to hold any back.")
    if not splits[0].probed.suits_matrix:
        raise InputError("This network is too large and sparse to be handed on as a matrix.")
    return {file_name(split.probed.matrix): split.probed.matrix for split in splits}


def _budgets(contest: Contest, entries: list[Entry], probes: int) -> Budgets:
    curves = {entry.label: {probes: float(entry.runs.mean.errors[90])} for entry in entries}
    drawn = (contest.split(0, max(1, round(share * probes))) for share in BUDGETS)
    # The network may have no more to give than the leaderboard took.
    splits = {grades.Design.of(split).probes: split for split in drawn if len(split.unseen)}
    budgets = [budget for budget in splits if not 0.8 < budget / probes < 1.25]
    contestants = [entry.contestant for entry in entries]
    results = in_parallel(lambda budget: contest.run(contestants, [splits[budget]]), budgets)
    for budget, standings in zip(budgets, results, strict=True):
        for entry in standings.entries:
            curves[entry.label][budget] = float(entry.runs.mean.errors[90])
    # The user's estimates may come from files, which hold no other budgets.
    built_in = (entry for entry in entries if entry.contestant in PLOTTED)
    leader = min(built_in, key=lambda entry: entry.error).label
    as_good = (1 + AS_GOOD) * min(curves[leader].values()) + NEGLIGIBLE
    enough = min(budget for budget, error in curves[leader].items() if error <= as_good)
    return Budgets({label: dict(sorted(c.items())) for label, c in curves.items()}, leader, enough)


def _vivaldi_runs(contest: Contest, split: Split) -> list[VivaldiRun]:
    """First as Serf runs it, with both height and adjustment."""

    def run(switches: tuple[bool, bool]) -> VivaldiRun:
        height, adjustment = switches
        snapshots = vivaldi.simulate(
            split.probed, split.settings.seed, ROUNDS, height=height, adjustment=adjustment
        )
        medians = [scores.error_percentiles(split.unseen, each)[50] for each in snapshots]
        return VivaldiRun(*switches, np.array(medians), contest.score(split, snapshots[-1]))

    return in_parallel(run, [(True, True), (True, False), (False, True), (False, False)])
