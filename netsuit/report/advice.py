"""What to do: the best of the actions that the sections propose."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from netsuit.report.document import Section
from netsuit.report.naming import Naming

MAX_ACTIONS = 5


class Advice(NamedTuple):
    """The evidence is in `block` of `section`."""

    text: str
    section: str
    block: str


def advice(sections: Mapping[str, Section], naming: Naming) -> list[Advice]:
    """In order of gain."""
    by_topic = {a.topic: (key, a) for key, section in sections.items() for a in section.actions}
    gains = {t: math.inf if a.gain_ms is None else a.gain_ms for t, (_, a) in by_topic.items()}
    topics = sorted((t for t in gains if gains[t] > 0), key=gains.__getitem__, reverse=True)
    chosen = map(by_topic.__getitem__, topics[:MAX_ACTIONS])
    return [Advice(naming.text(action.text), key, action.block) for key, action in chosen]
