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
from analyses import disk, reports
from analyses.jobs import attempts, reading
from analyses.jobs.scheduling import offer_snapshots
from analyses.models import READ, Job
from analyses.question_form import in_form_words
from analyses.results import Results, Written, write_reading, write_result
from netsuit import pipeline
from netsuit.network.errors import MistakesError
from netsuit.network.options import Options
from netsuit.report.registry import ANALYSES, PLACEMENTS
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
            write = _work(job, progress)
            writing.acquire()
            progress(0.98, "Saving")
            written = write()
    except netsuit.AmbiguousInputError as error:
        attempts.fail(job, str(error), {"option": error.option, "choices": error.choices})
    except reading.OutageError as error:
        attempts.end_as_outage(job, str(error))
    except DatabaseError:
        raise  # Not the job's fault. Its lease will run out, and it will run again.
    except Exception as error:
        _give_up(job, error)
    else:
        attempts.publish(job, written)
    if job.key == READ and job.report_id:
        offer_snapshots(job.report_id)


def _give_up(job: Job, error: Exception) -> None:
    if isinstance(error, MistakesError) and job.key in PLACEMENTS:
        reports.drop_question(job, in_form_words(error))
    else:
        # Deleting a job may delete files under it, which is no fault to log.
        attempts.fail(job, _reason(job, error) if attempts.held(job).exists() else "")


def _reason(job: Job, error: Exception) -> str:
    if isinstance(error, netsuit.InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Leave out some hosts, or use a larger machine."
    if isinstance(error, OSError) and error.errno in disk.FULL_ERRORS:
        return disk.FULL
    logger.error("Job %s failed", job.pk, exc_info=error)
    return f"netsuit hit an unexpected {type(error).__name__}. The server's log has the details."


def _work(job: Job, progress: Progress) -> Write:
    if job.network_id:
        from analyses.jobs.updating import update

        # It writes from start to end, and stops by itself when its hold is lost.
        return partial(update, job, progress)
    assert job.report
    if job.key == READ:
        progress(0.1, "Reading")
        return partial(write_reading, job, reading.read(job.report))
    if job.other:
        progress(0.1, "Looking for events")
        compared = [Results(report).network for report in (job.other, job.report)]
        return partial(write_result, job, pipeline.compare(compared))
    results = Results(job.report)
    own_input = results.own_input(job.key)
    context = Context(
        results.network, Options(**job.report.options), results.arrays, progress, own_input
    )
    return partial(write_result, job, pipeline.run(ANALYSES[job.key], context))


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
