"""Recovers jobs from dead workers and lost messages. It runs beside each worker's pool."""

import logging
import time
from collections.abc import Collection
from itertools import count
from socket import gethostname

from django.conf import settings
from django.db import close_old_connections
from django.db.models.functions import Now

from analyses import broker, files
from analyses.jobs import attempts
from analyses.jobs.scheduling import changing, leases_from_now, send
from analyses.models import Heartbeat, Job, State

logger = logging.getLogger(__name__)

SWEEPS_A_LEASE = 6
SWEEPS_A_TIDY = 200


def sweep() -> None:
    overdue = Job.objects.filter(due__lt=Now()).defer("preview")
    for job in overdue.filter(state=State.RUNNING).select_related("report"):
        with changing(job.report_id):
            lost = attempts.held(job).filter(due__lt=Now())
            if job.tries < settings.JOB_MAX_TRIES:
                lost.update(state=State.WAITING, progress=0, step="")
            elif lost.exists():
                attempts.fail(
                    job,
                    f"Its worker died {job.tries} times. The usual cause is running out of memory.",
                )
    for job in overdue.filter(state=State.QUEUED):
        if overdue.filter(pk=job.pk, state=State.QUEUED).update(due=leases_from_now(2)):
            send(job)


def beat(lanes: Collection[str]) -> None:
    for lane in lanes:
        Heartbeat.objects.update_or_create(
            machine=gethostname(), lane=lane, defaults={"seen": Now()}
        )


def served_lanes(machine: str = "") -> set[str]:
    beats = Heartbeat.objects.filter(seen__gt=leases_from_now(-1))
    return {beat.lane for beat in beats if machine in ("", beat.machine)}


def sweep_for_ever(lanes: Collection[str]) -> None:
    for turn in count():
        try:
            close_old_connections()
            beat(lanes)
            sweep()
            if turn % SWEEPS_A_TIDY == 0:
                Heartbeat.objects.filter(seen__lt=leases_from_now(-10)).delete()
                files.prune_scratch()
                broker.discard_delivered()
        except Exception:
            logger.exception("The sweep failed, and will be tried again")
        time.sleep(settings.JOB_LEASE_SECONDS / SWEEPS_A_LEASE)
