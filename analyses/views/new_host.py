import re
from collections import Counter

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from analyses.access import Grant, Level, needs
from analyses.results import NO_MODEL
from analyses.views.downloads import table_attachment
from analyses.views.lookup import find_host
from analyses.views.report import frame_context
from netsuit.network.errors import InputError
from netsuit.report import display
from netsuit.report.naming import Naming


def _numbers(name: str) -> Counter[str]:
    return Counter(re.findall(r"\d+", name))


def _by_host(naming: Naming, pings: dict[str, float]) -> dict[int, float]:
    """Part of a name will do, but not part of a number: 10.0.0.2 is not 10.0.0.25."""
    found = {}
    for typed, ms in pings.items():
        host = find_host(naming, "pings", typed)
        name = naming.hosts[host]
        if not _numbers(typed) <= _numbers(name):
            raise InputError(f"No host is called “{typed}”. Did you mean “{name}”?")
        if host in found:
            raise InputError(f"Two names stand for “{name}”. Write it the same way on each line.")
        found[host] = ms
    return found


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
            new = results.new_host(_by_host(naming, parse_pings(typed)))
        except InputError as error:
            context["problem"] = error
        else:
            if "download" in request.POST:
                return table_attachment(grant, new.table(), naming)
            context["shown"] = display.show(new.section(), naming)
    return render(request, "add_host.html", context)
