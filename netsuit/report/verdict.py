"""The answer at the top of a report, from the grades in its summaries.

It is stored with the report, so a later change to these rules leaves older reports as they were.
"""

from collections.abc import Mapping
from typing import Any, Literal

from netsuit.evaluation import uses
from netsuit.evaluation.uses import USES, Grade, Scale
from netsuit.report.document import Data, KeyFigure
from netsuit.report.rules import USE_NAMES, rules
from netsuit.report.words import count, duration, listing, percent

Level = Literal["good", "mixed", "poor", "unknown"]
Figures = Mapping[str, Any]

CLEARLY_BETTER = 0.9


class Use(Data):
    """`level` and `answer` are for Consul's coordinates, whose grade is `serf`.

    `figures` has the worst tenth beside each of the three grades, by the name of its field, and
    `worst_tenth` the same by method. `instead` names a method that clearly beats Consul's.
    """

    name: str
    level: Level
    answer: str
    serf: Grade = ()
    coordinates: Grade = ()
    predictor: Grade = ()
    figures: dict[str, str] = {}
    worst_tenth: dict[str, str]
    instead: str


class Verdict(Data):
    """A `first_look` rests on no held-out test. `from_dump` says that a real dump was graded."""

    level: Level
    first_look: bool = False
    from_dump: bool = False
    headline: str
    uses: tuple[Use, ...] = ()
    reasons: tuple[str, ...]
    figures: tuple[KeyFigure, ...] = ()
    rules: tuple[str, ...]

    def __str__(self) -> str:
        return f"First look: {self.headline}" if self.first_look else self.headline


def verdict(summaries: Mapping[str, Figures]) -> Verdict | None:
    """From the summary of each finished analysis, by its key. None until the grades are there."""
    if "grades" not in summaries:
        return None
    grades, consul = summaries["grades"], summaries.get("consul", {})
    from_dump = has_graded_dump(summaries)
    judged = contenders(summaries, from_dump=from_dump)
    answers = tuple(_use(use, judged) for use in USES)
    known = [use.level for use in answers if use.level != "unknown"]
    level: Level = "good" if set(known) == {"good"} else "mixed" if known else "unknown"
    if known.count("poor") > len(known) / 2:
        level = "poor"
    return Verdict(
        level=level,
        from_dump=from_dump,
        headline=_headline(answers, level, from_dump, bool(grades["partners_needed"])),
        uses=answers,
        reasons=_reasons(answers, grades, consul if from_dump else {}),
        rules=rules(Scale(grades["mean_rtt_ms"], 0, grades["tolerance_ms"])),
    )


def has_graded_dump(summaries: Mapping[str, Figures]) -> bool:
    return "consul_estimate_grade" in summaries.get("consul", {})


def contenders(summaries: Mapping[str, Figures], *, from_dump: bool) -> dict[str, Figures]:
    """The figures behind each grade of a `Use`, by the name of its field."""
    grades, consul, methods = (summaries.get(key, {}) for key in ("grades", "consul", "methods"))
    return {
        "serf": _under("consul_", consul) if from_dump else _under("serf_", grades),
        "coordinates": _under("coordinates_", grades),
        "predictor": _under("predictor_", methods),
    }


def offset_words(offset_ms: float) -> str:
    cause = ", probably because it times its agents' replies as well as the network" * (
        offset_ms > 0
    )
    return (
        f"Consul's estimates run about {duration(abs(offset_ms))} too "
        f"{'long' if offset_ms > 0 else 'short'}{cause}. That alone does not change which host "
        "is nearest."
    )


def _under(prefix: str, summary: Figures) -> Figures:
    return {key.removeprefix(prefix): v for key, v in summary.items() if key.startswith(prefix)}


def _use(use: uses.Use, judged: Mapping[str, Figures]) -> Use:
    grades = {
        who: tuple(filter(None, each.get(f"{use}_grade", "").split("/")))
        for who, each in judged.items()
    }
    key, show = ("p90_error", percent) if use == "estimate" else (f"{use}_p90_ms", duration)
    worst = {who: each[key] for who, each in judged.items() if each.get(key) is not None}
    labels = {who: judged[who][f"{use}_method"] for who in worst}
    level: Level = grades["serf"][-1] if grades["serf"] else "unknown"
    best = min(worst, key=worst.__getitem__, default="")
    is_beaten = level in ("mixed", "poor") and worst[best] < CLEARLY_BETTER * worst["serf"]
    return Use(
        name=USE_NAMES[use],
        level=level,
        answer=_answer(use, level, judged["serf"]),
        figures={who: show(figure) for who, figure in worst.items() if grades[who]},
        worst_tenth={labels[who]: show(figure) for who, figure in worst.items()},
        instead=labels[best] if is_beaten else "",
        **grades,
    )


def _answer(use: uses.Use, level: Level, figures: Figures) -> str:
    if level == "unknown":
        return "There are too few measurements to tell."
    if use == "estimate":
        return (
            f"Estimates are typically off by {percent(figures['median_error'])}, and one in ten by "
            f"over {percent(figures['p90_error'])}."
        )
    if (loss := figures[f"{use}_p90_ms"]) is None:
        return "The RTTs are so alike that no choice loses anything that matters."
    if use == "nearest":
        return f"Nine hosts in ten lose at most {duration(loss)} by trusting the pick."
    return (
        f"For nine hosts in ten, the first five targets are off by at most {duration(loss)} each."
    )


def _headline(answers: tuple[Use, ...], level: Level, from_dump: bool, has_gaps: bool) -> str:
    """It names only the good uses, as every further distinction is one more that can flip."""
    subject = "Your Consul coordinates" if from_dump else "Consul-style coordinates"
    good = [use.name for use in answers if use.level == "good"]
    weak = [use.name for use in answers if use.level in ("mixed", "poor")]
    if 0 < len(good) < len(answers):
        rest = f", but not for {' or '.join(weak)}" if weak else "; the rest cannot be judged"
        return f"{subject} are good for {listing(good)}{rest}"
    return {
        "good": f"{subject} will work on this network",
        "mixed": f"{subject} give only a rough guide to this network",
        "poor": f"{subject} will mislead you on this network",
        "unknown": "Too little was measured to judge coordinates on this network"
        if has_gaps
        else "This network has too few hosts to put coordinates to a fair test",
    }[level]


def _reasons(answers: tuple[Use, ...], grades: Figures, consul: Figures) -> tuple[str, ...]:
    if consul:
        offset = consul["consul_offset_ms"]
        basis = f"Your Consul dump was graded on {count(consul['consul_pairs'], 'measured pair')}."
        return (offset_words(offset), basis) if offset else (basis,)
    if all(use.level != "unknown" for use in answers):
        return (
            "netsuit tested Consul's method on held-back measurements, with "
            f"{count(grades['unseen_targets'], 'candidate')} for each choice.",
        )
    if needed := grades["partners_needed"]:
        return (
            f"A typical host has too few measurements to be both placed and tested. About {needed} "
            "would do.",
        )
    return ("There are too few hosts to hold measurements back for a fair test.",)
