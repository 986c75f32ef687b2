"""Runs analyses. Workers, the command line and the library all come through here."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from importlib import import_module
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


@dataclass(frozen=True, eq=False)
class Result:
    """`arrays` serve later analyses, zooms and lookups."""

    section: Section
    arrays: Arrays = field(default_factory=dict)


def _given_by(analyses: Iterable[Analysis], names: Iterable[str]) -> list[str]:
    patterns = [pattern for analysis in analyses for pattern in analysis.gives]
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def run(analysis: Analysis, context: Context) -> Result:
    """The study sees only the arrays that it declared, and may give no others."""
    # Imported on demand, which keeps SciPy and numba out of the web process.
    from netsuit.numerics.blas import one_blas_thread

    compute = import_module(f"netsuit.studies.{analysis.module}").compute
    present = import_module(f"netsuit.report.sections.{analysis.module}").present
    visible = _given_by((ANALYSES[key] for key in analysis.needs + analysis.reuses), context.arrays)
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
) -> Iterator[tuple[str, Section]]:
    """Run a plan in this process."""
    arrays: dict[str, np.ndarray] = {}
    for position, analysis in enumerate(analyses, 1):
        own_input = own_inputs.get(analysis.key)
        report = partial(progress, analysis)
        result = run(
            analysis, Context(network, options, arrays, report, own_input, is_stored=False)
        )
        progress(analysis, 1, "Done")
        arrays, section = {**arrays, **result.arrays}, result.section
        del result  # Its arrays may be gigabytes.
        needed = (ANALYSES[key] for later in analyses[position:] for key in later.needs)
        arrays = {name: arrays[name] for name in _given_by(needed, arrays)}
        yield analysis.key, section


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
