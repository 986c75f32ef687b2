"""The analyses and what each needs. Workers, the command line and the library all run these."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from netsuit.consul import Node
from netsuit.errors import InputError
from netsuit.findings import Reading
from netsuit.matrix import Ints, RttMatrix
from netsuit.options import Options
from netsuit.report.context import Context, Result
from netsuit.report.document import Section

GAPS, CONSUL = "gaps", "consul"


@dataclass(frozen=True)
class Analysis:
    """`needs` are the analyses whose arrays it reads. Other groups wait for the core."""

    key: str
    group: Literal["core", "answer", "study"]
    title: str
    question: str
    needs: tuple[str, ...] = ()

    def load(self) -> Callable[[Context], Result]:
        """Imported on demand, which keeps SciPy and numba out of the web process."""
        return import_module(f"netsuit.report.sections.{self.key.replace('-', '_')}").run

    def run(self, context: Context) -> Result:
        run = self.load()
        # BLAS threads spin while they wait, and crawl as soon as anything else wants a core.
        with threadpool_limits(1):
            return run(context)


_ALL = (
    Analysis("suitability", "core", "Suitability", "Can any coordinates fit this network?"),
    Analysis("clustering", "core", "Clustering", "Which hosts lie together?"),
    Analysis("embedding", "core", "Embedding", "How wrong are coordinates?", ("clustering",)),
    Analysis("lat", "core", "LAT", "Does a term for each host help?", ("clustering", "embedding")),
    Analysis("methods", "answer", "Methods", "Which should I use?"),
    Analysis("hurting", "answer", "Bad routes", "What is hurting?", ("suitability", "embedding")),
    Analysis(GAPS, "answer", "Gaps", "What was not measured, and what next?", ("clustering",)),
    Analysis(CONSUL, "answer", "Consul", "Are my coordinates right?", ("embedding",)),
    Analysis("tiv-free", "study", "TIV-free sets", "Are violations the cause?", ("suitability",)),
    Analysis("dimensions", "study", "Dimensions", "How many are enough?", ("clustering",)),
    Analysis("landmarks", "study", "Landmarks", "How many, and which?", ("clustering",)),
)
ANALYSES = {analysis.key: analysis for analysis in _ALL}
CORE = tuple(analysis.key for analysis in _ALL if analysis.group == "core")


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
        context = Context(reading.matrix, options, arrays, partial(progress, analysis), consul)
        result = analysis.run(context)
        progress(analysis, 1, "Done")
        if any(analysis.key in later.needs for later in analyses[position + 1 :]):
            arrays |= result.arrays
        section = result.section
        del result  # Its arrays may be gigabytes.
        yield analysis.key, section


def compare(context: Context, earlier: RttMatrix, earlier_labels: Ints) -> Result:
    """What changed since an earlier measurement. Both need their clustering."""
    from netsuit.report.sections import comparison

    return comparison.run(context, earlier, earlier_labels)
