"""The job that brings a network up to date: its snapshots, its events, and the reports it keeps.

It goes on from the detector's state that the last update stored. If a snapshot before that has come
or gone, it replays them all.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from io import BytesIO

from django.conf import settings
from django.db.models import Max

from analyses import deleting, files, networks, packs, snapshots
from analyses.jobs import attempts
from analyses.jobs.collecting import Collector
from analyses.jobs.scheduling import ask_for_update, awaiting_update
from analyses.models import Acceptance, Job, NamedNetwork, Pack, Snapshot, State
from analyses.results import Written, naming_of, write_result
from netsuit import pipeline
from netsuit.events import Watch, state
from netsuit.network.errors import InputError
from netsuit.report.exports.changes import Changes, NamedEvent
from netsuit.studies.context import Progress

STATE_FILE = "watch.npz"
BATCH = 100
# A long replay is a chain of updates, so it takes turns with other work and meets no time limit.
TURN_SECONDS = 60


def update(job: Job, progress: Progress) -> Written:
    network = job.network
    assert network
    deadline = time.monotonic() + min(TURN_SECONDS, settings.JOB_TIME_LIMIT_SECONDS / 2)
    if job.attempt > 1:
        _discard_unlisted(network)
    progress(0.05, "Taking snapshots")
    for report in list(awaiting_update(network.reports.order_by("created"))):
        Collector(job, network, report).collect()
    while full := packs.next_full(network):
        _pack(job, network, full)

    watcher = Watcher(network)
    for snapshot in watcher.unseen():
        watcher.add(snapshot)
        progress(watcher.watch.snapshots / watcher.total, "Looking for events")
        if time.monotonic() > deadline or not attempts.held(job).exists():
            break
    written = watcher.write(job)

    network.refresh_from_db(fields=["keep_reports"])
    deleting.delete_reports(networks.surplus(network, network.keep_reports))
    return written


def _pack(job: Job, network: NamedNetwork, full: list[Snapshot]) -> None:
    pack = Pack(network=network)
    try:
        pack.size = packs.ByDirection.of(full).write(pack.folder)
        with attempts.holding_network(job):
            pack.save()
            Snapshot.objects.filter(pk__in=[each.pk for each in full]).update(pack=pack)
    except BaseException:
        files.delete_folder(pack.folder)
        raise


def _discard_unlisted(network: NamedNetwork) -> None:
    """What a killed attempt had written, and not yet given a row."""
    listed = {*network.snapshots.values_list("path", flat=True)}
    listed |= {pack.folder for pack in network.packs.all()}
    for path in {*files.within(f"{network.folder}/snapshots")} - listed:
        files.delete(path)
    for folder in {*files.within(f"{network.folder}/packs")} - listed:
        files.delete_folder(folder)


class Watcher:
    """The detector, and how far through the network's snapshots and acceptances it has come."""

    def __init__(self, network: NamedNetwork) -> None:
        self.network, self.watch = network, Watch()
        self.until: datetime | None = None
        self.total = network.snapshots.count()
        self.last_ids = {
            "last_snapshot": Snapshot.objects.aggregate(last=Max("pk", default=0))["last"],
            "last_acceptance": network.acceptances.aggregate(last=Max("pk", default=0))["last"],
        }
        acceptances = network.acceptances.filter(pk__lte=self.last_ids["last_acceptance"])
        if (earlier := self._resumable()) and (stored := _stored_watch(earlier)):
            self.watch = stored
            self.until = datetime.fromisoformat(earlier.summary["until"])
            # Those made while it ran count from where it ended, now and in any replay.
            missed = acceptances.filter(pk__gt=earlier.summary["last_acceptance"])
            missed.filter(after__lt=self.until).update(after=self.until)
            acceptances = acceptances.filter(after__gte=self.until)
        self.acceptances = list(acceptances)
        self._accept_due()

    def _resumable(self) -> Job | None:
        earlier = self.network.jobs.filter(state=State.DONE).defer("preview").last()
        if not (earlier and (summary := earlier.summary).get("until")):
            return None
        seen = self.network.snapshots.filter(moment__lte=summary["until"])
        is_same = seen.count() == summary["snapshots"]
        return earlier if is_same and not seen.filter(pk__gt=summary["last_snapshot"]) else None

    def unseen(self) -> Iterator[Snapshot]:
        rows = self.network.snapshots.all()
        while batch := list((rows.filter(moment__gt=self.until) if self.until else rows)[:BATCH]):
            yield from batch

    def add(self, snapshot: Snapshot) -> None:
        self.watch.add(snapshots.read(snapshot))
        self.until = snapshot.moment
        self._accept_due()

    def _accept_due(self) -> None:
        while self.acceptances and self.until and self.acceptances[0].after <= self.until:
            self._accept(self.acceptances.pop(0))

    def _accept(self, acceptance: Acceptance) -> None:
        events = _holding(pipeline.watched(self.watch, drawn=False)).events
        same = [event for event in events if event.id == acceptance.event]
        for event in same or [event for event in events if _resembles(event, acceptance)][:1]:
            with suppress(InputError):  # In a replay, it may have become an outage.
                self.watch.accept(event.id)

    def write(self, job: Job) -> Written:
        is_behind = self.watch.snapshots < self.total
        written, standing = Written("", {"snapshots": 0}, [], 0), None
        if self.until:
            # Their snapshot has been deleted, and none has followed it.
            for acceptance in () if is_behind else self.acceptances:
                self._accept(acceptance)
            result, content = pipeline.watched(self.watch), BytesIO()
            written, standing = write_result(job, result), _holding(result).model_dump(mode="json")
            state.save(self.watch, content)
            size = files.save_bytes(f"{job.folder}/{STATE_FILE}", content.getvalue())
            reached = {"until": self.until.isoformat(), "is_behind": is_behind, **self.last_ids}
            written = replace(written, summary=written.summary | reached, size=written.size + size)
        with attempts.holding_network(job):
            if is_behind:
                ask_for_update(self.network.pk)
            else:
                NamedNetwork.objects.filter(pk=self.network.pk).update(standing=standing)
        return written


def _stored_watch(job: Job) -> Watch | None:
    """The snapshots are the truth, so a damaged state only costs a replay."""
    with suppress(InputError):
        return state.load(files.local_path(f"{job.folder}/{STATE_FILE}"))
    return None


def _holding(result: pipeline.Result) -> Changes:
    changes = Changes.of(result.section, naming_of(result.arrays))
    return changes.model_copy(update={"events": changes.faults()})


def _resembles(event: NamedEvent, acceptance: Acceptance) -> bool:
    now, then = set(event.hosts), set(acceptance.hosts)
    return event.kind == acceptance.kind and 2 * len(now & then) >= len(now | then)
