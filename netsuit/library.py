"""netsuit for notebooks and scripts."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from netsuit import pipeline, readers
from netsuit.events import Watch
from netsuit.events.state import kept_in
from netsuit.network import synthetic
from netsuit.network.arrays import Floats
from netsuit.network.errors import InputError, NoRttsError
from netsuit.network.inspection import Input, Reading
from netsuit.network.limits import MAX_HOSTS
from netsuit.network.options import Options
from netsuit.network.placement import LISTS, Question, selectors
from netsuit.network.plans import FIRST_PROBES, FURTHER_PROBES, Goal, PlanOptions
from netsuit.network.read_options import ReadOptions
from netsuit.network.selection import Selector
from netsuit.network.series import moment
from netsuit.preparing import history, prepare
from netsuit.readers.host_weights import read_entries
from netsuit.readers.times import dated_folder, time_in_name
from netsuit.report import registry
from netsuit.report.answers.placed import Placed
from netsuit.report.answers.side_by_side import SideBySide
from netsuit.report.document.naming import Naming
from netsuit.report.exports.changes import Changes
from netsuit.report.exports.plan import Probe
from netsuit.report.registry import GRADES, NO_SERIES, OWN_FILES, Analysis
from netsuit.report.report import Report
from netsuit.report.verdict.verdict import verdict
from netsuit.studies.context import Context
lazy from netsuit.evaluation.own_methods import OwnFit
lazy from netsuit.methods.named_model import NamedModel
lazy from netsuit.predicting import Prediction

PathLike = str | os.PathLike[str]
Progress = Callable[[Analysis, float, str], None]


def read(
    data: Any,
    *,
    hosts: PathLike | None = None,
    names: Sequence[str] | None = None,
    **options: Any,
) -> Reading:
    """Read and clean a file, a list of files, an array or a data frame.

    `hosts` is a file of names, groups and locations, and `names` names the rows of an array. Other
    keywords are the fields of `ReadOptions`. Raises `InputError` for input that cannot be used.
    """
    return _read(data, hosts, names, _validated(ReadOptions, options))


def _read(
    data: Any,
    hosts: PathLike | None,
    names: Sequence[str] | None,
    options: ReadOptions,
    *,
    mesh: bool = True,
) -> Reading:
    return prepare(_input(data, hosts, names, options, mesh=mesh), options, mesh=mesh)


def _paths(data: Any) -> Sequence[PathLike] | None:
    paths = [data] if isinstance(data, str | os.PathLike) else data
    are_paths = isinstance(paths, list | tuple) and all(
        isinstance(p, str | os.PathLike) for p in paths
    )
    return paths if are_paths else None


def _input(
    data: Any,
    hosts: PathLike | None,
    names: Sequence[str] | None,
    options: ReadOptions,
    **leeway: bool,
) -> Input:
    if (paths := _paths(data)) is not None:
        if names is not None:
            raise InputError("names= is for an array. To name the hosts of a file, use hosts=.")
        return readers.read(_sources(paths), options, _source(hosts) if hosts else None, **leeway)
    if hosts:
        raise InputError("hosts= is for files. To name the rows of an array, use names=.")
    return readers.read_array(data, names, options, **leeway)


def analyze(
    data: Any,
    *,
    only: str | Collection[str] | None = None,
    hosts: PathLike | None = None,
    names: Sequence[str] | None = None,
    methods: Mapping[str, OwnFit] | None = None,
    progress: Progress = lambda *_: None,
    **options: Any,
) -> Report:
    """Analyse anything that `read` takes, with all analyses or `only` some beside the grades.

    `methods` join the leaderboard under their names. Each takes a square array with NaN for the
    pairs that it may not see, and returns one of estimates.
    An analysis that takes a file of its own gets it by its name, as in `consul="dump.json"`. The
    other keywords are the fields of `ReadOptions` and `Options`.
    """
    wanted = [key.strip() for key in only.split(",")] if isinstance(only, str) else only
    paths = {key: path for key in OWN_FILES if (path := options.pop(key, None))}
    registry.plan(
        wanted, paths, series=True, located=True
    )  # A mistake shows before a long reading.
    own_inputs = {key: OWN_FILES[key].read_path(_source(path).path) for key, path in paths.items()}
    if methods:
        own_inputs["methods"] = methods
    if wanted is not None:
        wanted = [GRADES, *own_inputs, *wanted]
    cleaning, settings = _split(options)
    reading = _read(data, hosts, names, cleaning)
    return _report(reading, cleaning, settings, wanted, own_inputs, progress)


def place(
    data: Any,
    *,
    hosts: PathLike | None = None,
    names: Sequence[str] | None = None,
    progress: Progress = lambda *_: None,
    **options: Any,
) -> Placed:
    """Choose `sites=K` or `replicas=K` among the hosts of anything that `read` takes.

    The keywords are the fields of `Question`, `ReadOptions` and `Options`. A list of hosts may also
    be a file, or a mapping from names to weights. Text that names a host or a group is no file.
    """
    asked = {name: options.pop(name) for name in Question.model_fields if name in options}
    lists = {name: asked.pop(name) for name in LISTS if name in asked}
    key = _validated(Question, asked).key  # A mistake shows before a long reading.
    cleaning, settings = _split(options)
    reading = _read(data, hosts, names, cleaning)
    select = selectors(reading.network)
    asked |= {name: _listed(given, select[name]) for name, given in lists.items()}
    own_inputs: dict[str, Any] = {key: _validated(Question, asked)}
    return Placed(key, _report(reading, cleaning, settings, [key], own_inputs, progress))


def _listed(given: Any, select: Selector) -> Any:
    """With the entries of each file in place of its path."""
    given = [given] if isinstance(given, str | os.PathLike) else given
    if not isinstance(given, list | tuple):
        return () if given is None else given
    entries = []
    for entry in given:
        if isinstance(entry, os.PathLike) or (isinstance(entry, str) and _is_file(entry, select)):
            entries += read_entries(Path(entry).name, _source(entry).path.read_bytes(), select)
        else:
            entries.append(entry)
    return entries


def _is_file(entry: str, select: Selector) -> bool:
    # Unlike Path.is_file, this takes a list that is too long for the name of a file.
    return os.path.isfile(entry) and not select.named(entry)  # noqa: PTH113


def _report(
    reading: Reading,
    cleaning: ReadOptions,
    settings: Options,
    wanted: Collection[str] | None,
    own_inputs: dict[str, Any],
    progress: Progress,
) -> Report:
    series, located = bool(reading.network.series), bool(reading.inspection.located_hosts)
    analyses = registry.plan(wanted, own_inputs, series=series, located=located)
    sections = pipeline.run_all(reading.network, settings, analyses, own_inputs, progress)
    return Report(
        reading.inspection,
        cleaning,
        settings,
        Naming.of(reading.network.hosts, reading.network.silent),
        {key: each for key, each in sections.items() if wanted is None or key in wanted},
        verdict(sections),
    )


def splits(data: Any, *, hosts: PathLike | None = None, **options: Any) -> dict[str, Floats]:
    """What a method on the leaderboard may see in each draw, by the name of its file."""
    from netsuit.studies.methods import given_matrices

    cleaning, settings = _split(options)
    network = _read(data, hosts, None, cleaning).network
    return given_matrices(Context(network, settings, {}, lambda *_: None))


def side_by_side(reports: Mapping[str, Report]) -> SideBySide:
    """The grades, scree plots and errors of several reports together, by title."""
    return SideBySide.of(list(reports), list(reports.values()))


def changes(
    data: Any = None,
    *,
    state: PathLike | None = None,
    accept: str | Iterable[str] = (),
    hosts: PathLike | None = None,
    names: Sequence[str] | None = None,
    **options: Any,
) -> Changes:
    """The events of a series, in anything that `read` takes.

    With a `state` file, `data` holds the next snapshots, and the file remembers the earlier ones.
    `accept` has the ids of events that are to be the new normal.
    """
    cleaning = _validated(ReadOptions, options)
    if data is None and not (state and Path(state).exists()):
        raise InputError("Give measurements, or a state file that has seen some.")
    with kept_in(Path(state)) if state else nullcontext(Watch()) as watch:
        skipped = 0
        if data is not None:
            found = _input(data, hosts, names, cleaning, outage=watch.snapshots > 0)
            past = history(found, cleaning, after=watch.latest_time)
            if len(past.series) < 2 and not state:
                raise InputError(NO_SERIES)
            # Files with no date are the same night again if they have not been written since.
            written = [Path(path).stat().st_mtime for path in _paths(data) or ()]
            fingerprint = (found.facts["sha256"], max(written)) if written else None
            is_known = fingerprint and fingerprint == watch.fingerprint
            skipped = len(past.series) - (0 if is_known else watch.add(past))
            watch.fingerprint = fingerprint
        for event_id in [accept] if isinstance(accept, str) else accept:
            watch.accept(event_id)
    told = Changes.of(pipeline.watched(watch, drawn=False).section, Naming.of(watch.hosts))
    told.skipped = skipped
    told.latest_at = told.latest_at or moment(watch.fingerprint and watch.fingerprint[1])
    return told


def predict(
    data: Any = None,
    *,
    method: str = "netsuit",
    model: NamedModel | PathLike | None = None,
    ask: PathLike | Iterable[Sequence[str]] | None = None,
    hosts: PathLike | None = None,
    names: Sequence[str] | None = None,
    **options: Any,
) -> Prediction:
    """Estimate the pairs that were not measured, in anything that `read` takes.

    With a `model` nothing is fitted, and `data`, if any, holds the pings of new hosts. `ask` names
    the pairs to list: a file of sources and targets, or pairs of names. Those `hosts` that have a
    location and no RTT are estimated from their locations.
    """
    from netsuit import predicting

    cleaning, settings = _split(options)
    wanted = _source(ask) if isinstance(ask, str | os.PathLike) else ask
    if model is None:
        if data is None:
            raise InputError("Give measurements to fit, or a model.")
        return predicting.by_fitting(_read(data, hosts, names, cleaning), method, settings, wanted)
    if method != "netsuit":
        raise InputError("A model has its own method, so leave out one of the two.")
    model = load_model(model) if isinstance(model, str | os.PathLike) else model
    pings = None if data is None else _read(data, hosts, names, cleaning, mesh=False).network
    listed = readers.read_hosts(_source(hosts)) if hosts and data is None else None
    return predicting.by_placing(model, pings, wanted, listed)


def plan(
    data: Any = None,
    *,
    goal: Goal | None = None,
    probes: int | None = None,
    seed: int = 0,
    hosts: PathLike | None = None,
    names: Sequence[str] | None = None,
    **options: Any,
) -> list[Probe]:
    """Which host should probe which, with at most `probes` for each source.

    For a bare list of hosts, as a file or as `names`, that is a balanced random design. For
    measurements it is the unmeasured pairs that best serve the `goal`, by default "accuracy".
    """
    from netsuit import predicting
    from netsuit.methods.planning import balanced

    asked = _validated(PlanOptions, {"goal": goal, "probes": probes, "seed": seed})
    cleaning = _validated(ReadOptions, options)
    try:
        network = None if data is None else _read(data, hosts, names, cleaning).network
    except NoRttsError:
        if len(paths := _paths(data) or ()) != 1 or hosts:
            raise
        network, hosts = None, paths[0]
    if network:
        names = network.names
        found = predicting.plan(network, goal or "accuracy", asked.probes or FURTHER_PROBES, seed)
    elif goal == "nearest":
        raise InputError("That goal needs measurements. Plan and make the first ones without it.")
    else:
        names = [*dict.fromkeys(readers.read_hosts(_source(hosts)).names if hosts else names or ())]
        if not 2 <= len(names) <= MAX_HOSTS:
            raise InputError(f"Give measurements, or a list of 2 to {MAX_HOSTS:,} hosts.")
        found = balanced(len(names), asked.probes or FIRST_PROBES, np.random.default_rng(seed))
    return [Probe(names[one], names[other]) for one, other in np.transpose(found).tolist()]


def load_model(path: PathLike) -> NamedModel:
    """A model that was saved by `predict(...).model.save(path)`, or by the dashboard."""
    return NamedModel.load(_source(path).path)


def to_html(report: Report, title: str = "RTT report") -> str:
    """The report as one page with working charts, which needs no server."""
    from netsuit.report.pages import offline

    return offline.to_html(report, title)


def generate(**recipe: Any) -> synthetic.Generated:
    """Host names and RTTs in ms of a synthetic network. The keywords are the fields of `Recipe`."""
    return synthetic.generate(_validated(synthetic.Recipe, recipe))


def _split(options: dict[str, Any]) -> tuple[ReadOptions, Options]:
    cleaning = {key: value for key, value in options.items() if key in ReadOptions.model_fields}
    rest = {key: value for key, value in options.items() if key not in cleaning}
    return _validated(ReadOptions, cleaning), _validated(Options, rest)


def _sources(paths: Sequence[PathLike]) -> list[readers.Source]:
    """Files from several folders keep those in their names, as a folder may be a snapshot."""
    folders = [Path(path).parent.resolve() for path in paths]
    top = os.path.commonpath(folders) if paths else ""
    # One night alone keeps the date that it has in a series.
    has_dates = any(time_in_name(Path(path).name) for path in paths)
    night = Path() if has_dates else dated_folder(Path(top))
    return [
        readers.Source(str(night / folder.relative_to(top) / source.name), source.path)
        for folder, source in zip(folders, map(_source, paths), strict=True)
    ]


def _source(path: PathLike) -> readers.Source:
    if not Path(path).is_file():
        raise InputError(f"There is no regular file at {os.fspath(path)}.")
    return readers.Source(Path(path).name, Path(path))


def _validated[Model: BaseModel](model: type[Model], values: dict[str, Any]) -> Model:
    try:
        return model(**values)
    except ValidationError as invalid:
        problems = (": ".join([*map(str, p["loc"][:1]), f"{p['msg']}."]) for p in invalid.errors())
        raise InputError(" ".join(problems)) from None
