"""How a network stands, as its updates have stored it. Nothing here grows with its past."""

from datetime import datetime
from functools import cached_property

from django.db.models import QuerySet

from analyses.jobs.scheduling import awaiting_update
from analyses.models import READ, Job, NamedNetwork, Report, Snapshot, State
from analyses.models.jobs import UNFINISHED
from analyses.models.reports import LATEST_FIRST
from analyses.results import Compared
from netsuit.report.exports.changes import Changes, NamedEvent
from netsuit.report.verdict.verdict import Verdict


class Standing:
    def __init__(self, network: NamedNetwork) -> None:
        self.network = network
        # Each step is asked about before the one that follows it, so that work is never missed.
        being_read = self.outside.filter(started=True, jobs__key=READ, jobs__state__in=UNFINISHED)
        self._awaits_reading = being_read.exists()
        self._awaits_update = awaiting_update(self.outside).exists()
        updates = list(network.jobs.defer("preview"))
        # The update whose result is shown, and a later one that is under way or has stopped.
        self.job = next((j for j in updates if j.done and not j.summary.get("is_behind")), None)
        self.next_job: Job | None = next((job for job in updates if not job.done), None)

    @property
    def outside(self) -> QuerySet[Report]:
        """Its drafts, and uploads that are being read or gave no snapshot."""
        return self.network.reports.filter(moment=None)

    @property
    def state(self) -> str:
        """One of: running, failed, done."""
        if self.next_job and self.next_job.stopped and not self._awaits_reading:
            return State.FAILED.value
        is_running = self._awaits_reading or self._awaits_update or self.next_job
        return (State.RUNNING if is_running else State.DONE).value

    @property
    def has_result(self) -> bool:
        """Events need two snapshots."""
        return bool(self.job and self.job.summary["snapshots"] > 1)

    @cached_property
    def result(self) -> Compared | None:
        if not (self.job and self.has_result):
            return None
        try:
            return Compared(self.job).loaded()
        except FileNotFoundError:
            # The next update has just replaced it.
            if (now := Standing(self.network)).job == self.job:
                raise
            return now.result

    @property
    def watched_until(self) -> datetime | None:
        until = self.job and self.job.summary.get("until")
        return datetime.fromisoformat(until) if until else None

    @cached_property
    def holding(self) -> Changes | None:
        """With the open faults. Unlike the `result`, they last through a replay."""
        networks = NamedNetwork.objects.filter(pk=self.network.pk)
        if stored := networks.values_list("standing", flat=True).first():
            return Changes.model_validate(stored)
        # Format 2 stored only the result.
        return self.result.changes if self.result else None

    @property
    def faults(self) -> list[NamedEvent]:
        """None while they are worked out anew, as they may tell of a snapshot that was deleted."""
        return self.holding.faults() if self.job and self.holding else []

    @cached_property
    def latest(self) -> Snapshot | None:
        return self.network.snapshots.last()

    @cached_property
    def graded(self) -> Report | None:
        """The report on the latest measurement that has a verdict."""
        in_series = self.network.reports.filter(moment__isnull=False, verdict__isnull=False)
        return in_series.order_by(*LATEST_FIRST).first()

    @property
    def verdict(self) -> Verdict | None:
        return Verdict.model_validate(self.graded.verdict) if self.graded else None
