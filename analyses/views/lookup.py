"""Asking a report about hosts: its own, or a new one."""

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_safe

from analyses.access import Grant, Level, needs
from analyses.results import NO_MODEL
from analyses.views.downloads import table_attachment
from analyses.views.report import frame_context
from netsuit.network.errors import AmbiguousInputError, InputError, UnknownHostError
from netsuit.network.hosts import Hosts
from netsuit.report.pages import display

FIELDS = ("host", "other")
# Beyond these, a page would grow with the network.
SUGGESTED_NAMES = 1000


def _chosen(request: HttpRequest, hosts: Hosts) -> list[int]:
    """Links give hosts by position (a, b), and the form by name (host, other)."""
    positions = {str(index): index for index in range(len(hosts))}
    linked = [positions[value] for end in "ab" if (value := request.GET.get(end)) in positions]
    typed = {field: name for field in FIELDS if (name := request.GET.get(field, "").strip())}
    return list(dict.fromkeys(linked or (_find(hosts, *each) for each in typed.items())))


def _find(hosts: Hosts, field: str, typed: str) -> int:
    try:
        return hosts.find(typed)
    except UnknownHostError as error:
        raise AmbiguousInputError(str(error), field, error.choices) from None


@needs(Level.LINK)
@require_safe
def lookup(request: HttpRequest, grant: Grant) -> HttpResponse:
    results = grant.results
    if results.is_draft:
        raise Http404
    naming, context = results.naming, frame_context(grant, "lookup")
    try:
        hosts = _chosen(request, results.hosts)
    except AmbiguousInputError as error:
        context |= {"problem": error, "typed": [request.GET.get(f) for f in FIELDS]}
    else:
        context["typed"] = [naming.hosts[host] for host in hosts]
        if hosts:
            known = results.lookup
            section = known.pair_section(*hosts) if hosts[1:] else known.host_section(*hosts)
            context["shown"] = display.show(section, naming)
    names = naming.hosts if len(naming.hosts) <= SUGGESTED_NAMES else ()
    return render(request, "lookup.html", context | {"names": names})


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
