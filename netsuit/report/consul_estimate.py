"""Consul's own estimate of a pair, from the arrays that its analysis gave."""

from collections.abc import Mapping

import numpy as np

from netsuit.report.document import KeyFigure, Section
from netsuit.report.words import duration


def with_consul(
    section: Section, arrays: Mapping[str, np.ndarray], ends: list[int], hosts: int
) -> Section:
    """The look-up of a pair, with that estimate if there is one."""
    if len(ends) < 2 or "consul-pairs" not in arrays:
        return section
    pairs, pair = arrays["consul-pairs"], hosts * min(ends) + max(ends)
    at = min(int(np.searchsorted(pairs, pair)), len(pairs) - 1)
    if pairs[at] != pair or np.isnan(ms := float(arrays["consul-estimates"][at])):
        return section
    figure = KeyFigure(label="Consul's estimate", value=duration(ms), hint="from your dump")
    return section.model_copy(update={"figures": (*section.figures, figure)})
