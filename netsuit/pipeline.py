"""Runs analyses. Workers, the command line and the library all come through here."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from importlib import import_module
from threading import Lock
from typing import Any

import numpy as np

from netsuit.events import Watch
from netsuit.network.history import History
from netsuit.network.hosts import Hosts
from netsuit.network.network import Network
from netsuit.network.options import Options
from netsuit.report.charts.timeline import Calendar
from netsuit.report.document.schema import Section
from netsuit.report.registry import ANALYSES, Analysis
from netsuit.studies.context import Arrays, Context
lazy from netsuit.numerics.blas import one_blas_thread
lazy from netsuit.numerics.parallel import in_parallel

# Above this, one analysis at a time keeps the cores busy, and two would double the memory.
SIDE_BY_SIDE_HOSTS = 4000


@dataclass(frozen=True, eq=False)
class Result:
    """`arrays` serve later analyses, zooms and lookups."""

    section: Section
    arrays: Arrays = field(default_factory=dict)


def _given_by(analyses: Iterable[Analysis], names: Iterable[str]) -> list[str]:
    patterns = [pattern for analysis in analyses for pattern in analysis.gives]
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def _steps(analysis: Analysis) -> tuple[Callable[[Context], Any], Callable[[Any], Section]]:
    """Imported on demand, which keeps SciPy and numba out of the web process."""
    return (
        import_module(f"netsuit.studies.{analysis.module}").compute,
        import_module(f"netsuit.report.sections.{analysis.module}").present,
    )


def run(analysis: Analysis, context: Context) -> Result:
    """The study sees only the arrays that it declared, and may give no others."""
    compute, present = _steps(analysis)
    givers = (ANALYSES[key] for key in analysis.needs + analysis.reuses)
    visible = _given_by(givers, context.arrays)
    with one_blas_thread():
        study = compute(replace(context, arrays={name: context.arrays[name] for name in visible}))
        arrays = study.arrays if analysis.gives else {}
        if undeclared := arrays.keys() - _given_by([analysis], arrays):
            raise ValueError(f"{analysis.key} does not declare {', '.join(undeclared)}")
        return Result(present(study), arrays)


def run_all(
    network: Network,
    options: Options,
    analyses: list[Analysis],
    own_inputs: Mapping[str, Any],
    progress: Callable[[Analysis, float, str], None],
) -> dict[str, Section]:
    """Run a plan in this process. Side by side, the analyses fill each other's serial stretches."""
    given: dict[str, Future[dict[str, np.ndarray]]] = {each.key: Future() for each in analyses}
    unfinished, lock = list(analyses), Lock()

    def report(analysis: Analysis, done: float, step: str) -> None:
        with lock:
            progress(analysis, done, step)

    def work(analysis: Analysis) -> Section:
        try:
            arrays = ChainMap(*(given[key].result() for key in analysis.needs))
            own = partial(report, analysis), own_inputs.get(analysis.key)
            result = run(analysis, Context(network, options, arrays, *own, is_stored=False))
        except BaseException as error:
            given[analysis.key].set_exception(error)
            raise
        with lock:
            given[analysis.key].set_result(dict(result.arrays))
            unfinished.remove(analysis)
            for key in {analysis.key, *analysis.needs}.difference(*(a.needs for a in unfinished)):
                given[key].result().clear()  # Its arrays may be gigabytes.
        report(analysis, 1, "Done")
        return result.section

    for analysis in analyses:  # Two threads that import one library can each find it half made.
        _steps(analysis)
    each = in_parallel if len(network) <= SIDE_BY_SIDE_HOSTS else map
    with one_blas_thread():
        return dict(zip(given, each(work, analyses), strict=True))


def watched(watch: Watch, *, drawn: bool = True) -> Result:
    """The changes that a watch has seen. Its hosts' names and groups are the arrays."""
    from netsuit.report.sections.changes import present
    from netsuit.studies.changes import of_watch

    return _with_names(present(of_watch(watch, watch.hosts), drawn=drawn), watch.hosts)


def compare(networks: Sequence[Network]) -> Result:
    """The same for a network before and after. A series counts as it is at its end."""
    from netsuit.report.sections.changes import present
    from netsuit.studies.changes import of_history

    alone = (replace(each, series=None, samples=None) if each.series else each for each in networks)
    both = History.joined([each.history for each in alone])
    return _with_names(present(of_history(both), Calendar.before_and_after()), both.hosts)


def _with_names(section: Section, hosts: Hosts) -> Result:
    return Result(
        section, {"names": np.array(hosts.names, str), "groups": np.array(hosts.groups, str)}
    )
