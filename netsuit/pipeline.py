"""Runs analyses. Workers, the command line and the library all come through here."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from netsuit.network.network import Network, in_sequence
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
    visible = _given_by((ANALYSES[key] for key in analysis.needs), context.arrays)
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


def events(network: Network) -> Section:
    """The changes of a series, without their charts."""
    from netsuit.report.sections.changes import present
    from netsuit.studies.changes import find

    return present(find(network))


def compare(networks: Sequence[Network], times: Sequence[float] | None = None) -> Result:
    """The changes from each network to the next. Without `times`, there are a before and an after.

    The section refers to the hosts of all of them, whose names and groups are its arrays.
    """
    from netsuit.report.sections.changes import present
    from netsuit.studies.changes import find, with_charts

    merged = in_sequence(networks, times or [np.nan] * len(networks))
    section = present(with_charts(find(merged)), None if times else Calendar.before_and_after())
    return Result(section, {"names": np.array(merged.names), "groups": np.array(merged.groups)})
