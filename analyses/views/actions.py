"""Changing a report, and sharing it."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from analyses import access, reports
from analyses.access import Grant, Level, SignedInRequest, needs
from analyses.forms import LinkForm, ReportForm
from analyses.jobs import scheduling
from analyses.models import Report, Team
from analyses.views.posting import action, confirmation, public_url, refusals, submitted
from netsuit.report.document.words import count
from netsuit.report.registry import OWN_FILES

SHOWN_UPLOADS = 50


@needs(Level.VIEW)
@require_http_methods(["GET", "POST"])
def manage(request: SignedInRequest, grant: Grant) -> HttpResponse:
    report = grant.report
    if request.method == "POST" and not grant.may_edit:
        raise PermissionDenied
    teams = (
        access.writable_teams(request.user)
        if access.may_move(report, request.user)
        else Team.objects.none()
    )
    form = ReportForm(submitted(request), report, teams)
    if form.is_valid():
        return _save(request, report, form.changes)
    context = {
        "grant": grant,
        "form": form,
        "uploads": report.uploads[:SHOWN_UPLOADS],
        "more_uploads": max(0, report.uploads.count() - SHOWN_UPLOADS),
        "snapshots": report.snapshots.count(),
        "siblings": report.dataset.reports.count() - 1,
    }
    return render(request, "manage.html", context)


def _save(request: SignedInRequest, report: Report, changes: dict[str, Any]) -> HttpResponse:
    team = changes.get("team", report.team)
    losses = reports.move_losses(request.user, report, team)
    question = f"Move “{report.title}” out of {report.team}?"
    if page := confirmation(request, question, losses, "Move it", request.path):
        return page
    report.title = changes.get("title", report.title)
    report.save(update_fields=["title"])
    reports.name_network(report, changes.get("network", report.network_name))
    reports.move(request.user, report, team)
    readers = f"Members of {team}" if team else "Only you"
    links = ", and whoever has a share link," if report.links.exists() else ""
    messages.success(request, f"Saved. {readers}{links} can see this report.")
    return redirect(report)


@needs(Level.OWN)
@action("manage")
def delete(request: SignedInRequest, grant: Grant) -> HttpResponse:
    doomed, user = [grant.report], request.user
    if "dataset" in request.POST:
        doomed = list(access.visible_reports(user).filter(dataset=grant.report.dataset))
        mine = sum(access.level_on(report, user) == Level.OWN for report in doomed)
        if mine < grant.report.dataset.reports.count():
            messages.error(request, "Others have reports on this data set, so it stays.")
            return redirect("manage", report_id=grant.report.pk)
    for report in doomed:
        reports.delete(report)
    others = f" and {count(len(doomed) - 1, 'other report')}" if len(doomed) > 1 else ""
    messages.success(request, f"Deleted “{grant.title}”{others}.")
    return redirect("home")


@needs(Level.EDIT)
@action("report")
def again(request: SignedInRequest, grant: Grant) -> HttpResponse:
    with refusals(request):
        copy = reports.analyse_again(request.user, grant.report)
        messages.success(request, "This is a new report on the same files. The earlier one stays.")
        return redirect(copy)
    return redirect(grant.report)


@needs(Level.EDIT)
@action("report")
def retry(request: SignedInRequest, grant: Grant) -> HttpResponse:
    with refusals(request):
        reports.retry(request.user, grant.report)
        messages.success(request, "Continued from where it stopped.")
    return redirect(grant.report)


@needs(Level.EDIT)
@action("report")
def cancel(request: HttpRequest, grant: Grant) -> HttpResponse:
    scheduling.cancel(grant.report)
    messages.success(request, "Cancelled. Whatever had finished is kept.")
    return redirect(grant.report)


@needs(Level.EDIT)
@action("report")
def own_input(request: SignedInRequest, grant: Grant, page: str) -> HttpResponse:
    if page not in OWN_FILES:
        raise Http404
    report = grant.report
    earlier = report.own_inputs.filter(analysis=page).first()
    with refusals(request):
        if "remove" in request.POST and earlier:
            reports.remove_own_input(report, page)
            messages.success(request, f"Removed {earlier}.")
        elif file := request.FILES.get("file"):
            reports.add_own_input(request.user, report, page, file)
            instead = f" in place of {earlier}" if earlier else ""
            messages.success(request, f"Added {file.name}{instead}.")
    return redirect("page", report_id=report.pk, page=page)


@needs(Level.EDIT)
@require_http_methods(["GET", "POST"])
def share(request: SignedInRequest, grant: Grant) -> HttpResponse:
    report = grant.report
    form = LinkForm(submitted(request))
    if form.is_valid():
        reports.share(request.user, report, **form.cleaned_data)
        messages.success(request, "The link is ready. It is the first in the list.")
        return redirect("share", report_id=report.pk)
    context = {
        "grant": grant,
        "form": form,
        "links": report.links.select_related("creator"),
        "site": public_url(request),
        "local_only": not settings.PUBLIC_URL,
    }
    return render(request, "share.html", context)


@needs(Level.EDIT)
@action("share")
def revoke(request: HttpRequest, grant: Grant, link_id: int) -> HttpResponse:
    grant.report.links.filter(pk=link_id).delete()
    messages.success(request, "The link no longer works.")
    if "from_account" in request.POST:
        return redirect("account")
    return redirect("share", report_id=grant.report.pk)
