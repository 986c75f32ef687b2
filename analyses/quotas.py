"""Each user's limits on queued jobs and stored bytes."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery, Sum
from django.template.defaultfilters import filesizeformat

from analyses.jobs.scheduling import changing
from analyses.models import Job, Pack, Report, Role, Snapshot, State, Upload
from analyses.models.jobs import UNFINISHED
from netsuit.network.errors import InputError


class QuotaError(InputError):
    pass


def stored_bytes(user: User) -> int:
    """Without what they made in teams where they are now a viewer, as they cannot delete it."""
    viewing = list(user.memberships.filter(role=Role.VIEWER).values_list("team", flat=True))
    # Given a join, SQLite would look for them in each of the user's reports.
    owner = Subquery(Report.objects.filter(pk=OuterRef("report")).order_by().values("owner"))
    comparisons = Job.objects.filter(other__isnull=False).alias(report_owner=owner)
    # Each with the way to its team.
    owned = (
        (Upload.objects.filter(owner=user), "dataset__reports__team"),
        (Report.objects.filter(owner=user), "team"),
        (comparisons.filter(report_owner=user.pk), "report__team"),
        (Job.objects.filter(network__owner=user, report=None), "network__team"),
        (Snapshot.objects.filter(owner=user), "network__team"),
        (Pack.objects.filter(network__owner=user), "network__team"),
    )
    counted = (
        rows.exclude(**{f"{team}__in": viewing}) if viewing else rows for rows, team in owned
    )
    return sum(rows.aggregate(bytes=Sum("size", default=0))["bytes"] for rows in counted)


def check_bytes(user: User, more: int = 0) -> None:
    if (used := stored_bytes(user)) + more > settings.USER_MAX_BYTES:
        raise QuotaError(
            f"You store {filesizeformat(used)}, and this would pass your limit of "
            f"{filesizeformat(settings.USER_MAX_BYTES)}. Delete some reports or snapshots first."
        )


def _check_jobs(user: User) -> None:
    """Call after adding jobs and before committing them. Blocked reports take no worker's time."""
    active = Job.objects.filter(report__owner=user, state__in=[State.QUEUED, State.RUNNING])
    queued = Job.objects.filter(report__in=active.values("report"), state__in=UNFINISHED).count()
    if queued > settings.USER_MAX_JOBS:
        raise QuotaError(
            f"That would make {queued} queued jobs, and the limit is {settings.USER_MAX_JOBS} for "
            "each user. Wait for a report to finish, or cancel one."
        )


@contextmanager
def adding_jobs(user: User, report: Report) -> Iterator[QuerySet[Job]]:
    """Jobs and their results count against the report's owner, whichever `user` asks for them."""
    try:
        check_bytes(report.owner)
        with transaction.atomic():
            with changing(report.pk) as jobs:
                yield jobs
            _check_jobs(report.owner)
    except QuotaError:
        if user == report.owner:
            raise
        raise QuotaError(
            f"Work on “{report.title}” counts against the limits of {report.owner}, who has "
            "reached one. Ask them to delete or cancel some reports."
        ) from None
