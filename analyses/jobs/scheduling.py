"""Which jobs run, and when. Every change holds the lock on its report, or on its network.

Whoever needs both takes the network's first.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Sum

from analyses.jobs.dispatching import dispatch
from analyses.models import READ, Job, NamedNetwork, Report, State, Upload
from analyses.models.jobs import STOPPED, UNFINISHED
from netsuit.network.series import Series
from netsuit.report.document.schema import Section
from netsuit.report.registry import ANALYSES, FIRST, OF_LOCATIONS, OVER_TIME, PLACEMENTS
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
        jobs = Job.objects.filter(report=report, network=None).defer("preview")
        yield jobs
        by_key = {job.key: job for job in jobs.all()}
        if report and report.started and not report.snapshot_only:
            further = (key for key in _allowed_by(by_key.get(READ)) if key not in by_key)
            by_key |= {key: jobs.create(report=report, key=key) for key in further}
        # An older report may lack an analysis that today's version of another needs.
        while missing := _missing(by_key):
            by_key |= {key: Job.objects.create(report_id=report_id, key=key) for key in missing}
        if report and (
            regrade or Report.objects.filter(pk=report_id, verdict__isnull=True).exists()
        ):
            _store_verdict(report, by_key)
        size = sum(job.size for job in by_key.values() if not job.other_id)
        Report.objects.filter(pk=report_id).exclude(size=size).update(size=size)
        for job in by_key.values():
            if job.state == State.WAITING and _is_ready(job.key, by_key):
                job.state, job.queue = State.QUEUED, _queue(job, by_key)
                jobs.filter(pk=job.pk).update(state=job.state, queue=job.queue, due=None)
        transaction.on_commit(dispatch, robust=True)


def lock_network(network_id: UUID) -> NamedNetwork | None:
    """Call in a transaction. It is None if it has been deleted."""
    return NamedNetwork.objects.select_for_update(no_key=True).filter(pk=network_id).first()


@contextmanager
def changing_network(network_id: UUID) -> Iterator[QuerySet[Job]]:
    """Lock a network to change its updates. They run one at a time, and the latest result stays."""
    with transaction.atomic():
        network = lock_network(network_id)
        jobs = Job.objects.filter(network=network, network__isnull=False).defer("preview")
        yield jobs
        updates = list(jobs.all())
        if result := next((job for job in reversed(updates) if job.done), None):
            jobs.filter(pk__lt=result.pk).delete()
        elif all(job.stopped for job in updates):
            NamedNetwork.objects.filter(pk=network_id).update(standing=None)
        waiting = [job.pk for job in updates if job.state == State.WAITING]
        if network and waiting and not any(job.active for job in updates):
            queue = _queue_of_update(network)
            jobs.filter(pk=waiting[0]).update(state=State.QUEUED, queue=queue, due=None)
        transaction.on_commit(dispatch, robust=True)


def changing_job(job: Job, *, regrade: bool = False) -> AbstractContextManager[QuerySet[Job]]:
    if job.network_id:
        return changing_network(job.network_id)
    assert job.report_id
    return changing(job.report_id, regrade=regrade)


def ask_for_update(network_id: UUID) -> None:
    """One that has yet to begin will do, so no quota is needed."""
    with changing_network(network_id) as jobs:
        jobs.filter(state__in=STOPPED).delete()
        is_due = jobs.filter(state__in=[State.WAITING, State.QUEUED]).exists()
        if not is_due and lock_network(network_id):
            Job.objects.create(network_id=network_id, key=f"update-{uuid4().hex}")


def awaiting_update(reports: QuerySet[Report]) -> QuerySet[Report]:
    """Those whose snapshots their network has yet to take."""
    is_read = Job.objects.filter(
        report=OuterRef("pk"), key=READ, state__in=[State.DONE, State.OUTAGE]
    )
    return reports.filter(
        Exists(is_read), network__isnull=False, started=True, moment=None, left_out=""
    )


def offer_snapshots(report_id: UUID) -> None:
    """Call when a report has been read, started or given a network, with no lock on it."""
    awaited = awaiting_update(Report.objects.filter(pk=report_id))
    if network_id := awaited.values_list("network", flat=True).first():
        ask_for_update(network_id)


def _queue_of_update(network: NamedNetwork) -> str:
    readings = Job.objects.filter(report__in=awaiting_update(network.reports.all()), key=READ)
    latest = network.snapshots.last()
    is_large = readings.filter(queue="large").exists() or (latest and latest.hosts > SMALL_HOSTS)
    return "large" if is_large else "small"


def _allowed_by(reading: Job | None) -> Iterator[str]:
    """The analyses of which only the reading shows that they apply."""
    if reading and reading.done:
        yield from OVER_TIME if Series.is_among(reading.arrays) else ()
        yield from OF_LOCATIONS if reading.summary.get("located_hosts") else ()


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
        uploads = Upload.objects.filter(dataset__reports=job.report_id)
        uploaded = uploads.aggregate(bytes=Sum("size", default=0))["bytes"]
        return "small" if uploaded <= SMALL_UPLOAD_BYTES else "large"
    asked = job.report.own_inputs if job.key in PLACEMENTS and job.report else None
    if asked and asked.filter(analysis=job.key, slow=True).exists():
        return "large"
    return "small" if jobs[READ].summary["hosts"] <= SMALL_HOSTS else "large"


def restart(jobs: QuerySet[Job]) -> None:
    """Call within `changing`. A worker that still runs one of them loses its lease."""
    jobs.update(state=State.WAITING, tries=0, progress=0, step="", error="", question={})


def cancel(report: Report) -> None:
    """Stop whatever has not finished. Finished sections stay."""
    with changing(report.pk) as jobs:
        jobs.filter(state__in=UNFINISHED).update(state=State.CANCELLED, due=None)
