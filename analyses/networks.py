"""Reports that name one network, as a series.

A network lies within one team, or within one user's private reports. So whoever may see one of its
reports may see them all. Its events are the result of a job on its latest report, whose key is a
digest of the reports that it rests on. Events of any other set of reports are never shown.
"""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Self

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from analyses import quotas
from analyses.jobs.scheduling import restart
from analyses.models import READ, Job, Report, State
from analyses.models.jobs import STOPPED
from netsuit.network.inspection import Inspection

KEY_PREFIX = "network-"
# The latest reports make the series, as long as they have so many pairs in all.
MAX_REPORTS, MAX_PAIRS = 400, 20_000_000


class Dated(NamedTuple):
    """`moment` is when it was measured, if its input tells, and else when that was uploaded."""

    moment: datetime
    is_measured: bool
    pairs: int
    report: Report


def in_order(reports: QuerySet[Report]) -> list[Dated]:
    """Those that have been read, the earliest first."""
    readings = Job.objects.filter(report__in=reports, key=READ, state=State.DONE)
    dated = []
    for job in readings.select_related("report__dataset").order_by("report__created"):
        inspection, report = Inspection.model_validate_json(job.preview), job.report
        moment = inspection.measured_at or report.dataset.uploaded
        dated.append(Dated(moment, bool(inspection.measured_at), inspection.measured_pairs, report))
    return sorted(dated, key=lambda each: each.moment)


@dataclass(frozen=True)
class NamedNetwork:
    name: str
    team_id: int | None
    # Counts only where there is no team.
    owner_id: int

    @classmethod
    def of(cls, report: Report) -> Self:
        return cls(report.network, report.team_id, 0 if report.team_id else report.owner_id)

    @property
    def url(self) -> str:
        team = {"team_id": self.team_id} if self.team_id else {}
        return reverse("network", kwargs={"name": self.name, **team})

    @property
    def reports(self) -> QuerySet[Report]:
        named = Report.objects.filter(network=self.name, team=self.team_id)
        return named if self.team_id else named.filter(owner=self.owner_id)

    @cached_property
    def snapshots(self) -> list[Dated]:
        """Of several reports on one data set, the newest counts."""
        started = in_order(self.reports.filter(started=True))
        newest = {each.report.dataset_id: each for each in started}
        kept: list[Dated] = []
        pairs = 0
        for each in sorted(newest.values(), key=lambda each: each.moment)[::-1][:MAX_REPORTS]:
            if (pairs := pairs + each.pairs) > MAX_PAIRS and len(kept) > 1:
                break
            kept.append(each)
        return kept[::-1]

    @property
    def key(self) -> str:
        ids = b"".join(each.report.pk.bytes for each in self.snapshots)
        return KEY_PREFIX + hashlib.sha256(ids).hexdigest()[:32]

    @property
    def job(self) -> Job | None:
        return Job.objects.filter(report__in=self.reports, key=self.key).first()

    def update(self) -> None:
        """Follow a change of its reports. Past a quota, it has no events until someone asks."""
        with suppress(quotas.QuotaError):
            self.look_for_events()

    def look_for_events(self, user: User | None = None) -> None:
        """Drop events that rest on other reports than today's, and ask for today's."""
        _jobs_of(self.reports).exclude(key=self.key).delete()
        if len(self.snapshots) < 2 or ((job := self.job) and not job.stopped):
            return
        earliest, latest = self.snapshots[0].report, self.snapshots[-1].report
        with quotas.adding_jobs(user or latest.owner, latest) as jobs:
            # Unless one was deleted just now, which brings another update.
            if Report.objects.filter(pk__in=[earliest.pk, latest.pk]).count() == 2:
                Job.objects.get_or_create(report=latest, other=earliest, key=self.key)
                restart(jobs.filter(key=self.key, state__in=STOPPED))


def _jobs_of(reports: QuerySet[Report]) -> QuerySet[Job]:
    return Job.objects.filter(report__in=reports, key__startswith=KEY_PREFIX).defer("preview")


def joined(report: Report) -> None:
    """Call when a report has come into its network, or has become part of its series."""
    if report.network:
        transaction.on_commit(NamedNetwork.of(report).update, robust=True)


def leaving(report: Report) -> None:
    """Call in the transaction that takes a report out of its network, before it does."""
    _jobs_of(Report.objects.filter(pk=report.pk)).delete()
    joined(report)
