"""Whether each part of a deployment works."""

from collections.abc import Callable

from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from analyses.jobs.sweeping import served_queues
from netsuit.site.celery import app
from netsuit.site.queues import QUEUES


def _database() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return True


def _broker() -> bool:
    with app.connection_for_write() as link:
        link.ensure_connection(max_retries=0)
    return True


def has_workers(machine: str = "") -> bool:
    return served_queues(machine) >= set(QUEUES)


CHECKS: dict[str, Callable[[], bool]] = {
    "database": _database,
    "broker": _broker,
    "workers": has_workers,
}


def works(part: str) -> bool:
    try:
        return CHECKS[part]()
    except Exception:  # Whatever the driver raises, the answer is no.
        return False


@login_not_required
@require_safe
def health(request: HttpRequest, part: str = "") -> JsonResponse:
    working = {name: works(name) for name in CHECKS if part in ("", name)}
    return JsonResponse(working, status=200 if all(working.values()) else 503)
