"""The analyses and what each needs. Workers, the command line and the library all run these."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

import numpy as np

from netsuit.network.arrays import Ints
from netsuit.network.consul import Node
from netsuit.network.errors import InputError
from netsuit.network.findings import Reading
from netsuit.network.network import Network
from netsuit.network.options import Options
from netsuit.report.contents import ANALYSES, CONSUL, Analysis
from netsuit.report.context import Context, Result
from netsuit.report.document import Section


def plan(wanted: Collection[str] | None = None, *, has_consul: bool = False) -> list[Analysis]:
    """The `wanted` analyses and those that they need, in running order."""
    possible = set(ANALYSES) if has_consul else set(ANALYSES) - {CONSUL}
    keys = possible if wanted is None else set(wanted)
    if CONSUL in keys - possible:
        raise InputError("The consul analysis needs a dump of Consul's coordinates.")
    if unknown := sorted(keys - set(ANALYSES)):
        raise InputError(
            f"There is no analysis called {unknown[0]!r}. Choose from {', '.join(ANALYSES)}."
        )
    for analysis in reversed(ANALYSES.values()):
        if analysis.key in keys:
            keys.update(analysis.needs)
    return [analysis for analysis in ANALYSES.values() if analysis.key in keys]


def run_all(
    reading: Reading,
    options: Options,
    analyses: list[Analysis],
    progress: Callable[[Analysis, float, str], None],
    consul: tuple[Node, ...] = (),
) -> Iterator[tuple[str, Section]]:
    """Run a `plan` in this process."""
    arrays: dict[str, np.ndarray] = {}
    for position, analysis in enumerate(analyses):
        context = Context(reading.network, options, arrays, partial(progress, analysis), consul)
        result = analysis.run(context)
        progress(analysis, 1, "Done")
        if any(analysis.key in later.needs for later in analyses[position + 1 :]):
            arrays |= result.arrays
        section = result.section
        del result  # Its arrays may be gigabytes.
        yield analysis.key, section


def compare(context: Context, earlier: Network, earlier_labels: Ints) -> Result:
    """What changed since an earlier measurement. Both need their clustering."""
    from netsuit.report.sections import comparison

    return comparison.run(context, earlier, earlier_labels)
