"""The wording that the papers' experiments share: marks, advice and what they rest on."""

from netsuit.evaluation.claims import WORTHWHILE, Enough, Holds
from netsuit.report import words
from netsuit.report.document import Remark, Section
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


def advice_caveats(most_tried: int, p90: float, *, wants_more: bool) -> str:
    """For the end of advice, whose 90th percentile error is `p90`."""
    at_limit = f" No more than {most_tried:,} were tried, so more may help."
    far_off = f" Even so, one estimate in ten is off by over {words.percent(p90)}."
    return at_limit * wants_more + far_off * bool(p90 > 1)


def span(enough: Enough, noun: str = "") -> str:
    """As in "3 to 5 probes"."""
    most = words.count(enough.most, noun) if noun else words.whole(enough.most)
    return f"{enough.least:,} to {most}" if enough.least < enough.most else most


def claim(statement: str, holds: Holds) -> str:
    """`statement` completes "The paper found that"."""
    outcomes: dict[Holds, str] = {
        True: "that holds",
        False: "that does not hold",
        "unclear": "it is too close to tell",
        None: "that cannot be tested",
    }
    return f"The paper found that {statement}; here, {outcomes[holds]}."


def untestable(key: str, statement: str, why: Inapplicable) -> Section:
    finding = f"This cannot apply here: {why.reason}."
    remark = Remark(key=f"no-{key}", title="Why not", finding=finding)
    return Section(finding=claim(statement, None), blocks=(remark,))
