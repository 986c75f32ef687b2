"""The analyses and what each needs. Workers, the command line and the library all run these."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from netsuit.errors import InputError
from netsuit.findings import Reading
from netsuit.options import Options
from netsuit.report.context import Context, Result
from netsuit.report.document import Section


@dataclass(frozen=True)
class Analysis:
    """`needs` are the analyses whose arrays it reads. A study waits for all core analyses."""

    key: str
    title: str
    question: str
    needs: tuple[str, ...] = ()
    study: bool = False

    def load(self) -> Callable[[Context], Result]:
        """Imported on demand, which keeps SciPy and numba out of the web process."""
        return import_module(f"netsuit.report.sections.{self.key.replace('-', '_')}").run

    def run(self, context: Context) -> Result:
        run = self.load()
        # The kernels already fill the cores; BLAS threads on top of them are many times slower.
        with threadpool_limits(1):
            return run(context)


ANALYSES = {
    analysis.key: analysis
    for analysis in (
        Analysis("suitability", "Suitability", "Can any coordinates fit this network?"),
        Analysis("clustering", "Clustering", "Which hosts lie together?"),
        Analysis(
            "embedding", "Embedding", "How wrong are coordinates, and where?", ("clustering",)
        ),
        Analysis(
            "lat", "LAT", "Does a correction for each host help?", ("clustering", "embedding")
        ),
        Analysis(
            "tiv-free", "TIV-free sets", "Are violations the cause?", ("suitability",), study=True
        ),
        Analysis("dimensions", "Dimensions", "How many are enough?", ("clustering",), study=True),
        Analysis("landmarks", "Landmarks", "How many, and which?", ("clustering",), study=True),
    )
}


def plan(wanted: Collection[str] | None = None) -> list[Analysis]:
    """The `wanted` analyses and those that they need, in running order."""
    keys = set(ANALYSES if wanted is None else wanted)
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
) -> Iterator[tuple[str, Section]]:
    """Run a `plan` in this process."""
    arrays: dict[str, np.ndarray] = {}
    for position, analysis in enumerate(analyses):
        context = Context(reading.matrix, options, arrays, partial(progress, analysis))
        result = analysis.run(context)
        progress(analysis, 1, "Done")
        if any(analysis.key in later.needs for later in analyses[position + 1 :]):
            arrays |= result.arrays
        yield analysis.key, result.section
