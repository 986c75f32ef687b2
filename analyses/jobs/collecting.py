"""Gives a network the snapshots of a report that has been read."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import batched

import numpy as np
from django.db.models import QuerySet

from analyses import deleting, files, snapshots
from analyses.jobs import attempts, reading
from analyses.jobs.scheduling import awaiting_update
from analyses.models import Job, NamedNetwork, Report, Snapshot
from analyses.results import Results, check_comparable
from netsuit.network.errors import InputError
from netsuit.network.history import History

BATCH = 50
# A snapshot from the future would be the latest until then, and hide every fault before it.
CLOCK_LEEWAY = timedelta(days=1)
# Keeps the snapshots of an undated series in their order.
UNDATED_STEP = timedelta(milliseconds=1)


class WithdrawnError(Exception):
    """The report was deleted, moved or read again meanwhile."""


@dataclass(frozen=True)
class Collector:
    job: Job
    network: NamedNetwork
    report: Report

    def collect(self) -> None:
        try:
            history, unlabelled_rows = self._history()
            self._check_comparable(unlabelled_rows)
            moments = self._moments(history)
            kept: list[Snapshot] = []
            for batch in batched(self._new(history, moments, unlabelled_rows), BATCH, strict=False):
                kept += self._store(batch)
            self._finish(kept)
        except InputError as error:
            self._awaited.update(left_out=str(error))
        except WithdrawnError:
            pass
        except Exception:
            # Its files go with it, and each storage has its own error for that.
            if self._awaited.exists():
                raise

    @property
    def _awaited(self) -> QuerySet[Report]:
        return awaiting_update(self.network.reports.filter(pk=self.report.pk))

    def _lock_report(self) -> None:
        if not self._awaited.select_for_update(of=["self"]).first():
            raise WithdrawnError

    def _history(self) -> tuple[History, int | None]:
        results = Results(self.report)
        if not results.is_read:
            return reading.outage(self.report), None
        return reading.stored(results), results.unlabelled_rows

    def _check_comparable(self, unlabelled_rows: int | None) -> None:
        others = self.network.snapshots.exclude(report__dataset=self.report.dataset_id)
        if unlabelled_rows is not None and (latest := others.exclude(unlabelled_rows=None).last()):
            check_comparable(unlabelled_rows, latest.unlabelled_rows or 0)

    def _moments(self, history: History) -> list[datetime]:
        times, uploaded = history.series.times, self.report.dataset.uploaded
        if np.isnan(times).any():
            return [uploaded - before * UNDATED_STEP for before in reversed(range(len(times)))]
        moments = [datetime.fromtimestamp(seconds, UTC) for seconds in times.tolist()]
        if (last := moments[-1]) > uploaded + CLOCK_LEEWAY:
            raise InputError(f"It is dated {last.day} {last:%b %Y}, which is after its upload.")
        return moments

    def _new(
        self, history: History, moments: list[datetime], unlabelled_rows: int | None
    ) -> Iterator[tuple[Snapshot, History]]:
        is_measured = not np.isnan(history.series.times).any()
        for number, moment in enumerate(moments):
            own = history.snapshot(number)
            entries = own.series.measured(0)
            answered = entries.rtt > 0
            row = Snapshot(
                network=self.network,
                owner_id=self.report.owner_id,
                report=self.report,
                moment=moment,
                is_measured=is_measured,
                reported=self.report.created,
                digest=snapshots.digest(own),
                hosts=len(np.union1d(entries.source[answered], entries.target[answered])),
                pairs=len(entries),
                unlabelled_rows=unlabelled_rows,
            )
            yield row, own

    def _twin(self, new: Snapshot) -> Snapshot | None:
        """The same night: by its moment, or where one has no date, by its RTTs."""
        known = self.network.snapshots.select_related("report").order_by()
        if same_moment := next(iter(known.filter(moment=new.moment)), None):
            return same_moment
        # Outages all look alike, and so may the snapshots of one series.
        alike = known.filter(digest=new.digest, hosts__gt=0).exclude(report=self.report)
        return next(iter((alike.filter(is_measured=False) if new.is_measured else alike)[:1]), None)

    def _store(self, batch: tuple[tuple[Snapshot, History], ...]) -> list[Snapshot]:
        """Gives the network's snapshot for each."""
        added, replaced, repeated, kept = [], [], [], []
        try:
            for new, history in batch:
                twin = self._twin(new)
                if twin and twin.digest == new.digest and twin.is_measured >= new.is_measured:
                    repeated.append(twin)
                    kept.append(twin)
                elif twin and twin.digest != new.digest and twin.reported > new.reported:
                    kept.append(twin)
                else:
                    replaced += [twin.pk] if twin else []
                    new.path = snapshots.new_path(self.network)
                    added.append(new)
                    kept.append(new)
                    new.size = snapshots.write(new.path, history)
            with attempts.holding_network(self.job):
                self._lock_report()
                deleting.delete_snapshots(Snapshot.objects.filter(pk__in=replaced))
                Snapshot.objects.bulk_create(added)
                same = Snapshot.objects.filter(pk__in=[twin.pk for twin in repeated])
                older = same.filter(reported__lt=self.report.created)
                older.filter(report__dataset=self.report.dataset_id).update(report=self.report)
                older.update(reported=self.report.created)
        except BaseException:
            for new in added:
                files.delete(new.path)
            raise
        return kept

    def _finish(self, kept: list[Snapshot]) -> None:
        """What an earlier reading of the same files gave, and this one did not, goes."""
        report, moments = self.report, [each.moment for each in kept]
        with attempts.holding_network(self.job):
            self._lock_report()
            siblings = [
                each
                for each in report.dataset.reports.all()
                if each.network_id == self.network.pk and each.created <= report.created
            ]
            earlier = Snapshot.objects.filter(report__in=siblings).values_list("pk", flat=True)
            outdated = {*earlier} - {each.pk for each in kept}
            deleting.delete_snapshots(Snapshot.objects.filter(pk__in=outdated))
            itself = Report.objects.filter(pk=report.pk)
            itself.update(first_moment=min(moments), moment=max(moments))
            deleting.delete_reports(itself.filter(snapshot_only=True))
