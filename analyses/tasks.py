"""What a Celery worker does."""

import os
import threading
from typing import Any

import numpy as np
from celery import signals
from django.conf import settings
from django.core.files import locks

from analyses import broker
from analyses.jobs import running, sweeping
from netsuit.celery import app
from netsuit.supervisor import LANES, queue_name


@app.task(name=broker.TASK)
def run_job(job_id: int) -> None:
    running.run(job_id, abandon=lambda: os._exit(1))


@signals.celeryd_after_setup.connect
def start_sweeping(instance: Any, **_: Any) -> None:
    lanes = [lane for lane in LANES if queue_name(lane) in instance.app.amqp.queues.consume_from]
    threading.Thread(target=sweeping.sweep_for_ever, args=[lanes], daemon=True).start()


@signals.worker_process_init.connect
def warm_up(**_: Any) -> None:
    """Import the libraries and compile the kernels before the first user waits for them."""
    from netsuit import library, pipeline, synthetic

    rtt = synthetic.internet(30, np.random.default_rng(0))[1]
    # One child compiles, and the others then find the kernels in the cache.
    with (settings.DATA_DIR / "warm-up.lock").open("w") as lock:
        locks.lock(lock, locks.LOCK_EX)
        library.analyze(rtt, unit="ms", only=pipeline.CORE)
