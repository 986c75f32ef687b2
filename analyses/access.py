"""The one place that decides who may do what with a report: pages, files and API alike."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, wraps
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from analyses.models import Report, ShareLink
from analyses.results import Results


class Level(IntEnum):
    """Each level includes those before it."""

    LINK = 1  # See the results.
    VIEW = 2  # Also download the measurements.
    EDIT = 3  # Also run, rename, share and delete.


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
        return self.report.title

    @property
    def may_edit(self) -> bool:
        return self.level >= Level.EDIT

    @cached_property
    def results(self) -> Results:
        return Results(self.report)


def visible_reports(user: User) -> QuerySet[Report]:
    return Report.objects.filter(owner=user)


def grant(holder: User | str, report_id: UUID | None, needed: Level) -> Grant:
    """`holder` is a user or the token of a link. A report that they may not see does not exist."""
    if isinstance(holder, str):
        link = get_object_or_404(ShareLink.objects.select_related("report"), token=holder)
        granted = Grant(link.report, Level.LINK, link)
    else:
        granted = Grant(get_object_or_404(visible_reports(holder), pk=report_id), Level.EDIT)
    if granted.level < needed:
        raise Http404 if granted.link else PermissionDenied
    return granted


View = Callable[..., HttpResponseBase]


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
                return redirect_to_login(request.get_full_path())
            return view(request, grant(request.user, report_id, level), **rest)

        return checked

    return decorate
