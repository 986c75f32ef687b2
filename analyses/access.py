"""The one place that decides who may do what with a report or a network, on any route."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, wraps
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import get_object_or_404

from analyses.models import WRITERS, NamedNetwork, Report, Role, ShareLink, Snapshot, Team
from analyses.results import Results


class Level(IntEnum):
    """Each level includes those before it."""

    LINK = 1  # See the results.
    VIEW = 2  # Also download the measurements.
    EDIT = 3  # Also run, rename and share.
    OWN = 4  # Also delete.


class SignedInRequest(HttpRequest):
    user: User


class Rights:
    level: Level

    @property
    def is_member(self) -> bool:
        return self.level >= Level.VIEW

    @property
    def may_edit(self) -> bool:
        return self.level >= Level.EDIT

    @property
    def may_delete(self) -> bool:
        return self.level >= Level.OWN


@dataclass(frozen=True)
class Grant(Rights):
    report: Report
    level: Level
    link: ShareLink | None = None

    @property
    def url(self) -> str:
        return (self.link or self.report).get_absolute_url()

    @property
    def title(self) -> str:
        # A title is often a file name, and that is often a host's.
        return "Shared report" if self.hides_names else self.report.title

    @property
    def hides_names(self) -> bool:
        return bool(self.link and self.link.hide_names)

    @cached_property
    def results(self) -> Results:
        results = Results(self.report, hide_names=self.hides_names)
        if not results.jobs:  # It has just gone, as one that is only a snapshot does by itself.
            raise Http404
        return results


@dataclass(frozen=True)
class NetworkGrant(Rights):
    network: NamedNetwork
    user: User
    level: Level

    @property
    def url(self) -> str:
        return self.network.get_absolute_url()

    def require(self, needed: Level) -> None:
        if self.level < needed:
            raise PermissionDenied

    def may_delete_snapshot(self, snapshot: Snapshot) -> bool:
        return self.may_delete or (self.may_edit and snapshot.owner_id == self.user.pk)


def _visible_to(user: User) -> Q:
    return Q(owner=user, team=None) | Q(team__in=teams_of(user))


def visible_reports(user: User) -> QuerySet[Report]:
    return Report.objects.filter(_visible_to(user))


def visible_networks(user: User) -> QuerySet[NamedNetwork]:
    return NamedNetwork.objects.filter(_visible_to(user)).select_related("team").defer("standing")


def teams_of(user: User, roles: Collection[Role] = tuple(Role)) -> QuerySet[Team]:
    return Team.objects.filter(memberships__user=user, memberships__role__in=roles)


def writable_teams(user: User) -> QuerySet[Team]:
    return teams_of(user, WRITERS)


def require_writer(user: User, team: Team | None) -> None:
    if team and not writable_teams(user).filter(pk=team.pk).exists():
        raise PermissionDenied


def level_on(report: Report, user: User) -> Level:
    """For one of the user's `visible_reports`."""
    if report.team_id is None:
        return Level.OWN
    role = get_object_or_404(user.memberships, team=report.team_id).role
    if role == Role.VIEWER:
        return Level.VIEW
    return Level.OWN if role == Role.OWNER or report.owner_id == user.pk else Level.EDIT


def may_move(report: Report, user: User) -> bool:
    """Taking data out of a team is for its owners, and for whoever brought the data in."""
    uploaded = report.dataset.uploads.filter(holds_rtts=True, owner=user).exists()
    if report.team_id is None or teams_of(user, [Role.OWNER]).filter(pk=report.team_id).exists():
        return True
    return uploaded and level_on(report, user) == Level.OWN


def grant(holder: User | str, report_id: UUID | None, needed: Level) -> Grant:
    """`holder` is a user or the token of a link. A report that they may not see does not exist."""
    if isinstance(holder, str):
        link = get_object_or_404(ShareLink.objects.select_related("report"), token=holder)
        if link.expired or link.paused or needed > Level.LINK:
            raise Http404
        return Grant(link.report, Level.LINK, link)
    report = get_object_or_404(visible_reports(holder), pk=report_id)
    if (level := level_on(report, holder)) < needed:
        raise PermissionDenied
    return Grant(report, level)


def network_grant(user: User, name: str, team_id: int | None, needed: Level) -> NetworkGrant:
    """A team's network holds the work of many, so only the team's owners own it."""
    if "\0" in name:
        raise Http404
    network = get_object_or_404(visible_networks(user), name=name, team=team_id)
    role = get_object_or_404(user.memberships, team=team_id).role if team_id else Role.OWNER
    levels = {Role.VIEWER: Level.VIEW, Role.EDITOR: Level.EDIT, Role.OWNER: Level.OWN}
    found = NetworkGrant(network, user, levels[Role(role)])
    found.require(needed)
    return found


View = Callable[..., HttpResponseBase]


def to_sign_in(request: HttpRequest) -> HttpResponseRedirect:
    if request.method == "POST":
        messages.warning(
            request, "Your session had ended, so that was not done. Sign in, then try again."
        )
    return redirect_to_login(request.get_full_path())


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: View) -> HttpResponseRedirect:
        return to_sign_in(request)


def needs(level: Level) -> Callable[[View], View]:
    """Give the view a `Grant` in place of the `report_id` or `token` in its address."""

    def decorate(view: View) -> View:
        @login_not_required
        @wraps(view)
        def checked(
            request: HttpRequest, report_id: UUID | None = None, token: str = "", **rest: Any
        ) -> HttpResponseBase:
            if token:
                return view(request, grant(token, None, level), **rest)
            if not isinstance(request.user, User):
                return to_sign_in(request)
            return view(request, grant(request.user, report_id, level), **rest)

        return checked

    return decorate


def network_needs(level: Level) -> Callable[[View], View]:
    """Give the view a `NetworkGrant` in place of the `name` and `team_id` in its address."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(
            request: SignedInRequest, name: str, team_id: int | None = None, **rest: Any
        ) -> HttpResponseBase:
            return view(request, network_grant(request.user, name, team_id, level), **rest)

        return checked

    return decorate
