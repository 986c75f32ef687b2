import os
import sqlite3
from functools import cached_property
from queue import Empty
from typing import Any

from celery import Celery
from kombu.transport.sqlalchemy import Channel, Transport

WAITING = """SELECT 1 FROM kombu_message JOIN kombu_queue ON queue_id = kombu_queue.id
    WHERE visible AND name = ?"""


class GlancingChannel(Channel):
    """kombu locks the database and builds two queries at each poll. This first looks cheaply."""

    @cached_property
    def _database(self) -> sqlite3.Connection:
        return app.conf.broker_transport_options["creator"]()

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        if not self._database.execute(WAITING, [queue]).fetchall():
            raise Empty
        return super()._get(queue)


Transport.Channel = GlancingChannel
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "netsuit.site.settings")
# The embedded broker is polled. As a transport option this would reach SQLAlchemy and raise.
Transport.polling_interval = 0.05

app = Celery("netsuit", include=["analyses.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
