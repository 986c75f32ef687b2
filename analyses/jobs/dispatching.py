"""Sends queued jobs to the workers, a few for each user at a time, so that users take turns."""

from collections import defaultdict
from datetime import timedelta
from math import ceil

from django.conf import settings
from django.db.models import Expression, QuerySet
from django.db.models.functions import Coalesce, Now

from analyses import broker
from analyses.models import READ, Heartbeat, Job, State
from netsuit.report.registry import CHANGES, FIRST
from netsuit.site.queues import QUEUES


def leases_from_now(leases: float) -> Expression:
    """By the database's clock, on which all machines agree."""
    return Now() + timedelta(seconds=leases * settings.JOB_LEASE_SECONDS)


def recent_beats() -> QuerySet[Heartbeat]:
    return Heartbeat.objects.filter(seen__gt=leases_from_now(-1))


def dispatch() -> None:
    """Callers that race choose the same jobs, and one of them sends each."""
    for queue in QUEUES:
        active = Job.objects.filter(queue=queue, state__in=[State.QUEUED, State.RUNNING])
        by_user = defaultdict(list)
        for job in (
            active.only("key", "queue", "due", "network")
            .annotate(user=Coalesce("report__owner", "network__owner"))
            .order_by("report__created", "pk")
        ):
            by_user[job.user].append(job)
        capacity = QUEUES[queue].shared * max(1, recent_beats().filter(queue=queue).count())
        for jobs in by_user.values():
            for job in sorted(jobs, key=_precedence)[: ceil(capacity / len(by_user))]:
                if job.due is None:
                    send(job, active.filter(due=None))


def _precedence(job: Job) -> tuple[bool, ...]:
    """First those already sent, then what someone is likely to be watching."""
    return job.due is None, not job.network_id, job.key not in (READ, CHANGES), job.key not in FIRST


def send(job: Job, unsent: QuerySet[Job]) -> None:
    """Send `job` if it is still among the `unsent`. The sweep sends it again if nobody takes it."""
    own = {"pk": job.pk, "state": State.QUEUED}
    if unsent.filter(**own).update(due=leases_from_now(1)) and not broker.send(job.pk, job.queue):
        Job.objects.filter(**own).update(due=Now())
