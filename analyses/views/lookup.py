from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from analyses.access import Grant, Level, needs
from analyses.views.report import frame_context
from netsuit.network.errors import AmbiguousInputError, UnknownHostError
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
