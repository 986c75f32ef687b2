"""The answer at the top of a report, from the scorecards of its sections, and what to do.

The verdict is stored with the report, so a later change to its rules leaves older reports alone.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from netsuit.evaluation import uses
from netsuit.evaluation.uses import CHOICE_USES, FULL_COVERAGE, USES, Grade, Scale, level_of
from netsuit.report.document.naming import Naming
from netsuit.report.document.schema import (
    Action,
    Contender,
    Data,
    KeyFigure,
    Score,
    Scorecard,
    Section,
)
from netsuit.report.document.words import duration, listing, percent
from netsuit.report.registry import GRADES
from netsuit.report.verdict.rules import USE_NAMES, cost_words, grade_words, rules

Level = Literal["good", "mixed", "poor", "unknown"]
Scorecards = Mapping[Contender, Scorecard]

CLEARLY_BETTER = 0.9
MAX_ACTIONS = 5
# By the field of `GradedUse` that holds their grades.
HEADINGS = {
    "serf": "Consul",
    "dump": "Your Consul",
    "coordinates": "Best coordinates",
    "predictor": "netsuit's predictor",
}
NO_SCORE = Score(method="", grade=(), median=None, p90=None)


class GradedUse(Data):
    """`level` and `answer` are for Consul's coordinates, whose grade is `serf`.

    `dump` is the grade of a dump that covers too few hosts to stand for Consul. `figures` has the
    worst tenth beside each grade, by the name of its field, and `worst_tenth` the same by method.
    `instead` names coordinates that clearly beat Consul's. A choice `hardly_matters` if even a
    random pick is good.
    """

    name: str
    level: Level
    answer: str
    serf: Grade = ()
    dump: Grade = ()
    coordinates: Grade = ()
    predictor: Grade = ()
    figures: dict[str, str] = {}
    worst_tenth: dict[str, str]
    instead: str
    hardly_matters: bool = False

    def grade_words(self, field: str) -> str:
        grade = getattr(self, field)
        return (
            "Hardly matters" if self.hardly_matters and grade == ("good",) else grade_words(grade)
        )

    @property
    def consul_words(self) -> str:
        """Format 1 kept only the level."""
        is_format_1 = not self.serf and self.level != "unknown"
        return self.level.capitalize() if is_format_1 else self.grade_words("serf")


class Verdict(Data):
    """`from_dump` says that a real dump was graded. Formats 1 and 2 did not grade `all_pairs`."""

    level: Level
    from_dump: bool = False
    all_pairs: bool = False
    headline: str
    uses: tuple[GradedUse, ...] = ()
    reasons: tuple[str, ...]
    figures: tuple[KeyFigure, ...] = ()
    rules: tuple[str, ...]

    def __str__(self) -> str:
        return self.headline


def scorecards(sections: Mapping[str, Section]) -> dict[Contender, Scorecard]:
    cards: dict[Contender, Scorecard] = {}
    for section in sections.values():
        cards |= _of_format_2(section) if section.format == 2 else section.scorecards
    return cards


def speaks_for_all(dump: Scorecard | None) -> bool:
    return bool(dump and dump.scores and dump.coverage >= FULL_COVERAGE)


def contenders(cards: Scorecards) -> dict[str, Scorecard]:
    """By the field of `GradedUse` that holds their grades."""
    graded: dict[str, Scorecard] = {who: card for who, card in cards.items() if card.scores}
    if speaks_for_all(cards.get("dump")):
        graded["serf"] = graded.pop("dump")
    return {field: graded[field] for field in HEADINGS if field in graded}


def verdict(sections: Mapping[str, Section]) -> Verdict | None:
    """From the finished analyses, by their keys. None until the grades are there."""
    if GRADES not in sections:
        return None
    cards, summary = scorecards(sections), dict[str, Any](sections[GRADES].summary)
    from_dump = speaks_for_all(cards.get("dump"))
    answers = tuple(_use(use, contenders(cards), cards.get("random")) for use in USES)
    known = [use.level for use in answers if use.level != "unknown"]
    level: Level = "good" if set(known) == {"good"} else "mixed" if known else "unknown"
    if known.count("poor") > len(known) / 2:
        level = "poor"
    subject = "Your Consul coordinates" if from_dump else "Consul-style coordinates"
    headline = _headline(subject, answers, level)
    if level == "good" and any(level_of(use.dump) in ("mixed", "poor") for use in answers):
        level, headline = "mixed", f"{headline}, but yours fall short on the hosts of your dump"
    speakers: tuple[Contender, ...] = ("dump",) if from_dump else ("serf", "dump")
    remarks = (remark for who in speakers if who in cards for remark in cards[who].remarks)
    return Verdict(
        level=level,
        from_dump=from_dump,
        all_pairs=sections[GRADES].format > 2,
        headline=headline,
        uses=answers,
        reasons=(*remarks, *_against_chance(cards, answers)),
        rules=rules(Scale(summary["mean_rtt_ms"], 0, summary["tolerance_ms"])),
    )


def _use(use: uses.Use, cards: Mapping[str, Scorecard], random: Scorecard | None) -> GradedUse:
    scores = {field: card.scores[use] for field, card in cards.items()}
    serf, best = (scores.get(field, NO_SCORE) for field in ("serf", "coordinates"))
    level = level_of(serf.grade)
    by_chance = random.scores.get(use, NO_SCORE) if random else NO_SCORE
    hardly_matters = by_chance.grade == serf.grade == ("good",)
    figures = {field: cost_words(use, s.p90) for field, s in scores.items() if s.p90 is not None}
    is_beaten = level in ("mixed", "poor") and _is_clearly_better(best, serf)
    return GradedUse(
        name=USE_NAMES[use],
        level=level,
        answer=_answer(use, serf) + " The choice hardly matters." * hardly_matters,
        figures={field: figure for field, figure in figures.items() if scores[field].grade},
        worst_tenth={scores[field].method: figure for field, figure in figures.items()},
        instead=best.method if is_beaten else "",
        hardly_matters=hardly_matters,
        **{field: score.grade for field, score in scores.items()},
    )


def _is_clearly_better(one: Score, other: Score) -> bool:
    return one.p90 is not None and other.p90 is not None and one.p90 < CLEARLY_BETTER * other.p90


def _answer(use: uses.Use, score: Score) -> str:
    if not score.grade:
        return "There are too few measurements to tell."
    if use == "estimate":
        return (
            f"Estimates are typically off by {percent(score.median)}, and one in ten by over "
            f"{percent(score.p90)}."
        )
    if score.p90 is None:  # Format 2 gave that a good grade without a test.
        return "The RTTs are so alike that no choice loses anything that matters."
    loss = duration(score.p90)
    if use == "nearest":
        return f"Nine hosts in ten lose at most {loss} by trusting the pick."
    return f"For nine hosts in ten, the first five targets are off by at most {loss} each."


def _headline(subject: str, answers: tuple[GradedUse, ...], level: Level) -> str:
    """It names only the good uses, as every further distinction is one more that can flip."""
    estimate, *choices = answers
    if all(use.hardly_matters for use in choices) and estimate.serf:
        how = {"good": "estimate RTTs well", "poor": "misjudge RTTs"}
        rough = "give a rough guide to RTTs"
        return f"{subject} {how.get(estimate.level, rough)}, and the choice of host hardly matters"
    that_matter = [use for use in answers if not use.hardly_matters]
    good = [use.name for use in that_matter if use.level == "good"]
    weak = [use.name for use in that_matter if use.level in ("mixed", "poor")]
    if 0 < len(good) < len(that_matter):
        rest = f", but not for {' or '.join(weak)}" if weak else "; the rest cannot be judged"
        return f"{subject} are good for {listing(good)}{rest}"
    if 0 < len(weak) < len(that_matter) and not good:
        return f"{subject} fall short for {listing(weak)}; the rest cannot be judged"
    return {
        "good": f"{subject} will work on this network",
        "mixed": f"{subject} give only a rough guide to this network",
        "poor": f"{subject} will mislead you on this network",
        "unknown": "Too little was measured to judge coordinates on this network",
    }[level]


def _against_chance(cards: Scorecards, answers: tuple[GradedUse, ...]) -> Iterator[str]:
    if "random" not in cards:
        return
    for use, answer in zip(CHOICE_USES, answers[1:], strict=True):
        consul, random = contenders(cards)["serf"].scores[use], cards["random"].scores[use]
        loss = f"9 hosts in 10 lose at most {duration(random.p90)}"
        if answer.hardly_matters:
            yield f"In {answer.name}, {loss} even by a random pick."
        elif answer.level in ("mixed", "poor") and not _is_clearly_better(consul, random):
            how = "little or no better than a random pick"
            yield f"In {answer.name}, Consul does {how}, by which {loss}."


def _of_format_2(section: Section) -> dict[Contender, Scorecard]:
    """That format kept grades in the summary alone, and tested methods on held-back pairs."""
    summary: Mapping[str, Any] = section.summary
    held_back = "on held-back pairs"
    stored: dict[Contender, tuple[str, str, str]] = {
        "serf": ("serf", f"simulated, {held_back}", "grade-table"),
        "dump": ("consul", "your own coordinates", "consul-scores"),
        "coordinates": ("coordinates", held_back, "grade-table"),
        "predictor": ("predictor", held_back, "leaderboard"),
    }

    def score(prefix: str, use: uses.Use) -> Score:
        figure = "{}_error" if use == "estimate" else f"{use}_{{}}_ms"
        return Score(
            method=summary[f"{prefix}_{use}_method"],
            grade=tuple(filter(None, summary[f"{prefix}_{use}_grade"].split("/"))),
            **{at: summary[f"{prefix}_{figure.format(at)}"] for at in ("median", "p90")},
        )

    return {
        who: Scorecard(
            given=given,
            block=block,
            scores={use: score(prefix, use) for use in USES},
            median_error_ms=summary[f"{prefix}_estimate_median_ms"],
        )
        for who, (prefix, given, block) in stored.items()
        if f"{prefix}_estimate_grade" in summary
    }


class Advice(NamedTuple):
    """The evidence is in `block` of `section`."""

    text: str
    section: str
    block: str


def advice(sections: Mapping[str, Section], naming: Naming) -> list[Advice]:
    """In order of gain."""
    proposed = [(key, action) for key, section in sections.items() for action in section.actions]
    if speaks_for_all(scorecards(sections).get("dump")):
        # The grades' gains are those of simulated coordinates, which the user's own replace.
        proposed = [(key, a) for key, a in proposed if key != GRADES or a.gain_ms is None]
    proposed.sort(key=lambda each: _gain(each[1]), reverse=True)
    chosen = [(key, action) for key, action in proposed if _gain(action) > 0][:MAX_ACTIONS]
    return [Advice(naming.text(action.text), key, action.block) for key, action in chosen]


def _gain(action: Action) -> float:
    return math.inf if action.gain_ms is None else action.gain_ms
