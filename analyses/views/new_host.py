from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from analyses.access import Grant, Level, needs
from analyses.results import NO_MODEL
from analyses.views.downloads import table_attachment
from analyses.views.report import frame_context
from netsuit.network.errors import InputError
from netsuit.report.pages import display


@needs(Level.VIEW)
@require_http_methods(["GET", "HEAD", "POST"])
def add_host(request: HttpRequest, grant: Grant) -> HttpResponseBase:
    """Answers from the stored model, and stores nothing."""
    results = grant.results
    if results.is_draft:
        raise Http404
    naming, typed = results.naming, request.POST.get("pings", "")
    context = frame_context(grant, "add-host")
    context |= {"typed": typed, "examples": naming.hosts[:2], "no_model": NO_MODEL}
    if request.method == "POST":
        from netsuit.readers.requests import parse_pings

        try:
            new = results.new_host(parse_pings(typed))
        except InputError as error:
            context["problem"] = error
        else:
            if "download" in request.POST:
                return table_attachment(grant, new.table(), naming)
            context["shown"] = display.show(new.section(), naming)
    return render(request, "add_host.html", context)
