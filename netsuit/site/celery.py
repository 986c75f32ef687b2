import os

from celery import Celery
from kombu.transport.sqlalchemy import Transport

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "netsuit.site.settings")
# The embedded broker is polled. As a transport option this would reach SQLAlchemy and raise.
Transport.polling_interval = 0.05

app = Celery("netsuit", include=["analyses.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
