"""Recovers jobs from dead workers and lost messages. It runs in each worker."""

import logging
import time
from collections.abc import Callable
from itertools import count
from socket import gethostname

from django.conf import settings
from django.db import close_old_connections
from django.db.models.functions import Now

from analyses import broker, disk, files
from analyses.jobs import attempts
from analyses.jobs.dispatching import dispatch, leases_from_now, recent_beats, send
from analyses.jobs.scheduling import ask_for_update, awaiting_update, changing_job
from analyses.models import Heartbeat, Job, Report, State

logger = logging.getLogger(__name__)

SWEEPS_A_LEASE = 6
SWEEPS_A_TIDY = 200


def sweep() -> None:
    overdue = Job.objects.filter(due__lt=Now()).defer("preview")
    for job in overdue.filter(state=State.RUNNING).select_related("report", "network"):
        with changing_job(job):
            lost = attempts.held(job).filter(due__lt=Now())
            if job.tries < settings.JOB_MAX_TRIES:
                lost.update(state=State.WAITING, progress=0, step="")
            elif lost.exists():
                attempts.fail(
                    job,
                    f"Its worker died {job.tries} times. The usual cause is running out of memory.",
                )
    for job in overdue.filter(state=State.QUEUED):
        send(job, overdue)
    dispatch()


def resume_networks() -> None:
    """A process may die between finishing a reading and asking for the update of its network."""
    busy_or_failed = Job.objects.filter(network__isnull=False).exclude(state=State.DONE)
    unheard = awaiting_update(Report.objects.exclude(network__in=busy_or_failed.values("network")))
    for network_id in set(unheard.values_list("network", flat=True)):
        ask_for_update(network_id)


def beat(queue: str) -> None:
    Heartbeat.objects.update_or_create(machine=gethostname(), queue=queue, defaults={"seen": Now()})


def served_queues(machine: str = "") -> set[str]:
    return {beat.queue for beat in recent_beats() if machine in ("", beat.machine)}


def sweep_for_ever(queue: str, is_busy: Callable[[], bool]) -> None:
    """A worker that stays idle while jobs wait for it is not serving, so its heartbeat stops."""
    waiting = Job.objects.filter(queue=queue, state=State.QUEUED).exclude(due=None)
    last_serving = 0
    for turn in count():
        try:
            disk.keep_reserve()
            close_old_connections()
            if is_busy() or not waiting.exists():
                last_serving = turn
            if turn - last_serving <= SWEEPS_A_LEASE:
                beat(queue)
            sweep()
            if turn % SWEEPS_A_TIDY == 0:
                Heartbeat.objects.filter(seen__lt=leases_from_now(-10)).delete()
                resume_networks()
                files.prune_scratch()
                broker.discard_delivered()
        except Exception:
            logger.exception("The sweep failed, and will be tried again")
        time.sleep(settings.JOB_LEASE_SECONDS / SWEEPS_A_LEASE)
