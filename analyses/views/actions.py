"""Changing a report."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from analyses import access, reports
from analyses.access import Grant, Level, SignedInRequest, needs
from analyses.forms import ReportForm
from analyses.jobs import scheduling
from analyses.models import Team
from analyses.views.notices import refusals
from netsuit.pipeline import CONSUL
from netsuit.report.words import count

SHOWN_UPLOADS = 50


@needs(Level.VIEW)
@require_http_methods(["GET", "POST"])
def manage(request: SignedInRequest, grant: Grant) -> HttpResponse:
    report, posted = grant.report, request.method == "POST"
    if posted and not grant.may_edit:
        raise PermissionDenied
    teams = (
        access.writable_teams(request.user)
        if access.may_move(report, request.user)
        else Team.objects.none()
    )
    form = ReportForm(request.POST if posted else None, report, teams)
    if form.is_valid():
        report.title = form.cleaned_data["title"]
        report.save(update_fields=["title"])
        reports.move(request.user, report, form.cleaned_data.get("team", report.team))
        return redirect(report)
    context = {
        "grant": grant,
        "form": form,
        "uploads": report.uploads[:SHOWN_UPLOADS],
        "more_uploads": max(0, report.uploads.count() - SHOWN_UPLOADS),
        "siblings": report.dataset.reports.count() - 1,
    }
    return render(request, "manage.html", context)


@needs(Level.OWN)
@require_POST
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
@require_POST
def again(request: SignedInRequest, grant: Grant) -> HttpResponse:
    with refusals(request):
        return redirect(reports.analyse_again(request.user, grant.report))
    return redirect(grant.report)


@needs(Level.EDIT)
@require_POST
def retry(request: HttpRequest, grant: Grant) -> HttpResponse:
    with refusals(request):
        reports.retry(grant.report)
    return redirect(grant.report)


@needs(Level.EDIT)
@require_POST
def cancel(request: HttpRequest, grant: Grant) -> HttpResponse:
    scheduling.cancel(grant.report)
    return redirect(grant.report)


@needs(Level.EDIT)
@require_POST
def consul(request: SignedInRequest, grant: Grant) -> HttpResponse:
    if dump := request.FILES.get("dump"):
        with refusals(request):
            reports.score_consul(request.user, grant.report, dump)
    return redirect("page", report_id=grant.report.pk, page=CONSUL)
