from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from analyses.access import Grant, Level, needs


@needs(Level.EDIT)
@require_http_methods(["GET", "POST"])
def share(request: HttpRequest, grant: Grant) -> HttpResponse:
    report = grant.report
    if request.method == "POST":
        report.links.create()
        return redirect("share", report_id=report.pk)
    context = {
        "grant": grant,
        "links": report.links.all(),
        "site": settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/"),
        "local_only": not settings.PUBLIC_URL,
    }
    return render(request, "share.html", context)


@needs(Level.EDIT)
@require_POST
def revoke(request: HttpRequest, grant: Grant, link_id: int) -> HttpResponse:
    grant.report.links.filter(pk=link_id).delete()
    messages.success(request, "The link no longer works.")
    return redirect("share", report_id=grant.report.pk)
