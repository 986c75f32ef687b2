"""What a Celery worker does."""

import faulthandler
import os
import threading
from pathlib import Path
from typing import Any

import numpy as np
from celery import signals
from django.conf import settings

from analyses import broker, files
from analyses.jobs import running, sweeping
from netsuit.report.registry import CORE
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
    with busy:
        threading.Thread(
            target=sweeping.sweep_for_ever, args=[queue, busy.locked], daemon=True
        ).start()
        _warm_up()


def _warm_up() -> None:
    """Import the libraries and compile the kernels before the first user waits for them."""
    from netsuit import library
    from netsuit.network import synthetic

    rtt = synthetic.internet(30, np.random.default_rng(0))[1]
    rtt[0, 1] = rtt[1, 0] = np.nan
    # One worker compiles, and the others then find the kernels in the cache.
    with files.locked("warm-up"):
        library.analyze(rtt, unit="ms", only=CORE)
        if not (compiled := Path(os.environ["NUMBA_CACHE_DIR"], "warmed-up")).exists():
            library.analyze(rtt, unit="ms")
            compiled.touch()
