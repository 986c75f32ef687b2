"""The stored results of a report: how a job writes them, and how pages and later jobs read them.

Each attempt has its own folder, with `result.json` and one `.npy` file an array. Nothing is a
pickle. The row points at a folder only once all of it is written.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from django.db.models import Prefetch, QuerySet

from analyses import files, turns
from analyses.models import READ, Job, Report
from netsuit.network.errors import InputError
from netsuit.network.estimates import MODEL_PREFIX, Estimates, from_matrices, no_estimates, of_gaps
from netsuit.network.hosts import Hosts
from netsuit.network.inspection import Inspection, Reading
from netsuit.network.limits import MIB
from netsuit.network.links import LinkMatrix, Links
from netsuit.network.network import Network
from netsuit.network.options import Options
from netsuit.network.read_options import ReadOptions
from netsuit.network.samples import Samples
from netsuit.network.series import Series
from netsuit.pipeline import Result
from netsuit.report.answers.lookup import Lookup
from netsuit.report.answers.new_host import NewHost
from netsuit.report.document.naming import Naming
from netsuit.report.document.schema import PREVIEW_EVENTS, Events, Section
from netsuit.report.document.words import host
from netsuit.report.exports.changes import Changes
from netsuit.report.registry import ANALYSES, OF_LOCATIONS, OWN_INPUTS, merged
from netsuit.report.report import Report as WholeReport
from netsuit.report.report import input_summary
from netsuit.report.verdict.verdict import Verdict

if TYPE_CHECKING:
    from netsuit.predicting import NamedModel

NO_MODEL = (
    "This report has no model to add a host to. Wait for its Gaps analysis, or if that has "
    "finished, analyse the data again."
)
# Parsing and rewriting a stored section of this size is heavy work for a request.
HEAVY_BYTES = MIB
# How every release has described the layouts in which hosts may have no names.
UNLABELLED = re.compile(r"no labels|\barray\b")


class Dated(NamedTuple):
    """`moment` is when it was measured, if its input tells, and else when that was uploaded."""

    moment: datetime
    is_measured: bool
    report: Report


@dataclass(frozen=True)
class Written:
    """The fields that publish a job."""

    preview: str
    summary: dict[str, Any]
    arrays: list[str]
    size: int


def _write(job: Job, document: str, arrays: Mapping[str, np.ndarray]) -> int:
    sizes = [files.save_array(f"{job.folder}/{name}.npy", a) for name, a in arrays.items()]
    return sum(sizes) + files.save_text(f"{job.folder}/result.json", document)


def write_reading(job: Job, reading: Reading) -> Written:
    network, inspection = reading.network, reading.inspection
    arrays = network.links.arrays() | (network.series.arrays() if network.series else {})
    if network.samples:
        # A symmetric matrix is its own links, and is stored once.
        arrays |= {k: a for k, a in network.samples.arrays().items() if a is not arrays["rtt"]}
    hosts = network.hosts.to_columns() | {
        "silent": network.silent.to_columns(),
        "unbuilt": network.unbuilt,
    }
    size = _write(job, json.dumps(hosts), arrays)
    return Written(inspection.model_dump_json(), input_summary(inspection), list(arrays), size)


def write_result(job: Job, result: Result) -> Written:
    section = result.section
    size = _write(job, section.model_dump_json(), result.arrays)
    return Written(section.preview().model_dump_json(), section.summary, list(result.arrays), size)


def document(job: Job) -> bytes:
    return _document_path(job).read_bytes()


def _document_path(job: Job) -> Path:
    return files.local_path(f"{job.folder}/result.json")


class Arrays(Mapping[str, np.ndarray]):
    """The arrays of finished jobs by name, mapped from disk when asked for."""

    def __init__(self, jobs: list[Job]) -> None:
        self._paths = {name: f"{job.folder}/{name}.npy" for job in jobs for name in job.arrays}

    def __getitem__(self, name: str) -> np.ndarray:
        return files.load_array(self._paths[name])

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def for_listing(reports: QuerySet[Report]) -> list[Report]:
    """With all that states and summaries need, in two queries, and without the bulky previews."""
    jobs = Prefetch("jobs", Job.objects.defer("preview"))
    related = reports.select_related("dataset", "team", "network").defer("network__standing")
    # One that has no jobs was deleted between the two.
    return [report for report in related.prefetch_related(jobs) if report.jobs.all()]


def check_comparable(*unlabelled_rows: int) -> None:
    """As when the files are read together. Each is `Results.unlabelled_rows`."""
    if len(sizes := set(unlabelled_rows)) > 1:
        problem = (
            "One measurement names its hosts and the other does not"
            if 0 in sizes
            else "The matrices differ in size and have no host names"
        )
        raise InputError(f"{problem}, so their hosts cannot be matched. Label them.")


def naming_of(arrays: Mapping[str, np.ndarray]) -> Naming:
    """From the arrays of a comparison or an update."""
    return Naming.of(Hosts.from_columns({name: arrays[name].tolist() for name in arrays}))


class Compared:
    """The result of a job that rests on several reports, and so has host names of its own."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def loaded(self) -> Self:
        """With its files read, as they may go at any time."""
        _ = self.section, self.naming
        return self

    @cached_property
    def section(self) -> Section:
        return Section.model_validate_json(document(self._job))

    @property
    def preview(self) -> Section:
        return Section.model_validate_json(self._job.preview)

    @property
    def preview_with_hosts(self) -> Section:
        """The events of a stored preview have none."""
        blocks = tuple(
            whole.model_copy(update={"events": whole.events[:PREVIEW_EVENTS]})
            if isinstance(whole, Events)
            else cut
            for whole, cut in zip(self.section.blocks, self.section.preview().blocks, strict=True)
        )
        return self.section.model_copy(update={"blocks": blocks})

    @property
    def changes(self) -> Changes:
        return Changes.of(self.section, self.naming)

    @cached_property
    def naming(self) -> Naming:
        arrays = Arrays([self._job])
        if "names" not in arrays:  # Format 1 names only the hosts of the later report.
            assert self._job.report
            return Results(self._job.report).naming
        return naming_of(arrays)


class Results:
    """What the jobs of a report had published when this was made."""

    def __init__(self, report: Report, *, hide_names: bool = False) -> None:
        self.report = report
        self.hide_names = hide_names
        # Distances would give the hosts away, so with hidden names such analyses do not exist.
        hidden = OF_LOCATIONS if hide_names else ()
        self.jobs = {j.key: j for j in report.jobs.all() if not j.other_id and j.key not in hidden}
        self.finished = {key: job for key, job in self.jobs.items() if job.done}

    @property
    def is_read(self) -> bool:
        return READ in self.finished

    @property
    def is_draft(self) -> bool:
        """Until it has been read and started, a report has only its preview."""
        return self.report.snapshot_only or not (self.report.started and self.is_read)

    @property
    def unfinished(self) -> tuple[str, ...]:
        return tuple(key for key in ANALYSES if key in self.jobs and key not in self.finished)

    @property
    def summary(self) -> dict[str, Any]:
        """In the order of the analyses, as grades may be added after an older report's methods."""
        summaries = {k: self.finished[k].summary for k in (READ, *ANALYSES) if k in self.finished}
        return summaries.pop(READ, {}) | merged(summaries)

    @property
    def verdict(self) -> Verdict | None:
        return self.report.verdict and Verdict.model_validate(self.report.verdict)

    @property
    def arrays(self) -> Arrays:
        return Arrays(list(self.finished.values()))

    @cached_property
    def inspection(self) -> Inspection:
        return Inspection.model_validate_json(self.finished[READ].preview)

    @cached_property
    def _host_columns(self) -> dict[str, Any]:
        return json.loads(document(self.finished[READ]))

    @cached_property
    def _hosts(self) -> Hosts:
        return Hosts.from_columns(self._host_columns)

    @cached_property
    def _silent(self) -> Hosts:
        return Hosts.from_columns(self._host_columns.get("silent", {}))

    @property
    def _unbuilt(self) -> range:
        return range(len(self._hosts), len(self._hosts) + self._host_columns.get("unbuilt", 0))

    @property
    def unlabelled_rows(self) -> int:
        """Of a matrix whose hosts are known only by their position, or else 0."""
        names = self._hosts.names + self._silent.names
        if not (UNLABELLED.search(self.inspection.layout) and all(map(str.isdecimal, names))):
            return 0
        left_out = filter(str.isdecimal, self.report.read_options.get("exclude", ()))
        return max(map(int, (*names, *left_out)))

    @property
    def dated(self) -> Dated:
        measured = self.inspection.measured_at
        return Dated(measured or self.report.dataset.uploaded, bool(measured), self.report)

    @cached_property
    def naming(self) -> Naming:
        return Naming.of(self._hosts, self._silent, hidden=self.hide_names)

    @cached_property
    def hosts(self) -> Hosts:
        """The silent ones too. With hidden names, this visitor knows them by nothing else."""
        if self.hide_names:
            return Hosts.named(self.naming.everyone)
        return Hosts(self._hosts.rows + self._silent.rows)

    def absence(self, hosts: list[int]) -> str:
        """Why the present network lacks one of them, if it does."""
        series, silent = self.series, [number for number in hosts if number >= len(self._hosts)]
        for number in silent:
            if number in self._unbuilt:
                return f"{host(number)} is not built yet. Add a host estimates its RTTs."
            if series and (series.trace(series.joining(np.array([number]))).median_ms > 0).any():
                return f"{host(number)} was lost, so this report has only its history."
        return f"{host(silent[0])} has no RTT, so this report leaves it out." if silent else ""

    @property
    def network(self) -> Network:
        links = Links.from_arrays(len(self._hosts), arrays := self.arrays)
        samples = Samples.from_arrays(arrays)
        return Network(self._hosts, links, self.series, samples, self._silent, len(self._unbuilt))

    @property
    def series(self) -> Series | None:
        return Series.from_arrays(len(self._hosts) + len(self._silent), self.arrays)

    @property
    def has_model(self) -> bool:
        """Reports of format 1 have none."""
        return f"{MODEL_PREFIX}version" in self.arrays

    @cached_property
    def model(self) -> NamedModel:
        """This imports numba and SciPy, so only requests that need the model may ask for it."""
        turns.become_heavy()
        from netsuit.predicting import stored_model

        if not self.has_model:
            raise InputError(NO_MODEL)
        return stored_model(self._hosts, self.arrays, self.network.absent)

    @property
    def estimates(self) -> Estimates:
        """From stored matrices, or in a large sparse network, which has none, from the model."""
        if "estimates" in self.arrays:
            return from_matrices(self.arrays)
        return self.model.estimates if self.has_model and "first" in self.arrays else no_estimates

    @property
    def lookup(self) -> Lookup:
        network = self.network
        return Lookup(network.links, self.estimates, self.arrays, network.samples, network.series)

    def new_host(self, pings: Mapping[str, float]) -> NewHost:
        from netsuit.predicting import new_host

        return new_host(self.model, pings)

    def new_site(self, latitude: float, longitude: float) -> NewHost:
        from netsuit.predicting import new_site

        return new_site(self.model, latitude, longitude)

    @property
    def model_with_unbuilt(self) -> NamedModel:
        return self.model.with_locations(self._silent.among(range(len(self._unbuilt))))

    def layer(self, name: str) -> Links | Estimates:
        """A stored array, on the links that it belongs to."""
        if name not in self.arrays:
            return of_gaps(self.estimates, self.network.links)
        values = self.arrays[name]
        return LinkMatrix(values) if values.ndim == 2 else self.network.links.with_values(values)

    def own_input(self, key: str) -> Any:
        upload = self.report.own_inputs.filter(analysis=key).first()
        return upload and OWN_INPUTS[key].read_path(files.local_path(upload.path))

    def preview(self, key: str) -> Section:
        return self._visible(self.finished[key].preview)

    def section(self, key: str) -> Section:
        if _document_path(self.finished[key]).stat().st_size > HEAVY_BYTES:
            turns.become_heavy()
        return self._visible(document(self.finished[key]))

    def _visible(self, stored: str | bytes) -> Section:
        section = Section.model_validate_json(stored)
        return section.without_world_maps() if self.hide_names else section

    def whole(self, *, preview: bool = False, only: Iterable[str] = ANALYSES) -> WholeReport:
        load = self.preview if preview else self.section
        return WholeReport(
            self.inspection,
            ReadOptions(**self.report.read_options),
            Options(**self.report.options),
            self.naming,
            {key: load(key) for key in only if key in self.finished},
            self.verdict,
            self.unfinished,
            self.finished[READ].netsuit_version,
        )
