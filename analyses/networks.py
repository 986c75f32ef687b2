"""Everything that changes a network. Pages and the API both come through here.

A request changes only rows, and asks for an update. jobs/updating.py does the rest.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.http import Http404

from analyses import deleting
from analyses.jobs.scheduling import ask_for_update, awaiting_update, lock_network
from analyses.models import Job, NamedNetwork, Report, ShareLink, Snapshot, State, Team, Upload
from analyses.models.reports import LATEST_FIRST
from analyses.standing import Standing
from netsuit.events.watch import OUTAGE_STAYS
from netsuit.network.errors import InputError
from netsuit.report.document.words import count


def called(name: str, user: User, team: Team | None) -> NamedNetwork | None:
    """The team's network of this name, or the user's private one. It is locked, and may be new."""
    if not name:
        return None
    place = {"team": team} if team else {"team": None, "owner": user}
    locked = NamedNetwork.objects.select_for_update(no_key=True)
    return locked.get_or_create(name=name, **place, defaults={"owner": user})[0]


@contextmanager
def _locked(network: NamedNetwork) -> Iterator[None]:
    with transaction.atomic():
        if not lock_network(network.pk):
            raise Http404
        network.refresh_from_db()
        yield


@contextmanager
def leaving(report: Report) -> Iterator[None]:
    """Call in a transaction, around taking a report out of its network. Its snapshots go."""
    _refresh(report)
    if not (report.network_id and (network := lock_network(report.network_id))):
        yield
        return
    _refresh(report)
    _forget(network, report.snapshots.all())
    network.jobs.exclude(report=None).delete()
    # They may have the same nights, of which the network kept only this report's.
    rivals = Q(pk=report.pk) | Q(dataset=report.dataset_id)
    if report.moment:
        rivals |= Q(first_moment__lte=report.moment, moment__gte=report.first_moment)
    network.reports.filter(rivals).update(moment=None, left_out="")
    yield
    _follow_up(network)


def _refresh(report: Report) -> None:
    """An update may have dated it meanwhile, or deleted it."""
    try:
        report.refresh_from_db(fields=["network", "first_moment", "moment"])
    except Report.DoesNotExist:
        raise Http404 from None


def _forget(network: NamedNetwork, snapshots: QuerySet[Snapshot]) -> int:
    """The events go at once too, as they tell of those snapshots."""
    if deleted := deleting.delete_snapshots(snapshots):
        network.jobs.all().delete()
    return deleted


def _follow_up(network: NamedNetwork) -> None:
    if network.reports.exists() or network.snapshots.exists():
        ask_for_update(network.pk)
    else:
        NamedNetwork.objects.filter(pk=network.pk).delete()


def accept(network: NamedNetwork, event_id: str) -> None:
    """Make a fault the new normal, from the latest snapshot that it was found in."""
    with _locked(network):
        standing = Standing(network)
        if not standing.watched_until:
            raise InputError("The events are being worked out. Try again when they are there.")
        event = next((each for each in standing.faults if each.id == event_id), None)
        if not event:
            raise InputError("No open fault has that id.")
        if event.kind == "network-lost":
            raise InputError(OUTAGE_STAYS)
        facts = {"kind": event.kind, "hosts": sorted(event.hosts)}
        network.acceptances.get_or_create(
            event=event_id, after=standing.watched_until, defaults=facts
        )
        ask_for_update(network.pk)


def leaving_team_losses(
    user: User, team: Team, destination: Team | None, links: QuerySet[ShareLink]
) -> list[str]:
    unless = f", unless they are in {destination}" if destination else ""
    losses = [f"The other members of {team} will lose access{unless}."]
    if ended := links.exclude(creator=user).count():
        losses.append(f"This ends {count(ended, 'share link')} that others made, for good.")
    return losses


def change_losses(user: User, network: NamedNetwork, changes: Mapping[str, Any]) -> list[str]:
    losses, team = [], changes.get("team", network.team)
    if network.team and team != network.team:
        links = ShareLink.objects.filter(report__network=network)
        losses += leaving_team_losses(user, network.team, team, links)
        losses += [] if team else ["All of its reports and snapshots will pass to you."]
    return losses + _deletion_losses(surplus(network, changes.get("keep_reports")).count(), 0)


def deletion_losses(network: NamedNetwork) -> list[str]:
    return _deletion_losses(network.reports.count(), network.snapshots.count())


def pruning_losses(network: NamedNetwork, moment: datetime, *, snapshots: bool) -> list[str]:
    earlier = network.snapshots.filter(moment__lt=moment).count() if snapshots else 0
    return _deletion_losses(reports_before(network, moment).count(), earlier)


def _deletion_losses(reports: int, snapshots: int) -> list[str]:
    losses = []
    if reports:
        losses.append(
            f"This deletes {count(reports, 'report')} for good, with any share links and the "
            f"original files.{'' if snapshots else ' The snapshots stay.'}"
        )
    if snapshots:
        losses.append(f"This deletes {count(snapshots, 'snapshot')} for good, and their events.")
    return losses


def change(user: User, network: NamedNetwork, changes: Mapping[str, Any]) -> None:
    """Of `name`, `team` and `keep_reports`. Its reports move with it."""
    with _locked(network):
        team = network.team
        for name, value in changes.items():
            setattr(network, name, value)
        if network.team != team:
            ShareLink.objects.filter(report__network=network).exclude(creator=user).delete()
            network.owner = user
            network.reports.update(team=network.team)
            if not network.team:
                network.reports.update(owner=user)
                network.snapshots.update(owner=user)
                Upload.objects.filter(dataset__reports__network=network).update(owner=user)
        try:
            network.save(update_fields=["owner", *changes])
        except IntegrityError:
            holder = f"{network.team} has" if network.team else "You have"
            raise InputError(f"{holder} a network called “{network.name}” already.") from None
        if "keep_reports" in changes:
            ask_for_update(network.pk)


def surplus(network: NamedNetwork, keep: int | None) -> QuerySet[Report]:
    """The reports before the latest `keep`. Outages do not count, and work under way is spared."""
    in_series = network.reports.exclude(moment=None).order_by(*LATEST_FIRST)
    kept = in_series.exclude(jobs__state=State.OUTAGE)
    if not keep or not (last := kept[keep - 1 : keep].first()):
        return in_series.none()
    older = Q(moment__lt=last.moment) | Q(moment=last.moment, created__lt=last.created)
    active = Job.objects.filter(state__in=[State.QUEUED, State.RUNNING], report__isnull=False)
    return in_series.filter(older).exclude(pk__in=active.values("report"))


def reports_before(network: NamedNetwork, moment: datetime) -> QuerySet[Report]:
    """Those that gave no snapshot go by their upload, unless their snapshots may be to come."""
    unread = Q(moment=None, created__lt=moment)
    waiting = awaiting_update(network.reports.all()).values("pk")
    return network.reports.filter(Q(moment__lt=moment) | unread).exclude(pk__in=waiting)


def delete_before(network: NamedNetwork, moment: datetime, *, snapshots: bool) -> tuple[int, int]:
    """Gives the numbers of reports and of snapshots that went."""
    reports = deleting.delete_reports(reports_before(network, moment))
    with _locked(network):
        forgotten = 0
        if snapshots:
            forgotten = _forget(network, network.snapshots.filter(moment__lt=moment))
            network.acceptances.filter(after__lt=moment).delete()
        _follow_up(network)
    return reports, forgotten


def delete_snapshot(network: NamedNetwork, snapshot: Snapshot) -> None:
    with _locked(network):
        _forget(network, network.snapshots.filter(pk=snapshot.pk))
        _follow_up(network)


def delete(network: NamedNetwork) -> None:
    """With its reports. The bulk of those go first, so that the lock is held briefly."""
    deleting.delete_reports(network.reports.all())
    with _locked(network):
        deleting.delete_reports(network.reports.all())
        network.delete()
