"""What an open page polls while jobs run."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from analyses.access import Grant, Level, needs
from analyses.jobs.sweeping import served_queues
from analyses.models import Job
from analyses.progress import JobStatus


def lacks_worker(jobs: Iterable[Job]) -> bool:
    queues = {job.queue for job in jobs if job.active}
    return bool(queues and queues - served_queues())


def status_context(grant: Grant) -> dict[str, Any]:
    """`stamp` changes whenever the page should be drawn again; mere progress does not change it."""
    results = grant.results
    jobs = results.jobs
    statuses = {key: JobStatus.of(key, jobs, hide_names=results.hide_names) for key in jobs}
    no_worker = lacks_worker(jobs.values())
    states = ("pending" if status.pending else status.state for status in statuses.values())
    return {
        "grant": grant,
        "statuses": statuses,
        "active": any(job.active for job in jobs.values()),
        "no_worker": no_worker,
        "stamp": "-".join([*states, str(no_worker)]),
    }


@needs(Level.LINK)
@require_safe
def status(request: HttpRequest, grant: Grant) -> JsonResponse:
    context = status_context(grant)
    jobs = [asdict(each) for each in context["statuses"].values()]
    return JsonResponse({"stamp": context["stamp"], "active": context["active"], "jobs": jobs})
