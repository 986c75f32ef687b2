"""What a Celery worker does."""

import faulthandler
import os
import threading
from typing import Any

from celery import signals
from django.conf import settings

from analyses import broker
from analyses.jobs import running, sweeping
from netsuit.site.celery import app
from netsuit.site.queues import QUEUES, queue_name

# A job stops itself at its time limit. This much later, one that is too stuck to do so is ended.
GRACE_SECONDS = 60
STDERR = 2

busy = threading.Lock()


@app.task(name=broker.TASK)
def run_job(job_id: int) -> None:
    limit = settings.JOB_TIME_LIMIT_SECONDS + GRACE_SECONDS
    faulthandler.dump_traceback_later(limit, file=STDERR, exit=True)
    try:
        with busy:
            running.run(job_id, abandon=lambda: os._exit(1))
    finally:
        faulthandler.cancel_dump_traceback_later()


@signals.celeryd_after_setup.connect
def start(instance: Any, **_: Any) -> None:
    consumed = instance.app.amqp.queues.consume_from
    (queue,) = (queue for queue in QUEUES if queue_name(queue) in consumed)
    threading.Thread(target=sweeping.sweep_for_ever, args=[queue, busy.locked], daemon=True).start()
