"""The real settings, with workers that wait at each `Gate` of tests/services.py."""

import os
import time
from contextlib import suppress
from pathlib import Path

from celery import signals

from netsuit.site.settings import *  # noqa: F403


def _wait_at_gate(job, moment):
    gate = Path(os.environ["TEST_GATES"], f"{job.report_id}-{job.key}-{moment}")
    with suppress(FileNotFoundError), gate.open("r+") as waiting:
        print(os.getpid(), file=waiting)
    while gate.exists():
        time.sleep(0.05)


@signals.celeryd_after_setup.connect
def _add_gates(**_):
    from analyses.jobs import running

    work = running._work

    def gated_work(job, progress):
        _wait_at_gate(job, "begun")
        write = work(job, progress)

        def gated_write():
            written = write()
            _wait_at_gate(job, "written")
            return written

        return gated_write

    running._work = gated_work
