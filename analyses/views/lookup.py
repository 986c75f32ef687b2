from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from analyses.access import Grant, Level, needs
from analyses.views.report import frame_context
from netsuit.network.errors import AmbiguousInputError
from netsuit.report import display
from netsuit.report.consul_estimate import with_consul
from netsuit.report.history import with_history
from netsuit.report.naming import Naming

FIELDS = ("host", "other")
# Beyond these, a page would grow with the network.
SUGGESTED_NAMES, LISTED_MATCHES = 1000, 30


def _chosen(request: HttpRequest, naming: Naming) -> list[int]:
    """Links give hosts by position (a, b), and the form by name (host, other)."""
    positions = {str(index): index for index in range(len(naming.hosts))}
    linked = [positions[value] for end in "ab" if (value := request.GET.get(end)) in positions]
    typed = {field: name for field in FIELDS if (name := request.GET.get(field, "").strip())}
    return list(dict.fromkeys(linked or (find_host(naming, *each) for each in typed.items())))


def find_host(naming: Naming, field: str, typed: str) -> int:
    if len(found := naming.matches(typed)) == 1:
        return found[0]
    subject = f"{len(found):,} hosts have" if found else "No host has"
    names = [naming.hosts[host] for host in found[:LISTED_MATCHES]]
    cut = f" These are the first {len(names)}." * (len(found) > len(names))
    raise AmbiguousInputError(f"{subject} “{typed}” in the name.{cut}", field, names)


@needs(Level.LINK)
@require_safe
def lookup(request: HttpRequest, grant: Grant) -> HttpResponse:
    results = grant.results
    if results.is_draft:
        raise Http404
    naming, context = results.naming, frame_context(grant, "lookup")
    try:
        hosts = _chosen(request, naming)
    except AmbiguousInputError as error:
        context |= {"problem": error, "typed": [request.GET.get(f) for f in FIELDS]}
    else:
        context["typed"] = [naming.hosts[host] for host in hosts]
        if hosts:
            known = results.lookup
            section = known.pair_section(*hosts) if hosts[1:] else known.host_section(*hosts)
            section = with_consul(section, results.arrays, hosts, len(naming.hosts))
            context["shown"] = display.show(with_history(section, results.series, hosts), naming)
    names = naming.hosts if len(naming.hosts) <= SUGGESTED_NAMES else ()
    return render(request, "lookup.html", context | {"names": names})
