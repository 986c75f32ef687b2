"""The wording that the papers' experiments share: marks, advice and what they rest on."""

from netsuit.evaluation.claims import WORTHWHILE, Enough, Holds
from netsuit.network.arrays import Real
from netsuit.report.document import words
from netsuit.report.document.schema import Remark, Section, Summary
from netsuit.studies.context import Inapplicable
from netsuit.studies.sample import Draws


def sampled(draws: Draws) -> str:
    """For the end of a text that rests on samples."""
    note = f" Each draw takes about {draws.hosts:,} of the {draws.total:,} hosts at random."
    return note if draws.hosts < draws.total else ""


def advice_rule(within: float = WORTHWHILE) -> str:
    return (
        f"With fewer than advised, more would surely cut the error by {words.percent(within)}. "
        "With the advised number, or the top of a range, they surely would not."
    )


def advice_caveats(most_tried: int, p90: Real, *, wants_more: bool) -> str:
    """For the end of advice, whose 90th percentile error is `p90`."""
    at_limit = f" No more than {most_tried:,} were tried, so more may help."
    far_off = f" Even so, one estimate in ten is off by over {words.percent(p90)}."
    return at_limit * wants_more + far_off * bool(p90 > 1)


def span(enough: Enough, noun: str = "") -> str:
    """As in "3 to 5 probes"."""
    most = words.count(enough.most, noun) if noun else words.whole(enough.most)
    return f"{enough.least:,} to {most}" if enough.least < enough.most else most


def claim(statement: str, holds: Holds | Inapplicable, paper: str = "found") -> str:
    """`statement` completes "The paper found that"."""
    match holds:
        case Inapplicable(reason):
            outcome = f"that cannot be tested: {reason}"
        case None:
            outcome = "that cannot be tested: too few measured pairs could be scored"
        case "unclear":
            outcome = "it is too close to tell"
        case _:
            outcome = "that holds" if holds else "that does not hold"
    return f"The paper {paper} that {statement}; here, {outcome}."


def marks(**claims: Holds | Inapplicable) -> Summary:
    """For programs, to which a claim that cannot be tested is None."""
    return {key: None if isinstance(mark, Inapplicable) else mark for key, mark in claims.items()}


def cannot_tell(key: str, title: str, why: Inapplicable) -> Remark:
    return Remark(key=key, title=title, finding=f"This cannot be told here: {why.reason}.")


def untestable(statement: str, why: Inapplicable) -> Section:
    return Section(finding=claim(statement, why))
