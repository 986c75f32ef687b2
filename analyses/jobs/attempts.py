"""One worker's hold on a job. Every write is conditional on still having it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from analyses import disk, files
from analyses.jobs.dispatching import leases_from_now
from analyses.jobs.scheduling import changing_job, lock_network
from analyses.models import Job, State
from analyses.results import Written
from netsuit.report.registry import ANALYSES


def claim(job_id: int) -> Job | None:
    """Take a queued job. Of any number of messages for it, one succeeds."""
    disk.keep_reserve()
    with transaction.atomic():
        taken = Job.objects.filter(pk=job_id, state=State.QUEUED).update(
            state=State.RUNNING,
            attempt=F("attempt") + 1,
            tries=F("tries") + 1,
            due=leases_from_now(1),
        )
        return Job.objects.select_related("report", "network").get(pk=job_id) if taken else None


def held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, state=State.RUNNING)


class LostHoldError(Exception):
    """The job was deleted, or passed to another attempt."""


@contextmanager
def holding_network(job: Job) -> Iterator[None]:
    """A transaction in which an update may change its network."""
    with transaction.atomic():
        if not (job.network_id and lock_network(job.network_id) and held(job).exists()):
            raise LostHoldError
        yield


def renew(job: Job, progress: float, step: str) -> bool:
    return bool(held(job).update(due=leases_from_now(1), progress=progress, step=step))


def publish(job: Job, written: Written) -> None:
    _end(job, state=State.DONE, progress=1, netsuit_version=version("netsuit"), **asdict(written))


def fail(job: Job, error: str, question: dict[str, Any] | None = None) -> None:
    _end(job, state=State.FAILED, error=error, question=question or {}, size=0)


def end_as_outage(job: Job, reason: str) -> None:
    _end(job, state=State.OUTAGE, error=reason, size=0)


def _end(job: Job, **outcome: Any) -> None:
    # On a full disk, the database may need the room that a half result takes.
    if outcome["state"] != State.DONE:
        discard_unpublished(job)
    disk.keep_reserve()
    with changing_job(job, regrade=job.key in ANALYSES and ANALYSES[job.key].graded):
        held(job).update(due=None, step="", finished=Now(), **outcome)
    discard_unpublished(job)


def discard_unpublished(job: Job) -> None:
    """Delete what this attempt and earlier ones wrote, unless it is the published result."""
    current = Job.objects.filter(pk=job.pk).defer("preview").first()
    if current is None:
        home = job.report or job.network
        gone = home and not type(home).objects.filter(pk=home.pk).exists()
        files.delete_folder(home.folder if home and gone else job.attempts_folder)
        return
    for folder in files.within(job.attempts_folder):
        attempt = int(folder.rpartition("/")[2])
        if attempt <= job.attempt and not (current.done and attempt == current.attempt):
            files.delete_folder(folder)
