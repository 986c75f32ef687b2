"""Keeps the Celery workers of each queue running, and leaves none behind.

A worker is one process that runs one job at a time. The children of a Celery pool would share a
lock, and one that is killed while it holds that hangs the rest.
"""

import gc
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from netsuit.site import warm_up
from netsuit.site.queues import QUEUES, queue_name

WARM_UP = "warm-up"


def _start(role: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", "netsuit.site.supervisor", role]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)


def _kill(worker: subprocess.Popen[bytes]) -> None:
    # Jobs survive being killed, so there is nothing to wait for.
    with suppress(ProcessLookupError), worker:
        os.killpg(worker.pid, signal.SIGKILL)


@contextmanager
def workers() -> Iterator[None]:
    queues = [queue for queue, each in QUEUES.items() for _ in range(each.shared + each.spare)]
    running = [_start(queue) for queue in queues]
    warming = [_start(WARM_UP)] if warm_up.is_needed() else []
    stopping = threading.Event()

    def replace_the_dead() -> None:
        while not stopping.wait(1):
            warming[:] = [process for process in warming if process.poll() is None]
            for slot, worker in enumerate(running):
                if worker.poll() is not None:
                    _kill(worker)
                    running[slot] = _start(queues[slot])

    watcher = threading.Thread(target=replace_the_dead)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()
        for worker in running + warming:
            _kill(worker)


def _die_with_supervisor() -> None:
    os.read(0, 1)  # Returns when the other end of the pipe is gone.
    os.killpg(0, signal.SIGKILL)


def _run_worker(queue: str) -> None:
    from netsuit.site.celery import app

    # Django's checks would import every view.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    app.start(
        [
            "--quiet",
            "worker",
            f"--queues={queue_name(queue)}",
            "--pool=solo",
            f"--hostname={queue}.{os.getpid()}@%h",
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        ]
    )


if __name__ == "__main__":
    threading.Thread(target=_die_with_supervisor, daemon=True).start()
    gc.set_threshold(50_000)  # Imports make many objects that never die.
    if sys.argv[1] == WARM_UP:
        warm_up.compile_kernels()
    else:
        _run_worker(sys.argv[1])
