from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from analyses.access import Grant, Level, needs
from analyses.views.report import frame_context
from netsuit.network.errors import InputError
from netsuit.report import display
from netsuit.report.history import with_history
from netsuit.report.lookup import Lookup
from netsuit.report.naming import Naming


def _chosen(request: HttpRequest, naming: Naming) -> list[int]:
    """Links give hosts by position (a, b), and the form by name (host, other)."""
    positions = {str(index): index for index in range(len(naming.hosts))}
    linked = [positions[value] for end in "ab" if (value := request.GET.get(end)) in positions]
    typed = filter(None, (request.GET.get(field, "").strip() for field in ("host", "other")))
    return list(dict.fromkeys(linked or map(naming.find, typed)))


@needs(Level.LINK)
@require_safe
def lookup(request: HttpRequest, grant: Grant) -> HttpResponse:
    results = grant.results
    if not (grant.report.started and results.is_read):
        raise Http404
    naming, context = results.naming, frame_context(grant, "lookup")
    try:
        hosts = _chosen(request, naming)
    except InputError as error:
        context |= {"problem": error, "typed": [request.GET.get(f) for f in ("host", "other")]}
    else:
        known = Lookup(results.arrays)
        context["typed"] = [naming.hosts[host] for host in hosts]
        if hosts:
            section = known.pair_section(*hosts) if hosts[1:] else known.host_section(*hosts)
            context["shown"] = display.show(with_history(section, results.series, hosts), naming)
    return render(request, "lookup.html", context | {"names": naming.hosts})
