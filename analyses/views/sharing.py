from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from analyses import reports
from analyses.access import Grant, Level, SignedInRequest, needs
from analyses.forms import LinkForm
from analyses.views.notices import public_url
from analyses.views.posting import action, submitted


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
    return redirect("share", report_id=grant.report.pk)
