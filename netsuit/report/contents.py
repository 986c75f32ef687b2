"""The analyses that a report can hold."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from threadpoolctl import threadpool_limits

from netsuit.report.context import Context, Result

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
