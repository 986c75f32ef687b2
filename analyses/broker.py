"""The broker only wakes workers up. A lost or doubled message does no harm."""

import logging
import sqlite3
from contextlib import closing

from django.conf import settings
from kombu import Queue

from netsuit.site.celery import app
from netsuit.site.queues import QUEUES, queue_name

logger = logging.getLogger(__name__)

TASK = "netsuit.run_job"


def send(job_id: int, queue: str) -> bool:
    try:
        app.send_task(TASK, [job_id], queue=queue_name(queue))
    except Exception as error:  # Each transport has errors of its own.
        logger.warning("The broker is unreachable; job %s will be sent again. %s", job_id, error)
        return False
    return True


def prepare() -> None:
    """Create the embedded broker's tables, before several processes race to."""
    if settings.REDIS_URL:
        return
    with closing(sqlite3.connect(settings.EMBEDDED_BROKER, timeout=30)) as database:
        database.execute("PRAGMA journal_mode=WAL")
    with app.connection_for_write() as connection:
        for queue in QUEUES:
            Queue(queue_name(queue)).declare(channel=connection.default_channel)


def discard_delivered() -> None:
    """The embedded transport keeps delivered messages for ever."""
    if not settings.REDIS_URL:
        with closing(sqlite3.connect(settings.EMBEDDED_BROKER, timeout=30)) as database, database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")
