"""Which jobs run, and when. Every change holds the lock on its report."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet, Sum

from analyses.jobs.dispatching import dispatch
from analyses.models import READ, Job, Report, State
from analyses.models.jobs import UNFINISHED
from netsuit.network.series import Series
from netsuit.report.document.schema import Section
from netsuit.report.registry import ANALYSES, FIRST, OVER_TIME
from netsuit.report.verdict.verdict import verdict

SMALL_HOSTS = 1000
SMALL_UPLOAD_BYTES = 10 * 2**20


@contextmanager
def changing(report_id: UUID, *, regrade: bool = False) -> Iterator[QuerySet[Job]]:
    """Lock a report to change its jobs, then queue whichever have become ready.

    Its verdict is reached once, and again only on a `regrade`.
    """
    with transaction.atomic():
        report = Report.objects.select_for_update().filter(pk=report_id).first()
        jobs = Job.objects.filter(report=report).defer("preview")
        yield jobs
        by_key = {job.key: job for job in jobs.all()}
        if report and report.started and _is_series(by_key.get(READ)):
            by_key |= {k: jobs.create(report=report, key=k) for k in OVER_TIME if k not in by_key}
        # An older report may lack an analysis that today's version of another needs.
        while missing := _missing(by_key):
            by_key |= {key: Job.objects.create(report_id=report_id, key=key) for key in missing}
        if report and (
            regrade or Report.objects.filter(pk=report_id, verdict__isnull=True).exists()
        ):
            _store_verdict(report, by_key)
        for job in by_key.values():
            if job.state == State.WAITING and _is_ready(job.key, by_key):
                job.state, job.queue = State.QUEUED, _queue(job, by_key)
                jobs.filter(pk=job.pk).update(state=job.state, queue=job.queue, due=None)
        transaction.on_commit(dispatch, robust=True)


def _is_series(reading: Job | None) -> bool:
    return bool(reading and reading.done and Series.is_among(reading.arrays))


def needs(key: str) -> tuple[str, ...]:
    if key in ANALYSES:
        return READ, *ANALYSES[key].needs
    return () if key == READ else (READ,)


def _missing(jobs: Mapping[str, Job]) -> set[str]:
    return {needed for job in jobs.values() if not job.done for needed in needs(job.key)} - {*jobs}


def blocker(key: str, jobs: Mapping[str, Job]) -> Job | None:
    """The failed or cancelled job that this one waits for, if any."""
    for needed in (jobs[needed] for needed in needs(key) if needed in jobs):
        if stopped := needed if needed.stopped else blocker(needed.key, jobs):
            return stopped
    return None


def _is_ready(key: str, jobs: Mapping[str, Job]) -> bool:
    if not all(jobs[needed].done for needed in needs(key)):
        return False
    return key == READ or key in FIRST or not _any_to_come(FIRST, jobs)


def _any_to_come(keys: Iterable[str], jobs: Mapping[str, Job]) -> bool:
    present = (jobs[key] for key in keys if key in jobs)
    return any(job.state in UNFINISHED and not blocker(job.key, jobs) for job in present)


def _store_verdict(report: Report, jobs: Mapping[str, Job]) -> None:
    """Not before all that could overturn it has run."""
    if _any_to_come((key for key, each in ANALYSES.items() if each.group == "verdict"), jobs):
        return
    graded = (jobs[key] for key, each in ANALYSES.items() if each.graded and key in jobs)
    if reached := verdict(
        {j.key: Section.model_validate_json(j.preview) for j in graded if j.done}
    ):
        Report.objects.filter(pk=report.pk).update(verdict=reached.model_dump(mode="json"))


def _queue(job: Job, jobs: Mapping[str, Job]) -> str:
    if job.key == READ:
        uploaded = job.report.dataset.uploads.aggregate(bytes=Sum("size", default=0))["bytes"]
        return "small" if uploaded <= SMALL_UPLOAD_BYTES else "large"
    return "small" if jobs[READ].summary["hosts"] <= SMALL_HOSTS else "large"


def restart(jobs: QuerySet[Job]) -> None:
    """Call within `changing`. A worker that still runs one of them loses its lease."""
    jobs.update(state=State.WAITING, tries=0, progress=0, step="", error="", question={})


def cancel(report: Report) -> None:
    """Stop whatever has not finished. Finished sections stay."""
    with changing(report.pk) as jobs:
        jobs.filter(state__in=UNFINISHED).update(state=State.CANCELLED, due=None)
