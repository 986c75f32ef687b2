"""Runs one job in a worker, under a lease."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from django.conf import settings
from django.db import DatabaseError, close_old_connections, connection

import netsuit
from analyses import disk, files, networks
from analyses.jobs import attempts
from analyses.models import READ, Job, Report, Upload
from analyses.results import Results, Written, write_reading, write_result
from netsuit import pipeline
from netsuit.network.options import Options
from netsuit.network.read_options import ReadOptions
from netsuit.report.registry import ANALYSES
from netsuit.studies.context import Context, Progress

logger = logging.getLogger(__name__)

RENEW_SECONDS = 0.4

Write = Callable[[], Written]


def run(job_id: int, abandon: Callable[[], object]) -> None:
    """`abandon` is called from another thread. It ends the process, as kernels cannot stop."""
    job = attempts.claim(job_id)
    if job is None:
        return
    writing = threading.Lock()

    def abandon_unless_writing() -> None:
        """A job that is writing goes on, fails to publish, and removes its files."""
        if writing.acquire(blocking=False):
            abandon()
            writing.release()

    try:
        with _lease(job, abandon_unless_writing) as progress:
            attempts.discard_unpublished(job)  # What a killed attempt was writing.
            work = _read if job.key == READ else _compare if job.other_id else _analyse
            write = work(job, progress)
            writing.acquire()
            progress(0.98, "Saving")
            written = write()
    except netsuit.AmbiguousInputError as error:
        attempts.fail(job, str(error), {"option": error.option, "choices": error.choices})
    except DatabaseError:
        raise  # Not the job's fault. Its lease will run out, and it will run again.
    except Exception as error:
        attempts.fail(job, _reason(job, error))
    else:
        attempts.publish(job, written)
        # Fetched anew, as it may have been named, moved or deleted meanwhile.
        if job.key == READ and (report := Report.objects.filter(pk=job.report_id).first()):
            networks.joined(report)


def _reason(job: Job, error: Exception) -> str:
    if isinstance(error, netsuit.InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Leave out some hosts, or use a larger machine."
    if isinstance(error, OSError) and error.errno in disk.FULL_ERRORS:
        return disk.FULL
    logger.error("Job %s failed", job.pk, exc_info=error)
    return f"netsuit hit an unexpected {type(error).__name__}. The server's log has the details."


def _read(job: Job, progress: Progress) -> Write:
    from netsuit import readers
    from netsuit.preparing import prepare

    def source(upload: Upload) -> readers.Source:
        return readers.Source(upload.name, files.local_path(upload.path))

    progress(0.1, "Reading")
    report = job.report
    sources = [source(upload) for upload in report.dataset.uploads.filter(holds_rtts=True)]
    hosts = source(report.hosts_file) if report.hosts_file else None
    options = ReadOptions(**report.read_options)
    return partial(write_reading, job, prepare(readers.read(sources, options, hosts), options))


def _analyse(job: Job, progress: Progress) -> Write:
    results = Results(job.report)
    own_input = results.own_input(job.key)
    context = Context(
        results.network, Options(**job.report.options), results.arrays, progress, own_input
    )
    return partial(write_result, job, pipeline.run(ANALYSES[job.key], context))


def _compare(job: Job, progress: Progress) -> Write:
    progress(0.1, "Looking for events")
    reports, times = [job.other or job.report, job.report], None
    if job.key.startswith(networks.KEY_PREFIX):
        named = networks.NamedNetwork.of(job.report)
        if named.key != job.key:
            raise netsuit.InputError("The reports of this network changed in the meantime.")
        reports = [each.report for each in named.snapshots]
        times = [each.moment.timestamp() for each in named.snapshots]
    compared = [Results(report).network for report in reports]
    return partial(write_result, job, pipeline.compare(compared, times))


@contextmanager
def _lease(job: Job, abandon: Callable[[], object]) -> Iterator[Progress]:
    latest, finished = (0.0, "Starting"), threading.Event()
    limit = settings.JOB_TIME_LIMIT_SECONDS
    deadline = time.monotonic() + limit

    def progress(done: float, step: str) -> None:
        nonlocal latest
        latest = done, step

    def keep() -> None:
        while not finished.wait(RENEW_SECONDS):
            try:
                if time.monotonic() > deadline:
                    attempts.fail(job, f"It ran past the time limit of {limit:g} seconds.")
                if not attempts.renew(job, *latest):
                    abandon()
                    break
            except DatabaseError:
                close_old_connections()
        connection.close()

    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield progress
    finally:
        finished.set()
        keeper.join()
