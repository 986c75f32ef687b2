"""What to do: the best of the actions that the sections propose."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from netsuit.report.contents import GRADES
from netsuit.report.document import Action, Section
from netsuit.report.naming import Naming
from netsuit.report.verdict import scorecards, speaks_for_all

MAX_ACTIONS = 5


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
