"""Changing a report."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from analyses import reports
from analyses.access import Grant, Level, SignedInRequest, needs
from analyses.forms import RenameForm
from analyses.jobs import scheduling
from netsuit.errors import InputError
from netsuit.pipeline import CONSUL

SHOWN_UPLOADS = 50


@needs(Level.EDIT)
@require_http_methods(["GET", "POST"])
def manage(request: HttpRequest, grant: Grant) -> HttpResponse:
    report = grant.report
    form = RenameForm(request.POST or None, initial={"title": report.title})
    if form.is_valid():
        report.title = form.cleaned_data["title"]
        report.save(update_fields=["title"])
        return redirect(report)
    uploads = report.dataset.uploads
    context = {
        "grant": grant,
        "form": form,
        "uploads": uploads.all()[:SHOWN_UPLOADS],
        "more_uploads": max(0, uploads.count() - SHOWN_UPLOADS),
        "siblings": report.dataset.reports.count() - 1,
    }
    return render(request, "manage.html", context)


@needs(Level.EDIT)
@require_POST
def delete(request: HttpRequest, grant: Grant) -> HttpResponse:
    reports.delete(grant.report)
    messages.success(request, f"Deleted “{grant.title}”.")
    return redirect("home")


@needs(Level.EDIT)
@require_POST
def again(request: SignedInRequest, grant: Grant) -> HttpResponse:
    try:
        return redirect(reports.analyse_again(request.user, grant.report))
    except InputError as error:
        messages.error(request, str(error))
        return redirect(grant.report)


@needs(Level.EDIT)
@require_POST
def retry(request: HttpRequest, grant: Grant) -> HttpResponse:
    scheduling.retry(grant.report)
    return redirect(grant.report)


@needs(Level.EDIT)
@require_POST
def cancel(request: HttpRequest, grant: Grant) -> HttpResponse:
    scheduling.cancel(grant.report)
    return redirect(grant.report)


@needs(Level.EDIT)
@require_POST
def consul(request: SignedInRequest, grant: Grant) -> HttpResponse:
    try:
        for dump in request.FILES.getlist("dump")[:1]:
            reports.score_consul(request.user, grant.report, dump)
    except InputError as error:
        messages.error(request, str(error))
    return redirect("page", report_id=grant.report.pk, page=CONSUL)
