"""The one place that decides who may do what with a report: pages, files and API alike."""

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

from analyses.models import WRITERS, Report, Role, ShareLink, Team
from analyses.networks import NamedNetwork
from analyses.results import Results


class Level(IntEnum):
    """Each level includes those before it."""

    LINK = 1  # See the results.
    VIEW = 2  # Also download the measurements.
    EDIT = 3  # Also run, rename and share.
    OWN = 4  # Also delete.


class SignedInRequest(HttpRequest):
    user: User


@dataclass(frozen=True)
class Grant:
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

    @property
    def is_member(self) -> bool:
        return self.level >= Level.VIEW

    @property
    def may_edit(self) -> bool:
        return self.level >= Level.EDIT

    @property
    def may_delete(self) -> bool:
        return self.level >= Level.OWN

    @cached_property
    def results(self) -> Results:
        return Results(self.report, hide_names=self.hides_names)


def visible_reports(user: User) -> QuerySet[Report]:
    return Report.objects.filter(Q(owner=user, team=None) | Q(team__in=teams_of(user)))


def teams_of(user: User, roles: Collection[Role] = tuple(Role)) -> QuerySet[Team]:
    return Team.objects.filter(memberships__user=user, memberships__role__in=roles)


def writable_teams(user: User) -> QuerySet[Team]:
    return teams_of(user, WRITERS)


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


def network(user: User, name: str, team_id: int | None) -> NamedNetwork:
    """Whoever may see one of its reports may see them all."""
    named = visible_reports(user).filter(network=name, team=team_id)
    if "\0" in name or not (report := named.first()):
        raise Http404
    return NamedNetwork.of(report)


def may_edit_network(user: User, network: NamedNetwork) -> bool:
    """For one that the user may see."""
    return not network.team_id or writable_teams(user).filter(pk=network.team_id).exists()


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
